"""What web/admission.py must know of a request before it runs: its kind of work, and its caller's team."""

import re
from importlib import import_module
from urllib.parse import parse_qs

from django.conf import settings
from django.contrib.auth import SESSION_KEY

from accounts import keys
from accounts.models import Member
from dashboard.membership import CHOSEN_TEAM
from oauth import tokens
from web.admission import Credential, Work, is_large
from web.bodies import Message

# The first that matches the method and the path, less /api/v1. Any other GET is a read, and the rest are writes.
_ROUTES = {
    Work.READ: r"POST /(recall|context|search|facts/lookup|attention/score)",
    Work.UPKEEP: r"POST /(maintenance/(merge|curate|prune)|upkeep/apply)",
    Work.SLOW: (
        r"\w+ /(export|data/export/download|procedures/[^/]+/(evolve|preview)|config/test|settings/team/test"
        r"|(settings/)?webhooks/[^/]+/test|sso/.+)"
    ),
    Work.BULK: (
        r"POST /(\w+/batch|attention/ingest-lines|imports|data/import|subjects/erase|data/erase-subject/preview)"
        r"|\w+ /sleep/preview"
    ),
}
_PATTERNS = {work: re.compile(pattern) for work, pattern in _ROUTES.items()}


def work_of(scope: Message) -> Work:
    path = scope["path"].removeprefix("/api/v1").removesuffix("/")
    for work, pattern in _PATTERNS.items():
        if pattern.fullmatch(f"{scope['method']} {path}"):
            return work
    if path == "/upkeep" and "preview" in parse_qs(scope["query_string"].decode("latin-1")):
        return Work.UPKEEP
    if scope["method"] in ("GET", "HEAD", "OPTIONS"):
        return Work.READ
    return Work.BULK if is_large(scope) else Work.WRITE


def find_team(credential: Credential) -> int | None:
    if not credential.secret.isprintable():
        return None
    if credential.is_session:
        session = import_module(settings.SESSION_ENGINE).SessionStore(credential.secret)
        members = Member.objects.filter(user=session.get(SESSION_KEY, 0), is_active=True).order_by("pk")
        teams = list(members.values_list("team", flat=True))
        return session[CHOSEN_TEAM] if session.get(CHOSEN_TEAM) in teams else next(iter(teams), None)
    if credential.secret.startswith(keys.TOKEN_PREFIX):
        return tokens.team_of(credential.secret)
    return keys.authenticate(credential.secret).principal.team_id
