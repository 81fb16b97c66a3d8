"""`brain facts`: what is known of each entity, and what waits for a decision."""

from typing import Any

import click

from brain_client.cli.columns import FACTS, fact_note, relation_text
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import as_of_option, group, limit_option, reveal_option, together
from brain_client.cli.output import Columns, Json, note, print_fields, print_records, print_text
from brain_client.cli.stdin import text_or_stdin, words_or_stdin
from brain_client.errors import NotFoundError
from brain_client.results import Fact

_STATEMENTS: Columns = {
    "ID": "id",
    "Entity": "entity",
    "Key": "key",
    "Stated": lambda statement: f"no longer {statement['value']}" if statement["ends"] else statement["value"],
}

statement_options = together(
    click.option("--category", help="Such as date or preference."),
    click.option("--confidence", type=float, help="From 0 to 1."),
    click.option("--permanent", is_flag=True, default=None, help="Always in the context, and never changed by sleep."),
    click.option("--from", "valid_from", metavar="TIME", help="Since when it holds; by default now."),
    click.option("--until", "valid_to", metavar="TIME", help="When it stops holding."),
)
ending_option = click.option("--at", "valid_to", metavar="TIME", help="When it stopped holding; by default now.")
history_option = click.option("--history", is_flag=True, default=None, help="Also what no longer holds.")
_fact_arguments = together(click.argument("entity"), click.argument("key"))

facts = group("facts", "Set, look up and review facts.")


@facts.command("set")
@_fact_arguments
@click.argument("value", callback=text_or_stdin)
@statement_options
def set_fact(run: Invocation, **fields: Any) -> None:
    """Set a fact. An earlier value stays as history."""
    fact = run.brain.facts.set(**fields)
    run.show(fact, f"Set {_text(fact)}{' (permanent)' if fact.permanent else ''} in {fact.scope}")


@facts.command()
@click.argument("entity")
@click.argument("key", required=False)
@as_of_option
@reveal_option
def get(run: Invocation, entity: str, key: str | None, **options: Any) -> None:
    """Print a fact's value, or with no KEY all of an entity's facts."""
    if key is not None:
        fact = run.brain.facts.get(entity, key, **options)
        run.show(fact, lambda fact: print_text(fact["value"]))
        if doubt := fact_note(fact.raw):
            note(f"This value is {doubt}, a later memory.")
    elif (answer := run.brain.facts.list(entity, limit=500, **options).as_json())["results"]:
        run.table(answer, FACTS, "")
    else:
        raise NotFoundError(f"No facts are known of '{entity}'. `brain facts search` looks further.", code="not_found")


@facts.command()
@click.argument("q", metavar="QUERY...", nargs=-1, required=True, callback=words_or_stdin)
@limit_option(10)
def search(run: Invocation, q: str, limit: int) -> None:
    """Find facts by their words or meaning."""
    run.table(run.brain.facts.search(q, limit=limit), FACTS, "No facts found.")


@facts.command("list")
@click.option("--entity", help="Only of this entity.")
@click.option("--key", help="Only with this key.")
@click.option("--category", help="Only of this category.")
@as_of_option
@click.option("--known-at", metavar="TIME", help="As it was known at this date or time.")
@history_option
@limit_option()
@reveal_option
def list_facts(run: Invocation, **filters: Any) -> None:
    """List the facts that hold."""
    run.table(run.brain.facts.list(**filters), FACTS, "No facts found.")


@facts.command()
def stats(run: Invocation) -> None:
    """Count facts, entities and what waits for review."""
    run.show(run.brain.facts.stats(), print_fields)


@facts.command()
@_fact_arguments
@ending_option
def end(run: Invocation, entity: str, key: str, valid_to: str | None) -> None:
    """Say that a fact no longer holds. It stays as history."""
    fact = run.brain.facts.get(entity, key)
    run.show(run.brain.facts.end(fact, valid_to), f"Ended {_text(fact)}")


@facts.command()
@_fact_arguments
@as_of_option
def retract(run: Invocation, **which: Any) -> None:
    """Withdraw a value that was never true."""
    fact = run.brain.facts.get(**which)
    run.brain.facts.retract(fact)
    run.show({"retracted": fact.id}, f"Retracted {_text(fact)}")


@facts.command()
@limit_option()
def conflicts(run: Invocation, limit: int) -> None:
    """List what contradicts a fact, and where scopes disagree."""

    def readable(answer: Json) -> None:
        disagreeing = [fact for disagreement in answer["disagreements"] for fact in disagreement["facts"]]
        print_records(answer["results"], {**_STATEMENTS, "Against": _contradicted})
        print_records(disagreeing, FACTS, title="Scopes that disagree")
        if answer["next"] or answer["more_disagreements"]:
            note("There are more than these.")
        elif not answer["results"] and not disagreeing:
            note("There are no conflicts.")

    run.show(run.brain.facts.conflicts(limit=limit), readable)


@facts.command()
@limit_option()
def review(run: Invocation, limit: int) -> None:
    """List the statements that wait to be accepted or rejected."""
    answer = run.brain.facts.review(limit=limit)
    run.table(answer, {**_STATEMENTS, "Confidence": "confidence"}, "Nothing waits for review.")


@facts.command()
@click.argument("id")
def accept(run: Invocation, id: str) -> None:
    """Accept a statement from `review` or `conflicts`."""
    run.brain.facts.accept(id)
    run.show({"accepted": id}, f"Accepted {id}")


@facts.command()
@click.argument("id")
def reject(run: Invocation, id: str) -> None:
    """Reject a statement from `review` or `conflicts`."""
    run.brain.facts.reject(id)
    run.show({"rejected": id}, f"Rejected {id}")


@facts.command()
@click.argument("id")
def undo(run: Invocation, id: str) -> None:
    """Take back `accept` or `reject`."""
    run.brain.facts.undo(id)
    run.show({"undone": id}, f"{id} waits for a decision again")


def _text(fact: Fact) -> str:
    return f"{fact.entity} {fact.key} = {fact.value}"


def _contradicted(conflict: Json) -> str | None:
    if conflict["relation"]:
        return relation_text(conflict["relation"])
    return conflict["fact"]["value"] if conflict["fact"] else None
