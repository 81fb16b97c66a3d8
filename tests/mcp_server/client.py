"""The SDK's own client, on a real server."""

import json
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from testkit.server import BRAIN


class Model:
    def __init__(self, client):
        self.client = client

    async def text(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def call(self, tool, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    async def recalled(self, query, **arguments):
        return [memory["content"] for memory in (await self.call("recall", query=query, **arguments))["results"]]


@asynccontextmanager
async def over_http(server, key, path="/mcp", mode="auto", headers=None):
    headers = {"Authorization": f"Bearer {key}", **(headers or {})}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(server.url + path, http_client=http), mode=mode) as client,
    ):
        yield Model(client)


@asynccontextmanager
async def over_stdio(server, key, *options, mode="auto", **settings):
    environment = server.environment | {"BRAIN_URL": server.url, "BRAIN_KEY": key, **settings}
    bridge = StdioServerParameters(command=BRAIN[0], args=[*BRAIN[1:], "mcp", *options], env=environment)
    async with Client(bridge, mode=mode) as client:
        yield Model(client)
