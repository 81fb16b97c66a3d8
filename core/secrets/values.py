"""Telling a secret's value from what stands in its place: a placeholder, code, or talk about it."""

import re

from core.secrets.secret import BLANK
from core.secrets.vocabulary import DESCRIPTIONS, FUNCTION_WORDS, TECHNICAL

_NAMES = r"pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|pin|credentials?"
_SAMPLE = "my|the|new|old|user|db|api|access|auth|client|some|example|sample|test|dummy|fake|wrong|invalid"
_PLACEHOLDER = re.compile(
    rf"\$(?:[{{(].*|[a-z_]+|(?-i:[A-Z_][A-Z0-9_]*)|\d|env:.*)|%(?:s|\(.*|\w+%)|[<{{\[].*[>}}\]]|[#]?\{{.*|<[a-z_ -]+"
    rf"|(?:[\w-]{{0,12}}[_-])?[\W_x]*|.*(?:\*{{3}}|x{{8}}|•{{3}}|{BLANK}|\$\{{|\{{\{{).*|.{{0,12}}(?:\.\.\.|…)"
    rf"|(?:[a-z]+[_-]){{0,3}}(?:your|insert|enter|replace|placeholder|redacted)[a-z_ -]*|.*[_-]here"
    rf"|(?:(?:{_SAMPLE})[_ -]?){{0,3}}(?:{_NAMES}|secret[_-]?key)s?"
    r"|change[_-]?me",
    re.IGNORECASE | re.DOTALL,
)
_CODE = re.compile(
    r"[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:\((?:[^\d].*|\d+[),].*|\d*)|\[(?:\D.*|\d\].*)?|<[A-Za-z].*)"
    r"|[A-Za-z_$]+\d?(?:(?:\??\.|->|::)[A-Za-z_$]+\d?)+!?|[A-Z][A-Z0-9]*(?:_[A-Z]+\d?)+"
    r"|[a-z_]+\.[a-z_]+\.\w+|[\w.]*PrivateKey\w*|[(\[{].*|[!*&:@]?[a-z_]+=|\\[nrt].*|[a-z]+=[A-Za-z]*"
)
_VARIABLE = re.compile(rf"_*[a-z]+\d?(?:_[a-z]+\d?)+|[A-Za-z_]*(?i:{_NAMES}|hash)(?:[A-Z_][A-Za-z_]*|s|\d)?")
_PLACE = re.compile(r"(?:~|\.{1,2})?/[\w.-]+(?:/.*)?|[A-Za-z]:\\.*|\w+://.*|arn:.*|[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+")
_FILE = re.compile(r".*\.(?:txt|md|json|ya?ml|env|pem|key|kdbx|pdf|docx?|xlsx?|py|js|conf|ini|com|org|net|io)")
_TECHNICAL = re.compile(TECHNICAL, re.IGNORECASE)
_INFLECTED = re.compile(r".{3,}(?:ed|ing|[ai]ble|less|ful|ous|ive|ical|tion|ment|ness|ity|n't)")
_SYMBOL = re.compile(r"[!@#$%^&*+=?~]")
_TICKET = re.compile(r"#\d+|[A-Z]{2,8}-\d{1,5}")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_IDENTIFIER = re.compile(
    r"[0-9a-f]{40}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|.*:.*|(?:[a-z]*+\d*+[/_.-])+\w{1,12}"
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value[:300]))


def is_place(value: str) -> bool:
    """A path or an address, which says where the secret is kept."""
    return bool(_PLACE.fullmatch(value) or _FILE.fullmatch(value))


def is_reference(value: str) -> bool:
    """For a value without quotes, which may also be an expression."""
    return is_placeholder(value) or is_place(value[:300]) or bool(_CODE.fullmatch(value[:300]))


def is_variable(value: str) -> bool:
    return bool(_VARIABLE.fullmatch(value[:300]))


def is_talk(word: str) -> bool:
    word = word[:300].lower().replace("’", "'")
    last = word.rpartition("-")[2] if word.count("-") < 3 else word
    if _WORD.fullmatch(word) and word.startswith(("per-", "non-", "auto-", "self-", "one-")):
        return True
    return any(each in FUNCTION_WORDS or each in DESCRIPTIONS for each in (word, last)) or bool(
        (word.count("-") < 3 and _WORD.fullmatch(word) and _INFLECTED.fullmatch(word))
        or _TECHNICAL.fullmatch(word[:60])
    )


def is_sentence(value: str) -> bool:
    """Such as "in the red binder" or "Password is required", and unlike "correct horse battery staple"."""
    said = value[:300].lower().split()
    if len(said) < 2 or (re.search(r"[a-z]\d|\d[a-z]", said[0]) and not is_talk(said[0])):
        return False
    talk = sum(is_talk(word.strip(".,!")) or word.startswith("password") for word in said)
    return said[0] in FUNCTION_WORDS or talk * 2 >= len(said) or bool(_INFLECTED.fullmatch(said[0]) and talk > 1)


def looks_like_password(value: str) -> bool:
    """Whether its shape alone sets it apart from the words of a sentence."""
    if len(value) < 5 or is_talk(value) or _TICKET.fullmatch(value) or not any(map(str.isalpha, value)):
        return False
    return any(map(str.isdigit, value)) or bool(_SYMBOL.search(value.strip("*!?~@#"))) or looks_random(value)


def looks_random(value: str) -> bool:
    """Generated, as a key is: it changes often between digits, capitals and small letters."""
    humps = len(re.findall(r"[a-z][A-Z]", value))
    return len(value) >= 12 and (len(re.findall(r"\d+", value)) >= 3 or humps * 5 >= len(value))


def is_identifier(value: str) -> bool:
    """A UUID, a commit hash, or a name with parts, such as `user:42:cart` or `reports/2026/q1`."""
    return bool(_IDENTIFIER.fullmatch(value[:300]))
