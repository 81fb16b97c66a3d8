"""The activity feed. It is read from the records, not the audit log, so it shows only what a member may read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from dashboard.page_request import PageRequest
from facts.models import Fact
from memories.models import Memory
from procedures.models import Run, Version

LENGTH = 12
# Sleep can draw dozens of facts at once, which should not push all else out.
MOST_OF_OTHER_KINDS = 4

_BY_STATE = {
    "forgotten": ("trash-2", "Forgotten"),
    "superseded": ("history", "Superseded"),
    "archived": ("archive", "Archived"),
}


@dataclass(frozen=True)
class FeedItem:
    key: str
    at: datetime
    icon: str
    what: str
    text: str
    url: str
    scope: str


def feed(visit: PageRequest) -> list[FeedItem]:
    items = [*_memories(visit), *_facts(visit), *_procedures(visit)]
    return sorted(items, key=lambda each: each.at, reverse=True)[:LENGTH]


def _memories(visit: PageRequest) -> Iterator[FeedItem]:
    # The ids first, which the index alone can give.
    latest = visit.among(Memory.objects.all()).order_by("-updated_at", "-pk").values("pk")[:LENGTH]
    for memory in Memory.objects.filter(pk__in=latest).for_display().order_by("-pk"):
        if memory.state in _BY_STATE:
            icon, what = _BY_STATE[memory.state]
        elif memory.updated_at > memory.created_at:
            icon, what = "pencil", "Changed"
        elif memory.type == Memory.Type.DECISION:
            icon, what = "git-fork", f"{memory.author.name} decided"
        else:
            icon, what = "brain", f"{memory.author.name} remembered"
        url = visit.url("memory", memory.uid)
        text = memory.content.strip().partition("\n")[0] if memory.type == Memory.Type.DECISION else memory.content
        yield FeedItem(f"memory-{memory.uid}", memory.updated_at, icon, what, text, url, memory.scope.name)


def _facts(visit: PageRequest) -> Iterator[FeedItem]:
    current = visit.among(Fact.objects.all()).current().select_related("scope", "slot__entity", "slot__object")
    for fact in current.order_by("-pk")[:MOST_OF_OTHER_KINDS]:
        slot = fact.slot
        key = slot.key.replace("_", " ")
        text = (
            f"{slot.entity.name} {key} {slot.object.name}"
            if slot.object
            else f"{slot.entity.name}, {key}: {fact.value}"
        )
        url = visit.url("entity", slot.entity.uid)
        yield FeedItem(f"fact-{fact.uid}", fact.known_from, "table-2", "Fact learned", text, url, fact.scope.name)


def _procedures(visit: PageRequest) -> Iterator[FeedItem]:
    runs = visit.among(Run.objects.all()).select_related("scope", "procedure", "version")
    for run in runs.order_by("-pk")[:MOST_OF_OTHER_KINDS]:
        icon, what = ("circle-check", "Run succeeded") if run.outcome == "success" else ("circle-x", "Run failed")
        text = f"{run.version.title}: {run.error}" if run.error else run.version.title
        url = visit.url("procedure", run.procedure.uid)
        yield FeedItem(f"run-{run.uid}", run.created_at, icon, what, text, url, run.scope.name)
    versions = visit.among(Version.objects.all()).select_related("scope", "procedure")
    for version in versions.order_by("-pk")[:MOST_OF_OTHER_KINDS]:
        what = "New procedure" if version.number == 1 else f"Procedure, version {version.number}"
        url = visit.url("procedure", version.procedure.uid)
        yield FeedItem(
            f"version-{version.uid}", version.created_at, "list-checks", what, version.title, url, version.scope.name
        )
