"""The lexicon's links with their evidence, and hints for some terms."""

from typing import Any

from django.db.models import Case, Count, F, IntegerField, Q, QuerySet, When
from django.db.models.functions import Cast, Round
from django.http import HttpResponse
from django.urls import path

from core import limits
from dashboard.audiences import audience_of
from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.views import ActionResult, Undo, action, page
from memories.filters import NEWEST_FIRST
from memories.hints import DEFAULT_HINTS, find_hints
from memories.lexicon import links
from memories.lexicon.links import Kind
from memories.lexicon.serializers import LexiconPairSerializer, LexiconPinSerializer
from memories.models import Association
from memories.serializers import HintsWantedSerializer
from web.fields import Choice, Input, Text
from web.validation import validate

KINDS = [Kind.LEARNED.value, Kind.PINNED.value, Kind.ADDED.value]
MEMORIES_CITED = 50


class LinkFilters(Input):
    q = Text(limits.NAME_CHARS, required=False, allow_blank=True)
    kind = Choice(KINDS, required=False)


class HintTermsQuery(Input):
    terms = Text(limits.QUERY_CHARS, default="", allow_blank=True)
    context = Text(limits.QUERY_CHARS, default="", allow_blank=True)  # type: ignore[assignment]
    n = HintsWantedSerializer._declared_fields["n"]


@page
def lexicon(visit: PageRequest) -> HttpResponse:
    wanted = visit.query(LinkFilters)
    rows = links.list_links(visit.actor, visit.scopes, None, [wanted["kind"]] if "kind" in wanted else ())
    blocked = links.list_blocked(visit.actor, visit.scopes)
    if text := wanted.get("q", "").strip():
        holds_text = Q(term__icontains=text) | Q(related__icontains=text)
        rows, blocked = rows.filter(holds_text), blocked.filter(holds_text)
    # Strengths that the page shows as equal are equal. A link made by hand needs no evidence to come first.
    shown_strength = Cast(Round(F("strength") * 100), IntegerField())
    rows = rows.annotate(rank=shown_strength, by_hand=Case(When(kind=Kind.LEARNED, then=0), default=1))
    listing = visit.page(rows, ["-rank", "-by_hand", "-support", "-id"])
    shown = [(link, links.strength_now(link)) for link in listing.rows]
    blocks = {} if "kind" in wanted else _blocks(blocked)
    return visit.render("lexicon/links.html", listing=listing, shown=shown, wanted=wanted, kinds=KINDS, **blocks)


def _blocks(blocked: QuerySet[Association]) -> dict[str, Any]:
    counts = blocked.aggregate(blocked_count=Count("pk"), wordless=Count("pk", filter=Q(term="")))
    latest = list(blocked.exclude(term="").order_by("-pk")[:PAGE_ROWS])
    return counts | {"blocked": latest, "unlisted": counts["blocked_count"] - counts["wordless"] - len(latest)}


@page
def evidence(visit: PageRequest, id: str) -> HttpResponse:
    link = links.find_link(visit.actor, id)
    memories = links.evidence(link).order_by(*NEWEST_FIRST)[:MEMORIES_CITED]
    return visit.render("lexicon/evidence.html", pair=link, memories=list(memories))


@page
def pair_form(visit: PageRequest, blocking: bool) -> HttpResponse:
    return visit.render("lexicon/pair.html", blocking=blocking)


@action
def add(visit: PageRequest) -> ActionResult:
    pair = visit.form(LexiconPairSerializer)
    link = links.add_link(visit.actor, visit.actor.scope_to_write(pair.get("scope")), pair["term"], pair["related"])
    return ActionResult(f"Linked. {audience_of(visit.actor, link.scope).words}")


@action
def block(visit: PageRequest) -> ActionResult:
    pair = visit.form(LexiconPairSerializer)
    links.remove_link(visit.actor, visit.actor.scope_to_write(pair.get("scope")), pair["term"], pair["related"])
    return ActionResult("These two will not be linked.")


@action
def unblock(visit: PageRequest) -> ActionResult:
    pair = visit.form(LexiconPairSerializer)
    links.unblock(visit.actor, visit.actor.scope_to_write(pair.get("scope")), pair["term"], pair["related"])
    return ActionResult("Unblocked. These two may be linked again.", undo=Undo(visit.url("lexicon-block"), pair))


@action
def pin(visit: PageRequest, id: str) -> ActionResult:
    pinned = visit.form(LexiconPinSerializer)["pinned"]
    links.pin_link(visit.actor, id, pinned=pinned)
    return ActionResult("Pinned. It will not fade." if pinned else "Unpinned. It lasts as long as its memories do.")


@action
def remove(visit: PageRequest, id: str) -> ActionResult:
    link = links.find_link(visit.actor, id)
    links.remove_link(visit.actor, link.scope, link.term, link.related)
    # A learned link would come back as an added one, without its memories, so only an added one has an undo.
    again = Undo(visit.url("lexicon-add"), {"term": link.term, "related": link.related, "scope": link.scope.name})
    return ActionResult("Removed.", undo=again if link.kind == Kind.ADDED else None)


@page
def hints(visit: PageRequest) -> HttpResponse:
    typed = visit.query(HintTermsQuery)
    terms = [term.strip() for term in typed["terms"].split(",") if term.strip()]
    found = None
    if terms or typed["context"].strip():
        wanted = validate(HintsWantedSerializer, typed | {"terms": terms}, visit.team.zone)
        found = find_hints(visit.actor, **wanted, scopes=visit.scopes)
    sizes = sorted({DEFAULT_HINTS, 20, limits.HINTS, typed["n"]})
    return visit.render("lexicon/hints.html", typed=typed, found=found, sizes=sizes)


urlpatterns = [
    path("lexicon", lexicon, name="lexicon"),
    path("lexicon/hints", hints, name="lexicon-hints"),
    path("lexicon/new", pair_form, {"blocking": False}, name="lexicon-add-form"),
    path("lexicon/add", add, name="lexicon-add"),
    path("lexicon/new-block", pair_form, {"blocking": True}, name="lexicon-block-form"),
    path("lexicon/block", block, name="lexicon-block"),
    path("lexicon/unblock", unblock, name="lexicon-unblock"),
    path("lexicon/links/<str:id>", evidence, name="lexicon-evidence"),
    path("lexicon/links/<str:id>/pin", pin, name="lexicon-pin"),
    path("lexicon/links/<str:id>/remove", remove, name="lexicon-remove"),
]
