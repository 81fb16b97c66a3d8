"""False-positive filters: telling a secret's value from a placeholder, code, or talk about a password."""

import re

from language.secrets.secret import BLANK, words

FUNCTION_WORDS = words("""
    a an the my your his her its our their this that these those it i you he she we they me him us them one ones some
    any no not none nothing something anything everything all both each every either neither what which who whom whose
    whatever when where why how there here in on at by for from to of with without within into onto under over above
    below behind beside between inside outside near next via per as like than about after before until since during
    through up down out off and or but nor so if because though while unless is are was were be been being am has
    have had do does did can cannot could will would shall should may might must too very quite rather pretty really
    just only also still now then already always never often again yet no longer more less most least much many way
    well even ever once twice soon later today tomorrow yesterday somewhere elsewhere nowhere mine yours ours theirs
    hers such same other another else enough please thanks yes ok okay don't isn't wasn't won't can't it's that's
    der die das dem den ein eine einem einer im am auf bei zu nicht sehr noch schon mein dein nur mit und
    le la les un une dans sur sous pas trop très du de des el los las en muy demasiado mi del na no em muito não
    il nel troppo non molto het een niet te op в на у не слишком очень
""")

DESCRIPTIONS = words("""
    weak weaker strong stronger secure insecure safe safer unsafe long longer short shorter simple easy hard complex
    good better best bad worse poor fine great terrible awful horrible stupid silly dumb lame crazy tricky tough rubbish
    wrong right correct incorrect valid invalid true false empty blank null nil undefined unknown known unset set reset
    old new fresh stale current previous last first default different identical similar unique common random obvious
    secret private public personal confidential sensitive case-sensitive case-insensitive optional mandatory necessary
    unnecessary important crucial critical essential vital key sufficient adequate robust present absent active inactive
    temporary permanent due overdue ready gone lost forgotten stolen broken hidden shown given taken chosen written kept
    sent put left held told found made built read run cut clear plain plaintext cleartext text numeric alphanumeric
    lowercase uppercase hash digest salt match mismatch error failure success problem issue mess joke pain nightmare
    dead live toast history tbd todo n/a na unavailable authentication auth header scheme field input form prompt policy
    digits characters chars letters words numbers symbols property knowledge information business
    confidentiel confidencial vertraulich
    generator box dialog page screen link button hint protection recovery storage file below provided
    manager length strength rules requirements expiry expires fails works change update enter type use see ask check
    try verify ensure confirm create make add implement store get click choose contact minimum maximum min max
    str string int integer number bool boolean bytes char varchar object optional secretstr any function await async
    used daily weekly monthly yearly ugly lovely likely friendly lambda
    self value data args kwargs ditto somewhat standard normal usual manual automatic dynamic static
    falsch richtig abgelaufen sicher unsicher schwach geheim leer ungültig erforderlich weg neu alt vergessen geändert
    incorrecte faible expiré invalide obligatoire requis oublié sécurisé vide faux incorrecta incorrecto correcta débil
    segura obligatoria inválida incorreta fraca forte errada obrigatória errata sbagliata scaduta debole verlopen
    onjuist fout zwak неверный неправильный слабый надёжный надежный истёк изменён забыт сложный простой
""")

# What has letters and digits, and yet names a technique or a product.
TECHNICAL = (
    r"(?:(?:sha|md|aes|rsa|hs|rs|es|utf|base|argon|pbkdf|oauth|wpa|fido|tls|ssl|x|ed|ipv|int|uint|hmac-sha|iso|rfc|ec"
    r"|auth|win|windows|office|python|log|k|s|v)[-_]?\d[\d.]*(?:id|i|d|s|j)?|1password|2fa|\d+(?:st|nd|rd|th)"
    r"|[\d.,/-]+\+?-?(?:[kmg]b|[mn]?s|[hmdkx]|[ap]m|%|(?:bit|byte|char|character|digit|letter|word|sec|second|min|minute"
    r"|hr|hour|day|week|month|year|factor|step|time)s?))(?:[-_/][a-z]+\d*)*"
    r"|\d{4}-\d\d-\d\d\S*|\d\d?[./:-]\d\d?(?:[./:-]\d{1,4})?|v?\d+(?:\.\d+)+"
)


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
