"""Two web processes and two workers that share a Postgres and nothing else."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import quote, urlsplit

import psycopg

from brainkeep.server.postgres import binaries
from brainkeep.server.postgres.account import Account
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from testkit.server import BRAINKEEP, ROOT, Server, wait_until

SECRET_KEY = "0123456789abcdef" * 4
# As awkward as one from a password manager.
PASSWORD = "it's a/b@c:d$e"


class Machine(Server):
    def __init__(self, folder, part, **settings):
        folder.mkdir()
        super().__init__(folder, **settings)
        self.part = [part, "--port", str(self.port)] if part == "web" else [part]

    def launch(self):
        super().launch(command=[*BRAINKEEP, *self.part])

    def wait(self):
        super().wait(for_model=self.part[0] == "web")

    def says(self, words):
        wait_until(lambda: words in self.output or self.process.poll() is not None)
        assert words in self.output


class Database:
    """Made by deploy/database.sql. It is down except while `running`, and comes back on the same port."""

    def __init__(self, folder):
        folder.mkdir()
        self._folder = folder
        psql = binaries.find(Account.for_folder(folder / "postgres")).folder / "psql"
        # The launcher's own superuser and database have the name that the script would use.
        script = (ROOT / "deploy" / "database.sql").read_text().replace(" brainkeep", " shared")
        with self.running() as postgres:
            environment = os.environ | {"APP_PASSWORD": PASSWORD}
            subprocess.run([psql, "-qX", postgres.url], input=script, text=True, env=environment, check=True)
            self.url = f"postgres://shared:{quote(PASSWORD, safe='')}@127.0.0.1:{urlsplit(postgres.url).port}/shared"

    def running(self):
        return EmbeddedPostgres(self._folder, durable=False)

    def rows(self, sql, *params):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql, params or None)
            return cursor.fetchall() if cursor.description else []


class Site:
    def __init__(self, folder, **settings):
        self.database = Database(folder / "database")
        settings |= {"DATABASE_URL": self.database.url, "BRAIN_SECRET_KEY": SECRET_KEY}
        self.webs = [Machine(folder / f"web-{number}", "web", **settings) for number in (1, 2)]
        self.workers = [Machine(folder / f"worker-{number}", "worker", **settings) for number in (1, 2)]
        self.machines = self.webs + self.workers

    @contextmanager
    def running(self):
        """All four wait for the database, so they reach it at the same moment however slowly each has started."""
        with ExitStack() as stack:
            stack.callback(self._stop)
            for machine in self.machines:
                machine.launch()
            for machine in self.machines:
                machine.says("for the database")
            stack.enter_context(self.database.running())
            stack.callback(self._stop)
            for machine in self.machines:
                machine.wait()
            self.first_outputs = [machine.output for machine in self.machines]
            yield self

    def _stop(self):
        running = [machine.process for machine in self.machines if machine.process]
        for process in running:
            process.terminate()
        for process in running:
            process.wait(timeout=90)

    def command(self, *arguments, **settings):
        result = self.webs[0].command(*arguments, **settings)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def finished(self, job):
        """The job's result. Read from the database, since polling would use up the key's requests."""
        state = "SELECT state, result FROM accounts_job WHERE id = %s AND state IN ('done', 'failed')"
        wait_until(lambda: self.database.rows(state, job["id"]), 180)
        [(state, result)] = self.database.rows(state, job["id"])
        assert state == "done"
        return result
