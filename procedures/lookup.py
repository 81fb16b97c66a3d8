"""Lookup: from a slug in a request to a procedure that the caller may see."""

from accounts.access import Actor
from accounts.models import Level
from core.errors import Conflict, Invalid, NotFound
from core.text import clean, shorten
from procedures.models import Procedure, Version


def find_procedure(
    actor: Actor,
    slug: str,
    scope: str | None = None,
    level: Level = Level.READ,
    *,
    own_first: bool = False,
    retired_first: bool = False,
) -> Procedure:
    """By default one in use comes before a retired one, and then the caller's own before others."""
    slug = clean(slug)
    readable = Procedure.objects.read_by(actor, [scope] if scope else None, field="scope")
    found = list(readable.filter(slug=slug.lower()).select_related("scope", "author"))
    if not (own_first and any(each.scope.name == actor.principal.handle for each in found)):
        found = [each for each in found if bool(each.retired_at) == retired_first] or found
    found = [each for each in found if each.scope.name == actor.principal.handle] or found
    if not found:
        raise NotFound(f"There is no procedure '{shorten(slug, 100)}' that you may see.")
    if len(found) > 1:
        scopes = sorted(each.scope.name for each in found)
        why = f"'{slug}' is in several scopes: {', '.join(scopes)}. Say which with `scope`."
        raise Conflict(why, code="ambiguous_scope", fields={"scope": [why]}, scopes=scopes)
    if level > Level.READ:
        actor.require(level, found[0].scope)
    return found[0]


def find_version(procedure: Procedure, number: int, field: str = "version") -> Version:
    if version := procedure.versions.filter(number=number).first():
        return version
    raise Invalid.field(field, f"'{procedure.slug}' has no version {number}. Its latest is {procedure.version}.")
