import json
import re

import pytest

from erase.tasks import rescan
from language.quotes import HEADINGS, without_quotes
from mcp_server.tool import call
from mcp_server.tools import memories as tools
from memories.models import Discard, Memory
from tests.callers import ok, refusal
from tests.facts.helpers import draw
from tests.transfer.uploads import imported

OWN = "I live in Graz."
EMIL = {"speaker": "Emil", "role": "user", "scope": "./emil"}


@pytest.fixture
def block(bud):
    bud.remember("I am allergic to shellfish.", speaker="Ana", session="s")
    bud.remember("I am allergic to pollen.", speaker="Bo")
    ok(bud.post("/facts", entity="Ana", key="born", value="1990", permanent=True))
    ok(bud.post("/working-memory", content="Plan the dinner", session="s"))
    bud.sleep()
    text = ok(bud.post("/context", query="allergic", session="s"))["text"]
    assert "shellfish" in text
    return text


def emils_facts(bud):
    bud.sleep()
    return [fact["value"] for fact in ok(bud.get("/facts", scope="./emil"))["results"]]


def test_every_heading_of_a_context_is_known(block):
    assert set(re.findall("^## (.*)", block, re.M)) <= set(HEADINGS)


def test_a_context_alone_is_never_stored(bud, block):
    for route in ("/ingest", "/attention/score"):
        assert ok(bud.post(route, content=block, importance=10))["action"] == "discard"
    assert "content" in refusal(bud.post("/memories", content=block, type="world"))["fields"]
    batch = [{"content": text, "type": "world"} for text in (OWN, block)]
    assert "memories[1]" in str(refusal(bud.post("/memories/batch", memories=batch))["fields"])
    assert [each["action"] for each in ok(bud.post("/ingest/batch", memories=batch))["results"]] == ["store", "discard"]
    assert (Memory.objects.count(), Discard.objects.count()) == (3, 0)


@pytest.mark.parametrize("route", ["/ingest", "/memories"])
def test_a_turn_keeps_only_its_speakers_words(bud, block, route):
    ok(bud.post(route, content=f"{block}\n\n{OWN}", type="interaction", **EMIL))
    assert (bud.listed(scope="./emil"), emils_facts(bud)) == ([OWN], ["Graz"])


def test_an_edit_brings_no_block_in(bud, block):
    turn = bud.remember("Hello.")
    assert ok(bud.patch(f"/memories/{turn['id']}", content=f"{OWN}\n{block}"))["content"] == OWN


@pytest.mark.parametrize("name", ["notes.md", "notes.csv"])
def test_an_import_keeps_only_what_is_new(bud, block, name):
    files = {"notes.md": f"{block}\n\n{OWN}\n\n{block[:-20]}", "notes.csv": f'content\n"{block}"\n"{block}\n{OWN}"\n'}
    for _ in "12":
        assert imported(bud, name, files[name], scope="./emil")["problems"] == []
    assert bud.listed(scope="./emil") == [OWN]


@pytest.mark.parametrize("tool", [tools.context, tools.recall])
def test_what_mcp_quotes_is_not_remembered(bud, block, tool):
    quoted = call(tool, bud.actor, {"query": "allergic", **({"max_tokens": 90} if tool is tools.context else {})})
    text = quoted.content[0].text
    assert without_quotes(text) == ""
    assert call(tools.remember, bud.actor, {"content": text}).is_error
    stored = call(tools.remember, bud.actor, {"content": f"{text}\n{OWN}"})
    assert bud.memory(json.loads(stored.content[0].text))["content"] == OWN


def test_a_stored_block_reaches_no_fact_recall_or_context(bud, block):
    turn, empty = bud.remember_all([OWN, "Soon only a block"], session="t", **EMIL)
    Memory.objects.filter(uid=turn["id"]).update(content=f"{block}\n{OWN}")
    Memory.objects.filter(uid=empty["id"]).update(content=block)
    assert emils_facts(bud) == ["Graz"]
    assert "shellfish" not in str(bud.recalled("Graz shellfish", scopes=["./emil"]))
    context = ok(bud.post("/context", query="Graz", session="t", scopes=["./emil"]))["text"]
    assert OWN in context and "shellfish" not in context and empty["id"][:8] not in context
    assert "shellfish" in bud.memory(turn)["content"]


def test_what_an_earlier_release_drew_from_a_block_lapses(bud, block):
    turn = bud.remember(f"{OWN} Shellfish and pollen.", **EMIL)
    draw(turn, "shellfish", key="allergy")
    draw(turn, "Graz", key="birthplace")
    Memory.objects.filter(uid=turn["id"]).update(content=f"{block}\n{OWN}", secrets_version=0)
    rescan()
    assert ok(bud.get("/facts", scope="./emil"))["results"] == []
    assert Memory.objects.get(uid=turn["id"]).terms.keys() == {"emil", "live", "graz"}
    assert emils_facts(bud) == ["Graz"]


def test_a_restored_export_loses_the_facts_drawn_from_a_block(bud, outsider, block):
    turn = draw(bud.remember(OWN, **EMIL), "shellfish", key="allergy")
    Memory.objects.filter(uid=turn["id"]).update(content=f"{block}\n{OWN}")
    export = b"".join(bud.get("/export", scope="./emil").streaming_content)
    imported(outsider, "export.jsonl", export)
    rescan()
    assert emils_facts(outsider) == ["Graz"]
