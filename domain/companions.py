"""The files that nearly always changed together with some others, by a project's commits."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable

from msgspec import Struct

from lodemap.domain.commits import Commit


class Thresholds(Struct, frozen=True):
    """`tests/benchmarks/companions.py` chose these."""

    largest_commit: int = 15
    """A commit of more files says nothing about any of them."""
    latest: int = 50
    """How many of a file's changes count, since habits change."""
    share: float = 0.7
    """Of those changes and one more, how many must have had the companion."""
    least: int = 3


class Companion(Struct, frozen=True):
    path: str
    of: str
    together: int
    changes: int

    @property
    def share(self) -> float:
        return self.together / (self.changes + 1)


def missing_companions(
    commits: Iterable[Commit],
    changed: Collection[str],
    existing: Container[str],
    limits: Thresholds = Thresholds(),  # noqa: B008
) -> list[Companion]:
    """The surest first. `commits` come newest first, and all precede the change."""
    changed, names = set(changed), dict[str, str]()
    changes, together = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for commit in commits:
        if len(commit.files) <= limits.largest_commit:
            paths = {names.get(path, path) for path in commit.files}
            for path in paths & changed:
                if changes[path] < limits.latest:
                    changes[path] += 1
                    together[path].update(paths - changed)
        names.update({old: names.get(new, new) for old, new in commit.renames})
    found = [
        Companion(other, path, count, changes[path])
        for path, counts in together.items()
        for other, count in counts.items()
        if count >= limits.least and other in existing
    ]
    surest: dict[str, Companion] = {}
    for each in sorted(found, key=lambda each: (-each.share, each.path, each.of)):
        if each.share >= limits.share:
            surest.setdefault(each.path, each)
    return list(surest.values())
