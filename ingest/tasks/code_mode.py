"""Reads the edits and commands in a script of Codex's code mode, which calls its tools from JavaScript."""

import re

from lodemap.ingest.hooks.quick_json import loads

_PATCH_HEAD = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ((?:\\\\|[^\\\n\"`]){1,500})")
_COMMAND = re.compile(
    r"""\b(?:cmd|command)["']?: ?("(?:\\.|[^"\\\n]){1,4000}"|'[^'\n]{1,4000}'|`[^`]{1,4000}`)"""
)


def patched_files(script: str) -> list[str]:
    """Those that its patches name outright. A name that it computes cannot be told."""
    heads = _PATCH_HEAD.findall(script) if "apply_patch" in script else []
    return list(dict.fromkeys(head.replace("\\\\", "\\").strip() for head in heads if "${" not in head))


def commands(script: str) -> list[str]:
    found = []
    for call in script.split("tools.")[1:]:
        if call.startswith(("exec_command(", "shell_command(")) and (given := _COMMAND.search(call[:5000])):
            try:
                found.append(loads(given[1]) if given[1][0] == '"' else given[1][1:-1])
            except ValueError:
                found.append(given[1][1:-1])
    return found
