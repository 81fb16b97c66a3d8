"""Console output and errors of start-up."""

import sys


class StartupError(Exception):
    """Brainkeep cannot start. The message is one line: what is wrong, and what to do about it."""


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
