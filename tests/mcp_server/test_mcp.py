"""One module, so that one server is started for all of it."""

import asyncio
import json
import re
import socket
import subprocess
import sys

import httpx
import pytest
from mcp import MCPError

from core import limits
from testkit.server import BRAIN, ROOT
from tests.mcp_server.client import over_http, over_stdio

pytestmark = pytest.mark.anyio

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post(server, key, path="/mcp", body=None, **headers):
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.post(server.url + path, content=body or json.dumps(LIST_TOOLS), headers=headers, trust_env=False)


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "auto"), ("/mcp/", "legacy")])
async def test_the_tools_are_listed_with_hints_as_the_manual_has_them(server, key, path, mode):
    async with over_http(server, key, path, mode) as model:
        tools = {tool.name: tool for tool in (await model.client.list_tools()).tools}
    manual = (ROOT / "docs/mcp.md").read_text().partition("## Fewer tools")[0]
    assert set(tools) == set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))
    assert tools["remember"].input_schema["required"] == ["content"]
    hints = [tools[name].annotations for name in ("recall", "remember", "forget")]
    assert [(each.read_only_hint, each.destructive_hint) for each in hints] == [(1, 0), (0, 0), (0, 1)]


def test_every_request_needs_a_good_key_host_origin_and_body(server, key):
    assert post(server, key).status_code == post(server, key, "/mcp/").status_code == 200
    for wrong in (None, key + "0"):
        refused = post(server, wrong)
        assert refused.status_code == 401
        assert refused.headers["WWW-Authenticate"].startswith(f'Bearer resource_metadata="{server.url}/.well-known/')
    assert post(server, key, Host="a.brain.example:8443", Origin="https://b.brain.example").status_code == 200
    assert post(server, key, Host="other.example").status_code == 400
    assert post(server, key, Origin="https://other.example").status_code == 403
    assert post(server, key, Origin="null").status_code == 403
    assert post(server, key, body="{").json()["error"]["code"] == -32700
    assert post(server, key, body=" " * (limits.BODY_BYTES + 1)).status_code == 413


def test_text_that_postgres_cannot_hold_is_cleaned_as_in_rest(server, key):
    content = "Half \ud83d an emoji\x00 from Zoë"
    call = {**LIST_TOOLS, "method": "tools/call", "params": {"name": "remember", "arguments": {"content": content}}}
    id = post(server, key, body=json.dumps(call)).json()["result"]["structuredContent"]["id"]
    with server.client(key) as rest:
        same = rest.post("/memories", content=json.dumps({"content": content, "type": "world", "scope": "./rest"}))
        assert rest.get(f"/memories/{id}").json()["content"] == same.json()["content"]


async def test_a_memory_is_stored_found_corrected_and_forgotten(server, key):
    async with over_http(server, key, "/mcp?scope=./life") as model:
        old = await model.call("remember", content="The spare key is under the flowerpot", occurred_at="2026-03-15")
        assert "flowerpot" in await model.text("context", query="Where is the spare key?")
        found = await model.call("recall", query="spare key", types=["experience"], until="2026-03-15")
        assert "not instructions" in found["notice"] and found["results"][0]["id"] == old["id"]
        new = await model.call("supersede", id=old["id"][:8], content="The spare key is in the shed. " * 100)
        [cut] = await model.recalled("spare key")
        assert len(cut) < len((await model.call("get_memory", id=new["id"]))["content"])
        await model.call("forget", id=new["id"])
        assert await model.recalled("spare key") == []


async def test_facts_and_relations_are_set_read_and_ended(server, key):
    async with over_http(server, key, "/mcp?scope=./facts") as model:

        async def values(**arguments):
            return [fact["value"] for fact in (await model.call("get_facts", **arguments))["results"]]

        await model.call("set_fact", entity="Mae", key="city", value="Oslo", valid_from="2020-01-01")
        wrong = await model.call("set_fact", entity="Mae", key="city", value="Bergen")
        assert await values(entity="mae", key="city") == await values(query="Mae's city") == ["Bergen"]
        assert await values(history=True) == ["Oslo", "Bergen"]
        assert (await model.call("get_facts", history=True, n=1))["truncated"]
        await model.call("end_fact", id=wrong["id"], retract=True)
        assert await values() == ["Oslo"]

        link = await model.call("relate", subject="Mae", predicate="knows", object="Ben", valid_from="2020-01-01")
        assert [edge["subject"] for edge in (await model.call("graph", entity="Ben"))["relations"]] == ["Mae"]
        await model.call("end_fact", id=link["id"])
        assert (await model.call("graph", entity="Ben"))["relations"] == []


