"""Secrets that are known by their name: `DB_PASSWORD=…`, `"token": "…"`, "the wifi password for the office is …".

Names are matched in lower case. Every value's pattern is anchored at a name and bounded, so the cost is linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from language.secrets import values
from language.secrets.secret import API_KEY, BLANK, CARD_CODE, PASSWORD, PIN, TOKEN, Cue, Secret, Source
from language.secrets.values import FUNCTION_WORDS

_START, _END = r"(?<![a-z])", r"(?![a-z])"
_LATIN = "kennwort contraseña contrasena senha wachtwoord hasło haslo lösenord salasana adgangskode heslo jelszó şifre"
_OTHER_SCRIPTS = "пароль 密码 密碼 口令 パスワード 비밀번호 비번 पासवर्ड รหัสผ่าน סיסמה"
_LOCKS = "door gate alarm safe lock lockbox padlock box garage entry access keypad verification 2fa"
_ON_THE_BACK = "(?:(?<=digits on the )|(?<=code on the )|(?<=number on the ))back"
_KEY_USES = (
    "api access secret account private signing encryption master licence license auth app client subscription admin "
    "service shared product activation"
)


def _any_of(choices: str) -> str:
    return f"(?:{'|'.join(choices.split())})"


def _after(choices: str) -> str:
    return f"(?:{'|'.join(f'(?<={word})|(?<={word}[ _-])' for word in choices.split())})"


_CUES = {
    PASSWORD: Cue(
        f"pass pw key psk mdp sandi khẩu المرور السر {_LATIN} {_OTHER_SCRIPTS}",
        rf"(?:pass(?: ?word|wd|[ _-]?phrase|code|wort|ord)s?|(?<=mot de )passe|(?:(?<=[_-])|{_after('db ssh')})pass|pwd"
        rf"|{_START}(?:pw|psk|mdp)|(?<=kata )sandi|{_any_of(_LATIN)}(?:et|m|si|ni)?){_END}"
        rf"|{_after('wifi wi-fi wlan wpa wpa2 network')}key{_END}"
        rf"|(?<=mật )khẩu|(?<=كلمة )(?:المرور|السر)|{_any_of(_OTHER_SCRIPTS)}",
    ),
    PIN: Cue(
        "pin code combination otp puk geheimzahl 暗証番号 пин",
        rf"(?:{_START}(?:pin(?:[ _-]?(?:code|number))?|otp|puk|geheimzahl)|{_after(_LOCKS)}(?:code|combination)"
        rf"|(?:code|combination)(?= (?:for|to|of) (?:the|my|our) (?:\w{{1,12}} )?{_any_of(_LOCKS)}\b)){_END}"
        r"|暗証番号|\bпин(?:-код)?\b",
    ),
    CARD_CODE: Cue("cv security back", rf"{_START}(?:cv[vc]2?|security[ _]code|{_ON_THE_BACK}){_END}"),
    API_KEY: Cue("key", rf"{_after(_KEY_USES)}key(?:_base)?{_END}"),
    TOKEN: Cue(
        "token secret bearer authorization",
        rf"(?:token|secret|{_START}bearer|authorization[\"']?[:=] ?[\"']?(?:basic|token|bot|apikey)){_END}",
    ),
}
# These mostly name other things, so the value must speak for itself too.
_VAGUE = {
    API_KEY: Cue("key", rf"key{_END}"),
    TOKEN: Cue(
        "credential cookie sig sess auth",
        rf"(?:credentials?|cookie|{_START}(?:sig(?:nature)?|auth(?:orization)?)|sess(?:ion)?id){_END}",
    ),
    PASSWORD: Cue("pass p/w clave parola", rf"{_START}(?:pass|p/w|clave|parola){_END}"),
}
_HARMLESS = re.compile(
    r"(?:public|publishable|pub|primary|foreign|sort|partition|cache|idempotency|object|s3|row|unique|routing|ssh|host"
    r"|gpg|issue|project|site|page|next|continuation|cursor|sync|commit|zip|postal"
    r"|boarding|bus|day|season|gate|ski|first|second|forward|backward)[ _-]?$"
)


@dataclass(frozen=True)
class Name:
    kind: str
    start: int
    end: int
    is_vague: bool = False


def find_names(lower: str) -> Iterator[Name]:
    """Not in the order of the text."""
    ends = set()
    for is_vague, cues in ((False, _CUES), (True, _VAGUE)):
        for kind, cue in cues.items():
            for found in cue.find(lower):
                start, end = found.span()
                is_certain = kind == PASSWORD and found[0] != "pass"
                if end not in ends and (is_certain or not _HARMLESS.search(lower, max(start - 14, 0), start)):
                    ends.add(end)
                    yield Name(kind, start, end, is_vague)


# Between a name and its value there is room for "for the guest network in the Berlin office".
QUALIFIER_CHARS = 70
LONG_WORD_CHARS = 200


class Link(Enum):
    """How a value is tied to its name, from the plainest to the loosest."""

    ASSIGNED = auto()
    STATED = auto()
    NEAR = auto()


_SUFFIX = r"(?:[_-]?\d{1,2}(?=[\"']?[:=])|[_-](?:prod|production|dev|staging|test|live|new|old|value|confirm\w{0,5}))?"
_ASSIGNS = re.compile(
    rf"{_SUFFIX}(?:(?:\\?[\"'`]\]?|\*\*)?[ \t]{{0,30}}(?::=|=>|(?:: ?str ?)?=(?!=)|[:：](?!:))(?:\*\*(?= ))?"
    r"(?:[ \t\xa0]{0,30}(?P<below>\r?\n\s{0,30}))?[ \t\xa0]{0,30}|>(?=[^<\s]{1,200}</)"
    r"|[\"']\s{1,9}value=|\r?\n {0,30}value: )"
)
_VERBS = (
    r"is|are|was|be|remains|reads|becomes|to|as|ist|lautet|war|auf|est|c'est|es|era|é|è|är|er|je|jest|là|adalah|это|на"
    r"|هي|هو|คือ|היא"
)
# In these languages "admin" follows "password".
_AFTER_ADJECTIVE = ("est", "es", "é", "è")
_STATES = re.compile(
    rf"(?:(?<!\w)(?P<verb>{_VERBS})(?: (?:now|still|just|simply|actually|currently|literally|always|jetzt|set to"
    r"|probably|definitely|changed to|reset to)){0,2}(?:[ \xa0]?[:,]|\.\.\.| [-–—])?\s{1,4}|(?<![a-z] )['’]s (?<=s )"
    r"|(?P<sign>[:=]\s{1,4}| (?:[-–—|→]|->) )|(?:改为|改成|设置为|设为|是|为|為|は|는|은)[:：、]? ?|：)"
)
_ANSWERS = re.compile(
    r"[^.?!\n]{0,50}[?.,!]\s{1,4}(?:\w{1,12}: )?(?:(?:sure|yes|oh|ok),? )?(?:(?:it['’]?s|it is"
    r"|(?:the )?new one is) |(?<=\? )|(?<=\?\n)|(?<=: ))"
)
_CLAUSE_END = re.compile(rf"[.!?;](?:\s|$)|[\n。{BLANK}{{}}<]|(?<!-)>")
# "The password for X" is still the password, and "the password manager" is not.
_QUALIFIER = re.compile(
    r"(?: ?\([^)]{1,40}\)|, [^,]{1,40},)?"
    r"(?: (?:for|to|of|on|at|from|in|i|we|you|that|für|von|vom|zum|pour|du|de|del|da|do|para|per"
    r"|der|des|meiner|meines|voor|van|от|для|к) .*"
    r"| (?:(?:has|have|had|been|was|is|got|will"
    r"|should|must|now|here|today|again|back|changed|set"
    r"|reset|updated|rotated|wurde|geändert|hex|0x|base64|value) ?)*|)[\"'`*]{0,2} ?"
)
_NEXT_TO = re.compile(r"(?: with)?[ \t\xa0]{1,4}|(?<=[^\x00-\x7f])|(?:(?<=set_password)|(?<=setpassword))\((?=[\"'])")
_BEFORE = re.compile(
    r"(?<!\S)[\"'`“]?([^\s\"'`“”]{4,60})[\"'`”]? (?:is|as|was) (?:the|my|our|your|his|her|their)(?: [\w-]{1,15}){0,2} $"
)
# As in a list of notes: "Password for the NAS Blue77".
_NOTED = re.compile(r" (?:for|für|от|для) (?:the |my )?(?!user|account)\w{2,20} (?=\S{6,40}(?:\n|$))")
# A heading with one word on the line below.
_ABOVE = re.compile(rf"(?: (?:for|to|of|für) [^\n.!?:={BLANK}]{{1,50}})?\r?\n(?=[^\s,;|]{{6,40}}\r?(?:\n|$))")
_LISTED = re.compile(rf"(?::| are) [^\n.{BLANK}]{{1,120}}")
_NEXT_ITEM = re.compile(r",? and |, ")
_USE = re.compile(r"\b(?:(?:use[sd]?|using|try) the|(?:in|on) with(?: the)?) $")
_FLAG = re.compile(r"(?<!\S)--?[a-z-]{0,30}$")
_IN_QUERY = re.compile(r"[?&;][\w.-]{0,40}$")
_IN_URL = re.compile(r"://[\w.-]+:$")
_CHANGE = re.compile(r"chang|set|updat|switch|rotat|made|make|änder|смен|измен|помен")

_QUOTED = re.compile(
    r"[bfr]?(?:\\\"(.{1,400}?)\\\"|\"((?:[^\"\\\n]|\\.){0,4000}+)\"|'([^'\n]{0,4000}+)'|`([^`\n]{1,400}+)`"
    r"|[“„«‘「] ?([^“”»’」\n]{1,400}?) ?[”“»’」]|\*\*([^*\s]{1,400}+)\*\*)"
)
_BARE = re.compile(
    r"[\"'`]?((?:(?!\\n|</|\]\(|\)\.\w|[;,&]\w{1,30}=|['’][\s,;)]|['’]$)"
    r"[^\s\"`、-鿿，！？가-힣])++)"
)
_DIGITS = re.compile(
    r"[\"'`*“]{0,2}(\d{3}[ -]\d{3}|\d(?:[ -]\d){3,7}|\d{3,12}[#*]?|\d\d(?:-\d\d){2})"
    r"(?![a-z\d%]|[.,:/-]\d)"
)
_COUNTED = re.compile(r" (?:times|digits|char|bits|bytes|users|people|items|photos|days|hours|seconds|ms\b|rounds)")
_WORDS = re.compile(r"[^\W_]{2,20}(?: [^\W_]{1,20}){1,9}?(?=[.,;!)]|\s*$|\s*\n| (?:and|but|so|if|for)\b)")
_ENDS_CLAUSE = re.compile(
    r"[\"'.,;!)\]}。&]|[ \t]*(?:$|\r?\n|\\n|[#(]|[-–—] |--?[a-z])|\W?$"
    r"| (?:and|but|so|if|btw|lol|now|again|please|with)\b"
)


def find_assigned(source: Source) -> Iterator[Secret]:
    done = 0
    for name in sorted(find_names(source.lower), key=lambda name: name.start):
        if name.start < done:
            continue
        for link, start in _links(source, name):
            read = _number if name.kind in (PIN, CARD_CODE) else _value
            if span := read(source, name, link, start):
                yield Secret(name.kind, *span)
            # A long word is read once, however many names it holds.
            if (word := _BARE.match(source.text, start)) and len(word[1]) > LONG_WORD_CHARS:
                done = word.end()


def _links(source: Source, name: Name) -> Iterator[tuple[Link, int]]:
    """The places at which the name's value may start, the likeliest first."""
    lower, before = source.lower, max(name.start - 40, 0)
    if lower.startswith("passwords", name.start) and (listed := _LISTED.match(lower, name.end)):
        yield from ((Link.NEAR, each.end()) for each in _NEXT_ITEM.finditer(lower, name.end, listed.end()))
    if not name.is_vague and (found := _BEFORE.search(lower, max(name.start - 110, 0), name.start)):
        yield Link.NEAR, found.start(1)
    if found := _ASSIGNS.match(lower, name.end):
        yield Link.NEAR if found["below"] else Link.ASSIGNED, found.end()
        return
    # "Pass" is mostly the verb.
    is_verb = name.is_vague and name.kind == PASSWORD and not re.search("user|login", lower[before : name.start])
    if not is_verb and (found := _NEXT_TO.match(lower, name.end)):
        is_given = _FLAG.search(lower, before, name.start) or lower.startswith(("bearer", "authorization"), name.start)
        is_used = _USE.search(lower, before, name.start)
        yield Link.ASSIGNED if is_given else Link.STATED if is_used else Link.NEAR, found.end()
    if lower.startswith(" from ", name.end) and _CHANGE.search(lower, before, name.start):
        yield Link.NEAR, name.end + len(" from ")
    is_heading = name.kind == PASSWORD and not name.is_vague and lower[before : name.start][-1:] in ("", "\n")
    if is_heading and (found := _NOTED.match(lower, name.end)):
        yield Link.NEAR, found.end()
    if name.kind == PASSWORD and not name.is_vague and (found := _ABOVE.match(lower, name.end)):
        yield Link.NEAR, found.end()
    limit = name.end + QUALIFIER_CHARS
    if stop := _CLAUSE_END.search(lower, name.end, limit):
        limit = stop.end() + (stop[0] == "\n")
    for found in _STATES.finditer(lower, name.end, limit):
        if found["verb"] in _AFTER_ADJECTIVE and lower[name.end : found.start()].strip().isalpha():
            yield Link.NEAR, found.end()
        elif _QUALIFIER.fullmatch(lower, name.end, found.start()):
            # In Polish "to" means "is".
            if found["verb"] == "to" and lower[name.start] != "h" and not _CHANGE.search(lower, before, found.start()):
                continue
            is_loose = found["sign"] or found["verb"] in ("as", "be") or found.start() - name.end > 45
            yield Link.NEAR if is_loose else Link.STATED, found.end()
    if not name.is_vague and (found := _ANSWERS.match(lower, name.end)) and BLANK not in found[0]:
        yield Link.NEAR, found.end()


