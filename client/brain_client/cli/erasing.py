"""Erasing for good, which asks first."""

import click

from brain_client.cli.columns import memory_text
from brain_client.cli.invocation import Invocation
from brain_client.cli.lifecycle import path_of
from brain_client.cli.options import command, dry_run_option
from brain_client.cli.output import Json, counted, one_line, print_fields

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@command()
@click.argument("id")
@yes_option
def erase(run: Invocation, id: str, yes: bool) -> None:
    """Erase a memory and all that came of it, for good."""
    memory = run.call("GET", path_of(id))
    _confirm(f'Erase "{memory_text(memory)}" from {memory["scope"]}', yes)
    run.call("POST", f"{path_of(memory['id'])}/erase")
    run.show({"erased": memory["id"]}, f"Erased {memory['id']}")


@command("erase-scope")
@click.argument("name")
@dry_run_option
@yes_option
def erase_scope(run: Invocation, name: str, dry_run: bool, yes: bool) -> None:
    """Erase everything in the scope NAME, for good."""
    preview = run.call("POST", "/scopes/erase", scope=name, dry_run=True)
    if dry_run:
        run.show(preview, print_fields)
        return
    _confirm(f"Erase {preview['scope']} with its {counted(preview['memories'], 'memory', 'memories')}", yes)
    result = run.finish(run.call("POST", "/scopes/erase", scope=name, dry_run=False), "Erasing")
    run.show(result, f"Erased {preview['scope']}")


@command()
@click.argument("name")
@click.argument("days", type=int, required=False)
@click.option("--lift", is_flag=True, help="Take the scope's own period away.")
@dry_run_option
@yes_option
def retention(run: Invocation, name: str, days: int | None, lift: bool, dry_run: bool, yes: bool) -> None:
    """Show or set after how many DAYS a scope's memories are erased.

    NAME is one scope, or './*' for the period that sub-scopes inherit.
    """
    if lift and days is not None:
        raise click.UsageError("Give DAYS or --lift, not both.")
    if not lift and days is None:
        answer = run.brain.retention(name).raw
        run.show(answer, _period(answer))
        return
    preview = run.brain.set_retention(name, days).raw
    due = counted(preview["memories_due"], "memory", "memories")
    if dry_run:
        run.show(preview, f"Dry run: {due} of {preview['scope']} would be erased within the hour.")
        return
    if preview["memories_due"]:
        _confirm(f"Erase {due} of {preview['scope']} within the hour", yes)
    answer = run.brain.set_retention(name, days, dry_run=False).raw
    run.show(answer, _period(answer))


def _period(answer: Json) -> str:
    if answer["effective_days"] is None:
        return f"{answer['scope']} has no retention period."
    inherited = ", a period that it inherits" if answer["days"] is None else ""
    return f"{answer['scope']} erases memories after {counted(answer['effective_days'], 'day')}{inherited}."


def _confirm(question: str, yes: bool) -> None:
    if not yes:
        click.confirm(f"{one_line(question)}? This cannot be undone", abort=True, err=True)
