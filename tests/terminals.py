"""Runs a program on a real pseudo-terminal, and types at it."""

import os
import select
import subprocess
import time
from contextlib import contextmanager

# The new session's first terminal becomes its own, which an interactive shell needs.
_ATTACH = 'exec "$@" <"$0" >"$0" 2>&1'


class Screen:
    def __init__(self, descriptor, process):
        self._descriptor, self.process = descriptor, process
        self.written = b""
        self._seen = 0

    def type(self, text):
        os.write(self._descriptor, text.encode())

    def wait_for(self, text, seconds=60):
        """Reads until `text` is written anew."""
        deadline = time.monotonic() + seconds
        while (at := self.written.find(text.encode(), self._seen)) < 0:
            assert time.monotonic() < deadline, f"{text!r} never came: {self.written[-2000:]!r}"
            if select.select([self._descriptor], [], [], 0.1)[0]:
                self.written += (new := os.read(self._descriptor, 65536))
                if b"\x1b[0c" in new:
                    self.type("\x1b[?62c")  # fish 4 waits to hear what kind of terminal this is.
        self._seen = at + len(text.encode())


@contextmanager
def on_terminal(command, folder, **variables):
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        ["sh", "-c", _ATTACH, os.ttyname(theirs), *map(str, command)],
        cwd=folder,
        env=os.environ | {"TERM": "xterm"} | variables,
        start_new_session=True,
    )
    try:
        yield Screen(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
