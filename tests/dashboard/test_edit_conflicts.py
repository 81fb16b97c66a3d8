"""Lost updates. In each race the rival commits while the request, which has read the old state, waits for the lock."""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone
from playwright.sync_api import expect

from accounts.access import open_scopes
from accounts.models import Scope
from core.database import fetch
from memories.models import Memory
from testkit.server import wait_until
from tests.callers import ok, refusal
from tests.dashboard.browser import Reader, faults
from tests.dashboard.test_decisions import PARTS
from tests.dashboard.test_working import held, keep
from tests.facts.helpers import draw, set_city, told, values

TEAL, AMBER, RED = "The gate is teal.", "The gate is amber.", "The gate is red."
racing = pytest.mark.django_db(transaction=True)


@pytest.fixture
def admin(ana):
    return Reader(ana)


def overtaken(request, rival, scope="agent:bud"):
    def run():
        try:
            return request()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            open_scopes([Scope.objects.get(name=scope)])
            answer = pool.submit(run)
            wait_until(lambda: answer.done() or fetch("SELECT 1 FROM pg_locks WHERE NOT granted"))
            assert not answer.done(), answer.result()
            ok(rival())
        return answer.result()


def why(answer):
    return json.loads(answer["HX-Trigger"])["refused"]["message"]


def opened(reader, path, **query):
    """What a form would send of its one-line fields."""
    fields = re.findall(r'<input[^>]* name="(\w+)"[^>]* value="([^"]*)"', reader.see(path, **query))
    return {name: html.unescape(value) for name, value in fields if name not in ("team", "scope")}


def history():
    return list(Memory.objects.order_by("pk").values_list("content", "state"))


def fact(caller):
    [only] = ok(caller.get("/facts"))["results"]
    return only


@racing
@pytest.mark.parametrize(("form", "action"), [("editing", "edit"), ("superseding", "supersede")])
def test_form_overtaken_by_a_supersede_corrects_the_new_version_on_a_second_try(admin, bud, form, action):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    sent = opened(admin, f"{path}/{form}") | {"content": RED}

    answer = overtaken(
        lambda: admin.post(f"{path}/{action}", **sent), lambda: bud.post(f"{path}/supersede", content=AMBER)
    )

    assert "superseded" in why(answer) and answer.json()["holds"] == {"content": AMBER}
    assert history() == [(TEAL, "superseded"), (AMBER, "active")]
    admin.do(f"{path}/{action}", **sent, **answer.json()["resend"])
    assert history() == [(TEAL, "superseded"), (AMBER, "superseded"), (RED, "active")]


@racing
@pytest.mark.parametrize(("form", "action"), [("editing", "edit"), ("superseding", "supersede")])
def test_form_overtaken_by_an_edit_shows_it(admin, bud, form, action):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    sent = opened(admin, f"{path}/{form}") | {"content": RED}

    answer = overtaken(lambda: admin.post(f"{path}/{action}", **sent), lambda: bud.patch(path, content=AMBER))

    assert answer.json()["holds"] == {"content": AMBER} and history() == [(AMBER, "active")]
    admin.do(f"{path}/{action}", **sent, **answer.json()["resend"])
    assert bud.listed() == [RED]


@racing
def test_correcting_only_the_tags_carries_the_text_that_stands(admin, bud):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    sent = opened(admin, f"{path}/superseding") | {"content": TEAL, "tags": "yard"}
    overtaken(lambda: admin.do(f"{path}/supersede", **sent), lambda: bud.patch(path, content=AMBER))
    assert bud.listed(tag="yard") == [AMBER]


def test_edit_of_a_memory_forgotten_meanwhile_restores_it_only_on_a_second_try(admin, bud):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    sent = opened(admin, f"{path}/editing") | {"content": RED}
    bud.delete(path)

    answer = admin.post(f"{path}/edit", **sent)

    assert "forgot" in why(answer) and history() == [(TEAL, "forgotten")]
    assert "/editing" not in admin.see(path)
    admin.do(f"{path}/edit", **sent, **answer.json()["resend"])
    assert history() == [(RED, "active")]


def test_successor_out_of_reach_is_not_shown(eli, bud):
    path, reader = f"/memories/{bud.remember(TEAL, scope='shared')['id']}", Reader(eli)
    hidden = ok(bud.post(f"{path}/supersede", content=AMBER, scope="agent:bud"))
    answer = reader.post(f"{path}/edit", content=RED)
    assert "may not see" in why(answer) and not answer.content
    assert reader.post(f"{path}/edit", content=RED, successor=hidden["id"]).status_code == 404


@racing
def test_revision_of_a_decision_is_checked_under_the_lock_and_drops_a_stale_title(admin, bud):
    id = ok(bud.post("/decisions", choice="Use Redis", title="Redis", context="Cache", rationale="Fast"))["id"]
    sent = opened(admin, f"/decisions/{id}/revision") | PARTS | {"choice": "Use Valkey"}

    answer = overtaken(
        lambda: admin.post(f"/decisions/{id}/revise", **sent), lambda: bud.patch(f"/memories/{id}", tags=["theirs"])
    )

    assert answer.json()["holds"] == {"tags": "theirs"}
    admin.do(f"/decisions/{id}/revise", **sent, **answer.json()["resend"])
    assert list(Memory.objects.order_by("pk").values_list("title", flat=True)) == ["Redis", ""]


