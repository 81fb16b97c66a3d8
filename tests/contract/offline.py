"""Generated requests set an LLM's URL to anything at all, so nothing may leave the process while they run."""

import socket
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from inference.llm.errors import LlmFailure, Reason


@contextmanager
def offline():
    """Every LLM seems down. Any other connection or look-up is stopped, and fails the block even if that is caught.

    Postgres is reached by libpq, which uses none of these.
    """
    attempts = []

    def stop(*arguments, **options):
        attempts.append(arguments)
        raise OSError("Offline")

    def no_llm(*arguments):
        raise LlmFailure(Reason.REFUSED, "The LLM is switched off.")

    with ExitStack() as stack:
        stack.enter_context(patch("inference.llm.client.post", no_llm))
        for name in ("connect", "connect_ex", "sendto"):
            stack.enter_context(patch.object(socket.socket, name, stop))
        for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
            stack.enter_context(patch.object(socket, name, stop))
        yield
    assert not attempts, f"The server tried to connect: {attempts}"
