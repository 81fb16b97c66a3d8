"""The part of `brain proc` that changes procedures over time: evolving, history and proposals."""

from typing import Any

import click

from brain_client.cli.invocation import Invocation
from brain_client.cli.options import dry_run_option, group, limit_option
from brain_client.cli.output import Json, counted, minute, note, print_fields, print_records, say
from brain_client.cli.procedures import print_steps, proc, show_version, slug_argument


@proc.command()
@slug_argument
@dry_run_option
def evolve(run: Invocation, slug: str, dry_run: bool) -> None:
    """Rewrite a procedure's steps from its failures."""

    def readable(evolution: Json) -> None:
        if proposal := evolution["proposal"]:
            say(f"Proposed a change to {slug}. To apply it: brain proposals approve {proposal['id']}")
        elif not any(_changes(evolution["difference"])):
            say(f"{slug} stays as it is, at version {evolution['version']}")
        elif dry_run:
            say(f"{slug} would change as follows ({evolution['method']}). Nothing was saved.")
        else:
            say(f"Evolved {slug} to version {evolution['version']} ({evolution['method']})")
        for remark in evolution["notes"]:
            say(remark)
        print_records(_patterns(evolution["patterns"]), {"Failures": "count", "Pattern": "text"}, title="Patterns")
        _print_difference(evolution["difference"])

    run.show(run.brain.procedures.evolve(slug, dry_run=dry_run), readable)


def _patterns(patterns: Json) -> list[Json]:
    return [
        *(one | {"text": f"Step {one['step']} keeps failing: {one['text']}"} for one in patterns["repeat_offenders"]),
        *(
            one | {"text": f"Steps {', '.join(map(str, one['steps']))} form a brittle chain"}
            for one in patterns["brittle_chains"]
        ),
        *(one | {"text": f"The same error recurs: {one['name']}"} for one in patterns["error_clusters"]),
    ]


def _changes(difference: Json) -> list[Json]:
    kinds = ("added", "changed", "moved", "removed")
    changes = [change | {"kind": kind} for kind in kinds for change in difference[kind]]
    return sorted(changes, key=lambda change: change["new_step"] or change["old_step"])


def _print_difference(difference: Json, empty: str = "") -> None:
    print_records(
        _changes(difference),
        {
            "Change": "kind",
            "#": lambda change: change["new_step"] or change["old_step"],
            "Step": lambda change: change["new_text"] or change["old_text"],
            "Why": "reason",
        },
        title="Changes",
        empty=empty,
    )


@proc.command()
@slug_argument
@limit_option()
def history(run: Invocation, slug: str, limit: int) -> None:
    """List a procedure's versions and runs, newest first."""

    def readable(history: Json) -> None:
        print_records(
            history["results"],
            {"Time (UTC)": minute("created_at"), "Version": "version", "By": "by", "Event": _event},
        )
        rates = {"Version": "version", "Runs": "runs", "Successes": "successes", "Rate": "rate"}
        print_records(history["versions"], rates, title="Success by version")
        if history["next"]:
            note("There are more events. Raise --limit to see them.")

    run.show(run.brain.procedures.history(slug, limit=limit), readable)


def _event(event: Json) -> str:
    if "outcome" not in event:
        parts = [f"new version ({event['method']}), {counted(len(event['steps']), 'step')}", event["reason"]]
    else:
        outcome = event["outcome"] + (f" at step {event['step']}" if event["step"] else "")
        parts = [outcome, event["error"], event["fix"] and f"fix: {event['fix']}"]
    return "; ".join(filter(None, parts))


@proc.command()
@slug_argument
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
def diff(run: Invocation, slug: str, **versions: Any) -> None:
    """Compare two versions, by default the last two."""
    answer = run.brain.procedures.compare(slug, **versions)
    run.show(answer, lambda difference: _print_difference(difference, "Their steps are the same."))


@proc.command()
@slug_argument
@click.argument("version", type=int)
@click.option("--reason", help="Why, for its history.")
def rollback(run: Invocation, slug: str, **fields: Any) -> None:
    """Bring back an earlier VERSION, as a new one."""
    show_version(run, run.brain.procedures.rollback(slug, **fields), "Rolled back")


proposals = group("proposals", "Approve or reject proposed changes to procedures.", default="list")


@proposals.command("list")
@click.option("--slug", help="Only for this procedure.")
@click.option("--state", type=click.Choice(["waiting", "approved", "rejected", "stale", "all"]))
@limit_option()
def list_proposals(run: Invocation, **filters: Any) -> None:
    """List proposals, by default those that wait."""
    answer = run.brain.procedures.proposals(**filters)
    run.table(answer, {"ID": "id", "Slug": "slug", "State": "state", "Why": "reason"}, "No proposals found.")


@proposals.command()
@click.argument("id")
def show(run: Invocation, id: str) -> None:
    """Show what a proposal would change."""

    def readable(proposal: Json) -> None:
        print_fields({name: proposal[name] for name in ("slug", "scope", "state", "base_version", "method", "reason")})
        _print_difference(proposal["difference"])
        print_steps(proposal["step_details"])

    run.show(run.brain.procedures.proposal(id), readable)


@proposals.command()
@click.argument("id")
def approve(run: Invocation, id: str) -> None:
    """Make a proposal the procedure's next version."""
    proposal = run.brain.procedures.approve(id)
    run.show(proposal, f"Approved: {proposal.slug} is at version {proposal.version}")


@proposals.command()
@click.argument("id")
def reject(run: Invocation, id: str) -> None:
    """Leave the procedure as it is."""
    proposal = run.brain.procedures.reject(id)
    run.show(proposal, f"Rejected the proposal for {proposal.slug}")
