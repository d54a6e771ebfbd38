"""Measures Lodemap, its baselines and any peers on one repository, in one run."""

import shlex
import shutil
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from statistics import median

import msgspec
import psutil
from msgspec import Struct

from lodemap.cli.benchmark.parsing import Parsing
from lodemap.cli.benchmark.stopwatch import Stopwatch, megabytes, sampling
from lodemap.cli.resident.wire import ENDPOINT
from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Reporter

_IDLE_SECONDS = 2
_STEPS = 27
_SAMPLED_FILES = 9


class Peer(Struct, frozen=True):
    name: str
    index: str
    query: str
    """A command line in which `{task}` stands for the task."""


class Figure(Struct, frozen=True):
    name: str
    value: float
    unit: str
    baseline: str | None = None
    ratio: float | None = None


class Speed(Struct, frozen=True):
    files: int
    language: str
    """The one whose files the parsing baseline parses."""
    same_after_rebuild: bool | None
    """None if that was not tried."""
    figures: list[Figure]


class _SpeedRun:
    def __init__(self, scratch: Path, environment: Mapping[str, str], task: str, runs: int) -> None:
        self._home, self._task = scratch / "home", task
        settings = {"LODEMAP_HOME": str(self._home), "LODEMAP_RESIDENT": "1"}
        plain = {
            name: value for name, value in environment.items() if not name.startswith(("GIT_", "LODEMAP_"))
        }
        self.watch = Stopwatch(scratch / "clone", plain | settings, runs)
        script = shutil.which("lodemap", path=sysconfig.get_path("scripts"))
        self.lodemap = [script] if script else [sys.executable, "-P", "-m", "lodemap.cli"]
        self._ask = [*self.lodemap, "context", "--", task]
        self._values: dict[str, float] = {}
        self.same_after_rebuild: bool | None = None

    def figure(self, name: str, value: float, unit: str = "s", baseline: str | None = None) -> Figure:
        self._values[name] = value
        ratio = round(value / self._values[baseline], 2) if baseline and self._values.get(baseline) else None
        return Figure(name, round(value, 4), unit, baseline, ratio)

    def baselines(self, parsing: Parsing) -> Iterator[Figure]:
        yield self.figure("parsing alone", parsing.seconds)
        yield self.figure("python -c pass", self.watch.typical([sys.executable, "-c", "pass"]))
        yield self.figure("git status", self.watch.typical(["git", "status", "--porcelain"]))
        if shutil.which("rg", path=self.watch.environment.get("PATH")):
            search = ["rg", "--count", "--fixed-strings", "--", max(self._task.split(), key=len), "."]
            yield self.figure("rg", self.watch.typical(search, allowed=(0, 1)))

    def first_use(self) -> Iterator[Figure]:
        prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "speed", "prompt": self._task}
        given = msgspec.json.encode(prompt | {"cwd": str(self.watch.folder)})
        seconds, reply = self.watch.run([*self.lodemap, "hook", "claude"], stdin=given)
        yield self.figure("first reply to a prompt", seconds)
        yield self.figure("places in that reply", reply.count("  lines: "), "files")
        self.stop()
        shutil.rmtree(self._home)
        with sampling(lambda: megabytes(self._resident()) if self._resident() else 0) as memory:
            seconds, _ = self.watch.run(self._ask)
            waited, _ = self.watch.run([*self.lodemap, "context", "--wait", "--", self._task])
        yield self.figure("first answer", seconds, baseline="parsing alone")
        yield self.figure("first full answer", seconds + waited, baseline="parsing alone")
        yield self.figure("peak memory", max(memory), "MB")
        yield self.figure("warm answer", self.watch.typical(self._ask), baseline="python -c pass")

    def impacts(self, parsing: Parsing) -> Iterator[Figure]:
        """Of the middle line of several source files, spread over the larger half."""
        warm, edited = [], []
        for path in _spread(parsing.files[len(parsing.files) // 2 :]):
            file = self.watch.folder / path
            original = file.read_bytes()
            middle = original.count(b"\n") // 2 + 1
            ask = [*self.lodemap, "impact", "--", f"{path}:{middle}"]
            warm.append(self.watch.typical(ask))
            file.write_bytes(original + b"\n")
            edited.append(self.watch.run(ask)[0])
            file.write_bytes(original)
        yield self.figure("warm impact", median(warm), baseline="python -c pass")
        yield self.figure("slowest warm impact", max(warm), baseline="python -c pass")
        yield self.figure("impact after an edit", median(edited), baseline="python -c pass")

    def idling(self) -> Iterator[Figure]:
        self.watch.run(self._ask)
        time.sleep(_IDLE_SECONDS)
        resident = psutil.Process(self._resident())
        used = sum(resident.cpu_times()[:2])
        time.sleep(_IDLE_SECONDS)
        yield self.figure("idle CPU", 100 * (sum(resident.cpu_times()[:2]) - used) / _IDLE_SECONDS, "%")
        yield self.figure("idle resident", resident.memory_info().rss / 1e6, "MB")

    def changes(self, parsing: Parsing) -> Iterator[Figure]:
        """Edits a source file of middling size, then adds and removes copies of several."""
        file = self.watch.folder / parsing.files[len(parsing.files) // 2]
        original, edits = file.read_bytes(), count(1)
        seconds = self.watch.typical(self._ask, lambda: file.write_bytes(b"\n" * next(edits) + original))
        yield self.figure("answer after an edit", seconds, baseline="git status")
        file.write_bytes(original)
        times = []
        for file in (self.watch.folder / path for path in _spread(parsing.files)):
            copy = file.with_stem(f"{file.stem}_copy")
            copy.write_bytes(b"\n" * next(edits) + file.read_bytes())
            times.append(self.watch.run(self._ask)[0])
            copy.unlink()
            times.append(self.watch.run(self._ask)[0])
        yield self.figure("answer after adding or removing", median(times), baseline="answer after an edit")
        yield self.figure("slowest of those", max(times), baseline="answer after an edit")

    def switching(self) -> Iterator[Figure]:
        self.watch.run(["git", "switch", "--quiet", "--detach", self._last_commits(50)[-1]])
        self._scan()
        self.watch.run(["git", "checkout", "--quiet", "-"])
        yield self.figure("parsed on switching back", self._scan()["parsed"], "files")
        self.watch.run(["git", "worktree", "add", "--quiet", "--detach", "../worktree"])
        yield self.figure(
            "parsed in a second worktree", self._scan("--project=../worktree")["parsed"], "files"
        )
        self.watch.run(["git", "worktree", "remove", "--force", "../worktree"])

    def rebuilding(self) -> Iterator[Figure]:
        ask = [*self.lodemap, "context", "--json", "--limit=50", "--", self._task]
        _, before = self.watch.run(ask)
        seconds, _ = self.watch.run([*self.lodemap, "replay", "--reset"])
        yield self.figure("rebuilding the projections", seconds, baseline="first full answer")
        status = msgspec.json.decode(self.watch.run([*self.lodemap, "status", "--json"])[1])
        yield self.figure("indexed text", status["text_bytes"] / 1e6, "MB")
        yield self._disk("disk")
        shutil.rmtree(self._home / "projections")
        self.same_after_rebuild = self.watch.run(ask)[1] == before

    def ageing(self, commits: int, reporter: Reporter) -> Iterator[Figure]:
        """From an empty home, it asks once at each of the last commits, and then collects."""
        history = self._last_commits(commits + 1)[::-1]
        self.stop()
        shutil.rmtree(self._home)
        for done, commit in enumerate(history, 1):
            self.watch.run(["git", "switch", "--quiet", "--detach", commit])
            self.watch.run(self._ask)
            reporter.progress("Following commits", done, len(history))
        self.watch.run([*self.lodemap, "replay"])
        yield self._disk(f"disk after {len(history) - 1:,} commits")
        self.watch.run([*self.lodemap, "log", "gc", "--keep=0"])
        self.watch.run([*self.lodemap, "replay"])
        yield self._disk("disk after log gc")

    def _disk(self, name: str) -> Figure:
        self.stop()
        size = sum(file.stat().st_size for file in self._home.rglob("*") if file.is_file())
        return self.figure(name, size / 1e6, "MB", "indexed text")

    def peer(self, peer: Peer, reporter: Reporter) -> Iterator[Figure]:
        """One that fails must not cost the figures that are already measured."""
        try:
            yield from self._peer(peer)
        except (LodemapError, OSError, ValueError) as error:
            reporter.notice(f"{peer.name} is left out: {error}")

    def _peer(self, peer: Peer) -> Iterator[Figure]:
        query = [part.replace("{task}", self._task) for part in shlex.split(peer.query)]
        self.stop()
        self.watch.run(["git", "clean", "--quiet", "-dxf"])  # What an earlier peer left in the clone.
        first = self.watch.run(shlex.split(peer.index))[0] + self.watch.run(query)[0]
        yield self.figure(f"{peer.name}: first answer", first, baseline="first answer")
        yield self.figure(f"{peer.name}: warm answer", self.watch.typical(query), baseline="warm answer")

    def stop(self) -> None:
        self.watch.run([*self.lodemap, "resident", "stop"])

    def _last_commits(self, count: int) -> list[str]:
        return self.watch.run(["git", "rev-list", "--first-parent", f"--max-count={count}", "HEAD"])[
            1
        ].split()

    def _scan(self, *flags: str) -> dict[str, int]:
        return dict(msgspec.json.decode(self.watch.run([*self.lodemap, "scan", "--json", *flags])[1]))

    def _resident(self) -> int:
        try:
            return int((self._home / ENDPOINT).read_bytes().split()[-2])
        except OSError:
            return 0


def _spread(files: list[str]) -> list[str]:
    """A few at even steps, from the last."""
    return files[:: -max(1, len(files) // _SAMPLED_FILES)][:_SAMPLED_FILES]


def measure_speed(
    repository: Path,
    task: str,
    peers: Sequence[Peer],
    runs: int,
    environment: Mapping[str, str],
    reporter: Reporter,
    commits: int = 0,
    quick: bool = False,
) -> Speed:
    """Works on a scratch clone of HEAD with a scratch home, so neither the project nor the log changes."""
    with tempfile.TemporaryDirectory(prefix="lodemap-", ignore_cleanup_errors=True) as scratch:
        trial = _SpeedRun(Path(scratch), environment, task, runs)
        trial.watch.folder.mkdir()
        try:
            trial.watch.run(["git", "clone", "--quiet", "--shared", "--", str(repository), "."])
        except LodemapError as error:
            raise LodemapError(error.message, "The speed benchmark needs a Git repository.") from error
        files = trial.watch.run(["git", "ls-files", "-z"])[1].count("\0")
        printed = trial.watch.run([sys.executable, "-P", "-m", "lodemap.cli.benchmark.parsing"])[1]
        parsing = msgspec.json.decode(printed, type=Parsing)
        figures: list[Figure] = []
        stages = [trial.baselines(parsing), trial.first_use(), trial.changes(parsing), trial.impacts(parsing)]
        stages += [trial.idling()] if quick else [trial.idling(), trial.switching(), trial.rebuilding()]
        stages += [trial.ageing(commits, reporter)] if commits else []
        try:
            for stage in (*stages, *(trial.peer(peer, reporter) for peer in peers)):
                for figure in stage:
                    figures.append(figure)
                    reporter.progress("Measuring", len(figures), _STEPS + 2 * (len(peers) + bool(commits)))
        finally:
            trial.stop()
        return Speed(files, parsing.language, trial.same_after_rebuild, figures)
