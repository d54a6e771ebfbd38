"""The `lodemap` executable: a thin client that hands its command to the resident."""

import gc
import io
import os
import sys

from lodemap.cli.home import home_folder
from lodemap.cli.resident import client
from lodemap.cli.resident.wire import LOG
from lodemap.cli.terminal.contents import COMPLETING, SHELLS, in_order, overview

# These run in the caller's process: they last, or must work whatever state the resident is in.
_LOCAL = frozenset({"resident", "watch", "hook", "integration", "mcp", "serve", "uninstall", "completion"})
# These are silent when they have nothing to do.
_LASTING = frozenset({"watch", "hook", "mcp", "serve"})


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from lodemap.cli.hooks import main as hook

        if hook.is_plain(sys.argv[2:]):
            hook.main(*sys.argv[2::2])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # Bytes that are not UTF-8 reach us as lone surrogates, which cannot be stored or printed.
    arguments = [argument.encode(errors="replace").decode() for argument in sys.argv[1:]]
    try:
        sys.exit(_run(in_order(arguments)))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)  # The reader, such as `head`, has had enough.


def _run(arguments: list[str]) -> int:
    if COMPLETING in os.environ:
        from lodemap.cli.terminal.completion import answer

        return answer(os.environ[COMPLETING])
    if arguments in [["completion", shell] for shell in SHELLS]:
        from lodemap.cli.terminal.completion import script

        sys.stdout.write(script(arguments[1]) + "\n")
        return 0
    if arguments == ["--help"]:
        sys.stdout.write(overview() + "\n")
        return 0
    if arguments[:1] in (["--version"], ["-V"]):
        from importlib.metadata import version

        sys.stdout.write(f"lodemap {version('lodemap')}\n")
        return 0
    try:
        folder = os.getcwd()
    except OSError:
        return _fail("The current folder no longer exists.", "Change to another one.")
    if arguments in (["mcp"], ["mcp", "--text"]):
        from lodemap.cli.mcp.server import serve  # A thin client: it needs none of the application.

        serve(folder, text_only="--text" in arguments)
        return 0
    follows = arguments[:2] == ["log", "show"] and not {"-f", "--follow"}.isdisjoint(arguments)
    is_local = follows or arguments[:2] == ["log", "recover"] or bool(_LOCAL.intersection(arguments[:1]))
    if follows or _LASTING.intersection(arguments[:1]) or not _can_redraw():
        return _dispatch(arguments, folder, is_local)
    from lodemap.cli.terminal.ticker import Ticker

    with Ticker():
        return _dispatch(arguments, folder, is_local)


def _can_redraw() -> bool:
    return bool(sys.stderr and sys.stderr.isatty()) and os.environ.get("TERM") != "dumb"


def _dispatch(arguments: list[str], folder: str, is_local: bool) -> int:
    if client.wanted() and not is_local:
        try:
            return _in_resident(arguments, folder)
        except client.Unreachable as trouble:
            sys.stderr.write(f"Working without the resident: {trouble}.\n")
    gc.set_threshold(200_000, 20, 50)
    from lodemap.cli.terminal.program import run_alone

    return run_alone(arguments, folder)


def _in_resident(arguments: list[str], folder: str) -> int:
    home = home_folder()
    may_repeat = "-" not in arguments
    while True:
        try:
            return client.run(home, arguments, folder, (sys.stdin or io.StringIO(), sys.stdout, sys.stderr))
        except client.ResidentDied:
            from lodemap.cli.manifest import manifest

            if not may_repeat or {arguments[0], " ".join(arguments[:2])}.isdisjoint(manifest()["repeatable"]):
                client.start(home)
                return _fail(
                    "The resident ended in the middle of this command, and was started again.",
                    f"Nothing that was recorded is lost. The cause may be in {os.path.join(home, LOG)}.",
                )
            sys.stderr.write("The resident ended in the middle of this command; running it again.\n")
            may_repeat = False


def _fail(message: str, hint: str) -> int:
    sys.stderr.write(f"Error: {message}\nHint: {hint}\n")
    return 1
