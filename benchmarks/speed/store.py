"""Building a data folder with the server down, and putting it at rest before each run."""

import itertools
import multiprocessing
import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import django
from django.db import transaction
from django.utils import timezone
from django_q.models import Schedule

from accounts import keys
from accounts.access import Actor, open_scopes
from accounts.teams import ensure_agent, ensure_team
from benchmarks.speed import indexes, rows
from benchmarks.speed.plan import RARE_COUNT, Plan
from benchmarks.speed.texts import Material
from benchmarks.speed.vectors import Mixer
from brainkeep.server import first_run
from brainkeep.server.home import read_state, update_state
from core.database import execute
from inference import embedding
from memories import archive
from memories.models import LexiconProgress, Memory, ReflectionProgress, StageProgress, Unconsolidated, Usage
from memories.vectors import adopt_configured_model
from memories.vectors.current import Encoder, current_encoder
from sleep.stages import STAGES

BLOCK_ROWS = 2_500
STATE, KEY = "store.json", "key"


def material_of(plan: Plan) -> Material:
    return Material(plan.source, datetime.fromisoformat(read_state(plan.folder / STATE)["until"]))


def prepare(plan: Plan) -> None:
    state = plan.folder / STATE
    if not read_state(state).get("built"):
        began = time.monotonic()
        update_state(state, until=read_state(state).get("until") or timezone.now().isoformat())
        _build(plan)
        update_state(state, built=True)
        print(f"Built {plan.folder} in {time.monotonic() - began:.0f} s.", flush=True)
    _forget_uses()
    # The hourly and daily tasks would otherwise all start with the server.
    Schedule.objects.filter(minutes__gte=60).update(next_run=timezone.now() + timedelta(days=1))


def mark_slept() -> None:
    """As if every stage of sleep had read all that is stored."""
    for model in (Unconsolidated, LexiconProgress, ReflectionProgress, StageProgress):
        model._base_manager.all().delete()
    last = """
        FROM accounts_scope s, LATERAL (SELECT max(id + 0) FROM memories_memory WHERE scope_id = s.id) last (id)
        WHERE last.id IS NOT NULL
    """
    execute(
        "INSERT INTO memories_lexiconprogress (team_id, scope_id, memory_id, changed_at)"
        f" SELECT team_id, s.id, last.id, now() {last};"
        "INSERT INTO memories_reflectionprogress (team_id, scope_id, read_up_to)"
        f" SELECT team_id, s.id, last.id {last}"
    )
    for cursor in filter(None, (stage.cursor for stage in STAGES)):
        execute(
            "INSERT INTO memories_stageprogress (team_id, scope_id, read_up_to, settled_for, changed, stage, version)"
            f" SELECT team_id, s.id, last.id, last_write_at, '{{}}', %s, %s {last}",
            [cursor.stage, cursor.version],
        )


def _forget_uses() -> None:
    """Undo what earlier runs reinforced, so that each run starts alike."""
    unused = {"count": 0, "recent": [], "recall_count": 0, "last_recalled_at": None}
    used = Usage.objects.filter(count__gt=0).update(check_at=timezone.now(), **unused)
    while archive.follow_settings() or archive.refresh_slice():
        pass
    if used:
        execute("VACUUM (INDEX_CLEANUP ON) memories_memory, memories_usage")


def _build(plan: Plan) -> None:
    actor = first_actor(plan.folder / KEY)
    embedding.prepare(adopt_configured_model(), print)
    encoder = current_encoder()
    while archive.follow_settings():
        pass
    indexes.drop()
    began, cores = time.monotonic(), os.cpu_count() or 1
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), initializer=django.setup) as pool:
        waiting: deque[Future[None]] = deque()
        for block in _missing_blocks(plan, actor, encoder):
            waiting.append(pool.submit(rows.load, block))
            if len(waiting) > 2 * cores:
                waiting.popleft().result()
        for future in waiting:
            future.result()
    execute("SELECT setval(pg_get_serial_sequence('memories_memory', 'id'), max(id)) FROM memories_memory")
    print(f"Loaded {sum(plan.scopes.values()):,} memories in {time.monotonic() - began:.0f} s. Indexing.", flush=True)
    indexes.restore()
    mark_slept()
    execute("VACUUM ANALYZE")
    execute("CHECKPOINT")


def first_actor(key_file: Path) -> Actor:
    first_run.set_up()
    if not key_file.exists():
        agent = ensure_agent(ensure_team(first_run.TEAM), first_run.AGENT)
        secret = keys.issue_key(agent, label="speed benchmark").secret
        key_file.touch(mode=0o600)
        key_file.write_text(secret)
    return keys.authenticate(key_file.read_text())


def _missing_blocks(plan: Plan, actor: Actor, encoder: Encoder) -> Iterator[rows.Block]:
    material = material_of(plan)
    mixer = Mixer(material, encoder.embedder, max(plan.scopes.values()), plan.folder.parent)
    next_id = 1
    for name, size in plan.scopes.items():
        scope = actor.scope_to_write(name)
        with transaction.atomic():
            open_scopes([scope])
        owners = {"team_id": actor.team.pk, "scope_id": scope.pk, "author_id": actor.principal.pk}
        stream, rare_every = material.texts(size, seed=name.removeprefix("./")), max(size // RARE_COUNT, 1)
        for start in range(0, size, BLOCK_ROWS):
            texts = list(itertools.islice(stream, min(BLOCK_ROWS, size - start)))
            if not Memory.objects.filter(pk=next_id).exists():
                vectors = mixer.mix(texts, seed=size + start)
                yield rows.Block(owners, encoder.model.pk, next_id, texts, vectors, rare_every, material.until)
            next_id += len(texts)