@racing
@pytest.mark.parametrize("changes", [{"content": RED}, {"tags": ["yard"]}, {"priority": 2}, {"refs": []}])
def test_api_does_not_rewrite_a_version_that_was_retired_while_it_waited(bud, ana, changes):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    answer = overtaken(lambda: ana.patch(path, **changes), lambda: bud.post(f"{path}/supersede", content=AMBER))
    assert refusal(answer, 409)["current"] == ok(bud.get(path))["superseded_by"]
    assert history() == [(TEAL, "superseded"), (AMBER, "active")]


def test_forgotten_memory_can_be_moved_but_not_rewritten(bud):
    path = f"/memories/{bud.remember(TEAL, external_id='gate')['id']}"
    bud.delete(path)
    assert refusal(bud.patch(path, content=RED), 409)["code"] == "forgotten"
    assert ok(bud.patch(path, scope="shared", external_id=None))["content"] == TEAL


@racing
@pytest.mark.parametrize(("method", "suffix"), [("patch", ""), ("post", "/supersede")])
def test_api_refuses_a_stale_revision(bud, ana, method, suffix):
    path, send = f"/memories/{bud.remember(TEAL)['id']}", getattr(ana, method)
    answer = overtaken(lambda: send(path + suffix, content=RED, revision=1), lambda: bud.patch(path, content=AMBER))
    assert refusal(answer, 409)["revision"] == 2 and bud.listed() == [AMBER]
    assert ok(send(path + suffix, content=RED, revision=2))["content"] == RED


@racing
@pytest.mark.parametrize("how", ["copy", "move"])
def test_only_the_text_that_was_seen_is_shared(admin, bud, mae, how):
    id = bud.remember(TEAL)["id"]
    sent = opened(admin, "/memories/sharing", ids=id) | {"scope": "shared", "how": how}

    answer = overtaken(
        lambda: admin.post("/memories/share", **sent), lambda: bud.patch(f"/memories/{id}", content=AMBER)
    )

    assert why(answer) and mae.listed() == []
    warning = admin.post("/memories/share", **sent).json()
    assert list(warning["holds"].values()) == [AMBER]
    admin.do("/memories/share", **sent, **warning["resend"])
    assert mae.listed() == [AMBER]


def test_a_masked_secret_is_not_taken_for_a_change(admin, bud, mae):
    id = bud.remember("The database is postgres://app:Fake9Pass@db.example.test/billing")["id"]
    admin.do("/memories/share", **opened(admin, "/memories/sharing", ids=id) | {"scope": "shared", "how": "copy"})
    assert len(mae.listed()) == 1


@racing
def test_forgetting_says_so_where_a_newer_version_would_stay_in_recall(admin, bud):
    id = bud.remember(TEAL)["id"]
    answer = overtaken(
        lambda: admin.post("/memories/forget", ids=id, seen_live="true"),
        lambda: bud.post(f"/memories/{id}/supersede", content=AMBER),
    )
    assert "newer version" in why(answer) and history() == [(TEAL, "superseded"), (AMBER, "active")]


@pytest.mark.parametrize("ended_later", [False, True])
def test_editing_a_value_keeps_all_else(admin, bud, ended_later):
    kept = {"category": "home", "confidence": 0.6, "permanent": True, "valid_to": "2099-01-01T00:00:00Z"}
    id = ok(set_city(bud, "Graz", **kept | ({"valid_to": None} if ended_later else {})))["id"]
    if ended_later:
        ok(bud.post(f"/facts/{id}/end", valid_to=kept["valid_to"]))
    before = fact(bud)

    admin.do(f"/facts/fact/{id}/edit", value="Linz")

    assert before["valid_to"].startswith("2099")
    assert fact(bud).items() >= ({name: before[name] for name in kept} | {"value": "Linz"}).items()


def test_edited_value_takes_no_end_from_a_planned_value_that_is_called_off(admin, bud):
    id = ok(set_city(bud, "Graz"))["id"]
    planned = ok(set_city(bud, "Ulm", valid_from=(timezone.now() + timedelta(days=9)).isoformat()))
    admin.do(f"/facts/fact/{id}/edit", value="Linz")
    assert fact(bud)["valid_to"] == planned["valid_from"]
    bud.delete(f"/facts/{planned['id']}")
    assert fact(bud)["valid_to"] is None


