"""Spends a budget on numbered code: the lines that are likeliest to change, for the tokens that they cost."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from lodemap.domain.facts import Symbol
from lodemap.domain.token_count import count_tokens
from lodemap.projections.ranking.functions import Place, RankedCode, RankedSymbol
from lodemap.projections.text.terms import terms

_WHOLE, _PIECE = 24, 12
"""In lines: the longest function that is never cut, and the pieces of a longer one."""
_LONGEST_LINE = 240
_LONGEST_SIGNATURE = 6
_HIT = 3.0
"""How much likelier than a plain line is the line that has most of the task's words."""
_COMMENT = 0.3
_LEAST_SCORE = 0.002
_PATH_SHARE = 0.08
_JOINED = 5
"""Between how many of the best functions calls are looked for."""
EXTRACTED_LANGUAGES = {
    *("pdf", "word", "slides", "notebook", "csv", "jsonl", "excel", "ods", "sqlite"),
    *("parquet", "arrow", "numpy", "hdf5", "netcdf", "matlab", "fits"),
}
_EXTRACTED = " (extracted text: these are not the file's own lines)"


class Excerpt(Struct, frozen=True):
    """Lines that an answer shows."""

    path: str
    start: int
    end: int
    symbol: str


class Source(Struct, frozen=True):
    text: str = ""
    excerpts: list[Excerpt] = []


class _Piece(Struct, frozen=True):
    block: int
    lines: list[int]
    chance: float
    cost: int


def is_extracted(language: str, text: Sequence[str], symbols: Sequence[Symbol]) -> bool:
    """Whether what is stored of a file is its prose, its cells or an outline, with other line numbers."""
    if language in ("json", "yaml", "xml"):
        return any(
            line.lstrip().startswith(f"{each.kind} {each.name}")
            for each in symbols[:1]
            for line in text[each.start - 1 : each.start]
        )
    return language in EXTRACTED_LANGUAGES


def source_within(
    code: RankedCode,
    budget: int,
    lines_of: Callable[[str], Sequence[str]],
    symbols_of: Callable[[str], Sequence[Symbol]],
    extracted: Callable[[str], bool] = lambda _: False,
) -> Source:
    blocks = [
        each.symbol for each in code.blocks if each.symbol.score >= _LEAST_SCORE or each is code.blocks[0]
    ]
    path_lines = _within(_call_paths(code, lines_of, symbols_of), int(_PATH_SHARE * budget))
    left = budget - sum(count_tokens(line) + 1 for line in path_lines)
    pieces = [
        each for n, block in enumerate(blocks) for each in _pieces(n, block, lines_of(block.path), code)
    ]
    pieces.sort(key=lambda each: -each.chance / each.cost)
    # Some of the best function is shown, however dear it is.
    best = next((each for each in pieces if not each.block), None)
    pieces.sort(key=lambda each: each is not best)
    shown: dict[int, set[int]] = {}
    for piece in pieces:
        block, held = blocks[piece.block], shown.get(piece.block, set())
        text = lines_of(block.path)
        wanted = [] if held else [n for n in _signature(block, text) if n not in piece.lines]
        cost = (
            piece.cost
            + sum(_cost(n, text) for n in wanted)
            + (not held) * (count_tokens(_heading(block, extracted(block.path))) + 3)
        )
        if cost <= left:
            left -= cost
            shown[piece.block] = held | {*wanted, *piece.lines}
    out, excerpts = [], []
    for number in sorted(shown):
        block, text = blocks[number], lines_of(blocks[number].path)
        out.append(_heading(block, extracted(block.path)))
        runs = list(_runs(shown[number], text))
        for start, end in runs:
            out += ["…"] * (start > runs[0][0])
            out += (_numbered(n, text) for n in range(start, end + 1) if n in shown[number])
            excerpts.append(Excerpt(block.path, start, end, block.symbol))
        out += ["…"] * any(line.strip() for line in text[runs[-1][1] : block.end])
    return Source("\n".join([*out, *path_lines]) if out else "", excerpts)


