"""The parser of an LLM's answer. Any likely shape is read, but only what the cited episode supports is kept."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import regex

from core.text import clean, fold
from facts.extraction.dates import dated_by_value
from facts.extraction.episodes import Episode
from facts.extraction.llm_prompt import CATEGORIES, KEYS, PREDICATES, SYNONYMS
from facts.statements import Statement

NAME_CHARS = 200
KEY_CHARS = 60
VALUE_CHARS = 1_000
MOST_ITEMS = 500
MOST_PER_EPISODE = 50
DEFAULT_CONFIDENCE = 0.8
DOUBTFUL_BELOW = 0.6

_LISTS = ("statements", "facts", "relations", "relationships", "triples", "results", "items")
_RELATION_LISTS = ("relations", "relationships")
_CITATION = ("episode", "episode_id", "memory", "memory_id", "source", "source_id", "id")
_SELF = frozenset(("i", "me", "my", "myself", "speaker", "the speaker"))
_PRONOUNS = frozenset(("he", "she", "it", "they", "we", "you", "him", "her", "them", "us", "this", "that"))
_KEY = regex.compile(r"[\p{L}\p{N}\p{M}]+(?:_[\p{L}\p{N}\p{M}]+){0,4}")
# Scripts without spaces, or with attached particles, have no word edges to respect.
_LETTER = r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))(?<!\d\.(?=\d))(?!(?<=\d)\.\d)"


@dataclass
class ParsedAnswer:
    statements: dict[int, list[Statement]] = field(default_factory=dict)
    dropped: int = 0


def read_answer(answer: Any, episodes: Sequence[Episode]) -> ParsedAnswer:
    """Raises ValueError for an answer that is no list of statements.

    An episode of which everything was dropped is left out, so that the local rules get to read it.
    """
    items = _items(answer)
    numbered = {str(number): episode for number, episode in enumerate(episodes, 1)}
    texts = {episode.id: fold(f"{episode.title}\n{episode.text}") for episode in episodes}
    cited = [(numbered.get(_text(item, *_CITATION)), item) for item in items[:MOST_ITEMS]]
    if cited and not any(episode for episode, _ in cited):
        raise ValueError("No statement cites an episode.")
    found: defaultdict[int, list[Statement]] = defaultdict(list)
    for episode, item in cited:
        if episode:
            kept, statement = found[episode.id], _statement(item, episode, texts)
            if statement and len(kept) < MOST_PER_EPISODE:
                kept.append(statement)
    silent: dict[int, list[Statement]] = {episode.id: [] for episode in episodes if episode.id not in found}
    dropped = len(items) - sum(map(len, found.values()))
    stating = {each.id: list(dated_by_value(found[each.id], each)) for each in episodes if found.get(each.id)}
    return ParsedAnswer(silent | stating, dropped)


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


def _statement(item: dict[str, Any], episode: Episode, texts: dict[int, str]) -> Statement | None:
    entity, value = _text(item, "entity", "subject"), _text(item, "value", "object")
    key = regex.sub(r"[\s_-]+", "_", _text(item, "key", "predicate", "attribute", "relation").lower()).strip("_")
    key = SYNONYMS.get(key, key)
    is_relation = key in PREDICATES or (key not in KEYS and _says_relation(item))
    if len(entity) > NAME_CHARS or len(key) > KEY_CHARS or len(value) > (NAME_CHARS if is_relation else VALUE_CHARS):
        return None
    entity, value = _supported(entity, episode, texts, is_name=True), _supported(value, episode, texts, is_relation)
    if not entity or not value or fold(entity) == fold(value) or not _KEY.fullmatch(key):
        return None
    if _borrowed(key, texts[episode.id], texts):
        return None
    said, category = item.get("confidence"), _text(item, "category").lower()
    confidence = float(said) if isinstance(said, int | float) and 0 <= said <= 1 else DEFAULT_CONFIDENCE
    return Statement(
        entity,
        key if is_relation else key.replace("_", " "),
        value,
        is_relation=is_relation,
        ends=item.get("ends") in (True, "true"),
        doubtful=confidence < DOUBTFUL_BELOW,
        category=category if category in CATEGORIES else "",
        confidence=confidence,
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