def _number(source: Source, name: Name, link: Link, start: int) -> tuple[int, int] | None:
    found = _DIGITS.match(source.lower, start)
    if not found or _COUNTED.match(source.lower, found.end()):
        return None
    if link is Link.NEAR and start > name.end + 2 and re.fullmatch(r"(?:19|20)\d\d", found[1]):
        return None
    return found.span(1) if name.kind == CARD_CODE or len(found[1]) > 3 else None


def _value(source: Source, name: Name, link: Link, start: int) -> tuple[int, int] | None:
    text = source.text
    if (quoted := _QUOTED.match(text, start)) and quoted.lastindex:
        value = quoted[quoted.lastindex]
        if link is not Link.ASSIGNED:
            value = value.rstrip(".,")
        start = quoted.start(quoted.lastindex)
        is_literal = link is Link.ASSIGNED or not (text[start - 1] in "`*" and values.is_reference(value))
        is_phrase = link is Link.STATED and name.kind == PASSWORD and " " in value and not values.is_placeholder(value)
        return (start, start + len(value)) if is_phrase or (is_literal and is_secret_value(name, value, link)) else None
    if not (bare := _BARE.match(text, start)):
        return None
    start, value = bare.start(1), bare[1]
    if _IN_QUERY.search(text, max(name.start - 42, 0), name.start) and text[start - 1] == "=":
        value = re.split(r"[&#]" if "&" in text[name.start - 42 : bare.end()] else ";", value)[0]
    is_user_in_url = text[start - 1] == ":" and "@" in value and _IN_URL.search(text, max(start - 60, 0), start)
    if is_user_in_url or value.startswith("pass:") or values.is_placeholder(value.rstrip(",;")):
        return None
    value = _trimmed(value, is_prose=link is not Link.ASSIGNED)
    end = start + len(value)
    if values.is_reference(value):
        return None
    if _is_env_word(source, name, start, value):
        return (start, end) if is_secret_value(name, value, link) else None
    if values.is_variable(value) and (link is Link.ASSIGNED or (link is Link.NEAR and not value[-1].isdigit())):
        return None
    if name.kind != PASSWORD or name.is_vague:
        return (start, end) if is_secret_value(name, value, Link.NEAR) else None
    if values.looks_like_password(value):
        return start, end
    if value.isdigit():
        return _number(source, name, link, start)
    return None if link is Link.NEAR else _plain_words(source, name, link, start, value)


