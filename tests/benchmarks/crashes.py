"""Kills working processes at random points, or fills their disk, and counts events lost or doubled.

    python -m tests.benchmarks.crashes [--kills 1000] [--seed 0]
    unshare -Urm python -m tests.benchmarks.crashes --full-disks 200

A full disk is a small tmpfs, which needs Linux and the private mounts that `unshare` gives.
"""

import argparse
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from itertools import count, islice
from pathlib import Path

import msgspec

from lodemap.cli.app.application import Application
from lodemap.cli.terminal.groups import every_command
from lodemap.cli.terminal.program import run_alone
from lodemap.domain.payloads import Forgotten
from lodemap.domain.rules import RuleAdded, RuleWording
from lodemap.domain.signals import Note, SignalSecreted
from lodemap.domain.tasks import TaskStarted
from lodemap.ingest.hooks.spool import Spool
from tests.homes import holding
from tests.repositories import Repository
from tests.shop import SHOP

TRIALS_PER_HOME = 25
LONGEST_LIFE = 0.5
STEPS = {"task": 6, "hook": 8, "signal": 2, "rule": 2, "scan": 2, "forget": 1, "backup": 1, "gc": 1}


class Refused(Exception):
    """A command said that it failed, so it has acknowledged nothing."""


def command(root, *arguments):
    out = io.StringIO()
    if run_alone([*arguments, "--json"], str(root), (io.StringIO(), out, io.StringIO())):
        raise Refused
    return json.loads(out.getvalue())


def step(kind, word, home, root, say):
    if kind == "task":
        command(root, "task", "start", word)
    elif kind == "hook":
        Spool(str(home)).add(
            {"kind": "prompt", "session": f"claude:{word}", "folder": str(root), "text": word}
        )
    elif kind == "signal":
        command(root, "secrete", "README.md", word, "--type", "TODO")
    elif kind == "rule":
        command(root, "rule", "add", word)
    elif kind == "scan":
        (root / "notes.txt").write_text(os.urandom(20_000).hex(" ", 8))
        return command(root, "scan")
    elif kind == "forget":
        command(root, "task", "start", f"doomed{word}")
        task = next(t["id"] for t in command(root, "task", "list")["tasks"] if t["title"] == f"doomed{word}")
        say("doomed", task, f"doomed{word}")
        command(root, "forget", "--task", task, "--yes")
        return say("forgot", task)
    else:
        return command(root, "log", *(["backup"] if kind == "backup" else ["gc", "--keep", "0"]))
    return say("acknowledged", word)


def work(home, root, trial, steps, pipe):
    """Each command opens the home, works, and closes it, as it does without the resident."""

    def say(*words):
        os.write(pipe, json.dumps(words).encode() + b"\n")

    chance = random.Random(trial)
    for number in islice(count(), steps):
        (kind,) = chance.choices(list(STEPS), list(STEPS.values()))
        say("began", kind)
        try:
            step(kind, f"{kind}-{trial}-{number}.", home, root, say)
        except Refused:
            say("refused", kind)
        except Exception as error:
            is_told = kind == "hook" and isinstance(error, OSError)
            say(*(("refused", kind) if is_told else ("crashed", traceback.format_exc()[-1500:])))


def run_worker(home, root, trial, *, life=None, steps=None):
    """What a new process said before it ended, or was killed with all its children."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.setpgid(0, 0)
            work(home, root, trial, steps, writing)
        finally:
            os._exit(0)
    os.close(writing)
    if life is not None:
        os.setpgid(child, child)
        time.sleep(life)
        os.killpg(child, signal.SIGKILL)
    with open(reading, "rb") as pipe:
        said = [json.loads(line) for line in pipe]
    os.waitpid(child, 0)
    return said


def faults(home, said, scratch):
    """Of a copy, so that the next process meets the home just as the last one left it."""
    shutil.rmtree(scratch, ignore_errors=True)
    shutil.copytree(home, scratch)
    words, forgotten = Counter(), Counter()
    with closing(Application(scratch)) as app:
        app.intake.drain()
        if not (verified := app.log.verify()).ok:
            yield "damaged", verified.problems[0].message
        for recorded in app.log.read():
            if isinstance(event := recorded.event, TaskStarted) and (text := app.log.payload(event.prompt)):
                words[text.decode()] += 1
            elif isinstance(event, SignalSecreted):
                words[msgspec.json.decode(app.log.payload(event.note), type=Note).message] += 1
            elif isinstance(event, RuleAdded):
                words[msgspec.json.decode(app.log.payload(event.wording), type=RuleWording).text] += 1
            elif isinstance(event, Forgotten):
                forgotten.update(event.tasks)
    yield from (("doubled", word) for word, times in (words + forgotten).items() if times > 1)
    for kind, name, *more in said:
        if (kind == "acknowledged" and name not in words) or (kind == "forgot" and name not in forgotten):
            yield "lost", name
        elif kind == "doomed" and (holding(scratch, more[0]) if name in forgotten else more[0] not in words):
            yield ("remembered" if name in forgotten else "lost"), name
        elif kind == "crashed":
            yield "crashed", name


def fill(disk, room):
    with suppress(OSError), (disk / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, max(1, shutil.disk_usage(disk).free - room))


def measure(folder, trials, seed, *, full_disks):
    chance, totals, found = random.Random(seed), Counter(), set()
    root, disk = Repository(folder / "shop", SHOP).root, folder / "disk"
    home = disk / "home"
    os.environ["LODEMAP_HOME"] = str(home)
    for trial in range(trials):
        if trial % TRIALS_PER_HOME == 0:
            shutil.rmtree(home, ignore_errors=True)
            history = []
            home.mkdir(parents=True)
        if full_disks:
            fill(disk, int(2 ** chance.uniform(10, 20.5)))
            said = run_worker(home, root, f"{seed}-{trial}", steps=8)
            (disk / "ballast").unlink(missing_ok=True)
        else:
            said = run_worker(home, root, f"{seed}-{trial}", life=chance.uniform(0, LONGEST_LIFE))
            totals.update(f"killed in {kind}" for _, kind in [e for e in said if e[0] == "began"][-1:])
        history += said
        totals.update("acknowledged" if kind == "forgot" else kind for kind, *_ in said)
        found.update(faults(home, history, folder / "copy"))
    figures = {name: totals[name] for name in sorted({*totals, "refused"} - {"began", "doomed", "crashed"})}
    return {"trials": trials, **figures, "faults": sorted(found)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--full-disks", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    every_command()  # So that a worker's short life goes to work, and not to imports.
    with tempfile.TemporaryDirectory() as folder:
        disk = Path(folder, "disk")
        disk.mkdir()
        if options.full_disks:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "disk", disk], check=True)
        try:
            trials = options.full_disks or options.kills
            result = measure(Path(folder), trials, options.seed, full_disks=bool(options.full_disks))
        finally:
            if options.full_disks:
                subprocess.run(["umount", disk], check=True)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["faults"]))


if __name__ == "__main__":
    main()
