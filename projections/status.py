"""What Lodemap knows of a checkout, what it left out, and how far the projections are."""

from collections import Counter

from msgspec import Struct

from lodemap.domain.log import Head, LogReader
from lodemap.domain.projects import Checkout
from lodemap.projections.projection import Projection
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


class Skipped(Struct):
    path: str
    reason: str
    searchable: bool
    """Its text was kept, and only its structure is missing or partial."""


class ProjectionStatus(Struct):
    name: str
    built: bool
    lag: int
    """Events that it has yet to apply. The next query that needs it does so."""
    set_aside: int


class StatusAnswer(Struct):
    project: str
    project_id: str
    root: str
    head: str
    branch: str
    files: int
    commits: int
    events: int
    """In the whole log."""
    roles: dict[str, int]
    languages: dict[str, int]
    skipped: list[Skipped]
    projections: list[ProjectionStatus]
    chain: Head
    """The log's last event."""
    text_bytes: int
    """The size of the files whose text is indexed."""


def status_of(log: LogReader, largest_text: int, runner: Runner, checkout: Checkout) -> StatusAnswer:
    tables = runner.get(Tables)
    state = tables.state(checkout.id)
    entries = [entry for _, entry in sorted(tables.files(checkout.id).items())]
    chain = runner.until or log.head()
    return StatusAnswer(
        project=checkout.name,
        project_id=checkout.project,
        root=checkout.shown_root,
        head=state.head,
        branch=state.branch,
        files=len(entries),
        commits=len(tables.history(checkout.id)),
        events=chain.position,
        chain=chain,
        text_bytes=sum(e.size for e in entries if e.text and e.size <= largest_text),
        roles=dict(Counter(entry.role.value for entry in entries).most_common()),
        languages=dict(Counter(entry.language for entry in entries if entry.language).most_common()),
        skipped=[Skipped(e.path, e.problem, bool(e.text)) for e in entries if e.problem],
        projections=[_progress(log, runner, checkout.project, kind) for kind in PROJECTIONS],
    )


def _progress(log: LogReader, runner: Runner, project: str, kind: type[Projection]) -> ProjectionStatus:
    label = runner.label(kind)
    names = [event.NAME for event in kind.EVENTS]
    after, until = label.position if label else 0, runner.head().position
    lag = sum(1 for _ in log.read(after=after, until=until, project=project, names=names))
    return ProjectionStatus(kind.NAME, label is not None, lag, len(label.set_aside) if label else 0)
