"""Opens ZIP archives and XML within limits, and turns a library's failure into a reason."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from xml.parsers import expat

from lodemap.ingest.extractors.protocol import Source, Unreadable

LARGEST_DOCUMENT = 100 * 1024**2
"""Of a workbook, notebook, PDF or other file that must be gone through to be mapped."""
LARGEST_EXPANSION = 1024**3
HIGHEST_RATIO = 200
"""How many times its stored size a member of over 10 MB may expand to."""
DEEPEST = 200
TOO_DEEP = f"nested deeper than the limit of {DEEPEST} levels"
ENCRYPTED = "encrypted with a password"
OLE_MARK = b"\xd0\xcf\x11\xe0"


class XmlEvent(NamedTuple):
    """An element's start or end, or text, which has no tag. Names have no namespace prefix."""

    tag: str
    opens: bool
    values: dict[str, str]
    text: str
    line: int


@contextmanager
def errors_as_unreadable(what: str) -> Iterator[None]:
    """Libraries raise anything at all on a damaged file."""
    try:
        yield
    except Unreadable:
        raise
    except RecursionError as error:
        raise Unreadable(TOO_DEEP) from error
    except Exception as error:
        # The library's own words could quote the file's data.
        raise Unreadable(f"truncated, damaged or not {what} ({type(error).__name__})") from error


def check_size(source: Source) -> None:
    if source.size > LARGEST_DOCUMENT:
        raise Unreadable(f"larger than the limit of {LARGEST_DOCUMENT // 1024**2} MB")


@contextmanager
def open_archive(source: Source, what: str) -> Iterator[zipfile.ZipFile]:
    """An office document's archive. `zipfile` never yields more than the sizes that are checked here."""
    check_size(source)
    with errors_as_unreadable(what), source.open() as stream:
        if stream.read(4) == OLE_MARK:
            raise Unreadable(f"{ENCRYPTED}, or of an older format than its name says")
        with zipfile.ZipFile(stream) as opened:
            members = opened.infolist()
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable(ENCRYPTED)
            if sum(member.file_size for member in members) > LARGEST_EXPANSION or any(
                each.file_size > max(10 * 1024**2, HIGHEST_RATIO * each.compress_size) for each in members
            ):
                raise Unreadable(f"expands past the limit of 1 GB, or {HIGHEST_RATIO} times its size")
            yield opened


def member_events(opened: zipfile.ZipFile, name: str) -> Iterator[XmlEvent]:
    with opened.open(name) as stream:
        yield from xml_events(iter(lambda: stream.read(1 << 16), b""))


def relationships(opened: zipfile.ZipFile, name: str) -> dict[str, str]:
    """The targets of a member's relationships, by their ids."""
    folder, _, file = name.rpartition("/")
    listing = f"{folder}/_rels/{file}.rels"
    events = member_events(opened, listing) if listing in opened.namelist() else ()
    return {event.values["Id"]: event.values.get("Target", "") for event in events if "Id" in event.values}


def xml_events(chunks: Iterable[bytes | str]) -> Iterator[XmlEvent]:
    """No entity is expanded, and nothing outside the file is loaded."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    events: list[XmlEvent] = []
    depth = 0

    def start(tag: str, values: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > DEEPEST:
            raise Unreadable(TOO_DEEP)
        values |= {name.rpartition(":")[2]: value for name, value in values.items() if ":" in name}
        events.append(XmlEvent(tag.rpartition(":")[2], True, values, "", parser.CurrentLineNumber))

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        events.append(XmlEvent(tag.rpartition(":")[2], False, {}, "", 0))

    def refuse(*_: object) -> None:
        raise Unreadable("declares XML entities, which are never expanded")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse
    parser.CharacterDataHandler = lambda text: events.append(XmlEvent("", False, {}, text, 0))
    try:
        is_empty = True
        for chunk in chunks:
            is_empty = False
            parser.Parse(chunk, False)
            yield from events
            events.clear()
        parser.Parse(b"", not is_empty)
    except expat.ExpatError as error:
        yield from events
        raise Unreadable(f"not valid XML: {error}") from error
    yield from events
