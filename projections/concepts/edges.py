"""Each concept's edges, with confidence and evidence from links, names, headings and commits."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from lodemap.domain.concepts import DEPENDS_ON, DOCUMENTED_BY, IMPLEMENTED_BY, TESTED_BY
from lodemap.domain.facts import decode_symbols
from lodemap.domain.files import FileEntry, Role
from lodemap.projections.concepts.concept_map import ConceptMap
from lodemap.projections.concepts.flows import Flows
from lodemap.projections.concepts.folders import singular, subject_of, words_of
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.tables import Tables

_KINDS = {Role.TEST: TESTED_BY, Role.DOCUMENT: DOCUMENTED_BY}
_TEST_NAME = re.compile("test|spec", re.IGNORECASE)
_FOCUSED_COMMIT = 10
_FAINTEST = 0.4
_SUGGESTED = 0.69
"""Source files join a concept by path, first commit or decision. Links, which edits change, only suggest."""


class Edge(Struct, frozen=True):
    kind: str
    target: str
    """A path, or a concept's id."""
    confidence: float
    evidence: list[str]
    source: str = "automatic"
    """Or `human`; or `suggested`, for a file that is not the concept's until someone accepts it."""
    to_concept: bool = False


Clue = tuple[str, str, float, str]
"""A concept, a file, how sure this alone makes it, and why."""


def edges_of(sources: Sources, checkout: str, concept_map: ConceptMap, flows: Flows) -> dict[str, list[Edge]]:
    files = sources.get(Tables).files(checkout)
    clues: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    found: dict[str, list[Edge]] = {key: [] for key in concept_map.concepts}
    used = _used(sources, checkout, concept_map)
    for key, path, weight, why in (
        *_named(sources, concept_map),
        *_linked(used),
        *((key, path, _SUGGESTED, why) for key, path, why in flows.servants if key),
        *_changed(sources, checkout, concept_map),
    ):
        clues[key, path].append((weight, why))
    for concept in concept_map.concepts.values():
        mapped = set(concept.mapped)
        for path, member in concept.files.items():
            kind, source = (
                _KINDS.get(files[path].role, IMPLEMENTED_BY),
                "human" if path in mapped else "automatic",
            )
            found[concept.id].append(Edge(kind, path, member.confidence, [member.evidence], source))
    served = {(key, path) for key, path, _ in flows.servants}
    for (key, path), reasons in clues.items():
        doubt, concept, role = 1.0, concept_map.concepts[key], files[path].role
        for weight, _ in reasons:
            doubt *= 1 - weight
        if 1 - doubt < _FAINTEST or path in concept.files or path in concept.unmapped:
            continue
        evidence = [why for _, why in reasons]
        if role == Role.TEST and not _TEST_NAME.search(path.rpartition("/")[2]) and path.count("/") > 1:
            continue  # A fixture.
        if role in _KINDS:
            found[key].append(Edge(_KINDS[role], path, round(min(1 - doubt, 0.95), 2), evidence))
        elif role == Role.SOURCE and (
            len(reasons) > 1 or (key, path) in served or path not in concept_map.owners
        ):
            found[key].append(
                Edge(IMPLEMENTED_BY, path, round(min(1 - doubt, _SUGGESTED), 2), evidence, "suggested")
            )
    for key, edge in (*_between(used, concept_map), *_schemas(flows, concept_map)):
        found[key].append(edge)
    return {
        key: sorted(edges, key=lambda e: (e.kind, -e.confidence, e.target)) for key, edges in found.items()
    }


def _schemas(flows: Flows, concept_map: ConceptMap) -> Iterator[tuple[str, Edge]]:
    """A file of many tables is no one concept's, but each has an edge to it."""
    for key, concept in concept_map.concepts.items():
        for path, places in itertools.groupby(flows.tables.get(key, ()), lambda place: place[0]):
            if path not in concept.files and path not in concept.unmapped:
                yield (
                    key,
                    Edge(IMPLEMENTED_BY, path, 0.8, [f"defines its table {name}" for _, name in places]),
                )


