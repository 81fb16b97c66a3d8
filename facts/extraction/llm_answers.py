"""The parser of an LLM's answer. Any likely shape is read, but only what the episodes support is kept."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

import regex

from core.text import clean, fold
from facts.extraction.dates import dated_by_value
from facts.extraction.episodes import Episode, Extracted, OnRecord, ProfileSentence
from facts.extraction.llm_prompt import CATEGORIES, KEYS, PREDICATES, PROFILE_KINDS, SYNONYMS
from facts.names import key_digest, synonym_digests
from facts.statements import Statement
from language import sentences
from language.attribution import own_words
from language.periods import find_periods

NAME_CHARS = 200
KEY_CHARS = 60
VALUE_CHARS = 1_000
MOST_ITEMS = 500
MOST_PER_EPISODE = 50
DEFAULT_CONFIDENCE = 0.8
DOUBTFUL_BELOW = 0.6
REACH_TURNS = 6
QUOTE_CHARS = range(4, 300)

_LISTS = ("statements", "facts", "relations", "relationships", "triples", "results", "items")
_RELATION_LISTS = ("relations", "relationships")
_CITATION = ("episode", "episode_id", "memory", "memory_id", "source", "source_id", "id")
_SELF = frozenset(("i", "me", "my", "myself", "speaker", "the speaker"))
_PRONOUNS = frozenset(("he", "she", "it", "they", "we", "you", "him", "her", "them", "us", "this", "that"))
_KEY = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:_[\p{L}\p{N}\p{M}]+){0,4}")
# Scripts without spaces, or with attached particles, have no word edges to respect.
_LETTER = r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))(?<!\d\.(?=\d))(?!(?<=\d)\.\d)"


class _Batch:
    """The episodes of one call, and what was on record."""

    def __init__(self, episodes: Sequence[Episode], known: Sequence[OnRecord]) -> None:
        self.episodes, self.known = episodes, known
        self.numbered = {str(number): episode for number, episode in enumerate(episodes, 1)}
        self.texts = {episode.id: fold(f"{episode.title}\n{episode.text}") for episode in episodes}

    def cited(self, item: dict[str, Any]) -> Episode | None:
        return self.numbered.get(_text(item, *_CITATION))

    def leading_up_to(self, episode: Episode) -> list[Episode]:
        """The turns of its conversation that "she" or "that" may point to, the nearest first."""
        before = self.episodes[: self.episodes.index(episode)]
        return [each for each in reversed(before) if each.session and each.session == episode.session][:REACH_TURNS]


def read_answer(answer: Any, episodes: Sequence[Episode], known: Sequence[OnRecord] = ()) -> Extracted:
    """Raises ValueError for an answer that is no list of statements."""
    items, batch = _items(answer), _Batch(episodes, known)
    cited = [(batch.cited(item), item) for item in items[:MOST_ITEMS]]
    if cited and not any(episode for episode, _ in cited):
        raise ValueError("No statement cites an episode.")
    found = Extracted({episode.id: [] for episode in episodes if not episode.is_background})
    for episode, item in cited:
        if episode and not episode.is_background and (statement := _statement(item, episode, batch)):
            if len(kept := found.statements[episode.id]) < MOST_PER_EPISODE:
                kept.append(statement)
            found.changes.setdefault(episode.id, []).extend(_replaced(statement, known))
    found.dropped = len(items) - sum(map(len, found.statements.values()))
    for item in _listed(answer, "profile"):
        if (episode := batch.cited(item)) and (sentence := _profile_sentence(item, episode)):
            found.profile.setdefault(episode.id, []).append(sentence)
    for item in _listed(answer, "changes"):
        later, earlier = batch.cited(item), batch.numbered.get(_text(item, "outdates"))
        if later and earlier and earlier.speaker == later.speaker:
            found.changes.setdefault(later.id, []).append((earlier.id, ""))
    return found


def _listed(answer: Any, name: str) -> list[dict[str, Any]]:
    items = answer.get(name) if isinstance(answer, dict) else None
    return [item for item in items[:MOST_ITEMS] if isinstance(item, dict)] if isinstance(items, list) else []


def _profile_sentence(item: dict[str, Any], episode: Episode) -> ProfileSentence | None:
    kind, quote = _text(item, "kind"), _text(item, "quote")
    start = own_words(episode.text, episode.speaker).find(quote)
    fits = kind in PROFILE_KINDS and start >= 0 and len(quote) in QUOTE_CHARS
    return ProfileSentence(kind, (start, start + len(quote))) if fits else None


def _replaced(statement: Statement, known: Sequence[OnRecord]) -> list[tuple[int, str]]:
    """The memories that stated a value which this statement ends or replaces."""
    keys = {key_digest(statement.key), *synonym_digests(statement.key)}
    about = (each for each in known if fold(each.entity) == fold(statement.entity) and key_digest(each.key) in keys)
    return [
        (each.source_id, each.value)
        for each in about
        if each.source_id and not statement.doubtful
        if (
            statement.ends
            if fold(each.value) == fold(statement.value)
            else not (statement.is_relation or statement.ends)
        )
    ]


def _items(answer: Any) -> list[dict[str, Any]]:
    lists = {"statements": answer} if isinstance(answer, list) else answer
    names = [name for name in _LISTS if isinstance(lists, dict) and isinstance(lists.get(name), list)]
    if not names:
        raise ValueError("No list of statements.")
    return [
        ({"relation": True} if name in _RELATION_LISTS else {}) | (item if isinstance(item, dict) else {})
        for name in names
        for item in lists[name]
    ]


def _statement(item: dict[str, Any], episode: Episode, batch: _Batch) -> Statement | None:
    entity, value = _text(item, "entity", "subject"), _text(item, "value", "object")
    key = regex.sub(r"[\s_-]+", "_", _text(item, "key", "predicate", "attribute", "relation").lower()).strip("_")
    key, ends = SYNONYMS.get(key, key), item.get("ends") in (True, "true")
    is_relation = key in PREDICATES or (key not in KEYS and _says_relation(item))
    if episode.is_assistants:
        # It invents things, but knows what it has done.
        users = [each.speaker for each in batch.leading_up_to(episode) if each.role == "user"]
        if fold(entity) not in ("assistant", fold(episode.speaker)) or key in (*KEYS, *PREDICATES) or not users:
            return None
        entity, key, is_relation = users[0], f"assistant_{key.removeprefix('assistant_')}", True
    if len(entity) > NAME_CHARS or len(key) > KEY_CHARS or len(value) > (NAME_CHARS if is_relation else VALUE_CHARS):
        return None
    if not _KEY.fullmatch(key) or _borrowed(key.removeprefix("assistant_"), batch.texts[episode.id], batch.texts):
        return None
    ended = [
        each for each in batch.known if ends and (fold(each.entity), fold(each.value)) == (fold(entity), fold(value))
    ]
    who, who_from = _located(entity, episode, batch, is_name=True)
    what, what_from = _located(value, episode, batch, is_name=is_relation)
    if episode.is_assistants:
        who, who_from = entity, None
    elif ended:
        who, what = who or ended[0].entity, what or ended[0].value
    elif not what and _day_named(value, episode):
        what = value
    # A statement rests on two memories at most, so that it can follow both.
    referents = {each for each in (who_from, what_from) if each}
    if not who or not what or fold(who) == fold(what) or len(referents) > 1:
        return None
    said, category = item.get("confidence"), _text(item, "category").lower()
    confidence = float(said) if isinstance(said, int | float) and 0 <= said <= 1 else DEFAULT_CONFIDENCE
    statement = Statement(
        who,
        key if is_relation else key.replace("_", " "),
        what,
        is_relation=is_relation,
        ends=ends,
        doubtful=confidence < DOUBTFUL_BELOW,
        category=category if category in CATEGORIES else "",
        confidence=confidence,
        evidence="" if referents or episode.is_assistants else _sentences_with(what, episode.text),
        referent=next(((each.id, each.revision) for each in referents), None),
    )
    since = _day_named(_text(item, "since"), episode)
    is_earlier_day = since and since + timedelta(days=1) <= episode.occurred_at
    return replace(statement, valid_from=since) if is_earlier_day else next(dated_by_value([statement], episode))


def _located(words: str, episode: Episode, batch: _Batch, *, is_name: bool) -> tuple[str, Episode | None]:
    """As they are spelled in the episode, or else in an earlier turn, which is then given too."""
    if found := _supported(words, episode, batch.texts, is_name):
        return found, None
    for earlier in batch.leading_up_to(episode):
        if fold(words) != fold(earlier.speaker) and (found := _supported(words, earlier, batch.texts, is_name=False)):
            return found, earlier
    return "", None


def _day_named(text: str, episode: Episode) -> datetime | None:
    """An ISO date, if it lies in a period that the episode names."""
    try:
        day = datetime.combine(date.fromisoformat(text), time(), episode.zone)
    except ValueError:
        return None
    periods = find_periods(episode.text[:2_000], episode.occurred_at, episode.zone)
    return day if any(period.start <= day < period.end for period in periods) else None


def _sentences_with(value: str, text: str) -> str:
    """The first that holds it, and the one before."""
    said = sentences.split(text)
    at = next((at for at, sentence in enumerate(said) if value in sentence), None)
    return (
        ""
        if at is None
        else " ".join(each for each in said[max(at - 1, 0) : at + 1] if value in each or len(each) < 120)
    )


def _says_relation(item: dict[str, Any]) -> bool:
    said = item.get("relation", item.get("is_relation"))
    return "object" in item if said is None else bool(said) and said != "false"


def _text(item: dict[str, Any], *names: str) -> str:
    for name in names:
        if type(item.get(name)) in (str, int, float):
            return " ".join(clean(str(item[name])).split())
    return ""


def _supported(words: str, episode: Episode, texts: dict[int, str], is_name: bool) -> str:
    """The words as the episode spells them, or nothing if it does not have them."""
    folded = fold(words)
    if is_name and (folded in _SELF or folded == fold(episode.speaker)):
        return episode.speaker
    if not regex.search(r"\w", folded) or (words.lower() in _PRONOUNS and not words.isupper()):
        return ""
    if not _find(folded, texts[episode.id]):
        return ""
    # Case matters in a path or a URL.
    written = " ".join(f"{episode.text} {episode.title}".split())
    return _find(words, written) or _find(words, written, regex.I) or words


def _borrowed(key: str, own_text: str, texts: dict[int, str]) -> bool:
    """Whether a made-up key has a word of another episode, which would outlive that one's erasure."""
    known = {word for name in KEYS + PREDICATES for word in name.split("_")}
    words = [word for word in fold(key).split("_") if len(word) > 3 and word not in known and word not in own_text]
    return any(word in text and _find(word, text) for word in words for text in texts.values())


def _find(words: str, text: str, flags: int = 0) -> str:
    """Whole words and numbers only: "Ann" is not in "planning", nor "11" in "11.2"."""
    found = regex.search(f"{_EDGE}{regex.escape(words)}{_EDGE}", text, regex.V1 | flags)
    return found[0] if found else ""
