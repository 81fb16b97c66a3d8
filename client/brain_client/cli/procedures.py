"""`brain proc`: writing procedures down, and recording how their runs went."""

import json
from typing import Any

import click

from brain_client.cli.columns import PROCEDURES
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import group, limit_option, tags_option, together
from brain_client.cli.output import Json, counted, print_fields, print_records, say
from brain_client.cli.stdin import text_or_stdin
from brain_client.results import Procedure, RecordedRun

slug_argument = click.argument("slug")
_version_option = click.option("--version", type=int, help="The version that was run; by default the latest.")


def _steps(context: click.Context, parameter: click.Parameter, value: str | None) -> list[str] | None:
    text = text_or_stdin(context, parameter, value)
    if text is None or context.resilient_parsing:
        return None
    try:
        steps = json.loads(text)
    except (ValueError, RecursionError):
        steps = None
    if not isinstance(steps, list):
        raise click.BadParameter("""It must be a JSON list, such as '["Pull latest", "Run tests"]'.""")
    return steps


_procedure_options = together(
    click.option("--title", help="What it does."),
    click.option("--steps", metavar="JSON", callback=_steps, help="A JSON list of texts, or - for standard input."),
    click.option("--description", callback=text_or_stdin, help="When to use it."),
    tags_option,
    click.option("--policy", type=click.Choice(["manual", "propose", "automatic"]), help="How it evolves."),
    click.option("--reason", help="Why, for its history."),
)

proc = group("proc", "Keep procedures, record their runs, and evolve them.")


def show_version(run: Invocation, procedure: Procedure, done: str) -> None:
    def readable(procedure: Json) -> None:
        steps = counted(len(procedure["steps"]), "step")
        say(f"{done} {procedure['slug']}: version {procedure['version']}, {steps}, in {procedure['scope']}")
        for warning in procedure.get("warnings", []):
            say(f"Warning: {warning}")

    run.show(procedure, readable)


def print_steps(steps: list[Json]) -> None:
    numbered = [step | {"number": number} for number, step in enumerate(steps, 1)]
    print_records(numbered, {"#": "number", "Step": "text", "Why": "reason"}, title="Steps")


@proc.command()
@slug_argument
@_procedure_options
def create(run: Invocation, **fields: Any) -> None:
    """Write a procedure down. It needs --title and --steps."""
    show_version(run, run.brain.procedures.create(**fields), "Created")


@proc.command()
@slug_argument
@_procedure_options
def edit(run: Invocation, slug: str, **changes: Any) -> None:
    """Change a procedure. The earlier version is kept."""
    show_version(run, run.brain.procedures.edit(slug, **changes), "Saved")


@proc.command()
@slug_argument
def show(run: Invocation, slug: str) -> None:
    """Show a procedure with its steps."""

    def readable(procedure: Json) -> None:
        names = ("slug", "title", "description", "tags", "scope", "version", "policy", "successes", "failures")
        print_fields({name: procedure[name] for name in (*names, "should_evolve", "retired_at")})
        print_steps(procedure["step_details"])

    run.show(run.brain.procedures.get(slug), readable)


@proc.command("list")
@click.argument("q", metavar="[QUERY]", required=False)
@click.option("--tag", multiple=True, help="Only with this tag. Repeat it to allow more.")
@click.option("--state", type=click.Choice(["active", "retired", "all"]), help="By default the active ones.")
@limit_option()
def list_procedures(run: Invocation, q: str | None, **filters: Any) -> None:
    """List your own and the shared procedures."""
    found = run.brain.procedures.list(**filters) if q is None else run.brain.procedures.search(q, **filters)
    run.table(found, PROCEDURES, "No procedures found.")


@proc.command()
@slug_argument
@_version_option
def success(run: Invocation, slug: str, **details: Any) -> None:
    """Record a run that went well."""
    _show_run(run, slug, run.brain.procedures.success(slug, **details))


@proc.command()
@slug_argument
@click.option("--step", type=int, help="The step that failed, from 1.")
@click.option("--error", callback=text_or_stdin, help="What went wrong, or - for standard input.")
@click.option("--fix", callback=text_or_stdin, help="What helped.")
@_version_option
def fail(run: Invocation, slug: str, **details: Any) -> None:
    """Record a run that failed."""
    _show_run(run, slug, run.brain.procedures.fail(slug, **details))


def _show_run(run: Invocation, slug: str, recorded: RecordedRun) -> None:
    line = f"Recorded a {recorded.outcome} of {slug}, version {recorded.version}"
    if recorded.step:
        line += f", at step {recorded.step} ({recorded.step_text})"
    if recorded.should_evolve:
        line += f". It keeps failing; try: brain proc evolve {slug}"
    run.show(recorded, line)


@proc.command()
@slug_argument
@click.argument("to", default="shared")
@click.option("--copy", is_flag=True, default=None, help="Leave the original where it is.")
def share(run: Invocation, slug: str, **options: Any) -> None:
    """Move a procedure to the scope TO, by default shared."""
    show_version(run, run.brain.procedures.share(slug, **options), "Shared")


@proc.command()
@slug_argument
def retire(run: Invocation, slug: str) -> None:
    """Take a procedure out of use. `restore` brings it back."""
    run.brain.procedures.retire(slug)
    run.show({"retired": slug}, f"Retired {slug}. To undo: brain proc restore {slug}")


@proc.command()
@slug_argument
def restore(run: Invocation, slug: str) -> None:
    """Bring back a retired procedure."""
    show_version(run, run.brain.procedures.restore(slug), "Restored")
