"""The audit log, for admins."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, Q, Value
from django.http import HttpResponse

from accounts.models import AuditEvent
from dashboard.pages.settings.audit_labels import SCOPE_IDS, sentence
from dashboard.views import page
from dashboard.visit import PageRequest
from facts.models import Assertion, Entity, Fact
from language.masking import masked
from memories.models import Memory
from procedures.models import Procedure
from web.fields import Choice, Input, Moment, Text

SUBJECTS = {
    "access": ("team", "agent", "member", "user", "invitation", "key", "grant", "llm"),
    "scopes": ("scope",),
    "imports_and_exports": ("import", "export"),
    "memories": ("memory", "subject", "discard", "working", "sourceweight"),
    "facts": ("fact", "relation", "entity"),
    "procedures": ("procedure",),
    "upkeep": ("maintenance", "lexicon", "reflection"),
}
TITLE_CHARS = 120
SUGGESTED_NAMES = 200
# The details that name a record, the most telling first, with its model, its page, and the page's id and title.
_RECORDS: list[tuple[tuple[str, ...], Any, str, str, str]] = [
    (("memory", "first"), Memory, "memory", "uid", "content"),
    (("procedure",), Procedure, "procedure", "uid", "slug"),
    (("into", "entity"), Entity, "entity", "uid", "name"),
    (("fact",), Fact, "entity", "slot__entity__uid", "slot__entity__name"),
    (("assertion",), Assertion, "entity", "slot__entity__uid", "slot__entity__name"),
]


class AuditFilters(Input):
    who = Text(200, required=False, allow_blank=True)
    about = Choice(list(SUBJECTS), required=False)
    since = Moment(required=False)
    until = Moment(end_of_day=True, required=False)


@page
def audit(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    asked = visit.query(AuditFilters)
    events = AuditEvent.objects.filter(team=visit.team)
    if who := asked.get("who", "").strip():
        events = events.filter(Q(who__icontains=who) | Q(key_prefix=who))
    if about := asked.get("about"):
        events = events.filter(Q(*(("action__startswith", each) for each in SUBJECTS[about]), _connector=Q.OR))
    for name, lookup in (("since", "at__gte"), ("until", "at__lte")):
        if name in asked:
            events = events.filter(**{lookup: asked[name]})
    listing = visit.page(events, ["-id"])
    scope_ids = {event.details.get(name) for event in listing.rows for name in SCOPE_IDS} - {None}
    scope_names = dict(visit.actor.scopes().filter(pk__in=scope_ids).values_list("pk", "name"))
    links = _links(visit, listing.rows)
    return visit.render(
        "settings/audit.html",
        listing=listing,
        rows=[(event, sentence(event, scope_names), links.get(event.pk)) for event in listing.rows],
        subjects=SUBJECTS,
        principals=visit.team.principals.all()[:SUGGESTED_NAMES],
    )


def _links(visit: PageRequest, events: Sequence[AuditEvent]) -> dict[int, tuple[str, str]]:
    """By event, the address and title of its record. The log holds no content, so an erased record has neither."""
    links = {e.pk: (visit.url("data", job=e.details["job"]), "Its report") for e in events if e.action == "import"}
    for names, model, route, page_id, title in _RECORDS:
        wanted = {event.pk: event.details[name] for event in events for name in names[::-1] if name in event.details}
        records = model.objects.visible_to(visit.actor).filter(uid__in=wanted.values())
        named_by = F("title") if model is Memory else Value("")
        found = {
            str(uid): (visit.url(route, target), masked(text, name)[:TITLE_CHARS])
            for uid, target, text, name in records.values_list("uid", page_id, title, named_by)
        }
        links = {pk: found[uid] for pk, uid in wanted.items() if uid in found} | links
    return links
