"""Brainkeep as an MCP server, at /mcp."""
