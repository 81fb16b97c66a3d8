"""Secrets that are known by their format: vendors' tokens, private keys, payment cards, recovery codes and seeds."""

import re
import string
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from mnemonic import Mnemonic
from stdnum import luhn

from language.secrets import values
from language.secrets.secret import (
    API_KEY,
    BLANK,
    CARD_CODE,
    CARD_EXPIRY,
    CARD_NUMBER,
    PRIVATE_KEY,
    RECOVERY_CODE,
    SEED_PHRASE,
    TOKEN,
    Cue,
    Secret,
    Source,
)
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
    r"|bko_|lsv2_(?:pt|sk)_|lin_api_|sb_secret_|xkeysib-|PMAK-|NRAK-|whsec_|GOCSPX-|AGE-SECRET-KEY-1|tskey-)[\w-]{16,}"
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


# How far from the number its label, expiry and code may stand.
NEAR_CHARS = 100

_GAP = r"[ \xa0\u2009\u202f.\u2010-\u2013-]"
_NUMBER = re.compile(
    rf"\d(?<![0-9A-Za-z_]\d)(?<!\d[.-]\d)(?:\d{{12,18}}|\d{{3}}(?P<gap>{_GAP}{{1,3}}|\n)"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{3,4}|\d{6}(?P=gap)\d{4,5}))(?![0-9A-Za-z_]|[.-]\d)"
)
_MORE_BEFORE = re.compile(r"(?<![\w/])(?:\d{4}|[a-z]{2}\d\d(?: [a-z]{4})?) $|[+/#]$|[a-z]-$")
_MORE_AFTER = re.compile(r" \d{4}(?![\d/])| \d\d(?![\d/.-])(?! ?/)")
# By ISO/IEC 7812: Visa, Mastercard, American Express, Discover, JCB, Diners, Mir, UnionPay and Maestro.
_ISSUED = re.compile(
    r"4\d{15}|(?:5[1-5]|2[3-6])\d{14}|2(?:2[2-9]|7[0-2]|20)\d{13}|3[47]\d{13}|(?:6011|65\d\d|64[4-9]\d|35[2-8]\d)\d{12}"
    r"|3(?:0[0-5]|[68]\d)\d{11}|62\d{14,17}|(?:5[06-8]|6[037])\d{14}"
)
_CARD = r"card|visa|amex|american express|maestro|\bcc|\bpan\b|karte|carte|tarjeta|cartão|carta|карт|卡|カード|카드"
_LABEL = re.compile(
    r"(?P<other>(?:gift|loyalty|library|sim|id|membership|rewards?|insurance|boarding)[ _-]?card|order|tracking|invoice"
    r"|imei|iccid|serial|\bref\b|reference|ticket|transaction|booking|confirmation|parcel|shipment|phone|\bid\b|_id|isbn"
    rf"|iban|timestamp|barcode|sku|policy|account n|customer n|bestell)|{_CARD}"
)
_IS_CALLED = re.compile(r"(?:[ _-]?(?:number|num|no|nummer|is|was|#)|[\s\"':=.])*")
_EXPIRY = re.compile(r"(?<![\d/.-])(?:0?[1-9]|1[0-2]) ?[/|-] ?(?:20)?[2-4]\d(?![\d/-])")
_BARE_CODE = re.compile(
    r"[ ,;|/\n]{1,3}(?:(?:and )?(?:code|cid|csc|cvn|sec)(?: is)?:? )?(\d{3,4})(?![\w/-]|[.,]\d| \w+s\b)"
)


def find_cards(source: Source) -> Iterator[Secret]:
    lower = source.lower
    for found in _NUMBER.finditer(lower):
        if not _is_card(lower, found):
            continue
        yield Secret(CARD_NUMBER, *found.span())
        last = found.end()
        if expiry := _EXPIRY.search(lower, last, last + NEAR_CHARS):
            between = lower[last : expiry.start()]
            if re.search(r"exp|valid|thru|until|gültig|venc|cad", between) or not re.search(r"[a-bd-uw-z]", between):
                yield Secret(CARD_EXPIRY, *expiry.span())
                last = expiry.end()
        if code := _BARE_CODE.match(lower, last):
            yield Secret(CARD_CODE, *code.span(1))


