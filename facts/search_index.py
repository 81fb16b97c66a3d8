"""The search index of facts. Writers do nothing for it: searches and a schedule catch up."""

import re
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.access import lock_scope
from accounts.models import Scope
from core.database import execute
from core.postgres import replicas
from core.text import shorten
from facts.models import Entity, Fact, Name, SearchEntry
from facts.names import name_digest, synonyms
from language import secrets
from language.masking import masking
from language.terms import count_terms
from memories.vectors import Encoder, literal

# A long value is embedded by its opening, and found by its words beyond that.
PASSAGE_CHARS = 600
# In one transaction, for which the scope's writers wait.
FACTS_AT_ONCE = 100

_VAGUE = count_terms("current place date number line time").keys()
_SAME_VALUE = {"slot": OuterRef("slot"), "value_digest": OuterRef("value_digest"), "category": OuterRef("category")}


def whole_term(text: str) -> str:
    """A term for a name, key or value as a whole, which finds even one that is all stop words, such as "IT"."""
    return f"={name_digest(text)[:12]}"


def lacking_words(facts: QuerySet[Fact]) -> QuerySet[Fact]:
    fresh = SearchEntry.objects.filter(terms__isnull=False, secrets_version=secrets.VERSION)
    return facts.filter(~Exists(fresh.filter(**_SAME_VALUE)))


def lacking_vectors(encoder: Encoder, facts: QuerySet[Fact] | None = None) -> QuerySet[SearchEntry]:
    entries = SearchEntry.objects.exclude(model_id=encoder.model.pk)
    return entries if facts is None else entries.filter(Exists(facts.filter(**_SAME_VALUE)))


def index_words(facts: QuerySet[Fact], most: int) -> bool:
    """Make the entries that these facts lack, newest first. Whether there may be more."""
    # Sorted here, since with an order Postgres would probe fact by fact in the hope of stopping early.
    waiting = sorted(lacking_words(facts).order_by().values_list("pk", "scope"), reverse=True)
    by_scope = defaultdict(list)
    if waiting:
        replicas.leave()
    for fact_id, scope_id in waiting[:most]:
        by_scope[scope_id].append(fact_id)
    for scope_id, fact_ids in by_scope.items():
        for start in range(0, len(fact_ids), FACTS_AT_ONCE):
            _write_entries(scope_id, fact_ids[start : start + FACTS_AT_ONCE])
    return len(waiting) > most


def index_vectors(encoder: Encoder, passages: Sequence[tuple[int, str]]) -> None:
    """Each passage comes with the id of its entry. One that went in the meantime is passed over."""
    if not passages:
        return
    replicas.leave()
    vectors = encoder.embedder.embed_passages([passage for _, passage in passages])
    execute(
        """
        UPDATE facts_searchentry e SET vector = new.vector::halfvec, model_id = %(model)s
        FROM unnest(%(ids)s::bigint[], %(vectors)s::text[]) AS new (id, vector)
        WHERE e.id = new.id
            AND e.id IN (SELECT id FROM facts_searchentry WHERE id = ANY(%(ids)s::bigint[]) FOR UPDATE SKIP LOCKED)
        """,
        {"model": encoder.model.pk, "ids": [pk for pk, _ in passages], "vectors": [literal(v) for v in vectors]},
    )


def names_changed(entity: Entity) -> None:
    """Call this with the scope locked. The vectors stay, since they are made of the entity's own name alone."""
    SearchEntry.objects.filter(Q(slot__entity=entity) | Q(slot__object=entity)).update(terms=None)


@transaction.atomic
@masking()
def _write_entries(scope_id: int, fact_ids: list[int]) -> None:
    # Without the writers' turn, an entry could bring back the words of a fact that is just being erased.
    lock_scope(Scope(pk=scope_id))
    facts = list(Fact.objects.filter(pk__in=fact_ids).select_related("slot__entity", "slot__object"))
    ends = {end for fact in facts for end in (fact.slot.entity_id, fact.slot.object_id) if end}
    names: dict[int | None, list[str]] = defaultdict(list)
    for name in Name.objects.filter(entity__in=ends):
        names[name.entity_id].append(name.text)
    rows = {}
    for fact in facts:
        slot = fact.slot
        texts = [*names[slot.entity_id], *names[slot.object_id], slot.key, fact.value, fact.category]
        terms = {term for text in texts if text for term in (*count_terms(text), whole_term(text))}
        # "Place" and "current" would find every key.
        terms |= {term for wording in synonyms(slot.key) for term in count_terms(wording)} - _VAGUE
        # No term holds a space.
        rows[slot.pk, fact.value_digest, fact.category] = (fact.team_id, " ".join(terms), _passage(fact))
    if rows:
        execute(
            """
            INSERT INTO facts_searchentry AS e
                (scope_id, secrets_version, slot_id, value_digest, category, team_id, terms, passage)
            SELECT %s, %s, slot, digest, category, team, string_to_array(terms, ' '), passage
            FROM unnest(%s::bigint[], %s::text[], %s::text[], %s::bigint[], %s::text[], %s::text[])
                AS new (slot, digest, category, team, terms, passage)
            ON CONFLICT (slot_id, value_digest, md5(category)) DO UPDATE SET
                terms = excluded.terms, passage = excluded.passage, secrets_version = excluded.secrets_version,
                model_id = CASE WHEN e.passage = excluded.passage THEN e.model_id END,
                vector = CASE WHEN e.passage = excluded.passage THEN e.vector END
            """,
            [scope_id, secrets.VERSION, *map(list, zip(*(key + row for key, row in rows.items()), strict=True))],
        )


def _passage(fact: Fact) -> str:
    slot = fact.slot
    key = re.sub(r"[_-]+", " ", slot.key)
    said = f"{key} {slot.object.name}." if slot.object else f"{key}: {fact.value}"
    return shorten(f"{slot.entity.name} {said}", PASSAGE_CHARS)
