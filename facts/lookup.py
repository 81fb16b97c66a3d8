"""Lookup: from the ids, names and dates in a request to the facts that the caller may see."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.access import Actor
from core.errors import Conflict, NotFound
from core.ids import find_by_id, missing
from core.text import shorten
from facts.models import Fact, Name
from facts.models.timelines import FactQuerySet
from facts.names import key_digest, name_digest, synonym_digests

# Each timeline from its oldest value to its newest.
BY_TIMELINE = ("slot_id", "valid_from")
SCOPES_LISTED = 10


def read_facts(
    actor: Actor,
    scopes: Sequence[str] | None = None,
    *,
    entity: str | None = None,
    key: str | None = None,
    category: str | None = None,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
    history: bool = False,
) -> FactQuerySet:
    """Values and relations alike. `known_at` alone gives what counted as current at that moment."""
    facts = Fact.objects.read_by(actor, scopes, field="scope").known(known_at)
    if as_of or not history:
        facts = facts.holding(as_of or known_at or timezone.now())
    if entity:
        facts = facts.filter(slot__entity__in=entities_called(actor, entity))
    if key:
        facts = _with_key(facts, key)
    return facts.filter(category__iexact=category.strip()) if category else facts


def _with_key(facts: FactQuerySet, key: str) -> FactQuerySet:
    """An entity that has nothing under the key itself answers with its synonyms."""
    exact = Q(slot__key_digest=key_digest(key))
    if not (synonyms := synonym_digests(key)):
        return facts.filter(exact)
    has_exact = Exists(facts.values_only().filter(exact, slot__entity=OuterRef("slot__entity")))
    return facts.filter(exact | Q(~has_exact, slot__key_digest__in=synonyms, slot__object=None))


def entities_called(actor: Actor, name: str) -> QuerySet[Name, int]:
    """The ids of the team's entities with this name or alias, to narrow down records that the actor may see."""
    return Name.objects.filter(team=actor.team, digest=name_digest(name)).values_list("entity", flat=True)


def look_up(
    actor: Actor,
    entity: str,
    key: str,
    scopes: Sequence[str] | None = None,
    *,
    as_of: datetime | None = None,
    known_at: datetime | None = None,
) -> Fact:
    """The one value of an entity's key. Where several scopes hold one, the actor's own."""
    facts = read_facts(actor, scopes, entity=entity, key=key, as_of=as_of, known_at=known_at).values_only()
    if (exact := facts.filter(slot__key_digest=key_digest(key))).exists():
        facts = exact
    # Of two synonyms in one scope, the later value.
    facts = facts.order_by("scope__name", "-valid_from").distinct("scope__name")
    if own := facts.filter(scope__name=actor.principal.handle).first():
        return own
    found = list(facts.select_related("scope")[:SCOPES_LISTED])
    if not found:
        raise NotFound(f"'{shorten(entity, 60)}' has no value for '{shorten(key, 60)}' that you may see.")
    if len(found) > 1:
        names = [fact.scope.name for fact in found]
        why = f"Several scopes hold a value: {', '.join(names)}. Say which with `scope`."
        raise Conflict(why, code="ambiguous_scope", fields={"scope": [why]}, scopes=names)
    return found[0]


def find_fact(actor: Actor, id: str, *, is_relation: bool = False) -> Fact:
    """As it is known now, whether or not it still holds."""
    noun = "relation" if is_relation else "fact"
    facts = Fact.objects.visible_to(actor).known().filter(slot__object__isnull=not is_relation)
    return find_by_id(facts.select_related("scope", "slot"), id, missing(id, noun))


def last_known(actor: Actor, uid: str) -> Fact:
    """For the answer to a write, which stands even if the fact has been taken back since."""
    if fact := Fact.objects.visible_to(actor).filter(uid=uid).order_by("pk").last():
        return fact
    raise missing(uid, "fact")
