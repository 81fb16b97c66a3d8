"""Which of a turn's clauses belong in a profile, and as what: logistic regression on hashed words and word pairs.

`python -m benchmarks.profile --fit` writes the weights. Raise the stage's version with them.
"""

import re
import zlib
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from context.profile.clauses import LONGEST_CLAUSE, Clause, own_clauses
from language import sentences
from language.masking import MASK

WEIGHTS = Path(__file__).with_name("weights.npz")
LABELS = ("none", "health", "instruction", "identity", "people", "preference")
# How likely a clause must be to belong at all. A missed allergy costs more than a needless line.
LEAST = {"health": 0.5, "instruction": 0.5, "identity": 0.6, "people": 0.6, "preference": 0.6}
LEAST_FOR_ALLERGY = 0.1
# Most of what people say at length is about the matter in hand.
SHORT_WORDS, LEAST_IF_LONG = 10, 0.8
MOST_OF_A_TURN = 12
STEM_CHARS = 6
# A clause this short is kept with the rest of a sentence this short.
FRAGMENT_CHARS, SHORT_SENTENCE_CHARS = 32, 110

_WORD = re.compile(r"过敏|アレルギー|(?:(?!过敏|アレルギー)[^\W\d_])+(?:'[a-z]+)?|\d+")
_HENCEFORTH = re.compile(
    r"\b(?:from (?:now on|here on|today)|(?:going|moving) forward|in (?:the )?future|all the time|(?:each|any) time)\b"
)
# "I have tried" is nothing like "I have asthma".
_PERFECT = re.compile(r"\bhave(?= (?:already |just |never |recently )?(?:\w{2,}ed|made|seen|set|come|written)\b)")
_QUOTE_MARK = re.compile('["“«`]')
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")
_SPELLED_OUT = {
    "im": "i am",
    "i'm": "i am",
    "ive": "i have",
    "i've": "i have",
    "i'd": "i would",
    "i'll": "i will",
    "we're": "we are",
    "we've": "we have",
    "cant": "can not",
    "can't": "can not",
    "cannot": "can not",
    "dont": "do not",
    "don't": "do not",
    "won't": "will not",
    "u": "you",
    "ur": "your",
    "pls": "please",
    "plz": "please",
    "an": "a",
    "our": "my",
}
# These hardly change what a clause is, and would part the pairs that do.
_FILLERS = frozenset(["really", "very", "actually", "also", "kinda", "quite", "totally", "super", "pretty", "btw"])
_LEANS_BACK = re.compile(r"(?:he|she|they|his|her|their)\b", re.I)
_ASKS = re.compile(r"(?:(?:can|could|would|will|do|why do|why must) (?:you|u)|if|when\w*)\b", re.I)
_LACKS_OBJECT = re.compile(
    r"i (?:\w+ )?(?:prefer|love|like|hate|stand) (?:it|them)\b(?! when)"
    r"|(?:i['’]?m|i am) (?:\w+ )?(?:allergic|anaphylactic)(?: to (?:it|them|those|that|both))?\W*$",
    re.I,
)
_NEAR_ONE = re.compile(r"\b(?:my|our|(?:i|we)(?: have|['’]?ve got)) ", re.I)


@dataclass(frozen=True)
class Pick:
    start: int
    end: int
    kind: str
    weight: float


@dataclass(frozen=True)
class Model:
    # The features' hashes in order, and for each a weight for every label.
    hashes: np.ndarray
    weights: np.ndarray


def pick(text: str, model: Model | None = None) -> list[Pick]:
    """Of a user's masked turn, in order."""
    picks: list[Pick] = []
    before, clauses = None, list(own_clauses(text))
    for clause in clauses:
        # "He's allergic to nuts" is read, and kept, with the clause that says who he is.
        if before and _LEANS_BACK.match(clause.text) and clause.end - before.start <= LONGEST_CLAUSE:
            named = _NEAR_ONE.search(before.text) and "\n" not in text[before.start : clause.end]
            whole = Clause(before.start, clause.end, text[before.start : clause.end], clause.is_question)
            if named and not before.is_supposed and (found := _judge(whole, model)) and found.kind == "health":
                picks = [*(each for each in picks if each.start != before.start), found]
                continue
        if found := _judge(clause, model):
            # "I prefer it to the others" and "I'm allergic" need the clause that says what.
            if before and _LACKS_OBJECT.match(clause.text) and clause.end - before.start <= LONGEST_CLAUSE:
                picks = [each for each in picks if each.start != before.start]
                found = replace(found, start=before.start)
            picks.append(found)
        before = clause
    surest = sorted(picks, key=lambda each: (each.kind != "health", -each.weight))[:MOST_OF_A_TURN]
    return [_widened(each, picks, clauses, text) for each in sorted(surest, key=lambda each: each.start)]


