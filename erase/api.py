from functools import partial

from django.urls import path
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from core import limits
from erase import entity, memory, procedure, retention, scope, subject
from erase.serializers import MOST_ALIASES, RetentionChangeSerializer, RetentionQuery
from facts.entities import find_entity
from memories.lookup import find_memory
from procedures.lookup import find_procedure
from procedures.serializers import ProcedurePlaceSerializer, named_scope
from web.endpoint import Call, endpoint
from web.fields import Input, Items, Text
from web.serializers import AcceptedSerializer, accepted


def _dry_run(*, default: bool) -> serializers.BooleanField:
    return serializers.BooleanField(default=default, help_text="Say what would go, and change nothing.")


def _counts(about: str = "Of each kind that has any.") -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=about)


class RecordErasureSerializer(Input):
    dry_run = _dry_run(default=False)


class MemoryErasureSerializer(RecordErasureSerializer):
    later_versions = serializers.BooleanField(default=False, help_text="Take its later versions along.")
    copies = serializers.BooleanField(default=False, help_text="Take its copies in other scopes along.")


class ProcedureErasureSerializer(RecordErasureSerializer, ProcedurePlaceSerializer):
    pass


class ScopeErasureSerializer(Input):
    misnomers = {"scopes": "scope", "name": "scope", "apply": "dry_run", "confirm": "dry_run"}

    scope = Text(limits.NAME_CHARS, help_text="Exactly one scope.")
    sub_scopes = serializers.BooleanField(default=False, help_text="Take the sub-scopes below it along.")
    copies = serializers.BooleanField(
        default=False, help_text="Take along its memories' copies and earlier versions in other scopes."
    )
    dry_run = _dry_run(default=True)


class SubjectErasureSerializer(Input):
    misnomers = {"scope": "scopes", "subject": "name", "entity": "name", "apply": "dry_run", "confirm": "dry_run"}

    name = Text(limits.NAME_CHARS, help_text="It is matched whole, in any case and with or without accents.")
    aliases = Items(Text(limits.NAME_CHARS), MOST_ALIASES, default=list, help_text="Other names or spellings.")
    known_aliases = serializers.BooleanField(default=True, help_text="Also match the aliases of its entities.")
    scopes = Items(
        Text(limits.NAME_CHARS),
        limits.NAMED_SCOPES,
        default=list,
        help_text="By default all that the caller may read, sub-scopes included.",
    )
    dry_run = _dry_run(default=True)


class NamedMemorySerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uid")
    scope = serializers.CharField(source="scope.name")
    state = serializers.CharField()


class RelatedMemorySerializer(serializers.Serializer):
    id = serializers.UUIDField(source="memory.uid")
    scope = serializers.CharField(source="memory.scope.name")
    may_erase = serializers.BooleanField()


class MemoryErasurePreviewSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=True)
    memories = serializers.IntegerField(help_text="How many would go, versions and copies included.")
    earlier_versions = RelatedMemorySerializer(many=True, help_text="They always go.")
    later_versions = RelatedMemorySerializer(many=True, help_text="They stay, unless asked for.")
    copies = RelatedMemorySerializer(many=True, help_text="They stay, unless asked for.")


class EntityErasurePreviewSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=True)
    aliases = serializers.IntegerField()
    facts = serializers.IntegerField(help_text="Earlier values included.")
    relations = serializers.IntegerField()
    memories_kept = serializers.IntegerField(help_text="The memories that they were drawn from, which stay.")


class ProcedureErasurePreviewSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=True)
    scope = serializers.CharField()
    versions = serializers.IntegerField()
    runs = serializers.IntegerField()
    proposals = serializers.IntegerField()
    also_in = serializers.ListField(child=serializers.CharField(), help_text="Scopes where one with its slug stays.")


class NestedScopeSerializer(serializers.Serializer):
    scope = serializers.CharField()
    memories = serializers.IntegerField()
    may_erase = serializers.BooleanField()


class ErasurePreviewSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField()
    scope = serializers.CharField()
    memories = serializers.IntegerField(help_text="In every state.")
    counts = _counts()
    with_earlier_versions_elsewhere = serializers.IntegerField(
        help_text="Memories that have an earlier version in another scope."
    )
    copies_kept = serializers.IntegerField(help_text="Copies and earlier versions in other scopes that would stay.")
    sub_scopes = NestedScopeSerializer(many=True, help_text="The first 100 below it.")
    sub_scopes_kept = serializers.IntegerField(help_text="How many below it would stay.")


class ScopeCountsSerializer(serializers.Serializer):
    scope = serializers.CharField()
    counts = _counts()


class NamePartSerializer(serializers.Serializer):
    part = serializers.CharField()
    records = serializers.IntegerField(help_text="How many other records that the caller may read hold it.")


class SubjectErasurePreviewSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField()
    name = serializers.CharField()
    aliases = serializers.ListField(child=serializers.CharField(), help_text="The other names that were matched.")
    memories = serializers.IntegerField(help_text="In every state.")
    counts = _counts("The records that would go or lose the name, by kind.")
    scopes = ScopeCountsSerializer(many=True, help_text="The same for each of the first 100 scopes.")
    examples = NamedMemorySerializer(many=True, help_text="The latest ten of the memories.")
    name_parts = NamePartSerializer(
        many=True, help_text="Words of the name that other records hold. These stay, unless the word is in `aliases`."
    )
    withheld_counts = _counts("The records that name the subject, and that the caller may read but not erase.")
    withheld = ScopeCountsSerializer(many=True, help_text="The same for each of the first 100 scopes.")
    names_kept = serializers.ListField(
        child=serializers.CharField(), help_text="Members, agents and named scopes that bear the name, and keep it."
    )
    whole_team = serializers.BooleanField(help_text="False where the team may have scopes that were not searched.")


