import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from brainkeep.server.processes import is_alive, wait_until_gone
from testkit.database import copy_migrated_database
from testkit.server import BRAINKEEP, Server, free_port, wait_until

MEMORY = {"content": "The spare key to the boathouse hangs behind the oars.", "type": "world"}


def first_key(server):
    return server.output.partition("Bearer ")[2].partition("'")[0]


def store(server, key, **fields):
    with server.client(key) as client:
        return client.post("/memories", json=MEMORY | fields).raise_for_status().json()["id"]


def stored_ids(server, key):
    with server.client(key) as client:
        return [memory["id"] for memory in client.get("/memories").raise_for_status().json()["results"]]


def child_running(server, word):
    children = psutil.Process(server.process.pid).children()
    return next((child for child in children if is_alive(child) and word in child.cmdline()), None)


def survivors(processes):
    return [process for process in processes if is_alive(process)]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("stopping"))
    copy_migrated_database(server.home)
    try:
        server.start()
        server.key = first_key(server)
        # No later start may need the network: its only way out is a port that nobody listens on.
        with socket.socket() as dead_end:
            dead_end.bind(("127.0.0.1", 0))
            proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
            server.environment |= {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
            yield server
    finally:
        server.close()


@pytest.fixture
def running(shared):
    """Starts are slow, so each test takes over the server that the last one left."""
    if shared.process.poll() is not None:
        shared.start()
    return shared


def test_whatever_dies_is_restarted(running):
    worker = child_running(running, "qcluster")
    wait_until(lambda: worker.children())
    forks = worker.children(recursive=True)
    victims = [running.postmaster(), child_running(running, "uvicorn"), worker]

    for victim in victims:
        victim.kill()
    assert wait_until_gone(victims + forks, 60)
    wait_until(lambda: running.is_ready() and child_running(running, "qcluster"))

    assert store(running, running.key, external_id="after the restart")


def test_after_kill_9_the_next_start_clears_leftovers_and_has_the_data(running):
    memory = store(running, running.key, external_id="before the kill")
    leftovers = [child_running(running, "uvicorn"), child_running(running, "qcluster")]
    leftovers += leftovers[1].children(recursive=True)

    running.stop(signal.SIGKILL)
    running.start(for_model=False)

    assert survivors(leftovers) == []
    assert memory in stored_ids(running, running.key)


def test_after_a_power_cut_the_next_start_has_the_data(running):
    memory = store(running, running.key, external_id="before the power cut")

    # The supervisor first, or it would restart the others.
    for process in sorted(running.processes(), key=lambda process: process.pid != running.process.pid):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    running.process.wait()
    running.start(for_model=False)

    assert memory in stored_ids(running, running.key)


def test_ctrl_c_stops_everything_and_brain_follows_the_server_to_another_port(running):
    store(running, running.key)
    everything = running.processes()

    os.killpg(running.process.pid, signal.SIGINT)

    assert running.process.wait(timeout=90) == 0
    assert survivors(everything) == []
    assert "Traceback" not in running.output

    running.port = free_port()
    running.start("--host", "localhost")

    assert "Bearer" not in running.output
    assert "boathouse" in running.brain("recall", "spare key").stdout


def test_server_without_its_model_still_stores_and_stops_when_its_make_is_killed(server):
    copy_migrated_database(server.home)
    (server.folder / "no-model").mkdir()
    server.environment["BRAIN_EMBEDDING_MODEL"] = str(server.folder / "no-model")
    makefile = f"run:\n\texec {shlex.join(BRAINKEEP)} serve --parent $$PPID --port {server.port}\n"
    (server.folder / "Makefile").write_text(makefile)
    server.launch(command=["make"])
    server.wait(for_model=False)

    assert "Warning: " in server.output
    assert store(server, first_key(server))
    assert httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 200

    everything = server.processes()
    server.stop(signal.SIGKILL)

    assert wait_until_gone(everything, 60)


def test_process_is_not_gone_while_one_of_its_threads_runs():
    program = "import ctypes, os, threading; threading.Thread(target=os.read, args=[0, 1]).start();"
    with subprocess.Popen(
        [sys.executable, "-c", program + "ctypes.CDLL(None).pthread_exit(0)"], stdin=subprocess.PIPE
    ) as child:
        process = psutil.Process(child.pid)
        wait_until(lambda: process.status() == psutil.STATUS_ZOMBIE)
        assert is_alive(process)
        child.kill()
        assert wait_until_gone([process], 10)
