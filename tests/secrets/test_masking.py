import pytest

from erase.tasks import rescan
from language.masking import masking
from mcp_server.tool import call
from mcp_server.tools import facts, memories, procedures
from memories.models import Chunk, Memory, Summary
from memories.tasks import embed_pending
from tests.callers import ok, refusal
from tests.erase.residue import current_facts, erase, residue, supersede
from tests.secrets.leaks import CARD, DATABASE, KEY, MASKED_URL, PASSWORD, PAYMENT, SETTING, before_masking, leaks
from tests.transfer.uploads import imported

TOOLS = {tool.name: tool for module in (facts, memories, procedures) for tool in module.TOOLS}
QUESTION = "renewal card key and billing database URL"


def mcp(caller, tool, **arguments):
    return call(TOOLS[tool], caller.actor, arguments)


def fill(bud):
    stored = bud.remember_all([PAYMENT, SETTING, DATABASE], session="call", speaker="Ines", role="user")
    stored.append(bud.remember("The renewal account.", title=SETTING, tags=[KEY], metadata={"db": {"url": DATABASE}}))
    ok(bud.post("/facts", entity="Renewal", key="password", value=PASSWORD, permanent=True))
    ok(bud.post("/working-memory", content=PAYMENT, session="call", kind="note"))
    ok(bud.post("/procedures", slug="renew", title="Renewal of the card", steps=[SETTING]))
    bud.sleep()
    return stored


def answers(bud, stored):
    yield ok(bud.post("/recall", query=QUESTION, explain=True, session="call"))
    yield ok(bud.post("/recall/batch", queries=[{"query": QUESTION}, {}]))
    yield ok(bud.post("/search", query=QUESTION))
    yield ok(bud.post("/hints", context=QUESTION))
    for max_tokens in (150, 2000):
        yield ok(bud.post("/context", query=QUESTION, session="call", max_tokens=max_tokens))
    for path in ("/memories", "/facts", "/graph", "/entities", "/episodes", "/health", "/reflections"):
        yield ok(bud.get(path))
    yield ok(bud.get("/working-memory", session="call"))
    for tool in ("context", "recall", "get_facts", "find_procedure"):
        yield mcp(bud, tool, query=QUESTION)
    yield from (mcp(bud, "get_memory", id=memory["id"]) for memory in stored)


def test_no_answer_holds_a_secret(bud):
    given = list(answers(bud, fill(bud)))
    assert [answer for answer in given if leaks(answer)] == []
    assert "My card is [secret: card number] for the renewal." in given[5]["text"]


def test_text_is_stored_whole_and_revealed_on_request(bud):
    stored = fill(bud)
    assert bud.memory(stored[0])["content"] == PAYMENT
    assert PAYMENT in bud.recalled("card", reveal=True)
    assert PAYMENT in bud.listed(reveal=True)
    assert PASSWORD in str(ok(bud.post("/search", query="renewal password", reveal=True))["facts"])
    assert ok(bud.get("/facts/lookup", entity="Renewal", key="password", reveal=True))["value"] == PASSWORD
    batch = ok(bud.post("/recall/batch", queries=[{"query": "card", "reveal": True}, {"query": "card"}]))
    assert [bool(leaks(answer)) for answer in batch["results"]] == [True, False]
    assert mcp(bud, "recall", query="card", reveal=True).is_error


def test_nothing_is_derived_from_a_secret(bud):
    bud.remember_all([DATABASE, f"My password is {PASSWORD}.", f"The gateway's API key is {KEY}."], speaker="Ines")
    bud.sleep()
    ok(bud.post("/search", query="billing"))
    assert [value for *_, value in current_facts()] == [MASKED_URL]
    assert residue(PASSWORD) == residue("Zq7Lm2") == {"memories_memory.content"}


def test_memories_that_differ_only_in_their_secret_have_one_vector_and_are_no_duplicates(bud):
    stored = [bud.remember(DATABASE.replace(PASSWORD, each)) for each in (PASSWORD, "Other7Pass")]
    assert [memory["duplicate"] for memory in stored] == [False, False]
    assert ok(bud.post("/maintenance/curate"))["duplicates"] == []
    assert len({tuple(chunk.vector) for chunk in Chunk.objects.all()}) == 1