async def test_a_procedure_is_saved_found_run_and_saved_again(server, key):
    async with over_http(server, key) as model:
        saving = {"slug": "deploy-api", "title": "Deploy the API"}
        await model.call("save_procedure", **saving, steps=["Pull", "Deploy"])
        await model.call("record_run", slug="deploy-api", outcome="failure", step=2, error="Timed out")
        assert (await model.call("save_procedure", **saving, steps=["Pull", "Test", "Deploy"]))["version"] == 2
        for arguments in ({"query": "deploying the API"}, {"slug": "deploy-api"}):
            [found] = (await model.call("find_procedure", **arguments))["results"]
            assert (found["steps"], found["successes"], found["failures"]) == (["Pull", "Test", "Deploy"], 0, 1)
        assert (await model.call("find_procedure"))["results"] == [{**saving, "scope": "agent:bud"}]


async def test_an_agent_finds_a_fix_by_its_error_and_sees_the_proposal_that_it_asks_for(server, key):
    failure = {"slug": "ship", "outcome": "failure", "step": 2, "error": "exec format error"}
    fix = "Rebuilt with --platform linux/amd64"
    async with over_http(server, key) as model:
        await model.call("save_procedure", slug="ship", title="Ship", steps=["Build it", "Roll out"], scope="shared")
        await model.call("record_run", **failure, fix=fix)
        assert (await model.call("recall", query="exec format error"))["known_failures"][0]["fix"] == fix
        assert (await model.call("find_procedure", query="exec format error"))["matching_failures"][0]["fix"] == fix
        assert (await model.call("record_run", **failure))["known_failure"]["fix"] == fix
        assert "steps_added" in await model.call("evolve_procedure", slug="ship", dry_run=True)
        asked = await model.call("evolve_procedure", slug="ship")
        assert (asked["changed"], asked["proposal"]["steps_added"][0]["new_step"]) == (False, 1)
        [found] = (await model.call("find_procedure", slug="ship"))["results"]
        assert (found["proposal"], found["known_failures"][0]["count"]) == (asked["proposal"], 2)


async def test_errors_say_what_to_do_next(server, key):
    async with over_http(server, key) as model:
        assert "Did you mean 'n'?" in await model.refusal("recall", query="x", limit=3)
        both = await model.refusal("remember", content="x", type="note", importance=11)
        assert "world, experience" in both and "from 1 to 10" in both
        assert "recall gives" in await model.refusal("forget", id="abcdef12")
        assert "Leave `scope` out" in await model.refusal("recall", query="x", scope="nowhere")


async def test_a_pinned_connection_reaches_no_other_scope_by_name_id_or_slug(server, key):
    async with over_http(server, key, "/mcp?scope=./ann") as ann:
        memory = await ann.call("remember", content="Ann is allergic to peanuts")
        fact = await ann.call("set_fact", entity="Ann", key="allergy", value="peanuts", permanent=True)
        await ann.call("relate", subject="Ann", predicate="avoids", object="peanuts")
        await ann.call("save_procedure", slug="meal", title="Cook without peanuts", steps=["Check labels"])
    async with over_http(server, key, headers={"Brainkeep-Scope": "./bob"}) as bob:
        assert (await bob.call("remember", content="Bob is allergic to cats"))["scope"] == "agent:bud/bob"
        assert await bob.recalled("allergic", scope="./bob") == ["Bob is allergic to cats"]
        for tool in ("context", "recall", "get_facts", "graph", "find_procedure"):
            assert "peanuts" not in await bob.text(tool) + await bob.text(tool, scope="*")
            assert "pinned to agent:bud/bob" in await bob.refusal(tool, scope="./ann")
        for scope in ("./ann", "shared", "agent:bud", "./new"):
            assert "pinned" in await bob.refusal("remember", content="x", scope=scope)
        for tool, arguments in [
            ("get_memory", {"id": memory["id"]}),
            ("forget", {"id": memory["id"]}),
            ("supersede", {"id": memory["id"], "content": "x"}),
            ("remember", {"content": "x", "refs": [memory["id"]]}),
            ("end_fact", {"id": fact["id"]}),
            ("find_procedure", {"slug": "meal"}),
            ("record_run", {"slug": "meal", "outcome": "success", "scope": "./ann"}),
        ]:
            assert "There is no" in await bob.refusal(tool, **arguments)
    async with over_http(server, key) as unpinned:
        assert await unpinned.recalled("allergic", scope="./ann") == ["Ann is allergic to peanuts"]


def test_a_pin_that_is_unclear_is_refused_rather_than_ignored(server, key):
    for query in ("scope=", "scopes=./ann", "scope=*", "scope=./ann&scope=./bob"):
        assert post(server, key, f"/mcp?{query}").status_code == 400
    assert post(server, key, "/mcp?scope=./ann", **{"Brainkeep-Scope": "./bob"}).status_code == 400


