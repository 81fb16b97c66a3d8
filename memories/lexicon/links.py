"""The stored links: listing, adding, pinning and removing them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.database import look_up
from core.errors import Invalid, NotFound
from core.ids import find_by_id
from memories.lexicon.associations import LEAST_SUPPORT, LIFETIME, faded
from memories.lexicon.phrases import ADDED_WORDS, Phrase, key_of, pair_key_of, phrase_of
from memories.models import LIVE_STATES, Association, AssociationSource, Memory

Kind = Association.Kind
MOST_CHOSEN = 24


@dataclass
class ManualLinks:
    """What people have said of some phrases."""

    # Scope, the phrase's key, and both sides as typed with that phrase first.
    chosen: list[tuple[int, str, str, str]] = field(default_factory=list)
    # By scope and the phrase's key: the keys that must not go with it.
    removed: defaultdict[tuple[int, str], set[str]] = field(default_factory=lambda: defaultdict(set))


def read_choices(team_id: int, scope_ids: Sequence[int], keys: Collection[str]) -> ManualLinks:
    rows = look_up(
        """
        SELECT scope_id, kind, term_key, related_key, term, related FROM memories_association
        WHERE team_id = %(team)s AND scope_id = ANY(%(scopes)s::int[]) AND NOT (kind = 'learned')
            AND (term_key = ANY(%(keys)s::text[]) OR related_key = ANY(%(keys)s::text[]))
        ORDER BY id DESC
        """,
        {"team": team_id, "scopes": list(scope_ids), "keys": list(keys)},
    )
    choices = ManualLinks()
    for scope_id, kind, term_key, related_key, term, related in rows:
        for key, other_key, typed in [
            (term_key, related_key, (term, related)),
            (related_key, term_key, (related, term)),
        ]:
            if kind == Kind.REMOVED:
                choices.removed[scope_id, key].add(other_key)
            elif key in keys and len(choices.chosen) < MOST_CHOSEN:
                choices.chosen.append((scope_id, key, *typed))
    return choices


def standing(links: QuerySet[Association]) -> QuerySet[Any]:
    """Those that hold now."""
    return _with_support(links).filter(_holds())


def _holds() -> Q:
    taught = Q(kind=Kind.LEARNED, support__gte=LEAST_SUPPORT, last_used_at__gt=timezone.now() - LIFETIME)
    return taught | Q(kind__in=[Kind.PINNED, Kind.ADDED])


def _with_support(links: QuerySet[Association]) -> QuerySet[Any]:
    sources = AssociationSource.objects.filter(
        association=OuterRef("pk"),
        memory__scope=OuterRef("scope"),
        memory__state__in=LIVE_STATES,
        memory__revision=F("revision"),
    ).values("association")
    used_at = Max(Greatest("memory__created_at", "memory__usage__last_recalled_at"))
    return links.select_related("scope").annotate(
        support=Coalesce(Subquery(sources.annotate(n=Count("pk")).values("n")), 0),
        last_used_at=Subquery(sources.annotate(at=used_at).values("at")),
    )


def list_links(actor: Actor, scopes: Sequence[str] | None, term: str | None, kinds: Sequence[str]) -> QuerySet[Any]:
    """Blocked pairs come only where `kinds` asks for them."""
    links = Association.objects.read_by(actor, scopes, field="scope")
    if term:
        key = key_of(_side("term", term))
        links = links.filter(Q(term_key=key) | Q(related_key=key))
    if not kinds:
        return standing(links)
    # A pair whose words were erased stays blocked, but there is nothing to show.
    return _with_support(links.filter(kind__in=kinds)).filter(_holds() | (Q(kind=Kind.REMOVED) & ~Q(term="")))


def list_blocked(actor: Actor, scopes: Sequence[str] | None) -> QuerySet[Association]:
    return Association.objects.read_by(actor, scopes, field="scope").filter(kind=Kind.REMOVED).select_related("scope")


def find_link(actor: Actor, id: str, *, ended_too: bool = False) -> Association:
    links = (_with_support if ended_too else standing)(Association.objects.visible_to(actor))
    return find_by_id(links, id, NotFound("There is no such link that you may see. It may have faded or been removed."))


def strength_now(link: Any) -> float:
    """After fading, for a link from `list_links` or `find_link`."""
    if link.kind != Kind.LEARNED:
        return 0.0 if link.kind == Kind.REMOVED else 1.0
    return round(faded(link.strength, link.last_used_at, timezone.now()), 3) if link.last_used_at else 0.0


def evidence(link: Association) -> QuerySet[Memory]:
    """The memories that its `support` counts."""
    cited = link.sources.filter(memory__revision=F("revision")).values("memory")
    return Memory.objects.live().for_display().filter(scope=link.scope_id, pk__in=cited)


def keys_of(term: Phrase, related: Phrase) -> dict[str, str]:
    return {"term_key": key_of(term), "related_key": key_of(related), "pair_key": pair_key_of(term, related)}


def add_link(actor: Actor, scope: Scope, term: str, related: str) -> Association:
    """It takes the place of a learned or removed link between the same two."""
    return _decide(actor, scope, term, related, Kind.ADDED)


def remove_link(actor: Actor, scope: Scope, term: str, related: str) -> Association:
    """Also one that is not stored yet. It is never learned again."""
    return _decide(actor, scope, term, related, Kind.REMOVED)


@transaction.atomic
def unblock(actor: Actor, scope: Scope, term: str, related: str) -> None:
    """The two may be learned again."""
    if scope.pk:
        actor.require(Level.WRITE, scope)
    open_scopes([scope])
    pair_key = pair_key_of(_side("term", term), _side("related", related))
    link = Association.objects.filter(team=actor.team, scope=scope, pair_key=pair_key, kind=Kind.REMOVED).first()
    if link is None:
        raise NotFound(f"These two are not blocked in {scope.name}. Check their spelling, and the scope.")
    audit.record(actor, "lexicon.unblock", scope=scope.name, link=str(link.uid))
    link.delete()


@transaction.atomic
def move_link(actor: Actor, link: Association, destination: Scope) -> None:
    """For one that was added by hand."""
    actor.require(Level.WRITE, link.scope)
    open_scopes([link.scope, destination])
    add_link(actor, destination, link.term, link.related)
    link.delete()


@transaction.atomic
def pin_link(actor: Actor, id: str, *, pinned: bool) -> Association:
    scope = find_link(actor, id).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # Sleep may have dropped it before the lock was ours.
    link = find_link(actor, id)
    if link.kind == Kind.ADDED and not pinned:
        raise Invalid.field("pinned", "An added link has no memories to fall back on. Remove it instead.")
    if link.kind != Kind.ADDED:
        link.kind = Kind.PINNED if pinned else Kind.LEARNED
        link.save(update_fields=["kind"])
        audit.record(actor, "lexicon.pin" if pinned else "lexicon.unpin", scope=scope.name, link=str(link.uid))
    return link


@transaction.atomic
def _decide(actor: Actor, scope: Scope, term: str, related: str, kind: str) -> Association:
    keys = keys_of(_side("term", term), _side("related", related))
    if keys["term_key"] == keys["related_key"]:
        raise Invalid.field("related", "Recall already takes these two for the same.")
    if scope.pk:
        actor.require(Level.WRITE, scope)
    open_scopes([scope])
    shown = {"term": term.strip(), "related": related.strip()}
    link, _ = Association.objects.update_or_create(
        team=actor.team, scope=scope, pair_key=keys["pair_key"], defaults={"kind": kind, "strength": 1, **keys, **shown}
    )
    # A blocked pair keeps them, so that erasing one of those memories finds its words.
    if kind == Kind.ADDED:
        link.sources.all().delete()
    audit.record(actor, "lexicon.add" if kind == Kind.ADDED else "lexicon.remove", scope=scope.name, link=str(link.uid))
    return link


def _side(name: str, text: str) -> Phrase:
    if not 1 <= len(phrase := phrase_of(text)) <= ADDED_WORDS:
        raise Invalid.field(name, f"Give 1 to {ADDED_WORDS} words, not counting ones such as 'the'.")
    return phrase
