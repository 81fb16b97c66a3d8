"""The erase commands and `brain retention`, which ask for confirmation."""

from typing import Any

import click

from brain_client.cli.columns import memory_text
from brain_client.cli.graph import entities
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, dry_run_option
from brain_client.cli.output import Json, counted, note, one_line
from brain_client.cli.procedures import proc

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


@command()
@click.argument("id")
@click.option("--copies", is_flag=True, help="Take its copies in other scopes along.")
@click.option("--later-versions", is_flag=True, help="Take its later versions along.")
@dry_run_option
@yes_option
def erase(run: Invocation, id: str, dry_run: bool, yes: bool, **along: Any) -> None:
    """Erase a memory and all that came of it, for good."""
    memory = run.brain.get(id).raw
    preview = run.brain.erase(memory["id"], dry_run=True, **along)
    assert preview
    for field, kind in (("copies", "Copies"), ("later_versions", "Later versions")):
        if preview[field] and not along[field]:
            places = ", ".join(sorted({each["scope"] for each in preview[field]}))
            note(f"{kind} that stay: {len(preview[field])}, in {places}. {_option(field)} takes them along.")
    more = preview["memories"] - 1
    what = f'"{memory_text(memory)}" from {memory["scope"]}'
    what += f", and {counted(more, 'version or copy', 'versions or copies')} of it" if more else ""
    if _confirmed(run, preview, what, dry_run, yes):
        run.brain.erase(memory["id"], **along)
        run.show({"erased": memory["id"], "memories": preview["memories"]}, f"Erased {memory['id']}")


@command("erase-scope")
@click.argument("name")
@click.option("--sub-scopes", is_flag=True, help="Take the sub-scopes below it along.")
@click.option("--copies", is_flag=True, help="Take along its memories' copies and earlier versions in other scopes.")
@dry_run_option
@yes_option
def erase_scope(run: Invocation, name: str, dry_run: bool, yes: bool, **along: Any) -> None:
    """Erase everything in the scope NAME, for good."""
    preview = run.brain.erase_scope(name, **along).raw
    for field, kind in (("sub_scopes", "Sub-scopes"), ("copies", "Copies elsewhere")):
        if kept := preview[f"{field}_kept"]:
            why = "You lack the right to erase them." if along[field] else f"{_option(field)} takes them along."
            note(f"{kind} that stay: {kept}. {why}")
    taken = [each["scope"] for each in preview["sub_scopes"] if along["sub_scopes"] and each["may_erase"]]
    what = f"{', '.join([preview['scope'], *taken])} ({_listed(preview['counts'])})"
    if _confirmed(run, preview, what, dry_run, yes):
        result = run.finish(run.brain.erase_scope(name, dry_run=False, **along), "Erasing")
        run.show(result, f"Erased {preview['scope']}")


@command("erase-subject")
@click.argument("name")
@click.option("--alias", "aliases", multiple=True, help="Another name or spelling. May be repeated.")
@click.option("--known-aliases/--no-known-aliases", default=True, help="Match the aliases of its entities too.")
@dry_run_option
@yes_option
def erase_subject(run: Invocation, dry_run: bool, yes: bool, **subject: Any) -> None:
    """Erase a person from every record, for good.

    It covers all the scopes that you may read. Only --scope narrows that, not your default scope.
    """
    subject["scopes"] = [run.scope] if run.scope else None
    preview = run.brain.erase_subject(**subject).raw
    if preview["aliases"]:
        note(f"Also matched: {', '.join(preview['aliases'])}")
    for each in preview["scopes"]:
        note(f"In {each['scope']}: {_listed(each['counts'])}")
    for each in preview["name_parts"]:
        note(f'Other records with "{each["part"]}": {each["records"]}. They stay, unless you add it with --alias.')
    _note_what_stays(preview)
    if _confirmed(run, preview, f"{preview['name']} ({_listed(preview['counts'])})", dry_run, yes):
        result = run.finish(run.brain.erase_subject(dry_run=False, **subject), "Erasing")
        if result["withheld_counts"] != preview["withheld_counts"]:
            _note_what_stays(result)
        run.show(result, f"Erased {preview['name']} ({_listed(result['counts'])})")


@entities.command("erase")
@click.argument("id")
@dry_run_option
@yes_option
def erase_entity(run: Invocation, id: str, dry_run: bool, yes: bool) -> None:
    """Erase an entity with its facts and their history, for good."""
    entity, preview = run.brain.entities.get(id).raw, run.brain.erase_entity(id)
    assert preview
    if preview["memories_kept"]:
        note(f"Memories that stay: {preview['memories_kept']}. `brain erase-subject` erases those that have the name.")
    counts = {kind: preview[kind] for kind in ("facts", "relations", "aliases")}
    if _confirmed(run, preview, f"{entity['name']} from {entity['scope']} ({_listed(counts)})", dry_run, yes):
        run.brain.erase_entity(id, dry_run=False)
        run.show({"erased": entity["id"]}, f"Erased {entity['name']}")


@proc.command("erase")
@click.argument("slug")
@dry_run_option
@yes_option
def erase_procedure(run: Invocation, slug: str, dry_run: bool, yes: bool) -> None:
    """Erase a procedure with its versions and runs, for good."""
    preview = run.brain.erase_procedure(slug)
    assert preview
    if preview["also_in"]:
        note(f"One of the same slug stays in {', '.join(preview['also_in'])}.")
    counts = {kind: preview[kind] for kind in ("versions", "runs", "proposals")}
    if _confirmed(run, preview, f"{slug} from {preview['scope']} ({_listed(counts)})", dry_run, yes):
        run.brain.erase_procedure(slug, dry_run=False, scope=preview["scope"])
        run.show({"erased": slug}, f"Erased {slug}")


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
        confirm(f"Erase {due} of {preview['scope']} within the hour", yes)
    answer = run.brain.set_retention(name, days, dry_run=False).raw
    run.show(answer, _period(answer))


def _period(answer: Json) -> str:
    if answer["effective_days"] is None:
        return f"{answer['scope']} has no retention period."
    inherited = ", a period that it inherits" if answer["days"] is None else ""
    return f"{answer['scope']} erases memories after {counted(answer['effective_days'], 'day')}{inherited}."


def confirm(question: str, yes: bool) -> None:
    if not yes:
        click.confirm(f"{one_line(question)}? This cannot be undone", abort=True, err=True)


def _confirmed(run: Invocation, preview: Json, what: str, dry_run: bool, yes: bool) -> bool:
    if dry_run:
        run.show(preview, f"Dry run: this would erase {what}.")
    else:
        confirm(f"Erase {what}", yes)
    return not dry_run


def _note_what_stays(report: Json) -> None:
    for each in report["withheld"]:
        note(f"You lack the right to erase these in {each['scope']}: {_listed(each['counts'])}")
    if report["names_kept"]:
        note(f"Members, agents and named scopes keep their names: {', '.join(report['names_kept'])}")
    if not report["whole_team"]:
        note("This covers only some of the team's scopes. A team admin can search them all.")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in counts.items() if count) or "no records"


def _option(field: str) -> str:
    return f"--{field.replace('_', '-')}"
