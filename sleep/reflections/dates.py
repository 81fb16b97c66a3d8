"""Upcoming dates: the day that a memory or a fact looks ahead to, and the reflection on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from django.db.models import Exists, OuterRef, Q, QuerySet

from core.text import shorten
from core.times import day_bounds
from facts.models import Assertion, Fact
from language.periods import find_periods
from language.terms import words
from memories.models import Lead, Reflection
from memories.reflections import ReflectionDraft
from sleep.reflections import sentences
from sleep.reflections.context import ReflectionContext, named, sources_of
from sleep.reflections.sentences import any_of, is_plain

DAY = timedelta(days=1)
# Further ahead than this, a day with no year more likely lies just behind.
FURTHEST_WITHOUT_YEAR = timedelta(days=300)

YEARLY = any_of("birthday|anniversary|born|birth ?date|date of birth|dob|every year|each year|annually|yearly")
# These take time to prepare for.
BINDING = any_of(r"deadline|due|renew\w*|expir\w*")
_AHEAD = any_of(
    r"will|\w+'ll|is|are|am|I'm|\w+'re|have|has|got an?|going to|gonna|must|needs?|starts|begins|ends|leaves|arrives"
    r"|opens|closes|due|deadline|renew\w*|expires?|scheduled|booked|planned|appointment|meeting|flight|remind\w*"
)
_BEHIND = any_of(r"was|were|had|did|went|ago|last|since|yesterday|expired|been|cancell?ed|called off")
_PAST_VERB = any_of(r"(?!scheduled|booked|planned|need|moved|postponed|rescheduled)\w{2,}ed|met|took|saw|came|made")
# A party on the 5th does not put the birthday on the 5th.
_LEADS_TO_YEARLY = re.compile(rf"{YEARLY.pattern}(?:\W+(?:is|on|falls|the))*\W*\Z", re.I)
_EVERY_YEAR = any_of("every year|each year|annually")
_PLEASANTRY = any_of(
    r"see you|talk (?:to you|soon)|have an? (?:good|great|nice|fun)|happy|every \w+day|\Alet's|\Aenjoy|good luck"
    r"|\Acan't wait|so (?:much fun|pumped|proud)|\w+day (?:works|sounds)|relax\w*|chill"
)
_BOUND = re.compile(r"\A(?:by|before|until|till|from|on or before|no later than|starting|up to) ", re.I)
_WEEKDAY = re.compile(r"(?:this )?[a-z]{3,6}day", re.I)
_YEAR = re.compile(r"\d{4}|\d[/.]\d+[/.]\d")
_MONTH_AND_DAY = re.compile(r"(?=.*\d)(?=.*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))", re.I)
_IN_DAYS = re.compile(r"\bin (\w+ days)\b", re.I)

NOTICE = timedelta(days=7)
BINDING_NOTICE = timedelta(days=14)
MOST_FACTS = 5_000
_DATED_KEY = r"birth|born|(^|[^a-z])(dob|due|date|ends?)($|[^a-z])|anniversar|deadline|renew|expir|appointment"


@dataclass(frozen=True)
class Occasion:
    day: date
    yearly: bool
    # The sentence without its date.
    subject: str

    def next_from(self, today: date) -> date | None:
        if not self.yearly or self.day >= today:
            return self.day if self.day >= today else None
        # In other years, 29 February falls on the 28th.
        years = (self.day + relativedelta(year=year) for year in (today.year, today.year + 1))
        return next(day for day in years if day >= today)


def in_sentence(sentence: str, said_at: datetime, zone: ZoneInfo) -> Occasion | None:
    if not is_plain(sentence) or _PLEASANTRY.search(sentence):
        return None
    sentence = _IN_DAYS.sub(r"\1 from now", sentence)
    today = said_at.astimezone(zone).date()
    for phrase, day in _named_days(sentence, said_at, zone):
        subject = sentence.replace(phrase, "")
        is_of_calendar = _MONTH_AND_DAY.match(phrase) or _YEAR.search(phrase)
        if is_of_calendar and (_LEADS_TO_YEARLY.search(sentence.partition(phrase)[0]) or _EVERY_YEAR.search(subject)):
            return Occasion(day, True, subject)
        if _BEHIND.search(subject):
            continue
        if day > today:
            return Occasion(day, False, subject)
        ahead = _next_such(phrase, day, today)
        if ahead and _AHEAD.search(subject) and (not _PAST_VERB.search(subject) or BINDING.search(subject)):
            return Occasion(ahead, False, subject)
    return None


def _in_value(key: str, value: str, said_at: datetime, zone: ZoneInfo) -> Occasion | None:
    """For a fact, whose key already says that the value is a day to remember."""
    for phrase, day in _named_days(value, said_at, zone):
        if YEARLY.search(f"{key} {value}"):
            return Occasion(day, True, key)
        return Occasion(_next_such(phrase, day, said_at.astimezone(zone).date()) or day, False, key)
    return None


def _named_days(text: str, said_at: datetime, zone: ZoneInfo) -> list[tuple[str, date]]:
    """A month or a week is too vague to remind anybody of, and 5/8/2027 could be either of two days."""
    named = []
    for phrase in dict.fromkeys(period.text for period in find_periods(text, said_at, zone)):
        bare = _BOUND.sub("", phrase)
        readings = find_periods(bare, said_at, zone) or find_periods(f"on {bare}", said_at, zone)
        if len(readings) == 1 and readings[0].end - readings[0].start < 3 * DAY:
            named.append((bare, readings[0].start.astimezone(zone).date()))
    return named


def _next_such(phrase: str, day: date, today: date) -> date | None:
    if day >= today:
        return None
    if _WEEKDAY.fullmatch(phrase) and phrase.lower() != "yesterday":
        return day + 7 * DAY
    if _MONTH_AND_DAY.match(phrase) and not _YEAR.search(phrase):
        following = day + relativedelta(years=1)
        return following if following - today <= FURTHEST_WITHOUT_YEAR else None
    return None


def notice_begins(occasion: Occasion, day: date, zone: ZoneInfo) -> datetime:
    return day_bounds(day - (BINDING_NOTICE if BINDING.search(occasion.subject) else NOTICE), zone)[0]


def in_memories(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    for lead in context.due(Lead.Kind.DATE):
        memory = lead.memory
        occasion = in_sentence(lead.sentence, memory.occurred_at, context.zone)
        day = occasion.next_from(context.today) if occasion else None
        if not occasion or not day:
            lead.delete()
            continue
        if (begins := notice_begins(occasion, day, context.zone)) > context.now:
            context.put_off(lead, begins)
            continue
        # With the speaker, since two people's "my exam" are two exams.
        gist = _gist(f"{memory.speaker} {occasion.subject}")
        text = f"Coming up on {_spelled(day)}. {context.as_said(lead)}"
        thought = replace(_thought(context, f"{memory.uid} {lead.start}", day, text, gist), memories=[memory])
        is_on = occasion.yearly or not context.is_settled(sentences.gist(occasion.subject), memory.occurred_at)
        is_on = is_on and not _told_by_fact(context, lead, day)
        if is_on and sentences.gist(occasion.subject) and context.is_new(thought):
            yield thought
        elif following := occasion.next_from(day + DAY):
            context.put_off(lead, notice_begins(occasion, following, context.zone))
        else:
            lead.delete()


def in_facts(context: ReflectionContext) -> Iterator[ReflectionDraft]:
    for fact in _dated_facts(context).order_by("-pk")[:MOST_FACTS]:
        key = fact.slot.key.replace("_", " ")
        occasion = _occasion(context, fact)
        day = occasion.next_from(context.today) if occasion and fact.valid_from.year > 1000 else None
        if not occasion or not day or day.year > context.today.year + 100:
            continue
        if (begins := notice_begins(occasion, day, context.zone)) > context.now:
            context.again_at.append(begins)
            continue
        if following := occasion.next_from(day + DAY):
            context.again_at.append(notice_begins(occasion, following, context.zone))
        # With this key the entity is itself the event, which may have been called off since.
        if key == "date" and context.is_settled(sentences.gist(fact.slot.entity.name), fact.valid_from):
            continue
        what = "birthday" if "birth" in key.lower() or key.lower() in ("born", "born on", "dob") else key
        entity = shorten(fact.slot.entity.name, 80)
        text = f"Coming up on {_spelled(day)}: {named(entity, what, shorten(fact.value, 80))}."
        thought = _thought(context, str(fact.slot_id), day, text, _gist(f"{entity} {what}"))
        if context.is_new(thought):
            yield replace(thought, memories=sources_of(fact), fact_uid=fact.uid)


def fact_still_holds(now: datetime) -> Q:
    return Q(fact_uid=None) | Q(Exists(Fact.objects.known().holding(now).filter(uid=OuterRef("fact_uid"))))


def _dated_facts(context: ReflectionContext) -> QuerySet[Fact]:
    facts = Fact.objects.filter(scope=context.scope, slot__key__iregex=_DATED_KEY).current().values_only()
    return facts.select_related("slot__entity")


def _occasion(context: ReflectionContext, fact: Fact) -> Occasion | None:
    key = fact.slot.key.replace("_", " ")
    return _in_value(key, fact.value[: sentences.LONGEST_SENTENCE], fact.valid_from, context.zone)


def _told_by_fact(context: ReflectionContext, lead: Lead, day: date) -> bool:
    """Whether a fact that was drawn from this sentence gives the same day, and so has the reminder."""
    drawn = Assertion.objects.filter(source=lead.memory).counting()
    for fact in _dated_facts(context).filter(slot__in=drawn.values("slot")):
        occasion, entity = _occasion(context, fact), fact.slot.entity.name
        about = sentences.gist(fact.slot.key if entity == lead.memory.speaker else entity)
        if occasion and occasion.next_from(context.today) == day and about & sentences.gist(lead.sentence):
            return True
    return False


def _thought(context: ReflectionContext, key: str, day: date, text: str, gist: frozenset[str]) -> ReflectionDraft:
    usefulness = 1 - (day - context.today).days / 100
    ends = day_bounds(day, context.zone)[1]
    return ReflectionDraft(
        Reflection.Kind.UPCOMING_DATE, f"{key} {day}", text, usefulness, gist=gist, day=day, expires_at=ends
    )


def _gist(subject: str) -> frozenset[str]:
    """With its numbers, which tell one invoice from the next."""
    return sentences.gist(subject) | {word.term for word in words(subject) if word.term.isdigit()}


def _spelled(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"
