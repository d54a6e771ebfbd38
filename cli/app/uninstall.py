"""Takes back all that Lodemap put outside its home, and deletes the home if asked."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import psutil
from msgspec import Struct

from lodemap.cli.app.application import lock_home
from lodemap.cli.integrations.clients import all_clients
from lodemap.cli.integrations.install import PartShown, change_parts, may_hold_lodemap, point_hooks
from lodemap.cli.integrations.parts import Setup
from lodemap.cli.resident.client import tell
from lodemap.domain.errors import InvalidInput
from lodemap.domain.progress import Reporter
from lodemap.ingest.atomic_write import when_closed
from lodemap.ingest.hooks.spool import OUTBOX, SERVER
from lodemap.ingest.installation import removal_command
from lodemap.ingest.sync import remotes

# LODEMAP_HOME may name a folder that holds other things, and people write in `vault/`.
_OURS = (
    *("log.db*", "origin", "config.toml", "spool", "backups", "damaged", "projections", "models", "exports"),
    *("benchmark", "server", "resident.*", "owner.lock", "backup.lock", "scrub.pending", "erasures-followed"),
    "spool.stamp",
    *(remotes.FOLDER, OUTBOX, SERVER),
)
_EXIT_SECONDS = 60
_SHELL_FILES = (".bashrc", ".bash_profile", ".zshrc", ".config/fish/config.fish")


class UninstallAnswer(Struct):
    done: bool
    """False for a plan."""
    parts: list[PartShown]
    """Those that the agents had."""
    resident: bool
    """Whether one was running."""
    home: str
    deleted: list[str]
    kept: list[str]
    """Like `deleted`, the names in the home."""
    by_hand: list[str]
    """What is left for the user to do."""


def uninstall(
    home: Path, environment: Mapping[str, str], reporter: Reporter, *, delete_home: bool, dry_run: bool
) -> UninstallAnswer:
    setup = Setup(environment, home)
    user = setup.user
    if delete_home and (user.resolve().is_relative_to(home.resolve()) or (home / ".git").exists()):
        raise InvalidInput(
            f"{home} is not Lodemap's alone, so nothing was changed.",
            "Leave out --delete-home, and delete its files there by hand.",
        )
    # `server/` is the home for a log in PostgreSQL, and has a resident of its own.
    homes = [each for each in (home, home / "server") if (each / "owner.lock").exists() or each == home]
    # The hooks go first, since one that ran would start another resident.
    hosts = [client for client in all_clients() if may_hold_lodemap(client, setup)]
    changed = change_parts(hosts, setup, install=False, dry_run=dry_run)
    told = {each: tell(str(each), "describe" if dry_run else "stop") for each in homes}
    running = {each: int(str(found["pid"])) for each, found in told.items() if found}
    if not dry_run:
        point_hooks(home, None)
        for each in filter(Path.is_dir, homes if delete_home else running):
            lock_home(each, reporter, resident=False).release()
        # A resident keeps its log open to the very end, and Windows deletes no open file.
        for pid in running.values() if os.name == "nt" else ():
            with suppress(psutil.Error):
                psutil.Process(pid).wait(_EXIT_SECONDS)
    names = sorted(os.listdir(home)) if home.is_dir() else []
    deleted = [name for name in names if delete_home and any(fnmatch(name, ours) for ours in _OURS)]
    if delete_home and not dry_run:
        _delete(home, deleted)
    return UninstallAnswer(
        done=not dry_run,
        parts=[part for part in changed.parts if part.changed],
        resident=bool(running),
        home=str(home),
        deleted=deleted,
        kept=[name for name in names if name not in deleted],
        by_hand=_by_hand(user),
    )


def _delete(home: Path, names: list[str]) -> None:
    for path in (home / name for name in names):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            when_closed(partial(path.unlink, missing_ok=True))
    with suppress(OSError):
        home.rmdir()


def _by_hand(user: Path) -> list[str]:
    steps = []
    for file in (user / name for name in _SHELL_FILES):
        with suppress(OSError):
            if b"lodemap completion" in file.read_bytes():
                steps.append(f"Delete the `lodemap completion` line from {file}")
    if any(user.glob(".vscode*/extensions/lodemap.lodemap-*")):
        steps.append("Remove the VS Code extension: code --uninstall-extension lodemap.lodemap")
    return [*steps, f"Remove the package: {removal_command()}"]
