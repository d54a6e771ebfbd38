"""Runs a command in the resident, starting one if need be. It imports next to nothing."""

import os
import sys
import time

from lodemap.cli.home import create_home
from lodemap.cli.resident.wire import INSTALLATION, LOG, STARTING, Channel, connect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO

START_SECONDS = 20.0
_RESPAWN_SECONDS = 1.5
_HANDSHAKE_SECONDS = 5.0
_HIDDEN_CONSOLE = 0x08000200
"""CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP. With no console at all, each child would open a window."""
_SENDING = 1  # socket.SHUT_WR


class Unreachable(Exception):
    """No resident took the command, so none of it has run."""


class ResidentDied(Exception):
    """The resident ended in the middle of the command."""


def wanted() -> bool:
    return os.environ.get("LODEMAP_RESIDENT", "").lower() not in ("0", "false", "no", "off")


def run(
    home: str,
    arguments: list[str],
    folder: str,
    streams: "tuple[TextIO, TextIO, TextIO]",
    deadline: float | None = None,
) -> int:
    """Run a command as if in `folder`, on (stdin, stdout, stderr), and return its exit status.

    Past `deadline`, on the `time.monotonic` clock, raises `TimeoutError`; the command runs on.
    """
    request = ("run", INSTALLATION, arguments, folder, dict(os.environ), [s.isatty() for s in streams])
    channel = _hand_over(home, request, deadline, streams[2])
    # These have an answer even without their model, so a first Ctrl-C only asks them to wind up.
    winds_up = arguments[:1] == ["explore"] or "--rerank" in arguments
    try:
        while True:
            try:
                channel.connection.settimeout(_left(deadline))
                kind, *details = channel.receive()
            except ConnectionError as error:
                raise ResidentDied from error
            except KeyboardInterrupt:
                if not winds_up:
                    raise
                winds_up = False
                channel.connection.shutdown(_SENDING)
                continue
            if kind == "exit":
                return int(details[0])
            if kind == "write":
                streams[details[0]].write(details[1])
                streams[details[0]].flush()
            else:
                if kind == "secret":
                    from getpass import getpass

                    text = getattr(streams[0], "read_secret", getpass)(details[0])
                else:
                    text = (streams[0].readline if kind == "readline" else streams[0].read)(details[0])
                try:
                    channel.send(text)
                except ConnectionError as error:
                    raise ResidentDied from error
    finally:
        channel.close()


def nudge(home: str, arguments: list[str], folder: str) -> bool:
    """Give a running resident a command without waiting for it. If none runs, start one and return False."""
    channel = connect(home, 0.25)
    if channel is None:
        start(home)
        return False
    try:
        channel.send("run", INSTALLATION, arguments, folder, dict(os.environ), [False] * 3)
    except OSError:
        return False
    finally:
        channel.close()
    return True


def ask_gate(home: str, attempt: "dict[str, Any]", seconds: float) -> "tuple[Any, ...] | None":
    """The resident's `Gate.answer`, or None if it gives none in time. If none runs, one is started."""
    channel = connect(home, seconds / 2)
    if channel is None:
        start(home)
        return None
    try:
        channel.connection.settimeout(seconds)
        channel.send("gate", INSTALLATION, attempt, "", dict(os.environ))
        kind, *answer = channel.receive()
        return tuple(answer) if kind == "ruling" else None
    except OSError:
        return None
    finally:
        channel.close()


def tell(home: str, order: str) -> dict[str, object] | None:
    """Send `stop` or `describe` to the resident and return its description, or None if none runs."""
    channel = connect(home, _HANDSHAKE_SECONDS)
    if channel is None:
        return None
    try:
        channel.send(order)
        return dict(channel.receive()[0])
    except OSError:
        return None
    finally:
        channel.close()


def start(home: str) -> None:
    """Start a resident, unless another client just did. Of several that start at once, all but one exit."""
    create_home(home)
    marker = os.path.join(home, STARTING)
    try:
        if abs(time.time() - os.stat(marker).st_mtime) < _RESPAWN_SECONDS:
            return
    except FileNotFoundError:
        pass
    open(marker, "wb").close()
    os.utime(marker)
    import subprocess
    import threading

    with open(os.path.join(home, LOG), "ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lodemap.cli.resident.server", home],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Not the caller's folder, which it would keep from being deleted or unmounted.
            cwd=os.path.abspath(os.sep),
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"},
            start_new_session=True,
            creationflags=_HIDDEN_CONSOLE if os.name == "nt" else 0,
        )
    # A long-lived client would otherwise be left with a zombie.
    threading.Thread(target=process.wait, daemon=True).start()


def _hand_over(home: str, request: tuple[object, ...], deadline: float | None, stderr: "TextIO") -> Channel:
    give_up = time.monotonic() + START_SECONDS
    while time.monotonic() < give_up:
        channel = connect(home, min(_left(deadline) or _HANDSHAKE_SECONDS, _HANDSHAKE_SECONDS))
        if channel is None:
            try:
                start(home)
            except OSError as error:
                raise Unreachable(str(error)) from error
        else:
            try:
                channel.connection.settimeout(_left(deadline))
                channel.send(*request)
                # A resident that is leaving, or is of another installation, hangs up instead.
                while channel.receive()[0] == "waiting":
                    stderr.write("Waiting for another Lodemap command to finish.\n")
                    stderr.flush()
                    give_up = 0
                return channel
            except ConnectionError:
                channel.close()
                give_up = give_up or time.monotonic() + START_SECONDS
            except BaseException:
                channel.close()
                raise
        time.sleep(0.01)
    raise Unreachable(f"it did not start; see {os.path.join(home, LOG)}")


def _left(deadline: float | None) -> float | None:
    if deadline is None:
        return None
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left
