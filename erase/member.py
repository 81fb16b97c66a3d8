"""Deleting a member, or a user with all their memberships.

The member's row stays as a tombstone, with no user and under a name that nobody can take, since it is the author of
what they wrote for the team. Their scopes take that name at once, which frees the old one, and the worker erases them.
"""

from dataclasses import dataclass

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models import Q, QuerySet
from django_q.tasks import async_task

from accounts import audit, jobs, takeover, teams
from accounts.access import Actor
from accounts.models import Grant, Invitation, Job, Member, Principal, Role, Scope, Team
from accounts.models.teams import DELETED
from core.errors import Conflict, Forbidden, NotFound
from erase import scope
from memories.models import Memory
from transfer.importer import file_names
from transfer.models import Upload


@dataclass(frozen=True)
class Preview:
    member: Member
    # Why the member cannot be deleted, if so.
    obstacle: str
    keys: int
    grants: int
    open_jobs: int
    sub_scopes: int
    memories_erased: int
    memories_kept: int
    account_stays: bool
    # A server admin reads a team's memories only as one of its admins.
    may_export: bool


def preview(asker: User, member: Member) -> Preview:
    _authorise(asker, member.team)
    memories = Memory.objects.filter(team=member.team_id)
    return Preview(
        member,
        obstacle=_obstacle(asker, member),
        keys=member.keys.count(),
        grants=member.grants.count(),
        open_jobs=_jobs_of(member).filter(state__in=jobs.OPEN_STATES).count(),
        sub_scopes=member.scopes.filter(kind=Scope.Kind.SUB).count(),
        memories_erased=memories.filter(scope__in=member.scopes.all()).count(),
        memories_kept=memories.filter(author=member).exclude(scope__in=member.scopes.all()).count(),
        account_stays=_account_stays(member),
        may_export=asker.memberships.filter(team=member.team_id, role=Role.ADMIN, is_active=True).exists(),
    )


@transaction.atomic
def delete_member(asker: User, member: Member) -> None:
    """The account goes too, unless it is in another team or is a server admin."""
    # Lock the team first, or its two last admins could delete each other at once.
    team = Team.objects.select_for_update(no_key=True).get(pk=member.team_id)
    by = _authorise(asker, team)
    user = User.objects.select_for_update(no_key=True).filter(pk=member.user_id or 0).first()
    if user is None or not user.memberships.filter(pk=member.pk).exists():
        raise NotFound("This member has been deleted already.")
    member = Member.objects.get(pk=member.pk)
    if obstacle := _obstacle(asker, member):
        raise Conflict(obstacle)
    account_stays = _account_stays(member)
    takeover.before_leaving(member)
    name, alias = member.name, f"deleted member {member.pk}"
    # Scopes before the member's row, in the order in which a write locks them.
    scope.rename_owned(member, f"{member.kind}:{alias}")
    Grant.objects.filter(scope__owner=member).delete()
    _end_jobs(member)
    _delete_belongings(member)
    # As an editor, since its scopes are erased with its own rights.
    member.name, member.description, member.role, member.user, member.is_active = alias, "", Role.EDITOR, None, False
    member.save()
    if not account_stays:
        _delete_account(user)
    audit.record_for(team, by, "member.delete", name=name, shown_as=alias, account_deleted=not account_stays)
    async_task("erase.tasks.erase_deleted_members")


@transaction.atomic
def delete_user(asker: User, user: User) -> None:
    """From every team, or from none."""
    # Locked, or the server's two last admins could delete each other at once.
    server_admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    if asker not in server_admins.select_for_update(no_key=True):
        raise Forbidden("Only a server admin can delete a user.")
    if asker == user:
        raise Conflict("You cannot delete yourself. Another server admin can.")
    for member in Member.objects.filter(user=user).order_by("team_id"):
        delete_member(asker, member)
    if left := User.objects.filter(pk=user.pk).first():
        _delete_account(left)


def scopes_left() -> QuerySet[Scope]:
    return Scope.objects.filter(owner__in=Principal.objects.filter(DELETED))


@transaction.atomic
def erase_step() -> bool:
    """One batch of a deleted member's scopes, the sub-scopes first. Whether there was anything to do."""
    doomed = scopes_left().filter(children=None).select_related("owner__team").order_by("pk").first()
    if doomed is None:
        return False
    assert doomed.owner
    _, is_empty = scope.erase_some(Actor(doomed.owner), doomed)
    if is_empty and doomed.kind == Scope.Kind.OWN and not doomed.children.exists():
        doomed.delete()
    return True


def _authorise(asker: User, team: Team) -> str:
    """How the team's audit log names the asker."""
    own = Member.objects.filter(team=team, user=asker, is_active=True).first()
    if not asker.is_superuser and not (own and own.role == Role.ADMIN):
        raise Forbidden("Only the team's admins can delete a member.")
    return own.handle if own else f"server-admin:{asker.username}"


def _obstacle(asker: User, member: Member) -> str:
    if member.role == Role.ADMIN and member.may_act and not teams.has_another_admin(member):
        return f"{member.name} is the last active admin of {member.team}. Make somebody else an admin first."
    return "You cannot delete yourself. Another admin can." if member.user_id == asker.pk else ""


def _account_stays(member: Member) -> bool:
    assert member.user
    return member.user.is_superuser or member.user.memberships.exclude(pk=member.pk).exists()


def _jobs_of(member: Member) -> QuerySet[Job]:
    """With those that their keys started as an agent."""
    return Job.objects.filter(Q(principal=member) | Q(key__principal=member), team=member.team_id)


def _end_jobs(member: Member) -> None:
    theirs = _jobs_of(member)
    jobs.cancel(theirs, "The member who asked for this was deleted.")
    Upload.objects.filter(job__in=theirs).delete()
    file_names.forget(theirs)
    theirs.update(key=None)


def _delete_belongings(member: Member) -> None:
    """All that would cascade from the row, such as keys, grants and working memory. A new table needs no entry here."""
    for relation in Principal._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.on_delete is models.CASCADE:
            rows = relation.field.model._base_manager.filter(**{relation.field.name: member})
            if relation.field is Invitation.inviter.field:
                # A used one protects whoever accepted it: it says that they brought their own account.
                rows = rows.filter(member=None)
            rows.delete()
    LogEntry.objects.filter(content_type__model="member", object_id=str(member.pk)).delete()


def _delete_account(user: User) -> None:
    LogEntry.objects.filter(content_type__model="user", object_id=str(user.pk)).delete()
    user.delete()
