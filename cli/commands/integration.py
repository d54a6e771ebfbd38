"""`lodemap integration`."""

from pathlib import Path

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.home import home_folder
from lodemap.cli.integration.parts import CLIENTS, client_folder
from lodemap.cli.operations.integration import IntegrationAnswer, change, hook_server, point_hooks, show

_CHOICE = click.Choice([*CLIENTS, "all"])
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
_TRUST = "Codex runs no hook until you trust it: start `codex`, and review them under /hooks."


@click.group("integration", cls=Family)
def integration_command() -> None:
    """Add Lodemap to Claude Code, Codex, Cursor or DeepSeek Harness (dsh)."""


@integration_command.command("show")
@click.argument("client", type=_CHOICE, default="all")
@with_call
def show_command(call: Call, client: str) -> None:
    """Show what is installed, and in which files.

    \b
    Examples:
      lodemap integration show
    """
    call.show(show(_clients(call, client), call.terminal.environment, Path(home_folder())), _words)


@integration_command.command("install")
@click.argument("client", type=_CHOICE)
@click.option(
    "--url",
    metavar="URL",
    help='Have all hooks use this server, where --project names the project. "" ends that.',
)
@click.option("--token-stdin", is_flag=True, help="Store the server's token, read from standard input.")
@_dry_run_option
@with_call
def install_command(call: Call, client: str, url: str | None, token_stdin: bool, dry_run: bool) -> None:
    """Install for every project of this user. Other settings and comments stay; files are backed up.

    \b
    Examples:
      lodemap integration install all
      lodemap integration install claude --dry-run
      lodemap integration install all --url https://maps.example.com --project shop
    """
    if token_stdin and not url:
        raise click.UsageError("--token-stdin needs --url.")
    server = (
        hook_server(url, call.project, call.terminal.stdin.readline(2000) if token_stdin else None)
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


@integration_command.command("uninstall")
@click.argument("client", type=_CHOICE)
@_dry_run_option
@with_call
def uninstall_command(call: Call, client: str, dry_run: bool) -> None:
    """Remove what `install` added, and nothing else. The tasks that were recorded stay.

    \b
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
    answer = change(_clients(call, client), call.terminal.environment, home, install=install, dry_run=dry_run)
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
