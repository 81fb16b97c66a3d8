"""Namesakes: "my sister Anna" and "my dentist Anna" are two people. Call this with the scope locked."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Q

from facts.extraction.local import nouns
from facts.models import Entity, Fact, Name
from facts.names import name_digest, value_digest
from facts.statements import Statement

# Anybody may be one of these as well.
_LOOSE_TIES = frozenset(
    ["friend", "buddy", "colleague", "coworker", "teammate", "neighbour", "neighbor", "roommate", "flatmate", "child"]
) | frozenset(["housemate", "kid", "baby", "girl", "boy", "twin", "sibling", "parent", "mentor", "cofounder"])


def told_apart(scope_id: int, statements: Sequence[Statement]) -> list[Statement]:
    """Of one memory. The second bearer of a first name becomes "Anna (dentist)", and a bare "Anna" is then doubtful."""
    ties = [(each, tie) for each in statements if (tie := _tie(each.key)) and " " not in each.value]
    result: list[Statement] = []
    meant: dict[str, str] = {}
    for statement in statements:
        if tie := next((tie for each, tie in ties if each is statement), ""):
            earlier = [(_tie(each.key), each.value) for each in result if each.entity == statement.entity]
            is_taken = any(other not in ("", tie) and name == statement.value for other, name in earlier)
            is_taken = is_taken or _is_another(scope_id, statement, tie)
            meant[statement.value] = f"{statement.value} ({tie})" if is_taken else statement.value
            statement = replace(statement, value=meant[statement.value])
        elif statement.entity in meant:
            statement = replace(statement, entity=meant[statement.entity])
        elif _has_namesake(scope_id, statement.entity):
            statement = replace(statement, doubtful=True)
        result.append(statement)
    return result


def _tie(key: str) -> str:
    """What kind of person a key names, if that tells people apart."""
    word = key.removeprefix("has_").replace("_", "-")
    return word if (word in nouns.PEOPLE or nouns.is_role(word)) and word not in _LOOSE_TIES else ""


def _is_another(scope_id: int, statement: Statement, tie: str) -> bool:
    names = Name.objects.filter(scope=scope_id)
    if names.filter(digest=name_digest(f"{statement.value} ({tie})")).exists():
        return True
    owner, bearer = (names.filter(digest=name_digest(each)) for each in (statement.entity, statement.value))
    naming = Q(value_digest=value_digest(statement.value)) | Q(slot__object__in=bearer.values("entity"))
    facts = Fact.objects.filter(naming, scope=scope_id, slot__entity__in=owner.values("entity")).current()
    known = {_tie(key) for key in facts.values_list("slot__key", flat=True)} - {""}
    return bool(known) and tie not in known


def _has_namesake(scope_id: int, name: str) -> bool:
    if " " in name or not name.istitle():
        return False
    others = Entity.objects.filter(scope=scope_id, name__startswith=f"{name} (")
    return Fact.objects.filter(Q(slot__entity__in=others) | Q(slot__object__in=others)).current().exists()
