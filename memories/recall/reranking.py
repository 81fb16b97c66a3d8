"""The reranking stage, on request: a cross-encoder reads the query together with each of the best results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from django.conf import settings

from core.database import fetch, release_connection
from core.text import shorten
from inference import embedding
from language import excerpts
from language.detection import is_english
from language.masking import masking
from language.secrets import mask
from memories.models import Memory
from memories.recall.candidates import LONG_ANSWER
from memories.recall.corpus import ANSWERING_ROLES
from memories.recall.query import Query, QueryVector
from memories.recall.ranking import contribution
from memories.recall.types import Hit
from memories.vectors.chunks import SPEAKER_CHARS, nearest_chunk

# It weighs a value from 0 to 1: see `_values`. Conversations do equally well from 0.6 to 0.8, and the upper end
# leaves the model more say over notes, which have no context to go by.
RERANK_WEIGHT = 0.8
RERANK_MEANING = "How well it answers the query, by a model that read both"
POOL = 30
# Among an assistant's long answers the model finds a better first result, but lets worse ones into the first ten.
POOL_AMONG_ANSWERS = 10
# Further down than the leading results, a few texts in other languages do not keep an English model from the rest.
LEADING = 5
FOREIGN_SHARE = 0.2
# By place, the model's sixth choice is worth half of its first.
HALF_PLACE = 5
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


@dataclass(frozen=True)
class _Turn:
    id: int
    speaker: str
    ending: str


def rerank(hits: Sequence[Hit], query: Query, vector: QueryVector | None) -> list[Hit]:
    """The hits, best first again. Raises ModelUnavailable.

    Those beyond the pool get nothing added, and as no score falls, they stay behind it in their order.
    """
    if not hits or query.is_only_about_days:
        return list(hits)
    pool = [hit.memory for hit in hits[:POOL]]
    if not _can_read(query, pool):
        return list(hits)
    if any(memory.role in ANSWERING_ROLES and memory.length > LONG_ANSWER for memory in pool):
        pool = pool[:POOL_AMONG_ANSWERS]
    earlier = _earlier_turns(pool)
    passages = _passages(pool, earlier, query, vector)
    release_connection()
    reranker = embedding.load_reranker(settings.RERANK_MODEL, wait_seconds=WAIT_SECONDS)
    logits = reranker.score([(_clipped(query.text), passage) for passage in passages])
    values = np.zeros(len(hits))
    values[: len(pool)] = _values(logits / reranker.score_range, pool, earlier)
    blended = [_blended(hit, value) for hit, value in zip(hits, values.tolist(), strict=True)]
    return sorted(blended, key=lambda hit: hit.score or 0, reverse=True)


def _can_read(query: Query, pool: Sequence[Memory]) -> bool:
    """The default model knows English alone, and would put any English text above the answer in another language."""
    if settings.RERANK_MODEL != settings.ENGLISH_RERANK_MODEL:
        return True
    foreign = [not is_english(memory.content) for memory in pool]
    return is_english(query.text) and not any(foreign[:LEADING]) and sum(foreign) <= FOREIGN_SHARE * len(pool)


def _values(scores: np.ndarray, pool: Sequence[Memory], earlier: Mapping[int, list[_Turn]]) -> np.ndarray:
    """In `scores`, an answer lies about 1 above an unrelated text."""
    by_score = np.clip(1 - (scores.max() - scores), 0, 1)
    # The model's first choices deserve a lift even where it is unsure of them all.
    by_place = HALF_PLACE / (HALF_PLACE + (scores > scores[:, None]).sum(axis=1))
    own = (by_score + by_place) / 2
    # An answer is often spread over a few turns, of which the model recognises one.
    nearby, row_of = own.copy(), {memory.pk: row for row, memory in enumerate(pool)}
    for pk, turns in earlier.items():
        for rows in ([row_of[pk], row_of[turn.id]] for turn in turns if turn.id in row_of):
            nearby[rows] = np.maximum(nearby[rows], own[rows].max())
    return (own + nearby) / 2


def _blended(hit: Hit, value: float) -> Hit:
    added = contribution(value, RERANK_WEIGHT, lambda: RERANK_MEANING)
    return replace(hit, score=round((hit.score or 0) + added.part, 6), signals={**hit.signals, "rerank": added})


def _clipped(text: str) -> str:
    """In a pasted page, the question stands at the start or at the end."""
    return text if len(text) <= QUERY_CHARS else f"{text[: QUERY_CHARS // 2]} … {text[-QUERY_CHARS // 2 :]}"


@masking()
def _passages(
    memories: Sequence[Memory], earlier: Mapping[int, list[_Turn]], query: Query, vector: QueryVector | None
) -> list[str]:
    parts = _excerpts(memories, query, vector)
    passages = []
    for memory in memories:
        title = f"{shorten(memory.title, TITLE_CHARS)}. " if memory.title else ""
        # Measured: the context helps more behind the turn than in front of it.
        context = f" (after: {_last_words(earlier[memory.pk])})" if memory.pk in earlier else ""
        passages.append(_lead(memory.speaker) + title + parts.get(memory.pk, memory.content) + context)
    return passages


def _lead(speaker: str) -> str:
    return f"{shorten(speaker, SPEAKER_CHARS)}: " if speaker else ""


def _earlier_turns(memories: Sequence[Memory]) -> dict[int, list[_Turn]]:
    rows = fetch(
        f"""
        SELECT m.id, n.id, n.speaker, n.content FROM memories_memory m, LATERAL (
            SELECT id, occurred_at, speaker, content FROM memories_memory n
            WHERE n.scope_id = m.scope_id AND n.session = m.session AND n.session <> ''
                AND n.state IN ('active', 'archived') AND (n.occurred_at, n.id) < (m.occurred_at, m.id)
            ORDER BY n.occurred_at DESC, n.id DESC LIMIT {CONTEXT_TURNS}
        ) n WHERE m.id = ANY(%s::bigint[]) AND m.session <> '' ORDER BY n.occurred_at, n.id
        """,
        [[memory.pk for memory in memories]],
    )
    earlier: dict[int, list[_Turn]] = {}
    for pk, id, speaker, content in rows:
        earlier.setdefault(pk, []).append(_Turn(id, speaker, mask(content)[-CONTEXT_CHARS - 1 :]))
    return earlier


def _last_words(turns: Sequence[_Turn]) -> str:
    bursts = groupby(turns, key=lambda turn: turn.speaker)
    text = " ".join(_lead(speaker) + " ".join(turn.ending for turn in burst) for speaker, burst in bursts)
    return text if len(text) <= CONTEXT_CHARS else text[-CONTEXT_CHARS:].split(" ", 1)[-1]


def _excerpts(memories: Sequence[Memory], query: Query, vector: QueryVector | None) -> dict[int, str]:
    """For the memories that are too long to be read whole."""
    stems = excerpts.stems_of(query.words)
    found, room = {}, RECUT_CHARS
    for memory in memories:
        if len(memory.content) > EXCERPT_CHARS:
            found[memory.pk], share = excerpts.by_words(memory.content, stems, EXCERPT_CHARS)
            if vector and share < ENOUGH_WORDS and len(memory.content) <= room:
                room -= len(memory.content)
                found[memory.pk] = _by_meaning(memory, vector) or found[memory.pk]
    return found


def _by_meaning(memory: Memory, vector: QueryVector) -> str | None:
    chunk = nearest_chunk(memory, vector.encoder, vector.params)
    return excerpts.around(memory.content, *chunk, EXCERPT_CHARS) if chunk else None
