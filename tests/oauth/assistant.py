"""An OAuth client, one request at a time, so that a test can get any of them wrong."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

from tests.callers import ok
from tests.dashboard.browser import signed_in

CALLBACK = "https://assistant.example/callback"
RESOURCE = "http://testserver/mcp"
# From RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
CHALLENGE = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"


def register(address="127.0.0.1", **metadata):
    usual = {"client_name": "Helper", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
    return Client().post("/oauth/register", usual | metadata, "application/json", REMOTE_ADDR=address)


def authorize_address(client_id, **changes):
    query = {"response_type": "code", "client_id": client_id, "redirect_uri": CALLBACK, "state": "s1"}
    query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "resource": RESOURCE} | changes
    return "/oauth/authorize?" + urlencode({name: value for name, value in query.items() if value is not None})


def sent_back(response):
    return dict(parse_qsl(urlsplit(response["Refresh"].removeprefix("0; url=")).query))


def refused(response, status=400):
    assert response.status_code == status, response.content
    return "{error}: {error_description}".format(**response.json())


class Assistant:
    def __init__(self, mcp):
        self.mcp, self.client_id = mcp, ok(register())["client_id"]

    def page(self, member, **query):
        return signed_in(member.principal.user).get(authorize_address(self.client_id, **query), follow=True)

    def consent(self, member, query=None, **form):
        form = {"allow": "true", "pins": [member.principal.handle, "shared"]} | form
        address = authorize_address(self.client_id, **(query or {}))
        return signed_in(member.principal.user).post(address, {name: value for name, value in form.items() if value})

    def code(self, member, query=None, **form):
        return sent_back(self.consent(member, query, **form))["code"]

    def redeem(self, code, **changes):
        form = {"code": code, "redirect_uri": CALLBACK, "code_verifier": VERIFIER, "resource": RESOURCE}
        return self.post("/oauth/token", **{"grant_type": "authorization_code"} | form | changes)

    def connect(self, member, query=None, **form):
        return ok(self.redeem(self.code(member, query, **form)))

    def refresh(self, tokens, **more):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **more)

    def post(self, path, **form):
        return Client().post(path, urlencode({"client_id": self.client_id} | form), "application/x-www-form-urlencoded")

    def send(self, tokens, tool="recall", path="/mcp", headers=None, **arguments):
        params = {"name": tool, "arguments": arguments or {"query": "boiler"}}
        sent = {"Authorization": f"Bearer {tokens['access_token']}", "Accept": "application/json, text/event-stream"}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.mcp.post(path, json=call, headers=sent | (headers or {}))

    def said(self, tokens, tool="recall", **arguments):
        return ok(self.send(tokens, tool, **arguments))["result"]["content"][0]["text"]

    def turned_away(self, tokens, **options):
        response = self.send(tokens, **options)
        assert response.status_code == 401, response.text
        assert 'error="invalid_token"' in response.headers["WWW-Authenticate"]
        return response.json()["error"]["message"]
