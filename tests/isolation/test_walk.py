"""Every probe, as every kind of caller.

A stranger walks twice: with the victim's records there, and with them rolled back. The two answers must be the same.
So a foreign id answers like a missing one, and no count, score, suggestion or error rests on what is hidden.
"""

import difflib
from datetime import timedelta

import time_machine
from django.apps import apps
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from accounts.models import Job
from tests.isolation import world
from tests.isolation.admin_probes import ADMIN
from tests.isolation.page_probes import PAGES
from tests.isolation.rest_probes import MCP, REST
from tests.isolation.walk import Sender, mcp_client, undone

PROBES = [*REST, *MCP, *PAGES, *ADMIN]


def test_nobody_learns_of_or_changes_what_is_not_theirs(db):
    with mcp_client() as mcp:
        faults = walk(Sender(mcp), PROBES)
    assert not faults, "\n".join(faults)


def walk(sender, probes):
    outsider = world.rival_team()
    with undone():
        acme = world.VictimsTeam()
        with undone():
            walks = Walks(sender, probes, acme.fill())
            records = world.victims_records(acme.team)
            walks.as_allowed(acme.readers)
            for name in ("viewer", "read-only key"):
                walks.as_reader(name, acme.readers[name], records)
            walks.as_reader("reader", acme.readers["reader"], records, but="GET")
            walks.as_revoked(acme.readers["revoked"], records)
            walks.as_stranger("outsider", outsider, world.whole_team(acme.team))
            walks.as_stranger("teammate", acme.teammate, records)
            walks.as_stranger("pinned key", acme.pinned, records)
        walks.without_the_victim("teammate", acme.teammate)
        walks.without_the_victim("pinned key", acme.pinned)
    walks.without_the_victim("outsider", outsider)
    return walks.faults


class Walks:
    def __init__(self, sender, probes, names):
        self.faults = []
        self._sender, self._probes, self._names = sender, probes, names
        self._now = timezone.now() + timedelta(seconds=1)
        self._ids = stored_ids()
        self._seen = {}

    def as_allowed(self, walkers):
        """Or the walk could pass because its requests are malformed."""
        for allowed in ("owner", "server admin"):
            with undone():
                async_task("math.floor", 1)
                queued = {"queued_pk": OrmQ.objects.get().pk}
                probes = [probe for probe in self._probes if probe.allowed == allowed]
                for probe, answer in self._answers(allowed, walkers[allowed], probes, **queued):
                    self._check(answer.succeeded, allowed, probe, f"was refused: {answer.status} {answer.text[:300]}")
        others = [probe for probe in self._probes if probe.allowed != "owner"]
        for probe, answer in self._answers("team admin", walkers["owner"], others):
            self._check(not answer.succeeded, "team admin", probe, "succeeded")

    def as_reader(self, name, walker, seal, but=""):
        """They may see the victim's records, and must leave them as they are."""
        list(self._answers(name, walker, [probe for probe in self._probes if probe.method != but], seal))

    def as_revoked(self, walker, seal):
        for probe, answer in self._answers("revoked", walker, self._probes, seal):
            self._check(probe.surface not in ("rest", "mcp") or answer.status == 401, "revoked", probe, "got no 401")
            self._check_for_canary("revoked", probe, answer)

    def as_stranger(self, name, walker, seal):
        for probe, answer in self._answers(name, walker, self._probes, seal):
            self._check_for_canary(name, probe, answer)
            self._seen[name, str(probe)] = answer.comparable(self._ids)

    def without_the_victim(self, name, walker):
        for probe, answer in self._answers(name, walker, self._probes):
            lines = [
                text.replace(",", ",\n").splitlines()
                for text in (answer.comparable(self._ids), self._seen[name, str(probe)])
            ]
            if lines[0] != lines[1]:
                difference = [line.strip()[:200] for line in difflib.unified_diff(*lines, n=0)][2:12]
                self._check(False, name, probe, f"can tell that the victim is there: {difference}")

    def _answers(self, name, walker, probes, seal=None, **more):
        names = self._names | {f"my_{key}": value for key, value in walker.own.items()} | more
        with time_machine.travel(self._now, tick=False):
            for probe in probes:
                if walker.session or probe.surface in ("rest", "mcp"):
                    answer = self._sender.answer(probe.filled(names), walker, seal)
                    self._check(answer.status < 500, name, probe, f"got {answer.status}")
                    self._check(not answer.changed, name, probe, f"changed {answer.changed}")
                    yield probe, answer

    def _check_for_canary(self, name, probe, answer):
        """An answer may repeat what it was asked."""
        was_sent = "<word>" in str(probe) or "<sub>" in str(probe)
        self._check(was_sent or world.CANARY not in answer.text.lower(), name, probe, "saw the canary")

    def _check(self, holds, name, probe, otherwise):
        if not holds:
            self.faults.append(f"{name}: {probe} {otherwise}")


def stored_ids():
    models = [model for model in apps.get_models() if any(field.name == "uid" for field in model._meta.fields)]
    uids = [uid for model in models for uid in model.objects.values_list("uid", flat=True)]
    return set(map(str, [*uids, *Job.objects.values_list("pk", flat=True)]))
