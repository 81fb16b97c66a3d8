"""Console output and errors of start-up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from config import environment

# What a shell reports for a program that Ctrl-C ended.
INTERRUPTED = 130


class StartupError(Exception):
    """Brainkeep cannot start. The message is one line: what is wrong, and what to do about it."""


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Around a whole program."""
    try:
        yield
    except (environment.BadSetting, StartupError) as error:
        sys.exit(f"brainkeep: {error}")
    except OSError as error:
        # A file that cannot be used is the owner's to mend. Anything else may be our fault, and keeps its traceback.
        if not error.filename:
            raise
        sys.exit(f"brainkeep: Cannot use {error.filename}: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def say(message: str) -> None:
    """Report progress on standard error, which leaves standard output to a command's result."""
    print(message, file=sys.stderr, flush=True)


def last_line(output: str) -> str:
    """The line where a failed program usually gives its reason."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    reasons = [line for line in lines if "FATAL" in line or "error" in line.lower()]
    return (reasons or lines or ["no message"])[-1].rstrip(".")


def first_line(message: str) -> str:
    return " ".join(message.strip().partition("\n")[0].split()).rstrip(".")
