from urllib.parse import quote

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from accounts.keys import authenticate
from accounts.models import Agent, AuditEvent
from inference.embedding import Embedder
from memories.models import PendingVector
from tests.callers import ok, refusal, run_worker

NOTE = {"content": "Patrol complete", "type": "experience"}


def acting(caller, name, method="POST", path="/memories", body=NOTE):
    return caller.send(method, path, None if method == "GET" else body, {"Brainkeep-Agent": quote(name, safe="")})


def test_first_write_makes_the_agent_and_is_audited_as_both(ana):
    memory = ok(acting(ana, "zoë"))
    assert (memory["agent"], memory["scope"]) == ("zoë", "agent:zoë")
    made, stored = AuditEvent.objects.order_by("-pk")[:2][::-1]
    assert (made.action, made.who) == ("agent.create", "member:ana")
    assert (stored.who, stored.details["acting_admin"]) == ("agent:zoë", "member:ana")
    assert stored.key_prefix == ana.actor.key.prefix


def test_reads_dry_runs_and_refused_writes_make_no_agent(ana):
    assert refusal(acting(ana, "new", "POST", "/recall", {"query": "patrol"}), 404)["code"] == "no_agent"
    assert refusal(acting(ana, "new", "POST", "/sleep", {"dry_run": True}), 404)["code"] == "no_agent"
    refusal(acting(ana, "new", body=NOTE | {"scope": "member:ana"}), 404)
    refusal(acting(ana.with_key(read_only=True), "new"), 403)
    assert not Agent.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/memories", NOTE),
        ("/ingest", {"content": "Remember this: the boiler is leaking gas, which is urgent!", "source": "user"}),
        ("/procedures", {"slug": "patrol", "title": "Patrol", "steps": ["Walk the fence"]}),
    ],
)
def test_first_write_is_embedded_at_once_and_outside_any_transaction(ana, monkeypatch, path, body):
    embed, in_transaction = Embedder.embed_passages, []

    def spy(self, texts):
        in_transaction.append(connection.in_atomic_block)
        return embed(self, texts)

    monkeypatch.setattr(Embedder, "embed_passages", spy)
    ok(acting(ana, "new", path=path, body=body))
    assert set(in_transaction) == {False}
    assert not PendingVector.objects.exists()


def test_write_that_is_refused_at_its_commit_makes_no_agent(ana):
    path = f"/memories/{ana.remember('The gate is teal', scope='shared')['id']}/supersede"
    ok(ana.post(path, content="The gate is amber"))
    refusal(acting(ana, "new", path=path, body={"content": "The gate is red"}), 409)
    assert not Agent.objects.exists()


def test_admin_has_only_the_rights_of_the_agent(ana, bud, mae):
    ana.principal.user.is_superuser = True
    ana.principal.user.save()
    ana = ana.with_key()
    own, other = bud.remember("Of bud"), mae.remember("Of mae")
    assert [memory["id"] for memory in ok(acting(ana, "bud", "GET"))["results"]] == [own["id"]]
    refusal(acting(ana, "bud", "GET", f"/memories/{other['id']}"), 404)
    refusal(acting(ana, "bud", "PATCH", "/config", {"llm_model": "small"}), 403)
    ok(ana.patch("/config", llm_model="small"))


def test_pins_of_the_key_still_narrow(ana, bud, mae):
    pinned = ana.with_key(pinned_scopes=["shared"])
    assert ok(acting(pinned, "bud"))["scope"] == "shared"
    refusal(acting(pinned, "bud", body=NOTE | {"scope": "agent:bud"}), 404)
    job = ok(acting(pinned, "bud", path="/sleep", body={}))["job"]
    ok(acting(pinned, "bud", "GET", f"/jobs/{job['id']}"))
    refusal(acting(pinned, "mae", "GET", f"/jobs/{job['id']}"), 404)


def test_others_may_name_only_themselves(bud, mae, eli, ana):
    for caller in (bud, eli):
        assert refusal(acting(caller, "mae"), 403) == refusal(acting(caller, "mae", "GET"), 403)
        refusal(acting(caller, "nobody"), 403)
    for caller in (bud, eli, ana):
        assert ok(acting(caller, caller.principal.name))["scope"] == caller.principal.handle


def test_agent_of_another_team_is_out_of_reach(ana, outsider):
    refusal(acting(ana, "bud", "GET"), 404)
    ok(acting(ana, "bud"))
    assert outsider.listed() == []


def test_switched_off_agent_cannot_be_acted_as(ana, bud):
    Agent.objects.update(is_active=False)
    assert "switched off" in refusal(acting(ana, "bud"), 403)["message"]


@pytest.mark.parametrize("header", ["", "%00", "%ff", "a%2Fb", "x" * 500])
def test_bad_name_is_refused(ana, header):
    refusal(ana.send("POST", "/memories", NOTE, {"Brainkeep-Agent": header}))
    assert not Agent.objects.exists()


@pytest.mark.parametrize(("role", "state"), [("admin", "done"), ("editor", "failed")])
def test_job_runs_only_while_the_owner_of_the_key_is_an_admin(ana, bud, role, state):
    job = ok(acting(ana, "bud", path="/sleep", body={}))["job"]
    ana.principal.role = role
    ana.principal.save()
    run_worker()
    assert ok(bud.get(f"/jobs/{job['id']}"))["state"] == state


def test_createkey_makes_a_key_for_a_member_who_exists(ana, capsys):
    call_command("createkey", "--team", "acme", "--member", "ana")
    assert authenticate(capsys.readouterr().out.strip()).is_admin
    with pytest.raises(CommandError, match="--team acme --member ana"):
        call_command("createkey", "--team", "default", "--member", "admin")
