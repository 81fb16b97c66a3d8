"""The export, line by line. docs/import-export.md promises it: a field may be added, but never changed."""

from rest_framework import serializers

from accounts.models import Grant, Level, Principal, Scope
from accounts.models.scopes import LONGEST_RETENTION_DAYS
from context.models import ProfileEntry
from core import limits
from facts.models import Assertion, Entity, Fact
from facts.models.timelines import UNKNOWN_START
from memories.activation import KEPT_USES
from memories.models import (
    Association,
    ClearedTurns,
    KeptCopy,
    Link,
    Memory,
    Reflection,
    Slot,
    SourceWeight,
    Summary,
    Update,
)
from procedures.models import Procedure, Proposal, Run, Version
from procedures.serializers import PatternsSerializer
from transfer.exporter.columns import (
    LARGEST_COUNT,
    Column,
    Kind,
    choice,
    digest,
    flag,
    items,
    label,
    moment,
    number,
    principal,
    text,
    uid,
    whole,
)
from web.fields import Choice, JsonObject, Moment, Text, Whole

FORMAT = "brainkeep"
FORMAT_VERSION = 2
END = "end"

_LONG = limits.CONTENT_CHARS
_SCOPE = text(limits.NAME_CHARS, "scope__name")
_TAGS = items(Text(limits.TAG_CHARS), limits.TAGS)


class _Step(serializers.Serializer):
    text = Text(_LONG)
    id = Text(32)
    reason = Text(_LONG, allow_blank=True, default="")
    changed_in = Whole(0, LARGEST_COUNT, allow_null=True, default=None)
    guards = Text(32, allow_blank=True, default="")
    guard_kind = Text(_LONG, allow_blank=True, default="")
    guard_things = Text(_LONG, allow_blank=True, default="")


class _Citation(serializers.Serializer):
    memory = serializers.UUIDField(allow_null=True)
    revision = Whole(0, LARGEST_COUNT)


STEP_FIELDS = tuple(_Step._declared_fields)