def _is_env_word(source: Source, name: Name, start: int, value: str) -> bool:
    """In `DB_PASSWORD=blue_moon` even a plain name is the value, where in a call's `password=blue_moon` it is code."""
    text = source.text
    is_env = text[name.start : name.end].isupper() and text[name.end : start] == "="
    return is_env and not text.startswith((",", ")"), start + len(value))


def _plain_words(source: Source, name: Name, link: Link, start: int, value: str) -> tuple[int, int] | None:
    """A password of ordinary words, which only its place in the sentence gives away."""
    text, end = source.text, start + len(value)
    word = value.rstrip("!").replace("_", "-")
    if not word.replace("-", "").isalnum() or len(word) < 3 or word.lower() in FUNCTION_WORDS:
        return None
    sign = text[name.end : start]
    is_argument = text.startswith((",", ")", ";"), end) and not re.match(r", [a-z]+ |;\w", text[end : end + 20])
    if link is Link.ASSIGNED and is_argument and text[name.start : name.end].islower() and len(text) > end:
        return None
    if _ENDS_CLAUSE.match(text, end) or (link is Link.ASSIGNED and sign in ("=", " ", ">")):
        return None if len(word) < 4 or values.is_talk(word) else (start, end)
    phrase = _WORDS.match(text, start)
    if not phrase or (link is Link.ASSIGNED and "phrase" not in source.lower[name.start : name.end] and sign != ": "):
        return None
    said = phrase[0].lower().split()
    is_plain = FUNCTION_WORDS.isdisjoint(said) and not said[0].endswith(("ed", "ly", "ing"))
    is_talk = values.is_sentence(phrase[0]) or (len(said) < 4 and any(map(values.is_talk, said)))
    return phrase.span() if is_plain and not is_talk else None


