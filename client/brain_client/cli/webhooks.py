"""`brain webhooks`: the team's webhooks and their logs."""

import click

from brain_client.cli.account import as_admin
from brain_client.cli.erase import confirm, yes_option
from brain_client.cli.invocation import Invocation
from brain_client.cli.options import group, limit_option
from brain_client.cli.output import Columns, Json, minute, note, print_fields
from brain_client.results import Webhook

EVENTS = ("reflection.created", "conflict.created", "proposal.created", "job.finished", "health.dropped")

webhooks = group("webhooks", "Send events to a URL, with an admin's key.", default="list")


@webhooks.command("list")
@limit_option()
def list_webhooks(run: Invocation, limit: int) -> None:
    """List the team's webhooks, newest first."""
    columns: Columns = {
        "ID": "id",
        "Owner": "owner",
        "URL": "url",
        "Events": "events",
        "State": lambda webhook: "on" if webhook["active"] else f"off ({webhook['off_reason']})",
        "Failing since (UTC)": minute("failing_since"),
    }
    with as_admin(run) as brain:
        run.table(brain.webhooks.list(limit=limit), columns, "The team has no webhooks.")


@webhooks.command()
@click.argument("receiver", metavar="URL")
@click.option("--owner", required=True, help="Such as agent:bud. It hears only of what this one may read.")
@click.option("--event", "events", multiple=True, type=click.Choice(EVENTS), help="Repeat it for more. By default all.")
def add(run: Invocation, receiver: str, owner: str, events: tuple[str, ...] | None) -> None:
    """Send events to a URL from now on, and print the secret that signs them."""
    with as_admin(run) as brain:
        _show_secret(run, brain.webhooks.create(receiver, owner=owner, events=events or EVENTS))


@webhooks.command()
@click.argument("id")
def rotate(run: Invocation, id: str) -> None:
    """Make a new secret. The old one signs too for a day."""
    with as_admin(run) as brain:
        _show_secret(run, brain.webhooks.rotate(id))


def _show_secret(run: Invocation, webhook: Webhook) -> None:
    run.show(webhook, lambda made: print_fields({"ID": made["id"], "URL": made["url"], "secret": made["secret"]}))
    if webhook.secret:
        note("Keep the secret: it is not shown again.")
    else:
        note(f"The answer with the secret was lost. `brain webhooks rotate {webhook.id}` makes another.")


@webhooks.command()
@click.argument("id")
@click.argument("state", type=click.Choice(["on", "off"]))
def switch(run: Invocation, id: str, state: str) -> None:
    """Switch a webhook on or off. Nothing is queued while it is off."""
    with as_admin(run) as brain:
        run.show(brain.webhooks.switch(id, state == "on"), f"Switched {state} {id}")


@webhooks.command()
@click.argument("id")
@yes_option
def remove(run: Invocation, id: str, yes: bool) -> None:
    """Delete a webhook with its log."""
    confirm(f"Delete the webhook {id} and its log", yes)
    with as_admin(run) as brain:
        brain.webhooks.delete(id)
    run.show({"id": id}, f"Removed {id}")


@webhooks.command()
@click.argument("id")
def test(run: Invocation, id: str) -> None:
    """Queue a test, which is tried once."""
    with as_admin(run) as brain:
        run.show(brain.webhooks.test(id), f"Queued a test. To see how it went: brain webhooks deliveries {id}")


@webhooks.command()
@click.argument("id")
@limit_option()
def deliveries(run: Invocation, id: str, limit: int) -> None:
    """List a webhook's deliveries, newest first."""
    columns: Columns = {
        "ID": "id",
        "Time (UTC)": minute("created_at"),
        "Event": "type",
        "State": "state",
        "Attempts": lambda delivery: len(delivery["attempts"]),
        "Last attempt": _last_attempt,
        "Next (UTC)": minute("next_attempt_at"),
    }
    with as_admin(run) as brain:
        run.table(brain.webhooks.deliveries(id, limit=limit), columns, "It has no deliveries.")


def _last_attempt(delivery: Json) -> str:
    return " ".join(str(last[part]) for last in delivery["attempts"][-1:] for part in ("status", "error") if last[part])


@webhooks.command()
@click.argument("delivery")
def resend(run: Invocation, delivery: str) -> None:
    """Send a delivery again, under the same webhook-id."""
    with as_admin(run) as brain:
        run.show(brain.webhooks.resend(delivery), f"Queued {delivery} again")
