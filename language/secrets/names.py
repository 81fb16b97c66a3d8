"""The names that announce a secret, such as "password" or `API_KEY`. They are matched in lower case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from language.secrets.secret import API_KEY, CARD_CODE, PASSWORD, PIN, TOKEN, Cue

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
