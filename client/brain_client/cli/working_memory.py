"""`brain wm`: show and change working memory."""

from typing import IO, Any

import click

from brain_client.cli.columns import MEMORIES, clipped
from brain_client.cli.invocation import Invocation
from brain_client.cli.memories import show_stored
from brain_client.cli.options import group
from brain_client.cli.output import Json, counted, minute, note, print_records, print_text, say
from brain_client.cli.stdin import decode, words_or_stdin

_KINDS = click.Choice(["goal", "context", "task", "note"])
_session_option = click.option("--session", help="One conversation's working memory, rather than the scope's.")

wm = group("wm", "Show and change working memory.", default="show")


@wm.command()
@_session_option
def show(run: Invocation, session: str | None) -> None:
    """Show the items, and a session's latest turns."""

    def readable(memory: Json) -> None:
        print_records(
            memory["slots"],
            {"ID": "id", "Kind": "kind", "Expires (UTC)": minute("expires_at"), "Item": "content"},
            empty="" if memory["turns"] else "Working memory is empty. `brain wm add TEXT` puts something in it.",
        )
        print_records(memory["turns"], MEMORIES, title="Latest turns")

    run.show(run.brain.working_memory.show(session=session), readable)


@wm.command()
@click.argument("content", metavar="TEXT...", nargs=-1, required=True, callback=words_or_stdin)
@click.option("--kind", type=_KINDS, help="By default a note.")
@click.option("--priority", type=int, help="When it is full, the lowest gives way.")
@click.option("--ttl", "ttl_seconds", type=int, metavar="SECONDS", help="Drop it after so long.")
@_session_option
def add(run: Invocation, **fields: Any) -> None:
    """Add an item."""
    run.show(run.brain.working_memory.add(**fields), lambda added: _print_added(added, "Added"))


@wm.command()
@click.option("--kind", type=_KINDS, help="Only items of this kind.")
@_session_option
def clear(run: Invocation, **which: Any) -> None:
    """Empty working memory."""
    count = run.brain.working_memory.clear(**which)
    run.show({"cleared": count}, f"Cleared {counted(count, 'item')}" if count else "No items to clear")


@wm.command()
@click.argument("file", type=click.File("rb"))
@click.option("--replace/--add", default=None, help="Whether the file takes the place of what is there.")
@_session_option
def load(run: Invocation, file: IO[bytes], **options: Any) -> None:
    """Load items from a Markdown FILE, or with - from standard input."""
    answer = run.brain.working_memory.load(decode(file.read(), "The file"), **options)
    run.show(answer, lambda loaded: _print_added(loaded, "Loaded"))


@wm.command()
@_session_option
def dump(run: Invocation, session: str | None) -> None:
    """Print working memory as Markdown that `load` reads."""
    run.show(
        {"markdown": run.brain.working_memory.dump(session=session)},
        lambda answer: print_text(answer["markdown"]) if answer["markdown"] else note("Working memory is empty."),
    )


@wm.command()
@click.argument("id")
def remove(run: Invocation, id: str) -> None:
    """Remove one item."""
    run.brain.working_memory.remove(id)
    run.show({"removed": id}, f"Removed {id}")


@wm.command()
@click.argument("id")
def promote(run: Invocation, id: str) -> None:
    """Keep an item as a long-term memory."""
    show_stored(run, run.brain.working_memory.promote(id))


def _print_added(answer: Json, done: str) -> None:
    say(f"{done} {counted(len(answer['slots']), 'item')}")
    for slot in answer["evicted"]:
        say(f"No room was left for: {clipped(slot['content'])}")
    if (unnamed := answer["evicted_count"] - len(answer["evicted"])) > 0:
        say(f"No room was left for {unnamed} more")
    if expired := answer.get("expired"):
        say(f"Left out {counted(expired, 'item')} that had expired")
