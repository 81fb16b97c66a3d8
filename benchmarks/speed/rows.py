"""Copying one block of memories straight into the tables, as the product would have left them after sleep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from django.db import connections, models, transaction

from benchmarks.speed.plan import RARE_TAG
from benchmarks.speed.texts import Text
from core.database import execute
from memories import archive, emotion, keyword_index
from memories.models import Memory, Usage
from memories.vectors.chunks import Embedded, write_chunks


@dataclass(frozen=True)
class Block:
    # The ids of the team, the scope and the author.
    owners: dict[str, int]
    model_id: int
    first_id: int
    texts: list[Text]
    vectors: np.ndarray
    rare_every: int
    now: datetime
    # Instead of the one scope: each memory's, by its id.
    scope_ids: Mapping[int, int] | None = None


@transaction.atomic
def load(block: Block) -> None:
    # The foreign keys hold by construction, and checking them would cost as much as the rows.
    execute("SET LOCAL session_replication_role = replica")
    execute("SET LOCAL synchronous_commit = off")
    memories, usages = [], []
    for pk, text in enumerate(block.texts, block.first_id):
        memory = _memory(block, pk, text)
        fades_at = archive.first_check_at(memory)
        if fades_at and fades_at <= block.now:
            memory.state, fades_at = Memory.State.ARCHIVED, None
        memories.append(memory)
        usages.append(Usage(memory_id=pk, team_id=memory.team_id, check_at=fades_at))
    _copy(memories)
    _copy(usages)
    vectors = {memory.uid: vector[None] for memory, vector in zip(memories, block.vectors, strict=True)}
    write_chunks(memories, Embedded(block.model_id, vectors))
    keyword_index.add_postings([memory.pk for memory in memories])


def _memory(block: Block, pk: int, text: Text) -> Memory:
    memory = Memory(
        id=pk,
        type=text.type,
        content=text.content,
        speaker=text.speaker,
        session=text.session,
        tags=text.tags if pk % block.rare_every else [*text.tags, RARE_TAG],
        occurred_at=text.occurred_at,
        created_at=text.occurred_at,
        updated_at=text.occurred_at,
        **block.owners | ({"scope_id": block.scope_ids[pk]} if block.scope_ids else {}),
    )
    keyword_index.analyse(memory, ZoneInfo("UTC"))
    emotion.fill(memory)
    return memory


def _copy(rows: Sequence[models.Model]) -> None:
    connection, meta = connections["default"], rows[0]._meta
    fields: list[Any] = [field for field in meta.concrete_fields if not getattr(field, "generated", False)]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    with connection.cursor() as cursor, cursor.copy(f"COPY {meta.db_table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row([field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields])
