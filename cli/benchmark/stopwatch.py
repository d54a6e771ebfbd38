"""Times whole processes, and watches their memory."""

import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil

from lodemap.domain.errors import LodemapError


class Stopwatch:
    def __init__(self, folder: Path, environment: Mapping[str, str], runs: int) -> None:
        self.folder = folder
        self.environment = environment
        self._runs = runs

    def run(
        self, command: Sequence[str], allowed: Sequence[int] = (0,), stdin: bytes = b""
    ) -> tuple[float, str]:
        """The seconds that one run takes, and what it prints."""
        started = perf_counter()
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, input=stdin, capture_output=True
        )
        seconds = perf_counter() - started
        if done.returncode not in allowed:
            reason = done.stderr.decode(errors="replace").strip()[-500:]
            raise LodemapError(
                f"`{' '.join(command)[:200]}` failed: {reason}", "Check that it runs by itself."
            )
        return seconds, done.stdout.decode(errors="replace")

    def typical(
        self,
        command: Sequence[str],
        before: Callable[[], object] = lambda: None,
        allowed: Sequence[int] = (0,),
    ) -> float:
        """The median of several runs, after one that is not counted."""
        times = []
        for _ in range(self._runs + 1):
            before()
            times.append(self.run(command, allowed)[0])
        return median(times[1:])


def megabytes(pid: int) -> float:
    """The resident memory of a process and all its descendants."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total / 1e6


@contextmanager
def sampling(measure: Callable[[], float]) -> Iterator[list[float]]:
    """A list that fills with a measurement four times a second while the block runs."""
    samples: list[float] = []
    over = threading.Event()

    def sample() -> None:
        while not over.wait(0.25):
            samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()
        samples.append(measure())
