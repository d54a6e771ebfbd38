"""Times a recursive `sniff` over 10,000 signals against `git status`, and the hook before a write.

    python tests/benchmarks/signal_speed.py REPOSITORY

Run it with the Python of an ordinary install: an editable one slows every start.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.cli.app.signals.operations import with_signals
from lodemap.domain.anchors import Place
from lodemap.domain.signals import COLOURS, Note, SignalSecreted

PROGRAM = str(Path(sysconfig.get_path("scripts"), "lodemap"))


def mark_functions(home, folder, count):
    """In one transaction, which 10,000 commands would not be. A tenth of them fade."""

    def work(runner, view, service):
        checkout_files = view.located.checkout_files
        places = [
            Place(path, symbol.start, symbol.end, symbol.name)
            for path in sorted(checkout_files.files)
            for symbol in checkout_files.symbols(path)
            if symbol.kind in ("function", "method")
        ]
        for n, place in enumerate(sorted(random.Random(0).sample(places, count), key=lambda p: p.path)):
            note, kind = (
                service.store(Note(f"Read the notes on {place.symbol} first", "user")),
                [*COLOURS][n % 4],
            )
            fields = kind, note, service.anchor(place), 1.0, 30.0 * (n % 10 == 0)
            service.changes.append(SignalSecreted(f"{n:012x}", view.now, *fields))
        service.record("user")

    app = Application(home)
    with_signals(Request(app, folder), work)
    app.close()


def medians(folder, rounds, commands):
    """The commands take turns, so that they meet the same noise. The first round warms up."""
    times = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, (command, event) in commands.items():
            time.sleep(0.02)
            started = time.perf_counter()
            subprocess.run(
                command, cwd=folder, input=json.dumps(event).encode(), stdout=subprocess.DEVNULL, check=True
            )
            times[name].append(time.perf_counter() - started)
    found = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, median in found.items():
        print(f"{name:<34} {1000 * median:6.1f} ms")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--signals", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    folder = options.repository.resolve()

    def hook(name):
        call = {"tool_name": "Write", "tool_input": {"file_path": "new.py", "content": ""}}
        return [PROGRAM, "hook", "claude"], {
            "hook_event_name": name,
            "session_id": "one",
            "cwd": str(folder),
        } | call

    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LODEMAP_HOME=home, LODEMAP_RESIDENT="1")
        try:
            subprocess.run([PROGRAM, "scan"], cwd=folder, check=True)
            medians(
                folder,
                options.rounds,
                {"tool hook": hook("PostToolUse"), "write hook, no DANGER": hook("PreToolUse")},
            )
            mark_functions(Path(home), folder, options.signals)
            sniff = [PROGRAM, "sniff", ".", "--recursive"]
            assert subprocess.check_output(sniff, cwd=folder).count(b"\n") == options.signals
            commands = {
                "python -c pass": ([sys.executable, "-c", "pass"], None),
                "git status": (["git", "status"], None),
                "sniff": (sniff, None),
                "sniff --json": ([*sniff, "--json"], None),
                "write hook, with DANGER elsewhere": hook("PreToolUse"),
            }
            found = medians(folder, options.rounds, commands)
        finally:
            subprocess.run([PROGRAM, "resident", "stop"], capture_output=True)
    print(f"sniff takes {found['sniff'] / found['git status']:.1f} times as long as git status (target 1)")
    return int(found["sniff"] > found["git status"])


if __name__ == "__main__":
    sys.exit(main())
