"""`brain recall`, `hints` and `context`."""

from typing import Any

import click

from brain_client.cli import columns
from brain_client.cli.invocation import Invocation
from brain_client.cli.known_failures import print_matches
from brain_client.cli.options import command, limit_option, reveal_option
from brain_client.cli.output import Json, day, note, print_records, print_table, print_text
from brain_client.cli.stdin import words_or_stdin

_OTHERS = {"facts": columns.FACTS, "relations": columns.RELATIONS, "procedures": columns.PROCEDURES}
# By --type: the lists of the answer that it fills.
_KINDS = {
    "all": ["results", "known_failures", *_OTHERS],
    "episodic": ["results"],
    "fact": ["facts", "relations"],
    "proc": ["known_failures", "procedures"],
}

query_argument = click.argument("query", nargs=-1, callback=words_or_stdin)
rerank_option = click.option("--rerank", is_flag=True, help="Let a cross-encoder reorder the best memories. Slower.")


@command()
@query_argument
@click.option("--type", "kind", type=click.Choice(list(_KINDS)), default="all", help="Where to look (all).")
@limit_option(10)
@click.option("--tag", "tags", multiple=True, help="Only memories with this tag. Repeat it to allow more.")
@click.option("--since", metavar="TIME", help="Only memories from this ISO 8601 date or time on.")
@click.option("--until", metavar="TIME", help="Only memories up to this date or time.")
@click.option("--session", help="Only memories of this conversation.")
@click.option("--speaker", help="Only what this speaker said.")
@click.option("--explain", is_flag=True, help="Show each signal's part of each memory's score.")
@rerank_option
@reveal_option
def recall(
    run: Invocation,
    query: str | None,
    kind: str,
    limit: int,
    explain: bool,
    rerank: bool,
    reveal: bool | None,
    **filters: Any,
) -> None:
    """Find the memories, facts and procedures that answer QUERY.

    An error message finds its known fix. With no QUERY, list the newest memories. With -, read standard input.
    """
    filtered = any(value is not None for value in filters.values())
    if kind in ("fact", "proc") and (filtered or not query):
        raise click.UsageError(f"--type {kind} needs a QUERY, and takes none of the options that filter memories.")
    wanted = _KINDS["episodic" if filtered or not query else kind]
    found: Json = {}
    if query and wanted != ["results"]:
        shown = kind == "all" and not explain
        found = run.brain.search(query, n=limit, reinforce=shown, rerank=rerank and shown, reveal=reveal).raw
        found["results"] = found.pop("memories")
    if "results" in wanted and (explain or not found):
        found |= run.brain.recall(query, n=limit, explain=explain, rerank=rerank, reveal=reveal, **filters).raw
    run.show(found | {name: [] for name in _KINDS["all"] if name not in wanted}, _print_found)


def _print_found(found: Json) -> None:
    if known := found.get("known_failures"):
        print_matches(known)
    if memories := found["results"]:
        if known:
            print_text("\nMemories")
        scored = [] if memories[0]["score"] is None else ["Score"]
        print_table(["ID", *scored, "Date (UTC)", "Memory"], [row for memory in memories for row in _rows(memory)])
    elif not known and not any(found[name] for name in _OTHERS):
        note("Nothing found.")
    for name, shown in _OTHERS.items():
        print_records(found[name], shown, title=name.capitalize())


def _rows(memory: Json) -> list[list[str]]:
    score = [] if memory["score"] is None else [f"{memory['score']:.3f}"]
    text = columns.memory_text(memory) + (f" [{mark}]" if (mark := columns.memory_note(memory)) else "")
    rows = [[columns.short_id(memory), *score, day("occurred_at")(memory), text]]
    signals = (memory.get("explain") or {}).get("signals", {})
    for name, signal in sorted(signals.items(), key=lambda named: -named[1]["part"]):
        if signal["part"]:
            working = f"{name}: value {signal['value']:.3f}, weight {signal['weight']:g}"
            rows.append(["", "", "", f"{signal['part']:+.3f} {signal.get('reason', name)} ({working})"])
    return rows


@command()
@click.argument("context", nargs=-1, required=True, callback=words_or_stdin)
@limit_option(10)
def hints(run: Invocation, context: str, limit: int) -> None:
    """Show which memories a text touches, without using them."""
    run.table(
        run.brain.recall_hints(context, n=limit),
        {"ID": columns.short_id, "Date (UTC)": day("occurred_at"), "Terms": "matched_terms", "Preview": "preview"},
        "No memory touches on that.",
        rows="hints",
    )


@command()
@query_argument
@click.option("--session", help="The conversation whose working memory belongs in it.")
@click.option("--speaker", help="Whose profile belongs in it. By default the session's user, or the only one.")
@click.option("--max-tokens", type=int, help="The budget (2000).")
@rerank_option
def context(run: Invocation, **request: Any) -> None:
    """Print what an agent should know before it answers QUERY."""
    run.show(
        run.brain.context(**request),
        lambda answer: print_text(answer["text"]) if answer["text"] else note("Nothing is known about that."),
    )
