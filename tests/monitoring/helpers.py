"""A real server as its operator sees it, and faults to plant in its database."""

import json
import re
from contextlib import contextmanager

import httpx
import psycopg
from prometheus_client.parser import text_string_to_metric_families

from brainkeep.server.postgres.cluster import Cluster
from testkit.server import wait_until

CANARY = "zqcanary"
METRICS_KEY = "metrics-key-for-tests"


class Watched:
    def __init__(self, server):
        self.server = server
        self.key = re.search(r"Bearer (bk_\w+)", server.output)[1]
        self.link = re.search(r"http://\S+/sign-in/\S+", server.output)[0]
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False)

    @property
    def log(self):
        """The whole lines that have followed the welcome."""
        after = self.server.output.partition("Ctrl-C stops the server.\n")[2]
        return after[: after.rfind("\n") + 1]

    def lines(self, **wanted):
        lines = map(json.loads, self.log.splitlines())
        return [line for line in lines if wanted.items() <= line.items()]

    def line(self, **wanted):
        wait_until(lambda: self.lines(**wanted))
        return self.lines(**wanted)[0]

    def line_of(self, response):
        return self.line(request_id=response.headers["X-Request-ID"], message="request")

    def tool(self, name, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self.mcp(call)

    def mcp(self, message):
        return self.http.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})

    def scrape(self):
        """Each value by its name and then its labels' values, in the order of the labels' names."""
        response = self.http.get("/metrics", headers={"Authorization": f"Bearer {METRICS_KEY}"})
        assert response.status_code == 200, response.text
        return {
            (
                sample.name.removeprefix("brainkeep_"),
                *(value for _, value in sorted(sample.labels.items())),
            ): sample.value
            for family in text_string_to_metric_families(response.text)
            for sample in family.samples
        }

    def queue(self, arguments):
        done = self.server.command("shell", "-c", f"from django_q.tasks import async_task; async_task({arguments})")
        assert done.returncode == 0, done.stderr

    def sql(self, statement):
        with psycopg.connect(Cluster(self.server.home).url(), autocommit=True) as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def failing_inserts(self, table):
        """With an error of Postgres's own that quotes the canary."""
        self.sql(
            f"""
            CREATE FUNCTION planted() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM '{CANARY}'::text::uuid; RETURN NEW; END $$;
            CREATE TRIGGER planted BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION planted()
            """
        )
        try:
            yield
        finally:
            self.sql("DROP FUNCTION planted CASCADE")
