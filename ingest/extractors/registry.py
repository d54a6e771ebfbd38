"""Which format a path has, among those built in and those that other packages add."""

from functools import cache
from importlib.util import find_spec
from zlib import crc32

from msgspec import Struct

from lodemap.ingest.extractors.formats import FORMATS, INTERPRETERS, canonical_name
from lodemap.ingest.extractors.protocol import Format

ENTRY_POINTS = "lodemap.formats"
"""The group in which a package names a `Format`, or a list of them."""

_UNKNOWN = Format("", "")
_SUFFIXES = {program: suffix for suffix, programs in INTERPRETERS.items() for program in programs.split()}
_installed: set[str] = set()


class FormatRegistry(Struct, frozen=True):
    by_name: dict[str, Format]
    added: tuple[Format, ...]
    failures: tuple[str, ...]


@cache
def registry() -> FormatRegistry:
    from importlib.metadata import entry_points

    added: list[Format] = []
    failures = []
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            loaded = entry.load()
            formats = [loaded] if isinstance(loaded, Format) else list(loaded)
            if not all(
                isinstance(each, Format) and each.extractor and each.extractor.version for each in formats
            ):
                raise TypeError("it is not a Format with an extractor")
            added += formats
        except Exception as error:  # Another package's fault must not stop a scan.
            failures.append(f"{entry.name} ({entry.value}): {error}")
    by_name = {name: each for each in (*FORMATS, *added) for name in each.names.lower().split()}
    return FormatRegistry(by_name, tuple(added), tuple(failures))


def format_of(path: str, text: str = "") -> Format:
    """By the name; where that says nothing, by the first line of the text."""
    known, name = registry().by_name, canonical_name(path)
    return known.get(name) or known.get(name[name.rfind(".") :]) or known.get(_script_suffix(text), _UNKNOWN)


@cache
def scripts_version() -> str:
    """Changes with any extractor that a first line can call for."""
    extractors = (registry().by_name[suffix].extractor for suffix in INTERPRETERS)
    versions = [each.version for each in extractors if each]
    return f"scripts/{crc32(repr((INTERPRETERS, versions)).encode()):08x}"


def _script_suffix(text: str) -> str:
    if not text.startswith("#!"):
        return ".php" if text.startswith("<?php") else ""
    # The program may stand behind `env`, its options and its variables, and may end with a version.
    words = text[2:200].partition("\n")[0].lower().split()
    programs = (
        word.rpartition("/")[2].removeprefix("-s").rstrip("0123456789.") for word in words if "=" not in word
    )
    return next((_SUFFIXES[program] for program in programs if program in _SUFFIXES), "")


def is_ready(found: Format) -> bool:
    """Whether its libraries are installed. A miss is not cached, so a later installation is noticed."""
    for module in found.needs:
        if module not in _installed:
            if find_spec(module) is None:
                return False
            _installed.add(module)
    return True


def missing_extras() -> dict[str, list[str]]:
    """Each extra that is not installed, with the formats that need it."""
    missing: dict[str, list[str]] = {}
    for each in (*FORMATS, *registry().added):
        if not is_ready(each):
            missing.setdefault(each.extra, []).append(each.language)
    return missing
