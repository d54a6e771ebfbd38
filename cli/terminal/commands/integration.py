"""`lodemap integration`."""

from pathlib import Path
from typing import Annotated

import click

from lodemap.cli.app.operation import Arg
from lodemap.cli.home import home_folder
from lodemap.cli.integrations.choice import ClientName, chosen_clients
from lodemap.cli.integrations.clients import client_named
from lodemap.cli.integrations.install import (
    IntegrationAnswer,
    change_parts,
    hook_server,
    point_hooks,
    show_parts,
)
from lodemap.cli.integrations.parts import Setup
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command

_Client = Annotated[ClientName, Arg(positional=True)]
_DryRun = Annotated[bool, Arg("Show the changes without making them.")]


@command("integration show")
def _show(call: Call, client: _Client = "all") -> None:
    """Show what is installed, and in which files.

    Examples:
      lodemap integration show
    """
    call.show(show_parts(chosen_clients(client, _setup(call)), _setup(call)), _words)


@command("integration install")
def _install(
    call: Call,
    client: Annotated[ClientName | None, Arg(positional=True)] = None,
    approve: Annotated[bool, Arg("Let the agents call the read-only tools without asking you.")] = False,
    url: Annotated[
        str | None,
        Arg('Have all hooks use this server, where --project names the project. "" ends that.', "URL"),
    ] = None,
    token_stdin: Annotated[bool, Arg("Store the server's token, read from standard input.")] = False,
    dry_run: _DryRun = False,
) -> None:
    """Install for every project of this user. Other settings and comments stay; files are backed up.

    With no client, it finds those that are present. `all` adds Claude Code, Codex and Cursor in any case.

    Examples:
      lodemap integration install
      lodemap integration install claude --approve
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
    answer = _change(call, client, install=True, dry_run=dry_run, approve=approve)
    if url is not None and not dry_run:
        point_hooks(Path(home_folder()), server)
    if server:
        needs = "" if token_stdin else " They need LODEMAP_TOKEN in the agent's environment."
        call.terminal.notice(
            f"Hooks {'would send' if dry_run else 'send'} prompts and commands to {server.url}.{needs}"
        )
    changed = {(part.client, part.part) for part in answer.parts if part.changed}
    if changed and not dry_run:
        for name, part in sorted(changed):
            if part == "hooks" and (notice := client_named(name).notice):
                call.terminal.notice(notice)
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


def _setup(call: Call) -> Setup:
    return Setup(call.terminal.environment, Path(home_folder()))


def _change(
    call: Call, client: str | None, *, install: bool, dry_run: bool, approve: bool = False
) -> IntegrationAnswer:
    setup = _setup(call)
    answer = change_parts(
        chosen_clients(client, setup), setup, install=install, dry_run=dry_run, approve=approve
    )
    call.show(answer, lambda _: _words(answer, "would change" if dry_run else "" if install else "removed"))
    return answer


def _words(answer: IntegrationAnswer, if_changed: str = "") -> str:
    lines = []
    widths = [max(len(getattr(part, field)) for part in answer.parts) for field in ("client", "part")]
    for part in answer.parts:
        state = if_changed if part.changed and if_changed else part.state
        lines.append(f"{part.client:<{widths[0]}} {part.part:<{widths[1]}} {state:<13} {part.file}")
        lines += filter(None, [part.problem, part.diff])
    if backups := [part.backup for part in answer.parts if part.backup]:
        lines.append(f"The files as they were are in {Path(backups[0]).parent.parent}.")
    return "\n".join(lines)
