"""The map for browsing: concepts with their edges, files with their links, and one file's text."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from lodemap.domain.errors import NotFound
from lodemap.domain.facts import decode_symbols
from lodemap.domain.files import Role
from lodemap.domain.located_signals import Signal
from lodemap.domain.projects import Checkout
from lodemap.domain.targets import part_target
from lodemap.projections import redacted
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.links.projection import Links
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import view_signals
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks

RECENT = timedelta(days=30)


class Activity(Struct):
    signals: dict[str, int]
    """How many of each type are in force."""
    changes: int
    """Commits and tasks that changed it in the last 30 days."""
    changed: datetime | None


class ConceptNode(Struct):
    id: str
    name: str
    summary: str
    source: str
    files: int
    activity: Activity
    size: int = 0
    """The bytes of its files."""


class MapEdge(Struct):
    source: str
    target: str
    kinds: list[str]
    weight: float
    """Between concepts, a confidence up to 1. Between files, a count of links."""
    links: int = 0
    """How many links in the code it sums. None may lie behind what a person stated."""


class MapAnswer(Struct):
    concepts: list[ConceptNode]
    edges: list[MapEdge]
    files: int


class FileNode(Struct):
    path: str
    role: Role
    language: str
    size: int
    concepts: list[str]
    activity: Activity


class FilesAnswer(Struct):
    files: list[FileNode]
    edges: list[MapEdge]
    """Among these files."""
    total: int


class SymbolShown(Struct):
    name: str
    kind: str
    start: int
    end: int
    target: str


class FileAnswer(Struct):
    file: FileNode
    text: str | None
    """As it was scanned; an outline for data. Null if it has none, or it was erased."""
    problem: str
    symbols: list[SymbolShown]
    signals: list[Signal]
    edges: list[MapEdge] = []
    """Among its symbols, by name, if they were asked for."""


def map_of(runner: Runner, checkout: Checkout) -> MapAnswer:
    survey = _FileActivity(runner, checkout)
    nodes = [
        ConceptNode(
            c.id, c.name, c.summary, c.source, len(c.files), survey.activity(c.files), survey.size(c.files)
        )
        for c in sorted(survey.concept_map.concepts.values(), key=lambda c: (-len(c.files), c.id))
    ]
    owners, links = survey.concept_map.owners, Counter[tuple[str, str]]()
    for link in runner.get(Links).file_edges(checkout.id):
        for source in owners.get(link.source, ()) if link.target in owners else ():
            links[source.id, owners[link.target][0].id] += link.count
    edges = [
        MapEdge(concept, edge.target, [edge.kind], edge.confidence, links[concept, edge.target])
        for concept, own in runner.get(Concepts).edges(checkout.id).items()
        for edge in own
        if edge.to_concept
    ]
    return MapAnswer(nodes, edges, len(survey.files))


def files_of(
    runner: Runner, checkout: Checkout, concept: str, under: str, offset: int, limit: int, words: str = ""
) -> FilesAnswer:
    survey, folder = _FileActivity(runner, checkout), under.strip("/") and f"{under.strip('/')}/"
    among = survey.concept_map.named(concept).files if concept else survey.files
    paths = sorted(path for path in among if path.startswith(folder))
    if wanted := words.casefold().split():
        paths = [path for path in paths if all(word in path.casefold() for word in wanted)]
        paths.sort(key=lambda path: _distance(path, survey.files[path].role, wanted[-1]))
    shown, links = dict.fromkeys(paths[offset : offset + limit]), runner.get(Links)
    edges = [
        MapEdge(path, edge.target, list(edge.kinds), edge.count, edge.count)
        for path in shown
        for edge in links.dependencies(checkout.id, path)
        if edge.target in shown
    ]
    return FilesAnswer([survey.node(path) for path in shown], edges, len(paths))


def _distance(path: str, role: Role, word: str) -> tuple[bool, bool, int]:
    """Files that are named for the word come first, and source before the rest."""
    name = path.casefold().split("/")[-1 - word.count("/") :]
    return word not in "/".join(name), role is not Role.SOURCE, len(name[-1])


def file_of(runner: Runner, checkout: Checkout, path: str, with_edges: bool = False) -> FileAnswer:
    """From the log: the path is only a key, and opens nothing."""

    survey = _FileActivity(runner, checkout)
    if (entry := survey.files.get(path)) is None:
        raise NotFound(
            f"The map has no file {path[:200]}.",
            "Give its path from the root. Ignored files are not mapped.",
        )
    symbols = [
        SymbolShown(each.name, each.kind, each.start, each.end, part_target(path, each.kind, each.name))
        for each in decode_symbols(runner.payload(entry.facts) if entry.facts else None)
    ]
    shown = redacted.file_text(runner, entry)
    edges = _edges_within(runner.get(Links), checkout, path) if with_edges else []
    return FileAnswer(survey.node(path), shown, entry.problem, symbols, survey.view.counting([path]), edges)


def _edges_within(links: Links, checkout: Checkout, path: str) -> list[MapEdge]:
    kinds = defaultdict(list)
    for _, found in links.links(checkout.id, {path}):
        for link in found:
            if link.path == path and link.source and link.symbol not in ("", link.source):
                kinds[link.source, link.symbol].append(link.kind)
    return [MapEdge(*ends, sorted(set(each)), len(each), len(each)) for ends, each in kinds.items()]


class _FileActivity:
    def __init__(self, runner: Runner, checkout: Checkout) -> None:
        tables = runner.get(Tables)
        self.files = tables.files(checkout.id)
        self.concept_map = runner.get(Concepts).concept_map(checkout.id)
        self.view = view_signals(runner, checkout)
        changes = [(commit.time, commit.files) for commit in tables.history(checkout.id)]
        changes += (
            (int((task.ended or task.started).timestamp()), tuple(task.modified))
            for task in runner.get(Tasks).by_id().values()
        )
        now = self.view.now.timestamp()
        self._last: dict[str, float] = {}
        self._recent: dict[str, list[int]] = {}
        for number, (time, paths) in enumerate(sorted(changes)):
            self._last.update(dict.fromkeys(paths, max(0, min(time, now))))
            for path in paths if now - time <= RECENT.total_seconds() else ():
                self._recent.setdefault(path, []).append(number)

    def activity(self, paths: Iterable[str]) -> Activity:
        paths = list(paths)
        signals = Counter(signal.type for signal in self.view.counting(paths))
        last = max((self._last[path] for path in paths if path in self._last), default=None)
        recent = {number for path in paths for number in self._recent.get(path, ())}
        return Activity(
            dict(signals), len(recent), None if last is None else datetime.fromtimestamp(last, UTC)
        )

    def size(self, paths: Iterable[str]) -> int:
        return sum(self.files[path].size for path in paths)

    def node(self, path: str) -> FileNode:
        entry, owners = self.files[path], [concept.id for concept in self.concept_map.owners.get(path, ())]
        return FileNode(path, entry.role, entry.language, entry.size, owners, self.activity([path]))
