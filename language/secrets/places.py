"""Secrets that are known by their place: in a URL, on a command line, or after a user's name."""

import re
from collections.abc import Callable, Iterator

from language.secrets import values
from language.secrets.secret import PASSWORD, TOKEN, Cue, Secret, Source

_ARGUMENT = r"(?:\"([^\"\n]{1,200})\"|'([^'\n]{1,200})'|(?!-)([^\s\"'`]{0,200}[^\s\"'`.,;)]))"
_OPTIONS = r"\b[^\n|;█]{0,200}?"


def _is_given(value: str) -> bool:
    return value == "secret" or not values.is_placeholder(value)


def _is_argument(value: str) -> bool:
    return not values.is_placeholder(value) and not values.is_talk(value)


def _is_password(value: str) -> bool:
    return values.looks_like_password(value) and not values.is_reference(value)


def _is_generated(value: str) -> bool:
    is_mixed = not (value.islower() or value.isupper())
    return _is_given(value) and (values.looks_random(value) or (is_mixed and len(value) == 43))


_GO_DSN = re.compile(r"(?<![^\s\"'=])\w{1,40}:([^\s:]{1,100}?)@tcp\(")
_RULES: list[tuple[str, Cue, Callable[[str], bool]]] = [
    # Up to the last @ before the path, since people leave a password's own @, # and / unescaped. A port is no password.
    (
        PASSWORD,
        Cue("://", r"://[^\s/:\[]{0,100}:(?!\d{1,5}[/?#])([^\s@]{1,200}+(?:@[^\s@/\"',]{0,60}(?=@))*)@"),
        _is_given,
    ),
    (TOKEN, Cue("://", r"://([\w-]{20,200})@"), _is_generated),
    (
        TOKEN,
        Cue(
            "/sign-in/ /invit /reset /magic /password hooks.slack /webhooks/",
            r"(?:/(?:sign-in|invitations?|invites?|reset|reset-password|password[-_/]reset|magic(?:-link)?)/"
            r"|hooks\.slack\.com/services/\w{1,20}/\w{1,20}/|/webhooks/\d{10,25}/)([\w-]{20,200})",
        ),
        _is_generated,
    ),
    (
        PASSWORD,
        Cue("mysql mariadb", rf"(?:mysql|mariadb)\w{{0,10}}{_OPTIONS} -p(?!\d{{4}}\b){_ARGUMENT}"),
        _is_argument,
    ),
    (
        PASSWORD,
        Cue("login sshpass mongo", rf"(?:login|sshpass|mongo(?:sh|dump|restore)){_OPTIONS} -p {_ARGUMENT}"),
        _is_argument,
    ),
    (PASSWORD, Cue("-securestring", rf"-securestring (?:-string )?(?=['\"]){_ARGUMENT}"), _is_argument),
    (
        PASSWORD,
        Cue("auth login(", rf"(?:auth ?=? ?|login)\(['\"][^'\"\n]{{1,80}}['\"], ?(?=['\"]){_ARGUMENT}"),
        _is_argument,
    ),
    (
        PASSWORD,
        Cue("echo", rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -s|[^\n|]{{0,100}}--password-stdin)"),
        _is_argument,
    ),
    (PASSWORD, Cue("u:", rf"\bu: ?\S{{1,60}}\s{{1,3}}(?:/ )?p: ?{_ARGUMENT}"), _is_password),
    (PASSWORD, Cue("redis-cli", rf"redis-cli{_OPTIONS} -a {_ARGUMENT}"), _is_argument),
    (
        PASSWORD,
        Cue("requirepass identified", rf"(?:requirepass |identified (?:with \w{{1,30}} )?by (?=['\"])){_ARGUMENT}"),
        _is_argument,
    ),
    (
        PASSWORD,
        Cue("-u", rf"(?:(?<!\S)-u ?|(?<=-)-user[ =])[\"']?[\w.@-]{{1,80}}:(?!\d+\b|/){_ARGUMENT}"),
        _is_argument,
    ),
    (
        PASSWORD,
        Cue(
            "log sign cred",
            r"(?:log ?in|sign in|cred(?:ential)?s)\b[^\n.:█]{0,40}?(?::| is| are| with| as) [\w.@+-]{2,60}"
            rf"(?: ?/ ?|:(?!/)| and ){_ARGUMENT}",
        ),
        _is_password,
    ),
]


def find_placed(source: Source) -> Iterator[Secret]:
    for found in _GO_DSN.finditer(source.text) if "@tcp(" in source.text else ():
        if _is_given(found[1]):
            yield Secret(PASSWORD, *found.span(1))
    for kind, cue, is_secret in _RULES:
        for found in cue.find(source.lower):
            start, end = found.span(found.lastindex or 0)
            if is_secret(source.text[start:end]):
                yield Secret(kind, start, end)
