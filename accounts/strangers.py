"""Refusing large forms from strangers. The check for CSRF would read them before any view could."""

from django.http import HttpRequest, HttpResponse

from core import forms, limits
from core.api.middleware import Handler

_WHY = f"Sign in first. Until then a form may have at most {limits.STRANGER_BODY_BYTES // 1024} KiB."


def small_forms_until_signed_in(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        # The API checks its key before it reads a body.
        is_form = request.method == "POST" and not request.path_info.startswith("/api/")
        is_large = is_form and int(request.META.get("CONTENT_LENGTH") or 0) > limits.STRANGER_BODY_BYTES
        if is_large:
            if not request.user.is_authenticated:
                return HttpResponse(_WHY, "text/plain", status=413)
            forms.read_in_pieces(request)
        return get_response(request)

    return middleware