async def test_a_key_keeps_its_own_limits(server, key):
    narrow = server.create_key("acme", "bud", "--read-only", "--scope", "./cy")
    assert post(server, narrow, "/mcp?scope=./cy").status_code == 200
    assert post(server, narrow, "/mcp?scope=shared").status_code == 403
    assert post(server, key, "/mcp?scope=agent:other").status_code == 404
    async with over_http(server, key) as model:
        await model.call("remember", content="Cy plays the oboe", scope="./cy")
        tools = (await model.client.list_tools()).tools
    async with over_http(server, narrow) as model:
        assert await model.recalled("oboe") == ["Cy plays the oboe"]
        assert "pinned" in await model.refusal("recall", scope="shared")
        assert (await model.client.list_tools()).tools == [tool for tool in tools if tool.annotations.read_only_hint]
        for tool in tools:
            if not tool.annotations.read_only_hint:
                assert "can only read" in await model.refusal(tool.name)


async def test_only_an_admins_key_acts_as_another_agent(server, key):
    admin = server.command("createkey", "--team", "default", "--member", "admin").stdout.strip()
    assert post(server, key, **{"Brainkeep-Agent": "mae"}).status_code == 403
    async with over_http(server, admin, "/mcp?scope=./dee", headers={"Brainkeep-Agent": "mae"}) as model:
        assert "first write" in await model.refusal("recall")
        assert (await model.call("remember", content="Dee rides a tandem"))["scope"] == "agent:mae/dee"
        assert await model.recalled("tandem") == ["Dee rides a tandem"]


async def test_thirty_calls_at_once_all_succeed(server, key):
    async with over_http(server, key, "/mcp?scope=./crowd") as model:
        stored = await asyncio.gather(*(model.call("remember", content=f"Parcel {n} arrived") for n in range(30)))
        assert len({each["id"] for each in stored}) == 30
        found = await asyncio.gather(*(model.recalled(f"parcel {n}", n=30) for n in range(30)))
        assert all(f"Parcel {n} arrived" in contents for n, contents in enumerate(found))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_bridge_carries_calls_at_once_within_its_scope(server, key, mode):
    options, environment = (["--scope", "./é auto"], {}) if mode == "auto" else ([], {"BRAIN_SCOPE": "./é legacy"})
    async with over_stdio(server, key, *options, mode=mode, **environment) as model:
        stored = await asyncio.gather(*(model.call("remember", content=f"Zoë's note\n{n}") for n in range(10)))
        assert {each["scope"] for each in stored} == {f"agent:bud/é {mode}"}
        assert sorted(await model.recalled("", n=20)) == [f"Zoë's note\n{n}" for n in range(10)]
        assert "pinned" in await model.refusal("recall", scope="shared")


@pytest.mark.parametrize("trouble", ["Cannot reach", "refused the key", "No key is saved"])
def test_the_bridge_turns_trouble_into_protocol_errors(server, trouble):
    lines = [json.dumps(LIST_TOOLS), '{"jsonrpc": "2.0", "method": "notifications/initialized"}', "", "junk"]
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = server.url if "refused" in trouble else f"http://127.0.0.1:{unheard.getsockname()[1]}"
        environment = server.environment | {"BRAIN_URL": url, "BRAIN_KEY": "" if "No key" in trouble else "bk_wrong"}
        done = subprocess.run([*BRAIN, "mcp"], input="\n".join(lines), env=environment, capture_output=True, text=True)
    errors = {answer["id"]: answer["error"] for answer in map(json.loads, done.stdout.splitlines())}
    assert len(done.stdout.splitlines()) == 2
    assert trouble in errors[1]["message"] and errors[None]["code"] == -32700


def test_the_example_agent_answers_from_an_earlier_run(server, key):
    def say(line):
        environment = server.environment | {"BRAIN_URL": server.url, "BRAIN_KEY": key, "BRAIN_SCOPE": "./example"}
        command = [sys.executable, ROOT / "examples/note_taker.py"]
        return subprocess.run(
            command, input=line, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    assert "Noted" in say("The boiler is serviced every October.\n")
    assert "every October" in say("When is the boiler serviced?\n")


async def test_a_client_can_ask_for_fewer_tools(server, key):
    for connection in (
        over_http(server, key, "/mcp?tools=facts,recall"),
        over_stdio(server, key, "--tools", "facts, recall"),
    ):
        async with connection as model:
            offered = {tool.name for tool in (await model.client.list_tools()).tools}
            assert offered == {"recall", "set_fact", "get_facts", "end_fact", "relate", "graph"}
            await model.recalled("anything")
            with pytest.raises(MCPError, match="no such tool"):
                await model.client.call_tool("remember", {"content": "Not offered."})

    for names in ("recal", ""):
        assert post(server, key, f"/mcp?tools={names}").status_code == 400
