"""Installs Lodemap in coding agents, shows what is installed, and removes it."""

import codecs
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import unified_diff
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from lodemap.cli.home import create_home
from lodemap.cli.integrations.parts import IntegrationPart, parts_of
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.ingest.atomic_write import write_private_file
from lodemap.ingest.hooks.spool import SERVER

InstallState = Literal["installed", "outdated", "absent", "unreadable"]


class PartShown(Struct):
    client: str
    part: str
    file: str
    state: InstallState
    """After the command; for a dry run, before it."""
    changed: bool = False
    backup: str = ""
    diff: str = ""
    problem: str = ""


class IntegrationAnswer(Struct):
    parts: list[PartShown]


class HookServer(Struct, omit_defaults=True):
    url: str
    project: str = ""
    token: str = ""


def hook_server(url: str, project: str | None, token: str | None) -> HookServer:
    from lodemap.ingest.sync.connection import checked_token, checked_url  # It loads an HTTP client.

    if token is not None and not checked_token(token):
        raise InvalidInput(
            "Standard input holds no token.", "Pipe it in, as `lodemap token create` printed it."
        )
    return HookServer(checked_url(url), project or "", checked_token(token or ""))


def point_hooks(home: Path, server: HookServer | None) -> None:
    """At a server, or back at this home. The token stays out of the agents' settings."""
    if server:
        write_private_file(home / SERVER, msgspec.json.encode(server))
    else:
        (home / SERVER).unlink(missing_ok=True)


def show_parts(clients: Sequence[str], environment: Mapping[str, str], home: Path) -> IntegrationAnswer:
    return IntegrationAnswer([_shown(c, part) for c in clients for part in parts_of(c, environment, home)])


def change_parts(
    clients: Sequence[str], environment: Mapping[str, str], home: Path, *, install: bool, dry_run: bool
) -> IntegrationAnswer:
    """Every file is read and understood before any is written."""
    plans = []
    for client in clients:
        for part in parts_of(client, environment, home):
            try:
                old = read_text(part.file)
                plans.append((client, part, old, (part.add if install else part.remove)(old)))
            except ValueError as error:
                raise LodemapError(
                    f"Cannot understand {part.file}: {error}.",
                    "Mend it or move it away. Nothing was changed.",
                ) from error
    parts = []
    for client, part, old, new in plans:
        backup = "" if dry_run or new == old else _write(part.file, new, home / "backups" / client)
        shown = _shown(client, part)
        shown.changed, shown.backup = new != old, backup
        # No lines around a change: these files hold other servers' keys.
        lines = unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm="") if dry_run else ()
        shown.diff = "\n".join(list(lines)[2:])
        parts.append(shown)
    return IntegrationAnswer(parts)


def read_text(file: Path) -> str:
    try:
        return file.read_text(_encoding(file))
    except FileNotFoundError:
        return ""


def _shown(client: str, part: IntegrationPart) -> PartShown:
    shown = PartShown(client, part.name, str(part.file), "absent")
    try:
        text = read_text(part.file)
        if part.remove(text) != text:
            shown.state = "installed" if part.add(text) == text else "outdated"
    except (ValueError, OSError) as error:
        shown.state, shown.problem = "unreadable", str(error)
    return shown


def _encoding(file: Path) -> str:
    with open(file, "rb") as opened:
        start = opened.read(3)
    return (
        "utf-8-sig" if start == codecs.BOM_UTF8 else "utf-16" if start[:2] == codecs.BOM_UTF16_LE else "utf-8"
    )


def _write(file: Path, text: str, backups: Path) -> str:
    """Replace a file at once, keeping its link, mode, encoding and line ends. Returns the backup's path."""
    file = Path(os.path.realpath(file))
    encoding, newline, mode, backup = "utf-8", "\n", 0o600, ""
    if file.exists():
        encoding, mode = _encoding(file), file.stat().st_mode & 0o777
        newline = "\r\n" if "\r\n" in file.read_bytes().decode(encoding) else "\n"
        create_home(str(backups.parent.parent))
        backups.mkdir(mode=0o700, parents=True, exist_ok=True)
        backup = shutil.copy(file, str(backups / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{file.name}"))
    if not text:
        file.unlink()
        if file.parent.name.startswith("lodemap"):
            with suppress(OSError):
                file.parent.rmdir()
        return backup
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.lodemap-draft")
    try:
        draft.touch(0o600)
        draft.write_text(text, encoding, newline=newline)
        draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    return backup
