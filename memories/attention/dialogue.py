"""Questions and their answers in a session. Neither means anything without the other, however slight its words."""

from typing import NamedTuple

import regex

from memories import store
from memories.attention.classifier import Classification, TextType
from memories.models import Memory

# How far back a question may lie.
RECENT_TURNS = 10

# Not the mark in an address. Greek writes a semicolon, and some languages a closing particle alone.
_QUESTION = regex.compile(
    r"\?(?![a-z\d_%-]+[=&])|[？؟¿՞፧⁇⁈‽❓\u037e]|\p{Greek};"
    r"|(?:[か吗嗎呢까]|나요|까요|ไหม|มั้ย|หรือไม่|หรือเปล่า)(?:ครับ|คะ)?(?![\p{L}\p{M}])"
)
_YES_OR_NO = regex.compile(r"\b(?:yes|yeah|yep|sure|nope|no(?! problem| worries))\b", regex.I)


class Turn(NamedTuple):
    role: str
    speaker: str
    content: str

    @property
    def party(self) -> tuple[str, str]:
        return self.role, self.speaker


def is_question(fields: store.Fields, reading: Classification) -> bool:
    return _is_turn(fields, reading) and bool(_QUESTION.search(fields["content"]))


def is_answer(fields: store.Fields, reading: Classification, scope_id: int | None) -> bool:
    """A question is open until whoever asked speaks again after a reply, so a change of mind answers it too."""
    if scope_id is None or not _is_turn(fields, reading):
        return False
    turn = Turn(fields.get("role", ""), fields.get("speaker", ""), fields["content"])
    earlier = Memory.objects.filter(scope=scope_id, session=fields["session"])
    if moment := fields.get("occurred_at"):
        earlier = earlier.filter(occurred_at__lte=moment)
    turns = [Turn(*row) for row in earlier.order_by("-occurred_at", "-pk").values_list(*Turn._fields)[:RECENT_TURNS]]
    turns.reverse()
    # "Please confirm the order." asks without a mark.
    if (
        turns
        and turns[-1].party != turn.party
        and reading.sort == TextType.SMALL_TALK
        and _YES_OR_NO.search(turn.content)
    ):
        return True
    return any(
        (asked.party != turn.party or not any(turn.party))
        and _QUESTION.search(asked.content)
        and _is_open(asked, turns[place + 1 :])
        for place, asked in enumerate(turns)
    )


def _is_turn(fields: store.Fields, reading: Classification) -> bool:
    is_talk = reading.sort in (TextType.STATEMENT, TextType.SMALL_TALK) or fields.get("role") == "assistant"
    return bool(fields.get("session")) and is_talk


def _is_open(question: Turn, later: list[Turn]) -> bool:
    if not any(question.party):
        # Nothing tells who speaks, so the next turn is the reply.
        return not later
    by_asker = [turn.party == question.party for turn in later]
    return all(by_asker) or not any(by_asker[by_asker.index(False) :])
