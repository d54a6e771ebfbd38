"""Collects a file's parts (sections, keys, columns), its references, and the text to index for it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import islice
from unicodedata import normalize

from lodemap.domain.facts import FileFacts, Pointer, Symbol
from lodemap.ingest.extractors.protocol import Extraction

MOST_PARTS = 5000
MOST_POINTERS = 2000
MOST_TEXT = 2 * 1024 * 1024
"""In characters, of the text that is made from one file."""
_LONGEST_NAME = 120


def clean_name(name: object) -> str:
    """The name on one line, shortened, as valid Unicode with composed accents."""
    text = " ".join(str(name).replace("\0", " ").split())[:_LONGEST_NAME]
    return text if text.isascii() else normalize("NFC", text.encode(errors="replace").decode())


class LineCounter:
    """Converts offsets to line numbers. It is fastest when they come in order."""

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._line = text, 0, 1

    def at(self, offset: int) -> int:
        if offset >= self._offset:
            self._line += self._text.count("\n", self._offset, offset)
        else:
            self._line -= self._text.count("\n", offset, self._offset)
        self._offset = offset
        return self._line

    @property
    def last(self) -> int:
        return self.at(len(self._text.rstrip()))


class SymbolsByLine:
    """Finds the innermost symbol at a line. The symbols must be in source order."""

    def __init__(self, symbols: Sequence[Symbol]) -> None:
        self._symbols = symbols
        self._starts = [symbol.start for symbol in symbols]

    def at(self, line: int) -> int:
        index = bisect_right(self._starts, line) - 1
        while index >= 0 and self._symbols[index].end < line:
            index -= 1
        # Of several that share the line side by side, none is known to hold what is on it.
        sharing = self._symbols[bisect_left(self._starts, line) : index][:20] if index > 0 else ()
        if any(not f"{self._symbols[index].name}.".startswith(f"{each.name}.") for each in sharing):
            return self._around(line)
        return index

    def _around(self, line: int) -> int:
        earlier = range(bisect_right(self._starts, line - 1) - 1, -1, -1)
        return next((index for index in earlier if self._symbols[index].end >= line), -1)


class Parts:
    """Builds an `Extraction`. A part ends where the next one of the same or a higher level begins."""

    def __init__(self) -> None:
        self.problem = ""
        self.names: list[str] = []
        self._spans: list[tuple[str, int]] = []
        self._ends: dict[int, int] = {}
        self._open: list[tuple[int, int]] = []
        self._pointers: dict[tuple[int | str, str, str, str, str, tuple[str, ...]], None] = {}
        self._taken: dict[str, int] = {}
        self._text: list[str] = []
        self._size = 0
        self.written = 0
        """How many lines of text there are."""

    def begin(self, name: object, kind: str, level: int = 0, line: int | None = None) -> str:
        """Start a part, by default at the next line to be written. A repeated name gets a number."""
        line = line or self.written + 1
        self.close(level, line - 1)
        if not (name := clean_name(name)):
            return ""
        if len(self.names) >= MOST_PARTS:
            self.problem = f"only its first {MOST_PARTS:,} parts are mapped"
            return ""
        count = self._taken[name] = self._taken.get(name, 0) + 1
        self._open.append((level, len(self.names)))
        self.names.append(name if count == 1 else f"{name} ({count})")
        self._spans.append((kind, line))
        return self.names[-1]

    def close(self, level: int, line: int | None = None) -> None:
        while self._open and self._open[-1][0] >= level:
            self._ends[self._open.pop()[1]] = self.written if line is None else line

    def write(self, text: str) -> None:
        if self.is_full:
            self.problem = f"only the first {MOST_TEXT // 1024**2} MB of its text are kept"
            return
        text = text[:MOST_TEXT].replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
        self._text.append(text)
        self._size += len(text) + 1
        self.written += text.count("\n") + 1

    @property
    def is_full(self) -> bool:
        return self._size > MOST_TEXT

    @property
    def text(self) -> str:
        return "".join(f"{piece}\n" for piece in self._text).encode(errors="replace").decode()

    def describe(self, name: str, kind: str, level: int = 0, details: str = "") -> str:
        """Start a part, and write a line of the outline for it."""
        if name := self.begin(name, kind, level):
            self.write(f"{'  ' * level}{kind} {name}" + (f": {details}" if details else ""))
        return name

    def point(
        self,
        place: int | str,
        kind: str,
        path: str,
        part: str = "",
        name: str = "",
        members: Iterable[str] = (),
    ) -> None:
        """Add a reference from `place`, which is a line number or the name of a part."""
        self._pointers[place, kind, path, part, name, tuple(members)] = None

    def facts(self, last: int, labels: Iterable[tuple[int, str]] = ()) -> FileFacts:
        symbols = tuple(
            Symbol(name, kind, start, max(start, min(last, self._ends.get(index, last))))
            for index, (name, (kind, start)) in enumerate(zip(self.names, self._spans, strict=True))
        )
        owner = SymbolsByLine(symbols).at
        indexes = {name: index for index, name in enumerate(self.names)}
        pointers = dict.fromkeys(
            Pointer(indexes.get(each[0], -1) if isinstance(each[0], str) else owner(each[0]), *each[1:])
            for each in islice(self._pointers, 2 * MOST_POINTERS)
        )
        return FileFacts(
            symbols,
            pointers=tuple(pointers)[:MOST_POINTERS],
            labels=tuple(dict.fromkeys((owner(line), label) for line, label in labels))[:MOST_POINTERS],
        )

    def extraction(self) -> Extraction:
        """The result, with the written text to be stored in place of the file's own."""
        return Extraction(self.facts(self.written), self.problem, self.text)
