"""A project's projections as they stood at an earlier moment, kept apart from today's."""

import shutil
import threading
from bisect import bisect_right
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.log import Head, LogReader
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables

T = TypeVar("T")

_STRIDE = 1000


class Past:
    """One moment is kept. A later one catches up from it; an earlier one rebuilds what changed between."""

    def __init__(self, log: LogReader, project: str, folder: Path) -> None:
        self._log = log
        self._project = project
        self._runner = Runner(log, project, folder / "past")
        self._turn = threading.RLock()
        self._erasure: int | None = None
        self._landmarks: list[tuple[datetime, int]] = []
        """Now and then, the latest time up to a position, so that the log is read through only once."""

    def position(self, moment: int | datetime) -> int:
        """The end of the longest start of the project's events in which none is later than the moment."""
        last = self._log.head().position
        if isinstance(moment, int):
            if moment > last:
                raise InvalidInput(
                    f"The log has no event {moment}; its last is {last}.", "`lodemap log show` lists them."
                )
            return moment
        with self._turn:
            known = bisect_right(self._landmarks, moment, key=lambda landmark: landmark[0])
            latest, position = self._landmarks[known - 1] if known else (None, 0)
            for count, recorded in enumerate(self._log.read(after=position, project=self._project), 1):
                if (time := recorded.envelope.time) > moment:
                    break
                latest, position = max(time, latest or time), recorded.position
                if count % _STRIDE == 0 and (not self._landmarks or position > self._landmarks[-1][1]):
                    self._landmarks.append((latest, position))
            return position

    def answer(
        self,
        moment: int | datetime,
        checkout: Checkout,
        reporter: Reporter,
        query: Callable[[Runner, Checkout], T],
    ) -> T:
        position = self.position(moment)
        first = next(self._log.read(project=self._project), None)
        if first is None or position < first.position:
            since = (
                f" It begins at event {first.position}, {first.envelope.time:%Y-%m-%d %H:%M:%S} UTC."
                if first
                else ""
            )
            raise NotFound(f"The log held nothing of {checkout.name} then.{since}", "Name a later moment.")
        (last,) = self._log.read(after=position - 1, until=position)
        with self._turn:
            runner = self._runner
            self._drop_if_erased()
            runner.reporter, runner.until = reporter, Head(position, last.hash)
            runner.moment = moment if isinstance(moment, datetime) else last.envelope.time

            def ask(_: Runner) -> T:
                then = self._checkout_then(checkout)
                self._tell_of_erased(then, position)
                return query(runner, then)

            return runner.answer(ask, first_use=True)

    def close(self, *, wait: bool = True) -> bool:
        return self._runner.close(wait=wait)

    def drop(self) -> None:
        with self._turn:
            self.close()
            shutil.rmtree(self._runner.folder, ignore_errors=True)

    def _drop_if_erased(self) -> None:
        """An erasure reaches into the past too, though it lies beyond the moment's last event."""
        note = self._runner.folder / "last-erasure"
        later = self._log.read(after=self._erasure or 0, names=[PayloadsErased.NAME])
        self._erasure = max((recorded.position for recorded in later), default=self._erasure or 0)
        if not note.is_file() or note.read_bytes() != b"%d" % self._erasure:
            self.drop()
            note.parent.mkdir(parents=True)
            note.write_bytes(b"%d" % self._erasure)

    def _checkout_then(self, checkout: Checkout) -> Checkout:
        """This one if it had been scanned by then, and otherwise the one that was scanned last."""
        known = self._runner.get(Tables).checkouts()
        if checkout.id in known or not known:
            return checkout
        return replace(checkout, id=max(known, key=lambda each: known[each].revision))

    def _tell_of_erased(self, checkout: Checkout, position: int) -> None:
        if not self._erasure or self._erasure <= position:
            return
        texts = {entry.text for entry in self._runner.get(Tables).files(checkout.id).values()}
        erased: set[str] = set()
        for recorded in self._log.read(after=position, names=[PayloadsErased.NAME]):
            if isinstance(recorded.event, PayloadsErased):
                erased |= texts.intersection(recorded.event.digests)
        if gone := sum(self._runner.payload(digest) is None for digest in erased):
            self._runner.reporter.notice(
                f"This reaches back further than the log keeps: the text of {gone:,} of that moment's files "
                "has been dropped since, by `log gc` or `forget`. Only their paths count here."
            )
