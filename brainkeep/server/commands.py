"""Runs a Django management command with as much of a database as it needs."""

import difflib
import importlib.util
import os
import runpy
import secrets
import signal
import sys
from pathlib import Path

from django.core.management import execute_from_command_line, find_commands
from django.utils.module_loading import import_string

from brainkeep.server import database
from brainkeep.server.console import StartupError
from config import environment

WITHOUT_DATABASE = {"help", "check", "collectstatic", "findstatic", "diffsettings", "spectacular", "startapp"}
# These look at the schema as it is, or change it themselves.
WITHOUT_MIGRATING = {"makemigrations", "showmigrations", "sqlmigrate", "squashmigrations", "dbshell", "check"}
# These open the database themselves, since it may be missing, broken or of another version.
OWN_COMMANDS = {
    "backup": "brainkeep.backup.commands.backup",
    "restore": "brainkeep.backup.commands.restore",
    "doctor": "brainkeep.doctor.command.doctor",
}
SERVERS = ("serve", "web", "worker")


def run(arguments: list[str]) -> None:
    name, command_line = arguments[0], ["brainkeep", *arguments]
    # Unwind on SIGTERM too, or a Postgres that was started for this command would stay behind.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if name == "help" and arguments[-1] in OWN_COMMANDS:
        name, arguments = arguments[-1], [arguments[-1], "--help"]
    if name in OWN_COMMANDS:
        import_string(OWN_COMMANDS[name])(arguments[1:])
        return
    _check_exists(name)
    if not _needs_database(arguments):
        # Django insists on a secret, though these commands sign nothing that outlives them.
        os.environ[environment.SECRET_KEY.name] = environment.SECRET_KEY.read() or secrets.token_urlsafe(48)
        execute_from_command_line(command_line)
        if arguments == ["help"]:
            print("\n[brainkeep]", *sorted([*SERVERS, *OWN_COMMANDS]), sep="\n    ")
        return
    with database.opened():
        if name == "migrate":
            with database.migration_lock():
                database.refuse_newer()
                execute_from_command_line(command_line)
            return
        if name in WITHOUT_MIGRATING:
            database.refuse_newer()
        else:
            database.migrate()
        execute_from_command_line(command_line)


def _needs_database(arguments: list[str]) -> bool:
    if {"--help", "-h"} & set(arguments):
        return False
    return arguments[0] not in WITHOUT_DATABASE or any(option.startswith("--database") for option in arguments)


def _check_exists(name: str) -> None:
    """A typo should not create a database. Django cannot be asked yet, as it would fix the database's URL."""
    names = {"help", *SERVERS, *OWN_COMMANDS}
    for app in ["django.core", *runpy.run_module("config.settings")["INSTALLED_APPS"]]:
        # An entry is a package, or the path of an AppConfig in one of its modules.
        package = importlib.util.find_spec(app.rsplit(".", 2)[0] if app.endswith("Config") else app)
        for folder in (package and package.submodule_search_locations) or []:
            names.update(find_commands(str(Path(folder) / "management")))
    if name not in names:
        nearest = "".join(f"Did you mean {match!r}? " for match in difflib.get_close_matches(name, names, n=1))
        raise StartupError(f"There is no command {name!r}. {nearest}`brainkeep help` lists them.")
