"""`lodemap resident`."""

from pathlib import Path

import click
from filelock import FileLock

from lodemap.cli.call import Call, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.home import home_folder
from lodemap.cli.resident.client import tell


@click.group("resident", cls=Family)
def resident_command() -> None:
    """See or stop the background process that keeps answers quick.

    It starts by itself when needed. With LODEMAP_RESIDENT=0, each command works alone instead.
    """


@resident_command.command("status")
@with_call
def status_command(call: Call) -> None:
    """Say whether the resident is running, without starting it.

    \b
    Examples:
      lodemap resident status
    """
    found = tell(home_folder(), "describe")
    words = f"The resident is running as process {found['pid']}." if found else "No resident is running."
    call.show({"running": found is not None, **(found or {})}, lambda _: words)


@resident_command.command("stop")
@with_call
def stop_command(call: Call) -> None:
    """Let the resident finish what it is doing, and end it.

    \b
    Examples:
      lodemap resident stop
    """
    found = tell(home_folder(), "stop")
    if found:
        with FileLock(Path(home_folder(), "owner.lock")):
            pass
    call.show({"stopped": found is not None}, lambda _: "Stopped." if found else "No resident is running.")
