"""READ, GREP and GLOB over the indexed text.

They never open a file, so they cannot leave the project, follow a link, or see what a scan leaves out.
"""

import posixpath
import time

import regex
from pathspec import GitIgnoreSpec

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.files import Role
from lodemap.projections.text.corpus import Corpus

GREP_SECONDS = 5.0
_LONGEST_LINE = 300
_LONGEST_PATTERN = 500


def indexed_path(corpus: Corpus, root: str, written: str) -> str | None:
    path = _relative(root, written)
    return path if path in corpus.paths.number and corpus.entries[corpus.paths.number[path]].text else None


def read(corpus: Corpus, root: str, path: str, start: int, end: int | None, most: int) -> str:
    found = indexed_path(corpus, root, path)
    if found is None:
        raise NotFound(f"The project has no readable file {path}.", "Find one with GLOB.")
    lines = corpus.lines(corpus.paths.number[found])
    lines = lines[:-1] if lines[-1] == "" else lines
    start = max(start, 1)
    end = min(end or len(lines), len(lines), start + most - 1)
    shown = [f"{number}: {lines[number - 1][:_LONGEST_LINE]}" for number in range(start, end + 1)]
    return "\n".join([*shown, f"({found} has {len(lines)} lines)"])


def glob(corpus: Corpus, root: str, pattern: str, most: int) -> str:
    paths = [corpus.paths.all[file] for file in _matching(corpus, root, pattern)]
    return _listed(paths[:most], len(paths) > most)


def grep(corpus: Corpus, root: str, pattern: str, within: str, most: int) -> str:
    """Ignores case unless the pattern has a capital. Source files come first."""
    if len(pattern) > _LONGEST_PATTERN or regex.search(r"\{\d{3,}|\}\)*\{", pattern):
        raise InvalidInput("That pattern is too large.", "Use a shorter one, without counted repeats.")
    flags = regex.MULTILINE | (regex.IGNORECASE if pattern == pattern.lower() else 0)
    try:
        compiled = regex.compile(pattern, flags)
    except regex.error:
        compiled = regex.compile(regex.escape(pattern), flags)
    deadline = time.monotonic() + GREP_SECONDS
    hits: list[str] = []
    for file in sorted(
        _matching(corpus, root, within), key=lambda f: corpus.entries[f].role is not Role.SOURCE
    ):
        try:
            if not compiled.search(corpus.unredacted(file), timeout=max(deadline - time.monotonic(), 0)):
                continue
            text, at, number = corpus.text(file), 0, 1
            while at < len(text) and (
                found := compiled.search(text, at, timeout=max(deadline - time.monotonic(), 0))
            ):
                if len(hits) == most:
                    return _listed(hits, True)
                number += text.count("\n", at, found.start())
                first, after = (
                    text.rfind("\n", 0, found.start()) + 1,
                    text.find("\n", found.start()) + 1 or len(text),
                )
                hits.append(f"{corpus.paths.all[file]}:{number}: {text[first:after].strip()[:_LONGEST_LINE]}")
                at, number = after, number + 1
        except TimeoutError:
            return "\n".join([*hits, "(the search ran out of time; simplify the pattern or narrow the glob)"])
    return _listed(hits, False)


def _matching(corpus: Corpus, root: str, pattern: str) -> list[int]:
    pattern = _relative(root, pattern)[:_LONGEST_PATTERN]
    if pattern.count("*") > 8:
        raise InvalidInput("That glob has too many stars.", "Use one like src/**/*.py.")
    choice = regex.search(r"\{([^{}]*)\}", pattern)
    patterns = [pattern.replace(choice[0], each, 1) for each in choice[1].split(",")] if choice else [pattern]
    try:
        spec = GitIgnoreSpec.from_lines(["*"] if pattern == "." else patterns)
    except ValueError as error:
        raise InvalidInput(f"{pattern} is not a glob.", "Use one like src/**/*.py.") from error
    return [file for file, entry in enumerate(corpus.entries) if entry.text and spec.match_file(entry.path)]


def _relative(root: str, written: str) -> str:
    path = posixpath.normpath(written.strip().replace("\\", "/"))
    return "." if path == root else path.removeprefix(f"{root}/")


def _listed(lines: list[str], is_cut: bool) -> str:
    return "\n".join([*lines, *["(there are more; narrow it)"] * is_cut]) or "(nothing matches)"
