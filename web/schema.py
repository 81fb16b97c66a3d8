"""The OpenAPI schema, with the rules that our own fields add to DRF's."""

from typing import Any

from drf_spectacular import openapi
from rest_framework import serializers

from web.fields import Input, Shape, Text


class AutoSchema(openapi.AutoSchema):
    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict[str, Any]:
        schema = super()._map_basic_serializer(serializer, direction)
        if isinstance(serializer, Shape):
            # Their docstrings, which every subclass inherits, are for those who read the code.
            schema.pop("description", None)
        if isinstance(serializer, Input):
            schema["additionalProperties"] = False
        return schema

    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        super()._insert_field_validators(field, schema)
        if isinstance(field, Text) and not field.allow_blank:
            schema["minLength"] = 1
        elif isinstance(field, serializers.ListField) and not field.allow_empty:
            schema["minItems"] = 1
