"""What an answer of `impact` could not follow, with the places to look at."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np
from msgspec import Struct

from lodemap.domain.facts import DECORATOR, PARTS, PRIVATE, PUBLIC, Symbol, decode_symbols
from lodemap.domain.files import Role
from lodemap.domain.shared_names import ENVIRONMENT
from lodemap.domain.word_set import word_set
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import ImpactTarget
from lodemap.projections.graph.targets import Overloads
from lodemap.projections.links.dispatch import constructed
from lodemap.projections.links.edges import INHERITS, OVERRIDES
from lodemap.projections.links.languages import family_of
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.places import stem_of
from lodemap.projections.links.routes.linking import UNMATCHED_REQUESTS
from lodemap.projections.links.routes.table import ResolvedRoute
from lodemap.projections.text.index import TextIndex
from lodemap.projections.text.terms import term, words

SHORT_ANSWER = 3
"""With more direct dependents than this, only the calls that were not followed are reported."""

_MOST_TARGETS = 8
_MOST_PLACES = 50
_MOST_READ = 300
_HARMLESS = re.compile(
    r"(?i)(?:property|setter|staticmethod|classmethod|abstractmethod|overload|override|wraps|cache|final"
    r"|contextmanager|dataclass|deprecated|suppresswarnings|safevarargs|nullable|nonnull|notnull|obsolete"
    r"|returnvalue)$"
)
_CALLED_IMPLICITLY = word_set(
    """
    main init toString equals hashCode compareTo finalize close readObject writeObject readResolve
    writeReplace readObjectNoData String Error Unwrap Is As MarshalJSON UnmarshalJSON MarshalText
    UnmarshalText MarshalYAML UnmarshalYAML MarshalXML UnmarshalXML Scan Value toJSON valueOf then ToString
    Equals GetHashCode Dispose DisposeAsync GetEnumerator Deconstruct Main to_s inspect each method_missing
    respond_to_missing? inherited included __toString __get __set __call __callStatic __invoke __destruct
    """
)
_COMMENT_STARTS = ("//", "/*", "* ", "# ", "-- ")


class Gap(Struct, frozen=True):
    target: str
    kind: str
    """The manual lists them, such as `unknown_receiver` and `exported`."""
    text: str
    places: list[str] = []
    """Each is `path:line`."""


class GapFinder:
    def __init__(self, graph: LinkGraph, overloads: Mapping[ImpactTarget, Overloads]) -> None:
        self._graph = graph
        self._sources = graph.sources
        self._checkout = graph.checkout
        self._overloads = overloads
        self._links = graph.links
        self._files = graph.files

    def find(self, targets: Sequence[ImpactTarget], direct: set[str]) -> list[Gap]:
        """`direct` has the files that the answer lists as linked to the targets themselves."""
        explained = direct | {each.path for each in targets}
        is_short = (
            sum(self._files[p].role is not Role.TEST for p in direct if p in self._files) <= SHORT_ANSWER
        )
        gaps = [
            gap
            for target in targets[:_MOST_TARGETS]
            if target.path in self._files
            for gap in (self._of_symbol if target.symbol else self._of_file)(target, explained, is_short)
        ]
        if is_short and len(targets) > _MOST_TARGETS:
            gaps.append(Gap("", "unread", f"only the first {_MOST_TARGETS} targets were checked for gaps"))
        return gaps

    def line_naming(self, path: str, names: Sequence[str]) -> int:
        """The first line of a file that has the likeliest of some names, or 0."""
        corpus = self._sources.get(TextIndex).corpus(self._checkout)
        text = corpus.text(number) if (number := corpus.paths.number.get(path)) is not None else ""
        at = next((at for name in names if name and (at := text.find(name)) >= 0), -1)
        return text.count("\n", 0, at) + 1 if at >= 0 else 0

    def _of_file(self, target: ImpactTarget, explained: set[str], is_short: bool) -> Iterator[Gap]:
        file, name = self._files[target.path], target.path.rpartition("/")[2]
        if is_short and len(explained) == 1 and file.role is not Role.TEST:
            stem = stem_of(target.path)
            is_module = family_of(file.path, file.language) is not Rules and stem not in (
                "index",
                "__init__",
                "mod",
            )
            yield from self._mentions(target, stem if is_module or not stem else name, explained)

    def _of_symbol(self, target: ImpactTarget, explained: set[str], is_short: bool) -> Iterator[Gap]:
        file = self._files[target.path]
        symbols = decode_symbols(self._sources.payload(file.facts)) if file.facts else ()
        symbol = next((each for each in symbols if each.name == target.symbol), None)
        routes = [
            each
            for each in self._links.routes(self._checkout).routes
            if (target.path, target.symbol) in ((each.path, each.symbol), *each.handlers)
        ]
        if routes:
            yield self._unrouted(target, routes)
        if symbol is None and routes:
            return
        name = (
            (constructed(target.symbol) or target.symbol).removeprefix(f"{ENVIRONMENT}:").rpartition(".")[2]
        )
        unfollowed = self._links.unfollowed(self._checkout, name)
        family = family_of(file.path, file.language)
        lines = [
            (path, line)
            for path in sorted(unfollowed, key=lambda path: (self._files[path].role is not Role.SOURCE, path))
            if (path == target.path or path not in explained)
            and family_of(path, self._files[path].language) is family
            for line in unfollowed[path]
        ]
        if places := [f"{path}:{line}" for path, line in lines if line > 0]:
            receivers = "have receivers" if places[1:] else "has a receiver"
            yield Gap(
                str(target),
                "unknown_receiver",
                f"{_calls(places, name)} {receivers} of unknown type",
                places[:_MOST_PLACES],
            )
        bases = self._library_bases(target) if symbol and symbol.kind == "method" else []
        owner = self._links.declarations(self._checkout, target.path, target.symbol.rpartition(".")[0])
        may_implement = bases or family.SEVERAL_RESULTS or any(each.bases for each in owner)
        if (
            may_implement
            and "." in target.symbol
            and (places := [f"{path}:{-line}" for path, line in lines if line < 0])
        ):
            text = f"{_calls(places, name)} on a library's type, which its own type may implement or extend"
            yield Gap(str(target), "library_receiver", text, places[:_MOST_PLACES])
        if not is_short:
            return
        is_part = symbol is None or symbol.kind in PARTS
        namesakes = set() if is_part else self._namesakes(name)
        if not is_part or len(explained) == 1:
            yield from self._mentions(target, name, explained | unfollowed.keys() | namesakes)
        if symbol and not (is_part or routes):
            yield from self._declared(target, symbol, family, bases)

    def _unrouted(self, target: ImpactTarget, routes: list[ResolvedRoute]) -> Gap:
        unmatched = self._links.unfollowed(self._checkout, UNMATCHED_REQUESTS)
        places = [f"{path}:{line}" for path in sorted(unmatched) for line in unmatched[path]]
        served = ", ".join(list(dict.fromkeys(each.symbol for each in routes))[:SHORT_ANSWER])
        text = f"serves {served}, which may be requested from outside the project or by a computed URL"
        text += f"; {len(places):,} request{'s fit' if places[1:] else ' fits'} no route" * bool(places)
        return Gap(str(target), "route", text, places[:_MOST_PLACES])

    def _declared(
        self, target: ImpactTarget, symbol: Symbol, family: type[Rules], bases: list[str]
    ) -> Iterator[Gap]:
        meant = self._overloads.get(target)
        here = [f"{target.path}:{line}" for line in (sorted(meant.first_lines) if meant else [symbol.start])]
        marks = [
            m
            for each in self._links.declarations(self._checkout, target.path, symbol.name)
            for m in each.marks
        ]
        if decorators := [
            mark for mark in marks if mark.startswith(DECORATOR) and not _HARMLESS.search(mark)
        ]:
            listed = ", ".join(dict.fromkeys(decorators))
            yield Gap(
                str(target), "decorator", f"may be registered by a decorator or annotation: {listed}", here
            )
        name = symbol.name.rpartition(".")[2]
        if not constructed(symbol.name) and (name in _CALLED_IMPLICITLY or name[:2] == name[-2:] == "__"):
            yield Gap(str(target), "implicit", "the language or its library calls this name by itself", here)
        elif bases and PRIVATE not in marks and not family.SEVERAL_RESULTS:
            yield Gap(str(target), "library_base", f"a library may call it through {', '.join(bases)}", here)
        if self._files[target.path].role is Role.SOURCE and (PUBLIC in marks or family.exports(symbol.name)):
            yield Gap(str(target), "exported", "exported, so callers may lie outside the project", here)

    def _library_bases(self, method: ImpactTarget) -> list[str]:
        """Those that its class names, or that it implements by itself."""
        owner = ImpactTarget(method.path, method.symbol.rpartition(".")[0])
        declared = (
            self._links.declarations(self._checkout, method.path, each.symbol) for each in (owner, method)
        )
        if not (bases := {base.partition("<")[0] for each in chain(*declared) for base in each.bases}):
            return []
        inside = self._graph.steps_from((owner, method), (INHERITS, OVERRIDES))
        known = {name for step in inside for name in step.target.symbol.split(".")}
        return sorted(base for base in bases if base.rpartition(".")[2] not in known)

    def _namesakes(self, name: str) -> set[str]:
        """The files in which the name is explained by another symbol that has it."""
        holders = (
            *self._links.links_to_name(self._checkout, name),
            *self._links.symbols_named(self._checkout, name),
        )
        return {path for path, _ in holders}

    def _mentions(self, target: ImpactTarget, name: str, explained: set[str]) -> Iterator[Gap]:
        corpus = self._sources.get(TextIndex).corpus(self._checkout)
        longest = max(re.findall(r"\w+", name), key=len, default="")
        if not (parts := words(longest)):
            return
        holders = corpus.find(np.array([term(parts[0])], np.uint32)).document
        numbers = sorted(
            (number for number in set(holders.tolist()) if corpus.entries[number].path not in explained),
            key=lambda number: (corpus.entries[number].role is not Role.SOURCE, number),
        )
        pattern = re.compile(rf"{re.escape(name)}(?<![A-Za-z0-9_]{re.escape(name)})(?![A-Za-z0-9_])")
        places = []
        for number in numbers[:_MOST_READ]:
            entry, text = corpus.entries[number], corpus.text(number)
            is_code = family_of(entry.path, entry.language) is not Rules
            for found in islice(pattern.finditer(text), _MOST_PLACES):
                before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
                if not (is_code and before.lstrip().startswith(_COMMENT_STARTS)):
                    line = text.count("\n", 0, found.start()) + 1
                    places.append(f"{entry.path}:{line}")
                    break
        is_cut = len(numbers) > _MOST_READ
        if places or is_cut:
            files = f"{'at least ' * is_cut}{len(places):,} " + (
                "file that has" if len(places) == 1 else "files that have"
            )
            yield Gap(
                str(target),
                "unlinked_name",
                f"`{name}` is named in {files} no link to it",
                places[:_MOST_PLACES],
            )


def _calls(places: Sequence[str], name: str) -> str:
    """Like calls within one symbol have one place."""
    return f"at least {len(places):,} call{'s' * (len(places) > 1)} named `{name}`"
