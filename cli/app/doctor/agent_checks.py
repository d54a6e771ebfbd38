"""The doctor's checks of the way from a coding agent to the log."""

import json
import os
import shlex
import subprocess
import time
import tomllib
import uuid
from datetime import datetime
from pathlib import Path

from lodemap.cli.app.doctor.findings import Finding
from lodemap.cli.app.request import Request
from lodemap.cli.integrations.clients import all_clients, client_named
from lodemap.cli.integrations.install import PartShown, may_hold_lodemap, read_text, show_parts
from lodemap.cli.integrations.parts import Setup
from lodemap.domain.tasks import HookTried
from lodemap.ingest.hooks.clients import TRIAL
from lodemap.ingest.hooks.spool import REJECTED, TROUBLE, Spool
from lodemap.ingest.settings import read_settings

_NEWS_SECONDS = 24 * 3600
_TRIAL_SECONDS = 15
_TROUBLES = {
    "input": ("could not read its input", "That event was dropped. If it recurs, upgrade Lodemap."),
    "unwritten": ("could not write to the spool", "That event was lost. Check the disk's free space."),
    "late": (
        "ran out of time",
        "Usual while a large project is first mapped; `lodemap init` does that ahead.",
    ),
    "server": (
        "could not use its server",
        "Its records wait for a later hook. Check LODEMAP_URL, LODEMAP_TOKEN and LODEMAP_PROJECT.",
    ),
    "failed": ("failed", "What it recorded waits in the spool."),
}


def check_settings(request: Request) -> Finding:
    home = request.app.home
    read_settings(home).check()
    return Finding("ok", "config.toml is valid." if (home / "config.toml").exists() else "All are defaults.")


def check_hooks(request: Request) -> Finding:
    request.take_in()
    spool = Spool(str(request.app.home))
    troubles, hints = [], []
    for file in map(Path, spool.files(TROUBLE)):
        client, _, kind = file.stem.partition(".")
        if time.time() - (when := file.stat().st_mtime) < _NEWS_SECONDS:
            what, hint = _TROUBLES.get(kind, _TROUBLES["failed"])
            detail = " ".join(file.read_text("utf-8", "replace").split())
            at = f"{datetime.fromtimestamp(when):%H:%M}"
            troubles.append(f"At {at} a {client} hook {what}{f' ({detail})' if detail else ''}.")
            hints.append(hint)
    if rejected := spool.files(REJECTED):
        troubles.append(f"{len(rejected):,} of the spool's records are unreadable.")
        hints.append(f"They are the *{REJECTED} files in {spool.folder}; delete them when you have looked.")
    if troubles:
        return Finding("warning", " ".join(troubles), " ".join(dict.fromkeys(hints)))
    return Finding("ok", "None has met trouble in the last day.")


def check_agents(request: Request) -> Finding:
    setup = Setup(request.environment, request.app.home)
    titles = {client.name: client.title for client in all_clients()}
    parts = show_parts([each for each in all_clients() if may_hold_lodemap(each, setup)], setup).parts
    hooked = [part for part in parts if part.part == "hooks" and part.state in ("installed", "outdated")]
    for part in hooked:
        if problem := _trial(request, setup, part):
            message = f"{titles[part.client]}'s hook did not deliver a trial event: {problem}."
            return Finding("failed", message, f"Run `lodemap integration install {part.client}`.")
    for part in parts:
        if part.state == "unreadable":
            return Finding("warning", f"Cannot understand {part.file}: {part.problem}.", "Mend it.")
        if part.state == "outdated" or (
            part.state == "absent" and any(each.client == part.client for each in hooked)
        ):
            message = f"In {titles[part.client]}, the {part.part} part is {part.state}."
            return Finding("warning", message, f"Run `lodemap integration install {part.client}`.")
    if not hooked:
        if served := [
            titles[part.client] for part in parts if part.part == "mcp" and part.state == "installed"
        ]:
            return Finding("ok", f"The MCP server is set up in {', '.join(served)}.")
        return Finding("ok", "Not installed in any; `lodemap integration install` does that.")
    message = f"A trial event reached the log from {', '.join(titles[part.client] for part in hooked)}."
    if any(part.client == "codex" and not _has_trust(Path(part.file)) for part in hooked):
        return Finding("warning", message, "Codex skips hooks until you trust them under /hooks.")
    return Finding("ok", message)


def _trial(request: Request, setup: Setup, part: PartShown) -> str:
    """Run the very command that the client would, and return what went wrong."""
    reader = next(each.command for each in client_named(part.client).parts(setup) if each.command)
    session, log = uuid.uuid4().hex, request.app.log
    before = log.head().position
    try:
        command = reader(read_text(Path(part.file)))
        done = subprocess.run(
            shlex.split(command) if isinstance(command, str) else command,
            input=json.dumps({"hook_event_name": TRIAL, "session_id": session}),
            # Only what the command itself says may lead it to this home.
            env={name: value for name, value in request.environment.items() if name != "LODEMAP_HOME"},
            cwd=request.app.home,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TRIAL_SECONDS,
        )
    except (OSError, ValueError, LookupError, subprocess.TimeoutExpired) as error:
        return str(error)
    request.take_in()
    tried = [recorded.event for recorded in log.read(after=before, names=[HookTried.NAME])]
    if HookTried(f"{part.client}:{session}") in tried:
        return ""
    return done.stderr.strip().rpartition("\n")[2] or "it writes to another home"


def _has_trust(hooks: Path) -> bool:
    """Whether any hook of that file was reviewed. Only Codex can tell whether it has changed since."""
    state = tomllib.loads(read_text(hooks.with_name("config.toml"))).get("hooks", {}).get("state", {})
    return any(key.startswith((str(hooks), os.path.realpath(hooks))) for key in state)
