"""`lodemap watch`."""

import io
import os
import signal
import threading
from contextlib import closing, suppress
from pathlib import Path

import click
import msgspec

from lodemap.cli.application import Application
from lodemap.cli.call import Call, place_argument, with_call
from lodemap.cli.commands.scan import scan_words
from lodemap.cli.home import home_folder
from lodemap.cli.operations.scan import ScanAnswer, scan
from lodemap.cli.request import Request
from lodemap.cli.resident import client
from lodemap.domain.paths import native
from lodemap.ingest.watching import changes


@click.command("watch")
@place_argument
@with_call
def watch_command(call: Call) -> None:
    """Scan whenever the project changes, until Ctrl-C. With --json, print a line for each change.

    Answers are fresh without this; it does the work ahead of the question.

    \b
    Examples:
      lodemap watch
    """
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    root = Path(native(_scan(call).root))
    call.terminal.notice(f"Watching {root}. Ctrl-C stops.")
    for _ in changes(root, {os.path.realpath(home_folder())}, stop, call.terminal):
        if (answer := _scan(call)).events:
            call.terminal.say(msgspec.json.encode(answer).decode() if call.as_json else scan_words(answer))


def _scan(call: Call) -> ScanAnswer:
    """The home is held only during a scan, so that other commands can run between them."""
    terminal = call.terminal
    if client.wanted():
        printed = io.StringIO()
        arguments = ["scan", "--json", *([f"--project={call.project}"] if call.project else [])]
        with suppress(client.Died, client.Unreachable):
            streams = terminal.stdin, printed, terminal.stderr
            if status := client.run(home_folder(), arguments, str(terminal.folder), streams):
                raise click.exceptions.Exit(status)
            return msgspec.json.decode(printed.getvalue(), type=ScanAnswer)
    with closing(Application(Path(home_folder()), terminal)) as app:
        return scan(Request(app, terminal.folder, call.project, terminal))
