"""Subject search: finding the records that name a subject, and whether the caller may erase each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import F, Func, Q, QuerySet, TextField, Value
from django.db.models.functions import Collate

from accounts.access import Actor
from accounts.models import Level, Scope
from erase.mentions import Mentions, is_searchable, with_texts_changed
from erase.permissions import ErasePermissions
from facts.models import Assertion, Entity, Name
from facts.models import Slot as FactSlot
from facts.names import name_digest
from memories.attention import digests
from memories.models import Association, Discard, Memory, Reflection, Slot, Summary
from procedures.models import Procedure, Proposal, Run, Version

MEMORY_FIELDS = ("content", "title", "tags", "speaker", "session", "source", "external_id", "emotion", "metadata")
# Anything but ASCII, dashes and quotation marks, or a percent-encoded character.
_NEEDS_FOLDING = r"[^\x01-\x7f\u2010-\u2027]|%[0-9a-f]{2}"
_POSSESSIVE = re.compile(r"['’]s?\s")


@dataclass
class Subject:
    """Plain JSON, since it waits in a job's plan."""

    name: str
    # Those that hold in every scope.
    aliases: list[str] = field(default_factory=list)
    # By a scope's id. One customer's "Mum" is not another's.
    local_aliases: dict[str, list[str]] = field(default_factory=dict)
    namesakes: list[str] = field(default_factory=list)

    @cached_property
    def all_aliases(self) -> list[str]:
        return sorted({*self.aliases, *(alias for each in self.local_aliases.values() for alias in each)})

    @cached_property
    def everywhere(self) -> Mentions:
        return Mentions(self.name, self.aliases, self.namesakes)

    @cached_property
    def anywhere(self) -> Mentions:
        return Mentions(self.name, self.all_aliases)

    def within(self, scope_id: int) -> Mentions:
        return self._local.get(str(scope_id), self.everywhere)

    @cached_property
    def _local(self) -> dict[str, Mentions]:
        local = self.local_aliases.items()
        return {scope: Mentions(self.name, [*self.aliases, *aliases], self.namesakes) for scope, aliases in local}


@dataclass(frozen=True)
class Hit:
    # In a user's words, as a preview counts them.
    kind: str
    pk: int
    scope_id: int
    may_erase: bool
    # Hits with the same one count once, as the statements of one fact do.
    record: object = None

    @property
    def identity(self) -> tuple[int, str, object]:
        return self.scope_id, self.kind, self.record or self.pk


def identify(actor: Actor, name: str, aliases: Sequence[str], scope_ids: Sequence[int], known: bool) -> Subject:
    """With its entities' aliases, if `known`. One of a single word holds in its own scope alone, but for `shared`."""
    names = Name.objects.filter(team=actor.team, scope__in=scope_ids)
    given = {name_digest(each) for each in (name, *aliases)}
    entities = names.filter(digest__in=given).values("entity")
    general, local = list(aliases), defaultdict[str, list[str]](list)
    others = names.filter(entity__in=entities).exclude(digest__in=given) if known else names.none()
    for text, scope_id, kind in others.order_by("pk").values_list("text", "scope", "scope__kind"):
        if is_searchable(text):
            (general if " " in text or kind == Scope.Kind.SHARED else local[str(scope_id)]).append(text)
    subject = Subject(name, list(dict.fromkeys(general)), dict(local))
    if subject.all_aliases:
        own, hers = Mentions(name), {name_digest(alias) for alias in subject.all_aliases}
        strangers = names.exclude(entity__in=entities).exclude(digest__in=hers)
        texts = {text for (text,) in naming(strangers, ["text"], subject.anywhere, "text")}
        subject.namesakes = sorted(text for text in texts if not own.are_in(text) and not _POSSESSIVE.search(text))
    return subject


def naming(rows: QuerySet[Any], fields: Sequence[str], mentions: Mentions, *columns: str) -> Iterator[tuple[Any, ...]]:
    """These columns of the rows that name the subject in one of the fields, in the order of their keys."""
    # Postgres folds some letters differently, so it only rules out plain text. Python decides on the rest.
    text = Collate(Func(Value(" "), *map(F, fields), function="concat_ws", output_field=TextField()), "C")
    likely = rows.alias(all_text=text).filter(all_text__iregex="|".join([_NEEDS_FOLDING, *mentions.clues]))
    for row in likely.order_by("pk").values_list(*columns, *fields).iterator(500):
        if mentions.are_in(row[len(columns) :]):
            yield row[: len(columns)]


