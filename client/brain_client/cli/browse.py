"""`brain list`, `episodes`, `emotions`, `important` and `stats`. None of them counts as a use."""

from typing import Any

import click

from brain_client.cli.columns import MEMORIES
from brain_client.cli.invocation import Invocation
from brain_client.cli.memories import TYPES
from brain_client.cli.options import command, limit_option, reveal_option
from brain_client.cli.output import Columns, Json, counted, note, print_fields, print_records, say

_MOOD: Columns = {"Count": "count", "Valence": "valence", "Arousal": "arousal"}


def _list(run: Invocation, answer: Json, empty: str) -> None:
    *details, text = MEMORIES.items()
    several = len({memory["scope"] for memory in answer["results"]}) > 1
    run.table(answer, dict([*details, ("Scope", "scope"), text]) if several else MEMORIES, empty)


@command("list")
@click.option("--type", type=TYPES, metavar="TYPE", help="Only memories of this type.")
@click.option("--tag", multiple=True, help="Only with this tag. Repeat it to allow more.")
@click.option("--state", type=click.Choice(["active", "archived", "superseded", "forgotten", "all"]))
@click.option("--session", help="Only of this conversation.")
@click.option("--emotion", help="Only with this emotion.")
@click.option("--since", metavar="TIME", help="Only from this date or time on.")
@click.option("--until", metavar="TIME", help="Only up to this date or time.")
@limit_option()
@reveal_option
def list_memories(run: Invocation, **filters: Any) -> None:
    """List memories, newest first."""
    _list(run, run.brain.list(**filters).as_json(), "No memories found.")


@command()
@click.argument("date", required=False)
@limit_option(500)
def episodes(run: Invocation, date: str | None, limit: int) -> None:
    """List the memories of one day, by default today.

    DATE is like 2026-03-15, and is read in the team's time zone.
    """
    _list(run, run.brain.episodes(date, limit=limit).as_json(), f"No episodes {f'on {date}' if date else 'today'}.")


@command()
@click.argument("days", type=int, default=7)
def emotions(run: Invocation, days: int) -> None:
    """Show the emotions of the last DAYS days (7)."""

    def readable(moods: Json) -> None:
        period = f"in the last {counted(days, 'day')}"
        if not moods["count"]:
            note(f"No memory {period} has an emotion.")
            return
        say(f"{counted(moods['count'], 'memory', 'memories')} with an emotion {period}")
        print_records(moods["emotions"], {"Emotion": "emotion", **_MOOD}, title="By emotion")
        felt = [day for day in moods["days"] if day["count"]]
        print_records(felt, {"Date": "date", **_MOOD, "Emotions": "emotions"}, title="By day")

    run.show(run.brain.emotions(days), readable)


@command()
@click.argument("min_importance", metavar="[LEAST_IMPORTANCE]", type=int, required=False)
@click.argument("days", type=int, required=False)
@limit_option()
def important(run: Invocation, **filters: Any) -> None:
    """List the important memories of the last DAYS days."""
    _list(run, run.brain.important(**filters).as_json(), "No memory of those days is that important.")


@command()
def stats(run: Invocation) -> None:
    """Count memories by type, priority, age and state."""
    run.show(run.brain.memory_histogram(), print_fields)
