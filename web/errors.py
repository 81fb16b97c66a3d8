"""The API's exception handler, which gives every error one JSON shape."""

import logging
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.db import IntegrityError, OperationalError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from psycopg.errors import ForeignKeyViolation
from rest_framework import exceptions, serializers

from core.errors import Conflict, Invalid, NotFound, Problem, Unavailable
from core.logs import context
from core.outages import as_outage
from core.text import clean, shorten

logger = logging.getLogger(__name__)


class ErrorDetail(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because `fields` is also an attribute of every serializer.
        def lists(**options: Any) -> serializers.Field:
            return serializers.DictField(child=serializers.ListField(child=serializers.CharField()), **options)

        return {
            "code": serializers.CharField(),
            "message": serializers.CharField(),
            "fields": lists(),
            "field_codes": lists(required=False, help_text="A code for each reason in `fields`, where there are any."),
        }


class Error(serializers.Serializer):
    error = ErrorDetail()


def problem_response(problem: Problem) -> JsonResponse:
    return JsonResponse(problem.as_json(), status=problem.status, headers=problem.headers)


def handle_exception(error: Exception, where: dict[str, Any]) -> JsonResponse:
    if isinstance(error, exceptions.MethodNotAllowed):
        allowed = ", ".join(method for method in where["view"].allowed_methods if method not in ("HEAD", "OPTIONS"))
        error = exceptions.MethodNotAllowed("", f"This route takes {allowed}, not {where['request'].method}.")
    return problem_response(as_problem(error))


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    path = shorten(clean(request.path), 200)
    return problem_response(NotFound(f"There is no route {path}. /api/docs lists the routes."))


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, SuspiciousOperation):
        return Invalid(str(error))
    # The rest of OperationalError is what Postgres gave up on, such as a statement that an operator cancelled.
    if (outage := as_outage(error)) or isinstance(error, OperationalError):
        logger.warning("A request was answered with 503, for %s", type(error.__cause__ or error).__name__)
        return outage or Unavailable("The database could not finish this request. Try again shortly.")
    if isinstance(error, IntegrityError) and isinstance(error.__cause__, ForeignKeyViolation):
        return Conflict("A record that this request refers to has just been erased. Nothing was saved.", code="erased")
    if isinstance(error, exceptions.APIException):
        problem = Problem(str(error.detail), code=error.default_code)
        problem.status = error.status_code
        return problem
    logger.error("A request failed", exc_info=error)
    problem = Problem(f"The server failed on this request. {context.where_to_look()}", code="server_error")
    problem.status = 500
    return problem
