"""Extraction by an LLM, for teams that have switched it on. What it leaves out is read by the local rules."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from time import monotonic

from accounts import llm
from accounts.models import Team
from facts.extraction import llm_prompt
from facts.extraction.episodes import Episode, Extracted
from facts.extraction.llm_answers import read_answer
from inference.llm.errors import LlmFailure, Reason

logger = logging.getLogger(__name__)

# Small enough for the answer to be finished within its tokens.
CALL_EPISODES = 20
CALL_CHARS = 12_000
# A third of what the worker allows a task.
TOTAL_SECONDS = 100
# With less left, a healthy LLM would be blamed for a time-out.
LEAST_CALL_SECONDS = 40
_INSTEAD = "The local rules were used instead."


def extract(team: Team, episodes: Sequence[Episode]) -> Extracted:
    """Never raises."""
    extracted = Extracted()
    try:
        _read(team, episodes, extracted)
    except Exception as error:  # The local rules can always take over. The error's text may hold content.
        logger.warning("Extraction by the LLM failed with %s", type(error).__name__)
        extracted.notes.append(f"Extraction by the LLM failed ({type(error).__name__}). {_INSTEAD}")
    extracted.notes = list(dict.fromkeys(extracted.notes))
    return extracted


def _read(team: Team, episodes: Sequence[Episode], extracted: Extracted) -> None:
    deadline = monotonic() + TOTAL_SECONDS
    if not _is_switched_on(team):
        return
    if llm.is_configured() and any(_chars(episode) > CALL_CHARS for episode in episodes):
        extracted.notes.append(f"Memories of over {CALL_CHARS} characters are not sent to the LLM. {_INSTEAD}")
    for batch in _batches([episode for episode in episodes if _chars(episode) <= CALL_CHARS]):
        if not _is_switched_on(team):
            return
        if (seconds := deadline - monotonic()) < LEAST_CALL_SECONDS:
            extracted.notes.append(f"The LLM was too slow to read every memory. {_INSTEAD}")
            return
        data, validate = llm_prompt.as_data(batch), partial(read_answer, episodes=batch)
        try:
            answer = llm.ask_json(team, llm_prompt.SYSTEM, data, validate=validate, seconds=seconds)
        except LlmFailure as failure:
            extracted.tokens += failure.tokens
            extracted.notes.append(f"{failure.message} {_INSTEAD}")
            if failure.reason == Reason.BAD_ANSWER:
                continue
            return
        extracted.tokens += answer.tokens
        extracted.statements |= answer.value.statements
        if answer.value.dropped:
            extracted.notes.append("Statements of the LLM that their memories do not support were dropped.")


def _is_switched_on(team: Team) -> bool:
    # Asked anew for each call: switching off must also stop a cycle that is under way.
    return Team.objects.filter(pk=team.pk, llm_extraction=True).exists()


def _batches(episodes: Sequence[Episode]) -> Iterator[list[Episode]]:
    batch: list[Episode] = []
    for episode in episodes:
        if len(batch) == CALL_EPISODES or sum(map(_chars, [*batch, episode])) > CALL_CHARS:
            yield batch
            batch = []
        batch.append(episode)
    if batch:
        yield batch


def _chars(episode: Episode) -> int:
    return len(episode.text) + len(episode.title)
