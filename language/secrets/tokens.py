"""Keys and tokens that are known by their format alone: a vendor's prefix, or the armour of a private key."""

import re
import string
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from language.secrets.secret import API_KEY, PRIVATE_KEY, TOKEN, Secret, Source
from language.secrets.values import is_placeholder

SHORTEST_TOKEN = 19
# Of a word, this much is enough to know its format, and bounds what a library's pattern can cost.
OPENING_CHARS = 300

_TOKEN_BYTES = (string.ascii_lowercase + string.digits + "_-.:").encode()
_SHAPE = bytes(ord("x") if byte in _TOKEN_BYTES else ord(" ") for byte in range(256))
_LONG_WORD = re.compile(b"x" * SHORTEST_TOKEN + b"x*")
_PART = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]|b(?=k_)")
# Hashes and UUIDs, which are most of the long words.
_HEX = re.compile(r"[0-9a-f:.-]+")
_REST = re.compile(r"[\w-]*", re.ASCII)
_RANDOM = re.compile(r"\d[A-Za-z]+\d|[a-z][A-Z]+[a-z]+[A-Z]+[a-z]+[A-Z]|[A-Za-z0-9]{20}|[A-Za-z]\d{6}|\d{10}")

# Only the patterns of these detectors are read. Their `verify`, which would call the vendor, never runs.
_DETECTORS = {
    "aws.AWSKeyDetector": API_KEY,
    "discord.DiscordBotTokenDetector": TOKEN,
    "gitlab_token.GitLabTokenDetector": TOKEN,
    "mailchimp.MailchimpDetector": API_KEY,
    "pypi_token.PypiTokenDetector": TOKEN,
    "sendgrid.SendGridDetector": API_KEY,
    "square_oauth.SquareOAuthDetector": TOKEN,
    "telegram_token.TelegramBotTokenDetector": TOKEN,
}
# What detect-secrets lacks, or knows only at one length, so that it would miss a token that was cut off.
_PREFIXED = re.compile(
    r"(?P<key>bk_[0-9a-f]{12}_[0-9a-f]{4,}|(?:sk-|[sr]k_(?:live|test|prod)_|AIza|gsk_|xai-|pplx-|nvapi-|tvly-|pcsk_"
    r"|lsv2_(?:pt|sk)_|lin_api_|sb_secret_|xkeysib-|PMAK-|NRAK-|whsec_|GOCSPX-|AGE-SECRET-KEY-1|tskey-)[\w-]{16,}"
    r"|(?:r8_|sk_|(?<!-)key-|dapi|SK)[A-Za-z0-9]{32,}|re_[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}|[xyz]prv[A-Za-z0-9]{100,})"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z](?:\.xox[a-z])?-|xapp-|hf_|npm_|do[opr]_v1_|shp(?:at|ca|pa|ss)_"
    r"|dckr_pat_|sbp_|ntn_|glsa_|glc_|sntry[su]_|figd_|nfp_|pul-|rubygems_|pscale_(?:tkn|pw)_|pat-(?:na|eu)\d-"
    r"|hv[sb]\.|dp\.(?:pt|st|sa)\.(?:\w{2,9}\.)?|ya29\.(?:c\.)?|ATATT3)[\w=-]{16,}|secret_[A-Za-z0-9]{43}"
    r"|eyJ[\w-]{8,8000}+(?:\.[\w-]*+){2,4}",
    re.ASCII,
)

_ARMOUR = re.compile(r"-{4,5} ?(begin|end) (?:[a-z0-9]{1,12} ){0,3}private key(?: block)? ?-{4,5}|private-lines: \d+")
_BREAK = r"(?:\\+[rn]|[\s\"',>#])"
_HEADER = rf"{_BREAK}{{0,80}}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,80}}"
_LINE = r"(?:[A-Za-z0-9+/=]|\\/)"
_BODY = re.compile(
    rf"(?:{_HEADER}){{0,4}}(?P<lines>(?:{_BREAK}{{0,80}}+{_LINE}{{16,}}+)*+)"
    rf"(?:(?:\\+[rn]|[\r\n])++{_LINE}{{1,15}}+(?![^\n\\\"'.…]))?"
)
_TO_END = re.compile(r"(?P<body>(?:[^-]|-(?!---)){0,400}+)-{4,5} ?END [A-Z0-9 ]{0,60}-{4,5}")
_LAST_LINES = re.compile(r"(?:\s|[rn]\\)*+(?:[A-Za-z0-9+/=]{1,80}+\\?\s*+)(?:[A-Za-z0-9+/=]{40,}+\\?\s*+)*+")


def find_tokens(source: Source) -> Iterator[Secret]:
    text = source.text
    for word in _LONG_WORD.finditer(source.ascii.translate(_SHAPE)):
        if not _RANDOM.search(text, *word.span()) or _HEX.fullmatch(text, *word.span()):
            continue
        done = 0
        for part in _PART.finditer(text, word.start(), word.end() - SHORTEST_TOKEN + 1):
            if part.start() >= done and (found := _token_at(text, part.start(), word.end())):
                done, token = found.end, text[found.start : found.end]
                if _RANDOM.search(token) and not is_placeholder(token):
                    yield found


def _token_at(text: str, start: int, limit: int) -> Secret | None:
    if found := _PREFIXED.match(text, start):
        return Secret(API_KEY if found["key"] else TOKEN, start, start + len(found[0].rstrip(".")))
    opening = text[start : min(limit, start + OPENING_CHARS)].removeprefix("bot")
    for kind, pattern in _library_patterns():
        if (found := pattern.match(opening)) and (rest := _REST.match(text, text.index(opening, start) + found.end())):
            return Secret(kind, rest.start() - found.end(), rest.end())
    return None


@cache
def _library_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Loaded on first need, since the library takes a sixth of a second to import."""
    patterns = []
    for path, kind in _DETECTORS.items():
        module, name = path.split(".")
        detector = getattr(import_module(f"detect_secrets.plugins.{module}"), name)
        patterns += [(kind, pattern) for pattern in detector.denylist]
    return patterns


def find_private_keys(source: Source) -> Iterator[Secret]:
    """Whole, cut off at either end, or on one line with its breaks escaped. Armour with no key in it is only talk."""
    if "private key" not in source.lower and "private-lines" not in source.lower:
        return
    text, done = source.text, 0
    for armour in _ARMOUR.finditer(source.lower):
        if armour.start() < done:
            continue
        if armour[1] == "end":
            # Read backwards, as far as the lines look like a key's.
            lines = _LAST_LINES.match(text[done : armour.start()][::-1])
            if lines and len(lines[0]) > 40:
                yield Secret(PRIVATE_KEY, armour.start() - len(lines[0].rstrip()), armour.end())
            done = armour.end()
        elif body := _BODY.match(text, armour.end()):
            closing = _TO_END.match(text, body.end())
            done = (closing or body).end()
            if body["lines"] or re.search(r"MI[GHI]\w|b3Bl|MHc|MC4C", text[armour.end() : done]):
                yield Secret(PRIVATE_KEY, armour.start(), done)
