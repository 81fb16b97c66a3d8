"""Finding the secrets in a text, and replacing them."""

import re
from typing import Any

from core.secrets.secret import Secret

# Goes up whenever the rules change, so that stored text is scanned again.
VERSION = 1

_VALUE = r"""["']?(?P<value>(?=[^\s\d]{0,200}\d)[^\s"'&\[]{3,200}[^\s"'&.,;:)}])"""
_RULES = [
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        ("private key", r"(?P<value>-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z))"),
        ("API key", r"(?<![\w-])(?P<value>(?:gh[pousr]_|github_pat_|xox[a-z]-|sk-|bk_|AKIA)[\w-]{16,})"),
        ("password", r"://[^\s/:@]{0,100}:(?P<value>[^\s/\[]\S{0,200})@"),
        ("password", rf"password['\"]?(?: ?[:=] ?| is ){_VALUE}"),
        ("token", rf"(?:secret|token|api.?key)['\"]?(?: ?[:=] ?| is ){_VALUE}"),
        ("card number", r"\b(?P<value>[45]\d{3}(?:[ -]?\d{4}){3})\b"),
        ("card security code", r"\bcv[vc]:? (?P<value>\d{3,4})\b"),
    )
]


def find_secrets(text: str) -> list[Secret]:
    """In the order of the text, and not overlapping."""
    found = [Secret(kind, *match.span("value")) for kind, rule in _RULES for match in rule.finditer(text)]
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if not kept or secret.start >= kept[-1].end:
            kept.append(secret)
    return kept


def mask(text: str) -> str:
    return _replace(text, find_secrets(text), "secret")


def cut(text: str) -> str:
    return _replace(text, find_secrets(text), "removed")


def mask_value(name: str, value: str) -> str:
    """For a value whose name may tell that it is a secret: a fact, a metadata entry or a header."""
    if re.search(r"(password|secret|token|api.?key|pin)$", name, re.IGNORECASE) and re.fullmatch(r"\S+", value):
        return "[secret: password]"
    return mask(value)


def mask_json(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: mask_json(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_json(item, name) for item in value]
    return mask_value(name, value) if isinstance(value, str) else value


def _replace(text: str, secrets: list[Secret], label: str) -> str:
    if not secrets:
        return text
    pieces, done = [], 0
    for secret in secrets:
        pieces += [text[done : secret.start], f"[{label}: {secret.kind}]"]
        done = secret.end
    return "".join(pieces) + text[done:]
