"""The one runner: it catches a project's projections up with the log, and rebuilds them when it must."""

import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct

from lodemap.domain.errors import LodemapError, LogDamaged, LogTooNew, ProjectionDamaged
from lodemap.domain.log import Head, LogReader
from lodemap.domain.progress import Reporter, Silent
from lodemap.projections.folder import (
    Label,
    SetAside,
    Stamps,
    read_label,
    remove_label,
    seal,
    stamps,
    touch_label,
    unseal,
    write_label,
)
from lodemap.projections.projection import Embed, P, Projection

T = TypeVar("T")

_EVENTS_PER_COMMIT = 20_000


class _OpenProjection(Struct):
    projection: Projection
    label: Label
    head: Head
    stamps: Stamps | None = None
    """Of its files after the last answer that used it; None during one."""


class _Unappliable(Exception):
    def __init__(self, problem: SetAside) -> None:
        self.problem = problem


class _CheckpointTooLate(ProjectionDamaged):
    """It is sound, but of a later moment than the one that is asked about."""


class _Caller(threading.local):
    reporter: Reporter = Silent()
    strict = False


class Runner:
    """Owns `folder`, in which each projection of one project has a folder of its name. Threads take turns."""

    def __init__(self, log: LogReader, project: str, folder: Path, *, until: Head | None = None) -> None:
        self._caller = _Caller()
        self._turn = threading.RLock()
        self._log = log
        self._project = project
        self.folder = folder
        self.until = until
        """Where it stops reading the log, if not at the end."""
        self.moment: datetime | None = None
        """The time for which it answers, if not now."""
        self.head_start: Callable[[Runner], None] = lambda _: None
        """Set by whoever can build in another process. Those who will need every large projection call it."""
        self.on_use: Callable[[], None] = lambda: None
        """Called at the start of each answer."""
        self.embed: Embed = lambda _model, _texts: None
        self.rebuilding = threading.Lock()
        """Held by whoever builds aside."""
        self._open: dict[type[Projection], _OpenProjection] = {}
        self._target: Head | None = None
        self._running: list[Label] = []
        self._handed_out: set[type[Projection]] = set()
        self._first_use = False
        self._remembered: dict[object, tuple[Head, Any]] = {}

    @property
    def reporter(self) -> Reporter:
        """The calling thread's."""
        return self._caller.reporter

    @reporter.setter
    def reporter(self, reporter: Reporter) -> None:
        self._caller.reporter = reporter

    @property
    def strict(self) -> bool:
        """Whether the calling thread stops at an event that cannot be applied, or sets it aside."""
        return self._caller.strict

    @strict.setter
    def strict(self, strict: bool) -> None:
        self._caller.strict = strict

    def answer(self, query: Callable[["Runner"], T], *, first_use: bool = False) -> T:
        """Run a query against one position of the log. Damage that it meets is mended, and it runs again.

        On `first_use` a missing projection is no news, and is built without a notice.
        """
        with self._turn:
            return self._answer(query, first_use)

    def _answer(self, query: Callable[["Runner"], T], first_use: bool) -> T:
        if self._target is not None:
            return query(self)
        self._target = self.until or self._log.head(self._project)
        self._handed_out, self._first_use = set(), first_use
        try:
            self.on_use()
            self._close_those_ahead()
            try:
                return query(self)
            except ProjectionDamaged as damage:
                # The error does not say whose files it came from, so all that were in use go.
                self.reporter.notice(f"A projection is damaged ({damage.message}); rebuilding from the log.")
                for kind in list(self._handed_out):
                    self.discard(kind)
                return query(self)
        finally:
            self._target = None
            for kind, opened in self._open.items():
                if opened.stamps is None:
                    opened.stamps = stamps(opened.projection.folder, kind.WATCHED)

    def remembered(self, kind: type[P], query: Callable[[P], T]) -> T:
        """What a method says of one projection. It waits for no turn until one of its events has come."""
        if not self.until and (known := self._remembered.get(query)):
            head, names = self._log.head(self._project), [event.NAME for event in kind.EVENTS]
            news = self._log.read(
                after=known[0].position, until=head.position, project=self._project, names=names
            )
            if head.position >= known[0].position and next(news, None) is None:
                self._remembered[query] = head, known[1]
                return cast(T, known[1])
        found = self.answer(lambda _: (self.head(), query(self.get(kind))), first_use=True)
        self._remembered[query] = found
        return found[1]

    def head(self) -> Head:
        """The position that the present answer is for."""
        assert self._target is not None
        return self._target

    def beside(self, name: str) -> "Runner":
        """A runner of the same project with a folder of its own, which reports as this thread does."""
        other = Runner(self._log, self._project, self.folder / name)
        other.reporter, other.strict, other.head_start = self.reporter, self.strict, self.head_start
        other.embed = self.embed
        return other

    def get(self, kind: type[P]) -> P:
        """The projection, caught up. Call it inside `answer`, and do not keep it."""
        return self.answer(lambda _: self._get(kind))

    def _get(self, kind: type[P]) -> P:
        self._handed_out.add(kind)
        opened = self._open.get(kind)
        if opened and opened.stamps is not None:
            if _is_untouched(opened):
                opened.stamps = None
            else:
                self.discard(kind)
                opened = None
        if opened is None or opened.head != self._target:
            opened = opened or self._open_or_build(kind)
            # While it catches up it is off the list, so that an error leaves nothing half applied in use.
            self._open.pop(kind, None)
            self._open[kind] = self._catch_up(kind, opened)
        return cast(P, self._open[kind].projection)

    def adopt(self, kind: type[Projection], built: Path) -> None:
        """Take over a folder that another runner built. It is checked like an interrupted rebuild."""
        with self._turn:
            aside = self.folder / f"{kind.NAME}.new"
            shutil.rmtree(aside, ignore_errors=True)
            built.rename(aside)

    def discard(self, kind: type[Projection], *, quietly: bool = False) -> None:
        """It is built again when next asked for: with a notice, unless it goes `quietly`."""
        with self._turn:
            if opened := self._open.pop(kind, None):
                _close_quietly(opened.projection)
            # The label first: a folder that a crash leaves half deleted must not look whole.
            remove_label(self.folder / kind.NAME)
            shutil.rmtree(self.folder / kind.NAME, ignore_errors=True)
            if quietly:
                (self.folder / f"{kind.NAME}.built").unlink(missing_ok=True)

    def label(self, kind: type[Projection]) -> Label | None:
        """None for a projection that is not built, or was built by another version."""
        label = read_label(self.folder / kind.NAME)
        return label if label and label.version == kind.VERSION else None

    def is_built(self, kind: type[Projection]) -> bool:
        return kind in self._open or self.label(kind) is not None

    def release_memory(self) -> None:
        if self._turn.acquire(blocking=False):
            try:
                for opened in self._open.values():
                    opened.projection.release_memory()
            finally:
                self._turn.release()

    def payload(self, digest: str) -> bytes | None:
        try:
            return self._log.payload(digest)
        except LogDamaged as damage:
            if self.strict:
                raise
            problem = SetAside(0, damage.message)
            if self._running and problem not in self._running[-1].set_aside:
                self._running[-1].set_aside.append(problem)
            self.reporter.notice(f"{damage.message} Going on without it; run `lodemap log verify`.")
            return None

    def close(self, *, wait: bool = True) -> bool:
        """Without `wait`, it stays open if an answer is under way, and False is returned."""
        if not self._turn.acquire(blocking=wait):
            return False
        try:
            if not wait and self._target is not None:
                return False
            for kind in list(self._open):
                self._close(kind)
            return True
        finally:
            self._turn.release()

    def _close(self, kind: type[Projection]) -> None:
        if not (opened := self._open.get(kind)):
            return
        if not _is_untouched(opened):
            self.discard(kind)
            return
        _close_quietly(self._open.pop(kind).projection)
        with suppress(OSError):
            seal(opened.projection.folder, kind.WATCHED)

    def _close_those_ahead(self) -> None:
        if any(opened.head.position > self.head().position for opened in self._open.values()):
            self.close()

    def _has_run_ahead(self, kind: type[Projection], head: Head) -> bool:
        """Whether it has applied an event that lies beyond `until`."""
        target, names = self.head().position, [event.NAME for event in kind.EVENTS]
        between = self._log.read(after=target, until=head.position, project=self._project, names=names)
        return head.position > target and next(between, None) is not None

    def _open_or_build(self, kind: type[Projection]) -> _OpenProjection:
        folder = self.folder / kind.NAME
        try:
            if folder.exists():
                return self._open_folder(kind, folder)
            if (self.folder / f"{kind.NAME}.built").exists():
                self.reporter.notice(f"Building the {kind.NAME} projection from the log.")
            elif not self._first_use and not self.folder.exists():
                self.reporter.notice("Building the projections from the log.")
        except _CheckpointTooLate:
            pass
        except ProjectionDamaged as damage:
            self.reporter.notice(f"Rebuilding the {kind.NAME} projection from the log: {damage.message}.")
        self._build(kind)
        return self._open[kind]

    def _open_folder(self, kind: type[Projection], folder: Path) -> _OpenProjection:
        label = read_label(folder)
        if label is None:
            raise ProjectionDamaged("its label is unreadable")
        if label.version != kind.VERSION:
            raise ProjectionDamaged("another version of Lodemap built it")
        if not unseal(folder, kind.WATCHED):
            raise ProjectionDamaged("its files are not as they were written")
        projection = kind(folder, self)
        try:
            head = projection.checkpoint()
            if self._log.hash_at(head.position) != head.hash:
                raise ProjectionDamaged("it was built from another log")
            if self._has_run_ahead(kind, head):
                raise _CheckpointTooLate("it is of a later moment")
        except BaseException:
            _close_quietly(projection)
            raise
        touch_label(folder)  # Opening may have taken in a write-ahead file.
        return _OpenProjection(projection, label, head)

    def _build(self, kind: type[Projection]) -> None:
        aside, live = self.folder / f"{kind.NAME}.new", self.folder / kind.NAME
        try:
            opened = self._open_folder(kind, aside)  # An interrupted rebuild resumes.
        except ProjectionDamaged:
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir(parents=True)
            opened = _OpenProjection(kind(aside, self), Label(kind.VERSION), Head())
            write_label(aside, opened.label)
        self._catch_up(kind, opened).projection.close()
        touch_label(aside)
        self.discard(kind)
        aside.rename(live)
        # Tells a projection that went missing, which is news, from one that was never asked for.
        (self.folder / f"{kind.NAME}.built").touch()
        self._open[kind] = self._open_folder(kind, live)

    def _catch_up(self, kind: type[Projection], opened: _OpenProjection) -> _OpenProjection:
        while opened.head != self._target:
            self._running.append(opened.label)
            try:
                self._apply_batch(kind, opened)
            except _Unappliable as failure:
                _close_quietly(opened.projection)
                self._set_aside(kind, opened, failure.problem)
                opened = self._open_folder(kind, opened.projection.folder)
            except BaseException:
                _close_quietly(opened.projection)
                raise
            finally:
                self._running.pop()
        return opened

    def _apply_batch(self, kind: type[Projection], opened: _OpenProjection) -> None:
        head = self.head()
        skipped = {problem.position for problem in opened.label.set_aside}
        events = self._log.read(
            after=opened.head.position,
            until=head.position,
            project=self._project,
            names=[event.NAME for event in kind.EVENTS],
        )
        for count, recorded in enumerate(events, 1):
            if recorded.position in skipped:
                continue
            try:
                opened.projection.apply(recorded)
            except (ProjectionDamaged, LogTooNew, OSError, MemoryError):
                raise
            except Exception as error:
                reason = f"{recorded.event.NAME}: {error}"
                raise _Unappliable(SetAside(recorded.position, reason)) from error
            if count >= _EVENTS_PER_COMMIT:
                head = Head(recorded.position, recorded.hash)
                break
        opened.projection.commit(head)
        self.reporter.progress(f"Replaying {kind.NAME}", head.position, self.head().position)
        opened.head = head
        opened.label.position = head.position
        write_label(opened.projection.folder, opened.label)

    def _set_aside(self, kind: type[Projection], opened: _OpenProjection, problem: SetAside) -> None:
        message = f"The {kind.NAME} projection cannot apply event {problem.position} ({problem.reason})."
        if self.strict:
            raise LodemapError(
                message, "Run `lodemap log verify`, or replay without --strict to pass it over."
            )
        self.reporter.notice(f"{message} It is set aside.")
        opened.label.set_aside.append(problem)
        write_label(opened.projection.folder, opened.label)


def _is_untouched(opened: _OpenProjection) -> bool:
    projection = opened.projection
    return opened.stamps is None or opened.stamps == stamps(projection.folder, projection.WATCHED)


def _close_quietly(projection: Projection) -> None:
    with suppress(ProjectionDamaged):
        projection.close()
    touch_label(projection.folder)