class RetentionSerializer(serializers.Serializer):
    scope = serializers.CharField()
    days = serializers.IntegerField(allow_null=True, help_text="Its own period.")
    effective_days = serializers.IntegerField(allow_null=True, help_text="Its own, or else the inherited one.")


class RetentionSetSerializer(RetentionSerializer):
    dry_run = serializers.BooleanField()
    memories_due = serializers.IntegerField(help_text="Already older than the period, and so erased within the hour.")
    scope_created = serializers.BooleanField(help_text="No sub-scope had this name, so this call makes one.")


class EraseMemoryView(APIView):
    @endpoint(
        "erase_memory", {200: MemoryErasurePreviewSerializer, 204: None}, body=MemoryErasureSerializer, writes=True
    )
    def post(self, call: Call, id: str) -> Response:
        """Remove it for good, with its earlier versions and what rests on them alone."""
        along = {name: call.body[name] for name in ("later_versions", "copies")}
        if call.body["dry_run"]:
            found = memory.preview(call.actor, [find_memory(call.actor, id)], **along)
            return Response(MemoryErasurePreviewSerializer(found).data)
        call.once(lambda: memory.erase_memories(call.actor, [find_memory(call.actor, id)], **along))
        return Response(status=204)


class EraseEntityView(APIView):
    @endpoint(
        "erase_entity", {200: EntityErasurePreviewSerializer, 204: None}, body=RecordErasureSerializer, writes=True
    )
    def post(self, call: Call, id: str) -> Response:
        """Remove it for good, with its aliases, facts, relations and their history. Memories stay."""
        named = partial(find_entity, call.actor, id, lapsed_too=True)
        if call.body["dry_run"]:
            return Response(EntityErasurePreviewSerializer(entity.preview(call.actor, named())).data)
        call.once(lambda: entity.erase_entity(call.actor, named()))
        return Response(status=204)


class EraseProcedureView(APIView):
    @endpoint(
        "erase_procedure",
        {200: ProcedureErasurePreviewSerializer, 204: None},
        body=ProcedureErasureSerializer,
        query=ProcedurePlaceSerializer,
        writes=True,
    )
    def post(self, call: Call, slug: str) -> Response:
        """Remove it for good, with its versions, runs and proposals."""
        # Or erasing one's own retired procedure would take the team's of the same slug.
        named = partial(find_procedure, call.actor, slug, named_scope(call), own_first=True)
        if call.body["dry_run"]:
            return Response(ProcedureErasurePreviewSerializer(procedure.preview(call.actor, named())).data)
        call.once(lambda: procedure.erase_procedure(call.actor, named()))
        return Response(status=204)


class EraseScopeView(APIView):
    @endpoint(
        "erase_scope",
        {200: ErasurePreviewSerializer, 202: AcceptedSerializer},
        body=ScopeErasureSerializer,
        writes=True,
    )
    def post(self, call: Call) -> Response:
        """Remove all that a scope holds, for good. It needs the manage right, and is a dry run by default."""
        name, along = call.body["scope"], {name: call.body[name] for name in ("sub_scopes", "copies")}
        if call.body["dry_run"]:
            return Response(ErasurePreviewSerializer(scope.preview(call.actor, name, **along)).data)
        return accepted(call, call.once(lambda: str(scope.start(call.actor, name, **along).pk)))


class EraseSubjectView(APIView):
    @endpoint(
        "erase_subject",
        {200: SubjectErasurePreviewSerializer, 202: AcceptedSerializer},
        body=SubjectErasureSerializer,
        writes=True,
    )
    def post(self, call: Call) -> Response:
        """Remove a person or other subject from every record that names them, for good. A dry run by default."""
        request = subject.SubjectRequest(**{name: value for name, value in call.body.items() if name != "dry_run"})
        if call.body["dry_run"]:
            return Response(SubjectErasurePreviewSerializer(subject.preview(call.actor, request)).data)
        return accepted(call, call.once(lambda: str(subject.start(call.actor, request).pk)))


class ScopeRetentionView(APIView):
    @endpoint("get_retention", {200: RetentionSerializer}, query=RetentionQuery)
    def get(self, call: Call) -> Response:
        """After how many days a scope's memories are erased."""
        return Response(RetentionSerializer(retention.read_retention(call.actor, call.query["scope"])).data)

    @endpoint("set_retention", {200: RetentionSetSerializer}, body=RetentionChangeSerializer, writes=True)
    def post(self, call: Call) -> Response:
        """Set or lift the period, with the manage right. Memories that are older already go within the hour."""
        name, dry_run = call.body["scope"], call.body["dry_run"]
        change = partial(retention.set_retention, call.actor, name, call.body["days"], dry_run=dry_run)
        effects = change() if dry_run else call.once(change)
        full_name = retention.read_retention(call.actor, name).scope
        return Response(RetentionSetSerializer({"scope": full_name, "dry_run": dry_run, **effects}).data)


urlpatterns = [
    path("memories/<str:id>/erase", EraseMemoryView.as_view()),
    path("entities/<str:id>/erase", EraseEntityView.as_view()),
    path("procedures/<str:slug>/erase", EraseProcedureView.as_view()),
    path("subjects/erase", EraseSubjectView.as_view()),
    path("scopes/erase", EraseScopeView.as_view()),
    path("scopes/retention", ScopeRetentionView.as_view()),
]
