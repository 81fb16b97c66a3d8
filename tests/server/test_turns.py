from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from django.conf import settings
from django.test import Client

from accounts.keys import issue_key
from accounts.models import Member
from brainkeep.server.workloads import find_team
from testkit.faults.stage import SETTINGS, Stage
from testkit.server import running_server, wait_until
from web.admission import Credential, Work

BLOCKED = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


def test_keys_and_sessions_lead_to_their_team(team, ana):
    member, browser = Member.objects.get(team=team, name="ana"), Client()
    browser.force_login(member.user)
    session = browser.cookies[settings.SESSION_COOKIE_NAME].value

    assert find_team(Credential(issue_key(member).secret, is_session=False)) == team.pk
    assert find_team(Credential(session, is_session=True)) == team.pk
    assert find_team(Credential("made-up-session", is_session=True)) is None
    assert find_team(Credential("bko_made_up", is_session=False)) is None


@pytest.mark.server
def test_writers_that_wait_for_a_scope_hold_up_no_read_probe_or_other_team():
    with running_server(**SETTINGS) as server, closing(Stage(server)) as stage, ThreadPoolExecutor(32) as pool:
        other, scope = server.client(server.create_key("other", "reader")), stage.new_scope()

        def call(tool, **arguments):
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            return stage.api.post(
                f"{server.url}/mcp", json=message | {"params": {"name": tool, "arguments": arguments}}
            )

        def write(number):
            memory = {"content": f"Pump {number} was serviced.", "type": "world", "scope": scope}
            return call("remember", **memory) if number % 2 else stage.api.post("/memories", json=memory)

        write(0).raise_for_status()
        with stage.connect() as holder, holder.transaction():
            holder.execute("SELECT FROM accounts_scope WHERE name = %s FOR UPDATE", [scope])
            writes = [pool.submit(write, number) for number in range(1, 33)]
            wait_until(lambda: stage.sql(BLOCKED) >= Work.WRITE.alone)
            answers = [
                *(httpx.get(server.url + path, trust_env=False, timeout=60) for path in ("/healthz", "/readyz")),
                other.post("/memories", json={"content": "The gate is stuck.", "type": "world"}),
                stage.api.post("/recall", json={"query": "gate"}),
                call("recall", query="gate"),
                stage.browser.get("/memories"),
            ]
            assert stage.sql(BLOCKED) == Work.WRITE.alone

        assert [each.status_code for each in answers if not each.is_success] == []
        assert all(each.result().is_success for each in writes)
        assert stage.count("memories_memory", scope) == 33
