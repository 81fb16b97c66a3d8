"""Commands on one memory: show, edit, supersede, forget and so on. An ID may be a prefix of six characters."""

from typing import Any

import click

from brain_client.cli.columns import memory_text
from brain_client.cli.invocation import Invocation
from brain_client.cli.memories import content_argument, memory_options
from brain_client.cli.options import command
from brain_client.cli.output import Json, print_fields, print_text
from brain_client.cli.stdin import text_or_stdin
from brain_client.resource import given
from brain_client.results import Memory

id_argument = click.argument("id")

_revision_option = click.option(
    "--revision", type=int, help="Refuse if it has changed since this one, from `brain show`."
)


@command()
@id_argument
def show(run: Invocation, id: str) -> None:
    """Show one memory in full."""

    def readable(memory: Json) -> None:
        fields = {name: value for name, value in memory.items() if name not in ("content", "decision")}
        print_fields(fields | {"rejected": memory.get("rejected") or None})
        print_text(f"\n{memory['content']}")

    run.show(run.brain.get(id), readable)


@command()
@id_argument
@click.option("--content", callback=text_or_stdin, help="The corrected text, or - for standard input.")
@memory_options
@_revision_option
def edit(run: Invocation, id: str, revision: int | None, **changes: Any) -> None:
    """Correct a memory in place."""
    if not given(changes):
        raise click.UsageError("Give an option for what is to change, such as --title.")
    memory = run.brain.edit(id, **given({"revision": revision, **changes}))
    run.show(memory, f"Changed {memory.id}")


@command()
@id_argument
@content_argument
@memory_options
@_revision_option
def supersede(run: Invocation, id: str, **fields: Any) -> None:
    """Replace a memory with a newer one, and keep the old as history."""
    memory = run.brain.supersede(id, **fields)
    run.show(memory, f"Stored {memory.id}, which supersedes {memory.supersedes}")


@command("mark-updated")
@id_argument
@click.argument("by")
def mark_updated(run: Invocation, id: str, by: str) -> None:
    """Record that the later memory BY changes what this one says."""
    memory = run.brain.mark_updated(id, by)
    run.show(memory, f"{memory.id} is changed by {by}. To undo: brain undo-update {id} {by}")


@command("undo-update")
@id_argument
@click.argument("by", required=False)
def undo_update(run: Invocation, id: str, by: str | None) -> None:
    """Say that a memory still holds, whatever BY or any later one says."""
    memory = run.brain.undo_update(id, by)
    run.show(memory, f"{memory.id} is changed by {memory.updated_by or 'no later memory'}")


# Without the setting, -1 would be taken for an option.
@command(context_settings={"ignore_unknown_options": True})
@id_argument
@click.argument("priority", type=int)
def reprioritize(run: Invocation, id: str, priority: int) -> None:
    """Set a memory's priority, from -1 to 2."""
    _show_priority(run, run.brain.reprioritize(id, priority))


@command()
@id_argument
def strengthen(run: Invocation, id: str) -> None:
    """Raise a memory's priority by one."""
    _show_priority(run, run.brain.strengthen(id))


@command()
@id_argument
def weaken(run: Invocation, id: str) -> None:
    """Lower a memory's priority by one."""
    _show_priority(run, run.brain.weaken(id))


def _show_priority(run: Invocation, memory: Memory) -> None:
    run.show(memory, f"{memory.id} has priority {memory.priority}")


@command()
@id_argument
def forget(run: Invocation, id: str) -> None:
    """Take a memory out of recall. `restore` brings it back."""
    run.brain.forget(id)
    run.show({"forgotten": id}, f"Forgot {id}. To undo: brain restore {id}")


@command()
@id_argument
def restore(run: Invocation, id: str) -> None:
    """Bring back a forgotten or archived memory."""
    memory = run.brain.restore(id)
    run.show(memory, f"Restored {memory.id}: {memory_text(memory.raw)}")


@command()
@id_argument
@click.argument("to")
def move(run: Invocation, id: str, to: str) -> None:
    """Move a memory to the scope TO, such as shared."""
    memory = run.brain.move(id, to)
    run.show(memory, f"{memory.id} is in {memory.scope}")
