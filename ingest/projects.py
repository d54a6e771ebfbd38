"""Decides which project and checkout a folder belongs to, and keeps the list of them in the log."""

import hashlib
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.events import Event
from lodemap.domain.paths import native, storable
from lodemap.domain.projects import (
    Checkout,
    CheckoutAdded,
    CheckoutRemoved,
    Project,
    ProjectIdentified,
    ProjectRegistered,
    ProjectRemoved,
)
from lodemap.ingest.git import Git, signature
from lodemap.ingest.identity import EDGE, FOLDER, ROOT, folder_marks, repository_marks
from lodemap.ingest.log import AppendCondition, Conflict, EventLog
from lodemap.ingest.project_markers import looks_like_project
from lodemap.ingest.windows_paths import usual_path

_NAMES = tuple(
    kind.NAME
    for kind in (ProjectRegistered, ProjectIdentified, ProjectRemoved, CheckoutAdded, CheckoutRemoved)
)
_Decision = Sequence[tuple[str, Event]]
"""Events, each with the id of its project."""


class NotAProject(InvalidInput):
    """An agent was started in a folder that the user may not want copied into the log."""


class Projects:
    """The projects of a home. Safe to share between threads."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._lock = threading.RLock()
        self._position = 0
        self._names: dict[str, str] = {}
        # Marks outlive removal, so that a project that is added again has its memory back.
        self._marks: dict[str, set[str]] = {}
        self._checkouts: dict[Path, Checkout] = {}
        self._confirmed: dict[str, object] = {}
        self._recognised: dict[Path, tuple[object, str | None]] = {}
        self.on_removed: Callable[[Checkout], None] = lambda _: None
        """Hears of each checkout that goes off the list, however it does."""

    def locate(self, folder: Path, *, deliberate: bool = False, by_agent: bool = False) -> Checkout:
        """The checkout around a folder or file, registered if it is new.

        `deliberate` says that the user asked to add this very folder, so it may be their home folder, or
        lie inside another project without Git. `by_agent` says that an agent merely started there, so a new
        folder must look like a project.
        """
        with self._lock:
            self._catch_up()
            root = self._root_of(folder, deliberate)
            git = Git.of(root)
            state = _repository_state(git)
            checkout = self._checkouts.get(root)
            if checkout and self._confirmed.get(checkout.id, ()) == state:
                return checkout
            if not checkout and not deliberate and _too_wide(root):
                raise InvalidInput(
                    f"{storable(str(root))} holds far more than a project, so it is not scanned unasked.",
                    "Run this inside a project's folder, or name one with --project.",
                )
            known = self._marks.get(checkout.project, set()) if checkout else set()
            marks = repository_marks(git, known) if git else []
            if not marks and known.isdisjoint(fingerprints := folder_marks(root)):
                marks = fingerprints
            is_new = not (git or checkout or self._recognise(None, None, marks))
            if by_agent and is_new and not looks_like_project(root):
                raise NotAProject(
                    f"Lodemap does not map {storable(str(root))}: "
                    "it has no Git, and does not look like a project.",
                    "If the user wants it mapped, they can run `lodemap project add` in it.",
                )
            self._decide(lambda: self._admit(root, git, marks))
            checkout = self._checkouts[root]
            self._confirmed[checkout.id] = state
            return checkout

    def known_at(self, root: Path) -> Checkout | None:
        """The checkout with this very root, registering nothing. A new clone or worktree has no id yet."""
        with self._lock:
            self._catch_up()
            if checkout := self._checkouts.get(root):
                return checkout
            if not (git := Git.of(root)):
                return None
            state = _repository_state(git), self._position
            if self._recognised.get(root, (None,))[0] != state:
                self._recognised = {root: (state, self._recognise(None, git, repository_marks(git, set())))}
            project = self._recognised[root][1]
            return (
                Checkout("", project, self._names[project], root)
                if project and project in self._names
                else None
            )

    def find(self, name_or_path: str | Path, folder: Path = Path()) -> Checkout:
        """The checkout that a project's name or a path stands for, to a caller in `folder`.

        A name wins over a relative path, and prefers the checkout that the caller is in.
        """
        with self._lock:
            project = self._named(name_or_path)
            if project is None:
                path = folder / os.path.expanduser(name_or_path)
                if not os.path.exists(path):
                    raise self._unknown(name_or_path)
                return self.locate(path)
            present = [checkout for checkout in project.checkouts if os.path.isdir(checkout.root)]
            if not present:
                raise NotFound(
                    f"The project {project.name} has no folder any more.",
                    "Run `lodemap project add PATH` with the place where it is now.",
                )
            here = self._root_of(folder, False) if os.path.exists(folder) else None
            return self.locate(next((c.root for c in present if c.root == here), present[0].root))

    def called(self, name: str, is_visible: Callable[[str], bool] = bool) -> Project:
        """By its name or id, never by a path. One that is not visible is as if it did not exist."""
        project = self._named(name)
        if project is None or not is_visible(project.id):
            raise NotFound(
                f"There is no project called '{storable(name[:100])}' that you may read.",
                "`lodemap project list`, or /api/v1/projects on a server, shows the projects.",
            )
        return project

    def register(
        self, name: str, project: str = "", marks: Sequence[str] = (), actor: str = "lodemap"
    ) -> Project:
        """A project with no folder here. With an id that is already known, it only learns the marks.

        So does the project that the marks point to, under whatever id.
        """
        project = project or uuid.uuid4().hex[:16]

        def decision() -> _Decision:
            nonlocal project
            events: list[Event] = []
            if project not in self._names:
                same = (each for mark in marks for each in self._names if mark in self._marks.get(each, ()))
                project = next(same, project)
            if project not in self._names:
                if name in (*self._names, *self._names.values()) or project in self._names.values():
                    raise LodemapError(f"Another project is already called {name}.", "Choose another name.")
                events.append(ProjectRegistered(name))
            if new := tuple(mark for mark in marks if mark not in self._marks.get(project, ())):
                events.append(ProjectIdentified(new))
            return [(project, event) for event in events]

        with self._lock:
            self._catch_up()
            self._decide(decision, actor)
            return self.called(project)

    def marks(self, project: str) -> Sequence[str]:
        """A first commit comes before the less sure."""
        with self._lock:
            self._catch_up()
            return sorted(self._marks.get(project, ()), key=lambda mark: (not mark.startswith(ROOT), mark))

    def list(self) -> Sequence[Project]:
        """Every project by name, with its checkouts, the oldest first."""
        with self._lock:
            self._catch_up()
            return [
                Project(project, name, tuple(c for c in self._checkouts.values() if c.project == project))
                for project, name in sorted(self._names.items(), key=lambda item: item[1])
            ]

    def remove(self, name_or_path: str | Path, folder: Path = Path()) -> Project:
        """Take a project off the list. Its folders and its events stay."""
        with self._lock:
            project = self._named(name_or_path) or self._holding(folder / os.path.expanduser(name_or_path))
            if project is None:
                raise self._unknown(name_or_path)
            events = self.removal(project.id)
            self._decide(lambda: [(project.id, event) for event in events if project.id in self._names])
            return project

    def removal(self, project: str) -> Sequence[Event]:
        """The events that take it off the list, if it is on it."""
        for each in self.list():
            if each.id == project:
                return [*(CheckoutRemoved(checkout.id) for checkout in each.checkouts), ProjectRemoved()]
        return []

    def drop_vanished(self) -> None:
        """Remove the checkouts whose folders are gone. Their projects stay."""
        with self._lock:
            self._catch_up()
            gone = [checkout for checkout in self._checkouts.values() if _vanished(checkout.root)]
            self._decide(
                lambda: [(c.project, CheckoutRemoved(c.id)) for c in gone if self._checkouts.get(c.root) == c]
            )

    def _named(self, name: str | Path) -> Project | None:
        return next((project for project in self.list() if name in (project.name, project.id)), None)

    def _holding(self, path: Path) -> Project | None:
        # Only a checkout's own folder will do: a mistyped name must not remove the project around it.
        checkout = self._checkouts.get(Path(os.path.realpath(path)))
        return self._named(checkout.project) if checkout else None

    def _unknown(self, name: str | Path) -> NotFound:
        return NotFound(
            f"There is no project called or kept at '{storable(str(name))}'.",
            "`lodemap project list` shows the projects, and `lodemap project add PATH` adds one.",
        )

    def _root_of(self, path: Path, deliberate: bool) -> Path:
        folder = Path(os.path.realpath(usual_path(str(path))))
        if not os.path.exists(folder):
            raise NotFound(f"The folder {storable(str(path))} does not exist.", "Check the path.")
        if not os.path.isdir(folder):
            folder = folder.parent
        # A repository of dotfiles in the home folder does not own everything below it.
        around = [folder, *(parent for parent in folder.parents if not _too_wide(parent))]
        for candidate in around:
            if Git.of(candidate):
                return candidate
        return folder if deliberate else next((c for c in around if c in self._checkouts), folder)

    def _admit(self, root: Path, git: Git | None, marks: Sequence[str]) -> _Decision:
        """The events that make `root` a checkout of the project that its marks point to."""
        here = self._checkouts.get(root)
        project = self._recognise(here, git, marks)
        if project is None:
            # The same first commit gives the same id in every home.
            first = next((mark for mark in marks if mark.startswith(ROOT)), uuid.uuid4().hex)
            project = hashlib.sha256(first.encode()).hexdigest()[:16]
        events: list[Event] = []
        if project not in self._names:
            events.append(ProjectRegistered(self._free_name(root, git)))
        if new := tuple(mark for mark in marks if mark not in self._marks.get(project, ())):
            events.append(ProjectIdentified(new))
        if here and here.project == project:
            return [(project, event) for event in events]
        events.append(CheckoutAdded(uuid.uuid4().hex[:16], storable(root.as_posix())))
        left = [
            c for c in self._checkouts.values() if c == here or (c.project == project and _vanished(c.root))
        ]
        return [*((c.project, CheckoutRemoved(c.id)) for c in left), *((project, event) for event in events)]

    def _recognise(self, here: Checkout | None, git: Git | None, marks: Sequence[str]) -> str | None:
        own = self._marks.get(here.project, set()) if here else set()
        if here and own.intersection(marks):
            return here.project
        # A worktree's main checkout may have been registered before its first commit.
        main = self._checkouts.get(git.shared.parent) if git and git.folder != git.shared else None
        if main and all(mark.startswith(FOLDER) for mark in self._marks.get(main.project, ())):
            return main.project
        for mark in marks:
            for project, known in self._marks.items():
                if mark in known:
                    return project
        # Only a different history shows that another repository took this folder's place.
        replaced = all(any(mark.startswith((ROOT, EDGE)) for mark in side) for side in (own, marks))
        return here.project if here and not replaced else None

    def _free_name(self, root: Path, git: Git | None) -> str:
        folder = git.shared.parent if git and git.shared.name == ".git" else root
        name = base = storable(folder.name) or "root"
        count = 1
        while name in self._names.values():
            count += 1
            name = f"{base}-{count}"
        return name

    def _decide(self, decision: Callable[[], _Decision], actor: str = "lodemap") -> None:
        """Append what is decided, deciding again if another process changed the list meanwhile."""
        while events := decision():
            envelopes = [self._log.envelope(project, event, actor) for project, event in events]
            try:
                self._log.append(envelopes, only_if=AppendCondition(_NAMES, self._position))
                return
            except Conflict:
                continue
            finally:
                self._catch_up()

    def _catch_up(self) -> None:
        for recorded in self._log.read(after=self._position, names=_NAMES):
            project = recorded.envelope.project
            match recorded.event:
                case ProjectRegistered(name):
                    self._names[project] = name
                case ProjectIdentified(marks):
                    self._marks.setdefault(project, set()).update(marks)
                case ProjectRemoved():
                    self._names.pop(project, None)
                    self._drop([c for c in self._checkouts.values() if c.project == project])
                # Another home's folders are not on this machine.
                case CheckoutAdded(checkout, path) if recorded.envelope.origin == self._log.origin:
                    root = Path(native(path))
                    self._checkouts[root] = Checkout(checkout, project, self._names.get(project, ""), root)
                case CheckoutRemoved(checkout):
                    self._drop([c for c in self._checkouts.values() if c.id == checkout])
            self._position = recorded.position

    def _drop(self, checkouts: Sequence[Checkout]) -> None:
        for checkout in checkouts:
            del self._checkouts[checkout.root]
            self._confirmed.pop(checkout.id, None)
            self.on_removed(checkout)


def _repository_state(git: Git | None) -> object:
    """Changes whenever a folder's marks may have, and costs no process."""
    if git is None:
        return None
    born = os.path.exists(git.folder / "index"), signature(git.shared / "refs/heads")
    return signature(git.shared / "config"), signature(git.shared / "shallow"), born


def _too_wide(folder: Path) -> bool:
    """Whether this is the top of a disk, or the user's home or the temporary folder or one above those."""
    shared = os.path.expanduser("~"), tempfile.gettempdir()
    return folder == folder.parent or any(
        Path(os.path.realpath(each)).is_relative_to(folder) for each in shared
    )


def _vanished(root: Path) -> bool:
    try:
        root.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
