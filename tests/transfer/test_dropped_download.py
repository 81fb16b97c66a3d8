"""On a real web server, since it is the one that drops what is sent to a closed connection."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import uvicorn

from web.asgi import run_on_threads
from web.bodies import with_whole_body

PIECE = b"x" * 65_536
# Far more than the buffers between the two ends hold.
PIECES = 2_000


@pytest.fixture
def download():
    made, closed = [], threading.Event()

    def django(environ, start_response):
        start_response("200 OK", [("Content-Disposition", "attachment")])
        try:
            for number in range(PIECES):
                made.append(number)
                yield PIECE
        finally:
            closed.set()

    application = with_whole_body(run_on_threads(ThreadPoolExecutor(1), django))
    server = uvicorn.Server(uvicorn.Config(application, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", made, closed
        server.should_exit = True
        thread.join()


def test_download_ends_when_its_client_leaves(download):
    url, made, closed = download

    with httpx.stream("GET", url, trust_env=False, timeout=60) as response:
        next(response.iter_raw())

    assert closed.wait(60)
    assert len(made) < PIECES / 2


def test_client_who_stays_gets_all_of_it(download):
    with httpx.stream("GET", download[0], trust_env=False, timeout=60) as response:
        assert sum(map(len, response.iter_raw())) == PIECES * len(PIECE)
