"""Whether a memory's title still fits its new version. In doubt it does not: a missing title misleads nobody."""

from itertools import pairwise, takewhile

import regex

from core.terms import stems
from core.text import fold
from memories import decisions

# Not `core.terms`, which drops the very words and signs that tell "on" from "off" and "A+" from "A-".
_WORD = regex.compile(r"n['’]t\b|(?:(?<!\w)[-+])?\w+?(?=n['’]t\b|\b)(?:[.,:]\d+)*(?:[-+#]+(?!\w))?|\p{S}")


def _stems(text: str) -> frozenset[str]:
    return frozenset(stems(text.split()))


_FILLERS = _stems("the an of for about and in at is are s")
# These name a topic and claim nothing, so the text need not hold them.
_LABELS = _stems(
    """address amount budget choice city color colour config configuration contact cost date day deadline decision
    detail diet email employer fact hours id info information job language limit location name note number overview
    owner phone place plan policy port preference price rule schedule setting setup size status summary time title
    url venue version"""
)
# With one of these, a text can hold every word of a title and say the opposite.
_REVERSALS = _stems(
    """not no never none nobody nothing neither nor cannot without anymore instead rather except unless but however
    was were had used former formerly previous previously old until from now actually false wrong untrue incorrect
    move change switch replace leave left quit stop end cancel postpone delay reschedule drop remove revoke reverse
    revert withdraw reject deny refuse fail expire close retire deprecate abandon disable off over
    nicht kein keine keinen nie ohne pas non jamais sans nunca sin nao niet geen nem inte ikke не нет"""
)


def still_fits(title: str, old: str, new: str) -> bool:
    """Whether the new text bears out all that the title says."""
    was, now = _words(_gist(old)), _words(_gist(new))
    if was == now:
        return True
    said = _words(title)
    if _REVERSALS.intersection(was) != _REVERSALS.intersection(now):
        # Only a topic outlives a reversal: "Office address", where the office has moved.
        if not said or said[-1] not in _LABELS:
            return False
        # The topic is what both texts open with.
        now = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(was, now, strict=False))]
    # "Lives in Graz" is not borne out by "lives in Linz and works in Graz".
    phrases = {pair for pair in pairwise(said) if pair[1] not in _LABELS} & set(pairwise(was))
    return set(said) - _LABELS <= set(now) and phrases <= set(pairwise(now))


def _gist(text: str) -> str:
    """A revised decision goes on naming the old choice, among its alternatives."""
    return decision.choice if (decision := decisions.read(text)) else text


def _words(text: str) -> list[str]:
    typed = ("not" if word in ("n't", "n’t") else word for word in _WORD.findall(fold(text)))
    return [word for word in stems(typed) if word not in _FILLERS]
