"""The floor for a scan: prints the seconds that tree-sitter alone needs for a folder's main language."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from time import perf_counter

import msgspec
from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.domain.roles import role_of
from lodemap.ingest.extractors import language_of
from lodemap.ingest.reading import MAX_TEXT_BYTES


class Parsing(Struct):
    language: str
    files: list[str]
    """The source files among those parsed, the largest last."""
    seconds: float


def time_parsing(folder: Path) -> Parsing:
    from tree_sitter_language_pack import get_parser

    by_language: dict[str, dict[str, int]] = defaultdict(dict)
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for file in (Path(place, name) for name in names):
            if not file.is_symlink() and (size := file.stat().st_size) <= MAX_TEXT_BYTES:
                by_language[language_of(file.name)][file.relative_to(folder).as_posix()] = size
    sources = {
        language: sorted(
            (path for path in sizes if role_of(path) is Role.SOURCE), key=lambda p: (sizes[p], p)
        )
        for language, sizes in by_language.items()
    }
    for language in sorted(sources, key=lambda each: -sum(by_language[each][path] for path in sources[each])):
        try:
            parser = get_parser(language)  # type: ignore[arg-type]
        except LookupError:
            continue
        if sources[language]:
            texts = [(folder / path).read_bytes() for path in by_language[language]]
            started = perf_counter()
            for text in texts:
                parser.parse(text)
            return Parsing(language, sources[language], perf_counter() - started)
    sys.exit("the repository has no source code in a language that Lodemap parses")


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(time_parsing(Path.cwd())))
