"""The commands that change this installation, in the words of the tool that made it."""

import shlex
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path


def install_command(requirements: Iterable[str]) -> str:
    """A bare `pip` may belong to another Python."""
    return f"{_pip('install')} {shlex.join(requirements)}"


def removal_command() -> str:
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx uninstall lodemap"
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool uninstall lodemap"
    return f"{_pip('uninstall')} lodemap"


def _pip(action: str) -> str:
    python = shlex.quote(sys.executable)
    return f"{python} -m pip {action}" if find_spec("pip") else f"uv pip {action} --python {python}"
