"""Finds the data that code names in its strings: files, the tables in its SQL, and sheets and columns."""

import re
from collections.abc import Iterator

from msgspec import structs

from lodemap.domain.facts import READS, WRITES, FileFacts, Pointer
from lodemap.ingest.extractors.mentions import DATA, is_tabular, paths_in
from lodemap.ingest.extractors.parts import MOST_POINTERS, LineCounter, SymbolsByLine
from lodemap.ingest.extractors.sql_fragments import fragment_accesses

_DataReferences = Iterator[tuple[int, str, str, str, tuple[str, ...]]]
"""An offset, the kind of pointer, a path or a table, and the table's possible columns."""

_MOST_FOLLOWED = 100
"""How many of a file's paths are followed through the variable that holds them."""

_PATH_END = re.compile(rf"""\.(?=[A-Za-z0-9]{{2,7}}+["'`?/])(?i:{DATA})(?:\?[\w=&]*|/)?(["'`])""")
_JOINED = re.compile(r"""["']([\w. -]+)/?["']\)?\s*(?:/|,|\+|\.resolve\()\s*$""")
_JOINING = re.compile(r"""(?i)(?:join|joinpath|path|paths\.get|path\.of|resolve|here)\([^()]*$|[/+]\s*$""")
_COMMENT = re.compile(r"\s*(?:#|//|/?\*|-- |>>>)")
_WRITING = re.compile(
    r"(?i:\bto_[a-z]++|write(?!r\b)[\w.]{0,40}+|[a-z]writer|\bsave\w*|ggsave|\bdump|\bexport\w*|\bcreate|\bsink"
    r"|OutputStream|appendFile\w{0,9}|\btofile|\bjldsave)\s*\((?:[^()]|\([^()]*+\)){0,300}+(?:(?<=[\w.])\([^()]*)?$"
)
_WRITING_HINT = re.compile("to_|write|save|dump|export|create|sink|output|append|tofile")
_WRITING_AFTER = re.compile(
    r"""\)?\s*,\s*(?:mode\s*=\s*)?["'][wax][bt+]*["']|\)?\.(?:write\w*\(|open\(["'][wax])|[^\n]{0,40}O_(?:WRONLY|CREATE)"""
)
_ASSIGNED = re.compile(r"\b(\w++)\s*+(?::\s*+\w++\s*+)?(?::?=|<-)[^=]{0,300}+$")
_SHELL_WRITING = re.compile(
    r"""(?:>|\btee(?: -a)?|\s-o|--out\w*[ =]|\b(?:cp|mv)(?: +\S+){1,20})\s*["']?[$\w{}]*$"""
)
_VERBS = "select|insert|update|delete|with|merge|replace|truncate|alter|drop|create"
# One pattern for each quote, as a search for a single character is several times quicker.
_SQL_STARTS = [
    re.compile(rf"{quote}\s*+(?:--.{{0,200}}+\s*+)?(?:{_VERBS.upper()}|{_VERBS}|Select)\s")
    for quote in "\"'`"
]
_SQL_SHAPE = re.compile(
    r"(?is)\A(?>.*?\bselect\b).*\bfrom\b|\b(?:insert|merge|replace)\b.{1,20}\binto\b|\A(?>.*?\bupdate\b).+\bset\b|\bdelete\s+from\b"
    r"|\b(?:alter|drop)\s+table\b|\btruncate\s"
)
_CONTINUED = re.compile(r"""[\s+\\.]*+(?:,[ \t]*+\n\s*+)?[frb]?(["'`])""")
_HEREDOC = re.compile(r"""<<-?[ \t]*["']?(\w+)["']?.*((?s:.*?))(?:\n[ \t]*+\1\b|\Z)""")
_TABLE_CALL = re.compile(
    r"""(read_sql_table|to_sql|db(?:Read|Write|Append)Table)\((?:\w+,\s*)?(?:name\s*=\s*)?["'](\w+)["']"""
)
_LABEL = re.compile(
    r""""([^"\n]{1,80})"|'([^'\n]{1,80})'|`([^`\n]{1,80})`|(?:[$.]|[\[(, ]:)([^\W\d]\w*+)(?!\()"""
)


def with_pointers(facts: FileFacts, text: str, *, shell: bool = False) -> FileFacts:
    found = [*(_shell_paths(text) if shell else _quoted_paths(text)), *_tables(text, shell)]
    if not found:
        return facts
    lines, owner = LineCounter(text), SymbolsByLine(facts.symbols).at
    pointers = dict.fromkeys(
        Pointer(owner(lines.at(offset)), kind, path, "table" if table else "", table, words)
        for offset, kind, path, table, words in found
    )
    named: dict[tuple[int, str], None] = {}
    if any(is_tabular(each.path) or each.path.endswith(".json") for each in pointers):
        named = {(owner(line), label): None for line, label in labels(text)}
    return structs.replace(
        facts, pointers=tuple(pointers)[:MOST_POINTERS], labels=tuple(named)[:MOST_POINTERS]
    )


