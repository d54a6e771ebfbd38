"""`lodemap resident` and `lodemap completion`."""

from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock

from lodemap.cli.app.operation import Arg
from lodemap.cli.home import home_folder
from lodemap.cli.resident.client import tell
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.completion import script
from lodemap.cli.terminal.declare import command


@command("resident status")
def _status(call: Call) -> None:
    """Say whether the resident is running, without starting it.

    Examples:
      lodemap resident status
    """
    found = tell(home_folder(), "describe")
    words = f"The resident is running as process {found['pid']}." if found else "No resident is running."
    call.show({"running": found is not None, **(found or {})}, lambda _: words)


@command("resident stop")
def _stop(call: Call) -> None:
    """Let the resident finish what it is doing, and end it.

    Examples:
      lodemap resident stop
    """
    found = tell(home_folder(), "stop")
    if found:
        with FileLock(Path(home_folder(), "owner.lock")):
            pass
    call.show({"stopped": found is not None}, lambda _: "Stopped." if found else "No resident is running.")


@command("completion")
def _completion(call: Call, shell: Annotated[Literal["bash", "zsh", "fish"], Arg(positional=True)]) -> None:
    """Print the script with which a shell completes commands, flags and paths.

    Put its line in ~/.bashrc, ~/.zshrc or ~/.config/fish/config.fish.

    Examples:
      eval "$(lodemap completion bash)"
      eval "$(lodemap completion zsh)"
      lodemap completion fish | source
    """
    call.terminal.say(script(shell))
