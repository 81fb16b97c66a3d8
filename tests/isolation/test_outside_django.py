"""The WebSocket and the metrics, which are served ahead of Django. They need real commits and a real socket."""

import httpx2
import pytest
from django.contrib.auth.models import User
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from accounts.keys import revoke_key
from accounts.teams import add_member
from tests.callers import Caller
from tests.dashboard.browser import signed_in
from tests.dashboard.test_live import Page, host, open_page  # noqa: F401
from tests.isolation.stock import stock

pytestmark = pytest.mark.django_db(transaction=True)


def test_sockets_and_metrics_tell_strangers_nothing(host, open_page, settings, ana, eli, vic, other_team):  # noqa: F811
    rex = Caller(add_member(other_team, User.objects.create_user("rex"), "admin"))
    vic.grant("vault")
    revoked = ana.with_key()
    revoke_key(revoked.actor.key)
    callers = (rex, eli, vic, ana, ana.with_key(read_only=True), revoked)
    keys = [{"Authorization": f"Bearer {each.key}"} for each in callers]
    asked = ("", "&scope=*", "&scope=vault", "&scope=member:ana/*")
    strangers = [open_page(caller, query) for caller in (rex, eli) for query in asked]
    viewer = open_page(vic)

    stock(ana, "vault", "zorvex")
    assert viewer.websocket.recv(20) == '{"event": "changed"}'
    assert [page for page in strangers if not page.is_silent()] == []

    assert open_page(rex, team=ana.principal.team_id, ready=False).close_code() == 4403
    for headers in keys:
        url = f"ws://{host}/live?team={ana.principal.team_id}"
        with connect(url, origin=f"http://{host}", additional_headers=headers, proxy=None) as socket:
            assert Page(socket, None).close_code() == 4403
    with pytest.raises(InvalidStatus):
        open_page(ana, path="/live/other")

    settings.METRICS_KEY = "for-the-scraper-and-nobody-else"
    cookie = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={signed_in(ana.principal.user).session.session_key}"}
    with httpx2.Client(base_url=f"http://{host}", trust_env=False, timeout=60) as http:
        assert {http.get("/metrics", headers=headers).status_code for headers in [*keys, cookie, {}]} == {401}
        figures = http.get("/metrics", headers={"Authorization": f"Bearer {settings.METRICS_KEY}"})
    assert figures.status_code == 200 and "zorvex" not in figures.text and "vault" not in figures.text
