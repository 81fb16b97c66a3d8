"""`brain login`, `who`, `scopes`, `config` and `completion`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.shell_completion import get_completion_class

from brain_client.cli.invocation import Invocation
from brain_client.cli.options import command, group, limit_option
from brain_client.cli.output import Columns, Json, minute, note, print_fields, print_records, print_text
from brain_client.cli.stdin import read_stdin, text_or_stdin
from brain_client.client import Brain
from brain_client.errors import AuthenticationError, ConfigError, PermissionDeniedError
from brain_client.profiles import ADMIN_LOGIN, MEMBER_PREFIX, resolve_url, save_login, saved_member_key


@command()
@click.option("--keep-default", is_flag=True, help="Save the key, but go on using the present one by default.")
def login(run: Invocation, keep_default: bool) -> None:
    """Check a key and save it.

    It is asked for, or read from standard input.
    """
    url, key = resolve_url(run.url), _secret("Key")
    # The key is saved under its owner's name, not under that of an agent that it may act as.
    os.environ.pop("BRAIN_AGENT", None)
    with Brain(url, key) as brain:
        try:
            me = brain.me().raw
        except AuthenticationError as error:
            why = error.details.get("message", error)
            raise AuthenticationError(f"{url} refused the key: {why} Nothing was saved.") from error
    name = me["name"] if me["kind"] == "agent" else MEMBER_PREFIX + me["name"]
    if run.agent not in (None, name, me["name"]):
        raise ConfigError(f"That is the key of {me['scope']}, not of {run.agent}. Nothing was saved.")
    save_login(url, key, name, make_default=not keep_default)
    if os.environ.get("BRAIN_KEY", key).strip() not in (key, ""):
        note("BRAIN_KEY is set, and is used before any saved key.")
    run.show(me | {"url": url}, f"Saved the key of {me['scope']} (team {me['team']}) for {url}")


def _secret(what: str) -> str:
    if sys.stdin and sys.stdin.isatty():
        return str(click.prompt(what, hide_input=True, err=True)).strip()
    return read_stdin().strip()


@command()
def who(run: Invocation) -> None:
    """Show who you are here, and the team's agents."""

    def readable(me: Json) -> None:
        print_fields(
            {
                "you": me["scope"],
                "team": me["team"],
                "role": me["role"] + (", with a key that only reads" if me["read_only"] else ""),
                "pinned to": me["pinned_scopes"],
                "scope in use": run.brain.profile.scope,
                "server": me["url"],
            }
        )
        columns: Columns = {
            "Name": "name",
            "Active": "active",
            "Last seen (UTC)": minute("last_seen_at"),
            "About": "description",
        }
        print_records(me["agents"], columns, title="Agents")

    me = run.brain.me().raw | {"url": run.brain.profile.url}
    run.show(me | {"agents": [agent.raw for agent in run.brain.agents()]}, readable)


@command()
@limit_option()
def scopes(run: Invocation, limit: int) -> None:
    """List the scopes that you may read."""
    run.table(
        run.brain.scopes(limit=limit),
        {"Scope": "name", "Access": "access", "Last write (UTC)": minute("last_write_at"), "About": "description"},
        "You hold no scope yet.",
    )


config = group("config", "Show, set and test the server's LLM.", default="show")


@config.command()
def show(run: Invocation) -> None:
    """Show the settings. No secret is ever shown."""
    settings = run.brain.config().raw
    run.show({"url": run.brain.profile.url} | settings, _print_config)


@config.command("set")
@click.argument("name", type=click.Choice(["model", "url", "key", "daily-tokens", "extraction", "instructions"]))
@click.argument("value", callback=text_or_stdin)
def set_config(run: Invocation, name: str, value: str) -> None:
    """Set the LLM's model, url or key, with a server admin's key.

    A team's admin sets extraction, and instructions on what the LLM should keep.

    With - as VALUE, read standard input, which keeps a key out of the shell's history. An empty VALUE removes
    the setting. Set the url before the key: a new url drops the stored key.
    """
    kind = {"daily-tokens": click.INT, "extraction": click.BOOL}.get(name, click.STRING)
    change: Any = {f"llm_{name.replace('-', '_')}": kind.convert(value, None, None)}
    with as_admin(run) as brain:
        settings = brain.set_config(**change).raw
    lacks_endpoint = name == "model" and value.strip() and not settings["llm_configured"]
    run.show({"url": brain.profile.url} | settings, _print_config)
    if lacks_endpoint:
        note("The model is saved, but a URL or key is still needed: `brain config set url` or `brain config set key`.")


@config.command("test")
def try_llm(run: Invocation) -> None:
    """Ask the LLM a small question, with an admin's key. The exit status is 1 if that fails."""
    with as_admin(run) as brain:
        trial = brain.test_llm()
    run.show(trial, trial.message)
    if not trial.ok:
        click.get_current_context().exit(1)


@contextmanager
def as_admin(run: Invocation) -> Iterator[Brain]:
    chosen = run.agent or os.environ.get("BRAIN_AGENT") or os.environ.get("BRAIN_KEY")
    # No agent may do this, so a saved member's key goes before the default login.
    brain = run.connect(None if chosen else saved_member_key(resolve_url(run.url)))
    try:
        yield brain
    except PermissionDeniedError as error:
        advice = f"On the server, `{ADMIN_LOGIN}` saves one."
        if chosen:
            advice += " It is used where neither an agent nor BRAIN_KEY is set."
        raise PermissionDeniedError(f"{error} {advice}", error.status, error.code) from error


def _print_config(settings: Json) -> None:
    names = {"url": "server", "llm_url": "LLM URL"}
    print_fields({names.get(name, name.replace("llm_", "LLM ")): value for name, value in settings.items()})


@command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(run: Invocation, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    bash, zsh:  eval "$(brain completion bash)"
    fish:       brain completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer
    script = completer(click.get_current_context().find_root().command, {}, "brain", "_BRAIN_COMPLETE").source()
    run.show({"script": script}, lambda answer: print_text(script))
