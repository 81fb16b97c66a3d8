from datetime import timedelta

import httpx
import pytest
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from core import encryption
from sso.models import Provider


@pytest.fixture(scope="package")
def issuer():
    # The provider's library refuses plain HTTP otherwise.
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread(access_token_max_age=timedelta(minutes=5)) as server:
            yield f"http://localhost:{server.server_port}"


@pytest.fixture
def provider(db, issuer):
    secret = encryption.encrypt("hush")
    return Provider.objects.create(name="Corp", slug="corp", issuer=issuer, client_id="keep", encrypted_secret=secret)


@pytest.fixture
def authorize(provider, issuer):
    """Signs in at the provider, and returns the address to which that sends the browser back."""

    def at_provider(client, subject, **claims):
        httpx.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
        url = client.post("/sso/corp/start").context["url"]
        return httpx.post(url, data={"sub": subject}).headers["Location"]

    return at_provider


@pytest.fixture
def sign_on(authorize):
    def whole_flow(subject, client=None, **claims):
        client = client or Client()
        return client.get(authorize(client, subject, **claims))

    return whole_flow
