"""Patterns for paths, which match as those of `.gitignore` do."""

from functools import lru_cache

from lodemap.domain.ignore import IgnoreFile
from lodemap.domain.located_signals import folders_above


def is_glob(text: str) -> bool:
    """Brackets alone make none: frameworks name files `[id].tsx`."""
    return "*" in text or "?" in text


def glob_covers(pattern: str, path: str) -> bool:
    """Whether it matches the path or a folder above it. Without a slash inside, it matches at any depth."""
    places = (path, *folders_above(path)[:-1])
    return any(_compiled(pattern).verdict(each.removesuffix("/"), each.endswith("/")) for each in places)


@lru_cache(1024)
def _compiled(pattern: str) -> IgnoreFile:
    literal = pattern if is_glob(pattern) else pattern.replace("[", "\\[").replace("]", "\\]")
    return IgnoreFile("", "\\" * literal.startswith(("#", "!")) + literal)
