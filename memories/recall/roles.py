"""What the signals know of a user and an assistant: whose words a query asks for, and what a user's turn tells. Pure.

The wordings are English. In other languages these signals are zero, and the rest of the ranking holds.
"""

import re
from functools import lru_cache

_PAST = (
    r"(?:(?!(?:need|feed|speed|proceed|succeed)\b)\w{2,}ed"
    r"|said|told|gave|given|sent|wrote|written|made|found|chose|chosen|bought|paid|got|did|done|ran|built|drew|took"
    r"|taught|shown|came|laid|left|thought|put|set)"
)
_ADVICE = (
    r"(?:advice|recommendation|suggestion|answer|reply|response|explanation|tip|plan|idea|draft|proposal|list|summary"
    r"|solution|fix|estimate|offer|promise|example|recipe|step|instruction|pick|version|code|feedback|message)s?"
)
_ASSISTANT = r"(?:you|u|(?:the|my|our) (?:assistant|agent|bot|ai|tool)|assistant|support)"
# "Can you recommend" asks for new advice, which rests on what the user said. "Did you recommend" asks for old advice.
_ASKS_FOR_ANSWER = re.compile(
    "|".join(
        [
            rf"\b(?:did|didn't|have|haven't|has|had|were) {_ASSISTANT} (?!know|got|any|forgotten|heard)",
            rf"(?<!\bcan )(?<!ould )(?<!will )(?<!\bdo )(?<!\bare )(?<!\bif )(?<!have )\b{_ASSISTANT}"
            rf"(?:'ve|'d| have| had)?(?: (?:\w+ly|just|once|already|first|last))? {_PAST}\b",
            rf"\b(?:your|assistant's|agent's)(?: \w+){{0,2}} {_ADVICE}\b",
            r"\b(?:(?:was|were) (?:i|we)|(?:i|we) (?:was|were)) (?:told|advised|promised|offered|quoted)",
            r"\b(?:was|were) (?:recommended|suggested|advised)",
        ]
    )
)

# Where a sentence or a clause begins.
_START = r"(?:^|[.!?;:,\n-] *|\b(?:and|but|so|also|just) )(?:please |pls )?"
_OFTEN = r"(?:(?:\w+ly|much|always|still|just|do|also|kinda) )?"
# "And never wrote back" tells of the past, while "never put" and "never exceed" are orders.
_TOLD_OF = rf"(?!(?:put|set|exceed|embed|shed)\b)(?:{_PAST}|was|were|had|went|saw|met|heard|knew)"
_LASTING = re.compile(
    "|".join(
        [
            # Orders with no end.
            rf"{_START}(?:(?:always|never(?! mind))(?! {_TOLD_OF}\b)|stop|quit|avoid|no more|do not) \w",
            rf"{_START}don'?t (?!know|worry|think|have|get|see|mind|remember|need|want|understand)\w",
            rf"{_START}(?:keep (?:it|them|things|your|answers|replies)|call me|remember (?:that|to|i))\b",
            r"\b(?:from now on|from here on|going forward|in (?:the )?future,|by default|as a rule|at all times)",
            r"\b(?:when(?:ever)?|(?:every|each|any) ?time|if) (?:i ask|you (?:answer|reply|give|send|write|suggest))\b",
            r"\byou (?:should |must |to |could )?(?:always|never|stop)\b",
            # Tastes, habits and limits.
            rf"\b(?:i|we)(?:'d| would)? {_OFTEN}(?:prefer|rather|favou?r|hate|dislike|avoid)\b",
            rf"\b(?:i|we) {_OFTEN}(?:like|love|enjoy|insist|stick (?:to|with)|tend to)\b",
            r"\b(?:i|we) (?:always|usually|only(?: ever)?|never) (?!\w+ed\b|had|got|met|was|went|said|saw|did)\w",
            r"\b(?:i|we) (?:don'?t|do not|can'?t|cannot) (?:like|eat|drink|stand|enjoy|bear)\b",
            r"\bmy (?:preference|preferred|favou?rite)|\b(?:allergic|intolerant)\b|\bnot a (?:big )?fan\b",
            r"\b(?:i'?m|i am|we're|we are) (?:a )?(?:vegan|vegetarian|pescatarian|co?eliac|diabetic)\b",
            # The same in a note about the user.
            r"\b(?:prefers|dislikes|hates|likes|loves|avoids)\b",
        ]
    )
)
# The speaker as the subject of a statement: "I moved", but not "should I move" or "what I need".
_TELLS = re.compile(rf"(?:{_START}|\b(?:since|because|as|that|now) )(?:i|we|my|our)\b")


def asks_for_answer(query: str) -> bool:
    """Whether it asks what the assistant said or did."""
    return bool(_ASKS_FOR_ANSWER.search(_plain(query)))


@lru_cache(maxsize=4096)
def is_lasting(text: str) -> bool:
    """Whether it holds a standing instruction or a preference."""
    return bool(_LASTING.search(_plain(text)))


def tells_something(text: str) -> bool:
    """Whether its speaker states something of their own, even if a question follows."""
    return bool(_TELLS.search(_plain(text)))


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
