"""From a server that is being written to, onto a new data folder that runs the other source's Postgres."""

import itertools
import json
import re
import shutil
import socket
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest

from brainkeep.server.home import read_state, update_state
from brainkeep.server.postgres import binaries
from brainkeep.server.postgres.cluster import Cluster
from core.text import digest
from testkit.database import copy_migrated_database
from testkit.server import PATIENCE_SECONDS, Server, use_link, wait_until
from tests.backup.databases import query
from tests.callers import ok
from tests.sso.codes import code
from tests.sso.conftest import issuer  # noqa: F401
from tests.webhooks.receivers import receiving

WRITERS = 2
LOOPBACK_WEBHOOKS = {"BRAIN_WEBHOOK_NETWORKS": "127.0.0.1"}
LLM_KEY = "sk-invented-for-the-round-trip"
CLIENT_SECRET = "invented-client-secret"
# As if a worker had just taken them.
HOLD_NEW_TASKS = """
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.lock = now() + '1 day'; RETURN NEW; END$$;
    CREATE TRIGGER hold BEFORE INSERT ON django_q_ormq FOR EACH ROW EXECUTE FUNCTION hold();
"""
# Without casts and brackets, which Postgres places differently when it reads its own words back.
DEFINITIONS = """
    SELECT regexp_replace(indexdef, '::(text|character varying)|[][()]', '', 'g') FROM pg_indexes
        WHERE schemaname = 'public'
    UNION ALL SELECT conrelid::regclass || ' ' || conname FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    ORDER BY 1
"""


@pytest.fixture(scope="module")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def before(tmp_path_factory, issuer, receiver):  # noqa: F811
    """What the first server had, and its backup."""
    server = Server(tmp_path_factory.mktemp("before"), **LOOPBACK_WEBHOOKS)
    copy_migrated_database(server.home)
    try:
        server.start()
        key = re.search(r"bk_\w+", server.output)[0]
        with server.client(key) as api, httpx.Client(trust_env=False) as browser:
            use_link(browser, re.search(r"http\S+/sign-in/\S+", server.output)[0])
            ok(api.post("/memories", json={"content": "Ana's cat is called Miso.", "type": "world"}))
            found = SimpleNamespace(key=key, cookies=dict(browser.cookies))
            found.link = server.command("signin").stdout.strip()
            found.admin_key = server.command("createkey", "--team=default", "--member=admin").stdout.strip()
            with server.client(found.admin_key) as admin:
                ok(admin.patch("/config", json={"llm_url": "http://127.0.0.1:1/chat", "llm_key": LLM_KEY}))
                hook = {"owner": "member:admin", "url": receiver.url, "events": ["job.finished"]}
                found.webhook = ok(admin.post("/webhooks", json=hook))
            found.totp_secret = set_up_signing_in(browser, server, issuer)
            back_up_while_writing(server, api, found)
        found.encryption_key = server.home / "encryption-key"
        [(encrypted,)] = query(Cluster(server.home).url(), "SELECT encrypted_key FROM accounts_llmconfig")
        found.secrets = [(server.home / name).read_text() for name in ("secret-key", "encryption-key")]
        found.secrets += [LLM_KEY, encrypted, found.cookies["brainkeep_session"], digest(found.link.split("/")[-1])]
        found.secrets += [found.totp_secret, found.webhook["secret"], CLIENT_SECRET]
        found.definitions = query(Cluster(server.home).url(), DEFINITIONS)
        found.refusal = server.command("restore", "--replace", str(found.path))
    finally:
        server.close()
    return found


def submit(browser, server, page, to=None, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(server.url + page).text)[1]
    return browser.post(server.url + (to or page), data={"csrfmiddlewaretoken": token, **fields})


def sign_on(browser, server, page):
    url = submit(browser, server, page, "/sso/corp/start").headers["Refresh"].removeprefix("0; url=")
    return browser.get(httpx.post(url, data={"sub": "ana"}, trust_env=False).headers["Location"])


def set_up_signing_in(browser, server, address):
    """Adds a provider, links it, and sets up a second factor, whose secret is returned."""
    provider = {"name": "Corp", "slug": "corp", "issuer": address, "client_id": "keep", "secret": CLIENT_SECRET}
    submit(browser, server, "/admin/sso/provider/add/", **provider, scopes="email", groups_claim="groups")
    sign_on(browser, server, "/settings")
    secret = re.search(r'id="secret">(\w+)', browser.get(f"{server.url}/second-factor").text)[1]
    assert "recovery codes" in submit(browser, server, "/second-factor", code=code(secret)).text
    return secret