def _pieces(number: int, block: RankedSymbol, text: Sequence[str], code: RankedCode) -> Iterator[_Piece]:
    kept = list(_code_lines(block, text))
    hits = [sum(code.terms.get(term, 0.0) for term in set(terms(text[n - 1]).tolist())) for n in kept]
    best = max(hits, default=0.0) or 1.0
    worth = [
        (_COMMENT if text[n - 1].lstrip().startswith(("#", "//", "*", "/*")) else 1) * (1 + _HIT * hit / best)
        for n, hit in zip(kept, hits, strict=True)
    ]
    count = 1 if len(kept) <= _WHOLE else round(len(kept) / _PIECE)
    for each in range(count if kept else 0):
        low, high = len(kept) * each // count, len(kept) * (each + 1) // count
        share = (sum(worth[low:high]) / sum(worth)) ** 0.85  # A change is often in several of them.
        yield _Piece(
            number, kept[low:high], block.score * share, 2 + sum(_cost(n, text) for n in kept[low:high])
        )


def _code_lines(block: RankedSymbol, text: Sequence[str]) -> Iterator[int]:
    """Without blank lines, and without all but the first of a docstring."""
    closing = ""
    for number in range(block.start, min(block.end, len(text)) + 1):
        line = text[number - 1].strip()
        if closing:
            closing = "" if closing in line else closing
        elif line:
            quotes = line.removeprefix("r")[:3]
            is_first = block.path.endswith(".py") and text[number - 2].rstrip().endswith(":")
            closing = quotes if is_first and quotes in ('"""', "'''") and line.count(quotes) == 1 else ""
            yield number


def _signature(block: RankedSymbol | Symbol, text: Sequence[str]) -> list[int]:
    """The line that names it, and those that close its brackets."""
    name = (block.symbol if isinstance(block, RankedSymbol) else block.name).rpartition(".")[2]
    numbers = range(block.start, min(block.end, block.start + 20, len(text)) + 1)
    first = next((n for n in numbers if name and name in text[n - 1] and text[n - 1].lstrip()[0] != "@"), 0)
    found, depth = [], 0
    for number in range(first, min(first + _LONGEST_SIGNATURE, len(text) + 1)) if first else ():
        found.append(number)
        if (depth := depth + text[number - 1].count("(") - text[number - 1].count(")")) <= 0:
            break
    return found


def _call_paths(
    code: RankedCode, lines_of: Callable[[str], Sequence[str]], symbols_of: Callable[[str], Sequence[Symbol]]
) -> Iterator[list[str]]:
    """How the best functions call each other, with the signature of each that lies between."""
    best = [(each.path, each.symbol) for each in code.functions(_JOINED)]
    for start in best:
        ways: list[list[Place]] = [[start]]
        seen = {start}
        for way in ways:  # It grows as it is read.
            for called in code.calls.get(way[-1], ()) if len(way) <= 3 else ():
                if called not in seen and called in best:
                    lines = [f"calls: {' → '.join(name for _, name in (*way, called))}"]
                    for path, name in way[1:]:
                        text = lines_of(path)
                        numbers = next((_signature(s, text) for s in symbols_of(path) if s.name == name), [])
                        signature = " ".join(text[n - 1].strip() for n in numbers)[:_LONGEST_LINE]
                        lines += [f"  {path}:{numbers[0]} {signature}"] if numbers else []
                    yield lines
                elif called not in seen:
                    ways.append([*way, called])
                seen.add(called)


def _within(groups: Iterator[list[str]], budget: int) -> list[str]:
    kept: list[str] = []
    for lines in groups:
        if (cost := sum(count_tokens(line) + 1 for line in lines)) <= budget:
            kept += lines
            budget -= cost
    return kept


def _runs(numbers: set[int], text: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Lines with only blank ones between them are one run."""
    filled = [n for n in range(min(numbers), max(numbers) + 1) if n in numbers or text[n - 1].strip()]
    for is_shown, run in groupby(filled, numbers.__contains__):
        if is_shown:
            yield (found := list(run))[0], found[-1]


def _heading(block: RankedSymbol, extracted: bool) -> str:
    heading = f"## {block.path}:{block.start}-{block.end} {block.symbol}".rstrip().replace("\n", "\\n")
    return heading + _EXTRACTED * extracted


def _numbered(number: int, text: Sequence[str]) -> str:
    line = text[number - 1].rstrip()
    return f"{number} {line[:_LONGEST_LINE]}" + "…" * (len(line) > _LONGEST_LINE)


def _cost(number: int, text: Sequence[str]) -> int:
    return count_tokens(_numbered(number, text)) + 1
