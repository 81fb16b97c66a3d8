"""Model fields that are stored whole, and read with their secrets masked inside `masking()`.

Whatever shows stored text or derives something from it runs inside `masking()`, so that it never holds a secret and
cannot cut one in half. Only attributes are masked: `values()` and plain SQL give the text as stored.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import attrgetter
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.query_utils import DeferredAttribute

from core.errors import Invalid
from language.quotes import without_quotes
from language.secrets import find_in_value, mask, mask_json, replace_in_json

# What stands in for a secret that is hidden, or that was cut out.
MASK = re.compile(r"\[(?:secret|removed): (?P<kind>[^\[\]\n]{1,40})\]")
_HIDDEN = re.compile(r"\[secret: (?P<kind>[^\[\]\n]{1,40})\]")
# How much of the text before a mask tells it from others of its kind.
_LEAD_CHARS = 200

_PLAIN = "_is_plain"
_is_masking = ContextVar("is_masking", default=False)


@contextmanager
def masking(on: bool = True) -> Iterator[None]:
    """Also a decorator. `masking(False)` reads the text as stored, whatever surrounds it."""
    token = _is_masking.set(on)
    try:
        yield
    finally:
        _is_masking.reset(token)


def masked(value: Any, name: str = "") -> Any:
    """Of text, a list or a JSON object. A name such as "Wi-Fi password" can tell that a text is a secret as a whole."""
    return mask_json(value, name)


def unmasked(new: Any, stored: Any, field: str, name: str = "", new_name: str | None = None) -> Any:
    """What was read masked and is written back, with the stored secrets in place of their masks again.

    Raises Invalid where that would uncover one, or a caller who may not reveal a secret could reword it into sight.
    """
    if isinstance(new, dict) and isinstance(stored, dict):
        return _unmasked_object(new, stored, field)
    if isinstance(new, list) and isinstance(stored, list):
        shown = [masked(item, name) for item in stored]
        return [_unmasked_item(item, place, stored, shown, field, name) for place, item in enumerate(new)]
    if not isinstance(new, str) or not _HIDDEN.search(new) or not isinstance(stored, str | int):
        return new
    new_name = name if new_name is None else new_name
    if new_name == name and new == masked(stored, name):
        return stored
    whole = _put_back(new, str(stored), field, name)
    if masked(whole, new_name) != masked(new, new_name):
        raise Invalid.field(field, "In these words the secret would no longer be masked. Keep the words around it.")
    return whole


def _unmasked_object(new: dict[str, Any], stored: dict[str, Any], field: str) -> dict[str, Any]:
    shown, keys = mask_json(stored), {mask(key): key for key in stored}
    whole = {}
    for key, item in new.items():
        own = keys.get(key, key)
        was_shown = key in shown and item == shown[key] != stored[own]
        whole[own] = stored[own] if was_shown else unmasked(item, stored.get(own), field, key)
    return whole


def _unmasked_item(item: Any, place: int, stored: list[Any], shown: list[Any], field: str, name: str) -> Any:
    if item in shown and shown[place : place + 1] != [item]:
        place = shown.index(item)
    return unmasked(item, stored[place], field, name) if place < len(stored) else item


def _put_back(new: str, stored: str, field: str, name: str) -> str:
    secrets = find_in_value(name, stored)

    def secret_for(found: re.Match[str]) -> str:
        lead = _lead(new[: found.start()])
        fit: dict[str, int] = {}
        for each in (each for each in secrets if each.kind == found["kind"]):
            shared = _shared_chars(lead, _lead(mask(stored[: each.start])))
            fit[stored[each.start : each.end]] = max(shared, fit.get(stored[each.start : each.end], 0))
        best = [text for text, shared in fit.items() if shared == max(fit.values())]
        if len(best) > 1:
            raise Invalid.field(field, f"{found[0]} could stand for several secrets. Keep the words before each.")
        return best[0] if best else found[0]

    return _HIDDEN.sub(secret_for, new)


def _lead(text: str) -> str:
    """Backwards, so that a common prefix is what stands nearest."""
    return text[-_LEAD_CHARS:][::-1] + "\0"


def _shared_chars(one: str, other: str) -> int:
    """The length of their common prefix."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class _MaskedAttribute(DeferredAttribute):
    field: Any

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is None:
            return self
        stored = instance.__dict__
        if self.field.attname in stored and (_PLAIN in stored or not _is_masking.get()):
            return stored[self.field.attname]
        if not _is_masking.get():
            return super().__get__(instance, cls)
        with masking(False):
            value, name = super().__get__(instance, cls), self.field.name_in(instance)
        if not value or not isinstance(value, str):
            return masked(value) if value else value
        # A page reads the same long text several times.
        last = instance.__dict__.get(key := f"_masked_{self.field.attname}")
        if last is None or last[:2] != (value, name):
            own = without_quotes(value) if self.field.drops_quotes else value
            last = instance.__dict__[key] = (value, name, masked(own, name))
        return last[2]

    def __set__(self, instance: Any, value: Any) -> None:
        instance.__dict__.pop(_PLAIN, None)
        instance.__dict__[self.field.attname] = value


def read_as_plain(instance: models.Model) -> None:
    """Spare looking for secrets and quoted blocks in a record that is known to hold none, until a field is set."""
    instance.__dict__[_PLAIN] = True


class MaskedField(models.Field):
    """`named_by` is the path of the attribute that names the value, such as a fact's key.

    With `drops_quotes`, the blocks in which we quoted memory are left out too.
    """

    descriptor_class = _MaskedAttribute

    def __init__(self, *args: Any, named_by: str = "", drops_quotes: bool = False, **kwargs: Any) -> None:
        self.named_by, self.drops_quotes = named_by, drops_quotes
        super().__init__(*args, **kwargs)

    def name_in(self, instance: models.Model) -> str:
        return attrgetter(self.named_by)(instance) if self.named_by else ""

    @masking(False)
    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        return super().pre_save(model_instance, add)

    def deconstruct(self) -> Any:
        # The column is an ordinary one, so migrations know it as that.
        name, _, args, kwargs = super().deconstruct()
        plain = type(self).__bases__[-1]
        package = "django.contrib.postgres.fields" if plain is ArrayField else "django.db.models"
        return name, f"{package}.{plain.__name__}", args, kwargs


class MaskedTextField(MaskedField, models.TextField):
    pass


class MaskedCharField(MaskedField, models.CharField):
    pass


class MaskedArrayField(MaskedField, ArrayField):
    pass


class MaskedJSONField(MaskedField, models.JSONField):
    pass


def masked_fields(model: type[models.Model]) -> list[MaskedField]:
    return [field for field in model._meta.concrete_fields if isinstance(field, MaskedField)]


@masking(False)
def secrets_in(instance: models.Model) -> dict[str, str]:
    """The secrets in a record's masked fields, each with its kind."""
    found: dict[str, str] = {}

    def note(name: str, text: str) -> str:
        found.update((text[secret.start : secret.end], secret.kind) for secret in find_in_value(name, text))
        return text

    for field in masked_fields(type(instance)):
        replace_in_json(getattr(instance, field.attname), note, field.name_in(instance))
    return found


@masking(False)
def keep_secrets(instance: models.Model, changes: dict[str, Any]) -> dict[str, Any]:
    """The changes to a record, with its secrets in place of their masks. See `unmasked`."""
    kept = dict(changes)
    for field in masked_fields(type(instance)):
        if field.name in changes:
            stored, name = getattr(instance, field.attname), field.name_in(instance)
            kept[field.name] = unmasked(changes[field.name], stored, field.name, name, changes.get(field.named_by))
    return kept
