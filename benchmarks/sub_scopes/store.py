"""Loading the sub-scopes directly, as they would be a month after their last write: a few turns and a fact in each."""

import itertools
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone
from django_q.models import Schedule

from accounts.access import Actor
from accounts.models import Scope
from benchmarks.speed import indexes, rows, store
from benchmarks.speed.plan import Plan
from benchmarks.speed.texts import Text
from benchmarks.sub_scopes.stages import SUB_SCOPES
from brainkeep.server.home import read_state, update_state
from core.database import execute
from facts import search_index
from facts.models import Assertion, Entity, Name, SearchEntry, Slot
from facts.names import key_digest, name_digest, value_digest
from facts.rebuild import rebuild
from inference import embedding
from language import secrets
from language.terms import count_terms
from memories import archive
from memories.vectors import adopt_configured_model
from memories.vectors.current import current_encoder

TURNS = 4
REAL_VECTORS = 40
QUIET_FOR = timedelta(days=30)
KEY, VALUES = "city", ("Lisbon", "Oslo", "Accra", "Lima", "Hanoi")


def scope_name(number: int) -> str:
    return f"./customer-{number}"


def prepare(plan: Plan) -> None:
    state = plan.folder / store.STATE
    if not read_state(state).get("built"):
        update_state(state, until=timezone.now().isoformat())
        _build(plan)
        update_state(state, built=True)
    Schedule.objects.update(next_run=timezone.now() + timedelta(days=1))


def _build(plan: Plan) -> None:
    actor, size, material = store.first_actor(plan.folder / store.KEY), plan.scopes[SUB_SCOPES], store.material_of(plan)
    embedding.prepare(adopt_configured_model(), print)
    encoder = current_encoder()
    while archive.follow_settings():
        pass
    named = actor.writable_among([actor.one_scope_name(scope_name(number)) for number in range(size)])
    scopes = Scope.objects.bulk_create(named.values())
    Scope.objects.exclude(parent=None).update(last_write_at=material.until - QUIET_FOR)
    spoken = (text for text in material.texts(size * TURNS, "customers") if text.speaker)
    texts = list(itertools.islice(spoken, size * TURNS))
    vectors = _mixed(encoder.embedder.embed_passages([text.content for text in texts[:REAL_VECTORS]]), len(texts))
    owners = {"team_id": actor.team.pk, "author_id": actor.principal.pk}
    places = {row + 1: scopes[row // TURNS].pk for row in range(len(texts))}
    indexes.drop()
    for start in range(0, len(texts), store.BLOCK_ROWS):
        part = slice(start, start + store.BLOCK_ROWS)
        block = texts[part], vectors[part], len(texts), material.until, places
        rows.load(rows.Block(owners, encoder.model.pk, start + 1, *block))
    execute("SELECT setval(pg_get_serial_sequence('memories_memory', 'id'), max(id)) FROM memories_memory")
    indexes.restore()
    _add_facts(actor, scopes, texts[::TURNS])
    store.mark_slept()
    execute("VACUUM ANALYZE")


def _mixed(real: np.ndarray, count: int) -> np.ndarray:
    """Vectors that are spread as the real ones are."""
    centre = real.mean(axis=0)
    mixed = centre + np.random.default_rng(0).standard_normal((count, len(real))) @ (real - centre) / len(real) ** 0.5
    return (mixed / np.linalg.norm(mixed, axis=1, keepdims=True)).astype(np.float16)


@transaction.atomic
def _add_facts(actor: Actor, scopes: Sequence[Scope], texts: Sequence[Text]) -> None:
    """Where each scope's first speaker lives. It borrows the vector of a memory."""
    execute("SET LOCAL session_replication_role = replica")
    entities = Entity.objects.bulk_create(
        Entity(team=actor.team, scope=scope, name=text.speaker) for scope, text in zip(scopes, texts, strict=True)
    )
    Name.objects.bulk_create(
        Name(team=actor.team, scope=each.scope, entity=each, text=each.name, digest=name_digest(each.name))
        for each in entities
    )
    slots = Slot.objects.bulk_create(
        Slot(team=actor.team, scope=each.scope, entity=each, key=KEY, key_digest=key_digest(KEY)) for each in entities
    )
    assertions, entries = [], []
    for slot, text, value in zip(slots, texts, itertools.cycle(VALUES), strict=False):
        common = {"team": actor.team, "scope": slot.scope, "slot": slot, "value_digest": value_digest(value)}
        said = {"origin": Assertion.Origin.DIRECT, "author": actor.principal, "valid_from": text.occurred_at}
        assertions.append(Assertion(value=value, **said, **common))
        words = [text.speaker, KEY, value]
        terms = [*count_terms(" ".join(words)), *map(search_index.whole_term, words)]
        entries.append(SearchEntry(terms=terms, passage=" ".join(words), secrets_version=secrets.VERSION, **common))
    Assertion.objects.bulk_create(assertions)
    SearchEntry.objects.bulk_create(entries)
    execute("ANALYZE")
    rebuild([slot.pk for slot in slots])
    execute(
        "UPDATE facts_searchentry e SET (model_id, vector) ="
        " (SELECT model_id, vector FROM memories_chunk WHERE scope_id = e.scope_id LIMIT 1)"
    )
