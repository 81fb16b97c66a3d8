"""`brain consolidate`, `read-again`, `reflections` and `lexicon`."""

from typing import Any

import click

from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, dry_run_option, group, limit_option
from brain_client.cli.output import Json, counted, print_fields, say


@command()
@dry_run_option
def consolidate(run: Invocation, dry_run: bool) -> None:
    """Run a sleep cycle now, and say what it did."""

    def readable(result: Json) -> None:
        scopes = counted(result["scopes"], "scope")
        counts = {name: count for name, count in result.items() if count and name not in ("dry_run", "scopes", "notes")}
        done = f"Dry run over {scopes}; nothing was changed." if dry_run else f"Slept over {scopes}."
        say(done if counts else f"{done} There was nothing new.")
        print_fields(counts)
        for remark in result["notes"]:
            say(remark)

    run.show(run.finish(run.brain.sleep(dry_run=dry_run), "Sleeping"), readable)


@command("read-again")
def read_again(run: Invocation) -> None:
    """Have sleep read a scope again. It takes the manage right.

    With LLM extraction on, its memories are sent to the LLM, which spends tokens.
    """
    answer = run.brain.read_again()
    run.show(answer, f"Sleep will read {counted(answer.queued, 'memory', 'memories')} of {answer.scope} again.")


reflections = group("reflections", "Read what sleep has noticed.", default="list")


@reflections.command("list")
@click.option("--state", type=click.Choice(["waiting", "acknowledged", "dismissed"]), help="By default waiting.")
@limit_option()
def list_reflections(run: Invocation, **filters: Any) -> None:
    """List reflections."""
    answer = run.brain.reflections.list(**filters)
    run.table(answer, {"ID": "id", "Kind": "kind", "Reflection": "text"}, "No reflections found.")


@reflections.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def acknowledge(run: Invocation, ids: tuple[str, ...]) -> None:
    """Mark reflections as seen."""
    count = run.brain.reflections.acknowledge_batch(ids)
    run.show({"acknowledged": count}, f"Acknowledged {counted(count, 'reflection')}")


@reflections.command()
@click.argument("id")
def dismiss(run: Invocation, id: str) -> None:
    """Mark a reflection as unwanted."""
    count = run.brain.reflections.dismiss(id)
    run.show({"dismissed": count}, f"Dismissed {counted(count, 'reflection')}")


lexicon = group("lexicon", "See and correct the words that recall links.", default="list")


@lexicon.command("list")
@click.argument("term", required=False)
@click.option("--kind", type=click.Choice(["learned", "pinned", "added", "blocked"]))
@limit_option()
def list_links(run: Invocation, **filters: Any) -> None:
    """List the links, or those of one TERM. --kind blocked lists the pairs that were removed."""
    run.table(
        run.brain.lexicon.list(**filters),
        {"ID": "id", "Term": "term", "Related": "related", "Kind": "kind", "Strength": "strength"},
        "No links found.",
    )


@lexicon.command()
@click.argument("term")
@click.argument("related")
def add(run: Invocation, term: str, related: str) -> None:
    """Link two terms, so that a search for one finds the other."""
    run.show(run.brain.lexicon.add(term, related), f"Linked {term} and {related}")


@lexicon.command()
@click.argument("term")
@click.argument("related")
def remove(run: Invocation, term: str, related: str) -> None:
    """Remove the link between two terms, and block it from being learned again."""
    run.brain.lexicon.remove(term, related)
    run.show({"removed": [term, related]}, f"{term} and {related} will not be linked")


@lexicon.command()
@click.argument("term")
@click.argument("related")
def unblock(run: Invocation, term: str, related: str) -> None:
    """Let a removed pair be learned again."""
    run.brain.lexicon.unblock(term, related)
    run.show({"unblocked": [term, related]}, f"{term} and {related} may be linked again")


@lexicon.command()
@click.argument("id")
@click.option("--undo", is_flag=True, help="Let it fade again.")
def pin(run: Invocation, id: str, undo: bool) -> None:
    """Keep a learned link from fading."""
    link = run.brain.lexicon.pin(id, not undo)
    run.show(link, f"The link of {link.term} and {link.related} is {link.kind}")
