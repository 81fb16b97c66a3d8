"""The `brain` command. Each subject has a module, whose commands are listed here."""

import io
import logging
import sys

import click

from brain_client import errors
from brain_client.cli import (
    account,
    browse,
    connect,
    decisions,
    erase,
    evolution,
    facts,
    graph,
    hook,
    lifecycle,
    mcp,
    memories,
    procedures,
    profile,
    recall,
    secrets,
    sleep,
    transfer,
    upkeep,
    webhooks,
    working_memory,
)
from brain_client.cli.options import global_options
from brain_client.cli.output import note

# Scripts rely on these, so a number never changes its meaning. 2 is also click's code for bad usage.
EXIT_CODES: dict[type[errors.BrainError], int] = {
    errors.InvalidRequestError: 2,
    errors.ConfigError: 2,
    errors.AuthenticationError: 3,
    errors.PermissionDeniedError: 3,
    errors.NotFoundError: 4,
    errors.ConflictError: 5,
    errors.UnreachableError: 6,
    errors.RateLimitError: 7,
}
EXIT_FAILED = 1


SECTIONS: dict[str, list[click.Command]] = {
    "Remember": [memories.store, memories.ingest, memories.score, decisions.decide, working_memory.wm],
    "Recall": [
        *(recall.recall, recall.context, profile.profile, recall.hints, browse.list_memories),
        *(browse.episodes, browse.emotions, browse.important),
    ],
    "One memory": [
        *(lifecycle.show, lifecycle.edit, lifecycle.supersede, lifecycle.strengthen, lifecycle.weaken),
        *(lifecycle.reprioritize, lifecycle.move, lifecycle.forget, lifecycle.restore, erase.erase),
        *(lifecycle.mark_updated, lifecycle.undo_update, decisions.chain, decisions.alternatives),
    ],
    "Facts and procedures": [
        facts.facts,
        graph.relations,
        graph.entities,
        graph.graph,
        procedures.proc,
        evolution.proposals,
    ],
    "Care": [
        *(sleep.consolidate, sleep.read_again, sleep.reflections, sleep.lexicon),
        *(memories.attention, secrets.secrets),
        *(upkeep.health, browse.stats, upkeep.upkeep),
        *(erase.erase_subject, erase.erase_scope, erase.retention),
    ],
    "Connect": [
        *(account.login, account.who, account.scopes, account.config, account.completion),
        *(connect.connect, hook.hook, mcp.mcp, webhooks.webhooks),
        *(transfer.import_files, transfer.export),
    ],
}


class _SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{one.name:13}", one.get_short_help_str(formatter.width)) for one in commands])


@click.group(
    cls=_SectionedGroup,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@global_options
def brain() -> None:
    """Store and recall an agent's memories in Brainkeep.

    The key is the saved one, or BRAIN_KEY. The options below may also follow the command.
    """


class _StderrHandler(logging.Handler):
    """So that a command that waits for a busy server does not seem to hang."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _hint(error: errors.BrainError) -> str:
    """The command to try next, by the error's code and parameters."""
    match getattr(error, "details", None):
        case {"code": "retired", "slug": slug}:
            return f"`brain proc restore {slug}` brings it back."
        case {"code": "not_found", "scope": str(name)}:
            own = "" if set(name) & set(":/*") else f" For a sub-scope of your own, write ./{name}."
            return f"`brain scopes` lists yours.{own}"
    return ""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A memory may hold characters that this terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("brain_client")
    log.setLevel(logging.INFO)
    log.addHandler(notes := _StderrHandler())
    try:
        # On Windows click would expand * and $NAME in the text of a memory.
        brain.main(prog_name="brain", windows_expand_args=False)
    except errors.BrainError as error:
        note(f"{error} {_hint(error)}")
        sys.exit(EXIT_CODES.get(type(error), EXIT_FAILED))
    finally:
        log.removeHandler(notes)
