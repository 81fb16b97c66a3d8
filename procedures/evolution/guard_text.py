"""Guard templates: the words of a guard, from the kind of error, what the error names, and the recorded fix. Pure."""

import re

from core.text import shorten
from language.secrets import mask
from procedures.evolution.clusters import gist
from procedures.evolution.fixes import instruction, is_prohibition, is_setting
from procedures.evolution.retries import has_no_effect

STEP_CHARS = 50
ERROR_CHARS = 80
FIX_CHARS = 240
OTHERWISE = "; if that check fails, "

_FILE_ENDINGS = "py|js|ts|json|ya?ml|toml|ini|conf|cfg|env|txt|csv|sql|lock|log|pem|key|xml|gz|zip|tar|sh|md|jar"
_NAMED = {
    "host": r"://(?:[^\s/]*@)?([\w.-]+(?::\d+)?)|\b(\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?)|\b([a-z][\w.-]*:\d{4,5})\b"
    r"|(?<![\w/.-])((?:[a-z][a-z0-9-]*\.)+(?:com|org|net|io|dev|ai|co|cloud|internal|local|lan|svc|example|test))\b",
    "path": rf"(?<![\w:/.])([~.]{{0,2}}/[\w./-]*\w)|(?<![\w:/.@-])(\w[\w./-]*\.(?:{_FILE_ENDINGS}))\b",
    "variable": r"\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b",
    "package": r"(?:module named|find module|find package|distribution found for) ['\"]?([\w@/.-]*\w)"
    r"|command not found: ([\w.-]+)|([\w.-]+): command not found|([\w.-]+) is not installed",
    "port": r"(?i)(?:\bport:? |::\]?:|0\.0\.0\.0:)(\d+)|(?:eaddrinuse|in use|listen|bind)\b.*?:(\d{2,5})\b",
    "action": r"\b([a-z][a-z0-9-]*:[A-Z][A-Za-z]+)\b",
    "object": r"(?i)\b(?!(?:find|found|locate|open|load|read|named?|called|to|of|for|in|on|at|the|an?|error|but|and) )"
    r"([a-z]+ ['\"`][\w./:@-]{1,60}['\"`])",
    "quoted": r"(?<!\w)['\"`]([\w./:@-]{2,60})['\"`]",
    "memory": r"(?i)(memory|\boom|heap|\bram\b)",
    "disk": r"(?i)(disk|space|enospc|storage|volume)",
}
# For each kind, what to check: the first line whose blank the errors can fill.
_CHECKS = {
    "timeout": ["{host} answers promptly", "what it waits for answers promptly and its time limit is long enough"],
    "auth": [
        "the credentials in {variable} are valid and not about to expire",
        "the credentials for {host} are valid and not about to expire",
        "its credentials are valid and not about to expire",
    ],
    "permission": [
        "the account has the permission {action}",
        "the account has the permissions it needs on {path}",
        "the account has the permissions it needs on {object}",
        'the account has the permissions it needs on "{quoted}"',
        "the account has the permissions it needs on {host}",
        "the account has the permissions it needs",
    ],
    "network": ["{host} resolves and accepts connections", "the hosts it connects to are reachable"],
    "certificate": ["the certificate of {host} is valid and trusted", "the TLS certificates are valid and trusted"],
    "unavailable": ["{host} is up and healthy", "the service it calls is up and healthy"],
    "resources": [
        "enough memory is free{memory:.0}",
        "enough disk space is free for {path}{disk:.0}",
        "enough disk space is free{disk:.0}",
        "there is enough capacity and quota left",
    ],
    "not found": ["{path} exists", "{object} exists", '"{quoted}" exists'],
    "conflict": [
        "port {port} is free",
        "nothing else holds or has changed {path}",
        "nothing else holds or has changed {object}",
        'nothing else holds or has changed "{quoted}"',
    ],
    "rate limit": [
        "the rate limit of {host} leaves room for its requests",
        "the rate limit leaves room for its requests",
    ],
    "configuration": [
        "{variable} is set correctly",
        "the settings in {path} are complete",
        '"{quoted}" is set correctly',
    ],
    "dependency": ["{package} is installed in the required version"],
    "validation": ["{path} is valid"],
}
# Where the errors name nothing, the latest one is quoted instead.
_VAGUE_CHECKS = {
    "not found": "everything it reads exists",
    "conflict": "no other run or earlier leftover conflicts with it",
    "configuration": "its configuration is complete",
    "dependency": "its dependencies are installed",
    "validation": "its input is valid",
    "tests": "the tests pass locally",
}
# Here the check finds the very fault, and a setting such as "set it to 5" means little without it.
_CHECKED_FIRST = ("configuration", "dependency", "not found", "conflict")
# Kinds that can pass by themselves, and how a step shows them.
TRANSIENT = {
    "timeout": "times out",
    "network": "loses its connection",
    "unavailable": "finds the service unavailable",
    "rate limit": "is rate limited",
}


