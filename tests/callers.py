"""Calling the API as an agent or a member, and standing in for the worker."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.test import Client
from django.utils.module_loading import import_string
from django_q.models import OrmQ

from accounts.access import Actor
from accounts.keys import issue_key
from accounts.models import Grant, Job, Level, Scope


class Caller:
    def __init__(self, principal, **key_options):
        issued = issue_key(principal, **key_options)
        self.principal = principal
        self.key = issued.secret
        self.actor = Actor(principal, issued.record)

    def with_key(self, **key_options):
        """The same agent or member under another key, such as a read-only or a pinned one."""
        return Caller(self.principal, **key_options)

    def grant(self, scope_name, level=Level.READ):
        scope = Scope.objects.get_or_create(team=self.principal.team, name=scope_name.removesuffix("/*"))[0]
        return Grant.objects.create(
            principal=self.principal, scope=scope, level=level, sub_scopes=scope_name.endswith("/*")
        )

    def send(self, method, path, body=None, headers=None, query=None):
        return Client().generic(
            method,
            path if path.startswith("http") else f"/api/v1{path}",
            body if isinstance(body, bytes) else b"" if body is None else json.dumps(body),
            "application/json",
            headers={"Authorization": f"Bearer {self.key}", **(headers or {})},
            query_params=query or None,
        )

    def get(self, path, /, **query):
        return self.send("GET", path, query=query)

    def post(self, path, /, **body):
        return self.send("POST", path, body)

    def patch(self, path, /, **body):
        return self.send("PATCH", path, body)

    def delete(self, path, /, **query):
        return self.send("DELETE", path, query=query)

    def remember(self, content, **fields):
        return ok(self.post("/memories", **{"content": content, "type": "world", **fields}))

    def remember_all(self, memories, **shared):
        """Each memory is its content alone, or a dict of fields."""
        bodies = [{"type": "world", **shared, **({"content": m} if isinstance(m, str) else m)} for m in memories]
        return ok(self.post("/memories/batch", memories=bodies))["results"]

    def recall(self, query, **options):
        return ok(self.post("/recall", query=query, **options))["results"]

    def recalled(self, query, **options):
        return [result["content"] for result in self.recall(query, **options)]

    def memory(self, memory):
        """As it stands now."""
        return ok(self.get(f"/memories/{memory['id']}"))

    def sleep(self, **options):
        """One sleep cycle, run to its end. Returns the job's result."""
        job = ok(self.post("/sleep", **options))["job"]
        run_worker()
        job = ok(self.get(f"/jobs/{job['id']}"))
        assert job["state"] == "done", job
        return job["result"]

    def listed(self, **filters):
        return [result["content"] for result in ok(self.get("/memories", **filters))["results"]]


def ok(response):
    assert 200 <= response.status_code < 300, response.content
    return response.json()


def refusal(response, status=400):
    assert response.status_code == status, response.content
    return response.json()["error"]


def run_worker():
    """Run the queued tasks here and now, and those that they queue."""
    while queued := OrmQ.objects.order_by("pk").first():
        task = queued.task
        queued.delete()
        import_string(task["func"])(*task["args"], **task["kwargs"])


def lose_tasks():
    """As a worker's death does. No open job gets a turn until it is resumed."""
    OrmQ.objects.all().delete()
    Job.objects.update(waiting_since=None)


def at_once(count, action):
    """The results of `action(0)` to `action(count - 1)`, run in parallel. The test needs `transaction=True`."""
    barrier = Barrier(count)

    def run(index):
        barrier.wait()
        try:
            return action(index)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))
