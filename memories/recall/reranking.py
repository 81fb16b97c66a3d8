"""The last stage, on request: a cross-encoder reads the query together with each of the best results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.conf import settings

from core import embedding
from core.database import fetch, release_connection
from core.text import shorten
from memories.models import Memory
from memories.recall import excerpts
from memories.recall.asking import Hit
from memories.recall.nearest import Probe
from memories.recall.query import Query
from memories.recall.ranking import signal
from memories.vectors.chunks import SPEAKER_CHARS, passages_of

# The value that it weighs is 1 for the pool's best, and falls in step with the model's logit, to 0 for what lies as far
# below that as an unrelated text lies below an answer.
RERANK_WEIGHT = 0.6
POOL = 30
# Enough to download and export the default model. After that, recall answers without it until it is ready.
WAIT_SECONDS = 60.0

# The time grows with the text that the model reads.
QUERY_CHARS = 400
TITLE_CHARS = 120
EXCERPT_CHARS = 700
# What was said just before tells what "it" is, or what "yes" answers. More than this drowns the turn itself.
CONTEXT_TURNS = 2
CONTEXT_CHARS = 120
# An excerpt with less than this share of the query's words gives way to the chunk that is nearest in meaning.
ENOUGH_WORDS = 0.5
# To find a chunk's text, its memory is cut up again. This bounds that work for one recall.
RECUT_CHARS = 200_000


def rerank(hits: Sequence[Hit], query: Query, probe: Probe | None) -> list[Hit]:
    """The hits, best first again. Raises ModelUnavailable.

    Those beyond the pool get nothing added, and as no score falls, they stay behind it in their order.
    """
    if not hits or query.is_only_about_days:
        return list(hits)
    passages = _passages([hit.memory for hit in hits[:POOL]], query, probe)
    release_connection()
    reranker = embedding.load_reranker(settings.RERANK_MODEL, wait_seconds=WAIT_SECONDS)
    logits = reranker.score([(_clipped(query.text), passage) for passage in passages])
    values = np.zeros(len(hits))
    values[:POOL] = np.clip(1 - (logits.max() - logits) / reranker.score_range, 0, 1)
    blended = [_blended(hit, value) for hit, value in zip(hits, values.tolist(), strict=True)]
    return sorted(blended, key=lambda hit: hit.score or 0, reverse=True)


def _blended(hit: Hit, value: float) -> Hit:
    added = signal(value, RERANK_WEIGHT)
    return replace(hit, score=round((hit.score or 0) + added.part, 6), signals=hit.signals | {"rerank": added})


def _clipped(text: str) -> str:
    """In a pasted page, the question stands at the start or at the end."""
    return text if len(text) <= QUERY_CHARS else f"{text[: QUERY_CHARS // 2]} … {text[-QUERY_CHARS // 2 :]}"


def _passages(memories: Sequence[Memory], query: Query, probe: Probe | None) -> list[str]:
    before, parts = _said_before(memories), _excerpts(memories, query, probe)
    passages = []
    for memory in memories:
        title = f"{shorten(memory.title, TITLE_CHARS)}. " if memory.title else ""
        # Measured: the context helps more behind the turn than in front of it.
        context = f" (after: {before[memory.pk]})" if memory.pk in before else ""
        passages.append(_lead(memory.speaker) + title + parts.get(memory.pk, memory.content) + context)
    return passages


def _lead(speaker: str) -> str:
    return f"{shorten(speaker, SPEAKER_CHARS)}: " if speaker else ""


def _said_before(memories: Sequence[Memory]) -> dict[int, str]:
    rows = fetch(
        f"""
        SELECT m.id, n.speaker, right(n.content, {CONTEXT_CHARS + 1}) FROM memories_memory m, LATERAL (
            SELECT id, occurred_at, speaker, content FROM memories_memory n
            WHERE n.scope_id = m.scope_id AND n.session = m.session AND n.session <> ''
                AND n.state IN ('active', 'archived') AND (n.occurred_at, n.id) < (m.occurred_at, m.id)
            ORDER BY n.occurred_at DESC, n.id DESC LIMIT {CONTEXT_TURNS}
        ) n WHERE m.id = ANY(%s::bigint[]) AND m.session <> '' ORDER BY n.occurred_at, n.id
        """,
        [[memory.pk for memory in memories]],
    )
    said: dict[int, str] = {}
    last_speaker: dict[int, str] = {}
    for pk, speaker, content in rows:
        lead = "" if last_speaker.get(pk) == speaker else _lead(speaker)
        said[pk], last_speaker[pk] = f"{said.get(pk, '')} {lead}{content}".lstrip(), speaker
    return {pk: _ending(text) for pk, text in said.items()}


def _ending(text: str) -> str:
    return text if len(text) <= CONTEXT_CHARS else text[-CONTEXT_CHARS:].split(" ", 1)[-1]


def _excerpts(memories: Sequence[Memory], query: Query, probe: Probe | None) -> dict[int, str]:
    """For the memories that are too long to be read whole."""
    stems = [word.typed if word.parts else word.term for word in query.words]
    found, room = {}, RECUT_CHARS
    for memory in memories:
        if len(memory.content) > EXCERPT_CHARS:
            found[memory.pk], share = excerpts.by_words(memory.content, stems, EXCERPT_CHARS)
            if probe and share < ENOUGH_WORDS and len(memory.content) <= room:
                room -= len(memory.content)
                found[memory.pk] = _by_meaning(memory, probe) or found[memory.pk]
    return found


def _by_meaning(memory: Memory, probe: Probe) -> str | None:
    rows = fetch(
        # Adding 0 keeps the planner from walking the index of all vectors.
        "SELECT position FROM memories_chunk WHERE memory_id = %(memory)s AND model_id = %(model)s"
        " ORDER BY (vector <#> %(vector)s::halfvec) + 0 LIMIT 1",
        probe.params | {"memory": memory.pk},
    )
    # The first chunk is the whole opening, which points at no place.
    if not rows or not (position := rows[0][0]):
        return None
    chunks = passages_of(probe.encoder.embedder, memory)
    chunk = chunks[position].removeprefix(_lead(memory.speaker)) if position < len(chunks) else None
    if chunk is None or (start := memory.content.find(chunk)) < 0:
        return None
    return excerpts.around(memory.content, start, start + len(chunk), EXCERPT_CHARS)
