"""Blanks the `env` and `headers` values in agents' settings, where any value may be a credential."""

import re

from lodemap.domain.redaction import REDACTED

_EXTENSIONS = (".json", ".jsonc", ".json5", ".toml", ".yaml", ".yml")
_PATH = re.compile(r"(?i)mcp|(?:^|/)\.?(?:claude|codex|cursor|gemini|opencode|continue|windsurf|goose)[./_]")
_SERVERS = re.compile(r"""mcpServers|mcp_servers|context_servers|["']mcp(?:\.servers)?["']\s{0,9}:""")
_SECTION = r"(?:envs?|environment|(?:http_)?[hH]eaders|requestHeaders)"
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
_VALUES = (
    # Within brackets, in any of the formats.
    re.compile(rf"""\b{_SECTION}["']?\s{{0,40}}[:=]\s{{0,40}}[{{\[]((?:{_STRING}|//.*|[^}}\]"'])*+)"""),
    # A TOML table, a dotted TOML key, and a YAML block.
    re.compile(rf"(?m)\.{_SECTION}\][^\n\[]*((?:\n(?![ \t]*\[).*)*)"),
    re.compile(rf"""\b{_SECTION}\.([\w"-]{{1,99}} ?=.*)"""),
    re.compile(rf"(?m)^(?P<margin>[ -]{{0,80}}+){_SECTION}:[ \t]*+((?:\n+(?P=margin)[ \t-].*)*)"),
)
_TOKEN = re.compile(rf"""(?P<key>(?:{_STRING}|[\w.-]++)[ \t]*+[:=](?!//))|{_STRING}|[^\s,{{\["'-][^\n,]*""")


def is_agent_settings(path: str, text: str) -> bool:
    return path.lower().endswith(_EXTENSIONS) and bool(_PATH.search(path) or _SERVERS.search(text))


def without_values(text: str) -> str:
    """Keys and line numbers stay. It goes by patterns, since a file that does not parse must not leak."""
    for pattern in _VALUES:
        text = pattern.sub(_blank_section, text)
    return text


def _blank_section(found: re.Match[str]) -> str:
    values = found[found.re.groups]
    return found[0].removesuffix(values) + _TOKEN.sub(_blank_value, values)


def _blank_value(token: re.Match[str]) -> str:
    if token["key"] or token[0] == REDACTED[1:]:
        return token[0]
    return "//" if token[0].startswith("//") else "#" if token[0][0] == "#" else f'"{REDACTED}"'
