"""`lodemap integration`."""

from pathlib import Path
from typing import Annotated, Literal

import click

from lodemap.cli.app.operation import Arg
from lodemap.cli.home import home_folder
from lodemap.cli.integrations.install import (
    IntegrationAnswer,
    change_parts,
    hook_server,
    point_hooks,
    show_parts,
)
from lodemap.cli.integrations.parts import CLIENTS, client_folder
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command

_Client = Annotated[Literal["claude", "codex", "cursor", "dsh", "all"], Arg(positional=True)]
_DryRun = Annotated[bool, Arg("Show the changes without making them.")]
_TRUST = "Codex runs no hook until you trust it: start `codex`, and review them under /hooks."


@command("integration show")
def _show(call: Call, client: _Client = "all") -> None:
    """Show what is installed, and in which files.

    Examples:
      lodemap integration show
    """
    call.show(show_parts(_clients(call, client), call.terminal.environment, Path(home_folder())), _words)


@command("integration install")
def _install(
    call: Call,
    client: _Client,
    url: Annotated[
        str | None,
        Arg('Have all hooks use this server, where --project names the project. "" ends that.', "URL"),
    ] = None,
    token_stdin: Annotated[bool, Arg("Store the server's token, read from standard input.")] = False,
    dry_run: _DryRun = False,
) -> None:
    """Install for every project of this user. Other settings and comments stay; files are backed up.

    Examples:
      lodemap integration install all
      lodemap integration install claude --dry-run
      lodemap integration install all --url https://maps.example.com --project shop
    """
    if token_stdin and not url:
        raise click.UsageError("--token-stdin needs --url.")
    server = (
        hook_server(url, call.request.project, call.terminal.stdin.readline(2000) if token_stdin else None)
        if url
        else None
    )
    answer = _change(call, client, install=True, dry_run=dry_run)
    if url is not None and not dry_run:
        point_hooks(Path(home_folder()), server)
    if server:
        needs = "" if token_stdin else " They need LODEMAP_TOKEN in the agent's environment."
        call.terminal.notice(
            f"Hooks {'would send' if dry_run else 'send'} prompts and commands to {server.url}.{needs}"
        )
    changed = {(part.client, part.part) for part in answer.parts if part.changed}
    if changed and not dry_run:
        if ("codex", "hooks") in changed:
            call.terminal.notice(_TRUST)
        call.terminal.notice("Start a new session to use it. `lodemap doctor` tries the hooks.")


@command("integration uninstall")
def _uninstall(call: Call, client: _Client, dry_run: _DryRun = False) -> None:
    """Remove what `install` added, and nothing else. The tasks that were recorded stay.

    Examples:
      lodemap integration uninstall cursor
    """
    _change(call, client, install=False, dry_run=dry_run)
    if client == "all" and not dry_run:
        point_hooks(Path(home_folder()), None)


def _clients(call: Call, client: str) -> list[str]:
    """`all` takes in DeepSeek Harness only where it has been used."""
    has_harness = client_folder("dsh", call.terminal.environment).exists()
    return [each for each in CLIENTS if each != "dsh" or has_harness] if client == "all" else [client]


def _change(call: Call, client: str, *, install: bool, dry_run: bool) -> IntegrationAnswer:
    home = Path(home_folder())
    answer = change_parts(
        _clients(call, client), call.terminal.environment, home, install=install, dry_run=dry_run
    )
    call.show(answer, lambda _: _words(answer, "would change" if dry_run else "" if install else "removed"))
    return answer


def _words(answer: IntegrationAnswer, if_changed: str = "") -> str:
    lines = []
    for part in answer.parts:
        state = if_changed if part.changed and if_changed else part.state
        lines.append(f"{part.client:<7} {part.part:<6} {state:<13} {part.file}")
        lines += filter(None, [part.problem, part.diff])
    if backups := [part.backup for part in answer.parts if part.backup]:
        lines.append(f"The files as they were are in {Path(backups[0]).parent.parent}.")
    return "\n".join(lines)
