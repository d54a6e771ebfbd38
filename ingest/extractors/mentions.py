"""Finds the paths, links and names of code in prose and in settings."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from lodemap.domain.facts import HERE, MENTIONS
from lodemap.ingest.extractors.parts import LineCounter, Parts

TABULAR = (
    "csv|tsv|xlsx|xlsm|xls|ods|jsonl|ndjson|sqlite3?|db3?|parquet|pq|arrow|feather|np[yz]|h5|hdf5|he5"
    "|nc4?|cdf|mat|fits?|fts|zarr"
)
"""The extensions of files that have sheets, columns or datasets."""
DATA = (
    f"{TABULAR}|json[c5]?|geojson|ya?ml|toml|ini|cfg|xml|txt|sql|dat|ipynb|"
    "html?|md|pdf|docx|pptx|png|svg|rds|tex"
)
_CODE = (
    "py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|cs|[ch]|[ch]pp|cc|rb|php|swift|r|jl|lua|sh"
    "|rst|mdx|adoc|css|mk|in"
)

# Searching for the extension first is many times quicker than trying a path at every word.
_ENDING = re.compile(
    rf"\.(?=[A-Za-z0-9]{{1,7}}+(?![\w(])|[A-Za-z0-9]+[^\x00-\x7f])(?:{DATA}|{_CODE}|{DATA.upper()}|R)"
    rf"(?![A-Za-z0-9_(-]|\.[A-Za-z0-9])(?:#([a-z]+):([\w.-]*\w))?"
)
_BACKWARDS = re.compile(r"[\w./\\@+-]*")
_UNSPACED = re.compile(r"[^\x00-\x7f]+(?=[A-Za-z0-9])")
_TABULAR = re.compile(rf"\.(?:{TABULAR})$", re.IGNORECASE)
_SPAN = re.compile(r"`([^`\n]{1,120})`")
_NAME = re.compile(r"[~!.]?([A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*)(\(\))?")
_CODE_LIKE = re.compile(r"[a-z0-9](?:_[a-z]|[A-Z])|[A-Z]_[A-Z]|\.|::")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:(?![^/]*\.\w+$)|//|(?:mailto|tel|data):")


def is_tabular(path: str) -> bool:
    return bool(_TABULAR.search(path))


def paths_in(text: str) -> Iterator[tuple[int, str, str, str]]:
    """The offset of each word that looks like a file's path, the path, and the part that it names."""
    for ending in _ENDING.finditer(text):
        at = ending.start()
        before = text[max(at - 200, 0) : at][::-1]
        length = _BACKWARDS.match(before).end()  # type: ignore[union-attr]
        path = text[at - length : at] + ending[0].partition("#")[0]
        if not length or path.startswith("//"):
            continue
        found = ending[1] or "", ending[2] or ""
        yield at - length, path, *found
        # Chinese puts no space before a path.
        if not path.isascii() and (words := _UNSPACED.match(path)):
            yield at - length, path[words.end() :], *found
        # A quoted name may hold spaces.
        quote = text[ending.end() : ending.end() + 1]
        if (
            quote in ("`", '"', "'")
            and length < (opening := before.find(quote))
            and "\n" not in before[:opening]
        ):
            quoted = text[at - opening : at] + ending[0].partition("#")[0]
            if not re.search(r"[$*{=<>]|: ", quoted):
                yield at - opening, quoted, *found


def add_link(parts: Parts, line: int, kind: str, address: str) -> None:
    """Adds a reference for a link's URL, unless it is external."""
    address = address.strip().strip("<>")
    if not address or _SCHEME.match(address) or "{" in address or len(address) > 300:
        return
    path, _, anchor = (unquote(piece) for piece in address.partition("#"))
    part, colon, name = anchor.partition(":")
    if not colon:
        part, name = "section" if anchor else "", anchor
    parts.point(line, kind, path.partition("?")[0] or HERE, part, name)


def add_mentions(parts: Parts, text: str) -> list[tuple[int, str]]:
    """Adds references to paths and to names in backticks. Returns the words that may be column names."""
    lines, has_tables = LineCounter(text), False
    for offset, path, part, name in paths_in(text):
        parts.point(lines.at(offset), MENTIONS, path, part, name)
        has_tables = has_tables or is_tabular(path)
    labels = []
    for span in _SPAN.finditer(text):
        words = span[1]
        if has_tables:
            labels.append((lines.at(span.start()), words))
        found = _NAME.fullmatch(words[words.find("<") + 1 : -1] if words[-1] == ">" else words)
        if found and (found[2] or _CODE_LIKE.search(found[1])):
            parts.point(lines.at(span.start()), MENTIONS, "", "symbol", found[1].replace("::", "."))
    return labels
