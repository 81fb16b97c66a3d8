"""Decisions, and the links between memories."""

from typing import Any

import click

from brain_client.cli.columns import memory_text, short_id
from brain_client.cli.invocation import Invocation
from brain_client.cli.lifecycle import id_argument
from brain_client.cli.memories import show_stored
from brain_client.cli.options import command, tags_option
from brain_client.cli.stdin import text_or_stdin


@command()
@click.argument("choice", callback=text_or_stdin)
@click.option("--context", required=True, callback=text_or_stdin, help="What had to be decided.")
@click.option("--rationale", required=True, callback=text_or_stdin, help="Why this choice won.")
@click.option("--rejected", nargs=2, multiple=True, metavar="OPTION WHY", help="An alternative. Repeat it for more.")
@click.option("--tradeoffs", help="What the choice costs.")
@tags_option
@click.option("--ref", "refs", multiple=True, metavar="ID", help="A memory that it rests on. Repeat it for more.")
@click.option("--supersedes", metavar="ID", help="The decision that it replaces.")
def decide(run: Invocation, rejected: tuple[tuple[str, str], ...] | None, **fields: Any) -> None:
    """Record a decision, with its reasons and what was rejected."""
    others = [{"option": option, "rejected": why} for option, why in rejected or ()]
    show_stored(run, run.brain.decision_trace(alternatives=others, scope=run.brain.profile.scope, **fields))


@command()
@id_argument
def alternatives(run: Invocation, id: str) -> None:
    """List what a decision rejected, and why."""
    answer = {"results": [one.raw for one in run.brain.get_alternatives(id)]}
    run.table(answer, {"Option": "option", "Rejected because": "rejected"}, "It records no alternatives.")


@command()
@id_argument
@click.option("--depth", type=int, help="How many links to follow.")
def chain(run: Invocation, id: str, depth: int | None) -> None:
    """Follow a memory's references and versions."""
    run.table(
        run.brain.get_chain(id, depth),
        {"ID": short_id, "Depth": "depth", "Link": "kind", "Way": "direction", "State": "state", "Memory": memory_text},
        "It has no links.",
    )
