"""The OpenAPI schema promised to callers. `python -m tests.contract.promised` writes today's in its place."""

import json
import os
from pathlib import Path

import django

PROMISED = Path(__file__).with_name("openapi.json")
_PROSE = ("description", "summary", "tags", "x-spec-enum-id")


def current_schema():
    from drf_spectacular.generators import SchemaGenerator

    return json.loads(json.dumps(SchemaGenerator().get_schema(public=True)))


def promised_schema():
    return json.loads(PROMISED.read_text())


def written(schema):
    """Without its prose, and with a line for each route and each shape, so that a diff names what changed."""
    schema = _bare(schema)
    paths, shapes = schema.pop("paths"), schema.pop("components")["schemas"]

    def lines(table):
        return ",\n".join(f"{json.dumps(name)}: {json.dumps(each, sort_keys=True)}" for name, each in table.items())

    components = f'"components": {{"schemas": {{\n{lines(shapes)}\n}}}}'
    return f'{{{lines(schema)},\n"paths": {{\n{lines(paths)}\n}},\n{components}}}\n'


def _bare(value, *, holds_names=False):
    if isinstance(value, dict):
        kept = {key: each for key, each in value.items() if holds_names or key not in _PROSE}
        return {key: _bare(each, holds_names=key == "properties" and not holds_names) for key, each in kept.items()}
    return [_bare(each) for each in value] if isinstance(value, list) else value


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PROMISED.write_text(written(current_schema()))
    print(f"Wrote {PROMISED}")
