"""The caller's terminal. Commands reach it only through here, so that another process can run them."""

import io
import re
from collections.abc import Mapping
from getpass import getpass
from pathlib import Path
from time import monotonic
from typing import TextIO

import click
import msgspec
import orjson

# Stored text must not move the cursor, retitle the window or reorder a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ASCII_CONTROL = bytes(code for code in range(128) if _CONTROL.match(chr(code)))
_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.1


def printable(text: str) -> str:
    if text.isascii() and len(text.encode().translate(None, _ASCII_CONTROL)) == len(text):
        return text  # Many times quicker, for a long listing.
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class Terminal:
    """Results go to `stdout`; progress, notices and errors to `stderr`. It is also the `Reporter`."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str], stdin: TextIO, stdout: TextIO, stderr: TextIO
    ) -> None:
        self.folder = folder
        self.environment = environment
        self.stdin = stdin
        self.stdout = stdout
        self.stderr = stderr
        self._bar_drawn_at: float | None = None

    def say(self, text: str = "", *, colour: str | None = None) -> None:
        self._write(self.stdout, text, colour)

    def say_json(self, answer: object) -> None:
        self._clear_bar()
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        self.stdout.write(orjson.dumps(msgspec.to_builtins(answer, str_keys=True), option=options).decode())

    def notice(self, message: str) -> None:
        self._write(self.stderr, message, None)

    def secret(self, prompt: str) -> str:
        """Asked for without an echo, or "" where nobody is there to ask."""
        if not self.stdin.isatty():
            return ""
        return str(getattr(self.stdin, "read_secret", getpass)(prompt))

    def error(self, message: str, hint: str = "") -> None:
        self._write(self.stderr, f"Error: {message}", "red")
        if hint:
            self._write(self.stderr, f"Hint: {hint}", None)

    def progress(self, activity: str, done: int, total: int) -> None:
        if done >= total:
            self._clear_bar()
        elif self.stderr.isatty() and monotonic() - (self._bar_drawn_at or 0) >= _REDRAW_SECONDS:
            self.stderr.write(f"\r{_progress_line(activity, done, total)}\x1b[K")
            self.stderr.flush()
            self._bar_drawn_at = monotonic()

    def _write(self, stream: TextIO, text: str, colour: str | None) -> None:
        self._clear_bar()
        text = printable(text)
        if colour and stream.isatty() and not self.environment.get("NO_COLOR"):
            text = click.style(text, fg=colour)
        stream.write(text + "\n")
        stream.flush()

    def _clear_bar(self) -> None:
        if self._bar_drawn_at is not None:
            self.stderr.write("\r\x1b[K")
            self.stderr.flush()
            self._bar_drawn_at = None


def _progress_line(activity: str, done: int, total: int) -> str:
    """As text, not through a live display: the terminal may belong to another process."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(file=(line := io.StringIO()), width=64, color_system=None)
    progress = Progress("{task.description}", MofNCompleteColumn(), BarColumn(_BAR_WIDTH), console=console)
    progress.add_task(activity, total=total, completed=done)
    console.print(progress.get_renderable())
    return line.getvalue().rstrip()
