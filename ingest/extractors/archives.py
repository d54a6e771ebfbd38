"""Opens ZIP archives within limits, and turns a library's failure into a reason."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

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
def open_archive(source: Source, what: str, largest: int = LARGEST_EXPANSION) -> Iterator[zipfile.ZipFile]:
    """An office document's archive. `zipfile` never yields more than the sizes that are checked here."""
    check_size(source)
    with errors_as_unreadable(what), source.open() as stream:
        if stream.read(4) == OLE_MARK:
            raise Unreadable(f"{ENCRYPTED}, or of an older format than its name says")
        with zipfile.ZipFile(stream) as opened:
            members = opened.infolist()
            if any(member.flag_bits & 1 for member in members):
                raise Unreadable(ENCRYPTED)
            if sum(member.file_size for member in members) > largest or any(
                each.file_size > max(10 * 1024**2, HIGHEST_RATIO * each.compress_size) for each in members
            ):
                raise Unreadable(f"expands past the limit of {largest >> 20} MB, or {HIGHEST_RATIO}-fold")
            yield opened
