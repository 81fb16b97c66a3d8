"""A progress indicator for jobs, on standard error."""

import sys
import time
from typing import Self

import click

# Work that ends sooner than this needs no report.
QUIET_SECONDS = 1.0
# A log gets a line for each such step, and so for the end, where a terminal has one line that is redrawn.
LOGGED_STEP_PERCENT = 10


class Progress:
    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._started = time.monotonic()
        self._redrawn = sys.stderr.isatty()
        self._shown: int | None = None

    def update(self, share: float) -> None:
        percent, seconds = int(share * 100), time.monotonic() - self._started
        if seconds < QUIET_SECONDS:
            return
        if self._redrawn:
            click.echo(f"\r{self._doing}: {percent}% ({seconds:.0f} s)", err=True, nl=False)
            self._shown = percent
        elif self._shown is None or percent // LOGGED_STEP_PERCENT > self._shown // LOGGED_STEP_PERCENT:
            click.echo(f"{self._doing}: {percent}%", err=True)
            self._shown = percent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._redrawn and self._shown is not None:
            click.echo(err=True)
