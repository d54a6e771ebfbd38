"""Measures verify, a full replay and start-up in real processes, as one project's log grows.

python -m tests.benchmarks.long_log [--sizes 1000 100000 300000 1000000] [--start-up]
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from lodemap.cli.app.application import Application
from lodemap.domain.progress import Silent
from lodemap.domain.tasks import ContextGiven, TaskActed, TaskClosed, TaskStarted
from lodemap.ingest.log import Payload
from tests.commands import PROGRAM
from tests.repositories import Repository, parse_files
from tests.shop import SHOP

STEPS_PER_TASK = 47
PATHS = list(parse_files(SHOP))
_WORDS = SHOP.split()


def task(chance, checkout):
    """Fifty events, as hooks record them."""
    name, payloads = f"{chance.getrandbits(48):012x}", []

    def text(words):
        payloads.append(Payload.salted(" ".join(chance.choices(_WORDS, k=words)).encode()))
        return payloads[-1].digest

    session = f"claude:{name}"
    events = [
        TaskStarted(name, checkout, text(30), session),
        ContextGiven(session, text(80), name, keys=("k",)),
    ]
    for action in chance.choices(["read", "modified", "ran"], [5, 2, 2], k=STEPS_PER_TASK):
        paths, detail = ((), text(6)) if action == "ran" else ((chance.choice(PATHS),), "")
        events.append(TaskActed(name, action, paths, detail))
    return [*events, TaskClosed(name, "completed", text(30))], payloads


def grow(home, root, size):
    chance = random.Random(size)
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("[log]\nbackups = 0\n")
    with closing(Application(home)) as app:
        checkout = app.projects.locate(root)
        app.scan(checkout, Silent())
        while (wanted := size - app.log.head().position) > 0:
            tasks = [task(chance, checkout.id) for _ in range(min(200, wanted // 50 + 1))]
            events = [event for events, _ in tasks for event in events][:wanted]
            app.log.record(checkout.project, events, [each for _, payloads in tasks for each in payloads])


def timed(root, *arguments):
    """The processor seconds and the peak megabytes of one command, and what it printed."""
    # A small go-between, since a child's peak memory starts at its parent's.
    between = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)"
    )
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-S", "-c", between, *PROGRAM, *arguments, "--json"], cwd=root, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    seconds, peak = done.stderr.split()[-2:]
    return {
        "cpu_seconds": round(float(seconds), 2),
        "wall_seconds": round(time.monotonic() - started, 2),
        "peak_mb": int(peak) >> (20 if sys.platform == "darwin" else 10),
    }, json.loads(done.stdout)


def measure(folder, sizes):
    """It fills the home that LODEMAP_HOME names."""
    home, root = Path(os.environ["LODEMAP_HOME"]), Repository(folder / "shop", SHOP).root
    for size in sizes:
        grow(home, root, size)
        verify, verified = timed(root, "log", "verify")
        shutil.rmtree(home / "projections")
        replay, replayed = timed(root, "replay", "--strict")
        assert verified["ok"]
        assert replayed["ok"]
        row = {"events": verified["events"], "log_mb": (home / "log.db").stat().st_size >> 20}
        row |= {"verify": verify, "replay": replay}
        yield row | {"context": timed(root, "context", "refund an order")[0]}


def start_ups(folder, sizes, rounds=15):
    """Median processor seconds of `project list`. The sizes take turns, since a machine's speed drifts."""
    root, seconds = Repository(folder / "shop", SHOP).root, {size: [] for size in sizes}
    for size in sizes:
        grow(folder / str(size), root, size)
    for size in sizes * rounds:
        os.environ["LODEMAP_HOME"] = str(folder / str(size))
        seconds[size].append(timed(root, "project", "list")[0]["cpu_seconds"])
    return {size: statistics.median(each) for size, each in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 300_000, 1_000_000])
    parser.add_argument("--start-up", action="store_true", help="of the shortest log and the longest")
    options = parser.parse_args()
    sizes = sorted(options.sizes)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LODEMAP_HOME": f"{folder}/home", "LODEMAP_RESIDENT": "0"}
        if options.start_up:
            print(json.dumps(start_ups(Path(folder), [sizes[0], sizes[-1]])))
        else:
            for row in measure(Path(folder), sizes):
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
