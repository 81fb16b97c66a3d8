"""Raw requests, the caller and its team, server settings, and jobs."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Unpack
from uuid import uuid4

from brain_client.arguments import ConfigChanges
from brain_client.decorators import listing, operation
from brain_client.errors import JobFailedError
from brain_client.pagination import Listing
from brain_client.plans import Pause, Plan, Request
from brain_client.resource import Resource, Runner, given, segment
from brain_client.results import Agent, Caller, Config, Job, LlmTrial, Scope

FIRST_POLL_SECONDS = 0.05
LONGEST_POLL_SECONDS = 1.0


class General(Resource[Runner]):
    @operation
    def request(
        self,
        method: str,
        path: str,
        *,
        json: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        idempotency_key: str | None = None,
    ) -> Plan[Any]:
        """Call any route under /api/v1, and return its JSON (None for a 204). None values are left out.

        The client's default scope is not added: only you know whether the route takes one.
        """
        method = method.upper()
        key = None if method == "GET" else idempotency_key or str(uuid4())
        return self._exchange(
            Request(method, path, None if json is None else given(json), given(params), key), _identity
        )

    @listing
    def pages(self, path: str, /, **params: Any) -> Listing[Any]:
        """Every result of a list route as JSON, fetched a page at a time. `limit` is the size of a page."""
        return Listing(lambda: self._page(path, params), _identity)

    @operation
    def me(self) -> Plan[Caller]:
        """Whose key this is, and what limits it."""
        return self._get("/me", Caller)

    @listing
    def agents(self, *, limit: int | None = None) -> Listing[Agent]:
        """The team's agents."""
        return self._list("/agents", Agent, {"limit": limit})

    @listing
    def scopes(self, *, prefix: str | None = None, limit: int | None = None) -> Listing[Scope]:
        """The scopes that this key may read."""
        return self._list("/scopes", Scope, {"prefix": prefix, "limit": limit})

    @operation
    def config(self) -> Plan[Config]:
        """The server's LLM settings, without the key."""
        return self._get("/config", Config)

    @operation
    def set_config(self, **changes: Unpack[ConfigChanges]) -> Plan[Config]:
        """Change the LLM settings, with an admin's key. An empty text removes a setting."""
        return self._post("/config", Config, changes, method="PATCH")

    @operation
    def test_llm(self) -> Plan[LlmTrial]:
        """Ask the LLM a small question, with an admin's key. A failure is reported in the result."""
        return self._post("/config/test", LlmTrial)

    @operation
    def job(self, job: Job | str) -> Plan[Job]:
        """How far a job has come."""
        return self._get(f"/jobs/{segment(job)}", Job)

    @operation
    def wait(
        self,
        job: Job | Mapping[str, Any] | str,
        on_progress: Callable[[Job], object] | None = None,
        *,
        timeout_seconds: float | None = None,
    ) -> Plan[Job]:
        """Wait for a job, given as a Job, its id or the JSON of a 202. `on_progress` gets the Job at each look.

        Raises JobFailedError if it fails, and TimeoutError if the time runs out, which does not stop the job.
        """
        path = "/jobs/" + segment(job.get("job", job)["id"] if isinstance(job, Mapping) else job)
        started, seconds = time.monotonic(), FIRST_POLL_SECONDS
        while True:
            now = yield from self._get(path, Job)
            if on_progress:
                on_progress(now)
            if now.state == "done":
                return now
            if now.state == "failed":
                error = JobFailedError(f"The job {now.id} failed: {now.error}", code="job_failed")
                error.details = now.raw
                raise error
            if timeout_seconds is not None and time.monotonic() - started >= timeout_seconds:
                raise TimeoutError(f"The job {now.id} is still {now.state} after {timeout_seconds:g} seconds.")
            yield Pause(seconds)
            seconds = min(seconds * 1.5, LONGEST_POLL_SECONDS)


def _identity(answer: Any) -> Any:
    return answer


def accepted(answer: dict[str, Any]) -> Job:
    return Job(answer["job"])