def back_up_while_writing(server, api, found):
    acknowledged, done = [], threading.Event()

    def write(writer):
        for number in itertools.count():
            if done.wait(0.02):
                return
            content = f"Writer {writer} counted {number} crates"
            ok(api.post("/memories", json={"content": content, "type": "world"}))
            acknowledged.append(content)

    with ThreadPoolExecutor(WRITERS) as pool, psycopg.connect(Cluster(server.home).url(), autocommit=True) as holder:
        holder.execute(HOLD_NEW_TASKS)
        upload = {"file": ("notes.md", b"- The north gate sticks in winter.\n")}
        found.job = ok(api.post("/imports", files=upload))["job"]["id"]
        # The job never looks stalled, so only its own task can finish it.
        holder.execute("UPDATE accounts_job SET updated_at = now() + '1 day'")
        holder.execute("DROP FUNCTION hold CASCADE")
        writers = [pool.submit(write, writer) for writer in range(WRITERS)]
        try:
            wait_until(lambda: len(acknowledged) > 3)
            found.earlier = list(acknowledged)
            result = server.command("backup")
        finally:
            done.set()
        assert [writer.result() for writer in writers] == [None] * WRITERS
        assert ok(api.get(f"/jobs/{found.job}"))["state"] == "queued"
    assert result.returncode == 0, result.stderr
    assert len(acknowledged) > len(found.earlier)
    found.path = Path(result.stdout.strip())


@pytest.fixture(scope="module")
def after(before, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("after"), **LOOPBACK_WEBHOOKS)
    server.home.mkdir()
    shutil.copy(before.encryption_key, server.home)
    update_state(server.home / "postgres.json", binaries=binaries.WHEEL)
    try:
        result = server.command("restore", str(before.path))
        assert result.returncode == 0, result.stderr
        server.start()
        server.told = result.stderr
        with server.client(before.admin_key) as admin:
            server.llm_failure = ok(admin.get("/config"))["llm_last_failure"]
            ok(admin.patch("/config", json={"llm_key": LLM_KEY}))
        yield server
    finally:
        server.close()


def test_backup_is_one_file_for_its_owner_alone(before):
    assert [path.name for path in before.path.parent.glob("*brainkeep-*")] == [before.path.name]
    assert stat.S_IMODE(before.path.stat().st_mode) == 0o600


def test_backup_holds_no_credential_and_restore_says_what_to_enter_again(before, after):
    with zipfile.ZipFile(before.path) as file:
        text = b"".join(file.read(name) for name in file.namelist()).decode()

    assert [secret for secret in before.secrets if secret in text] == []
    assert (after.home / "secret-key").read_text() not in text
    assert "must sign in again" in after.told and "LLM's key is not in the backup" in after.told
    assert "enter the key again" in after.llm_failure
    assert httpx.get(after.url, cookies=before.cookies, trust_env=False).status_code == 302
    assert httpx.get(after.url + httpx.URL(before.link).path, trust_env=False).status_code == 410


def test_restore_under_a_running_server_is_refused(before):
    assert (before.refusal.returncode, "A server is running" in before.refusal.stderr) == (1, True)


def test_it_holds_every_earlier_write_and_no_half_of_a_later_one(before, after):
    rows = query(
        Cluster(after.home).url(),
        """
        SELECT content, EXISTS (SELECT FROM memories_posting WHERE memory_id = m.id)
            AND EXISTS (SELECT FROM memories_chunk WHERE memory_id = m.id)
            AND EXISTS (SELECT FROM memories_usage WHERE memory_id = m.id)
        FROM memories_memory m WHERE content LIKE 'Writer%'
        """,
    )

    assert set(before.earlier) <= {content for content, _ in rows}
    assert all(is_whole for _, is_whole in rows)
    for writer in range(WRITERS):
        numbers = sorted(int(content.split()[3]) for content, _ in rows if content.startswith(f"Writer {writer}"))
        assert numbers == list(range(len(numbers)))


def test_indexes_and_constraints_are_the_same(before, after):
    assert query(Cluster(after.home).url(), DEFINITIONS) == before.definitions
    assert "USING hnsw" in str(before.definitions)


def test_key_vectors_and_queued_job_all_work(before, after):
    with after.client(before.key) as api:
        recalled = ok(api.post("/recall", json={"query": "kitten"}))
        ok(api.post("/memories", json={"content": "Written after the restore.", "type": "world"}))
        wait_until(lambda: ok(api.get(f"/jobs/{before.job}"))["state"] == "done", PATIENCE_SECONDS)

    assert recalled["results"][0]["content"] == "Ana's cat is called Miso."


def test_provider_second_factor_and_webhook_all_work(before, after, receiver):
    with httpx.Client(trust_env=False) as browser:
        asks_for_code = sign_on(browser, after, "/sign-in").headers["Location"]
        assert asks_for_code.startswith("/second-factor/code")
        submit(browser, after, asks_for_code, code=code(before.totp_secret, 1))
        assert browser.get(f"{after.url}/settings").status_code == 200
    with after.client(before.admin_key) as admin:
        ok(admin.post(f"/webhooks/{before.webhook['id']}/test"))

    wait_until(lambda: "webhook.test" in [event["type"] for event in receiver.events(before.webhook["secret"])])


def test_the_wheels_pg_dump_backs_it_up_again(after):
    result = after.command("backup", "again.zip")

    assert result.returncode == 0, result.stderr
    assert read_state(after.home / "postgres.json")["binaries"] == binaries.WHEEL


def test_doctor_finds_the_running_server_well(after):
    workers = "SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'brainkeep worker%'"
    wait_until(lambda: query(Cluster(after.home).url(), workers))

    result = after.command("doctor", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (0, True), report
    # On a slow or crowded machine, these two may warn.
    assert {check["status"] for check in report["checks"] if check["check"] not in ("disk", "schedules")} == {"ok"}
    assert socket.gethostname()[-24:] in str(report["checks"])
