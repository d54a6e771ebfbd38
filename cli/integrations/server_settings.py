"""Adds our MCP server to a client's settings, in JSON or TOML, or takes it out."""

import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lodemap.cli.integrations.json_text import JsonText


def with_json_server(key: str, server: dict[str, Any] | None, text: str) -> str:
    document = JsonText(text)
    present = document.get([key, "lodemap"], dict)
    if server:
        document.put([key, "lodemap"], _merged(present, server))
    elif present:
        document.remove([key, "lodemap"])
    return document.text if server or present else text


def with_toml_server(server: dict[str, Any] | None, text: str) -> str:
    settings = tomllib.loads(text)
    servers = settings.pop("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(present := servers.pop("lodemap", {}), dict):
        raise ValueError("mcp_servers is not a table of tables")
    entry = _merged(present, server) if server else {}
    if entry == present:
        return text
    servers |= {"lodemap": entry} if entry else {}
    # TOML has several ways to write a table, and neither edit suits all; the result must read back right.
    for edit in (_toml_in_place, _toml_at_end)[:: 1 if present else -1]:
        with suppress(ValueError, TOMLKitError):
            edited = edit(text, entry)
            found = tomllib.loads(edited)
            if found.pop("mcp_servers", {}) == servers and found == settings:
                return edited
    raise ValueError("mcp_servers is written in a way that cannot be edited safely")


def _toml_at_end(text: str, entry: dict[str, Any]) -> str:
    return "\n\n".join(filter(None, [text.rstrip("\n"), tomlkit.dumps({"mcp_servers": {"lodemap": entry}})]))


def _toml_in_place(text: str, entry: dict[str, Any]) -> str:
    document: Any = tomlkit.parse(text)
    servers = document["mcp_servers"]
    if not entry:
        del servers["lodemap"]
    elif "lodemap" in servers:
        servers["lodemap"].update({k: v for k, v in entry.items() if servers["lodemap"].get(k) != v})
    else:
        servers["lodemap"] = entry
    edited = tomlkit.dumps(document).rstrip("\n")
    return edited and edited + "\n"


def _merged(present: dict[str, Any], server: dict[str, Any]) -> dict[str, Any]:
    """What the user added to our entry stays."""
    merged = present | server
    for key in ("env", "environment"):
        if isinstance(variables := present.get(key), dict):
            own = {name: value for name, value in variables.items() if name != "LODEMAP_HOME"}
            merged[key] = server.get(key, {}) | own
    if isinstance(passed := present.get("env_vars"), list):
        merged["env_vars"] = passed + [name for name in server.get("env_vars", ()) if name not in passed]
    return merged | {key: present[key] for key in ("tools",) if key in present}
