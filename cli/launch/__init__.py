"""The commands that start another way in: `serve`, `mcp` and `hook`."""
