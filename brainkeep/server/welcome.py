"""The welcome message that the server prints once it answers."""

import json
import shlex
import shutil
import sysconfig
from pathlib import Path

from django.contrib.auth.models import User

from accounts.signin import issue_link
from brainkeep.server.first_run import ADMIN, AGENT, TEAM
from config import environment

EXAMPLE_MEMORY = {"content": "The staging database moved to port 6543 on Tuesday.", "type": "world"}
EXAMPLE_QUERY = "Which port does staging use?"
FIRST_START_WITHOUT_SECRETS = (
    f'Made the team "{TEAM}" and the server admin "{ADMIN}". With the same settings, `brainkeep signin` prints a'
    f" sign-in link, and `brainkeep createkey --team {TEAM} --agent NAME` a key."
)


def sign_in_link(user: User, url: str) -> str:
    return (environment.PUBLIC_URL.read() or url) + issue_link(user, from_server=True)


def first_start(url: str, key: str) -> str:
    return f"""
Brainkeep is running at {url}

Sign in as {ADMIN} (the link works once; `{_program("brainkeep")} signin` prints another):

  {sign_in_link(User.objects.get(username=ADMIN), url)}

Store a memory as the agent "{AGENT}" of the team "{TEAM}". Its key is shown only this once:

  {_curl(f"{url}/api/v1/memories", key, EXAMPLE_MEMORY)}

Recall it:

  {_curl(f"{url}/api/v1/recall", key, {"query": EXAMPLE_QUERY})}

Or use `brain`, which has the key already:

  {_program("brain")} recall "{EXAMPLE_QUERY}"

Ctrl-C stops the server."""


def later_start(url: str) -> str:
    return f"""
Brainkeep is running at {url}

  Sign in:  {_program("brainkeep")} signin
  Recall:   {_program("brain")} recall "QUESTION"
  New key:  {_program("brainkeep")} createkey --team {TEAM} --agent NAME

Ctrl-C stops the server."""


def _curl(url: str, key: str, body: dict[str, str]) -> str:
    headers = ["-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"]
    return shlex.join(["curl", "-X", "POST", url, *headers, "-d", json.dumps(body)])


def _program(name: str) -> str:
    """The shortest way to call one of our programs from here."""
    path = Path(sysconfig.get_path("scripts")) / name
    on_path = shutil.which(name)
    if not path.exists() or (on_path and path.samefile(on_path)):
        return name
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.parent.parent.is_relative_to(Path.cwd()) else path))
