import json
import re
import stat

import httpx
import psutil
import psycopg
import pytest

from brainkeep.server.postgres.cluster import Cluster
from testkit.server import Server, free_port, use_link


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """A first start, with a `createkey` racing it for the empty data folder."""
    server = Server(tmp_path_factory.mktemp("first-start"))
    # The server runs in this folder, and must not take a stranger's module for its own.
    (server.folder / "uvicorn.py").write_text("raise SystemExit('the wrong module')")
    # This process has read the settings, and the server must not get by on what it inherits.
    server.environment.pop("ORT_DISABLE_TELEMETRY", None)
    try:
        server.launch()
        server.early_key = server.create_key("early", "bird")
        server.wait()
        yield server
    finally:
        server.close()


def signs_in(link):
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        use_link(browser, link)
        return browser.get(httpx.URL(link).join("/"), follow_redirects=False).status_code == 200


def test_printed_curl_lines_store_and_recall_and_brain_is_ready(started):
    store, recall = re.findall(r"^ +(curl .*)$", started.output, re.MULTILINE)

    stored = json.loads(started.run(["sh", "-c", store]).stdout)
    recalled = json.loads(started.run(["sh", "-c", recall]).stdout)

    assert recalled["results"][0]["id"] == stored["id"]
    assert recalled["degraded"] == []
    assert "6543" in started.brain("recall", "staging port").stdout


def test_printed_link_signs_in_once_and_another_is_one_command_away(started):
    link = re.search(r"http://\S+/sign-in/\S+", started.output)[0]

    assert signs_in(link)
    assert not signs_in(link)
    assert signs_in(started.command("signin").stdout.strip())


def test_link_for_an_unknown_user_is_refused(started):
    result = started.command("signin", "nobody-here")

    assert (result.returncode, result.stdout) == (1, "")
    assert "no active user 'nobody-here'" in result.stderr


def test_key_made_during_the_first_start_works(started):
    with started.client(started.early_key) as client:
        assert client.get("/memories").status_code == 200


def test_everything_listens_on_loopback_alone(started):
    ours = [started.process.pid, *(child.pid for child in psutil.Process(started.process.pid).children())]
    listening = {c.laddr.ip for pid in ours for c in psutil.Process(pid).net_connections() if c.status == "LISTEN"}
    with psycopg.connect(Cluster(started.home).url()) as connection:
        listening.add(connection.execute("SHOW listen_addresses").fetchone()[0])

    assert listening == {"127.0.0.1"}


def test_onnx_runtime_keeps_no_queue_of_usage_reports(started):
    children = [child for child in psutil.Process(started.process.pid).children() if "uvicorn" in child.cmdline()]
    open_files = [file.path for child in children for file in child.open_files()]

    assert open_files
    assert [path for path in open_files if ".onnxruntime" in path] == []


def test_secrets_are_private(started):
    for name in ("secret-key", "encryption-key", "database-password"):
        assert stat.S_IMODE((started.home / name).stat().st_mode) == 0o600
        assert (started.home / name).read_text() not in started.output


def test_second_server_on_the_same_folder_is_refused_and_harms_nothing(started):
    result = started.command("serve", "--port", str(free_port()))

    assert result.returncode == 1
    assert re.fullmatch(rf"brainkeep: A server is already running .*{started.process.pid}.*\n", result.stderr)
    assert started.is_ready()