def _trimmed(value: str, *, is_prose: bool) -> str:
    """Without the punctuation of the sentence around it. An exclamation mark ends too many passwords to be left."""
    for _ in range(6):
        opening = {")": "(", "]": "[", "}": "{", ">": "<"}.get(value[-1:])
        if value.endswith((*".,;:'”", *"?" * is_prose)) or (opening and opening not in value):
            value = value[:-1]
    return value


def is_secret_value(name: Name, value: str, link: Link) -> bool:
    """For a value whose extent is known, as in quotes or in a field of its own."""
    if len(value) < 3 or values.is_placeholder(value) or values.is_place(value[:300]) or values.is_sentence(value):
        return False
    if name.kind == PASSWORD:
        if name.is_vague or link is Link.NEAR:
            return values.looks_like_password(value) and " " not in value
        return not values.is_talk(value) and not re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
    if " " in value or not value.isascii():
        return False
    if name.is_vague:
        return len(value) >= 16 and values.looks_random(value) and not values.is_identifier(value)
    if link is Link.NEAR:
        return len(value) >= 8 and values.looks_like_password(value)
    is_label = re.fullmatch(r"(?i)[a-z_-]*[_-](?:token|api-key|password)|bearer", value)
    return len(value) >= 6 and not (is_label or values.is_talk(value) or values.is_reference(value))
