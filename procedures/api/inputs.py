"""What the routes of procedures take in, and how they get from a slug to its procedure."""

from collections.abc import Callable
from typing import Any

import regex
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from accounts.rest import Call
from core import limits
from core.api.fields import Input, Items, Text, Whole
from core.errors import Invalid, NotFound
from procedures.indexing import embed_now
from procedures.lookup import find_procedure
from procedures.matching import Draft
from procedures.models import Procedure

# What follows /procedures/ in a route of its own, or is kept for one.
RESERVED_SLUGS = ("proposals",)
LARGEST_NUMBER = 2**31 - 1

_SLUG = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]*")


class Slug(Text):
    def to_internal_value(self, data: Any) -> str:
        slug = super().to_internal_value(data).lower()
        if not _SLUG.fullmatch(slug):
            raise serializers.ValidationError(
                "Use letters, digits, '-', '_' and '.', and begin with a letter or digit, as in deploy-api."
            )
        if slug in RESERVED_SLUGS:
            raise serializers.ValidationError(f"'{slug}' is the name of a route. Choose another.")
        return slug


class StepDraft(Input):
    text = Text(limits.STEP_CHARS)
    id = Text(limits.NAME_CHARS, required=False, allow_blank=True)
    # Taken so that what was read can be sent back. They follow the step, and cannot be set.
    reason = serializers.JSONField(required=False, help_text="Ignored.")
    changed_in = serializers.JSONField(required=False, help_text="Ignored.")
    guards = serializers.JSONField(required=False, help_text="Ignored.")

    def to_internal_value(self, data: Any) -> Draft:
        fields = super().to_internal_value(data)
        return Draft(fields["text"], fields.get("id", ""))


@extend_schema_field(
    {
        "oneOf": [
            {"type": "string", "minLength": 1, "maxLength": limits.STEP_CHARS},
            {"$ref": "#/components/schemas/StepDraft"},
        ]
    }
)
class StepText(serializers.Field):
    """A step's text, or one of `step_details` in its place."""

    def to_internal_value(self, data: Any) -> Draft:
        if isinstance(data, dict):
            return StepDraft().to_internal_value(data)
        return Draft(Text(limits.STEP_CHARS).run_validation(data))


def steps_field(child: serializers.Field, **options: Any) -> Items:
    return Items(child, limits.STEPS, allow_empty=False, **options)


def prose_field(**options: Any) -> Text:
    return Text(limits.PROCEDURE_TEXT_CHARS, required=False, allow_blank=True, **options)


def number_field(**options: Any) -> Whole:
    return Whole(1, LARGEST_NUMBER, **options)


class ProcedurePlace(Input):
    scope = Text(limits.NAME_CHARS, required=False, help_text="Where it is. Needed in a sub-scope, or if shadowed.")


def named_scope(call: Call) -> str | None:
    """From the query string or the body."""
    named = {given["scope"] for given in (call.query, call.body) if "scope" in given}
    if len(named) > 1:
        raise Invalid.field("scope", "The query string and the body name different scopes. Give one.")
    return named.pop() if named else None


def named_procedure(call: Call, slug: str) -> Procedure:
    return find_procedure(call.actor, slug, named_scope(call))


def options(call: Call) -> dict[str, Any]:
    return {name: value for name, value in call.body.items() if name != "scope"}


def change_once(call: Call, change: Callable[[], Procedure]) -> Procedure:
    """Write under the request's Idempotency-Key, and make the outcome findable by its meaning."""
    uid = call.once(lambda: str(change().uid))
    if (procedure := Procedure.objects.visible_to(call.actor).filter(uid=uid).first()) is None:
        raise NotFound("The procedure has since been moved or erased.")
    embed_now(procedure.pk)
    return procedure
