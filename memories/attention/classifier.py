"""Text classification: a log line of some level, a measurement, small talk or a statement."""

import re
from dataclasses import dataclass
from enum import StrEnum

import regex

from core.text import fold

# The start of a text tells its sort.
READ_CHARS = 2_000
# A level may follow a date, a time, a host and a process, but further on the word belongs to the message.
LEVEL_WITHIN_TOKENS = 10


class TextType(StrEnum):
    FATAL = "fatal error"
    ERROR = "error"
    WARNING = "warning"
    INFO = "routine log line"
    DEBUG = "debug line"
    MACHINE = "machine output"
    MEASUREMENT = "measurement"
    SMALL_TALK = "small talk"
    STATEMENT = "statement"


ERRORS = (TextType.FATAL, TextType.ERROR)
# The spellings of syslog, log4j, java.util.logging, Python, Serilog, logcat and glog.
_SPELLINGS = {
    TextType.FATAL: "fatal ftl critical crit emerg emergency alert panic f",
    TextType.ERROR: "error err eror erro severe failure fail e",
    TextType.WARNING: "warning warn wrn w",
    TextType.INFO: "info inf information informational notice i",
    TextType.DEBUG: "debug dbg trace verbose fine finer finest d v",
}
_LEVELS = {spelling: sort for sort, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_LEVEL_FIELD = re.compile(r"""\b(?:level|levelname|lvl|severity)["']?\s?[=:]\s?["']?(\w+)""", re.I)
_LEVEL_TOKEN = re.compile(r"([\[<(]?)(?:\w+[:.])?([A-Za-z]{3,13})([\]>):|,]*)|([\[<(]?)([A-Z])([\]>):]?|/.*|\d{4})")
# As in ERROR:root:message and ERRO[0004].
_JOINED_TO_LEVEL = re.compile(r"^([A-Z]{4,8})[:|\[].+")
_CODE = re.compile(r"[\[\]{}=<>|_\\]|::|[a-z]{2}[A-Z]|\w\(|\w/\S*/|^/\w|\d\.\d+\.\d|0x[\da-f]|\d{9}|\w:\w+:\w")
_DATE = re.compile(r"\b\d{1,2}[./]\d{1,2}[./](?:19|20)\d\d\b")
# Scripts without spaces have about a word to every two signs.
_UNSPACED_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{1,2}")
_WORD = regex.compile(r"[¿¡]?[\p{L}\p{M}'’]+\p{P}?")
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}\Z")
_PERSONAL = re.compile(r"\b(?:i|my|me|we|our|you|your|he|his|she|her|they|their)\b(?!/)")
_GRAMMAR = re.compile(r"\b(?:the|a|an|is|are|was|were|has|have|had|will|should|must)\b")
_QUANTITY = re.compile(r"\d ?(?:°|%|(?:[kmgt]i?b|[km]?w|kwh|m?v|ms|[kmg]?hz|rpm|h?pa|ppm|dbm?|lux|[cf])\b)")
_BARE_READING = re.compile(r"(?:\S+ ){0,2}-?\d+\.\d+")
_TROUBLE = re.compile(
    r"\b(?:oom\w*|out of memory|\w*(?:error|exception)s?|fail(?:s|ed|ing|ures?)?|fatal|panic\w*|crash\w*|segfault"
    r"|killed|corrupt\w*|deadlock\w*|outage|(?:is|went) down|unreachable|timed out|refused|denied|unauthori[sz]ed"
    r"|brute.?force|breach\w*|intrusion|break-in|attack\w*|malware|ransomware|leak\w*|overheat\w*|alarm|critical"
    r"|emergency|smoke|fire|flood\w*|disk full|no space left)\b"
)
_NO_TROUBLE = re.compile(
    r"\b(?:no|0|zero|without) (?:errors?|fail\w+)|\b(?:errors?|fail\w+|alarm) ?[=:] ?(?:0|none|off)\b"
)
_FILLER = frozenset(
    """
    a afternoon ah alright alive all am and are awesome bye cheers check cool day do evening fine for good goodbye
    got great ha haha health healthy heartbeat hello hey hi hm hmm how i is it just k keepalive later ll lol lot m
    many morning much nice night no nope np oh ok okay passed perfect ping please pong problem right s see so
    sorry sounds status still sure test thank thanks that the then there thx too ty uh um understood very welcome
    well will worries wow yeah yep yes you
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Classification:
    sort: TextType
    # Its words tell of something gone wrong, whatever its level.
    trouble: bool
    # Somebody speaks of themselves or of another person.
    personal: bool
    # No full sentence, and with the marks of a program: it may be from a log that has no levels.
    terse: bool = False
    # The caller says that a person said it.
    attributed: bool = False

    @property
    def is_stated(self) -> bool:
        """It reads as what a person states, which never habituates as a log does."""
        return self.sort == TextType.STATEMENT and not self.terse


def read(text: str, role: str = "", speaker: str = "") -> Classification:
    head = text.strip()[:READ_CHARS]
    tokens, folded = _UNSPACED_WORD.sub(r" \g<0> ", head).split(), fold(head)
    code_share = sum(bool(_CODE.search(_DATE.sub("", token))) for token in tokens) / max(len(tokens), 1)
    personal = bool(_PERSONAL.search(folded)) and code_share < 0.5
    prose = _is_prose(head, tokens, code_share)
    sentence = personal or prose or (bool(_GRAMMAR.search(folded)) and code_share < 0.35)
    trouble = bool(_TROUBLE.search(_NO_TROUBLE.sub("", folded)))
    level = _level(head, head.split(), is_plain=code_share == 0)
    # "Error in my booking", the Polish "W piątek" and the Italian "E poi" begin with no level.
    if (
        level
        and tokens[0] != "I"
        and (personal or prose)
        and not code_share
        and tokens[0].isalpha()
        and tokens[0].istitle()
    ):
        is_word = len(tokens[0]) > 1 or personal or not head.isascii() or _FULL_STOP.search(head)
        level = None if is_word else level
    attributed = role == "user" or bool(speaker and not role and not level)
    if level and not attributed:
        return Classification(level, trouble, personal=False)
    if _FILLER.issuperset(re.findall(r"\w+", folded)):
        return Classification(TextType.SMALL_TALK, trouble, personal)
    if attributed:
        return Classification(TextType.STATEMENT, trouble, personal=True, attributed=True)
    if not sentence and len(tokens) <= 8 and (_QUANTITY.search(folded) or _BARE_READING.fullmatch(folded)):
        sort = TextType.MEASUREMENT
    else:
        sort = TextType.STATEMENT if sentence or code_share <= 0.25 else TextType.MACHINE
    return Classification(sort, trouble, personal, terse=not sentence and code_share > 0)


def _is_prose(head: str, tokens: list[str], code_share: float) -> bool:
    """A sentence in any language, told by its shape."""
    words = [token for token in tokens if _WORD.fullmatch(token)]
    if code_share > 0.25 or not tokens or not _WORD.fullmatch(tokens[0]):
        return False
    if len(words) >= 2 and _FULL_STOP.search(head):
        return True
    # Logs are nearly always in ASCII, and readings are short and seldom capitalized.
    if not "".join(words).isascii():
        return len(words) >= 3
    return len(words) >= 4 and not code_share and head[0].isupper()


def _level(head: str, tokens: list[str], *, is_plain: bool) -> TextType | None:
    for place, token in enumerate(tokens[:LEVEL_WITHIN_TOKENS]):
        if not (match := _LEVEL_TOKEN.fullmatch(_JOINED_TO_LEVEL.sub(r"\1", token))):
            continue
        before, word, after = match.group(1, 2, 3) if match[2] else match.group(4, 5, 6)
        if not (level := _LEVELS.get(word.lower())):
            continue
        # Nothing but a timestamp and the like stands before it.
        leads = not any(earlier.isalpha() and len(earlier) > 3 for earlier in tokens[:place]) and (
            place == 0 or any(character.isdigit() for character in "".join(tokens[:place]))
        )
        if word == "I" and not (before or after):
            is_level = leads and _is_message(tokens[place + 1 :])
        elif len(word) == 1:
            is_level = leads and token != "I/O"
        elif word.isupper() or before or (after == ":" and (leads or level in ERRORS)):
            is_level = leads or bool(before) or level in ERRORS or not is_plain
        else:
            # "Notice period is three months" is no log line. In doubt, an error is one.
            is_level = leads and (level in ERRORS or word.lower() in ("info", "warn") or not is_plain or word.islower())
        if is_level:
            return level
    field = _LEVEL_FIELD.search(head)
    return _LEVELS.get(field[1].lower()) if field else None


def _is_message(rest: list[str]) -> bool:
    """Whether what follows an "I" is logcat's message. After the pronoun comes a plain verb."""
    if not rest or not (rest[0].rstrip(",.").replace("'", "").replace("-", "").isalpha()):
        return True
    if rest[0].istitle() or _CODE.search(rest[0]):
        return True
    return any("=" in token for token in rest[:3])
