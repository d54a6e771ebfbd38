"""Keeps the meaning of corrections that were made when folders alone were concepts."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from lodemap.domain.concepts import BY_FOLDERS, ConceptMark, Decision
from lodemap.projections.concepts.folders import FileGroup
from lodemap.projections.moves import Moves


def holder_of(mark: ConceptMark, groups: Mapping[str, FileGroup], moves: Moves) -> str:
    """The id of the group that has most of a mark's files, or ""."""
    paths = [path for file in mark.files if (path := moves.now(file.path, file.blob))]
    votes = Counter(key for key, each in groups.items() for path in paths if path in each.files)
    return min(votes, key=lambda key: (-votes[key], key), default="")


def former_ids(decisions: Iterable[Decision], folders: Mapping[str, FileGroup], moves: Moves) -> set[str]:
    """Those of the folders' groups that such corrections name, and of the concepts that they created."""
    found: set[str] = set()
    for decision in decisions:
        for mark in (decision.concept, decision.other):
            if mark and mark.grouping == BY_FOLDERS and decision.action != "dismiss":
                is_created = decision.action == "create" and mark is decision.concept
                is_known = is_created or mark.id in folders or mark.id in found
                found.add(mark.id if is_known else holder_of(mark, folders, moves))
    return found - {""}


def with_former(
    groups: Mapping[str, FileGroup], folders: Mapping[str, FileGroup], kept: Iterable[str]
) -> dict[str, FileGroup]:
    """A feature that has other files than a kept group of its id makes way for it."""
    found = dict(groups)
    for key in kept:
        former, present = folders.get(key), found.pop(key, None)
        if former:
            found[key] = replace(former, is_feature=bool(present and present.is_feature))
        if present and not (former and present.files.keys() <= former.files.keys()):
            found[displaced(key)] = replace(present, name=f"{present.name} feature")
    return found


def displaced(key: str) -> str:
    return f"{key}-feature"
