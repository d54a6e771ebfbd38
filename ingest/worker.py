"""The process in which files are parsed, so that a parser's hang or crash can be survived.

It reads batches of `Content` from its input, and answers each file with one `Reading`.
"""

import faulthandler
import gc
import os
import signal
import sys
from typing import IO

import msgspec

from lodemap.ingest import extractors
from lodemap.ingest.reading import Content, Extract, read

READY = b"ready"
_PR_SET_PDEATHSIG = 1


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(4, "big") + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or None if the other side is gone."""
    size = int.from_bytes(stream.read(4), "big")
    message = stream.read(size)
    return message if size and len(message) == size else None


def serve(extract: Extract) -> None:
    """Work until the input ends. The last argument of the process is the time allowed for a file."""
    seconds = float(sys.argv[-1])
    _die_with_parent()
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
    answers = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)  # A parser that prints must not garble the answers.
        gc.set_threshold(50_000)
        send(answers, READY)
        os.dup2(nowhere.fileno(), 2)  # Nobody reads errors once the start has succeeded.
        while batch := receive(sys.stdin.buffer):
            for content in msgspec.msgpack.decode(batch, type=list[Content]):
                _die_after(seconds)
                reading = read(content, extract)
                _die_after(0)
                send(answers, msgspec.msgpack.encode(reading))


def _die_after(seconds: float) -> None:
    """0 calls it off. Neither way needs the interpreter's lock, which a hung parser holds, or a parent."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)  # It starts a thread each time.
    else:
        faulthandler.cancel_dump_traceback_later()


def _die_with_parent() -> None:
    """Elsewhere than on Linux, an orphan ends with its input, or at its time-out."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


if __name__ == "__main__":
    serve(extractors.extract)
