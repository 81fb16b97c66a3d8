"""Erasure: taking erased statements out of the facts, their history included."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from django.db.models import Q, QuerySet

from core.text import fold
from facts.links import named_by, naming_assertions
from facts.models import Assertion, Entity, Fact, Name, SearchEntry, Slot
from facts.names import name_digest
from facts.rebuild import rebuild
from memories.models import Memory, Reflection

_WORD = re.compile(r"\S+")
_AROUND_A_NAME = re.compile(r"^\W+|(?:['’]s)?\W*$")


def forget_sources(memories: Sequence[Memory]) -> None:
    """Call this before they are deleted, with the scopes of their assertions locked. It checks no access."""
    entity_ids = forget_assertions(Assertion.objects.drawn_from(memories))
    texts = [text for memory in memories for text in (memory.content, memory.title, memory.speaker)]
    for entity in Entity.objects.filter(pk__in=entity_ids):
        if _revise_names(entity, texts):
            SearchEntry.objects.filter(Q(slot__entity=entity) | Q(slot__object=entity)).delete()


def forget_assertions(said: QuerySet[Assertion]) -> set[int]:
    """With their scopes locked. What rests on them alone goes too. Returns the ids of the entities they were about."""
    slot_by_assertion = dict(said.values_list("pk", "slot"))
    if not slot_by_assertion:
        return set()
    slot_ids = set(slot_by_assertion.values())
    slots = Slot.objects.filter(pk__in=slot_ids)
    entity_ids = {end for ends in slots.values_list("entity", "object") for end in ends if end} | named_by(said)
    facts = Fact.objects.filter(slot__in=slot_ids, assertion_ids__overlap=list(slot_by_assertion))
    quoting = Q(fact_uid__in=facts.values("uid")) | Q(conflict_uid__in=said.values("uid"))
    Reflection.objects.filter(quoting, scope__in=slots.values("scope")).delete()
    said.delete()
    slots.filter(assertions=None).delete()
    bare = set(Entity.objects.filter(pk__in=entity_ids, slots=None, incoming_slots=None).values_list("pk", flat=True))
    Entity.objects.filter(pk__in=bare - naming_assertions(bare).keys()).delete()
    _rewrite_history(slot_ids, slot_by_assertion.keys())
    rebuild(slot_ids)
    # All of them, as one that is still needed may have the erased spelling. Searching makes them anew.
    SearchEntry.objects.filter(slot__in=slot_ids).delete()
    return entity_ids


def said_of(entity: Entity) -> QuerySet[Assertion]:
    """With it as the subject, as the object, or as somebody's manager, employer or the like."""
    naming = naming_assertions([entity.pk]).get(entity.pk, [])
    slots = Slot.objects.filter(Q(entity=entity) | Q(object=entity)).values_list("pk", flat=True)
    return Assertion.objects.filter(Q(slot__in=list(slots)) | Q(pk__in=naming))


def _rewrite_history(slot_ids: Collection[int], erased_ids: Collection[int]) -> None:
    """A fact, standing or retired, goes if it rested on the erased alone. Else it takes another source's words."""
    others = defaultdict(list)
    for assertion in Assertion.objects.filter(slot__in=slot_ids).order_by("valid_from", "pk"):
        others[assertion.slot_id, assertion.value_digest].append(assertion)
    unfounded, changed = [], []
    for fact in Fact.objects.filter(slot__in=slot_ids):
        before = (fact.value, fact.category, fact.assertion_ids)
        fact.assertion_ids = [id for id in fact.assertion_ids if id not in erased_ids]
        agreeing = others[fact.slot_id, fact.value_digest]
        if not agreeing or not fact.assertion_ids:
            unfounded.append(fact.pk)
            continue
        if all(each.value != fact.value for each in agreeing):
            fact.value = agreeing[0].value
        if all(each.category != fact.category for each in agreeing):
            fact.category = agreeing[0].category
        if (fact.value, fact.category, fact.assertion_ids) != before:
            changed.append(fact)
    Fact.objects.filter(pk__in=unfounded).delete()
    Fact.objects.bulk_update(changed, ["value", "category", "assertion_ids"])


def _revise_names(entity: Entity, erased_texts: Sequence[str]) -> bool:
    """Of an entity that stays: respell or drop each name that only the erased texts have. Whether any changed."""
    names = list(entity.names.order_by("pk"))
    about = said_of(entity)
    sources = Memory.objects.filter(pk__in=about.values("source")).values_list("content", "title", "speaker")
    changed = False
    for name in [name for name in names if any(name.text in text for text in erased_texts)]:
        is_main = name.digest == name_digest(entity.name)
        spelling = _spelling(name, (text for texts in sources.iterator(200) for text in texts))
        if spelling and spelling != name.text:
            name.text = spelling
            name.save(update_fields=["text"])
            entity.name = spelling if is_main else entity.name
            changed = True
        # Whoever set a fact directly is taken to have used the main name.
        elif not spelling and len(names) > 1 and not (is_main and about.filter(source=None).exists()):
            names.remove(name)
            name.delete()
            entity.name = names[0].text if is_main else entity.name
            changed = True
    if changed:
        entity.save(update_fields=["name"])
    return changed


def _spelling(name: Name, texts: Iterable[str]) -> str | None:
    """How the texts write this name: as it stands, if any of them does."""
    bare, found = fold(name.text).replace(" ", ""), None
    for text in texts:
        if name.text in text:
            return name.text
        if found is None and bare in fold(text).replace(" ", ""):
            words = _WORD.findall(text)
            lengths = range(1, name.text.count(" ") + 3)
            spans = (_AROUND_A_NAME.sub("", " ".join(words[at : at + n])) for at in range(len(words)) for n in lengths)
            found = next((span for span in spans if name_digest(span) == name.digest), None)
    return found
