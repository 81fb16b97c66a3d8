"""Markdown export, for people to read. Stored text is escaped, so that it can add no heading, link, image or HTML."""

import re
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from django.db.models import F
from django.utils import timezone

from accounts.models import Scope
from procedures.models import Version
from transfer.exporter import format as spec
from transfer.exporter.selection import Fields, Selection

_MARKUP = re.compile(r"[\\`*\[\]<>|~#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")


def write(selection: Selection) -> Iterator[str]:
    zone = selection.actor.team.zone
    yield f"# Brainkeep export\n\nOf {_inline(selection.actor.team.name)}, {_time(timezone.now(), zone)}. "
    yield f"Times are in {_inline(zone.key)}.\n"
    for scope in Scope.objects.filter(pk__in=selection.scope_ids).order_by("name").iterator():
        part = Selection(selection.actor, [scope.pk])
        heading = f"\n## {_inline(scope.name)}\n"
        for title, section in (
            ("Memories", _memories(part, zone)),
            ("Facts and relations", _facts(part, zone)),
            ("Procedures", _procedures(part)),
            ("Working memory", _slots(part)),
        ):
            if first := next(section, None):
                yield f"{heading}\n### {title}\n\n{first.lstrip()}"
                yield from section
                heading = ""


def _memories(part: Selection, zone: ZoneInfo) -> Iterator[str]:
    for memory in part.records(spec.MEMORY, part.rows(spec.MEMORY).order_by("occurred_at", "pk")):
        title = f": {_inline(memory['title'])}" if memory["title"] else ""
        details = [memory["type"], memory["state"], f"importance {memory['importance']}", f"by {memory['author']}"]
        details += [f"{name} {memory[name]}" for name in ("speaker", "session", "emotion") if memory[name]]
        details += [f"tags {', '.join(memory['tags'])}"] if memory["tags"] else []
        yield f"\n#### {_time(memory['occurred_at'], zone)}{title}\n\n{_quoted(memory['content'])}\n"
        yield f"{_inline(' · '.join(details))} · `{memory['id']}`\n"


def _facts(part: Selection, zone: ZoneInfo) -> Iterator[str]:
    known = part.rows(spec.FACT).filter(known_to=None).order_by("slot__entity__name", "slot__key", "valid_from", "pk")
    for fact in part.records(spec.FACT, known):
        said = f" → {_inline(fact['object'])}" if fact["object"] else f": {_inline(fact['value'] or '')}"
        yield f"- **{_inline(fact['entity'])}** {_inline(fact['key'])}{said}{_held(fact, zone)}\n"


def _held(fact: Fields, zone: ZoneInfo) -> str:
    ends = (("from", fact["valid_from"]), ("until", fact["valid_to"]))
    period = " ".join(f"{word} {_time(moment, zone)}" for word, moment in ends if moment)
    return f" ({period})" if period else ""


def _procedures(part: Selection) -> Iterator[str]:
    latest = Version.objects.filter(scope__in=part.scope_ids, number=F("procedure__version"))
    for version in latest.select_related("procedure").order_by("procedure__slug").iterator(100):
        retired = ", retired" if version.procedure.retired_at else ""
        slug = _inline(version.procedure.slug)
        yield f"\n#### {_inline(version.title)} ({slug}, version {version.number}{retired})\n\n"
        if version.description:
            yield f"{_quoted(version.description)}\n"
        yield from (f"{number}. {_inline(step.text)}\n" for number, step in enumerate(version.steps, 1))


def _slots(part: Selection) -> Iterator[str]:
    for slot in part.records(spec.SLOT):
        whose = "" if slot["owner"] == part.actor.principal.handle else f" of {_inline(slot['owner'])}"
        yield f"- {slot['kind']}{whose}: {_inline(slot['content'])}\n"


def _inline(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _quoted(text: str) -> str:
    return "".join(f"> {_inline(line)}".rstrip() + "\n" for line in text.splitlines())


def _time(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"
