"""Outside tests/dashboard, where the browser's event loop would be in the way of the LLM client's."""

from tests.callers import ok
from tests.dashboard.browser import Reader
from tests.llm_server import fault


def test_only_admins_test_the_llm_and_instruct_it(llm, ana, eli):
    llm.script({"ok": True})
    assert "admin" in Reader(eli).refusal("/settings/team/test")
    assert "admin" in Reader(eli).refusal("/settings/team/instructions", llm_instructions="Keep all.")
    assert "No answer is on record" in Reader(ana).see("/settings/team")
    Reader(ana).do("/settings/team/test")
    Reader(ana).do("/settings/team/instructions", llm_instructions="Keep invoices.")
    page = Reader(ana).see("/settings/team")
    assert "Keep invoices." in page and "No answer is on record" not in page
    llm.script(fault(404))
    assert "retired" in Reader(ana).refusal("/settings/team/test")
    Reader(ana).do("/settings/team/instructions", llm_instructions="")
    assert ok(ana.get("/config"))["llm_instructions"] is None
