"""Upload permission: who may send a large body to the import form."""

from io import BytesIO

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.handlers.asgi import ASGIRequest
from django.db import OperationalError, connection

from accounts.access import Actor
from core.errors import Forbidden, Invalid, Unavailable
from core.text import clean
from dashboard.live.permissions import member_by_session
from web.bodies import Message


def admit_member(scope: Message) -> None:
    """Refuse whoever may not write, before the upload is taken in. The view still checks all, CSRF included."""
    try:
        request = ASGIRequest(scope, BytesIO())
        team_id = int(request.GET.get("team", ""))
    except (SuspiciousOperation, ValueError):
        raise Invalid("The address of an upload names its team. Reload the page, and try again.") from None
    try:
        member = member_by_session(clean(request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")), team_id)
    except OperationalError:
        raise Unavailable("The database cannot be reached. Try again shortly.") from None
    finally:
        connection.close()
    if member is None:
        raise Forbidden("Sign in as a member of this team to import a file.")
    Actor(member).require_writer()
