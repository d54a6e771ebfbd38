"""Processes that answer a busy project's costly reads side by side, each from projections of its own.

Threads could not: ranking holds the interpreter's lock, and fills caches as it goes. A reader only saves
time. Whatever it cannot answer, the resident does.
"""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from msgspec import Struct

from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout
from lodemap.ingest.settings import read_settings

FOLDER = "readers"
"""Within a project's projections."""
_BUSY = 4
"""So many costly reads at once make a project worth a reader's memory."""
_USUAL_MOST = 4
_SPARE_SECONDS = 30
"""A reader that was idle for so long gives way to one for a busy project."""
_PAUSE_SECONDS = 60
"""After a reader has failed, none is started for so long."""


class Read(Struct, frozen=True):
    operation: str
    arguments: Mapping[str, Any]
    checkout: Checkout


class ReadResult(Struct, frozen=True):
    answer: object
    """Or the error that the caller is to get."""
    notices: list[str]


class _Reader:
    def __init__(self, home: Path, project: str) -> None:
        self.project = project
        self.folder = home / "projections" / project / FOLDER / uuid.uuid4().hex[:8]
        self.warm: set[str] = set()
        """The operations whose projections it has built."""
        self.is_warming = self.is_busy = False
        self.used = monotonic()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lodemap.cli.calls.reader", home, project, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def ask(self, read: Read) -> ReadResult | None:
        """None if it has ended."""
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        with suppress(OSError, ValueError, EOFError, pickle.PickleError):
            questions.write(pickle.dumps(read))
            questions.flush()
            result: ReadResult = pickle.load(answers)
            return result
        return None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                stream.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class Readers:
    """Safe to share between threads."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._changed = threading.Condition()
        self._readers: list[_Reader] = []
        self._asking = Counter[str]()
        self._paused_until = 0.0
        self.answered = 0

    def __len__(self) -> int:
        return len(self._readers)

    def answer(
        self, read: Read, reporter: Reporter, take_in: Callable[[], None], otherwise: Callable[[], object]
    ) -> object:
        """By a reader, after `take_in`, if the project has one that is ready; and else by `otherwise`."""
        project, result = read.checkout.project, None
        with self._changed:
            self._asking[project] += 1
            has_reader = any(each.project == project for each in self._readers)
            if not has_reader and self._asking[project] >= _BUSY:
                self._warm_another(read)
        try:
            if has_reader:
                take_in()
            reader = self._take(read) if has_reader else None
            if reader is None or (result := self._ask(reader, read)) is None:
                return otherwise()
        finally:
            with self._changed:
                self._asking[project] -= 1
                self.answered += bool(result)
        for notice in result.notices:
            reporter.notice(notice)
        if isinstance(result.answer, LodemapError):
            raise result.answer
        return result.answer

    def stop(self, project: str | None = None, idle_seconds: float = 0) -> None:
        """Those of a project, or all. Their projections go with them."""
        with self._changed:
            for each in list(self._readers):
                is_idle = not each.is_busy and monotonic() - each.used > idle_seconds
                if project in (None, each.project) and (is_idle or not idle_seconds):
                    self._remove(each)

    def _take(self, read: Read) -> _Reader | None:
        project = read.checkout.project
        with self._changed:
            if self._asking[project] >= _BUSY:
                self._warm_another(read)
            while ready := [r for r in self._readers if r.project == project and read.operation in r.warm]:
                if free := next((each for each in ready if not each.is_busy), None):
                    free.is_busy = True
                    return free
                if all(each.is_warming for each in ready):
                    break
                self._changed.wait()
            return None

    def _warm_another(self, read: Read) -> None:
        """One at a time answers this read in the background, and for nobody."""
        project = read.checkout.project
        own = [each for each in self._readers if each.project == project]
        if any(each.is_warming for each in own) or monotonic() < self._paused_until:
            return
        cold = [each for each in own if read.operation not in each.warm]
        reader = next((each for each in cold if not each.is_busy), None) if cold else self._start(project)
        if reader:
            reader.is_warming = reader.is_busy = True
            threading.Thread(target=self._ask, args=(reader, read), daemon=True).start()

    def _start(self, project: str) -> _Reader | None:
        try:
            if len(self._readers) >= (most := self._most()):
                self.stop(idle_seconds=_SPARE_SECONDS)
            if len(self._readers) >= most:
                return None
            if not any(each.project == project for each in self._readers):
                # What a crash left.
                shutil.rmtree(self._home / "projections" / project / FOLDER, ignore_errors=True)
            self._readers.append(_Reader(self._home, project))
        except (LodemapError, OSError):
            self._paused_until = monotonic() + _PAUSE_SECONDS
            return None
        return self._readers[-1]

    def _most(self) -> int:
        if (wanted := read_settings(self._home).server.readers) is not None:
            return wanted
        cores = os.cpu_count() or 1
        return min(cores, _USUAL_MOST) if cores > 1 else 0

    def _ask(self, reader: _Reader, read: Read) -> ReadResult | None:
        result = reader.ask(read)
        with self._changed:
            was_warming, reader.used = reader.is_warming, monotonic()
            reader.is_warming = reader.is_busy = False
            if result and not isinstance(result.answer, LodemapError):
                reader.warm.add(read.operation)
            elif not result and reader in self._readers:
                self._paused_until = monotonic() + _PAUSE_SECONDS
                self._remove(reader)
            # Waiters for other projects and operations share the condition.
            is_alike = all((r.project, r.warm) == (reader.project, reader.warm) for r in self._readers)
            self._changed.notify(1 if is_alike and not was_warming else sys.maxsize)
        return result

    def _remove(self, reader: _Reader) -> None:
        self._readers.remove(reader)
        reader.stop()
        self._changed.notify_all()