def _is_card(lower: str, found: re.Match[str]) -> bool:
    start, end = found.span()
    digits = "".join(str(int(char)) for char in found[0] if char.isdecimal())
    labels = list(_LABEL.finditer(lower, max(start - NEAR_CHARS // 2, 0), start))
    label = labels[-1] if labels else None
    if label and not label["other"]:
        # One that is called a card's number and has a typing mistake still gives the number away.
        return luhn.is_valid(digits) or (
            len(digits) in (15, 16) and bool(_IS_CALLED.fullmatch(lower, label.end(), start))
        )
    if (
        label
        and len(lower[label.end() : start].split()) <= 3
        and not re.search(r"pa[iy]|charg|with", lower[label.end() : start])
    ):
        return False
    is_part = _MORE_BEFORE.search(lower, max(start - 10, 0), start) or (
        found["gap"] == " " and _MORE_AFTER.match(lower, end)
    )
    return not is_part and bool(_ISSUED.fullmatch(digits)) and luhn.is_valid(digits)


# BIP 39 allows these numbers of words.
SEED_LENGTHS = (24, 21, 18, 15, 12)

CODES_NAME = Cue(
    "recovery backup back-up scratch emergency 2fa mfa wiederherstellungs récupération recuperación 恢复",
    r"(?:recovery|back-?up|scratch|emergency|2fa|mfa)[ _-]?(?:verification |access )?codes?(?![a-z])"
    r"|recovery[ _-]?keys?(?![a-z])|wiederherstellungs(?:codes?|schlüssel)"
    r"|(?<= de )(?:récupération|recuperación)|恢复[码代]码?",
)
_LEAD = re.compile(
    rf"[^\n{BLANK}]{{0,80}}?(?:[:=：\n是]|\b(?:is|are|was|were|sind|ist|lautet|est|sont|es|son)\b| [-–—] )|[ (]"
)
_BETWEEN = r"(?:[\s,;|\"'`*•\[\]:/-]|\\n|\b(?:and|or)\b|\d{1,2}[.)](?!\d)){0,40}+"
_CODE = re.compile(
    rf"{_BETWEEN}(\d{{4,5}}(?: \d{{4,5}}){{1,7}}(?![\w-])|[A-Z0-9]{{4}}(?: [A-Z0-9]{{4}}){{2,7}}\b"
    r"|[A-Za-z0-9]{3,8}(?:-[A-Za-z0-9]{3,8}){1,11}(?![\w-])|[A-Za-z0-9]{6,64}(?![\w-]))"
)
_LETTERS = bytes(byte if chr(byte) in string.ascii_lowercase else ord(" ") for byte in range(256))
_IN_CODE = re.compile(r"[=_({<]")
_SEED_NAME = re.compile(r"seed|mnemonic|wallet|phrase|recovery|metamask|ledger|trezor")


def find_recovery_codes(source: Source) -> Iterator[Secret]:
    """A list of codes is one secret."""
    done = 0
    for name in sorted(CODES_NAME.find(source.lower), key=re.Match.start):
        place = name.end()
        starts = [place]
        while len(starts) < 4 and (lead := _LEAD.match(source.lower, starts[-1])):
            starts.append(lead.end())
        for start in starts if place >= done else ():
            if codes := list(_codes(source.text, start)):
                done = codes[-1].end(1)
                yield Secret(RECOVERY_CODE, codes[0].start(1), done)
                break


def _codes(text: str, place: int) -> Iterator[re.Match[str]]:
    length = 0
    while found := _CODE.match(text, place):
        code = found[1]
        has_digit, has_parts = any(map(str.isdigit, code)), "-" in code
        is_even = has_parts and len({len(part) for part in code.split("-")}) == 1 and len(code) > 8
        is_unreadable = is_even and (code.isupper() or len(code) == length or re.search(r"[^aeiouy-]{4}", code))
        if values.is_talk(code) or values.is_placeholder(code) or not (has_digit or is_unreadable):
            return
        length, place = len(code), found.end()
        yield found


def find_seed_phrases(source: Source) -> Iterator[Secret]:
    """Twelve or more words of the English BIP 39 list in a row, with a right checksum or a name such as "seed"."""
    letters = source.ascii.translate(_LETTERS)
    listed = bytes(map(_seed_words().__contains__, letters.split()))
    if b"\1" * min(SEED_LENGTHS) not in listed:
        return
    spans = [word.span() for word in re.finditer(rb"[a-z]+", letters)]
    for run in re.finditer(b"\1{%d,}" % min(SEED_LENGTHS), listed):
        places = spans[run.start() : run.end()]
        named = [n for n, place in enumerate(places[:-12][:4], 1) if _SEED_NAME.fullmatch(source.lower, *place)]
        places = places[max(named, default=0) :]
        said = [source.lower[start:end] for start, end in places]
        if _IN_CODE.search(source.lower, places[0][0], places[-1][1]):
            continue
        if phrase := _checked(said):
            yield Secret(SEED_PHRASE, places[phrase.start][0], places[phrase.stop - 1][1])
        elif len(set(said)) > len(said) // 2 and _SEED_NAME.search(
            source.lower, max(places[0][0] - 60, 0), places[1][1]
        ):
            yield Secret(SEED_PHRASE, places[0][0], places[-1][1])


def _checked(said: list[str]) -> range | None:
    """The run may take in a few words of the sentence around it. Every reading with a right checksum is covered."""
    readings = [
        range(start, start + length)
        for length in SEED_LENGTHS
        if 0 <= len(said) - length <= 4
        for start in range(len(said) - length + 1)
        if Mnemonic("english", _word_list()).check(" ".join(said[start : start + length]))
    ]
    return range(min(one.start for one in readings), max(one.stop for one in readings)) if readings else None


@cache
def _word_list() -> list[str]:
    return Mnemonic("english").wordlist


@cache
def _seed_words() -> frozenset[bytes]:
    return frozenset(word.encode() for word in _word_list())
