"""One-time sign-in links, which is how a server with no default password lets its first admin in."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from accounts import takeover
from accounts.models import SignInLink
from core.text import digest

LINK_LIFETIME = timedelta(hours=24)
# Begins the token of a link that was printed on the server. The digest covers it, so it cannot be added to another.
FROM_SERVER = "server-"


@transaction.atomic
def issue_link(user: User, *, from_server: bool = False) -> str:
    """The link's path. It takes the place of the user's earlier link, and ends when their password changes."""
    user = takeover.locked(user)
    takeover.catch_up_with_promotion(user)
    token = (FROM_SERVER if from_server else "") + secrets.token_urlsafe(32)
    SignInLink.objects.filter(user=user).delete()
    SignInLink.objects.create(
        user=user,
        digest=digest(token),
        password_digest=digest(user.password),
        expires_at=timezone.now() + LINK_LIFETIME,
    )
    return f"/sign-in/{token}"


def find_link(token: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    if link is None or takeover.catch_up_with_promotion(link.user):
        return None
    return link if link.password_digest == digest(link.user.password) else None


def redeem_link(link: SignInLink) -> bool:
    """Of two requests at once, only one deletes the row."""
    return bool(link.delete()[0])
