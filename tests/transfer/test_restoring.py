import json
import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection

from accounts.models import Level, Principal
from accounts.teams import add_member
from core.errors import Forbidden, Invalid
from facts.models import Assertion
from memories.models import Memory, PendingVector
from tests.callers import Caller, ok
from tests.transfer.exported import export, fill, records, restore, with_records
from tests.transfer.uploads import imported, zipped
from transfer.exporter.format import KINDS, SETTINGS


def alike(data):
    """With ids numbered by their first appearance, since another team of one server cannot have all the same."""
    found, seen = records(data), {}
    for each in found:
        if each["record"] == "fact":
            each["id"] = f"fact {each['id'].upper()}"
        elif each["record"] == "profile_entry" and each["fact"]:
            each["fact"] = f"fact {each['fact'].upper()}"
    text = re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", lambda id: str(seen.setdefault(id[0], len(seen))), json.dumps(found))
    return json.loads(text)


def places(caller):
    return {each["content"]: (each["scope"], each["author"]) for each in records(export(caller), "memory")}


@pytest.fixture
def zed(other_team):
    return Caller(add_member(other_team, User.objects.create_user("zed"), "admin"))


def test_everything_comes_back_in_another_team_and_only_once(bud, mae, outsider, monkeypatch):
    monkeypatch.setattr("transfer.restore.batches.BATCH_LINES", 7)
    fill(bud)
    data = export(bud)
    counts = records(data)[-1]["counts"]
    assert all(counts[kind.name] for kind in KINDS if kind not in SETTINGS), counts
    assert {each["state"] for each in records(data, "memory")} == set(Memory.State.values)

    assert restore(outsider, data, dry_run=True)["imported"] == sum(counts.values())
    assert places(outsider) == {}
    state = restore(outsider, data)
    assert (state["problems"], state["imported"]) == ([], sum(counts.values()))
    connection.check_constraints()
    assert alike(export(outsider)) == alike(data)
    assert records(export(outsider), "memory") == records(data, "memory")
    assert not PendingVector.objects.exists()
    for path in ("/facts", "/relations", "/facts/conflicts", "/procedures/proposals"):
        assert len(ok(outsider.get(path))["results"]) == len(ok(bud.get(path))["results"]) > 0, path
    assert ok(outsider.get("/procedures/deploy"))["steps"] == ok(bud.get("/procedures/deploy"))["steps"]
    assert outsider.recalled("kitten")[0] == "Ana's cat is called Miso."

    for caller in (outsider, bud, mae):
        state = restore(caller, data)
        assert (state["imported"], state["problems"]) == (0, [])
    assertions = Assertion.objects.count()
    outsider.sleep()
    assert Assertion.objects.count() == assertions
    assert {each["kind"] for each in ok(outsider.get("/lexicon"))["results"]} == {"added", "learned"}


def test_odd_values_in_any_field_do_not_break_the_import(bud, outsider):
    fill(bud)
    data = export(bud)
    samples = {each["record"]: each for each in records(data)[:-1]}
    odd = [None, "", "x\x00", -1, 1e300, 10**400, [[None]], {"a": None}, "9998-12-31T23:59:59-23:00"]
    spoiled = [
        {**line, **({"id": str(uuid4())} if "id" in line else {}), name: value}
        for line in samples.values()
        for index, name in enumerate(line)
        for value in odd[index % 3 :: 3]
        if name != "record"
    ]
    state = restore(outsider, with_records(data, records(data) + spoiled))
    connection.check_constraints()
    assert state["problem_count"] > 200
    assert len(state["problems"]) == 100
    for path in ("/memories", "/facts", "/relations", "/procedures", "/procedures/proposals", "/working-memory"):
        ok(outsider.get(path))
    assert all(export(outsider, format=name) for name in ("jsonl", "markdown", "csv"))


