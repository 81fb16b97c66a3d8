"""Type coercion for the values that other tools wrote."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from core import limits
from core.text import clean, digest, normalized
from transfer.importer.readers import json_stream

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)


def text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    elif isinstance(value, float) and value.is_integer():
        value = str(int(value))
    elif not isinstance(value, str):
        value = json.dumps(storable(value), ensure_ascii=False)
    return tidy(value).replace("\r\n", "\n").strip()


def tidy(written: str) -> str:
    """Without the padding of fixed-width exports, and with accents composed however they were saved."""
    return normalized("NFC", clean(written.replace("\x00", "")))


def number(value: Any) -> float | None:
    written = normalized("NFKC", text(value)).replace("\u2212", "-").replace(",", ".")
    digits = written.removesuffix("%").strip()
    if not _NUMBER.fullmatch(digits) or not math.isfinite(found := float(digits)):
        return None
    return found / 100 if written.endswith("%") else found


def clamped(value: Any, least: float, most: float) -> float | None:
    found = number(value)
    return None if found is None else float(min(max(found, least), most))


def whole(value: Any, least: int = 0, most: int = 2**31 - 1) -> int | None:
    found = clamped(value, least, most)
    return None if found is None else round(found)


def listed(value: Any) -> list[Any]:
    """A list, though it may have been saved as JSON text."""
    if isinstance(value, str):
        value = json_stream.parse(value)
    return value if isinstance(value, list) else []


def mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        value = json_stream.parse(value)
    return value if isinstance(value, dict) else {}


def names(value: Any) -> list[str]:
    """Tags or ids, from a list or from one text with separators."""
    found = listed(value)
    if not found and (written := text(value)) not in ("", "[]"):
        found = re.split(r"[,;|\n]", written)
        if written.startswith("[") and written.endswith("]"):
            found = [each.strip(" '\"") for each in written[1:-1].split(",")]
    return list(dict.fromkeys(filter(None, map(text, found))))


def storable(value: Any, depth: int = limits.JSON_DEPTH - 4) -> Any:
    """What Postgres takes as JSON."""
    if isinstance(value, dict):
        return {clean(name): storable(each, depth - 1) for name, each in value.items()} if depth else "…"
    if isinstance(value, list):
        return [storable(each, depth - 1) for each in value] if depth else "…"
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, bytes):
        return text(value)
    return tidy(value) if isinstance(value, str) else value


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: storable(value) for name, value in fields.items() if value not in (None, "", [], {})}


def key(kind: str, *parts: Any) -> str:
    """Blind to what saving a file changes: white space, and how accents are composed."""
    words = (" ".join(tidy(str(part or "")).split()) for part in parts)
    return f"{kind}:{digest(*words)[:32]}"


class Keys:
    """Keys for records with no id. The second of two that are alike gets another key than the first."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.seen: Counter[int] = Counter()

    def next(self, *parts: Any) -> str:
        first = key(self.kind, *parts)
        short = int(first[-15:], 16)
        self.seen[short] += 1
        return first if self.seen[short] == 1 else f"{first}:{self.seen[short]}"
