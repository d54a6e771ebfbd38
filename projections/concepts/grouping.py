"""Puts every source file in a concept: its feature, else its folder or its own name.

Only paths count, and the commit that added each file. No edit changes either.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from lodemap.domain.commits import HISTORY_DEPTH, Commit
from lodemap.domain.concepts import slug
from lodemap.domain.roles import LOCALE_FOLDERS
from lodemap.projections.concepts.features import TECHNICAL, born_with, find_features
from lodemap.projections.concepts.folders import FileGroup, Member, is_plain, singular, words_of
from lodemap.projections.links.places import folder_of

_LARGEST = 40
"""A folder of more files is split by its subfolders."""
_NAMELESS = frozenset(("init", "index", "mod", "lib", "doc"))
_FOCUSED_COMMIT = 20


def group(
    sources: Collection[str],
    folders: Mapping[str, FileGroup],
    settings: Collection[str] = (),
    births: Mapping[str, str] | None = None,
) -> dict[str, FileGroup]:
    """By id, which is the slug of the name."""
    features = find_features(sources, settings)
    loose = set(sources).difference(*(each.files for each in features.values()))
    groups = {slug(name): each for name, each in features.items()}
    for name, path, member in list(born_with(features, births or {}, loose)):
        features[name].files[path] = member
    by_singular = {singular(key): each for key, each in groups.items()}
    for name, path, member in _placed(folders, loose):
        if singular(name) in TECHNICAL and singular(name) in by_singular:
            name = f"general {name}"
        owner = by_singular.get(singular(slug(name))) or groups.setdefault(slug(name), FileGroup(name))
        owner.files.setdefault(path, member)
    return groups


def births_of(history: Sequence[Commit]) -> dict[str, str]:
    """By path, the small commit that added it. Unless the history is whole, an edit could pass for that."""
    if len(history) >= HISTORY_DEPTH or any(not (each.parents or each.files) for each in history):
        return {}
    first: dict[str, Commit] = {}
    for commit in reversed(history):
        first.update({new: first[old] for old, new in commit.renames if old in first})
        for path in commit.files:
            first.setdefault(path, commit)
    return {
        path: each.id for path, each in first.items() if each.parents and len(each.files) <= _FOCUSED_COMMIT
    }


def _placed(folders: Mapping[str, FileGroup], loose: set[str]) -> Iterator[tuple[str, str, Member]]:
    left, depths = set(loose), _least_depths(folders)
    for each in folders.values():
        own = sorted(left.intersection(each.files))
        left.difference_update(own)
        if own and not LOCALE_FOLDERS.isdisjoint(own[0].split("/")[:-2]):
            yield from (("locale", path, each.files[path]) for path in own)
        elif len(each.files) <= _LARGEST:
            yield from ((each.name, path, each.files[path]) for path in own)
        elif own:
            yield from _split(each.name, set(own), sorted(each.files), depths)
    for path in sorted(left):
        folder, name = posixpath.split(path)
        own_name = " ".join(words_of(name.partition(".")[0]))
        if own_name and own_name not in _NAMELESS and "/." not in f"/{path}":
            yield own_name, path, Member(0.7, "named for it")
        else:
            yield _folder_name(folder) or "top level", path, Member(0.7, f"in the folder {folder or '.'}/")


def _least_depths(folders: Mapping[str, FileGroup]) -> dict[str, int]:
    """By the name of a folder, how deep the highest one of that name lies."""
    found = {folder_of(path) for each in folders.values() for path in each.files}
    deepest_first = sorted(found, key=lambda folder: -folder.count("/"))
    return {_folder_name(folder): folder.count("/") for folder in deepest_first}


def _split(
    name: str, own: set[str], every: Sequence[str], depths: Mapping[str, int]
) -> Iterator[tuple[str, str, Member]]:
    """`every` is a folder's files in order. Only those in `own`, which no feature took, are placed."""
    top = _common_folder(every)
    parts = defaultdict(list)
    for path in every:
        below, slash, _ = path.removeprefix(f"{top}/").partition("/")
        parts[below if slash and len(every) > _LARGEST else ""].append(path)
    if posixpath.basename(top) in LOCALE_FOLDERS:
        parts = defaultdict(list, {"": list(every)})
    for below, paths in parts.items():
        if kept := [path for path in paths if path in own]:
            if below:
                # A chain of packages is named by its end, a small folder by itself.
                folder = _common_folder(paths) if len(paths) > _LARGEST or not top else f"{top}/{below}"
                yield from _split(_distinct_name(folder, depths) or name, own, paths, depths)
            else:
                member = Member(0.9, f"in the folder {top or '.'}/")
                yield from ((name, path, member) for path in kept)


def _common_folder(ordered: Sequence[str]) -> str:
    return folder_of(posixpath.commonprefix([ordered[0], ordered[-1]]))


def _distinct_name(folder: str, depths: Mapping[str, int]) -> str:
    """Where `db/backends` has the name, `gis/db/backends` is `gis db backends`."""
    name, (*above, own) = _folder_name(folder), folder.split("/")
    if not is_plain(own) or depths.get(name, len(above)) >= len(above):
        return name
    telling = (each for part in reversed(above) if not is_plain(each := " ".join(words_of(part))))
    return f"{next((each for each in telling if each not in name), '')} {name}".strip()


def _folder_name(folder: str) -> str:
    """`utils` says little, so it is `billing utils`."""
    names = [name for each in folder.split("/") if (name := " ".join(words_of(each)))]
    telling = next((name for name in reversed(names) if not is_plain(name)), "")
    if not names or names[-1] in (telling, "src", "lib", "main"):
        return telling
    return f"{telling} {names[-1]}".strip()
