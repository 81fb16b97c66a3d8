"""The reflection context: what the finders of reflections share while they look at one scope, and how
they cite a fact.
"""

from dataclasses import dataclass, field
from datetime import date, datetime
from math import ceil
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet

from accounts.models import Scope
from core.database import fetch
from core.text import shorten
from facts.models import Assertion, Fact
from memories.models import Lead, Memory, Reflection
from memories.reflections import ReflectionDraft
from sleep.reflections import sentences

# Each of these bounds the work of one cycle, however large the scope.
MOST_DUE = 100
POSTINGS_OF_A_TERM = 1_000
MOST_TERMS = 12
MOST_MENTIONS = 20
QUOTED_CHARS = 220

MOST_CITED = 10


@dataclass
class ReflectionContext:
    scope: Scope
    now: datetime
    # The moments at which something that has no lead becomes worth saying.
    again_at: list[datetime] = field(default_factory=list)

    @property
    def zone(self) -> ZoneInfo:
        return self.scope.team.zone

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def leads(self, kind: str) -> QuerySet[Lead]:
        return Lead.objects.filter(scope=self.scope, kind=kind).select_related("memory").defer("memory__terms")

    def due(self, kind: str) -> list[Lead]:
        found = self.leads(kind).filter(look_at__lte=self.now)
        return list(found.order_by("-memory__importance", "look_at", "pk")[:MOST_DUE])

    def put_off(self, lead: Lead, until: datetime) -> None:
        Lead.objects.filter(pk=lead.pk).update(look_at=until)

    def is_new(self, thought: ReflectionDraft) -> bool:
        """Neither it nor the same in other words has been had, whatever became of that one."""
        had = Reflection.objects.filter(scope=self.scope)
        if had.filter(key=thought.digest).exists():
            return False
        if not thought.gist:
            return True
        seen_too = Q(owner=None) | Q(owner=thought.owner_id)
        near = had.filter(seen_too, kind=thought.kind, day=thought.day, gist__overlap=sorted(thought.gist))
        # Two facts are two things, however alike their names.
        near = near.filter(fact_uid=None) if thought.fact_uid else near
        gists = map(frozenset, near.order_by("-pk").values_list("gist", flat=True)[:1_000])
        if thought.day:
            # One word can be all that tells two renewals apart, and to miss one is worse than to hear it twice.
            return not any(gist <= thought.gist or thought.gist <= gist for gist in gists)
        return not any(sentences.alike(thought.gist, gist) for gist in gists)

    def mentions(self, gist: frozenset[str], since: datetime) -> list[Memory]:
        """Later memories that hold two of these terms, and at least a third of them. The newest first."""
        terms = sorted(gist, key=lambda term: (-len(term), term))[:MOST_TERMS]
        rows = fetch(
            """
            SELECT memory_id FROM unnest(%s::text[]) wanted (term), LATERAL (
                SELECT memory_id FROM memories_posting
                WHERE team_id = %s AND term = wanted.term COLLATE "C" AND scope_id = %s ORDER BY memory_id DESC LIMIT %s
            ) latest GROUP BY memory_id HAVING count(*) >= %s
            """,
            [terms, self.scope.team_id, self.scope.pk, POSTINGS_OF_A_TERM, _enough(len(terms))],
        )
        later = Memory.objects.filter(pk__in=[id for (id,) in rows], occurred_at__gt=since, occurred_at__lte=self.now)
        return list(later.defer("terms").order_by("-occurred_at")[:MOST_MENTIONS])

    def is_settled(self, gist: frozenset[str], since: datetime) -> bool:
        """Whether it has since been reported done, mended or off."""
        enough = _enough(min(len(gist), MOST_TERMS))
        texts = [memory.content[:4_000] for memory in self.mentions(gist, since)]
        said = (text[slice(*span)] for text in texts for span in sentences.spans(text))
        return any(sentences.reports_outcome(each) and len(sentences.gist(each) & gist) >= enough for each in said)

    def dated(self, moment: datetime) -> str:
        day = moment.astimezone(self.zone)
        return f"{day.day} {day:%B}" + ("" if day.year == self.today.year else f" {day.year}")

    def as_said(self, lead: Lead) -> str:
        """With its day, without which a "tomorrow" in it would mislead."""
        who = f"{shorten(lead.memory.speaker, 60)} said" if lead.memory.speaker else "Noted"
        return f"{who} on {self.dated(lead.memory.occurred_at)}: {quoted(lead.sentence)}"


def quoted(text: str) -> str:
    return f"“{shorten(text, QUOTED_CHARS)}”"


def _enough(terms: int) -> int:
    return max(min(terms, 2), ceil(terms / 3))


def sources_of(fact: Fact) -> list[Memory]:
    """The first of them gave the value its wording, so erasing that memory takes the quotation with it."""
    stated = Assertion.objects.filter(pk__in=fact.assertion_ids[:MOST_CITED]).select_related("source")
    return [assertion.source for assertion in stated if assertion.source]


def named(entity: str, key: str, value: str) -> str:
    """The key stands as a label, since it may be a noun ("deadline") or a verb ("expires")."""
    return f"{shorten(entity, 80)} ({shorten(key.replace('_', ' '), 80)}: {value})"
