"""Extraction by an LLM, for teams that have switched it on. What it leaves out is read by the local rules."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

from accounts import llm, llm_config
from accounts.models import Scope, Team
from facts.extraction import conversations, llm_prompt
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
QUICK_SECONDS = 10

# By its URL, how many episodes an LLM is sent at once. A model on a CPU would never finish a full batch in time.
_pace: dict[str, int] = defaultdict(lambda: CALL_EPISODES)


def is_in_use(team: Team) -> bool:
    return llm.is_configured() and _is_switched_on(team)


def _is_switched_on(team: Team) -> bool:
    # Asked anew for each call: switching off must also stop a cycle that is under way.
    return Team.objects.filter(pk=team.pk, llm_extraction=True).exists()


def extract(scope: Scope, episodes: Sequence[Episode]) -> Extracted:
    """Never raises."""
    extracted = Extracted()
    try:
        _read(scope, episodes, extracted)
    except Exception as error:  # The local rules can always take over. The error's text may hold content.
        logger.warning("Extraction by the LLM failed with %s", type(error).__name__)
        extracted.notes.append(f"Extraction by the LLM failed ({type(error).__name__}). {_INSTEAD}")
        extracted.waiting.clear()
    if extracted.dropped:
        extracted.notes.append("Statements of the LLM that their memories do not support were dropped.")
    extracted.notes = list(dict.fromkeys(extracted.notes))
    return extracted


def _read(scope: Scope, episodes: Sequence[Episode], extracted: Extracted) -> None:
    deadline, team = monotonic() + TOTAL_SECONDS, scope.team
    if not _is_switched_on(team):
        return
    fitting = [episode for episode in episodes if _chars(episode) <= CALL_CHARS]
    if llm.is_configured() and len(fitting) < len(episodes):
        extracted.notes.append(f"Memories of over {CALL_CHARS} characters are not sent to the LLM. {_INSTEAD}")
    extracted.waiting = {episode.id for episode in fitting} if llm.is_configured() else set()
    batches = deque(_batches(conversations.in_conversations(scope.pk, fitting), _pace[_url()]))
    while batches and _is_switched_on(team):
        if (seconds := deadline - monotonic()) < LEAST_CALL_SECONDS:
            return
        batch, began = batches.popleft(), monotonic()
        try:
            _ask(scope, batch, seconds, extracted)
            if monotonic() - began < QUICK_SECONDS:
                _pace[_url()] = min(_pace[_url()] + 1, CALL_EPISODES)
        except LlmFailure as failure:
            extracted.tokens += failure.tokens
            if failure.reason == Reason.TIMED_OUT:
                _pace[_url()] = max(len(_to_read(batch)) // 4, 1)
            if failure.reason == Reason.TOO_LONG and (smaller := _halves(batch)):
                batches.extendleft(reversed(smaller))
                continue
            extracted.notes.append(f"{failure.message} {_INSTEAD}")
            if failure.reason not in (Reason.BAD_ANSWER, Reason.TOO_LONG):
                return
        extracted.waiting -= {episode.id for episode in batch if not episode.is_background}


def _url() -> str:
    return endpoint.url if (endpoint := llm_config.current().endpoint) else ""


def _ask(scope: Scope, batch: Sequence[Episode], seconds: float, extracted: Extracted) -> None:
    known = conversations.on_record(scope.pk, batch)
    answer = llm.ask_json(
        scope.team,
        llm_prompt.system(scope.team.llm_instructions),
        llm_prompt.as_data(batch, known),
        validate=partial(read_answer, episodes=batch, known=known),
        schema=llm_prompt.schema(len(_to_read(batch))),
        seconds=seconds,
    )
    extracted.tokens += answer.tokens
    extracted.statements |= answer.value.statements
    extracted.profile |= answer.value.profile
    extracted.changes |= answer.value.changes
    extracted.dropped += answer.value.dropped


def _batches(stretches: Sequence[Sequence[Episode]], most: int) -> Iterator[list[Episode]]:
    """A conversation that is cut goes on with its last turns as background."""
    batch: list[Episode] = []
    for episode in (each for turns in stretches for each in turns if _chars(each) <= CALL_CHARS):
        is_full = len(_to_read(batch)) == most or sum(map(_chars, [*batch, episode])) > CALL_CHARS
        if is_full and _to_read(batch):
            yield batch
            batch = _as_background(batch, episode)
        batch.append(episode)
    if _to_read(batch):
        yield batch


def _halves(batch: Sequence[Episode]) -> list[list[Episode]]:
    """None where it cannot be made smaller."""
    wanted = _to_read(batch)
    if len(wanted) == 1:
        return [wanted] if len(batch) > 1 else []
    cut = batch.index(wanted[len(wanted) // 2])
    return [list(batch[:cut]), [*_as_background(batch[:cut], batch[cut]), *batch[cut:]]]


def _as_background(before: Sequence[Episode], following: Episode) -> list[Episode]:
    own = [each for each in before[-2:] if each.session and each.session == following.session]
    return [replace(each, is_background=True) for each in own]


def _to_read(batch: Sequence[Episode]) -> list[Episode]:
    return [each for each in batch if not each.is_background]


def _chars(episode: Episode) -> int:
    return len(llm_prompt.shown_text(episode)) + len(episode.title)
