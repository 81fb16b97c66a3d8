"""The `brainkeep` command: `serve`, and every Django management command with its database at hand."""

import atexit
import gc
import os
import sys

from brainkeep.server.console import errors_as_messages
from config import environment
from core.release import VERSION

USAGE = """\
usage: brainkeep COMMAND [OPTIONS]

Long-term memory for AI agents.

  serve       Start the database, the web server and the worker
  web         Start a web server alone, on a shared database
  worker      Start a worker alone, on a shared database
  createkey   Print a new key for an agent
  signin      Print a new one-time sign-in link
  demo        Fill a separate team with invented sample data
  reembed     Move all memories to another embedding model
  backup      Write everything to one file, also while serving
  restore     Load a backup
  doctor      Check settings, database, model, worker and schedules
  help        List every command, Django's included

`brainkeep COMMAND --help` shows a command's options. Commands work with the server up or down.

Settings, read from the environment:
"""


def main() -> None:
    # On its way out Python would search all of Django for garbage, which takes a fifth of a short command's time.
    atexit.register(gc.freeze)
    with errors_as_messages():
        _dispatch(sys.argv[1:])


def _dispatch(arguments: list[str]) -> None:
    if arguments in ([], ["--help"], ["-h"]):
        print(USAGE + "\n".join(f"  {setting.name:<25} {setting.help}" for setting in environment.declared()))
        return
    if arguments in (["--version"], ["version"]):
        print(f"brainkeep {VERSION}")
        return
    # The doctor reports bad settings itself, with all else that it finds.
    for setting in environment.declared() if arguments[0] != "doctor" else []:
        setting.read()
    # Not a default: the variable may be left over from another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"

    # Imported late, so that the answers above come at once.
    from brainkeep.server import commands, serve, standalone

    servers = {"serve": serve.main, "web": standalone.web, "worker": standalone.worker}
    if arguments[0] in servers:
        servers[arguments[0]](arguments[1:])
    elif arguments[0] == "help" and arguments[-1] in servers:
        servers[arguments[-1]](["--help"])
    else:
        commands.run(arguments)