class SubjectSearch:
    """In scopes that the actor may read."""

    def __init__(self, actor: Actor, subject: Subject, scope_ids: Sequence[int]) -> None:
        self._actor, self._subject, self._scope_ids = actor, subject, scope_ids
        self._rights = ErasePermissions(actor, scope_ids)

    def everything(self) -> Iterator[Hit]:
        yield from self.scopes()
        yield from self.memories()
        yield from self.the_rest()

    def scopes(self) -> Iterator[Hit]:
        """A sub-scope that is named after the subject is theirs as a whole."""
        scopes = Scope.objects.filter(pk__in=self._scope_ids)
        for pk, name, description in scopes.values_list("pk", "name", "description"):
            mentions, may_manage = self._subject.within(pk), self._rights.holds(Level.MANAGE, pk)
            if mentions.are_in(name.partition("/")[2]):
                yield Hit("sub_scopes", pk, pk, may_manage)
            elif mentions.are_in(description):
                yield Hit("scope_descriptions", pk, pk, may_manage)

    def memories(self, among: Q | None = None) -> Iterator[Hit]:
        """But for those that the server wrote of others."""
        memories = Memory.objects.filter(among or Q()).exclude(self._is_summary()).exclude(tags__contains=[digests.TAG])
        return self._authored("memories", memories, MEMORY_FIELDS)

    def the_rest(self) -> Iterator[Hit]:
        yield from self.summaries()
        yield from self.digests()
        yield from self.facts()
        yield from self.procedures()
        yield from self.notes()

    def summaries(self) -> Iterator[Hit]:
        return self._authored("summaries", Memory.objects.filter(self._is_summary()), MEMORY_FIELDS)

    def digests(self) -> Iterator[Hit]:
        return self._authored("digests", Memory.objects.filter(tags__contains=[digests.TAG]), MEMORY_FIELDS)

    def facts(self) -> Iterator[Hit]:
        entities = dict(self._naming(Entity.objects.all(), ["name"]))
        keyed = [pk for pk, _ in self._naming(FactSlot.objects.all(), ["key"])]
        valued = [pk for pk, _ in self._naming(Assertion.objects.all(), ["value", "category"])]
        slots = FactSlot.objects.filter(Q(entity__in=entities) | Q(object__in=entities) | Q(pk__in=keyed))
        said = Assertion.objects.filter(Q(slot__in=list(slots.values_list("pk", flat=True))) | Q(pk__in=valued))
        protected = set()
        columns = ("pk", "scope", "author", "slot", "value_digest", "slot__entity", "slot__object")
        for pk, scope_id, author, slot, value, entity, object in said.values_list(*columns):
            if not (may_erase := self._rights.may_erase(scope_id, author)):
                protected |= {entity, object}
            yield Hit("relations" if object else "facts", pk, scope_id, may_erase, record=(slot, value))
        for pk, scope_id in entities.items():
            yield Hit("entities", pk, scope_id, pk not in protected and self._rights.holds(Level.WRITE, scope_id))
        yield from self._common("aliases", Name.objects.exclude(entity__in=entities), ["text"])

    def procedures(self) -> Iterator[Hit]:
        found = {pk for pk, _ in self._naming(Procedure.objects.all(), ["slug"])}
        for rows, fields in (
            (Version.objects.all(), ["title", "description", "tags", "reason"]),
            (Proposal.objects.all(), ["reason"]),
            (Run.objects.all(), ["error", "fix"]),
        ):
            found |= {procedure for _, _, procedure in self._naming(rows, fields, "procedure")}
        for rows, fields in (
            (Version.objects.all(), ["step_data", "dropped"]),
            (Proposal.objects.all(), ["step_data", "dropped", "patterns"]),
        ):
            for _, scope_id, procedure, *values in self._naming(rows, fields, "procedure", *fields):
                # The names of a step's fields are no mention.
                if with_texts_changed(values, self._subject.within(scope_id).blank) != values:
                    found.add(procedure)
        for pk, scope_id, author in Procedure.objects.filter(pk__in=found).values_list("pk", "scope", "author"):
            yield Hit("procedures", pk, scope_id, self._rights.may_erase(scope_id, author))

    def notes(self) -> Iterator[Hit]:
        """Others' working memory and reflections are private, so only who may erase them hears of them."""
        slots = self._authored("working_memory", Slot.objects.all(), ["content", "session"], "owner")
        yield from (hit for hit in slots if hit.may_erase)
        yield from self._common("reflections", Reflection.objects.filter(owner=None), ["text"])
        private = self._authored("reflections", Reflection.objects.exclude(owner=None), ["text"], "owner")
        yield from (hit for hit in private if hit.may_erase)
        yield from self._common("discards", Discard.objects.all(), ["content", "details", "reasons"])
        yield from self._common("lexicon_links", Association.objects.all(), ["term", "related"])

    def _is_summary(self) -> Q:
        return Q(pk__in=Summary.objects.filter(team=self._actor.team).values("pk"))

    def _authored(self, kind: str, rows: QuerySet[Any], fields: Sequence[str], author: str = "author") -> Iterator[Hit]:
        for pk, scope_id, author_id in self._naming(rows, fields, author):
            yield Hit(kind, pk, scope_id, self._rights.may_erase(scope_id, author_id))

    def _common(self, kind: str, rows: QuerySet[Any], fields: Sequence[str]) -> Iterator[Hit]:
        """These have no author, so any writer may erase them."""
        for pk, scope_id in self._naming(rows, fields):
            yield Hit(kind, pk, scope_id, self._rights.holds(Level.WRITE, scope_id))

    def _naming(self, rows: QuerySet[Any], fields: Sequence[str], *more: str) -> Iterator[Any]:
        rows, width = rows.filter(team=self._actor.team, scope__in=self._scope_ids), len(more) + 2
        for row in naming(rows, fields, self._subject.anywhere, "pk", "scope", *more, *fields):
            if self._subject.within(row[1]).are_in(row[width:]):
                yield row[:width]