def _widened(found: Pick, picks: list[Pick], clauses: list[Clause], text: str) -> Pick:
    """A few words seldom stand alone: "my throat closes up" needs the "except cashews" of its sentence."""
    start, end = next((start, end) for start, end in sentences.spans(text) if end > found.start)
    beside = [each for each in clauses if start <= each.start < end]
    is_alone = not any(start <= each.start < end for each in picks if each is not found)
    is_plain = not any(each.is_question or each.is_supposed for each in beside) and not _QUOTE_MARK.search(
        text, start, end
    )
    if (
        is_alone
        and is_plain
        and beside
        and end - start <= SHORT_SENTENCE_CHARS
        and found.end - found.start <= FRAGMENT_CHARS
    ):
        return replace(found, start=min(found.start, beside[0].start), end=max(found.end, beside[-1].end))
    return found


def _judge(clause: Clause, model: Model | None) -> Pick | None:
    if MASK.search(clause.text) and len(MASK.sub("", clause.text).split()) < 6:
        return None
    odds = chances(clause, model)
    kind = max(LEAST, key=odds.__getitem__)
    # "Can you stop using emojis?" and "If I ask for code, add tests" are instructions all the same.
    if (clause.is_question or clause.is_supposed) and not (kind == "instruction" and _ASKS.match(clause.text)):
        return None
    belongs = 1 - odds["none"]
    words = words_of(clause.text)
    is_allergy = kind == "health" and "ALLERGY" in map(word_class, words)
    least = LEAST_FOR_ALLERGY if is_allergy else LEAST[kind] if len(words) <= SHORT_WORDS else LEAST_IF_LONG
    if belongs < least or odds[kind] < least * 0.7:
        return None
    return Pick(clause.start, clause.end, kind, round(belongs + is_allergy, 3))


def chances(clause: Clause, model: Model | None = None) -> dict[str, float]:
    model = model or _fitted()
    found = features(clause) | meanings(clause)
    hashes, values = np.array(list(map(hashed, found)), np.uint32), np.array(list(found.values()))
    rows = np.searchsorted(model.hashes, hashes) % len(model.hashes)
    scores = (values * (model.hashes[rows] == hashes)) @ model.weights[rows]
    odds = np.exp(scores - scores.max())
    return dict(zip(LABELS, (odds / odds.sum()).tolist(), strict=True))


def features(clause: Clause) -> dict[str, float]:
    """Those of a long clause count for less, but for how it begins."""
    words = words_of(clause.text) or [""]
    stems = [word[:STEM_CHARS] for word in words]
    names = {name.lower() for name in _NAME.findall(clause.text)}
    general = [word_class(word) or ("NAME" if word in names else word[:STEM_CHARS]) for word in words]
    shapes = ["-ing" if word[3:].endswith("ing") else "-ed" if word[2:].endswith("ed") else word for word in words]
    classes = sorted({each for each in general if each.isupper()})
    persons = [word for word in ("i", "me", "my", "we", "you", "your", "not") if word in words]
    spread = {
        *stems,
        *(f"ends {word[-3:]}" for word in words if len(word) > 5),
        *map(" ".join, pairwise(stems)),
        *map(" ".join, pairwise([*general, "$"])),
        *map(" ".join, zip(general, general[1:], general[2:], strict=False)),
    }
    whole = {
        "bias",
        f"length {len(words).bit_length()}",
        f"question {clause.is_question}",
        *(f"both {one} {other}" for one, other in combinations([*persons, *classes], 2)),
        *(f"begins {' '.join(general[:count])}" for count in (1, 2, 3)),
        *(f"begins {' '.join(shapes[:count])} in shape" for count in (1, 2, 3, 4)),
        *(f"begins {general[0]} with {each}" for each in persons),
        *(f"begins {general[0]} and has {each}" for each in classes),
    }
    broad = {f"persons {bool({'i', 'me', 'my', 'we'} & set(persons))}", *(f"has {each}" for each in classes)}
    return dict.fromkeys(spread, min(1, (20 / len(spread)) ** 0.5)) | dict.fromkeys(whole | broad, 1.0)


def meanings(clause: Clause) -> dict[str, float]:
    """A feature for each word, whose weights were fitted through its vector, so that unseen words have them too."""
    words = set(words_of(clause.text))
    return {f"means {word}": min(0.5, len(words) ** -0.5, 3 / len(words)) for word in words}


def hashed(feature: str) -> int:
    return zlib.crc32(feature.encode())


def words_of(text: str) -> list[str]:
    """In lower case, with contractions spelled out and every number as 0."""
    found = _WORD.findall(_HENCEFORTH.sub("henceforth", text.lower().replace("’", "'")))
    spelled = " ".join("0" if word.isdigit() else _SPELLED_OUT.get(word, word) for word in found)
    spelled = _PERFECT.sub("has-done", spelled.replace("'s", " is"))
    return [word for word in spelled.split() if word not in _FILLERS]


@lru_cache(maxsize=20_000)
def word_class(word: str) -> str | None:
    known = _word_classes()
    forms = [word, *(f"{word[:length]}*" for length in range(min(len(word), 16), 2, -1))]
    return next((known[form] for form in forms if form in known), None)


@cache
def _word_classes() -> dict[str, str]:
    lines = Path(__file__).with_name("word_classes.txt").read_text("utf-8").splitlines()
    return {word: name for name, *words in map(str.split, lines) if name != "#" for word in words}


@cache
def _fitted() -> Model:
    with np.load(WEIGHTS) as file:
        return Model(file["hashes"], file["weights"].astype(np.float32))
