"""Installs Lodemap in coding agents, shows what is installed, and removes it."""

import codecs
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import unified_diff
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from lodemap.cli.home import create_home
from lodemap.cli.integrations.client import Client
from lodemap.cli.integrations.parts import IntegrationPart, Setup
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.ingest.atomic_write import when_closed, write_private_file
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


def show_parts(clients: Sequence[Client], setup: Setup) -> IntegrationAnswer:
    """An approval that was not asked for is not missing."""
    shown = (_shown(client.name, part) for client in clients for part in client.parts(setup))
    return IntegrationAnswer(
        [each for each in shown if each.part != Setup.APPROVAL or each.state == "installed"]
    )


def change_parts(
    clients: Sequence[Client], setup: Setup, *, install: bool, dry_run: bool, approve: bool = False
) -> IntegrationAnswer:
    """Every file is read and understood before any is written, and each is written once."""
    plans, texts = [], dict[Path, str]()
    for client in clients:
        for part in client.parts(setup):
            if install and part.name == Setup.APPROVAL and not approve:
                continue
            try:
                old = texts[part.file] if part.file in texts else read_text(part.file)
                texts[part.file] = new = (part.add if install else part.remove)(old)
            except ValueError as error:
                raise LodemapError(
                    f"Cannot understand {part.file}: {error}.",
                    "Mend it or move it away. Nothing was changed.",
                ) from error
            if install or part.name != Setup.APPROVAL or new != old:
                plans.append((client.name, part, old, new))
    parts, backups = [], dict[Path, str]()
    for name, part, old, new in plans:
        if not dry_run and new != old and part.file not in backups:
            backups[part.file] = _write(part.file, texts[part.file], setup.home / "backups" / name)
        shown = _shown(name, part)
        shown.changed, shown.backup = new != old, backups.get(part.file, "") if new != old else ""
        # No lines around a change: these files hold other servers' keys.
        lines = unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm="") if dry_run else ()
        shown.diff = "\n".join(list(lines)[2:])
        parts.append(shown)
    return IntegrationAnswer(parts)


def may_hold_lodemap(client: Client, setup: Setup) -> bool:
    """If not, even a file of that client's that cannot be parsed is no concern of ours."""
    for part in client.parts(setup):
        try:
            if "lodemap" in read_text(part.file):
                return True
        except (OSError, ValueError):
            return True
    return False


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
        when_closed(lambda: draft.replace(file))
    finally:
        draft.unlink(missing_ok=True)
    return backup
