"""The whole flow: the SDK's own client, a real server, and a person in Chromium."""

import asyncio
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.async_api import async_playwright

from testkit.server import running_server
from tests.mcp_server.client import Model

pytestmark = [pytest.mark.anyio, pytest.mark.server, pytest.mark.browser]

SET_UP = """
from django.contrib.auth.models import User
from accounts.models import Team
from accounts.teams import add_member, ensure_team
add_member(ensure_team("acme"), User.objects.create_user("ana", password="boiler room 7"), "admin")
Team.objects.update(allows_oauth=True)
"""


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def test_the_sdk_discovers_registers_gets_consent_and_refreshes():
    arrived = asyncio.Queue()

    async def answer(reader, writer):
        if target := re.match(r"GET (/callback\S+)", (await reader.read(65536)).decode()):
            arrived.put_nowait(dict(parse_qsl(urlsplit(target[1]).query)))
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        writer.close()

    async def callback():
        return AuthorizationCodeResult(**await asyncio.wait_for(arrived.get(), 30))

    async def consent(address):
        await page.goto(address)
        await page.fill("[name=username]", "ana")
        await page.fill("[name=password]", "boiler room 7")
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Allow").wait_for()
        await page.get_by_role("button", name="Allow").click()

    with running_server() as server:
        assert server.command("shell", "-c", SET_UP).returncode == 0
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as listener, async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = await browser.new_page()
            redirect = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/callback"
            metadata = OAuthClientMetadata(client_name="Helper", redirect_uris=[redirect])
            url, storage = f"{server.url}/mcp?scope=./customer-42&tools=memories", Storage()
            provider = OAuthClientProvider(url, metadata, storage, consent, callback)
            async with (
                httpx2.AsyncClient(auth=provider, timeout=60, trust_env=False) as http,
                Client(streamable_http_client(url, http_client=http)) as client,
            ):
                await Model(client).call("remember", content="The boiler was serviced in March")
                first = storage.tokens
                provider.context.token_expiry_time = 1
                assert await Model(client).recalled("boiler") == ["The boiler was serviced in March"]
            assert storage.tokens.refresh_token != first.refresh_token
            await browser.close()
