"""Context in a scope that also holds many facts. They are put straight into the tables, with synthesised vectors."""

import itertools
import uuid

import numpy as np
from django.db import transaction

from accounts import keys
from benchmarks.speed import reads
from benchmarks.speed.bench import Bench
from benchmarks.speed.plan import BIG, Figures
from core.database import execute
from facts import search_index
from facts.models import Assertion, Entity, Fact, Name, SearchEntry, Slot
from facts.names import key_digest, name_digest, value_digest
from memories.vectors import literal

FACTS = 10_000
KEYS = ("city", "employer", "hobby", "pet", "favourite food", "car", "sport", "school", "instrument", "plan")
EMBEDDED = 200


def measure(bench: Bench) -> Figures:
    _load(bench)
    return reads.latency(bench, "context with facts", BIG, reads.ask_context)


@transaction.atomic
def _load(bench: Bench) -> None:
    actor, now = keys.authenticate(bench.key), bench.material.until
    place = {"team_id": actor.team.pk, "scope_id": bench.scope_id(BIG)}
    people = [name for pair in bench.material.pairs(250 * FACTS // len(KEYS)) for name in pair]
    entities = Entity.objects.bulk_create(Entity(name=name, **place) for name in people)
    Name.objects.bulk_create(Name(entity=e, text=e.name, digest=name_digest(e.name), **place) for e in entities)
    slots = Slot.objects.bulk_create(
        Slot(entity=entity, key=key, key_digest=key_digest(key), **place) for entity in entities for key in KEYS
    )
    values = (" ".join(sentence.split()[-3:]) for sentence in itertools.cycle(bench.material.sentences))
    said = [
        {"slot": slot, "value": value, "value_digest": value_digest(value), "valid_from": now, **place}
        for slot, value in zip(slots, values, strict=False)
    ]
    assertions = Assertion.objects.bulk_create(Assertion(origin="direct", author=actor.principal, **s) for s in said)
    Fact.objects.bulk_create(
        Fact(uid=uuid.uuid4(), known_from=now, confidence=0.9, permanent=False, assertion_ids=[assertion.pk], **each)
        for each, assertion in zip(said, assertions, strict=True)
    )
    execute("ANALYZE facts_fact, facts_slot, facts_entity, facts_name, facts_assertion")
    search_index.index_words(Fact.objects.all(), FACTS)
    ids, passages = zip(*SearchEntry.objects.order_by("pk").values_list("pk", "passage"), strict=True)
    real = bench.encoder.embedder.embed_passages(passages[:EMBEDDED])
    chance = np.random.default_rng(0)
    mixed = real[np.arange(len(ids)) % EMBEDDED] + 0.5 * real[chance.integers(EMBEDDED, size=len(ids))]
    execute(
        "UPDATE facts_searchentry e SET vector = new.vector::halfvec, model_id = %s"
        " FROM unnest(%s::bigint[], %s::text[]) new (id, vector) WHERE e.id = new.id",
        [bench.encoder.model.pk, list(ids), [literal(row / np.linalg.norm(row)) for row in mixed]],
    )
    execute("ANALYZE facts_searchentry")
