"""`lodemap uninstall`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import click

from lodemap.cli.app.operation import Arg, DryRun
from lodemap.cli.app.uninstall import UninstallAnswer, uninstall
from lodemap.cli.home import home_folder
from lodemap.cli.integrations.clients import client_named
from lodemap.cli.terminal.call import Call, Yes
from lodemap.cli.terminal.declare import command


@command("uninstall")
def _uninstall(
    call: Call,
    delete_home: Annotated[bool, Arg("Also delete the log, with every project's memory.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> int:
    """Take Lodemap out of every coding agent, stop the resident, and say how to remove the package.

    What Lodemap remembers is kept, unless you pass --delete-home. No project is touched.

    Examples:
      lodemap uninstall --dry-run
      lodemap uninstall --delete-home --yes
    """
    if call.request.project:
        raise click.UsageError("This uninstalls for every project. `lodemap forget --all` erases one.")
    terminal = call.terminal
    run = partial(uninstall, Path(home_folder()), terminal.environment, terminal, delete_home=delete_home)
    if not yes and not dry_run:
        terminal.notice(_changes(plan := run(dry_run=True)))
        warning = "Deleting the home cannot be undone." if plan.deleted else "This uninstalls Lodemap."
        if not call.confirm(warning, "Go ahead?"):
            terminal.notice("Nothing was changed.")
            return 1
    call.show(run(dry_run=dry_run), _words)
    return 0


def _words(answer: UninstallAnswer) -> str:
    restart = ["Restart the agents that are open"] * bool(answer.parts)
    return "\n  ".join([f"{_changes(answer)}\nLeft for you:", *restart, *answer.by_hand])


def _changes(answer: UninstallAnswer) -> str:
    remove, stop, delete, keep = (
        ("Removed", "Stopped", "Deleted", "Kept")
        if answer.done
        else ("Would remove", "Would stop", "Would delete", "Would keep")
    )
    lines = [
        f"{remove} {client_named(each.client).title}'s {each.part}: {each.file}" for each in answer.parts
    ]
    lines = lines or ["No coding agent has Lodemap."]
    lines += [f"{stop} the resident."] * answer.resident
    if answer.deleted:
        lines.append(f"{delete} the log, the settings and the backups in {answer.home}.")
        lines += [f"{keep} what may be your own there: {', '.join(answer.kept)}."] * bool(answer.kept)
    elif "log.db" in answer.kept:
        lines.append(f"{keep} the memory in {answer.home}; --delete-home deletes it.")
    return "\n".join(lines)
