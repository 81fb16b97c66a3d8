"""Storing memories, directly or through the attention filter."""

from typing import Any

import click

from brain_client.cli.columns import clipped
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, group, limit_option, tags_option, together
from brain_client.cli.output import Json, minute, say
from brain_client.cli.stdin import text_or_stdin
from brain_client.results import Memory

TYPES = click.Choice(["world", "experience", "interaction", "decision", "analysis", "anomaly", "procedure"])

content_argument = click.argument("content", callback=text_or_stdin)
memory_options = together(
    click.option("--type", type=TYPES, metavar="TYPE", help=f"One of {', '.join(TYPES.choices)}."),
    click.option("--title", help="A short heading."),
    tags_option,
    click.option("--emotion", help="How it felt, such as relieved."),
    click.option("--importance", type=int, help="From 1 to 10."),
    click.option("--priority", type=int, help="From -1 to 2."),
    click.option("--confidence", type=float, help="From 0 to 1."),
    click.option("--source", help="Where it came from."),
    click.option("--speaker", help="Who said it."),
    click.option("--role", type=click.Choice(["user", "assistant", "tool"]), help="The speaker's part."),
    click.option("--session", help="The conversation that it belongs to."),
    click.option("--at", "occurred_at", metavar="TIME", help="When it happened, in ISO 8601."),
    click.option("--ref", "refs", multiple=True, metavar="ID", help="A memory that it builds on. Repeat it for more."),
    click.option("--external-id", help="Your own id for it. Storing it again adds nothing."),
)


@command()
@content_argument
@memory_options
def store(run: Invocation, **fields: Any) -> None:
    """Store a memory, by default an experience.

    With - as CONTENT, read standard input.
    """
    show_stored(run, run.brain.remember(**fields))


def show_stored(run: Invocation, memory: Memory) -> None:
    run.show(memory, f"{'Already stored' if memory.duplicate else 'Stored'} {memory.id} in {memory.scope}")


@command()
@content_argument
@memory_options
def ingest(run: Invocation, **fields: Any) -> None:
    """Store, summarize or discard, as the attention filter decides."""
    run.show(run.brain.ingest(**fields), _print_verdict)


@command("filter")
@content_argument
@memory_options
def score(run: Invocation, **fields: Any) -> None:
    """Say what `ingest` would do and why, and store nothing."""
    run.show(run.brain.filter(**fields), _print_verdict)


def _print_verdict(verdict: Json) -> None:
    memory = verdict.get("memory")
    kept = f": {memory['id']} in {memory['scope']}" if memory else ""
    say(f"{verdict['action'].upper()} (score {verdict['score']:g}){kept}")
    for reason in verdict["reasons"]:
        say(f"- {reason}")
    if discard := verdict.get("discard_id"):
        say(f"To keep it after all: brain attention rescue {discard}")


attention = group("attention", "See what the filter discarded, and weigh sources.", default="discards")


@attention.command()
@limit_option()
def discards(run: Invocation, limit: int) -> None:
    """List what was discarded lately."""
    run.table(
        run.brain.attention.discards(limit=limit),
        {"ID": "id", "Time (UTC)": minute("occurred_at"), "Score": "score", "Text": lambda d: clipped(d["content"])},
        "Nothing was discarded lately.",
    )


@attention.command()
@click.argument("id")
def rescue(run: Invocation, id: str) -> None:
    """Store something that was discarded."""
    show_stored(run, run.brain.attention.rescue(id))


@attention.command()
@click.argument("source", required=False)
@click.argument("weight", type=float, required=False)
def sources(run: Invocation, source: str | None, weight: float | None) -> None:
    """List the weights of sources, or set one."""
    if source is None:
        weights = run.brain.attention.sources()
    elif weight is None:
        raise click.UsageError("Give the source's WEIGHT too.")
    else:
        weights = run.brain.attention.set_weight(source, weight)
    answer = {"results": [one.raw for one in weights]}
    run.table(answer, {"Source": "source", "Weight": "weight", "Built in": "built_in"}, "No source has a weight.")
