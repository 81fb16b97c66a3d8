"""Shutdown of a long-running command. A signal, or its parent's end, arrives as one KeyboardInterrupt."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

PARENT_POLL_SECONDS = 0.2


def stop_on_signals(on_stopping: Callable[[], None] = lambda: None) -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)

    def stop(received: int, frame: FrameType | None) -> None:
        # A second Ctrl-C must not cut the clean-up short.
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        # Neither a full disk nor a closed terminal may, either.
        with suppress(OSError):
            on_stopping()
            os.write(2, b"\nStopping\n")
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, stop)


def stop_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
