"""Entities, the relations between them, and the graph that they make."""

from typing import Any

import click

from brain_client.cli.columns import RELATIONS, relation_text
from brain_client.cli.facts import ending_option, history_option, statement_options
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import as_of_option, command, group, limit_option


@command()
@click.argument("entity", required=False)
@click.option("--to", metavar="ENTITY", help="Show the shortest path to this entity instead.")
@click.option("--depth", type=int, help="How many relations to follow.")
@as_of_option
def graph(run: Invocation, entity: str | None, to: str | None, **options: Any) -> None:
    """Show the relations around ENTITY, or the most connected part."""
    if to is None:
        answer = run.brain.relations.graph(entity, **options)
    elif entity is None:
        raise click.UsageError("--to needs the ENTITY to start from.")
    else:
        answer = run.brain.relations.path(entity, to, **options)
    run.table(answer, RELATIONS, "No relations found.", rows="edges")


relations = group("relations", "Add, list and end relations between entities.", default="list")


@relations.command()
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@statement_options
def add(run: Invocation, **fields: Any) -> None:
    """Add a relation, such as: Mae works_at Acme."""
    relation = run.brain.relations.add(**fields).raw
    run.show(relation, f"Added {relation_text(relation)} in {relation['scope']}")


@relations.command("list")
@click.option("--entity", help="Only with this entity at either end.")
@click.option("--predicate", help="Only of this kind.")
@as_of_option
@history_option
@limit_option()
def list_relations(run: Invocation, **filters: Any) -> None:
    """List the relations that hold."""
    run.table(run.brain.relations.list(**filters), {"ID": "id", **RELATIONS}, "No relations found.")


@relations.command()
@click.argument("id")
@ending_option
def end(run: Invocation, id: str, valid_to: str | None) -> None:
    """Say that a relation no longer holds. It stays as history."""
    relation = run.brain.relations.end(id, valid_to).raw
    run.show(relation, f"Ended {relation_text(relation)}")


@relations.command()
@click.argument("id")
def retract(run: Invocation, id: str) -> None:
    """Withdraw a relation that was never true."""
    run.brain.relations.retract(id)
    run.show({"retracted": id}, f"Retracted {id}")


entities = group("entities", "List, name and merge the entities that facts are about.", default="list")


@entities.command("list")
@click.argument("query", metavar="[TEXT]", required=False)
@limit_option()
def list_entities(run: Invocation, **filters: Any) -> None:
    """List entities, or those whose name holds TEXT."""
    run.table(
        run.brain.entities.list(**filters),
        {"ID": "id", "Name": "name", "Aliases": "aliases", "Facts": "fact_count", "Relations": "relation_count"},
        "No entities found.",
    )


@entities.command()
@click.argument("id")
@click.argument("name")
@click.option("--remove", is_flag=True, help="Take the name away instead.")
def alias(run: Invocation, id: str, name: str, remove: bool) -> None:
    """Give an entity another name."""
    entity = (run.brain.entities.remove_alias if remove else run.brain.entities.add_alias)(id, name)
    run.show(entity, f"The aliases of {entity.name}: {', '.join(entity.aliases) or 'none'}")


@entities.command()
@click.argument("id")
@click.argument("into", metavar="INTO_ID")
def merge(run: Invocation, id: str, into: str) -> None:
    """Merge two entities that are one and the same."""
    entity = run.brain.entities.merge(id, into)
    run.show(entity, f"Merged into {entity.name}")