@racing
@pytest.mark.parametrize("is_replaced", [True, False])
def test_value_changed_meanwhile_is_replaced_only_on_a_second_try(admin, bud, is_replaced):
    id = ok(set_city(bud, "Graz"))["id"]
    answer = overtaken(
        lambda: admin.post(f"/facts/fact/{id}/edit", value="Linz"),
        lambda: set_city(bud, "Ulm") if is_replaced else bud.post(f"/facts/{id}/end"),
    )
    assert values(bud) == list(answer.json()["holds"].values()) == ["Ulm"] * is_replaced
    admin.do(f"/facts/fact/{id}/edit", value="Linz", **answer.json()["resend"])
    assert values(bud) == ["Linz"]


def test_ending_what_has_ended_meanwhile_does_not_claim_to(admin, bud):
    id = ok(bud.post("/relations", subject="Ines", predicate="knows", object="Jo"))["id"]
    ok(bud.post(f"/relations/{id}/end"))
    assert "already" in admin.refusal(f"/facts/relation/{id}/end")


@pytest.mark.parametrize("details", [{}, {"occurred_at": "2020-01-01"}, {"doubtful": True}])
def test_going_with_the_memory_keeps_permanence_and_category(admin, bud, details):
    ok(set_city(bud, "Graz", permanent=True, category="origin"))
    memory = told(bud, "Linz", **details)
    [waiting] = ok(bud.get("/facts/review" if "doubtful" in details else "/facts/conflicts"))["results"]
    expected = {"value": "Linz", "permanent": True, "category": "origin"}.items()

    admin.do(f"/inbox/statements/{waiting['id']}/accept")

    assert fact(bud).items() >= expected
    draw(ok(bud.patch(f"/memories/{memory['id']}", title="Read again")), "Linz")
    assert fact(bud).items() >= expected


@racing
@pytest.mark.parametrize("permanent", [True, False])
def test_conflict_is_not_decided_against_a_value_that_was_never_seen(admin, bud, permanent):
    seen = ok(set_city(bud, "Graz"))["id"]
    with transaction.atomic():
        told(bud, "Linz")
    [conflict] = ok(bud.get("/facts/conflicts"))["results"]
    answer = overtaken(
        lambda: admin.post(f"/inbox/statements/{conflict['id']}/accept", against=seen),
        lambda: set_city(bud, "Ulm", permanent=permanent),
    )
    assert "nothing was decided" in why(answer) and values(bud) == ["Ulm"]


@racing
def test_rollback_does_not_undo_a_version_that_was_never_seen(admin, bud):
    made = ok(bud.post("/procedures", slug="deploy", title="Deploy", steps=["One"]))
    ok(bud.patch("/procedures/deploy", steps=["Two"]))
    path = f"/procedures/{made['id']}"
    sent = opened(admin, f"{path}/rollback", version=1) | {"version": 1}

    answer = overtaken(
        lambda: admin.post(f"{path}/roll-back", **sent), lambda: bud.patch("/procedures/deploy", steps=["Three"])
    )

    assert "Three" in answer.json()["holds"]["steps"]
    assert refusal(bud.post("/procedures/deploy/rollback", version=1, from_version=2), 409)["version"] == 3
    admin.do(f"{path}/roll-back", **sent | answer.json()["resend"])
    assert ok(bud.get("/procedures/deploy"))["steps"] == ["One"]


def test_policy_changed_meanwhile_is_shown(admin, bud):
    made = ok(bud.post("/procedures", slug="deploy", title="Deploy", steps=["One"]))
    sent = opened(admin, f"/procedures/{made['id']}/policy") | {"policy": "automatic"}
    ok(bud.patch("/procedures/deploy", policy="manual"))
    assert admin.post(f"/procedures/{made['id']}/set-policy", **sent).json()["holds"] == {"policy": "manual"}


@racing
@pytest.mark.parametrize(("action", "sent"), [("clear", {}), ("load", {"replace": "true", "markdown": "- Mine"})])
def test_clearing_a_buffer_spares_a_slot_that_was_never_seen(admin, bud, action, sent):
    seen = keep(bud, "Old")
    overtaken(
        lambda: admin.do(f"/working/{action}", agent="bud", seen=["", seen], **sent),
        lambda: bud.post("/working-memory", content="Theirs"),
    )
    assert set(held(bud)) - {"Mine"} == {"Theirs"}


def test_in_a_browser_what_was_typed_outlives_a_supersede_and_a_new_value(browse, ana, bud):
    path = f"/memories/{bud.remember(TEAL)['id']}"
    page = browse(ana, path)
    expect(page.locator("#page-actions .primary")).to_have_text("Correct")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Content").fill(RED)
    ok(bud.post(f"{path}/supersede", content=AMBER))
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".refusal")).to_contain_text(AMBER)
    expect(page.get_by_role("textbox", name="Content")).to_have_value(RED)
    assert faults(page) == []
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".wording")).to_have_text(RED)

    ok(set_city(bud, "Graz"))
    page.goto("/facts")
    page.get_by_role("button", name="Edit city").click()
    page.get_by_label("city of Ines").fill("Linz")
    ok(set_city(bud, "Ulm"))
    page.keyboard.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("Ulm")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Edit city")).to_contain_text("Linz")
    assert values(bud, history="true") == ["Graz", "Ulm", "Linz"]
