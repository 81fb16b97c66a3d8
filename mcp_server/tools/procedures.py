"""Finding and saving procedures, and saying how they went."""

from accounts.access import Actor
from core import limits
from core.errors import Invalid
from mcp_server.tool import QUOTED, READ_SCOPE, WRITE_SCOPE, Answer, Effect, Given, borrowed, brief, scopes_in, tool
from procedures import edits, lookup, runs
from procedures.models import Procedure
from procedures.search import search_procedures
from procedures.search_index import embed_now
from procedures.serializers import NewProcedureSerializer, NewRunSerializer, ProcedureQuery, show_procedures
from web.fields import Text

MATCHES = 3
LISTED = 50

_SHOWN = ("slug", "title", "description", "version", "steps", "successes", "failures", "scope", "retired_at")


@tool(
    Effect.READS,
    {
        "query": (ProcedureQuery._declared_fields["q"], "The task at hand, in your own words."),
        "slug": (Text(limits.SLUG_CHARS, required=False), "Instead of `query`, where you know its name."),
    }
    | READ_SCOPE,
)
def find_procedure(actor: Actor, given: Given) -> Answer:
    """Before a task of several steps, find the saved way to do it, with its steps and how often it worked. With no
    arguments, lists their names. Afterwards, call record_run."""
    in_use = Procedure.objects.read_by(actor, scopes_in(given), field="scope").filter(retired_at=None)
    parts: tuple[str, ...] = _SHOWN
    notes: Given = {}
    if "slug" in given and "query" in given:
        raise Invalid.field("query", "Give this or `slug`, not both.")
    if "slug" in given:
        found = [lookup.find_procedure(actor, given["slug"], given.get("scope"))]
    elif "query" in given:
        matching = search_procedures(in_use, given["query"], MATCHES)
        found, notes = list(matching.procedures), {"degraded": matching.degraded}
    else:
        found, parts = list(in_use.order_by("slug", "id")[: LISTED + 1]), ("slug", "title", "scope")
        notes = {"truncated": len(found) > LISTED}
    results = [brief(procedure, *parts) for procedure in show_procedures(actor, found[:LISTED])]
    return {**QUOTED, "results": results, **brief(notes, *notes)}


@tool(
    Effect.REPLACES,
    borrowed(
        NewProcedureSerializer,
        slug="Its name, such as deploy-api.",
        title="",
        steps="All the steps, in order, without numbers.",
        description="When to use it.",
        tags="",
        reason="Why it changed, for its history.",
    )
    | WRITE_SCOPE,
)
def save_procedure(actor: Actor, given: Given) -> Answer:
    """Save how to do a task, as steps. Where the scope has this slug already, this becomes its next version, and
    the earlier ones stay as history."""
    scope, slug = actor.scope_to_write(given.pop("scope", None)).name, given.pop("slug")
    if before := Procedure.objects.read_by(actor, [scope]).filter(slug=slug).first():
        saved = edits.edit(actor, before, **given)
    else:
        saved = edits.create(actor, slug, scope=scope, **given)
    embed_now(saved.pk)
    answer = {"slug": slug, "version": saved.version, "scope": scope, "warnings": edits.shadow_warnings(actor, saved)}
    return brief(answer, *answer)


@tool(
    Effect.ADDS,
    {"slug": (Text(limits.SLUG_CHARS), "The procedure that you followed.")}
    | borrowed(
        NewRunSerializer,
        outcome="",
        step="Where it failed, counted from 1.",
        error="What went wrong, as it was reported.",
        fix="What helped, if anything.",
        version="The one that you followed. Default the latest.",
        scope="The procedure's, as find_procedure gave it.",
    ),
)
def record_run(actor: Actor, given: Given) -> Answer:
    """Say how following a procedure went. Failures, with their step, error and fix, are what it improves from."""
    procedure = lookup.find_procedure(actor, given.pop("slug"), given.pop("scope", None))
    run = runs.record_run(actor, procedure, **given)
    return {"id": str(run.uid), "version": run.version.number, "should_evolve": runs.should_evolve(run.procedure)}


TOOLS = [find_procedure, save_procedure, record_run]
