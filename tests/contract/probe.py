"""Making requests from the OpenAPI schema with schemathesis, and holding their answers to it. No socket is opened."""

from contextlib import contextmanager
from urllib.parse import quote

import hypothesis
import requests
import schemathesis
from django.db import connection, transaction
from django.test import Client
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks as conformance

from tests.callers import run_worker
from tests.contract.promised import current_schema
from tests.contract.world import Sound, populate

CONFORMANCE = [
    conformance.status_code_conformance,
    conformance.content_type_conformance,
    conformance.response_headers_conformance,
    conformance.response_schema_conformance,
]
CHECKS = [not_a_server_error, *CONFORMANCE]
# A made-up value in one of these is refused before the route has done anything.
_REFERENCES = {
    *("scope", "scopes", "to", "cursor", "refs", "supersedes", "ids", "into", "agent", "version", "old", "new", "step"),
    *("start", "end", "Brainkeep-Agent"),
}


class Probe:
    def __init__(self):
        self.admin, self._sound = populate()
        schema = _closed(current_schema())
        self._shapes = schema["components"]["schemas"]
        found = [each.ok() for each in schemathesis.openapi.from_dict(schema).get_all_operations()]
        self.operations = {operation.definition.raw["operationId"]: operation for operation in found}

    def body_fields(self, name):
        bodies = self.operations[name].definition.raw.get("requestBody", {}).get("content", {}).values()
        shapes = [self._shapes[body["schema"]["$ref"].rpartition("/")[2]] for body in bodies]
        return {field: shape for each in shapes for field, shape in each["properties"].items()}

    def sound_case(self, name, **headers):
        operation, sound = self.operations[name], self._sound.get(name, Sound())
        path = {parameter.name: sound.at for parameter in operation.path_parameters}
        body = {"body": dict(sound.body), "media_type": operation.body[0].media_type} if operation.body else {}
        return operation.Case(path_parameters=path, query=dict(sound.query), headers=headers, **body)

    def generated_cases(self, name, count, random):
        """Half fit the schema and half break it. Most are laid over the sound request, to get past the 404s."""
        cases = []
        for mode in schemathesis.GenerationMode:
            cases += _drawn(self.operations[name].as_strategy(generation_mode=mode), count // 2, random)
        return [case if random.random() < 0.2 else self._grounded(name, case, random) for case in cases]

    def _grounded(self, name, case, random):
        grounded = self.sound_case(name, **_without_references(dict(case.headers or {})))
        for part in ("query", "body"):
            made_up, sound = _without_references(getattr(case, part)), getattr(grounded, part)
            if isinstance(made_up, dict) and isinstance(sound, dict):
                sound.update(random.sample(sorted(made_up.items()), min(len(made_up), random.choice((1, 3, 30)))))
        return grounded

    def send(self, case, caller=None, checks=CHECKS):
        """The answer, which must be as the schema says. A job that it starts is run."""
        headers = {"Authorization": f"Bearer {(caller or self.admin).key}"}
        request = requests.Request(**case.as_transport_kwargs("http://testserver", headers)).prepare()
        answer = Client().generic(
            request.method,
            quote(request.path_url, safe="/%?&=+"),
            request.body or b"",
            request.headers.get("Content-Type", ""),
            headers={name: value for name, value in request.headers.items() if not name.startswith("Content-")},
        )
        sent_back = {name.lower(): [value] for name, value in answer.items()}
        response = schemathesis.Response(answer.status_code, sent_back, answer.getvalue(), request, 0, verify=False)
        case.validate_response(response, checks=checks)
        if response.status_code == 202:
            run_worker()
        return response


@contextmanager
def undone():
    """So that each request finds the same records."""
    with transaction.atomic():
        yield
        # Those that wait for the commit.
        connection.check_constraints()
        transaction.set_rollback(True)


def _drawn(strategy, count, random):
    cases = []

    @hypothesis.seed(random.getrandbits(32))
    @hypothesis.settings(
        max_examples=count + 1,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        deadline=None,
        database=None,
    )
    @hypothesis.given(strategy)
    def draw(case):
        cases.append(case)

    draw()
    # The first is always the simplest.
    return cases[-count:]


def _without_references(value):
    if isinstance(value, dict):
        return {name: _without_references(each) for name, each in value.items() if name not in _REFERENCES}
    return [_without_references(each) for each in value] if isinstance(value, list) else value


def _closed(schema):
    """Callers are told to expect new fields. This server must send none that its schema leaves out."""
    for name, shape in schema["components"]["schemas"].items():
        if "properties" in shape and name != "ErrorDetail":
            shape.setdefault("additionalProperties", False)
    return schema
