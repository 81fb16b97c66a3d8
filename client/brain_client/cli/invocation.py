"""The click context object: one run's client, global options and output format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import click

from brain_client.cli.output import Columns, Json, note, print_json, print_records, say
from brain_client.cli.progress import Progress
from brain_client.client import Brain
from brain_client.pagination import Paginator
from brain_client.results import Record

Answer: TypeAlias = Json | Record | Paginator[Any]


@dataclass
class Invocation:
    url: str | None = None
    agent: str | None = None
    scope: str | None = None
    as_json: bool = False

    def connect(self, key: str | None = None) -> Brain:
        brain = Brain(self.url, key, agent=self.agent, scope=self.scope)
        return click.get_current_context().with_resource(brain)

    @cached_property
    def brain(self) -> Brain:
        return self.connect()

    def finish(self, job: Any, doing: str) -> Any:
        """Wait for a job, and return its result."""
        with Progress(doing) as progress:
            return self.brain.wait(job, on_progress=lambda now: progress.update(now.progress)).raw["result"]

    def show(self, answer: Answer, readable: str | Callable[[Json], None]) -> None:
        """Print the answer as JSON, or else as one line or by a function."""
        answer = _json_of(answer)
        if degraded := answer.get("degraded"):
            note(f"This answer is degraded ({', '.join(map(str, degraded))}), so it may miss something.")
        if self.as_json:
            print_json(answer)
        elif isinstance(readable, str):
            say(readable)
        else:
            readable(answer)

    def table(self, answer: Answer, columns: Columns, empty: str, *, rows: str = "results") -> None:
        def readable(answer: Json) -> None:
            print_records(answer[rows], columns, empty=empty)
            if answer.get("next"):
                note("There are more. Raise --limit to see them.")
            elif answer.get("truncated"):
                note("There are more than one answer holds.")

        self.show(answer, readable)


def _json_of(answer: Answer) -> Json:
    if isinstance(answer, Paginator):
        return answer.as_json()
    return answer.raw if isinstance(answer, Record) else answer
