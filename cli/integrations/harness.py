"""What is added to DeepSeek Harness: the plug-in's file, and an entry that loads it in every profile."""

import json
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import yaml

from lodemap.cli.integrations.parts import IntegrationPart, Setup

_MARK = "// Lodemap's plug-in"
_BEGIN, _END = "# lodemap: begin", "# lodemap: end"
_OUR_ENTRY = re.compile(rf"^{_BEGIN}\n(?:(?!^{_BEGIN}).)*?^{_END}\n?", re.MULTILINE | re.DOTALL)
_EMPTY_LIST = re.compile(r"^\[\s*\][ \t]*\n?", re.MULTILINE)


def harness_parts(folder: Path, setup: Setup) -> list[IntegrationPart]:
    plugin = folder.absolute() / "lodemap/plugin.mjs"
    add = partial(add_entry, plugin, setup.program, setup.home)
    # It is a copy, so that the harness still starts if Lodemap is deleted.
    return [
        setup.own_file("plugin", plugin, setup.asset("harness.mjs"), _MARK),
        IntegrationPart("patch", folder / "cordis.patch.yml", add, remove_entry),
    ]


def add_entry(plugin: Path, command: Sequence[str], home: Path, text: str) -> str:
    config = json.dumps({"command": list(command), "home": str(home)}, ensure_ascii=False)
    lines = "- insert:", "    - id: lodemap", f'      name: "{plugin.as_uri()}"', f"      config: {config}"
    entry = "\n".join([_BEGIN, *lines, _END, ""])
    theirs = _entries(_OUR_ENTRY.sub("", text))
    if _OUR_ENTRY.search(text):
        return _OUR_ENTRY.sub(lambda _: entry, text)
    kept = text if theirs else _EMPTY_LIST.sub("", text)
    edited = kept + "\n" * bool(kept and not kept.endswith("\n")) + entry
    if _entries(edited, "its list is written in a way that cannot be added to safely") != theirs + 1:
        raise ValueError("its list is written in a way that cannot be added to safely")
    return edited


def remove_entry(text: str) -> str:
    kept = _OUR_ENTRY.sub("", text)
    # The harness refuses a file that holds comments alone.
    return f"{kept}[]\n" if kept != text and kept.strip() and not _entries(kept) else kept


def _entries(text: str, trouble: str = "") -> int:
    try:
        node = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(trouble or " ".join(str(error).split())) from error
    if node is not None and not isinstance(node, yaml.SequenceNode):
        raise ValueError("it is not a list of patches")
    return len(node.value) if node else 0
