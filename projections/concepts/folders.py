"""Groups source files by their folders. Stored corrections name these groups, so the rules stay."""

import re
from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct

from lodemap.domain.concepts import slug
from lodemap.domain.word_set import word_set

_WRAPPERS = word_set(
    "src source sources lib libs main java kotlin scala pkg internal packages crates include com org app"
)
"""Folders that say nothing of what is in them, and do not count as a level."""
_CONTAINERS = frozenset(["core", "contrib", "modules", "apps", "features", "plugins", "extensions"])
"""The same, but they do count."""
_LAYERS = word_set("""
    api backend command component controller dao dto handler helper hook impl loader mapper model repository
    route router schema service store type util view
""")
_PLAIN = (
    _LAYERS | _WRAPPERS | {"init", "index", "mod", "base", "common", "core", "test", "spec", "setup", "doc"}
)
_ASSETS = frozenset(["assets", "static", "templates", "jinja2", "resources", "styles", "generic"])
"""Within a concept's folder, these are part of it."""
_DEEPEST = 2
_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|[^\W_a-zA-Z]+")


class Member(Struct, frozen=True):
    confidence: float
    evidence: str


class FileGroup(Struct):
    name: str
    files: dict[str, Member] = {}
    is_feature: bool = False


def singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def subject_of(file_name: str) -> str:
    """`OrderController.java` and `test_order.py` are both about "order"."""
    parts = words_of(file_name.partition(".")[0])
    while parts and is_plain(parts[-1]):
        parts.pop()
    return " ".join(parts[1:] if parts[:1] == ["test"] else parts)


def by_folders(paths: Collection[str]) -> dict[str, FileGroup]:
    """By id, which is the slug of the name. Folders and files of one name make one concept."""
    by_folder, children = defaultdict(list), defaultdict(set)
    for path in sorted(path for path in paths if "/." not in f"/{path}"):
        by_folder[path.rpartition("/")[0]].append(path)
    for folder in by_folder:
        while folder:
            parent = folder.rpartition("/")[0]
            children[parent].add(folder)
            folder = parent
    groups: dict[str, FileGroup] = {}
    layered: dict[str, list[str]] = defaultdict(list)

    def add(name: str, path: str, member: Member) -> None:
        if key := slug(name):
            groups.setdefault(key, FileGroup(name)).files.setdefault(path, member)

    def visit(folder: str, level: int, owner: tuple[str, str] | None, is_layer: bool) -> None:
        member = owner and Member(0.9, f"in the folder {owner[1]}/")
        for path in by_folder.get(folder, ()):
            if owner and member:
                add(owner[0], path, member)
                if is_layer:
                    layered[singular(subject_of(path.rpartition("/")[2]))].append(path)
            else:
                add(subject_of(path.rpartition("/")[2]), path, Member(0.8, "named for it"))
        for child in sorted(children.get(folder, ())):
            name = " ".join(words_of(child.rpartition("/")[2]))
            is_package = (
                not owner and f"{child}/__init__.py" in paths and f"{folder}/__init__.py" not in paths
            )
            is_chain = bool(folder) and len(children[folder]) == 1 and folder not in by_folder
            if name in _WRAPPERS or not name or (not level and (is_package or is_chain)):
                visit(child, level, owner, False)
            elif (
                level >= _DEEPEST
                or (name in _CONTAINERS and child in children)
                or (owner and name in _ASSETS)
            ):
                visit(child, level + 1, owner, singular(name) in _LAYERS)
            else:
                whole = f"{owner[0]} {name}" if owner and is_plain(name) else name
                visit(child, level + 1, (whole, child), singular(name) in _LAYERS)

    visit("", 0, None, False)
    # An application that is laid out in layers has each feature once in each.
    spelled = {singular(each.name): each.name for each in groups.values()}
    for subject, files in sorted(layered.items()):
        if len({singular(path.split("/")[-2]) for path in files}) > 1 and max(map(_depth, files)) == min(
            map(_depth, files)
        ):
            for path in files:
                add(
                    spelled.get(subject, subject),
                    path,
                    Member(0.7, "named for it, as are files in other layers"),
                )
    return groups


def _depth(path: str) -> int:
    return path.count("/")


def is_plain(word: str) -> bool:
    return word in _PLAIN or singular(word) in _PLAIN
