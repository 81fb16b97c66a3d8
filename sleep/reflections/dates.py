"""Upcoming dates: a day that is coming up, named by a memory or by a fact."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, Q, QuerySet

from core.text import shorten
from core.times import day_bounds
from facts.models import Assertion, Fact
from language.terms import words
from memories.models import Lead, Reflection
from memories.reflections import ReflectionDraft
from sleep.reflections import future_days, sentences
from sleep.reflections.future_days import DAY, Occasion
from sleep.reflections.scope_view import ReflectionContext, named, sources_of

NOTICE = timedelta(days=7)
BINDING_NOTICE = timedelta(days=14)
MOST_FACTS = 5_000
_DATED_KEY = r"birth|born|(^|[^a-z])(dob|due|date|ends?)($|[^a-z])|anniversar|deadline|renew|expir|appointment"


def notice_begins(occasion: Occasion, day: date, zone: ZoneInfo) -> datetime:
    return day_bounds(day - (BINDING_NOTICE if future_days.BINDING.search(occasion.subject) else NOTICE), zone)[0]


def in_memories(look: ReflectionContext) -> Iterator[ReflectionDraft]:
    for lead in look.due(Lead.Kind.DATE):
        memory = lead.memory
        occasion = future_days.in_sentence(lead.sentence, memory.occurred_at, look.zone)
        day = occasion.next_from(look.today) if occasion else None
        if not occasion or not day:
            lead.delete()
            continue
        if (begins := notice_begins(occasion, day, look.zone)) > look.now:
            look.put_off(lead, begins)
            continue
        # With the speaker, since two people's "my exam" are two exams.
        gist = _gist(f"{memory.speaker} {occasion.subject}")
        text = f"Coming up on {_spelled(day)}. {look.as_said(lead)}"
        thought = replace(_thought(look, f"{memory.uid} {lead.start}", day, text, gist), memories=[memory])
        is_on = occasion.yearly or not look.is_settled(sentences.gist(occasion.subject), memory.occurred_at)
        is_on = is_on and not _told_by_fact(look, lead, day)
        if is_on and sentences.gist(occasion.subject) and look.is_new(thought):
            yield thought
        elif following := occasion.next_from(day + DAY):
            look.put_off(lead, notice_begins(occasion, following, look.zone))
        else:
            lead.delete()


def in_facts(look: ReflectionContext) -> Iterator[ReflectionDraft]:
    for fact in _dated_facts(look).order_by("-pk")[:MOST_FACTS]:
        key = fact.slot.key.replace("_", " ")
        occasion = _occasion(look, fact)
        day = occasion.next_from(look.today) if occasion and fact.valid_from.year > 1000 else None
        if not occasion or not day or day.year > look.today.year + 100:
            continue
        if (begins := notice_begins(occasion, day, look.zone)) > look.now:
            look.again_at.append(begins)
            continue
        if following := occasion.next_from(day + DAY):
            look.again_at.append(notice_begins(occasion, following, look.zone))
        # With this key the entity is itself the event, which may have been called off since.
        if key == "date" and look.is_settled(sentences.gist(fact.slot.entity.name), fact.valid_from):
            continue
        what = "birthday" if "birth" in key.lower() or key.lower() in ("born", "born on", "dob") else key
        entity = shorten(fact.slot.entity.name, 80)
        text = f"Coming up on {_spelled(day)}: {named(entity, what, shorten(fact.value, 80))}."
        thought = _thought(look, str(fact.slot_id), day, text, _gist(f"{entity} {what}"))
        if look.is_new(thought):
            yield replace(thought, memories=sources_of(fact), fact_uid=fact.uid)


def fact_still_holds() -> Q:
    return Q(fact_uid=None) | Q(Exists(Fact.objects.current().filter(uid=OuterRef("fact_uid"))))


def _dated_facts(look: ReflectionContext) -> QuerySet[Fact]:
    facts = Fact.objects.filter(scope=look.scope, slot__key__iregex=_DATED_KEY).current().values_only()
    return facts.select_related("slot__entity")


def _occasion(look: ReflectionContext, fact: Fact) -> Occasion | None:
    key = fact.slot.key.replace("_", " ")
    return future_days.in_value(key, fact.value[: sentences.LONGEST_SENTENCE], fact.valid_from, look.zone)


def _told_by_fact(look: ReflectionContext, lead: Lead, day: date) -> bool:
    """Whether a fact that was drawn from this sentence gives the same day, and so has the reminder."""
    drawn = Assertion.objects.filter(source=lead.memory).counting()
    for fact in _dated_facts(look).filter(slot__in=drawn.values("slot")):
        occasion, entity = _occasion(look, fact), fact.slot.entity.name
        about = sentences.gist(fact.slot.key if entity == lead.memory.speaker else entity)
        if occasion and occasion.next_from(look.today) == day and about & sentences.gist(lead.sentence):
            return True
    return False


def _thought(look: ReflectionContext, key: str, day: date, text: str, gist: frozenset[str]) -> ReflectionDraft:
    usefulness = 1 - (day - look.today).days / 100
    ends = day_bounds(day, look.zone)[1]
    return ReflectionDraft(
        Reflection.Kind.UPCOMING_DATE, f"{key} {day}", text, usefulness, gist=gist, day=day, expires_at=ends
    )


def _gist(subject: str) -> frozenset[str]:
    """With its numbers, which tell one invoice from the next."""
    return sentences.gist(subject) | {word.term for word in words(subject) if word.term.isdigit()}


def _spelled(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"
