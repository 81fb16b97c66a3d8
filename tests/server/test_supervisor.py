import os
import subprocess
import sys

import psutil
import pytest

from brainkeep.server.console import StartupError
from brainkeep.server.processes import wait_until_gone
from brainkeep.server.supervisor import Child


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the next start clears them")
def test_child_and_its_forks_end_with_a_supervisor_that_is_killed(tmp_path):
    (tmp_path / "forking.py").write_text("import os, time\nif os.fork(): print(flush=True)\ntime.sleep(120)\n")
    program = "from brainkeep.server.supervisor import Child; Child('child', 'forking').start(); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with subprocess.Popen([sys.executable, "-u", "-c", program], env=environment, **pipes) as supervisor:
        assert supervisor.stdout.read(2) == b"\n\n"
        family = psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.kill()
    assert len(family) == 2
    assert wait_until_gone(family, 30)


def test_child_that_runs_once_gives_its_output_or_its_failure(tmp_path, monkeypatch):
    (tmp_path / "once.py").write_text("import os, sys\nprint('grüß', end='', flush=True)\nexec(sys.argv[1])\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert Child("set-up", "once", "pass").run_once() == "grüß"
    with pytest.raises(SystemExit, match="3"):
        Child("set-up", "once", "sys.exit(3)").run_once()
    with pytest.raises(StartupError, match="The set-up was ended by SIGKILL"):
        Child("set-up", "once", "os.kill(os.getpid(), 9)").run_once()
