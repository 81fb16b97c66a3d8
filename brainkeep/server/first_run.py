"""First-run set-up: a team, its admin, and an agent that the local `brain` command speaks as."""

from django.contrib.auth.models import User
from django.db import transaction

from accounts.keys import authenticate, issue_key
from accounts.models import Team
from accounts.teams import add_member, ensure_agent, ensure_team, spelling_among
from brain_client.errors import BrainError
from brain_client.profiles import resolve_profile, save_login
from brainkeep.server import database
from brainkeep.server.console import say
from core.errors import Unauthenticated

TEAM = "default"
ADMIN = "admin"
AGENT = "assistant"


def set_up() -> str | None:
    """The first agent's key, or None where this is not the first start."""
    # Two servers may be starting on one database.
    with database.migration_lock(), transaction.atomic():
        team = _first_team()
        if team is None:
            return None
        agent = ensure_agent(team, spelling_among(team.principals.filter(kind="agent"), AGENT))
        return issue_key(agent, label="first start").secret


def set_up_without_key() -> bool:
    """Whether this is the first start. For a service, whose output is a log and so no place for a key."""
    with database.migration_lock(), transaction.atomic():
        return _first_team() is not None


def _first_team() -> Team | None:
    # An `admin` who has been demoted on purpose must not be promoted again by a restart.
    if User.objects.filter(is_superuser=True).exists() or User.objects.filter(username__iexact=ADMIN).exists():
        return None
    team = ensure_team(spelling_among(Team.objects.all(), TEAM))
    add_member(team, User.objects.create_superuser(ADMIN, password=None), "admin")
    return team


def leave_brain_ready(url: str, new_key: str | None, *, previous_url: str | None) -> None:
    """Save the first key for `brain`, and carry it along when the server moves to another address."""
    try:
        if new_key:
            save_login(url, new_key, AGENT)
        elif previous_url and previous_url != url and (key := _saved_key(previous_url)):
            save_login(url, key, AGENT, make_default=_default_url() in (None, previous_url))
    except BrainError as error:
        say(f"Warning: {error} `brain` will need BRAIN_URL and BRAIN_KEY.")


def _saved_key(url: str) -> str | None:
    try:
        key = resolve_profile(url, agent=AGENT).key
        # Another data folder may have been served at that address since.
        return key if authenticate(key).principal.name == AGENT else None
    except (BrainError, Unauthenticated):
        return None


def _default_url() -> str | None:
    try:
        return resolve_profile().url
    except BrainError:
        return None
