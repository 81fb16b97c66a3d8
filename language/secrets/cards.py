"""Payment card numbers, with the expiry and the security code that stand beside one."""

import re
from collections.abc import Iterator

from stdnum import luhn

from language.secrets.secret import CARD_CODE, CARD_EXPIRY, CARD_NUMBER, Secret, Source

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