@pytest.mark.parametrize("lead", [75, 95, 135, 275])
def test_an_excerpt_never_ends_in_half_a_secret(bud, lead):
    opening = ("renewal notes " * 30)[:lead]
    bud.remember(f"{opening}:postgres://app:{PASSWORD}xx@db.test {'and more ' * 60}", occurred_at="2020-01-01")
    assert not leaks(ok(bud.post("/hints", terms=["renewal"])))
    assert not leaks(ok(bud.post("/maintenance/prune", older_than_days=1, max_priority=1)))
    assert not leaks(ok(bud.get("/health")))


def test_what_was_stored_earlier_is_masked_at_once_and_derived_anew(bud):
    with before_masking():
        stored = fill(bud)
        kept = bud.remember(f"I live in Graz. {SETTING}", speaker="Ines")
        bud.sleep()
        ok(bud.post("/search", query="billing"))
    [home] = ok(bud.get("/facts", entity="Ines", key="city"))["results"]
    assert PASSWORD in str({fact for fact in current_facts() if fact[1] != "password"})
    assert [answer for answer in answers(bud, stored) if leaks(answer)] == []

    rescan()
    assert not Chunk.objects.filter(memory__uid=kept["id"]).exists()
    embed_pending()
    bud.sleep()
    assert Chunk.objects.filter(memory__uid=kept["id"]).exists()
    assert {value for _, key, value in current_facts() if key.lower() == "url"} == {MASKED_URL}
    assert ok(bud.get("/facts", entity="Ines", key="city"))["results"] == [home]
    given = {f"memories_memory.{column}" for column in ("content", "metadata")}
    assert residue(PASSWORD) == given | {"facts_fact.value", "facts_assertion.value"}
    assert len(ok(bud.get("/secrets"))["results"]) == 5
    assert bud.memory(stored[0])["content"] == PAYMENT


def test_lexicon_summaries_and_reflections_from_earlier_lose_the_secret(bud):
    notes = [f"Ledger sync {job} with password: {PASSWORD}" for job in ("failed", "stalled", "timed out", "crashed")]
    with before_masking():
        bud.remember_all([*notes, *(f"Plant {number} was watered on day {number}." for number in range(30))])
        bud.remember(f"The meeting about password: {PASSWORD} is tomorrow.")
        ok(bud.post("/maintenance/merge", dry_run=False))
        bud.sleep()
    assert {"memories_association.term", "memories_association.related"} & residue(PASSWORD)
    assert "memories_reflection.text" in residue(PASSWORD)
    assert any(leaks(summary.memory.content) for summary in Summary.objects.all())
    rescan()
    bud.sleep()
    assert residue(PASSWORD) == {"memories_memory.content"}
    assert not any(leaks(summary.memory.content) for summary in Summary.objects.all())


def test_working_memory_that_is_loaded_as_it_was_shown_keeps_its_secret(bud):
    ok(bud.post("/working-memory", content=PAYMENT))
    markdown = ok(bud.get("/working-memory/dump"))["markdown"]
    ok(bud.post("/working-memory/load", markdown=markdown.replace(CARD, "[secret: card number]"), replace=True))
    assert CARD in ok(bud.get("/working-memory/dump"))["markdown"]


def test_saving_a_record_that_is_read_masked_keeps_its_secret(bud):
    stored = bud.remember(PAYMENT)
    with masking():
        Memory.objects.get().save()
    assert bud.memory(stored)["content"] == PAYMENT


def test_a_mask_that_is_written_back_keeps_its_secret(bud):
    other = DATABASE.replace("billing", "orders").replace(PASSWORD, "Other7Pass")
    stored = bud.remember(f"{DATABASE}\n{other}", tags=["db", KEY], metadata={"password": PASSWORD})
    [shown] = bud.recall("billing")
    reordered = "\n".join(["Moved.", *reversed(shown["content"].splitlines())])
    changes = {"content": reordered, "tags": shown["tags"][1:], "metadata": shown["metadata"] | {"eu": True}}
    edited = ok(bud.patch(f"/memories/{stored['id']}", **changes))
    assert edited["content"] == f"Moved.\n{other}\n{DATABASE}"
    assert (edited["tags"], edited["metadata"]) == ([KEY], {"password": PASSWORD, "eu": True})


