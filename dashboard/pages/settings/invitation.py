"""The invitation page. Only a POST uses an invitation up, since mail filters and chat apps fetch links."""

from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from accounts import invitations
from accounts.throttling import remember_owner
from core.errors import Problem


class NewAccountForm(UserCreationForm[User]):
    class Meta(UserCreationForm.Meta):
        help_texts = {"username": "Letters, digits and . @ + - _"}


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find(token)
    if invitation is None:
        return render(request, "dashboard/settings/invitation_gone.html", status=HTTPStatus.GONE)
    known = request.user if isinstance(request.user, User) else None
    is_sent = request.method == "POST"
    form = NewAccountForm(request.POST if is_sent and not known else None)
    refusal = ""
    if is_sent and (known or form.is_valid()):
        user = known or form.save(commit=False)
        password = user.password
        try:
            invitations.accept(token, user)
        except Problem as problem:
            refusal = problem.message
        else:
            if not known:
                login(request, user)
            messages.success(request, f"You joined {invitation.team}.")
            team = {"team": invitation.team_id}
            if user.password == password:
                return remember_owner(request, redirect(reverse("overview", query=team)), user)
            update_session_auth_hash(request, user)
            messages.warning(request, "Set a new password now, since an admin once held a link to your account.")
            return redirect(reverse("password", query=team))
    is_member = known and known.memberships.filter(team=invitation.team).exists()
    context = {"invitation": invitation, "form": form, "refusal": refusal, "is_member": is_member}
    return render(request, "dashboard/settings/join.html", context)
