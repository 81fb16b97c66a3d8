"""Attribution: which parts of a text are its speaker's own, and not pasted, quoted, struck out or played. Pure."""

import re

# In a transcript, these are never the speaker.
_PROGRAMS = frozenset("assistant system tool ai bot agent model chatgpt claude support".split())  # noqa: SIM905
# Before a colon, these announce a remark of the speaker's.
_REMARKS = frozenset(
    "user human me note notes update edit ps fyi btw nb also important correction context background reminder news "  # noqa: SIM905
    "question problem warning allergies allergy diet lesson fix cause summary tldr ok hi hello sorry anyway".split()
)
_STAMP = r"(?:[\[(][^\])\n]{0,30}\d[:-]\d\d[^\])\n]{0,24}[\])]|\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.Z+-]*)[ :-]*"
_STAMPED = re.compile(rf"^[ \t]*(?:[-*] )?{_STAMP}", re.M)
_LABELLED = re.compile(rf"^[ \t]*(?:{_STAMP})?[*<]{{0,2}}(?P<label>[^\W\d]\w*(?: [A-Z]\w*)?)(?:\**:\**|>) .*", re.M)
_FIRST_PERSON = re.compile(r"\b(?:i|im|my|we|our)\b", re.I)
_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|^(?:>|\t| {4})(?![ \t]*[-*] (?!\[ \]))[^\n]*"
    r"|[\"“«](?=(?:[^\s\"”»]+\s+){3})[^\"”»]{1,3000}[\"”»]|(?<!\w)['‘](?:I|My|We)\b[^\n]{8,300}?['’](?!\w)"
    r"|~~[^~\n]{1,1000}~~|<(?:s|del)>[^\n]{1,1000}?</(?:s|del)>|^[ \t]{0,12}(?:[-*+]|\d{1,3}\.) \[ \][^\n]*"
    r"|^[ \t]{0,12}(?:TO ?DO|To ?do|todo):[^\n]*",
    re.S | re.M,
)
_TEXTS = (
    r"e-?mail|message|letter|essay|draft|text|post|review|story|poem|bio|paragraph|article|transcript|script|lyrics"
    r"|sentences?|excerpt|passage|dialogue|cv|resume|tweet|comment|homework|assignment|application|speech|chapter"
)
_EDITING = r"proof-?read|translate|rewrite|summari[sz]e|edit|polish|fix|check|improve|correct|read|reply to"
# All that follows one of these is somebody else's text, or make-believe.
_NOT_OWN_FROM = re.compile(
    r"\b(?:proof-?read|translate|rewrite|rephrase|paraphrase|summari[sz]e|edit(?!:)|critique|grammar|wrote|writes"
    r"|sent (?:me|us)|says|said(?<!\bI said)|(?:reply|respond) to(?! me))\b[^.:\n]{0,60}:(?!\d|//)"
    rf"|\b(?:(?:{_EDITING}|grade|mark|review|look (?:at|over)|feedback on|think of) "
    rf"(?:th(?:is|e following)|[^.:\n]{{0,40}}\b(?:{_TEXTS}))"
    rf"|(?:this|the following|here(?:['’]?s| is)|below is|got an?)\b[^.:\n]{{0,30}}\b(?:{_TEXTS}))"
    r"\b[^.:\n]{0,60}(?::(?!\d|//)|[.?]?[ ]*\n)"
    r"|\b(?:(?:sent|forwarded|wrote) (?:me |us )?this|(?:got|received|found|copied) this)\b"
    r"[^.:\n]{0,60}(?::(?!\d|//)|\n)"
    r"|\b(?:texted|messaged|emailed)(?: me| us)?[.:]"
    r"|^(?:(?:from|subject):|dear [^\n]{1,40},|-+ ?(?:forwarded|original) message)"
    r"|\bhow (?:do|would) (?:you|i) say\b",
    re.I | re.M,
)
_PLAYING = re.compile(
    r"(?:^|(?<=[.!?,] )|\b(?:let['’]?s|let us|can we|shall we) (?:do an? )?)(?:pretend|role-?\s?play|play a game)\b"
    r"|\b(?:let['’]?s|let us|can we|shall we|wanna) play\b|\bin character\b|\btwo truths\b",
    re.I | re.M,
)
# For a database to find the texts that are worth a closer look.
MAKE_BELIEVE_WORDS = "pretend|play|in character|two truths"
_TELLING = re.compile(
    r"\b(?:dreamt|dreamed(?! of)|(?:had|have|having) (?:a|the|this) (?:\w+ ){0,2}(?:dream|nightmare)(?! job| of)"
    r"|(?:dream|nightmare) last night|once upon a time|my (?:\w+ )?character"
    r"|(?:in|of|from) (?:my|the|this|our) (?:dream|story|novel|screenplay|campaign|scenario)"
    r"|(?:write|writing|tell|continue|here['’]?s|here is) (?:me )?(?:an?|my|the|this) (?:\w+ ){0,2}"
    r"(?:story|poem|song|monologue|novel|joke))\b",
    re.I,
)
# After these, the rest may well not be the speaker's. A fact is not worth that risk, but an allergy in a profile is.
_DOUBTFUL = re.compile(
    r"\b(?:act as|imagine|in (?:my|the|this|our) game|texted|messaged|emailed)\b"
    rf"|\b(?:{_TEXTS})\b[^\n]{{0,80}}\n\s*\n(?=[^\n]{{0,200}}\b(?:I|My)\b)",
    re.I,
)


def own_words(text: str, speaker: str = "", *, strictly: bool = False) -> str:
    """The text, with line breaks in the place of all else. `strictly` also takes out what is only in doubt."""
    own = _QUOTED.sub(_blank, _without_other_voices(text, speaker, strictly=strictly))
    for pattern in (_NOT_OWN_FROM, _PLAYING, _TELLING, *([_DOUBTFUL] if strictly else [])):
        found = pattern.search(text, 0, len(own))
        # Where quotation marks say how far the other text goes, what follows them is the speaker's again.
        if found and own[found.start()] != "\n" and not _QUOTED.match(text[found.end() :].lstrip()):
            own = own[: found.start()]
    return _STAMPED.sub(_blank, own)


def begins_make_believe(text: str) -> bool:
    """Whether the turns after it may be said in a role."""
    return bool(_PLAYING.search(text))


def _without_other_voices(text: str, speaker: str, *, strictly: bool) -> str:
    """In a transcript, a voice goes on up to the next label."""
    own_labels = _REMARKS | {speaker.casefold(), *speaker.casefold().split()[:1]}
    lines = [(found, found["label"].casefold()) for found in _LABELLED.finditer(text)]
    others = {label for found, label in lines if label not in own_labels and _FIRST_PERSON.search(found[0])}
    voices = _PROGRAMS | (others if strictly or len(others) > 1 else set())
    turns = [(found, label) for found, label in lines if label in voices or label in own_labels]
    parts, done = [], 0
    for (found, label), end in zip(turns, [*(each.start() for each, _ in turns[1:]), len(text)], strict=False):
        if label in voices:
            parts += [text[done : found.start()], "\n" * (end - found.start())]
            done = end
    return "".join([*parts, text[done:]])


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0])
