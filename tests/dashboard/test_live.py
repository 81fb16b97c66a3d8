import json
import socket
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

import pytest
import time_machine
import uvicorn
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from accounts import audit
from accounts.access import open_scopes
from accounts.models import Level, Scope
from core.database import execute, fetch
from dashboard.live import consumer, listener
from erase import scope as erasing
from memories import archive
from sleep import cycle
from tests.callers import run_worker
from tests.dashboard.browser import signed_in

pytestmark = pytest.mark.django_db(transaction=True)

PATIENCE_SECONDS = 20
SILENCE_SECONDS = 0.25


class Page:
    def __init__(self, websocket, browser):
        self.websocket, self.browser = websocket, browser

    def next(self, seconds=PATIENCE_SECONDS):
        return json.loads(self.websocket.recv(seconds))["event"]

    def is_silent(self):
        try:
            self.next(SILENCE_SECONDS)
        except TimeoutError:
            return True
        return False

    def hears(self):
        """Reads on until it is quiet, so that the next check starts afresh."""
        event = self.next()
        while not self.is_silent():
            pass
        return event == "changed"

    def close_code(self):
        with pytest.raises(ConnectionClosed) as closed:
            self.next()
        return closed.value.rcvd.code


@pytest.fixture
def host(transactional_db, monkeypatch):
    monkeypatch.setattr("brainkeep.server.probes.warm_up", lambda: None)
    monkeypatch.setattr(consumer, "QUIET_SECONDS", 0.01)
    from config.asgi import application

    with socket.create_server(("127.0.0.1", 0)) as bound:
        server = uvicorn.Server(uvicorn.Config(application, lifespan="off", log_config=None))
        thread = threading.Thread(target=server.run, args=([bound],))
        thread.start()
        yield f"127.0.0.1:{bound.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def open_page(host):
    def opened(caller, query="", *, ready=True, path="/live", team=None, origin=f"http://{host}", cookie=None):
        browser = signed_in(caller.principal.user)
        cookie = cookie or browser.cookies[settings.SESSION_COOKIE_NAME].value
        url = f"ws://{host}{path}?team={team or caller.principal.team_id}{query}"
        headers = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={cookie}"}
        page = Page(sockets.enter_context(connect(url, origin=origin, additional_headers=headers, proxy=None)), browser)
        assert not ready or page.next() == "ready"
        return page

    with ExitStack() as sockets:
        yield opened


def test_write_is_heard_only_by_those_who_may_read_it(open_page, ana, eli, bud, outsider):
    admin, editor = open_page(ana), open_page(eli)
    outsider.remember("Another team's news", scope="shared")
    assert admin.is_silent()
    bud.remember("Private to bud")
    bud.remember("About a customer", scope="./customer-1")
    assert admin.hears()
    assert editor.is_silent()
    editor.websocket.send("ignored")
    bud.remember("For everybody", scope="shared")
    assert editor.hears()


def test_named_scope_narrows_what_is_heard(open_page, ana, bud):
    one, below = open_page(ana, "&scope=agent:bud/a"), open_page(ana, "&scope=agent:bud/*")
    nonsense = open_page(ana, "&scope=%00/*x")
    bud.remember("In the parent")
    assert below.is_silent()
    bud.remember("In a sibling", scope="./b")
    assert below.hears()
    assert one.is_silent()
    bud.remember("In a scope that is new", scope="./a")
    assert one.hears()
    assert nonsense.is_silent()


def test_rollback_recall_and_idle_sleep_say_nothing(open_page, ana, bud):
    bud.remember("The printer is on the second floor")
    bud.sleep()
    page, scope = open_page(ana), Scope.objects.get(name="agent:bud")
    with transaction.atomic():
        open_scopes([scope])
        transaction.set_rollback(True)
    assert bud.recall("printer")
    assert cycle.sleep(scope, "nightly", time.monotonic() + 60).finished
    assert page.is_silent()