def one_line(text: str, max_chars: int) -> str:
    """Square brackets would read as the mark of a version, so only a secret's mask keeps them."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    rounded = printable.replace("[", "(").replace("]", ")")
    return shorten(" ".join(re.sub(r"\((secret: [\w ]+)\)", r"[\1]", rounded).split()), max_chars)


def named(step_text: str) -> str:
    return _quote(step_text, STEP_CHARS)


def opening(step_text: str | None) -> str:
    """With no step, the guard stands before the whole procedure."""
    return "Before starting, " if step_text is None else f"Before {named(step_text)}, "


def lesson(kind: str, errors: list[str], fix: str) -> str:
    order = instruction(fix)
    if order and (not errors or _holds_always(kind, order)):
        return one_line(order, FIX_CHARS)
    if not errors:
        return f"apply what fixed it last time: {one_line(fix, FIX_CHARS)}"
    check = f"check that {_condition(kind, errors)}"
    # A remedy such as a restart or a deletion must not become something that every run does.
    if order:
        return f"{check}{OTHERWISE}{one_line(order, FIX_CHARS)}"
    return f"{check}{OTHERWISE}see what fixed it last time: {one_line(fix, FIX_CHARS)}" if fix else check


def thing(kind: str, error: str) -> str:
    """What the error is about, such as a variable or a package. Empty where it names nothing."""
    blanks = _check(kind, [gist(error)])[1]
    return next((what for what in ("memory", "disk") if what in blanks), " ".join(blanks.values()))


def retry(step_text: str, kinds: list[str]) -> str:
    how = " or ".join(TRANSIENT[kind] for kind in TRANSIENT if kind in kinds) or "fails"
    care = "" if has_no_effect(step_text) else "make sure it did not take effect, then "
    return f"If {named(step_text)} {how}, {care}retry up to 3 times with growing pauses"


def no_retry(step_text: str | None, fix: str) -> str:
    said = one_line(fix, FIX_CHARS).removesuffix(".")
    order = instruction(said) if is_prohibition(said) else f"do not retry it (recorded: {said})"
    return f"If {'a step' if step_text is None else named(step_text)} fails, {order}"


def checkpoint(step_text: str, next_text: str | None) -> str:
    return f"Checkpoint: verify that {named(step_text)} fully succeeded {until(next_text)}"


def until(next_text: str | None) -> str:
    return "before going on" if next_text is None else f"before starting {named(next_text)}"


def _holds_always(kind: str, order: str) -> bool:
    """A limit that is too low passes any check beforehand. What is added, though, must not be added on every run."""
    if order.startswith("add "):
        return kind in ("timeout", "rate limit")
    return is_prohibition(order) or (is_setting(order) and kind not in _CHECKED_FIRST)


def _check(kind: str, gists: list[str]) -> tuple[str, dict[str, str]]:
    for check in _CHECKS.get(kind, ()):
        blanks = {what: _first(_NAMED[what], gists) for what in re.findall(r"{(\w+)", check)}
        if all(blanks.values()):
            return check, blanks
    return "", {}


def _condition(kind: str, errors: list[str]) -> str:
    gists = [gist(error) for error in reversed(errors[-20:])]
    check, blanks = _check(kind, gists)
    if check:
        return check.format_map(blanks)
    error = _quote(gists[0], ERROR_CHARS)
    return f"{_VAGUE_CHECKS[kind]} (last error: {error})" if kind in _VAGUE_CHECKS else f"the cause of {error} is gone"


def _first(pattern: str, texts: list[str]) -> str:
    found = next(filter(None, (re.search(pattern, text) for text in texts)), None)
    return one_line(next(filter(None, found.groups())), ERROR_CHARS) if found else ""


def _quote(text: str, max_chars: int) -> str:
    return '"' + one_line(mask(text), max_chars).replace('"', "'").removesuffix(".") + '"'
