"""Shows on a terminal that a command is still at work, whenever it has been silent for a second."""

import _thread
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

QUIET_SECONDS = 1.0
_CLEAR = "\r\x1b[K"


class Ticker:
    """Stands between the command and the standard streams. It ends with the first result or question."""

    def __init__(self) -> None:
        self._streams = sys.stdin, sys.stdout, sys.stderr
        self._lock = _thread.allocate_lock()
        self._started = self._heard = time.monotonic()
        self._bar = ""
        self._is_drawn = self._has_ended = False

    def __enter__(self) -> None:
        sys.stdin, sys.stdout, sys.stderr = (each and _WatchedStream(each, self) for each in self._streams)
        _thread.start_new_thread(self._tick, ())

    def __exit__(self, *_: object) -> None:
        self.end()
        sys.stdin, sys.stdout, sys.stderr = self._streams

    def end(self) -> None:
        with self._lock:
            self._has_ended = True
            self._clear()

    def write(self, stream: "Any", text: str) -> int:
        with self._lock:
            if text:
                self._clear()
                self._has_ended |= stream is not self._streams[2]
                self._heard = time.monotonic()
                self._bar = text.removesuffix("\x1b[K").lstrip("\r") if text[:1] == "\r" else ""
            return int(stream.write(text))

    def _tick(self) -> None:
        while not self._has_ended:
            time.sleep(QUIET_SECONDS / 4)
            with self._lock:
                is_quiet = (now := time.monotonic()) - self._heard >= QUIET_SECONDS
                if is_quiet and not self._has_ended and not _is_taken(self._streams[2]):
                    self._draw(f"\r{self._bar or 'Working'} … {now - self._started:.0f} s\x1b[K")

    def _clear(self) -> None:
        if self._is_drawn:
            self._draw(_CLEAR)

    def _draw(self, text: str) -> None:
        self._is_drawn = text != _CLEAR
        try:
            self._streams[2].write(text)
            self._streams[2].flush()
        except OSError:
            self._has_ended = True  # The terminal was closed.


def _is_taken(terminal: "Any") -> bool:
    """A prompt for a secret turns the echo off, and so does a pager."""
    if sys.platform == "win32":
        return False
    import termios

    try:
        return not termios.tcgetattr(terminal)[3] & termios.ECHO
    except termios.error:
        return True


class _WatchedStream:
    def __init__(self, stream: "Any", ticker: Ticker) -> None:
        self._stream, self._ticker = stream, ticker

    def __getattr__(self, name: str) -> "Any":
        # Someone who types must not be written over.
        if name in ("read", "readline") and self._stream.isatty():
            self._ticker.end()
        return getattr(self._stream, name)

    def read_secret(self, prompt: str) -> str:
        """`getpass` opens the terminal itself, so its prompt would follow the ticker's line."""
        from getpass import getpass

        self._ticker.end()
        return getpass(prompt)

    def write(self, text: str) -> int:
        return self._ticker.write(self._stream, text)
