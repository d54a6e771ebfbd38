"""The rules of `.gitignore` and `.lodemapignore` files, applied to one name at a time as Git does."""

import re
from collections.abc import Sequence
from functools import cached_property

GIT_IGNORE = ".gitignore"
OWN_IGNORE = ".lodemapignore"
SIGNAL_IGNORE = ".pheromoneignore"


class IgnoreFile:
    def __init__(self, folder: str, text: str, ignores_case: bool = False) -> None:
        """`folder` is where its patterns start: "" or a path that ends in a slash."""
        self._folder = folder
        self._text = text
        self._flags = re.IGNORECASE if ignores_case else 0

    @cached_property
    def _rules(self) -> list[tuple[re.Pattern[str], bool, bool]]:
        """Each rule's pattern, whether it ignores and whether it is for folders only; the last rule first."""
        from pathspec import GitIgnoreSpec  # Slow to import, and a tree of tracked files never needs it.

        rules = []
        for line in reversed(self._text.split("\n")):
            folders_only = line.rstrip(" ").endswith("/")
            try:
                spec = GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if folders_only else line])
            except (ValueError, re.error):
                continue  # Git also lets a malformed pattern match nothing.
            for pattern in spec.patterns:
                if pattern.include is not None and (regex := getattr(pattern, "regex", None)):
                    rules.append((re.compile(regex.pattern, self._flags), pattern.include, folders_only))
        return rules

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        if not path.startswith(self._folder):
            return None
        relative = path[len(self._folder) :]
        for regex, ignores, folders_only in self._rules:
            match = regex.search(relative) if is_folder or not folders_only else None
            # The group marks a match of a folder above, which has had its own verdict.
            if match and not match.groupdict().get("ps_d"):
                return ignores
        return None


def verdict(files: Sequence[IgnoreFile], path: str, is_folder: bool) -> bool | None:
    """True to ignore, False to keep, None if no rule speaks. The innermost file comes last, and wins."""
    for file in reversed(files):
        if (found := file.verdict(path, is_folder)) is not None:
            return found
    return None
