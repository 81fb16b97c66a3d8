"""The tools that a model is offered, in the order in which it sees them."""

from mcp_server.tools import facts, memories, procedures, profiles

TOOLS = {tool.name: tool for tool in (*memories.TOOLS, *profiles.TOOLS, *facts.TOOLS, *procedures.TOOLS)}