PRINCIPAL = Kind(
    "principal",
    "principals",
    Principal,
    {
        "name": text(limits.NAME_CHARS, "full_name"),
        "description": label(500),
        "active": flag("is_active"),
        "scope_required": flag(),
    },
)
SCOPE = Kind(
    "scope",
    "scopes",
    Scope,
    {
        "name": text(limits.NAME_CHARS),
        "description": label(500),
        "retention_days": whole(1, LONGEST_RETENTION_DAYS, "days", optional=True),
        "sub_scope_retention_days": whole(1, LONGEST_RETENTION_DAYS, "days_below", optional=True),
    },
)
GRANT = Kind(
    "grant",
    "grants",
    Grant,
    {
        "to": principal("principal"),
        "scope": _SCOPE,
        "sub_scopes": flag(),
        "level": Column(Choice(Level.labels), "level_name"),
    },
)
SOURCE_WEIGHT = Kind(
    "source_weight", "source_weights", SourceWeight, {"source": text(limits.NAME_CHARS, "name"), "weight": number()}
)
MEMORY = Kind(
    "memory",
    "memories",
    Memory,
    {
        "id": uid(),
        "scope": _SCOPE,
        "author": principal(),
        "state": choice(Memory.State.values),
        "revision": whole(1),
        "type": choice(Memory.Type.values),
        "title": label(limits.TITLE_CHARS),
        "content": text(_LONG),
        "tags": _TAGS,
        "priority": whole(-1, 2),
        "confidence": number(),
        "importance": whole(1, 10),
        "emotion": label(),
        "valence": number(-1, optional=True),
        "arousal": number(optional=True),
        "estimated_fields": items(Choice(["emotion", "valence", "arousal"]), 3, "emotion_estimated"),
        "source": label(),
        "speaker": label(),
        "role": choice(Memory.Role.values, optional=True),
        "session": label(),
        "metadata": Column(JsonObject()),
        "external_id": label(),
        "occurred_at": moment(),
        "created_at": moment(),
        "updated_at": moment(),
        "use_count": whole(path="usage__count"),
        "recent_uses": items(Moment(), KEPT_USES, "usage__recent"),
        "recall_count": whole(path="usage__recall_count"),
        "last_recalled_at": moment("usage__last_recalled_at", optional=True),
        "consolidated": flag(),
        "inbox_dismissed": Column(serializers.BooleanField(allow_null=True), "secrets_dismissed", empty=False),
    },
)
LINK = Kind(
    "link", "links", Link, {"from": uid("source__uid"), "kind": choice(Link.Kind.values), "to": uid("target__uid")}
)
SUMMARY = Kind(
    "summary",
    "summaries",
    Summary,
    {
        "memory": uid("memory__uid"),
        "written_revision": whole(1),
        "retired": flag(),
        "undone": flag(),
    },
    {"members": items(_Citation())},
)
KEPT_COPY = Kind("kept_copy", "kept_copies", KeptCopy, {"memory": uid("memory__uid"), "revision": whole(1)})
UPDATE = Kind(
    "update",
    "updates",
    Update,
    {
        "earlier": uid("earlier__uid"),
        "later": uid("later__uid"),
        "earlier_revision": whole(1),
        "later_revision": whole(1),
        "confidence": number(),
        "earlier_start": whole(),
        "earlier_end": whole(),
        "later_start": whole(),
        "later_end": whole(),
        "by_hand": flag(),
        "by_llm": flag(),
        "undone": flag(),
    },
)
ENTITY = Kind(
    "entity",
    "entities",
    Entity,
    {
        "id": uid(),
        "scope": _SCOPE,
        "name": text(_LONG),
        "created_at": moment(),
        "first_name_guessed": flag(optional=True),
    },
    {"aliases": items(Text(_LONG), 10_000)},
)
_SAID = {
    "id": uid(),
    "scope": _SCOPE,
    "entity": text(_LONG, "slot__entity__name"),
    "key": text(_LONG, "slot__key"),
    "object": Column(Text(_LONG, allow_null=True), "slot__object__name"),
    "value": label(_LONG),
    "valid_from": moment(optional=True, empty=UNKNOWN_START),
    "valid_to": moment(optional=True),
    "category": label(_LONG),
}
ASSERTION = Kind(
    "assertion",
    "assertions",
    Assertion,
    {
        **_SAID,
        "ends": flag(),
        "confidence": number(optional=True),
        "permanent": flag(optional=True),
        "origin": choice(Assertion.Origin.values),
        "author": principal(),
        "memory": uid("source__uid", optional=True),
        "memory_revision": whole(1, path="source_revision", optional=True),
        "referent": uid("referent__uid", optional=True),
        "referent_revision": whole(1, optional=True),
        "rules": whole(optional=True),
        "recorded_at": moment(),
        "status": choice(Assertion.Status.values),
        "decided_at": moment(optional=True),
    },
)
FACT = Kind(
    "fact",
    "facts",
    Fact,
    {**_SAID, "known_from": moment(), "known_to": moment(optional=True), "confidence": number(), "permanent": flag()},
    {"assertions": items(serializers.UUIDField())},
)
_OF_PROCEDURE = {"id": uid(), "procedure": uid("procedure__uid"), "author": principal(), "created_at": moment()}
_WITH_STEPS = {
    "steps": items(_Step(), 2 * limits.STEPS, "step_data"),
    "method": choice(Version.Method.values),
    "reason": label(_LONG),
    "dropped": Column(serializers.DictField(child=Text(_LONG, allow_blank=True))),
}
VERSION = Kind(
    "version",
    "procedure_versions",
    Version,
    {
        **_OF_PROCEDURE,
        "number": whole(1),
        "title": text(limits.TITLE_CHARS),
        "description": label(_LONG),
        "tags": _TAGS,
        **_WITH_STEPS,
        "restores": whole(1, optional=True),
    },
)
PROCEDURE = Kind(
    "procedure",
    "procedures",
    Procedure,
    {
        "id": uid(),
        "scope": _SCOPE,
        "author": principal(),
        "slug": text(limits.SLUG_CHARS),
        "policy": choice(Procedure.Policy.values),
        "created_at": moment(),
        "updated_at": moment(),
        "retired_at": moment(optional=True),
    },
    # On the same line, so that no cut and no bad line can leave a procedure without steps.
    {"first_version": Column(serializers.DictField())},
)
RUN = Kind(
    "run",
    "procedure_runs",
    Run,
    {
        **_OF_PROCEDURE,
        "version": whole(1, path="version__number"),
        "outcome": choice(Run.Outcome.values),
        "step": whole(1, optional=True),
        "step_id": label(32),
        "error": label(_LONG),
        "fix": label(_LONG),
        "answered": flag(),
        "carried": flag(),
    },
)
PROPOSAL = Kind(
    "proposal",
    "procedure_proposals",
    Proposal,
    {
        **_OF_PROCEDURE,
        **_WITH_STEPS,
        "base_version": whole(1),
        "last_run": uid("last_run", optional=True),
        "patterns": Column(PatternsSerializer()),
        "state": choice(Proposal.State.values),
        "settled_at": moment(optional=True),
        "settled_by": principal("settled_by"),
    },
)
LEXICON_LINK = Kind(
    "lexicon_link",
    "lexicon_links",
    Association,
    {
        "id": uid(),
        "scope": _SCOPE,
        "kind": choice(["pinned", "added", "removed"]),
        "term": label(_LONG),
        "related": label(_LONG),
        "term_key": digest(),
        "related_key": digest(),
        "strength": number(most=1_000),
        "created_at": moment(),
    },
    {"sources": items(_Citation())},
)
SLOT = Kind(
    "slot",
    "slots",
    Slot,
    {
        "id": uid(),
        "scope": _SCOPE,
        "owner": principal("owner"),
        "session": label(),
        "kind": choice(Slot.Kind.values),
        "content": text(limits.SLOT_CHARS),
        "priority": whole(-1, 2),
        "expires_at": moment(optional=True),
        "added_at": moment(),
    },
)
CLEARED_TURNS = Kind(
    "cleared_turns", "cleared_turns", ClearedTurns, {"owner": principal("owner"), "last_turn": uid("last_turn")}
)
SETTLED_REFLECTION = Kind(
    "settled_reflection",
    "settled_reflections",
    Reflection,
    {
        "id": uid(),
        "scope": _SCOPE,
        "kind": choice(Reflection.Kind.values),
        "key": digest(),
        "created_at": moment(),
        "settled_at": moment(optional=True),
    },
)
PROFILE_ENTRY = Kind(
    "profile_entry",
    "profile_entries",
    ProfileEntry,
    {
        "id": uid(),
        "scope": _SCOPE,
        "kind": choice(ProfileEntry.Kind.values),
        "memory": uid("source__uid", optional=True),
        "fact": uid("fact_uid", optional=True),
        "text": label(_LONG),
        "as_of": moment(),
        "weight": number(-LARGEST_COUNT, LARGEST_COUNT),
        "by_llm": flag(),
        "pinned": flag(),
        "corrected": flag(),
        "removed": flag(),
    },
)

SETTINGS = (PRINCIPAL, SCOPE, GRANT, SOURCE_WEIGHT)
# In the file's order. A line refers only to lines before it.
KINDS = (
    *SETTINGS,
    *(MEMORY, LINK, SUMMARY, KEPT_COPY, UPDATE, ENTITY, ASSERTION, FACT),
    *(PROCEDURE, VERSION, RUN, PROPOSAL, LEXICON_LINK, SLOT, CLEARED_TURNS, SETTLED_REFLECTION, PROFILE_ENTRY),
)
