"""Ending the sessions that a team's admin may hold of somebody who has since become a server admin."""

from django.contrib.auth import get_user
from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from accounts import custody
from core.api.middleware import Handler


def sign_out_after_promotion(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        def checked() -> User | AnonymousUser:
            user = get_user(request)
            if isinstance(user, User) and custody.catch_up_with_promotion(user):
                request.session.flush()
                return AnonymousUser()
            return user

        # As lazy as Django's own, so that a request that needs no user asks for none.
        request.user = SimpleLazyObject(checked)  # type: ignore[assignment]
        return get_response(request)

    return middleware
