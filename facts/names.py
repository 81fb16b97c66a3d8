"""Normalisation: when two spellings are the same name, key or value."""

import re

from core.text import digest, fold


def name_digest(name: str) -> str:
    """Case, accents and spacing make no difference."""
    return digest(fold(name).replace(" ", ""))[:32]


def key_digest(key: str) -> str:
    """`favorite color`, `favorite_color` and `Favorite-Color` are one key, and so for predicates."""
    return digest(re.sub(r"[\s_-]+", "", fold(key)) or key)[:32]


def value_digest(value: str) -> str:
    """ "Graz" confirms "graz". But a path, URL or code that differs only in case is another value."""
    is_prose = not re.search(r"[/\\_=]|\d[A-Za-z]|[A-Za-z]\d", value)
    return digest(fold(value) if is_prose else value.strip())[:32]