def test_a_bad_line_is_named_and_the_rest_is_kept(bud, outsider):
    bud.remember_all(["one", "two", "three"])
    head, one, two, three, _ = export(bud).splitlines()
    lines = [head, one, b"{oops", two.replace(b'"world"', b'"secret"'), b"\xe9", b"[" * 100_000, three]
    problems = {each["place"]: each["why"] for each in restore(outsider, b"\n".join(lines))["problems"]}
    assert sorted(problems) == [f"line {number}" for number in (3, 4, 5, 6, 7)]
    assert problems["line 4"].startswith("type: Give one of world")
    assert "cut off" in problems["line 7"]
    assert set(places(outsider)) == {"one", "three"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_gives_the_same(bud, outsider, encoding, monkeypatch):
    monkeypatch.setattr("transfer.restore.batches.BATCH_LINES", 1)
    bud.remember_all(["Grüße\r\naus 東京 🎉", "two"])
    data = export(bud)
    assert restore(outsider, ("\ufeff" + data.decode()).replace("\n", "\r\n").encode(encoding))["problems"] == []
    assert records(export(outsider)) == records(data)


def test_a_newer_version_and_a_reader_are_refused(bud, vic):
    with pytest.raises(Invalid, match="version 3, and this server reads up to 2"):
        restore(bud, export(bud).replace(b'"version": 2', b'"version": 3', 1))
    with pytest.raises(Forbidden):
        restore(vic, export(bud))


@pytest.fixture
def whole_team(ana, bud, mae, eli):
    mae.grant("ops", Level.WRITE)
    for caller, content, scope in [
        *((ana, "ana's", "."), (ana, "ana's sub", "./a"), (bud, "bud's", "."), (mae, "mae's sub", "./m")),
        *((eli, "eli's", "."), (mae, "shared", "shared"), (mae, "ops", "ops")),
    ]:
        caller.remember(content, scope=scope)
    return export(ana)


def test_an_admin_gets_agents_and_named_scopes_back(whole_team, zed):
    assert restore(zed, whole_team)["problems"] == []
    assert places(zed) == {
        "ana's": ("member:zed", "member:zed"),
        "ana's sub": ("member:zed/a", "member:zed"),
        "bud's": ("agent:bud", "agent:bud"),
        "mae's sub": ("agent:mae/m", "agent:mae"),
        "eli's": ("member:zed/imported/member:eli", "member:zed"),
        "shared": ("shared", "agent:mae"),
        "ops": ("ops", "agent:mae"),
    }


def test_an_agent_writes_only_as_itself_and_pools_nothing(whole_team, outsider):
    assert restore(outsider, whole_team)["problems"] == []
    found = places(outsider)
    assert {author for _, author in found.values()} == {"agent:bud"}
    assert [scope.removeprefix("agent:bud") for scope, _ in found.values()] == [
        *("/imported/member:ana", "/imported/member:ana/a", "", "/imported/agent:mae/m", "/imported/member:eli"),
        *("shared", "/imported/ops"),
    ]
    assert Principal.objects.filter(team=outsider.principal.team).count() == 1


def test_a_named_scope_takes_the_exporters_own_and_the_rest_goes_below(whole_team, outsider):
    restore(outsider, whole_team, scope="./old")
    found = places(outsider)
    assert [found[name][0] for name in ("ana's", "ana's sub", "shared")] == [
        *("agent:bud/old", "agent:bud/old/a", "agent:bud/old/imported/shared")
    ]


def test_a_pinned_key_writes_nowhere_else(whole_team, outsider):
    state = restore(outsider.with_key(pinned_scopes=["agent:bud/c1"]), whole_team)
    assert {scope for scope, _ in places(outsider).values()} == {"agent:bud/c1"}
    assert state["problem_count"] == 6


def test_a_file_cannot_add_to_what_is_anothers(bud, mae):
    hidden, shared, own = mae.remember("hidden"), mae.remember("shared", scope="shared"), bud.remember("own")
    pairs = [(own, hidden), (shared, own), (own, shared)]
    links = [{"record": "link", "from": one["id"], "kind": "cites", "to": other["id"]} for one, other in pairs]
    state = restore(bud, with_records(export(bud), links))
    assert [each["place"] for each in state["problems"]] == ["line 2", "line 3"]
    assert (bud.memory(own)["refs"], bud.memory(shared)["refs"]) == ([shared["id"]], [])


def test_what_the_team_has_already_is_joined_or_kept_apart(bud, outsider):
    for caller, value, since in ((bud, "vim", "2024-01-01"), (outsider, "helix", "2025-01-01")):
        ok(caller.post("/facts", entity="Mae", key="editor", value=value, valid_from=since))
        ok(caller.post("/procedures", slug="deploy", title=value, steps=[value]))
        caller.remember(value, external_id="1")
    assert restore(outsider, export(bud))["problem_count"] == 2
    known = [each for each in records(export(outsider), "fact") if not each["known_to"]]
    assert {each["value"]: each["valid_to"] for each in known} == {"vim": "2025-01-01T00:00:00Z", "helix": None}
    assert ok(outsider.get("/procedures/deploy-2"))["title"] == "vim"
    assert set(outsider.listed()) == {"vim", "helix"}
    assert restore(outsider, export(bud))["imported"] == 0


def test_an_uploaded_export_is_recognised_in_a_zip_too(bud, outsider):
    memory = bud.remember("Ana's cat is called Miso.")
    result = imported(outsider, "backup.zip", zipped({"all.jsonl": export(bud)}))
    assert (result["imported"], result["kinds"], result["problems"]) == (1, {"memories": 1}, [])
    assert [each["id"] for each in outsider.recall("cat")] == [memory["id"]]
    assert imported(outsider, "all.jsonl", export(bud))["already_there"] == 1
