"""Lives through a random history, with crashes, and compares caught-up answers with rebuilt ones.

    python -m tests.benchmarks.simulation --seeds 1000

A seed has several lives. Each is a process that holds the application open, as the resident does, and all but
the last are killed, mostly within a command, just as it is about to open, rename or remove a file.
"""

import argparse
import io
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.cli.calls.dispatch import answer
from lodemap.cli.terminal.call import Call, local_request
from lodemap.cli.terminal.console import Terminal
from lodemap.cli.terminal.groups import every_command
from lodemap.cli.terminal.program import run
from lodemap.projections.ranking.dictionary import meanings, simplified
from tests.hooks import Agent
from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.shop import SHOP

LIVES = 3
STEPS = 10
WORDS = ["order", "refund", "money", "session", "invoice", "tax", "订单", "退款"]
FATAL_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "sqlite3.connect"}


class Life:
    def __init__(self, folder, dice):
        self.shop = Repository(folder / "shop", git=False)
        self.dice = dice
        self.home = folder / "home"
        self.app = Application(self.home)
        self.fuse = None
        self.inside = False

    def arm(self, fuse):
        def burn(event, _):
            if self.inside and event in FATAL_EVENTS:
                self.fuse -= 1
                if self.fuse <= 0:
                    os.kill(os.getpid(), signal.SIGKILL)

        self.fuse = fuse
        sys.addaudithook(burn)

    def send(self, message, folder, *_):
        self.inside = True
        reply = answer(message, Request(self.app, Path(folder)))
        self.inside = False
        assert "damaged" not in reply and "set aside" not in reply, reply
        return reply

    def capture(self, arguments, folder):
        out, err = io.StringIO(), io.StringIO()
        terminal = Terminal(Path(folder), os.environ, io.StringIO(), out, err)
        self.inside = True
        with redirect_stdout(out):
            status = run(list(map(str, arguments)), Call(terminal, local_request(terminal, lambda: self.app)))
        self.inside = False
        assert "damaged" not in err.getvalue() and "set aside" not in err.getvalue(), err.getvalue()
        return status, out.getvalue(), err.getvalue()

    def ask(self, *arguments):
        status, out, err = self.capture([*arguments, "--json"], self.shop.root)
        return json.loads(out) if out else {"status": status, "error": err.splitlines()[-2:]}

    def words(self):
        return " ".join(self.dice.sample(WORDS, 3))

    def file(self):
        return self.dice.choice(sorted(p.relative_to(self.shop.root) for p in self.shop.root.rglob("*.py")))

    def pick(self, answer, key):
        return self.dice.choice([each["id"] for each in answer.get(key, ())] or ["none"])

    def edit(self):
        file, other, name = self.shop.root / self.file(), self.file(), self.dice.choice(WORDS[:6])
        lines = file.read_text().splitlines(keepends=True)
        added = f"from shop.{other.stem} import to_cents\n"
        added += f"def {name}():\n    # {self.words()}\n    return to_cents(1)\n"
        at = self.dice.randint(0, len(lines))
        lines[at : at + self.dice.choice([0, 0, 3])] = [added]
        file.write_text("".join(lines))

    def add_or_remove(self):
        if self.dice.random() < 0.4 and len(list(self.shop.root.rglob("*.py"))) > 4:
            (self.shop.root / self.file()).unlink()
        else:
            self.shop.write(
                f"--- src/shop/{self.dice.choice(WORDS)}.py\nimport shop.orders\nWHY = {self.words()!r}\n"
            )

    def rename(self):
        old = self.shop.root / self.file()
        new = (
            self.shop.root / "src/shop" / self.dice.choice(["", "billing"]) / f"{self.dice.choice(WORDS)}.py"
        )
        new.parent.mkdir(parents=True, exist_ok=True)
        old.rename(new)

    def commit(self):
        self.shop.commit(f"Mend {self.words()}")

    def switch(self):
        self.commit()
        branch = self.dice.choice(["main", "one", "two"])
        self.shop.git("switch", "-q", *([] if self.shop.git("branch", "--list", branch) else ["-c"]), branch)

    def task(self):
        agent = Agent(self.shop.root, self.dice.choice("ab"))
        with patch("lodemap.cli.hooks.hook.send", self.send):
            rule = f"never edit {self.file()}"
            agent.prompt(self.dice.choice([f"fix the {self.words()}"] * 3 + ["no, revert that", rule]))
            if self.dice.random() < 0.5:
                self.dice.choice([self.edit, self.revert])()
            agent.tool("Read", self.file())
            agent.tool("Edit", self.file())
            agent.shell("pytest", ok=self.dice.random() < 0.5)
            if self.dice.random() < 0.7:
                agent.stop(self.words())

    def revert(self):
        self.shop.git("checkout", "-q", "--", ".")

    def rule(self):
        if self.dice.random() < 0.7:
            self.ask("rule", "add", f"Always check the {self.words()} in {self.file()}")
        else:
            self.ask("rule", "remove", self.pick(self.ask("rule", "list"), "rules"))

    def signal(self):
        kind, line = (
            self.dice.choice(["DANGER", "TODO", "SAFE", "INSIGHT"]),
            self.dice.choice(["", ":1", ":4"]),
        )
        if self.dice.random() < 0.75:
            self.ask("secrete", f"{self.file()}{line}", self.words(), "--type", kind)
        else:
            self.ask("cleanse", self.pick(self.ask("sniff"), "signals"))

    def decide(self):
        one, other = (self.pick(self.ask("concept", "list"), "concepts") for _ in range(2))
        name = self.words()
        corrections = [
            ("add", "create", name, self.file()),
            ("add", "rename", one, name),
            ("add", "merge", one, other),
            ("add", "map", one, self.file()),
            ("remove", self.pick(self.ask("correction", "list"), "corrections")),
        ]
        self.ask("correction", *self.dice.choice(corrections))

    def document(self):
        path = f"docs/{self.dice.choice(WORDS[:3])}.md"
        self.shop.write(f"--- {path}\n# {self.words()}\nSee {self.file()} for {self.words()}.\n")
        self.ask("document", "add", path, "--replace")

    def erase(self):
        document = self.pick(self.ask("document", "list"), "documents")
        erasures = [
            ("document", "delete", document, "--force"),
            ("forget", "--yes", "--document", document),
            ("forget", "--yes", "--signal", self.pick(self.ask("sniff"), "signals")),
            ("forget", "--yes", "--task", self.pick(self.ask("history"), "tasks")),
            ("forget", "--yes", "--path", self.file()),
        ]
        self.ask(*self.dice.choice(erasures))

    def query(self):
        self.ask(*self.dice.choice(self.questions(self.words(), self.file())))

    def step(self):
        steps = [self.edit, self.add_or_remove, self.rename, self.commit, self.switch, self.task]
        steps += [self.rule, self.signal, self.decide, self.document, self.erase]
        self.dice.choice([*steps, self.edit])()
        if self.dice.random() < 0.6:
            self.query()

    def questions(self, words, file):
        return [
            ("context", words),
            ("impact", file),
            ("sniff",),
            ("history", file),
            ("recall", words),
            ("concept", "list"),
            ("rule", "list"),
            ("task", "threads"),
        ]

    def answers(self, words, file):
        return [_timeless(self.ask(*question)) for question in self.questions(words, file)]

    def compare(self):
        asked = self.words(), self.file()
        caught_up = self.answers(*asked)
        assert (verified := self.ask("replay", "--verify"))["ok"], verified
        assert self.ask("log", "verify")["ok"]
        self.app.close()
        shutil.rmtree(self.home / "projections")
        self.app = Application(self.home)
        for before, after in zip(caught_up, self.answers(*asked), strict=True):
            assert before == after, f"{before}\n{after}"
        self.app.close()


