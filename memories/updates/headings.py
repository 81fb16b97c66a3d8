"""What a note's title says of whom or what it is about. Under "Family › Emil", "Lives in Graz" is about Emil."""

import re
from functools import lru_cache

from language.masking import masking
from language.terms import count_terms, words
from memories.models import Memory
from memories.updates.statements import CUES, statement
from memories.updates.topics import fitted

# The terms of a name for each heading that holds one, outermost first.
Names = tuple[frozenset[str], ...]

# Up to this many words, a heading in lower case may be a name, as files' names often are.
_NAME_WORDS = 3
# These would pass for names.
_NO_NAMES = frozenset(count_terms("user info overview misc infra profile preferences"))
# These tell one system from its twin, as "Mum" and "Dad" do people.
_ENVIRONMENT = re.compile(r"production|prod|staging|dev|qa|uat|sandbox")
# A topic would get a capital, where a service such as `mailer` does not.
_LONE_WORD = re.compile(r"(?:^|› )([a-z]+)(?=$| ›)")
_LABEL = re.compile(r"[^\s:]{1,40}(?: [^\s:]{1,40}){0,2}:\** (?=[^\W\d]\S* \S)")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
# "Emil's wife" is read as "Emil › wife".
_BETWEEN_HEADINGS = re.compile(r"[›>|:]|['’]s\b")


@masking()
def names_of(memory: Memory) -> Names:
    """A turn has none: it is about its speaker, whatever its chat is called."""
    return () if _is_turn(memory) else _names_in(memory.title) + _names_in(_label(memory))


@masking()
def without_label(memory: Memory) -> str:
    """Its content, with empty lines for a leading "Emil:", which the judge would take for a part of the statement."""
    blanks = len(_label(memory))
    return "\n" * blanks + memory.content[blanks:]


def are_one(names: Names, others: Names) -> bool:
    """So are "Mori family › Aiko" and "Aiko Mori", but neither "Ken Mori" nor "Aiko › Brother"."""
    aligned = list(zip(reversed(names), reversed(others), strict=False))
    return bool(aligned) and all(one <= other or other <= one for one, other in aligned)


def are_in(names: Names, text: str) -> bool:
    terms = count_terms(text).keys()
    return all(name <= terms for name in names)


@masking()
def stand_side_by_side(one: Memory, other: Memory) -> bool:
    """As a file's sections "Kitchen" and "Office" do. Neither is the later one."""
    are_sections = all(each.title and not _is_turn(each) for each in (one, other))
    return are_sections and one.occurred_at == other.occurred_at and one.title != other.title


def _label(memory: Memory) -> str:
    """A bare name and a colon serve as a heading. Before an "I" they tell who speaks."""
    label = None if _is_turn(memory) else _LABEL.match(memory.content)
    if not label or _names_in(label[0]) != ({word.term for word in words(label[0])},):
        return ""
    return "" if _FIRST_PERSON.search(memory.content) else label[0]


def _is_turn(memory: Memory) -> bool:
    return bool(memory.speaker or memory.role)


@lru_cache(maxsize=1024)
def _names_in(title: str) -> Names:
    lone = _LONE_WORD.findall(title)
    headings = map(str.strip, _BETWEEN_HEADINGS.split(title))
    names = ((frozenset(count_terms(each)) if each in lone else _name_in(each)) - _NO_NAMES for each in headings)
    return tuple(filter(None, names))


def _name_in(heading: str) -> frozenset[str]:
    """A heading's capitals say little, so a name is a word that is not a common one."""
    has_no_capitals = heading == heading.lower() and len(heading.split()) <= _NAME_WORDS
    terms = set()
    for word in words(heading):
        may_be_name = has_no_capitals or word.is_identifier or not word.typed.islower()
        is_time = word.typed[0].isdigit() or not statement(word.typed).values.keys().isdisjoint(["weekday", "date"])
        serves_as_name = any(kind.fullmatch(word.typed.lower()) for kind in (CUES["relative"], _ENVIRONMENT))
        if serves_as_name or (may_be_name and not is_time and not fitted().is_common(word.term)):
            terms.add(word.term)
    return frozenset(terms)
