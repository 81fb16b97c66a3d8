"""What would break a caller who was written against an older OpenAPI schema."""

import math
import re

_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems", "maxProperties")
_LOWER_BOUNDS = ("minimum", "minLength", "minItems", "minProperties")
_OTHER_RULES = ("pattern", "multipleOf", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum")
# They say how a number is stored, and its bounds say the rest.
_NUMBER_FORMATS = ("int32", "int64", "float", "double")


def breaks(old, new):
    """A sentence for each. Shapes are compared by what they hold, so they may be renamed."""
    operations, found = _operations(new), []
    for route, before in _operations(old).items():
        after = operations.get(route)
        whys = _Comparison(old, new).operation(before, after) if after else ["the route is gone"]
        found += [f"{route}: {why}" for why in whys]
    return found


def _operations(schema):
    return {
        f"{method.upper()} {re.sub('{.*?}', '{}', path)}": operation
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    }


def _parameters(operation):
    """As the fields of one object."""
    named = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", []) if each["in"] != "path"}
    return {
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def _resolved(shape, schema):
    if "$ref" in shape:
        return schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
    if "allOf" in shape:
        [inner] = shape["allOf"]
        return _resolved(inner, schema) | {key: value for key, value in shape.items() if key != "allOf"}
    return shape


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old, new
        self.under_way = []

    def operation(self, before, after):
        if before["operationId"] != after["operationId"]:
            yield "its operationId has changed"
        yield from self.shape(_parameters(before), _parameters(after), "parameters", is_input=True)
        old_body, new_body = before.get("requestBody", {}), after.get("requestBody", {})
        if new_body.get("required") and not old_body.get("required"):
            yield "a body is now required"
        yield from self.content(old_body, new_body, "body", is_input=True)
        for status, answer in before["responses"].items():
            if status in after["responses"]:
                yield from self.content(answer, after["responses"][status], f"answer {status}", is_input=False)
                for header in answer.get("headers", {}).keys() - after["responses"][status].get("headers", {}).keys():
                    yield f"answer {status} has lost the header {header}"
            elif status.startswith("2"):
                yield f"answer {status} is gone"

    def content(self, before, after, place, *, is_input):
        for media_type, old in before.get("content", {}).items():
            if new := after.get("content", {}).get(media_type):
                yield from self.shape(old["schema"], new["schema"], place, is_input=is_input)
            else:
                yield f"{place} as {media_type} is gone"

    def shape(self, old, new, place, *, is_input):
        """An input may only widen. An answer may gain fields, kinds and values of an enum."""
        old, new = _resolved(old, self.old), _resolved(new, self.new)
        # A shape may hold itself.
        if (old, new) in self.under_way:
            return
        self.under_way.append((old, new))
        if "oneOf" in old or "oneOf" in new:
            yield from self.alternatives(old, new, place, is_input=is_input)
        else:
            yield from (f"{place} {why}" for why in (_narrowed if is_input else _loosened)(old, new))
            yield from self.parts(old, new, place, is_input=is_input)
        self.under_way.pop()

    def alternatives(self, old, new, place, *, is_input):
        if not is_input and "oneOf" not in old:
            yield f"{place} may now have several forms"
        for before in old.get("oneOf", [old]):
            tries = [list(self.shape(before, after, place, is_input=is_input)) for after in new.get("oneOf", [new])]
            yield from min(tries, key=lambda whys: (any("type" in why for why in whys), len(whys)))

    def parts(self, old, new, place, *, is_input):
        for name, before in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.shape(before, new["properties"][name], f"{place}.{name}", is_input=is_input)
            else:
                yield f"{place}.{name} is gone"
        for key in ("items", "additionalProperties"):
            before, after = (each[key] if isinstance(each.get(key), dict) else {} for each in (old, new))
            if before or after:
                yield from self.shape(before, after, f"{place}[]", is_input=is_input)


def _narrowed(old, new):
    if not _fits(old, new):
        yield "has a narrower type"
    if "enum" in new and ("enum" not in old or any(value not in new["enum"] for value in old["enum"])):
        yield "takes fewer values"
    if "default" in old and new.get("default") != old["default"]:
        yield "has another default"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "takes no other names now"
    tighter = [key for key in _UPPER_BOUNDS if new.get(key, math.inf) < old.get(key, math.inf)]
    tighter += [key for key in _LOWER_BOUNDS if new.get(key, -math.inf) > old.get(key, -math.inf)]
    tighter += [key for key in _OTHER_RULES if new.get(key) and new[key] != old.get(key)]
    yield from (f"has a tighter {key}" for key in tighter)
    yield from (f"now needs {name}" for name in new.get("required", []) if name not in old.get("required", []))


def _loosened(old, new):
    if not _fits(new, old):
        yield "has another type"
    for name in old.get("required", []):
        if name in new.get("properties", {}) and name not in new.get("required", []):
            yield f"may now lack {name}"


def _fits(inner, outer):
    """Whether every value of the one type is a value of the other."""
    kinds = inner.get("type"), outer.get("type")
    return (
        (kinds[1] in (None, kinds[0]) or kinds == ("integer", "number"))
        and outer.get("format") in (None, inner.get("format"), *_NUMBER_FORMATS)
        and (outer.get("nullable") or not inner.get("nullable"))
    )
