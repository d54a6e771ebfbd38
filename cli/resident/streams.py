"""A client's standard streams, as a command in the resident sees them."""

import io
import select
import threading
from typing import TextIO

from lodemap.cli.resident.wire import Channel


def has_hung_up(channel: Channel) -> bool:
    """A client sends nothing unasked, so all there can be to read is the end."""
    return bool(select.select([channel.connection], [], [], 0)[0])


class RemoteStream(io.TextIOBase):
    encoding = "utf-8"
    errors = "replace"

    def __init__(self, channel: Channel, number: int, is_terminal: bool) -> None:
        self._channel = channel
        self._number = number
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError("a text stream takes text")
        try:
            self._channel.send("write", self._number, text)
        except OSError:
            # A person who left has pressed Ctrl-C. A hook that left wants the work finished for next time.
            if self._is_terminal:
                self._is_terminal = False
                raise KeyboardInterrupt from None
        return len(text)

    def read(self, size: int | None = -1, /) -> str:
        return self._ask("read", size)

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        return self._ask("readline", size)

    def read_secret(self, prompt: str) -> str:
        self._channel.send("secret", prompt)
        return str(self._channel.receive()[0])

    def _ask(self, kind: str, size: int | None) -> str:
        self._channel.send(kind, -1 if size is None else size)
        return str(self._channel.receive()[0])


class ThreadOutput(io.TextIOBase):
    """Stands in for `sys.stdout`, so that the help that click prints reaches the client that asked."""

    encoding = "utf-8"
    errors = "replace"

    def __init__(self, otherwise: TextIO) -> None:
        self._otherwise = otherwise
        self.current = threading.local()

    def write(self, text: str) -> int:
        return getattr(self.current, "stream", self._otherwise).write(text)
