"""Account takeover: whoever holds a sign-in link can become that user, and stay so by a session, a password, a key
or a linked provider.

That is harmless while the account reaches no further than the team's admin who made the link. Before it reaches
further, every way in that they may have kept is closed.
"""

from django.contrib.auth.models import User
from django.db import transaction

from accounts import keys
from accounts.models import Key, Member, SignInLink


def locked(user: User) -> User:
    """As it stands now. Handing out a way in and widening the account take turns, so neither misses the other."""
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)


def note_link(member: Member) -> None:
    Member.objects.filter(pk=member.pk).update(linked_by_team_admin=True)


def before_widening(user: User, *, proven_identity: int = 0) -> bool:
    """Call it in the transaction that adds a team or makes a server admin. Whether the password had to go.

    `proven_identity` is the one that earns the new team by a join rule, and so stays.
    """
    locked(user)
    SignInLink.objects.filter(user=user).delete()
    if not Member.objects.filter(user=user, linked_by_team_admin=True).update(linked_by_team_admin=False):
        return False
    user.sso_identities.exclude(pk=proven_identity).delete()
    # Sessions are tied to the password, so they end with it.
    user.set_unusable_password()
    user.save(update_fields=["password"])
    return True


def before_leaving(member: Member) -> None:
    """Call it in the transaction that deletes a member. An account that stays may still be held by a team's admin."""
    assert member.user
    if member.linked_by_team_admin and not catch_up_with_promotion(member.user):
        member.user.memberships.update(linked_by_team_admin=True)


def catch_up_with_promotion(user: User) -> bool:
    """For a server admin who was made in a shell or by SQL, where nothing of ours runs. Whether the password had to go.

    Links and sessions ask this before they let anybody in. A key checks for itself, in `keys.authenticate`.
    """
    if not (user.is_superuser and Member.objects.filter(user=user, linked_by_team_admin=True).exists()):
        return False
    with transaction.atomic():
        before_widening(user)
    return True


def revoke_keys(user: User, *, by: str) -> int:
    """A server admin's key can set the LLM, and a team's admin can have made any key that the user has so far."""
    standing = list(Key.objects.filter(principal__user=user, revoked_at=None).select_related("principal__team"))
    for key in standing:
        keys.revoke_key(key, by=by)
    return len(standing)
