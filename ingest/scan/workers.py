"""Spreads parsing over worker processes, which start when there is work for them and end when idle."""

import os
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress

import msgspec

from lodemap.domain.errors import LodemapError
from lodemap.ingest.reading import Content, Reading, read_unparsed
from lodemap.ingest.worker import READY, receive, send

PARSE_SECONDS = 20.0
"""The time allowed for one file."""

_IDLE_SECONDS = 120
_MAX_WORKERS = 12
_BATCH_BYTES = 256 * 1024
_BATCH_FILES = 64
# -P keeps the current folder, which may be the project, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "lodemap.ingest.worker")

_Jobs = queue.SimpleQueue[tuple[list[Content], Future[list[Reading]]] | None]
_readings = msgspec.msgpack.Decoder(Reading)


class Workers:
    """Up to one worker a core, and one more for a scan that finds them all busy, so that no project waits
    for another's files. A change that fits one batch uses one. Safe to share between threads.
    """

    def __init__(
        self, count: int | None = None, seconds: float = PARSE_SECONDS, command: Sequence[str] = _COMMAND
    ) -> None:
        self._count = count or min(_cores(), _MAX_WORKERS)
        self._seconds = seconds
        self._command = command
        self._lock = threading.Lock()
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []

    def read(self, files: Iterable[Content | Reading]) -> Iterator[Reading]:
        """A reading of each file, in any order. One that is already read passes through."""
        waiting: set[Future[list[Reading]]] = set()
        jobs: _Jobs = queue.SimpleQueue()
        own: list[_Worker] = []
        batch: list[Content] = []
        size = 0

        def submit(batch: list[Content]) -> None:
            future: Future[list[Reading]] = Future()
            waiting.add(future)
            jobs.put((batch, future))
            if len(own) < min(len(waiting), self._count) and (
                worker := self._acquire_worker(jobs, even_if_full=not own)
            ):
                own.append(worker)

        try:
            for file in files:
                if isinstance(file, Reading):
                    yield file
                    continue
                batch.append(file)
                size += file.size or len(file.data)
                if size >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
                    submit(batch)
                    batch, size = [], 0
                    # Enough is queued to keep the workers busy while the caller writes, and no more.
                    yield from _finished(waiting, leave=6 * self._count)
            if batch:
                submit(batch)
            yield from _finished(waiting, leave=0)
        finally:
            for future in waiting:
                future.cancel()
            for _ in own:
                jobs.put(None)
            self._release_workers(own, are_busy=bool(waiting))

    def close(self) -> None:
        """End every worker now."""
        with self._lock:
            ended, idle, self._all, self._idle = self._all, self._idle, set(), []
        for worker in ended:
            worker.stop()
        for worker in idle:
            worker.thread.join()

    def _acquire_worker(self, jobs: _Jobs, *, even_if_full: bool) -> "_Worker | None":
        with self._lock:
            if not self._idle and len(self._all) >= self._count and not even_if_full:
                return None
            worker = self._idle.pop() if self._idle else _Worker(self._command, self._seconds)
            self._all.add(worker)
            worker.assign(jobs)
            return worker

    def _release_workers(self, workers: list["_Worker"], *, are_busy: bool) -> None:
        for worker in workers:
            with self._lock:
                if worker in self._all and len(self._idle) < self._count and not are_busy:
                    self._idle.append(worker)
                    continue
                self._all.discard(worker)
            worker.stop()
            worker.thread.join()


class _Worker:
    """One process, driven by one thread. Linux ends the process with the very thread that started it."""

    def __init__(self, command: Sequence[str], seconds: float) -> None:
        self._command = command
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = False
        self._assigned: queue.SimpleQueue[_Jobs | None] = queue.SimpleQueue()
        self.assign = self._assigned.put
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self._dismissed = True
        self.assign(None)
        if process := self._process:
            process.kill()

    def _work(self) -> None:
        while jobs := self._next():
            for batch, future in iter(jobs.get, None):
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(self._read(deque(batch)))
                    except Exception as error:
                        self._stop()
                        future.set_exception(error)
        self._stop()

    def _next(self) -> _Jobs | None:
        try:
            return self._assigned.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            self._stop()
            return self._assigned.get()

    def _read(self, left: deque[Content]) -> list[Reading]:
        readings = []
        suspect = None
        while left:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            with suppress(OSError):
                send(process.stdin, msgspec.msgpack.encode(list(left)))
            began = time.monotonic()
            while left and (answer := receive(process.stdout)):
                readings.append(_readings.decode(answer))
                left.popleft()
                began = time.monotonic()
            if not left:
                break
            timed_out = time.monotonic() - began >= 0.9 * self._seconds
            self._stop()
            if timed_out:
                problem = f"its parser did not finish in {self._seconds:g} seconds"
                readings.append(read_unparsed(left.popleft(), problem))
            elif suspect is left[0]:
                readings.append(read_unparsed(left.popleft(), "its parser crashed"))
            else:
                suspect = left[0]  # One death may have come from outside, so the file gets a second try.
        return readings

    def _start(self) -> "subprocess.Popen[bytes]":
        if not self._dismissed:
            self._process = process = subprocess.Popen(
                [*self._command, str(self._seconds)],
                cwd=sys.prefix,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the parent, and must not look like a crash.
            )
            assert process.stdout and process.stderr
            if receive(process.stdout) != READY and not self._dismissed:
                reason = process.stderr.read().decode("utf-8", "replace").strip().rpartition("\n")[2]
                raise LodemapError(f"The parser process cannot start: {reason}", "Reinstall Lodemap.")
            if not self._dismissed:
                return process
        raise LodemapError("The scan was stopped.", "Run it again: it resumes where it was.")

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
            process.wait()


def _finished(waiting: set[Future[list[Reading]]], leave: int) -> Iterator[Reading]:
    while waiting:
        done, _ = wait(waiting, None if len(waiting) > leave else 0, FIRST_COMPLETED)
        if not done:
            return
        for future in done:
            waiting.remove(future)
            yield from future.result()


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
