"""Runs the `lodemap` program, in this process for speed or as a real one."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.home import home_folder
from lodemap.cli.terminal.call import Call, local_request
from lodemap.cli.terminal.console import Terminal
from lodemap.cli.terminal.program import run

PROGRAM = [sys.executable, "-m", "lodemap.cli"]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def lodemap(folder, *arguments, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    app = Application(Path(home_folder()))
    try:
        with redirect_stdout(out):
            terminal = Terminal(Path(folder), os.environ, io.StringIO(stdin), out, err)
            status = run(
                [str(argument) for argument in arguments],
                Call(terminal, local_request(terminal, lambda: app)),
            )
    finally:
        app.close()
    return Outcome(status, out.getvalue(), err.getvalue())


def lodemap_process(folder, *arguments, stdin=""):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)], cwd=folder, input=stdin, capture_output=True, encoding="utf-8"
    )
    return Outcome(done.returncode, done.stdout, done.stderr)
