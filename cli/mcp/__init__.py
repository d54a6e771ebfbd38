"""The MCP server: a thin client that offers operations as tools."""
