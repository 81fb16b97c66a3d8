"""`brain secrets`: the memories that hold a key, a password or a card number, and cutting those out."""

import click

from brain_client.cli.columns import MEMORIES
from brain_client.cli.erase import confirm, yes_option
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import dry_run_option, group, limit_option
from brain_client.cli.output import Json, counted

secrets = group("secrets", "List memories that hold a secret, and cut it out.")


@secrets.command("list")
@limit_option()
def list_secrets(run: Invocation, limit: int) -> None:
    """List the memories that hold a secret, masked."""
    run.table(run.brain.secrets(limit=limit), MEMORIES, "No memory holds a secret.")


@secrets.command()
@click.argument("id")
@dry_run_option
@yes_option
def cut(run: Invocation, id: str, dry_run: bool, yes: bool) -> None:
    """Cut a memory's secrets out for good, wherever they are stored."""
    preview = run.brain.cut_secrets(id, dry_run=True).raw
    if not preview["kinds"]:
        run.show(preview, "It holds no secret.")
    elif dry_run:
        run.show(preview, f"Dry run: would cut {_extent(preview)}.")
    else:
        confirm(f"Cut {_extent(preview)}", yes)
        done = run.brain.cut_secrets(id).raw
        run.show(done, f"Cut {_extent(done)}.")


def _extent(outcome: Json) -> str:
    left = f", but not out of {outcome['left']} that you may only read" if outcome["left"] else ""
    return f"the {', '.join(outcome['kinds'])} out of {counted(sum(outcome['counts'].values()), 'record')}{left}"
