"""A checkout's concepts: the automatic groups, with people's decisions applied in order."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Literal

from msgspec import Struct

from lodemap.domain.concepts import (
    BY_FEATURES,
    BY_FOLDERS,
    ConceptMark,
    Decision,
    FileMark,
    is_named_in,
    slug,
)
from lodemap.domain.errors import NotFound
from lodemap.projections.concepts.folders import FileGroup, Member
from lodemap.projections.concepts.former_groups import displaced, former_ids, holder_of, with_former
from lodemap.projections.moves import Moves

_BY_HAND = Member(1.0, "mapped by a person")
_MARKED_FILES = 5


class ConceptBrief(Struct):
    id: str
    name: str
    aliases: list[str]
    files: list[str]
    """Those of its files that the answer is about."""
    source: str


class Concept(Struct):
    id: str
    name: str
    files: dict[str, Member] = {}
    source: Literal["automatic", "human"] = "automatic"
    summary: str = ""
    aliases: list[str] = []
    given_names: list[str] = []
    """Every name and alias that a person gave it. Only these steer ranking."""
    former_names: list[str] = []
    unmapped: set[str] = set()
    is_feature: bool = False

    @property
    def mapped(self) -> list[str]:
        return [path for path, member in self.files.items() if member is _BY_HAND]

    def brief(self, files: Iterable[str]) -> ConceptBrief:
        return ConceptBrief(self.id, self.name, self.aliases, list(files), self.source)


class ConceptMap:
    def __init__(
        self,
        groups: Mapping[str, FileGroup],
        folders: Mapping[str, FileGroup],
        decisions: Sequence[Decision],
        moves: Moves,
    ) -> None:
        """`folders` are the groups that older corrections mean."""
        self._folders, self._former = folders, former_ids(decisions, folders, moves)
        groups = with_former(groups, folders, self._former)
        self.concepts = {
            key: Concept(key, each.name, dict(each.files), is_feature=each.is_feature)
            for key, each in sorted(groups.items())
        }
        self.moves = moves
        self.files = moves.files
        self.settled: set[str] = set()
        """The items of the review that were decided."""
        self._groups = groups
        self._merged: dict[str, str] = {}
        self._rejected: set[str] = set()
        self._relations: list[tuple[str, str, str, bool]] = []
        for decision in decisions:
            self._apply(decision)
        self.concepts = {key: each for key, each in self.concepts.items() if key not in self._rejected}

    @cached_property
    def owners(self) -> Mapping[str, list[Concept]]:
        """Each file's concepts, the surest first."""
        found = defaultdict(list)
        for concept in self.concepts.values():
            for path in concept.files:
                found[path].append(concept)
        for path, owners in found.items():
            if len(owners) > 1:
                owners.sort(key=lambda concept, path=path: -concept.files[path].confidence)  # type: ignore[misc]
        return dict(found)

    @cached_property
    def relations(self) -> dict[tuple[str, str, str], bool]:
        """Whether a person stated or denied each (concept, kind, concept)."""
        ends = ((self._now(a), kind, self._now(b), holds) for a, kind, b, holds in self._relations)
        return {
            (a, kind, b): holds for a, kind, b, holds in ends if a != b and {a, b} <= self.concepts.keys()
        }

    def of_files(self, paths: Iterable[str]) -> list[ConceptBrief]:
        """In the order of the first file of each."""
        found = defaultdict(list)
        for path in dict.fromkeys(paths):
            for concept in self.owners.get(path, ()):
                found[concept.id].append(path)
        return [self.concepts[key].brief(files) for key, files in found.items()]

    def find(self, name: str) -> Concept | None:
        key, every = slug(name), self.concepts.values()
        named = [each for each in every if slug(each.name) == key]
        named += [each for each in every if key in map(slug, (each.id, *each.aliases, *each.former_names))]
        # A name that a person gave may since have become an automatic one too.
        return min(named, key=lambda each: each.source != "human") if key and named else None

    def meant_by(self, target: str) -> Concept | None:
        """Unlike `find`, it takes no path or qualified symbol for a name that has the same words."""
        concept = self.find(target)
        names = (concept.id, concept.name, *concept.aliases, *concept.former_names) if concept else ()
        return concept if target.casefold() in map(str.casefold, names) else None

    def named(self, name: str) -> Concept:
        if concept := self.find(name):
            return concept
        similar = get_close_matches(name[:200], [each.name for each in self.concepts.values()])
        hint = f"Did you mean {' or '.join(similar)}?" if similar else "`lodemap concept list` shows them."
        raise NotFound(f"This project has no concept {name[:200]}.", hint)

    def called_in(self, text: str) -> list[tuple[Concept, str, bool]]:
        """The corrected concepts that a text names, by which name, and whether a person gave that name."""
        text, found = text.casefold(), []
        for concept in self.concepts.values():
            names = (*concept.given_names, concept.name) if concept.source == "human" else ()
            if name := next((name for name in names if is_named_in(name, text)), ""):
                found.append((concept, name, name in concept.given_names))
        return found

    def mark(self, concept: Concept) -> ConceptMark:
        own = sorted(self._groups[concept.id].files) if concept.id in self._groups else []
        own.sort(key=lambda path: -self.moves.files[path].size)
        grouping = BY_FOLDERS if concept.id in self._former else BY_FEATURES
        return ConceptMark(concept.id, concept.name, self.file_marks(own[:_MARKED_FILES]), grouping)

    def mark_named(self, name: str) -> ConceptMark | None:
        return self.mark(concept) if (concept := self.find(name)) else None

    def file_marks(self, paths: Iterable[str]) -> tuple[FileMark, ...]:
        return tuple(FileMark(path, self.moves.files[path].blob) for path in paths)

    def _now(self, key: str) -> str:
        while key in self._merged:
            key = self._merged[key]
        return key

    def _paths(self, marks: Iterable[FileMark]) -> list[str]:
        return [path for mark in marks if (path := self.moves.now(mark.path, mark.blob))]

    def marked(self, mark: ConceptMark) -> Concept | None:
        """An older mark that no decision here has, such as a link's, may get a concept that is not listed."""
        key, is_former = mark.id, mark.grouping == BY_FOLDERS
        if is_former and key not in self._former:
            key = key if key in self._folders else holder_of(mark, self._folders, self.moves)
            if key and key not in self._former:
                group, listed = self._folders[key], self.concepts.get(self._now(key))
                is_same = key in self._groups and self._groups[key].files.keys() == group.files.keys()
                return listed if is_same else Concept(key, group.name, dict(group.files))
        elif not is_former and key in self._former and displaced(key) in self._groups:
            key = displaced(key)
        if self._now(key) not in self.concepts and not is_former:
            key = holder_of(mark, self._groups, self.moves)
        return self.concepts.get(self._now(key))

    def _apply(self, decision: Decision) -> None:
        self.settled.add(decision.item)
        action, words, mark = decision.action, decision.words, decision.concept
        if action == "dismiss":
            return
        if action == "create":
            self.concepts.setdefault(self._now(mark.id), Concept(mark.id, mark.name))
        concept, other = self.marked(mark), decision.other and self.marked(decision.other)
        if concept is None:
            return
        # A verdict on one of its links says nothing of the concept itself.
        if not (decision.item and action in ("map", "unmap", "relate", "unrelate")):
            concept.source = "human"
        concept.summary = decision.summary or concept.summary
        if action in ("create", "accept"):
            self._rejected.discard(concept.id)
        if action in ("create", "rename"):
            name = words or mark.name
            concept.given_names = [*(n for n in concept.given_names if n != concept.name), name]
            concept.former_names.append(concept.name)
            concept.name = name
        if action in ("create", "map"):
            concept.files.update(dict.fromkeys(self._paths(decision.files), _BY_HAND))
            concept.unmapped -= concept.files.keys()
        elif action == "unmap":
            for path in self._paths(decision.files):
                concept.files.pop(path, None)
                concept.unmapped.add(path)
        elif action == "alias" and words not in concept.aliases:
            concept.aliases.append(words)
            concept.given_names.append(words)
        elif action == "reject":
            self._rejected.add(concept.id)
        elif action == "merge" and other and other is not concept:
            self._merge(concept, other)
        elif action in ("relate", "unrelate") and other:
            self._relations.append((concept.id, words, other.id, action == "relate"))

    def _merge(self, concept: Concept, into: Concept) -> None:
        brought = {path: member for path, member in concept.files.items() if path not in into.unmapped}
        into.files = brought | into.files | dict.fromkeys(concept.mapped, _BY_HAND)
        into.unmapped = (into.unmapped | concept.unmapped) - into.files.keys()
        into.aliases += [name for name in concept.aliases if name not in into.aliases]
        into.given_names += concept.given_names
        into.former_names += [concept.id, concept.name, *concept.former_names]
        into.source, into.is_feature = "human", into.is_feature or concept.is_feature
        self._merged[concept.id] = into.id
        del self.concepts[concept.id]