def _used(sources: Sources, checkout: str, concept_map: ConceptMap) -> dict[str, Counter[str]]:
    """For each file, how many links it has to each concept."""
    used: dict[str, Counter[str]] = defaultdict(Counter)
    for edge in sources.get(Links).file_edges(checkout):
        for concept in concept_map.owners.get(edge.target, ())[:1]:
            used[edge.source][concept.id] += edge.count
    return used


def _plain(name: str) -> str:
    return " ".join(map(singular, words_of(name)))


def _named(sources: Sources, concept_map: ConceptMap) -> Iterator[Clue]:
    names = {
        _plain(name): concept.id
        for concept in concept_map.concepts.values()
        for name in (concept.id, *concept.former_names, *concept.aliases, concept.name)
    }
    names.pop("", None)
    for path, entry in sorted(concept_map.moves.files.items()):
        if entry.role not in (Role.SOURCE, *_KINDS) or not entry.size or not entry.language:
            continue
        *folders, name = path.split("/")
        if key := names.get(_plain(subject_of(name))):
            yield key, path, 0.4 if entry.role == Role.SOURCE else 0.7, "named for it"
        if entry.role != Role.SOURCE:
            for folder in folders[1:]:
                subject = _plain(subject_of(folder))
                if key := names.get(subject) or names.get(subject.partition(" ")[0]):
                    yield key, path, 0.6, f"in the folder {folder}/"
                    break
        if entry.role == Role.DOCUMENT:
            headings = _headings(sources, entry)
            counts = Counter(names[part] for heading in headings for part in _phrases(heading) & names.keys())
            for key, count in sorted(counts.items()):
                yield (
                    key,
                    path,
                    min(0.7, 0.15 + 1.2 * count / (len(headings) + 2)),
                    f"in {count} of its headings",
                )


def _headings(sources: Sources, entry: FileEntry) -> list[str]:
    symbols = decode_symbols(sources.payload(entry.facts)) if entry.facts else ()
    return [re.split(r"\.(?=\S)", each.name)[-1] for each in symbols if each.kind == "section"]


def _phrases(heading: str) -> set[str]:
    parts = _plain(heading).split()
    return {*parts, *(f"{first} {second}" for first, second in itertools.pairwise(parts))}


def _linked(used: dict[str, Counter[str]]) -> Iterator[Clue]:
    for path, counts in used.items():
        for key, count in sorted(counts.items()):
            if 2 * count > counts.total():
                weight = 0.8 * count / (counts.total() + 1)
                yield key, path, weight, f"{count} of its {counts.total()} links lead there"


def _changed(sources: Sources, checkout: str, concept_map: ConceptMap) -> Iterator[Clue]:
    changes: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for commit in sources.get(Tables).history(checkout):
        if len(commit.files) <= _FOCUSED_COMMIT:
            paths = [path for path in commit.files if path in concept_map.moves.files]
            keys = {concept.id for path in paths for concept in concept_map.owners.get(path, ())[:1]}
            changes.update(paths)
            together.update((key, path) for key in keys for path in paths)
    for (key, path), count in sorted(together.items()):
        if count >= 3 and 2 * count > changes[path]:
            weight = 0.8 * count / (changes[path] + 1)
            yield key, path, weight, f"changed with it in {count} of {changes[path]} commits"


def _between(used: dict[str, Counter[str]], concept_map: ConceptMap) -> Iterator[tuple[str, Edge]]:
    for concept in concept_map.concepts.values():
        links: Counter[str] = Counter()
        for path in concept.files:
            links.update(used.get(path, ()))
        for other, count in links.items():
            if other != concept.id and (concept.id, DEPENDS_ON, other) not in concept_map.relations:
                chief = max((used[path][other], path) for path in concept.files if path in used)[1]
                evidence = [f"{count} links, most from {chief}"]
                yield (
                    concept.id,
                    Edge(DEPENDS_ON, other, round(0.95 * count / (count + 1), 2), evidence, to_concept=True),
                )
    for (key, kind, other), holds in concept_map.relations.items():
        if holds:
            yield key, Edge(kind, other, 1.0, ["stated by a person"], "human", True)
