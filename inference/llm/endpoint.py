"""The LLM's endpoint. The launcher checks settings with this, so it imports neither Django nor httpx."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"
# An alias that Google moves on. A numbered model is shut down after a year or so.
GEMINI_MODEL = "gemini-flash-latest"
URL_CHARS = 2_000
KEY_CHARS = 4_000
MODEL_CHARS = 200

_PRINTABLE = re.compile(r"[!-~]+")
_SECRET_IN_QUERY = re.compile(r"(?:^|&)[\w-]*(?:key|token|secret|password)=", re.I)


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(default="", repr=False)
    # Empty for a server that has just one.
    model: str = ""


def resolve(url: str, key: str, model: str) -> Endpoint | None:
    if not url and not key:
        return None
    url = url or GEMINI_URL
    return Endpoint(url, key, model or (GEMINI_MODEL if url == GEMINI_URL else ""))


def check_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or len(text) > URL_CHARS or not _PRINTABLE.fullmatch(text):
        raise ValueError("must be a full chat-completions URL, like http://localhost:11434/v1/chat/completions")
    # The URL is shown to server admins.
    if "@" in parts.netloc or _SECRET_IN_QUERY.search(parts.query):
        raise ValueError("must hold no user, password or key: the key has a setting of its own")
    return text


def check_key(text: str) -> str:
    if len(text) > KEY_CHARS or not _PRINTABLE.fullmatch(text):
        raise ValueError(f"must be at most {KEY_CHARS} ASCII characters, with no spaces or line breaks")
    return text


def check_model(text: str) -> str:
    if len(text) > MODEL_CHARS or not text.isprintable():
        raise ValueError(f"must be one line of at most {MODEL_CHARS} characters")
    return text
