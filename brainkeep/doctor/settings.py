"""Checks of the environment, which need neither Django nor a database."""

import difflib
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from brainkeep.doctor.findings import Finding, failure, fine, warning
from config import environment

# `brain` reads these, often in the same shell.
CLIENT_SETTINGS = ("BRAIN_URL", "BRAIN_KEY", "BRAIN_AGENT", "BRAIN_SCOPE")
# What Django's deployment check asks for.
SECRET_KEY_CHARS = 50
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def set_aside_bad() -> dict[str, str]:
    """Take unusable values out of the environment, so that the other checks can run. Returns the reasons, by name."""
    bad = {}
    for setting in environment.declared():
        try:
            setting.read()
        except environment.BadSetting as error:
            bad[setting.name] = str(error)
            del os.environ[setting.name]
    return bad


def check(bad: dict[str, str]) -> list[Finding]:
    found = [failure(reason, "Correct it or unset it. The server does not start with it.") for reason in bad.values()]
    found += [*_misspelt(), *_risky()]
    if environment.HOME.name not in bad:
        found += _exposed_secrets()
    return found or [fine("All are usable.")]


def _misspelt() -> Iterator[Finding]:
    known = [*(setting.name for setting in environment.declared()), *CLIENT_SETTINGS]
    for name in sorted(name for name in os.environ if name.startswith("BRAIN_") and name not in known):
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "`brainkeep --help` lists the settings."
        yield warning(f"{name} is no setting, and has no effect.", hint)


def _risky() -> Iterator[Finding]:
    if environment.DEBUG.read():
        yield warning("BRAIN_DEBUG is on, so error pages show code and data.", "Unset it, except for development.")
    if 0 < len(environment.SECRET_KEY.read()) < SECRET_KEY_CHARS:
        yield warning(
            f"BRAIN_SECRET_KEY has fewer than {SECRET_KEY_CHARS} characters.",
            "`openssl rand -hex 32` makes a good one.",
        )
    public = urlsplit(environment.PUBLIC_URL.read())
    if public.scheme == "http" and public.hostname not in LOOPBACK:
        yield warning(
            "BRAIN_PUBLIC_URL is plain HTTP, so keys and memories cross the network readable.",
            "Put a TLS proxy in front, and give its https address.",
        )


def _exposed_secrets() -> Iterator[Finding]:
    for name in ("secret-key", "encryption-key", "database-password"):
        path = environment.HOME.read() / name
        if os.access(path, os.R_OK) and path.stat().st_mode & 0o077:
            yield warning(f"{path} is open to other users.", "Close it with `chmod 600`.")
