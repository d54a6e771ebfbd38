"""Follows links from each concept to its routes and tables, and to the files that serve it alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.domain.routes import ROUTE
from lodemap.domain.shared_names import TABLE
from lodemap.projections.concepts.concept_map import ConceptMap
from lodemap.projections.concepts.features import subject_in
from lodemap.projections.concepts.former_groups import displaced
from lodemap.projections.links.projection import Links

_Place = tuple[str, str]
"""A file, and a symbol of it."""


class Flows(Struct):
    """Each by a concept's id."""

    routes: dict[str, list[_Place]]
    tables: dict[str, list[_Place]]
    servants: list[tuple[str, str, str]]
    """A concept, a file outside it that only requests it or is only used by it, and which of the two."""


def flows_of(links: Links, checkout: str, concept_map: ConceptMap) -> Flows:
    files = concept_map.files
    kinds = {
        (path, symbol.name): symbol.kind
        for path, symbol in links.symbols_of_kinds(checkout, (ROUTE, TABLE))
        if files[path].role in (Role.SOURCE, Role.CONFIG) and not path.endswith((".xlsx", ".xlsm"))
    }
    holders = {path for path, _ in kinds}
    users = {edge.source for path in holders for edge in links.dependents(checkout, path)}
    onward, inward = defaultdict[_Place, list[str]](list), defaultdict[_Place, list[str]](list)
    for path, found in links.links(checkout, holders | users):
        for link in found:
            onward[path, link.source] += [link.path] * ((path, link.source) in kinds)
            inward[link.path, link.symbol] += [path] * ((link.path, link.symbol) in kinds)
    flows, requested = Flows({}, {}, []), defaultdict[str, set[str]](set)
    subjects = {
        subject_in(each.id.removesuffix(displaced(""))): each.id
        for each in concept_map.concepts.values()
        if each.is_feature
    }
    for place, kind in sorted(kinds.items()):
        if kind == TABLE:
            owner = _named(place[1], subjects) or _commonest(concept_map, inward[place] + onward[place], True)
            flows.tables.setdefault(owner, []).append(place)
        else:
            owner = _commonest(concept_map, onward[place] or [place[0]], False)
            flows.routes.setdefault(owner, []).append(place)
            for path in inward[place]:
                requested[path].add(owner)
    flows.servants = [
        (key, path, "requests only its routes")
        for path, (key, *others) in sorted(requested.items())
        if not others
    ]
    flows.servants += _used_by_one(links, checkout, concept_map)
    return flows


def _named(table: str, subjects: dict[tuple[str, ...], str]) -> str:
    """The feature whose name starts the table's, after any prefix such as `sys_`."""
    words = subject_in(table.rpartition(".")[2])
    spans = (words[start:end] for start in (0, 1) for end in range(len(words), start, -1))
    return next((subjects[span] for span in spans if span in subjects), "")


def _commonest(concept_map: ConceptMap, paths: list[str], only_features: bool) -> str:
    owners = (each for path in paths for each in concept_map.owners.get(path, ())[:1])
    counts = Counter(each.id for each in owners if each.is_feature or not only_features)
    return min(counts, key=lambda key: (-counts[key], key), default="")


def _used_by_one(links: Links, checkout: str, concept_map: ConceptMap) -> Iterator[tuple[str, str, str]]:
    for path, owners in sorted(concept_map.owners.items()):
        if not any(each.is_feature for each in owners):
            users = [concept_map.owners.get(edge.source) for edge in links.dependents(checkout, path)]
            concepts = {each[0].id: each[0] for each in users if each}
            if len(concepts) == 1 and (only := next(iter(concepts.values()))).is_feature:
                yield only.id, path, "used only by its files"