def test_mcp_keeps_a_secret_through_a_correction_and_cannot_uncover_it(bud):
    old = bud.remember(DATABASE)
    assert mcp(bud, "supersede", id=old["id"], content="Plainly: [secret: password]").is_error
    new = mcp(bud, "supersede", id=old["id"], content=f"Since May it is {MASKED_URL}").structured_content
    assert f"app:{PASSWORD}@" in bud.memory(new)["content"]
    ok(bud.post("/facts", entity="Billing", key="url", value=DATABASE.split()[-1]))
    assert mcp(bud, "set_fact", entity="Billing", key="url", value="[secret: password]!").is_error
    mcp(bud, "set_fact", entity="Billing", key="url", value=f"{MASKED_URL}2")
    assert ok(bud.get("/facts/lookup", entity="Billing", key="url", reveal=True))["value"] == f"{DATABASE.split()[-1]}2"


def test_cutting_leaves_the_secret_in_no_table(bud, ana):
    text = f"I live in Graz. {DATABASE} and my card is {CARD} cvv 123"
    with before_masking():
        first = bud.remember(text, speaker="Ines", metadata={"note": f'"{PASSWORD}"'})
        bud.sleep()
        memory = supersede(bud, first, f"{text} as of May.")
        ana.remember(text, scope="shared", refs=[memory["id"]])
        bud.remember(f"I typed {PASSWORD} into room 123.")
        ok(bud.post("/working-memory", content=DATABASE))
        ok(bud.post("/procedures", slug="bill", title="Bill", steps=[DATABASE]))
        ok(bud.post("/procedures/bill/runs", outcome="failure", step=1, error=DATABASE))
        assert ok(bud.post("/ingest", content=f"I typed {PASSWORD} into room 123."))["action"] == "discard"
        for value in (PASSWORD, "Other7Pass"):
            ok(bud.post("/facts", entity="Billing", key="password", value=value))
        ok(bud.post("/relations", subject="Billing", predicate="uses", object=DATABASE.split()[-1]))
        bud.sleep()
        ok(bud.post("/search", query="billing"))
    path = f"/memories/{memory['id']}/cut-secrets"
    preview = ok(ana.post(path, dry_run=True))
    assert (preview["counts"]["memories"], preview["left"], bool(residue(PASSWORD))) == (4, 0, True)

    assert ok(ana.post(path)) == preview | {"dry_run": False}
    assert residue(PASSWORD) == residue(CARD) == residue("cvv 123") == set()
    assert "postgres://app:[removed: password]@db" in bud.memory(memory)["content"]
    assert "I typed [removed: password] into room 123." in bud.listed()
    assert "Graz" in {value for *_, value in current_facts()}
    assert ok(ana.get("/secrets", scope="*"))["results"] == []


def test_cutting_changes_only_what_the_caller_may_and_counts_only_what_they_see(bud, mae, eli):
    own, copy, unseen = bud.remember(DATABASE), eli.remember(DATABASE), mae.remember(DATABASE)
    bud.grant(eli.principal.handle)
    refusal(bud.post(f"/memories/{copy['id']}/cut-secrets"), 403)
    refusal(mae.post(f"/memories/{own['id']}/cut-secrets"), 404)
    outcome = ok(bud.post(f"/memories/{own['id']}/cut-secrets"))
    assert (outcome["counts"], outcome["left"]) == ({"memories": 1}, 1)
    assert eli.memory(copy)["content"] == mae.memory(unseen)["content"] == DATABASE


def test_export_from_before_masking_is_masked_and_derived_anew(bud, ana):
    with before_masking():
        memory = bud.remember(DATABASE)
        bud.sleep()
    data = b"".join(ana.get("/export").streaming_content)
    erase(bud, memory)
    imported(ana, "export.jsonl", data)
    assert "facts_fact.value" in residue(PASSWORD)
    assert not leaks(ok(bud.post("/search", query="billing URL")))
    rescan()
    bud.sleep()
    assert residue(PASSWORD) == {"memories_memory.content"}
    assert [value for *_, value in current_facts()] == [MASKED_URL]


def test_a_password_that_another_memory_repeats_is_masked_there_too(bud):
    bud.remember_all(["The vault password is Elk!30391", "Tried Elk!30391 on the vault and it worked"])
    assert "Tried [secret: password] on the vault and it worked" in bud.recalled("vault")
    assert "30391" not in str(ok(bud.post("/context", query="vault")))
