import io
import json
import shlex
import sys
from dataclasses import dataclass

import pytest

from brain_client.cli import main
from testkit.server import running_server


@dataclass
class Done:
    code: int
    out: str
    err: str


class Shell:
    """Runs a `brain` line in this process, which spares each the start of Python."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def run(self, line, stdin=""):
        self.monkeypatch.setattr(sys, "argv", shlex.split(line))
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as ended:
            main()
        return Done(ended.value.code, *self.capsys.readouterr())

    def __call__(self, line, stdin=""):
        """The output of a line that must succeed."""
        done = self.run(line, stdin)
        assert done.code == 0, (line, done)
        return done.out

    def json(self, line):
        return json.loads(self(f"{line} --json"))


@pytest.fixture(scope="session")
def server():
    with running_server(BRAIN_RATE_LIMIT="0") as server:
        made = server.command("createkey", "--team", "default", "--member", "admin")
        assert made.returncode == 0, made.stderr
        server.admin_key = made.stdout
        yield server


@pytest.fixture
def newcomer(server, own_settings, monkeypatch, capsys, tmp_path):
    """With the login that the first start saved, and nothing else."""
    saved = tmp_path / "config/brainkeep/logins.json"
    saved.parent.mkdir(parents=True)
    saved.write_bytes((server.folder / "config/brainkeep/logins.json").read_bytes())
    monkeypatch.chdir(tmp_path)
    return Shell(monkeypatch, capsys)


@pytest.fixture
def sh(newcomer, server, monkeypatch, request):
    """As an agent of this test's own, through the admin's key."""
    newcomer("brain login --keep-default", server.admin_key)
    monkeypatch.setenv("BRAIN_AGENT", request.node.name)
    return newcomer
