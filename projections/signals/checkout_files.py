"""One checkout's files as anchors see them: lines, symbols, fingerprints, and what Git says was renamed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from lodemap.domain.anchors import Fingerprint, fingerprint_of
from lodemap.domain.commits import Commit
from lodemap.domain.facts import Symbol, decode_symbols
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.log import Payloads


def leaf(name: str) -> str:
    return name.rpartition(".")[2]


def version_of(entry: FileEntry) -> str:
    return entry.blob[:12]


class CheckoutFiles:
    """All that it keeps only saves work: its answers depend on the files and commits of the last `update`."""

    def __init__(self, payloads: Payloads) -> None:
        self._payloads = payloads
        self.files: Mapping[str, FileEntry] = {}
        self._commits: Sequence[Commit] = ()
        self._sorted: list[str] | None = None
        self._renames: dict[str, list[str]] | None = None
        self._indexed: dict[str, tuple[str, set[str]]] = {}
        self._definers: dict[str, set[str]] = defaultdict(set)
        self._index_holds = False
        self._lines = lru_cache(256)(lambda digest: self._read(digest).decode(errors="replace").split("\n"))
        self._symbols = lru_cache(1024)(lambda digest: decode_symbols(self._read(digest)))
        self._print = lru_cache(20_000)(self._fingerprint)

    def update(self, files: Mapping[str, FileEntry], commits: Sequence[Commit]) -> None:
        self._renames = self._renames if commits is self._commits else None
        self.files, self._commits, self._sorted, self._index_holds = files, commits, None, False

    def lines(self, path: str) -> Sequence[str]:
        return self._lines(self.files[path].text)

    def symbols(self, path: str) -> Sequence[Symbol]:
        return self._symbols(self.files[path].facts) if path in self.files else ()

    def code(self, path: str, symbol: Symbol | None = None) -> Fingerprint:
        entry = self.files[path]
        if symbol:
            return self._print(entry.text, entry.language, symbol.start, symbol.end)
        if not entry.text or entry.role is Role.DATA:  # Its text is at most an outline.
            return Fingerprint(version_of(entry))
        return self._print(entry.text, entry.language, 1, None)

    def below(self, folder: str) -> Sequence[str]:
        """The files at any depth under a path that ends in a slash, in order."""
        if self._sorted is None:
            self._sorted = sorted(self.files)
        if folder in ("", "./"):
            return self._sorted
        return self._sorted[bisect_left(self._sorted, folder) : bisect_left(self._sorted, folder[:-1] + "0")]

    def renamed(self, path: str) -> str | None:
        """The present file that the checkout's history made of one that is gone."""
        if self._renames is None:
            self._renames = defaultdict(list)
            for commit in self._commits:
                for old, new in commit.renames:
                    self._renames[old].append(new)
        waiting, seen = [path], {path}
        for old in waiting:
            for new in self._renames.get(old, ()):
                if new in self.files:
                    return new
                if new not in seen:
                    seen.add(new)
                    waiting.append(new)
        return None

    def definers(self, name: str) -> list[str]:
        """The files that have a symbol whose name ends as this one does."""
        if not self._index_holds:
            for path in [p for p, (facts, _) in self._indexed.items() if self._facts(p) != facts]:
                for each in self._indexed.pop(path)[1]:
                    self._definers[each].discard(path)
            for path in self.files.keys() - self._indexed.keys():
                leaves = {leaf(symbol.name) for symbol in self.symbols(path)}
                self._indexed[path] = self.files[path].facts, leaves
                for each in leaves:
                    self._definers[each].add(path)
            self._index_holds = True
        return sorted(self._definers.get(leaf(name), ()))

    def _facts(self, path: str) -> str | None:
        return self.files[path].facts if path in self.files else None

    def _read(self, digest: str) -> bytes:
        return (self._payloads.payload(digest) if digest else None) or b""

    def _fingerprint(self, text: str, language: str, start: int, end: int | None) -> Fingerprint:
        return fingerprint_of("\n".join(self._lines(text)[start - 1 : end]), language)
