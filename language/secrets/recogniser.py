"""Finding the secrets in a text, and replacing them."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from language.secrets.assignments import Link, Name, find_assigned, find_names, is_secret_value
from language.secrets.formats import find_cards, find_private_keys, find_recovery_codes, find_seed_phrases, find_tokens
from language.secrets.places import find_placed
from language.secrets.repeats import find_further, find_repeats
from language.secrets.secret import CARD_CODE, CARD_NUMBER, PIN, Secret, Source
from language.secrets.shapes import find_shaped
from language.secrets.tables import find_in_tables

# Goes up whenever the rules change, so that stored text is scanned again.
VERSION = 5
NAME_CHARS = 200
# A longer value is a note, and only the secrets in it are masked.
VALUE_WORDS = 12

# Where two find the same place, the earlier one names its kind.
_DETECTORS = (
    find_private_keys,
    find_tokens,
    find_seed_phrases,
    find_cards,
    find_recovery_codes,
    find_placed,
    find_assigned,
    find_in_tables,
    find_shaped,
)
# What may follow the secret's own word in a name. With any other, as in `password_location`, it names something else.
_NAME_ENDING = re.compile(r"(?: (?:for|to|of|at|on) .*| \d+| prod| production| dev| staging| test| new| old| value)*")
# Under these a value is read as it would be after its name in a text, which tells a card's number from an order's.
_TELLING = re.compile(r"\b(?:card|number|id|codes?|key|phrase|seed|mnemonic|authorization|login|credentials)$")
# Such as most keys and ids in JSON.
_TOO_SHORT = re.compile(r"[\w-]{0,12}", re.ASCII)
_NAME_FIELDS = ("name", "key", "attribute")


def find_secrets(text: str) -> list[Secret]:
    """In the order of the text, and not overlapping. The time taken is linear in its length."""
    if _TOO_SHORT.fullmatch(text):
        return []
    source = Source(text)
    found = _joined(secret for find in _DETECTORS for secret in find(source))
    for find_more in (find_further, find_repeats) if found else ():
        found = _joined([*found, *find_more(source, found)])
    return found


def _joined(secrets: Iterable[Secret]) -> list[Secret]:
    kept: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if not kept or secret.start >= kept[-1].end:
            kept.append(secret)
        elif secret.end > kept[-1].end:
            kept[-1] = Secret(kept[-1].kind, kept[-1].start, secret.end)
    return kept


def mask(text: str) -> str:
    """With each secret replaced by its kind, as in `[secret: card number]`."""
    return _replace(text, find_secrets(text), "secret")


def cut(text: str, secrets: Iterable[Secret]) -> str:
    """As `mask`, for these secrets, which go for good: `[removed: card number]`."""
    return _replace(text, _joined(secrets), "removed")


def mask_value(name: str, value: str) -> str:
    """For a value whose name may tell that it is a secret: a fact, a metadata entry or a header."""
    return _replace(value, find_in_value(name, value), "secret")


def mask_json(value: Any, name: str = "") -> Any:
    """A copy with every string masked, keys too. A number that its name shows to be a secret becomes a mask."""
    return replace_in_json(value, mask_value, name)


def replace_in_json(value: Any, replace: Callable[[str, str], str], name: str = "") -> Any:
    """A copy in which each key, string and whole number has gone through `replace(name, text)`."""
    if isinstance(value, dict):
        label = next((value[field] for field in _NAME_FIELDS if isinstance(value.get(field), str)), name)
        keys = [replace("", key) if isinstance(key, str) else key for key in value]
        items = [replace_in_json(item, replace, label if key == "value" else str(key)) for key, item in value.items()]
        return dict(zip(keys, items, strict=True))
    if isinstance(value, list | tuple):
        return [replace_in_json(item, replace, name) for item in value]
    if isinstance(value, str | int) and not isinstance(value, bool):
        replaced = replace(name, str(value))
        return value if replaced == str(value) else replaced
    return value


def find_in_value(name: str, value: str) -> list[Secret]:
    """The places that `mask_value` hides."""
    bare, inside = value.strip(), find_secrets(value)
    if not name or not bare or any(each.end - each.start == len(bare) and each.kind != CARD_NUMBER for each in inside):
        return inside
    label, names = _read_name(name[-NAME_CHARS:])
    if len(bare.split()) <= VALUE_WORDS and (kind := next((each.kind for each in names if _fits(each, bare)), None)):
        return [Secret(kind, value.index(bare), value.index(bare) + len(bare))]
    if not _TELLING.search(label) or (label.endswith("id") and not inside):
        return inside
    named = f"{label}: "
    beside = [each for each in find_secrets(named + value) if each.start >= len(named)]
    return [Secret(each.kind, each.start - len(named), each.end - len(named)) for each in beside]


@lru_cache(maxsize=1024)
def _read_name(name: str) -> tuple[str, list[Name]]:
    """The name in plain words, and the secrets that it names."""
    label = " ".join(re.findall(r"[^\s_.-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    names = find_names(label.replace(" pass", "_pass"))
    return label, [found for found in names if _NAME_ENDING.fullmatch(label, found.end)]


def _fits(name: Name, value: str) -> bool:
    if name.kind in (PIN, CARD_CODE):
        return bool(re.fullmatch(r"\d[\d -]{2,14}[#*]?", value))
    return is_secret_value(name, value, Link.ASSIGNED)


def _replace(text: str, secrets: list[Secret], label: str) -> str:
    if not secrets:
        return text
    pieces, done = [], 0
    for secret in secrets:
        pieces += [text[done : secret.start], f"[{label}: {secret.kind}]"]
        done = secret.end
    return "".join(pieces) + text[done:]
