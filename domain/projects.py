"""Projects (repositories) and their checkouts (folders): records and events."""

from pathlib import Path

from msgspec import Struct

from lodemap.domain.events import Event
from lodemap.domain.paths import storable


class Checkout(Struct, frozen=True):
    """One folder that holds a project."""

    id: str
    project: str
    name: str
    """The project's name."""
    root: Path
    on_disk: bool = True
    """False for one that only the log knows, as on a server. Its `root` then names nothing."""

    @property
    def shown_root(self) -> str:
        return storable(str(self.root)) if self.on_disk else ""


class Project(Struct, frozen=True):
    id: str
    name: str
    checkouts: tuple[Checkout, ...] = ()


class ProjectRegistered(Event, frozen=True):
    """A repository or folder became known."""

    NAME = "project.registered"
    name: str


class ProjectIdentified(Event, frozen=True):
    """More was learnt by which to recognise the project in another folder."""

    NAME = "project.identified"
    marks: tuple[str, ...]
    """Each is `kind:value`: a first commit, a shallow clone's edge, a remote or a folder's fingerprint."""


class ProjectRemoved(Event, frozen=True):
    """A project was taken off the list, with its checkouts. Its events stay."""

    NAME = "project.removed"


class CheckoutAdded(Event, frozen=True):
    """A clone, worktree or plain folder was recognised as holding the project."""

    NAME = "checkout.added"
    checkout: str
    path: str


class CheckoutRemoved(Event, frozen=True):
    """A checkout vanished or was removed, and its file state with it."""

    NAME = "checkout.removed"
    checkout: str


class CheckoutSummary(Struct):
    id: str
    path: str
    present: bool


class ProjectSummary(Struct):
    id: str
    name: str
    checkouts: list[CheckoutSummary]


class ProjectAnswer(Struct):
    project: ProjectSummary


class ProjectsAnswer(Struct):
    projects: list[ProjectSummary]
