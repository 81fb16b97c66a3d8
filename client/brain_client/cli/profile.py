"""`brain profile`."""

from typing import Any

import click

from brain_client.cli.columns import day
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import group

profile = group("profile", "See and correct what every prompt says about a user.", default="show")


@profile.command()
@click.option("--speaker", help="Whose. By default the user of --session, or the only user.")
@click.option("--session", help="A conversation, whose latest user is meant.")
@click.option("--removed", is_flag=True, default=None, help="List the entries that were removed.")
def show(run: Invocation, **who: Any) -> None:
    """List a user's entries."""
    found = run.brain.profiles.get(**who)
    empty = "No entries." if found.speaker else "There is no one user here. Name one with --speaker or --scope."
    run.table(found, {"ID": "id", "Kind": "kind", "As of (UTC)": day("as_of"), "Entry": "text"}, empty, rows="entries")


@profile.command()
@click.argument("id")
@click.option("--undo", is_flag=True, help="Unpin it.")
def pin(run: Invocation, id: str, undo: bool) -> None:
    """Put an entry first, and keep it."""
    run.show(run.brain.profiles.pin(id, not undo), "Unpinned" if undo else "Pinned")


@profile.command()
@click.argument("id")
@click.argument("text")
def correct(run: Invocation, id: str, text: str) -> None:
    """Reword an entry, and the memory or fact behind it."""
    entry = run.brain.profiles.correct(id, text)
    run.show(entry, f"Corrected {entry.id}")


@profile.command()
@click.argument("id")
@click.option("--undo", is_flag=True, help="Bring it back.")
def remove(run: Invocation, id: str, undo: bool) -> None:
    """Take an entry out. Its memory or fact stays."""
    if undo:
        run.show(run.brain.profiles.restore(id), "Restored")
    else:
        run.brain.profiles.remove(id)
        run.show({"removed": id}, "Removed")
