"""Every server setting, declared once. Imports no Django, so the launcher can read it first."""

import ipaddress
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import urlsplit

import platformdirs

from config.databases import hosts_in
from inference.llm import endpoint

T = TypeVar("T")


class BadSetting(Exception):
    """A setting's value cannot be used. The message is one line, and names the setting."""


@dataclass(frozen=True)
class Setting(Generic[T]):
    name: str
    parse: Callable[[str], T]
    default: T
    help: str

    def read(self) -> T:
        text = os.environ.get(self.name, "").strip()
        if not text:
            return self.default
        try:
            return self.parse(text)
        except ValueError as error:
            # The value is left out: it may be a secret.
            raise BadSetting(f"{self.name} {error}.") from None


def _folder(text: str) -> Path:
    try:
        path = Path(text).expanduser().absolute()
        is_file = path.exists() and not path.is_dir()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"must be a folder that this user can reach ({str(error).rstrip('.')})") from None
    if is_file:
        raise ValueError(f"must be a folder, and {path} is a file")
    return path


def _url(example: str, *schemes: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        try:
            parts = urlsplit(text)
            usable = parts.scheme in schemes and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(f"must be a URL like {example}")
        return text

    return parse


def _database(text: str) -> str:
    with suppress(ValueError):
        if text.startswith(("postgres://", "postgresql://")) and all(port != 0 for _, port in hosts_in(text)):
            return text
    raise ValueError("must be a URL like postgres://user:password@host:5432/name")


def _replicas(text: str) -> list[str]:
    urls = [_database(url) for url in re.split(r"[,\s]+(?=\w+://)", text.strip(","))]
    if any(len(hosts_in(url)) > 1 for url in urls):
        raise ValueError("must be one URL for each replica, with commas between them")
    return urls


def _origin(text: str) -> str:
    example = "https://brain.example.com"
    parts = urlsplit(_url(example, "http", "https")(text))
    # Pages and routes link from the root, so the server cannot live below a path.
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc:
        raise ValueError(f"must be a URL like {example}, with a host and no path or user")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _choice(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return text.lower()

    return parse


def _names(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if any("/" in name or " " in name for name in names):
        raise ValueError("must be host names with commas between them, such as brain.example.com,10.0.0.5")
    return names


def _networks(text: str) -> list[str]:
    try:
        return [str(ipaddress.ip_network(each.strip(), strict=False)) for each in text.split(",") if each.strip()]
    except ValueError:
        raise ValueError("must be addresses or networks with commas between them, such as 10.0.0.5,fd00::/8") from None


def _number(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if least <= float(text) <= most:
                return float(text)
        raise ValueError(f"must be a number from {least:g} to {most:g}")

    return parse


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise ValueError("must be a whole number from 0 to 999999999")
    return int(text)


def _long_key(text: str) -> str:
    if not (len(text) >= 16 and text.isascii() and text.isprintable()) or text.startswith("bk_"):
        raise ValueError("must be 16 or more ASCII characters, and no agent's key. `openssl rand -hex 20` makes one")
    return text


def _switch(text: str) -> bool:
    return _choice("1", "true", "yes", "on", "0", "false", "no", "off")(text) in ("1", "true", "yes", "on")


def _default_home() -> Path:
    # Postgres refuses root, and the user that it runs as instead cannot reach into root's home.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        return Path("/var/lib/brainkeep")
    return platformdirs.user_data_path("brainkeep")


HOME = Setting("BRAIN_HOME", _folder, _default_home(), "The data folder: secrets and the embedded Postgres.")
DATABASE_URL = Setting(
    "DATABASE_URL",
    _database,
    "",
    "A Postgres of your own (16 or later, pgvector 0.8 or later). Unset: the embedded one.",
)
DIRECT_DATABASE_URL = Setting(
    "BRAIN_DIRECT_DATABASE_URL",
    _database,
    "",
    "The same database without the pooler, where DATABASE_URL leads to one in transaction mode.",
)
REPLICA_URLS: Setting[list[str]] = Setting(
    "BRAIN_REPLICA_URLS", _replicas, [], "Streaming replicas that take searches, with commas between their URLs."
)
SECRET_KEY = Setting("BRAIN_SECRET_KEY", str, "", "Signs sessions and tasks. Unset: generated into the data folder.")
ENCRYPTION_KEY = Setting(
    "BRAIN_ENCRYPTION_KEY",
    str,
    "",
    "Encrypts stored credentials. Unset: BRAIN_SECRET_KEY if you set that, else generated into the data folder.",
)
PUBLIC_URL = Setting(
    "BRAIN_PUBLIC_URL",
    _origin,
    "",
    "The address at which people and agents reach the server, where that is not the one it listens on.",
)
ALLOWED_HOSTS: Setting[list[str]] = Setting(
    "BRAIN_ALLOWED_HOSTS",
    _names,
    [],
    "Host names to answer to, with commas between them, besides loopback and that of BRAIN_PUBLIC_URL.",
)
TRUSTED_PROXIES: Setting[list[str]] = Setting(
    "BRAIN_TRUSTED_PROXIES",
    _networks,
    [],
    "Addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed. Unset: loopback.",
)
WEBHOOK_NETWORKS: Setting[list[str]] = Setting(
    "BRAIN_WEBHOOK_NETWORKS",
    _networks,
    [],
    "Private addresses or networks that every team's webhooks may be sent to. Unset: public addresses only.",
)
EMBEDDING_MODEL = Setting(
    "BRAIN_EMBEDDING_MODEL",
    str,
    "",
    "A sentence-transformers model, by name or folder. Unset: the one in use, at first a multilingual one.",
)
EMBEDDING_RUNTIME = Setting(
    "BRAIN_EMBEDDING_RUNTIME",
    _choice("auto", "onnx", "torch"),
    "auto",
    "auto: sentence-transformers on a GPU, its int8 ONNX export on a CPU. onnx or torch picks one.",
)
JUDGE_MODEL = Setting(
    "BRAIN_JUDGE_MODEL",
    str,
    "cross-encoder/nli-deberta-v3-xsmall",
    "Where sleep's judge comes from: this model's name on the hub, or a folder with a copy of it.",
)
RERANK_MODEL = Setting(
    "BRAIN_RERANK_MODEL",
    str,
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "The sentence-transformers cross-encoder for recalls with `rerank`, by name or folder. Fetched on first use.",
)
DECAY = Setting("BRAIN_DECAY", _number(0.05, 0.95), 0.5, "The d of ACT-R: how fast the effect of each use fades.")
RETENTION_DAYS = Setting(
    "BRAIN_RETENTION_DAYS",
    _number(1, 3650),
    90.0,
    "After how many days an ordinary memory that is never recalled goes to the archive.",
)
RATE_LIMIT = Setting("BRAIN_RATE_LIMIT", _count, 6000, "Requests that one key may make in a minute. 0 is no limit.")
SEARCH_CACHE_MB = Setting(
    "BRAIN_SEARCH_CACHE_MB", _count, 600, "The most that a web process keeps of the scopes in use. 0 is no cache."
)
AUDIT_DAYS = Setting("BRAIN_AUDIT_DAYS", _number(1, 36_500), 365.0, "For how many days the audit log is kept.")
LLM_URL = Setting("BRAIN_LLM_URL", endpoint.check_url, "", "The full chat-completions URL of an LLM. Optional.")
LLM_KEY = Setting("BRAIN_LLM_KEY", endpoint.check_key, "", "The LLM's key. With no URL, it is a key for Gemini.")
LLM_MODEL = Setting("BRAIN_LLM_MODEL", endpoint.check_model, "", "The LLM's model. For Gemini, gemini-flash-latest.")
LOG_FORMAT = Setting(
    "BRAIN_LOG_FORMAT", _choice("auto", "json", "text"), "auto", "json or text. auto: text on a terminal, else json."
)
LOG_LEVEL = Setting(
    "BRAIN_LOG_LEVEL",
    _choice("debug", "info", "warning", "error"),
    "",
    "debug, info (a line for each request), warning or error. Unset: info for json, warning for text.",
)
METRICS_KEY = Setting("BRAIN_METRICS_KEY", _long_key, "", "The bearer key for GET /metrics. Unset: no metrics.")
DEBUG = Setting("BRAIN_DEBUG", _switch, False, "Django's debug pages. For development only.")


def direct_database_url() -> str:
    """For a connection that keeps its session."""
    return DIRECT_DATABASE_URL.read() or DATABASE_URL.read()


def declared() -> list[Setting[object]]:
    return [value for value in globals().values() if isinstance(value, Setting)]
