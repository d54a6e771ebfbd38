"""One checkout's links as steps between files and symbols, read from the `links` projection."""

from collections.abc import Collection, Iterable
from functools import cached_property

from lodemap.projections.graph.steps import GraphStep, ImpactTarget
from lodemap.projections.links import Links
from lodemap.projections.links.edges import FileEdge, Link
from lodemap.projections.links.inference import holds_tests, is_inline_tests
from lodemap.projections.projection import Sources
from lodemap.projections.tables import Tables


class LinkGraph:
    """Good for one answer. Nothing is read, or built, until it is asked for."""

    def __init__(self, sources: Sources, checkout: str) -> None:
        self.sources = sources
        self.checkout = checkout
        self.files = sources.get(Tables).files(checkout)

    @cached_property
    def links(self) -> Links:
        return self.sources.get(Links)

    def steps_to(
        self, targets: Iterable[ImpactTarget], kinds: Collection[str], *, exact: bool = True
    ) -> list[GraphStep]:
        """Without `exact`, the calls that can never reach an override are left out."""
        ends = {(each.path, each.symbol) for each in targets}
        found = self.links.links_to(self.checkout, ends) if ends else ()
        return [_step(path, link) for path, link in found if link.kind in kinds and (exact or not link.exact)]

    def steps_from(self, sources: Iterable[ImpactTarget], kinds: Collection[str]) -> list[GraphStep]:
        starts = {(each.path, each.symbol) for each in sources}
        found = self.links.links_from(self.checkout, starts) if starts else ()
        return [_step(path, link) for path, link in found if link.kind in kinds]

    def steps_into(self, paths: Collection[str], kinds: Collection[str]) -> list[GraphStep]:
        """The links to some files, and to any part of them."""
        names = self.symbol_kinds(paths)
        return self.steps_to((ImpactTarget(p, name) for p in paths for name in ("", *names[p])), kinds)

    def file_steps_to(self, paths: Collection[str]) -> list[GraphStep]:
        return list(map(_file_step, self.links.edges(self.checkout).reaching(paths))) if paths else []

    def file_steps_from(self, paths: Collection[str]) -> list[GraphStep]:
        return list(map(_file_step, self.links.edges(self.checkout).leaving(paths))) if paths else []

    def symbol_kinds(self, paths: Collection[str]) -> dict[str, dict[str, str]]:
        """By file and name. Of overloads, the first that has a body counts."""
        found: dict[str, dict[str, str]] = {path: {} for path in paths}
        for path, symbol in self.links.symbols(self.checkout, paths):
            if found[path].get(symbol.name, "declaration") == "declaration":
                found[path][symbol.name] = symbol.kind
        return found

    def kinds_named(self, name: str) -> dict[ImpactTarget, str]:
        """The symbols whose name is, or ends in, this one."""
        found = self.links.symbols_named(self.checkout, name)
        found.sort(key=lambda pair: pair[1].kind == "declaration")
        return {ImpactTarget(path, each.name): each.kind for path, each in reversed(found)}

    def has_tests(self, path: str) -> bool:
        file = self.files.get(path)
        return bool(file and file.facts and (holds_tests(file) or path in self._with_inline_tests))

    @cached_property
    def _with_inline_tests(self) -> set[str]:
        modules = (self.links.symbols_of_kinds(self.checkout, ["module"], name) for name in ("test", "tests"))
        return {path for found in modules for path, symbol in found if is_inline_tests(symbol)}


def _step(path: str, link: Link) -> GraphStep:
    source, target = ImpactTarget(path, link.source), ImpactTarget(link.path, link.symbol)
    return GraphStep(source, target, (link.kind,), link.certain, 1, False, link.line, link.overloads)


def _file_step(edge: FileEdge) -> GraphStep:
    source, target = ImpactTarget(edge.source), ImpactTarget(edge.target)
    return GraphStep(source, target, edge.kinds, edge.certain, edge.count, edge.namesake, edge.line)