def labels(text: str) -> Iterator[tuple[int, str]]:
    """Each short string with its line, and each name written as in `df.total`, `df$total` or `:total`."""
    lines = LineCounter(text)
    return ((lines.at(found.start()), found[found.lastindex or 0]) for found in _LABEL.finditer(text))


def _line_before(text: str, offset: int) -> str:
    return text[max(offset - 300, 0) : offset].rpartition("\n")[2]


def _quoted_paths(text: str) -> _DataReferences:
    for count, end in enumerate(_PATH_END.finditer(text)):
        before, quote, stem = _line_before(text, end.start()).rpartition(end[1])
        if count > MOST_POINTERS:
            return
        if not quote or not stem or _COMMENT.match(before) or re.match(r"(?:https?|s3|gs|ftp)://", stem):
            continue
        path = re.split(r"[{}$*:]|%s", stem)[-1] + end[0][:-1].partition("?")[0].rstrip("/")
        if (
            path != stem + end[0][:-1]
            and not path.startswith("/")
            and ":" not in stem
            and re.search(r"[{$*%]", stem)
        ):
            path = path.partition("/")[2]  # The rest of a name that is partly computed says nothing.
        while _JOINING.search(before) and (folder := _JOINED.search(before)):
            path, before = f"{folder[1]}/{path}", before[: folder.start()]
        if not before.strip(" \tfr"):
            before = text[max(end.start() - 300, 0) : end.start() - len(stem) - 1]
        if path:
            for kind in _kinds(text, before, end.end(), count < _MOST_FOLLOWED):
                yield end.start(), kind, path, "", ()


def _kinds(text: str, before: str, after: int, follow: bool) -> list[str]:
    if _writes(before) or _WRITING_AFTER.match(text, after):
        return [WRITES]
    assigned = _ASSIGNED.search(before)
    if (
        not assigned
        or not follow
        or re.search(r"(?i)read|load|open|connect", assigned[0].removeprefix(assigned[1]))
    ):
        return [READS]
    # A path in a variable is read or written where the variable is passed on.
    kinds = set()
    for use in re.compile(rf"{re.escape(assigned[1])}\b").finditer(text, after, after + 20_000):
        leading = _line_before(text, use.start())
        if not (leading[-1:].isalnum() or leading[-1:] == "_"):
            if _writes(leading) or _WRITING_AFTER.match(text, use.end()):
                kinds.add(WRITES)
            elif re.search(r"(?i)read|load|open", leading):
                kinds.add(READS)
    return sorted(kinds) or [READS]


def _writes(before: str) -> bool:
    return bool(_WRITING_HINT.search(before.lower()) and _WRITING.search(before))


def _shell_paths(text: str) -> _DataReferences:
    for offset, path, _, _ in paths_in(text):
        before = _line_before(text, offset)
        if not _COMMENT.match(before):
            path = path.partition("/")[2] if before.endswith("$") else path
            if path:
                yield offset, WRITES if _SHELL_WRITING.search(before) else READS, path, "", ()


def _tables(text: str, shell: bool) -> _DataReferences:
    strings = [(found.start(), found[2]) for found in _HEREDOC.finditer(text)] if shell else []
    done = 0
    for start in sorted(found.start() for pattern in _SQL_STARTS for found in pattern.finditer(text)):
        if start >= done and not _COMMENT.match(_line_before(text, start)):
            sql, done = _string_at(text, start)
            strings.append((start, sql))
    for offset, sql in strings:
        if _SQL_SHAPE.search(sql):
            for access in fragment_accesses(sql):
                yield offset, access.kind, "", access.table, access.words
    if any(word in text for word in ("to_sql(", "read_sql_table(", "dbReadT", "dbWriteT", "dbAppendT")):
        for call in _TABLE_CALL.finditer(text):
            yield call.start(), READS if "read" in call[1].lower() else WRITES, "", call[2], ()


def _string_at(text: str, at: int) -> tuple[str, int]:
    """The string whose opening quote ends at an offset, joined with those that continue it; and its end."""
    pieces, limit = [], at + 5000
    quote = text[at] * 3 if text.endswith(text[at] * 3, 0, at + 1) else text[at]
    while True:
        end = text.find(quote, at + 1, limit)
        while end > 0 and text[end - 1] == "\\":
            end = text.find(quote, end + 1, limit)
        if end < 0:
            break
        pieces.append(text[at + 1 : end])
        at = end + len(quote)
        if not (following := _CONTINUED.match(text, at)):
            break
        at, quote = following.end() - 1, following[1]
    return re.sub(r"\\[nt]", " ", " ".join(pieces)).replace("\\", ""), at
