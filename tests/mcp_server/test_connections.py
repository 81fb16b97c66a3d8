"""In this process, where a thread's connection can be looked at."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection

from accounts.keys import issue_key, revoke_key
from accounts.teams import ensure_agent, ensure_team
from mcp_server.endpoint import Endpoint


@pytest.mark.django_db(transaction=True)
def test_no_thread_keeps_a_connection_and_a_revoked_key_stops_at_once():
    key = issue_key(ensure_agent(ensure_team("acme"), "bud"))

    async def converse(endpoint, thread):
        headers = {"Authorization": f"Bearer {key.secret}", "Accept": "application/json"}
        http = httpx.AsyncClient(transport=httpx.ASGITransport(endpoint), base_url="http://localhost", headers=headers)

        async def call(tool, **arguments):
            params = {"name": tool, "arguments": arguments}
            response = await http.post(
                "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            )
            assert thread.submit(lambda: connection.connection).result() is None
            return response

        async with endpoint._sdk.run():
            assert not (await call("get_facts")).json()["result"]["isError"]
            assert (await call("forget", id="abcdef12")).json()["result"]["isError"]
            thread.submit(revoke_key, key.record).result()
            assert (await call("get_facts")).status_code == 401

    with ThreadPoolExecutor(1) as thread:
        asyncio.run(converse(Endpoint(thread), thread))