def test_sleep_archiving_and_erasing_are_heard(open_page, eli, bud):
    eli.grant("agent:bud/*")
    memory = bud.remember("Ana lives in Vienna", scope="./a")
    bud.remember("Bo lives in Graz", scope="./a")
    page = open_page(eli)
    bud.sleep(scope="./a")
    assert page.hears()
    with time_machine.travel(timezone.now() + timedelta(days=3650)):
        assert archive.refresh_slice()["archived"]
    assert page.hears()
    assert bud.post(f"/memories/{memory['id']}/erase").status_code == 204
    assert page.hears()
    erasing.start(bud.actor, "./a")
    run_worker()
    assert page.hears()


def test_jobs_reach_their_owner_and_admins_and_audit_rows_only_admins(open_page, ana, eli, vic):
    admin, owner, other = open_page(ana), open_page(eli), open_page(vic)
    eli.sleep()
    assert admin.hears()
    assert owner.hears()
    audit.record(eli.actor, "export")
    assert admin.hears()
    assert owner.is_silent()
    assert other.is_silent()


def test_changed_grant_takes_effect_at_once(open_page, eli, bud):
    page = open_page(eli)
    grant = eli.grant("agent:bud", Level.READ)
    assert page.hears()
    bud.remember("Now readable")
    assert page.hears()
    grant.delete()
    assert page.hears()
    bud.remember("Private again")
    assert page.is_silent()


def test_burst_is_coalesced(open_page, ana, monkeypatch):
    monkeypatch.setattr(consumer, "QUIET_SECONDS", 60)
    page = open_page(ana)
    for _ in range(20):
        audit.record(ana.actor, "export")
    assert page.next() == "changed"
    assert page.is_silent()


def test_only_our_own_pages_may_connect(open_page, ana, host, settings):
    settings.CSRF_TRUSTED_ORIGINS = ["https://brain.example"]
    open_page(ana, origin="https://brain.example")
    foreign = [None, "null", "http://127.0.0.1:1", "http://127.0.0.1", "http://brain.example", "http://[", "http://a:b"]
    for options in [*({"origin": origin} for origin in foreign), {"path": "/mcp"}]:
        with pytest.raises(InvalidStatus) as refused:
            open_page(ana, **options)
        assert refused.value.response.status_code == 403


def test_socket_needs_a_session_and_a_membership(open_page, ana, other_team):
    for options in ({"cookie": "no-such-session"}, {"team": other_team.pk}, {"team": "x"}, {"team": "9" * 10}):
        assert open_page(ana, ready=False, **options).close_code() == 4403


def test_member_whose_access_ends_is_dropped(open_page, ana, eli, vic):
    leaving, staying = open_page(ana), open_page(ana)
    leaving.browser.post("/sign-out")
    assert leaving.close_code() == 4403
    assert staying.is_silent()
    ana.principal.user.set_password("another one")
    ana.principal.user.save()
    assert staying.close_code() == 4403
    for caller, row in ((eli, eli.principal), (vic, vic.principal.user)):
        page = open_page(caller)
        row.is_active = False
        row.save()
        assert page.close_code() == 4403


def test_expired_session_is_found_by_the_periodic_check(open_page, eli, monkeypatch):
    monkeypatch.setattr(consumer, "RECHECK_SECONDS", 0.1)
    page = open_page(eli)
    assert page.is_silent()
    Session.objects.update(expire_date=timezone.now())
    assert page.close_code() == 4403


def test_lost_listen_connection_recovers_and_catches_up(open_page, eli, vic, bud):
    page, _ = open_page(eli), open_page(vic)
    ours = "FROM pg_stat_activity WHERE application_name = %s AND datname = current_database()"
    assert len(fetch(f"SELECT pg_terminate_backend(pid) {ours}", [listener.APPLICATION_NAME])) == 1
    assert page.hears()
    execute("NOTIFY brainkeep_live, 'from another version'")
    bud.remember("After the break", scope="shared")
    assert page.hears()
