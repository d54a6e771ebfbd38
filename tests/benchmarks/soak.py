"""Four agents in many projects and short-lived worktrees, through one resident with 256 descriptors.

    python -m tests.benchmarks.soak [--projects 40] [--worktrees 200]

For each quarter of the run, it prints the highest memory, descriptors, watches and size of the home.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.commands import lodemap_process
from tests.hooks import Agent, hook_process
from tests.repositories import Repository
from tests.residents import end_resident, resident_pid
from tests.shop import SHOP

ORDERS = "src/shop/orders.py"
MARKED_WRITES = [
    ("Edit", {"file_path": ORDERS, "old_string": "self.shipped", "new_string": "False"}),
    ("Bash", {"command": f"sed -i s/True/1/ {ORDERS}"}),
]
SLOW_CYPHER = "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b RETURN sum(a * b % 7)"


class Soak:
    def __init__(self, folder, projects):
        self.folder, self.home = folder, folder / "home"
        self.faults, self.decisions, self.samples, self.residents = [], [], [], set()
        self.done = 0
        self.repositories = [self.make_project(number) for number in range(projects)]

    def make_project(self, number):
        parts = "".join(
            f"--- src/part{n % 10}/m{n}.py\ndef f{number}_{n}():\n    return {n}\n" for n in range(60)
        )
        repository = Repository(self.folder / f"project{number}", SHOP + parts)
        self.run(
            repository.root, "secrete", f"{ORDERS}#symbol:Order.cancel", "Mind the depot", "--type", "DANGER"
        )
        return repository

    def run(self, folder, *arguments):
        if (outcome := lodemap_process(folder, *arguments)).status:
            self.faults.append(outcome.stderr)

    def work(self, number):
        repository, tree = self.repositories[number % len(self.repositories)], self.folder / f"tree{number}"
        repository.git("worktree", "add", "-q", "--detach", tree)
        agent = Agent(tree, f"session{number}")

        def send(name, **fields):
            done = hook_process("claude", agent.event(name, **fields))
            # A prompt that is answered late is told so, which is no fault.
            if done.stderr and b"late" not in done.stderr:
                self.faults.append(done.stderr.decode())
            return json.loads(done.stdout or "{}").get("hookSpecificOutput", {})

        send("SessionStart")
        send("UserPromptSubmit", prompt=f"sessions expire too early, case {number}")
        (tree / "src/shop/sessions.py").write_text(f"SESSION_SECONDS = {number}\n")
        send("PostToolUse", tool_name="Edit", tool_input={"file_path": "src/shop/sessions.py"})
        for tool, given in MARKED_WRITES:
            self.decisions.append(
                send("PreToolUse", tool_name=tool, tool_input=given).get("permissionDecision")
            )
        self.run(tree, "impact", "to_cents")
        if number % 20 == 10:
            lodemap_process(tree, "query", "--cypher", SLOW_CYPHER)
        send("Stop", last_assistant_message="Done.")
        send("SessionEnd")
        self.run(tree, "context", "refund an order")
        repository.git("worktree", "remove", "--force", tree)
        self.done += 1

    def watch(self, stop):
        while not stop.wait(0.25):
            with suppress(OSError, psutil.Error):
                if pid := resident_pid(self.home):
                    self.residents.add(pid)
                    self.samples.append((self.done, measure(pid, self.home)))


def measure(pid, home):
    watches = 0
    for file in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(OSError):
            watches += file.read_text().count("inotify wd")
    process = psutil.Process(pid)
    return {
        "memory_mb": round(process.memory_info().rss / 1e6),
        "descriptors": process.num_fds(),
        "watches": watches,
        "log_mb": megabytes(home.glob("log.db*")),
        "home_mb": megabytes(Path(folder, name) for folder, _, names in os.walk(home) for name in names),
    }


def megabytes(files):
    size = 0
    for file in files:
        with suppress(OSError):
            size += file.stat().st_size
    return round(size / 1e6, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--projects", type=int, default=40)
    parser.add_argument("--worktrees", type=int, default=200)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(LODEMAP_HOME=f"{folder}/home", LODEMAP_RESIDENT="1")
        stop, started = threading.Event(), time.monotonic()
        try:
            soak = Soak(Path(folder), options.projects)
            with ThreadPoolExecutor(1) as watcher, ThreadPoolExecutor(4) as agents:
                watcher.submit(soak.watch, stop)
                try:
                    list(agents.map(soak.work, range(options.worktrees)))
                finally:
                    stop.set()
            soak.faults += filter(None, [(soak.home / "resident.log").read_text()[-2000:]])
        finally:
            end_resident(f"{folder}/home")
    quarters = [
        [s for done, s in soak.samples if min(3, 4 * done // options.worktrees) == n] for n in range(4)
    ]
    found = {
        "seconds": round(time.monotonic() - started),
        "quarters": [{name: max(s[name] for s in each) for name in each[0]} for each in quarters if each],
        "writes_held": soak.decisions.count("deny"),
        "writes_let_through": len(soak.decisions) - soak.decisions.count("deny"),
        "residents": len(soak.residents),
        "faults": soak.faults,
    }
    print(json.dumps(found, indent=1))
    return int(bool(soak.faults or found["writes_let_through"]))


if __name__ == "__main__":
    sys.exit(main())
