"""Damages every file under `projections/` in turn, in each way, and compares the next answers.

    python -m tests.benchmarks.damage [--resident running|stopped|killed] [--share 0.1]

The questions run in a real resident, which runs on through each damage, or is stopped or killed before it.
"""

import argparse
import io
import json
import os
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from lodemap.cli.home import home_folder
from lodemap.cli.resident import client
from lodemap.cli.terminal.program import run_alone
from tests.commands import lodemap_process
from tests.hooks import Agent
from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.residents import end_resident, resident_pid
from tests.shop import SHOP

QUESTIONS = [
    ["context", "refund the money of an order"],
    ["impact", "src/shop/money.py"],
    ["query", "--cypher", "MATCH (f:File) RETURN f.path ORDER BY f.path"],
    ["sniff"],
    ["history", "src/shop/orders.py"],
    ["recall", "how long does a refund take"],
    ["concept", "list"],
]


def overwrite(file, dice, share):
    size = file.stat().st_size
    length = max(1, int(size * share))
    with file.open("r+b") as stream:
        stream.seek(dice.randint(0, max(0, size - length)))
        stream.write(dice.randbytes(length))


DAMAGES = {
    "deleted": lambda file, dice: file.unlink(),
    "emptied": lambda file, dice: os.truncate(file, 0),
    "halved": lambda file, dice: os.truncate(file, file.stat().st_size // 2),
    "overwritten": lambda file, dice: overwrite(file, dice, 1),
    "partly overwritten": lambda file, dice: overwrite(file, dice, 0.05),
}


def furnish(root):
    Repository(root, SHOP)
    for command in (
        ["secrete", "src/shop/orders.py", "Billing relies on this", "--type", "DANGER", "--decay", "0"],
        ["document", "add", "docs/refunds.md"],
        ["correction", "add", "create", "Billing", "src/shop/orders.py"],
    ):
        assert (done := lodemap_process(root, *command)).status == 0, done.stderr
    Agent(root, real=True).do("the total price of an order is wrong", "src/shop/orders.py")


def answers(root):
    """As the command line does, it asks again once if the resident dies."""
    found = []
    for question in QUESTIONS:
        try:
            streams = io.StringIO(), io.StringIO(), io.StringIO()
            status = (partial(client.run, home_folder()) if client.wanted() else run_alone)(
                [*question, "--json"], str(root), streams
            )
            found.append((status, streams[1].getvalue()))
        except Exception:
            done = lodemap_process(root, *question, "--json")
            found.append((done.status, done.stdout))
    return found


def trial(root, home, *, resident, share, seed=0):
    furnish(root)
    dice, expected, tried, failed = random.Random(seed), answers(root), 0, []
    assert all(status == 0 for status, _ in expected), expected

    def settle():
        if resident == "stopped":
            lodemap_process(root, "resident", "stop")
        elif resident == "killed":
            end_resident(home)

    settle()
    files = sorted(file for file in (home / "projections").rglob("*") if file.is_file())
    cases = [(file, how) for file in files for how in DAMAGES]
    deaths = 0
    for file, how in dice.sample(cases, max(1, int(len(cases) * share))):
        if not file.exists():
            continue
        DAMAGES[how](file, dice)
        before = resident_pid(home)
        tried += 1
        if answers(root) != expected:
            failed.append(f"{file.relative_to(home)} {how}")
            print(failed[-1], file=sys.stderr, flush=True)
        deaths += bool(before) and before != resident_pid(home)
        settle()
    return {"files": len(files), "damages": tried, "resident_died": deaths, "failed": failed}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resident", choices=["running", "stopped", "killed"], default="running")
    parser.add_argument("--share", type=float, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.update(GIT_ENVIRONMENT, LODEMAP_HOME=str(folder / "home"), LODEMAP_RESIDENT="1")
        try:
            found = trial(folder / "shop", folder / "home", resident=given.resident, share=given.share)
        finally:
            end_resident(folder / "home")
    print(json.dumps(found))
    return bool(found["failed"])


if __name__ == "__main__":
    sys.exit(main())