def _timeless(value):
    """Signals fade between two answers, and that moves scores in their last places."""
    if isinstance(value, dict):
        return {key: _timeless(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_timeless, value))
    return _About(value) if isinstance(value, float) else value


class _About(float):
    def __eq__(self, other):
        return abs(self - other) < 2e-3


def _live(folder, seed, number):
    life = Life(folder, random.Random(f"{seed} {number}"))
    if number < LIVES:
        life.arm(life.dice.randint(1, 500))
    for _ in range(STEPS):
        life.step()
    if number < LIVES:
        os._exit(0)
    life.compare()


def simulate(seed):
    """Whether the answers agreed, and how many lives ended within a command."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder, killed = Path(name).resolve(), 0
        os.environ.update(GIT_ENVIRONMENT, LODEMAP_HOME=str(folder / "home"), LODEMAP_RESIDENT="0")
        Repository(folder / "shop", SHOP)
        for number in range(1, LIVES + 1):
            if not (child := os.fork()):
                os.setsid()
                try:
                    _live(folder, seed, number)
                except BaseException:
                    traceback.print_exc()
                    os._exit(1)
                os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            if status != 0 and (status != -signal.SIGKILL or number == LIVES):
                return False, killed
            killed += status != 0
        return True, killed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    given = parser.parse_args()
    every_command()
    import_module("kuzu")
    import_module("rjieba").cut("订单")
    meanings(simplified("訂單"))  # The dictionaries are loaded once, for all lives.
    failed, kills = [], 0
    for seed in range(given.first, given.first + given.seeds):
        agreed, killed = simulate(seed)
        kills += killed
        if not agreed:
            failed.append(seed)
            print(f"Seed {seed} failed.", file=sys.stderr, flush=True)
    print(json.dumps({"seeds": given.seeds, "kills_within_a_command": kills, "failed": failed}))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
