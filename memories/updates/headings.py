"""What a note's title says of whom or what it is about. Under "Family › Emil", "Lives in Graz" is about Emil."""

import re
from functools import lru_cache

from language.masking import masking
from language.terms import count_terms, words
from memories.models import Memory
from memories.updates.statements import CUES, statement
from memories.updates.topics import fitted

Names = frozenset[str]

# Up to this many words, a heading in lower case may be a name, as files' names often are.
_NAME_WORDS = 3
# Too seldom in lower case to count as common, though they name nobody.
_NO_NAMES = frozenset(count_terms("user info overview misc"))
_BETWEEN_HEADINGS = re.compile(r"[›>|:(),]")


@masking()
def names_of(memory: Memory) -> Names:
    """As terms. A turn has none: it is about its speaker, whatever its chat is called."""
    return frozenset() if _is_turn(memory) else _names_in(memory.title)


def is_about(names: Names, own_names: Names, text: str) -> bool:
    """Whether a text that has `own_names` is about what `names` stand for. "Ruta" may be "Ruta Berg"."""
    return bool(names) and (names <= {*own_names, *count_terms(text)} or (bool(own_names) and own_names <= names))


@masking()
def stand_side_by_side(one: Memory, other: Memory) -> bool:
    """As a file's sections "Staging" and "Production" do. Neither is the later one."""
    are_sections = all(each.title and not _is_turn(each) for each in (one, other))
    return are_sections and one.occurred_at == other.occurred_at and one.title != other.title


def _is_turn(memory: Memory) -> bool:
    return bool(memory.speaker or memory.role)


@lru_cache(maxsize=1024)
def _names_in(title: str) -> Names:
    """A heading's capitals say little, so a name is a word that is not a common one. "Mum" counts as one too."""
    names = set()
    for heading in _BETWEEN_HEADINGS.split(title):
        has_no_capitals = heading == heading.lower() and len(heading.split()) <= _NAME_WORDS
        for word in words(heading):
            may_be_name = has_no_capitals or word.is_identifier or not word.typed.islower()
            is_time = word.typed[0].isdigit() or not statement(word.typed).values.keys().isdisjoint(["weekday", "date"])
            is_relative = CUES["relative"].fullmatch(word.typed.lower())
            if is_relative or (may_be_name and not is_time and not fitted().is_common(word.term)):
                names.add(word.term)
    return frozenset(names) - _NO_NAMES
