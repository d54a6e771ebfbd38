"""The `concepts` projection: decisions, proposals, and each checkout's concepts when they are asked for."""

from copy import copy
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.domain.concepts import (
    ConceptDecided,
    ConceptsProposed,
    Decision,
    DecisionUndone,
    Proposal,
    RecordedDecision,
)
from lodemap.domain.files import Role
from lodemap.domain.payloads import PayloadsErased
from lodemap.projections.concepts.concept_map import ConceptMap
from lodemap.projections.concepts.edges import Edge, edges_of
from lodemap.projections.concepts.flows import Flows, flows_of
from lodemap.projections.concepts.folders import FileGroup, by_folders
from lodemap.projections.concepts.grouping import births_of, group
from lodemap.projections.event_table import EventTableProjection
from lodemap.projections.links.projection import Links
from lodemap.projections.moves import Moves
from lodemap.projections.projection import Sources
from lodemap.projections.tables import CheckoutRevision, Tables


class _CachedConcepts(Struct):
    tables: Tables
    state: CheckoutRevision
    paths: frozenset[str]
    settings: frozenset[str]
    history: list[Commit]
    births: dict[str, str]
    folders: dict[str, FileGroup]
    groups: dict[str, FileGroup]
    flows: Flows | None = None
    concept_map: ConceptMap | None = None
    edges: dict[str, list[Edge]] | None = None


class Concepts(EventTableProjection):
    NAME = "concepts"
    VERSION = 2
    EVENTS = (ConceptDecided, DecisionUndone, ConceptsProposed, PayloadsErased)

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._decisions: list[RecordedDecision] | None = None
        self._worked: dict[str, _CachedConcepts] = {}

    def changed(self, erased: tuple[str, ...]) -> None:
        self._decisions = None
        for worked in self._worked.values():
            worked.concept_map = worked.edges = worked.flows = None

    def decisions(self) -> list[RecordedDecision]:
        """Those in force, in the order in which they apply, whatever the order of their arrival."""
        if self._decisions is None:
            events = self.events().values()
            undone = {event.decision for event in events if isinstance(event, DecisionUndone)}
            made = sorted((e.at, e.decision, e.content) for e in events if isinstance(e, ConceptDecided))
            self._decisions = [
                RecordedDecision(key, at, decision)
                for at, key, content in made
                if key not in undone and (decision := self.read(content, Decision))
            ]
        return self._decisions

    def next_time(self, now: datetime) -> datetime:
        times = (e.at for e in self.events().values() if isinstance(e, ConceptDecided | ConceptsProposed))
        return max([now, *(at + timedelta(microseconds=1) for at in times)])

    def proposals(self) -> list[Proposal]:
        made = [(e.at, e.content) for e in self.events().values() if isinstance(e, ConceptsProposed)]
        return (self.read(max(made)[1], list[Proposal]) if made else None) or []

    def concept_map(self, checkout: str) -> ConceptMap:
        """The same object while it is true. Files are grouped anew only if files come or go."""
        tables = self.sources.get(Tables)
        state, worked = tables.state(checkout), self._worked.get(checkout)
        if worked is None or worked.state != state or worked.tables is not tables:
            history = tables.history(checkout)
            paths, settings = tables.with_role(checkout, Role.SOURCE), tables.with_role(checkout, Role.CONFIG)
            births = worked.births if worked and worked.history is history else births_of(history)
            if worked and (worked.paths, worked.settings, worked.births) == (paths, settings, births):
                folders, groups = worked.folders, worked.groups
            else:
                folders = by_folders(paths)
                groups = group(paths, folders, settings, births)
            # With no decision to follow a file that moved, the same groups make the same map.
            is_kept = worked and worked.groups is groups and worked.tables is tables and not self.decisions()
            kept = copy(worked.concept_map) if worked and is_kept else None
            if kept:
                kept.moves = Moves(tables, checkout)
            worked = _CachedConcepts(
                tables, state, paths, settings, history, births, folders, groups, None, kept
            )
            self._worked[checkout] = worked
        if worked.concept_map is None:
            decisions = [each.decision for each in self.decisions()]
            worked.concept_map = ConceptMap(worked.groups, worked.folders, decisions, Moves(tables, checkout))
        return worked.concept_map

    def flows(self, checkout: str) -> Flows:
        concept_map, worked = self.concept_map(checkout), self._worked[checkout]
        if worked.flows is None:
            worked.flows = flows_of(self.sources.get(Links), checkout, concept_map)
        return worked.flows

    def edges(self, checkout: str) -> dict[str, list[Edge]]:
        """By concept. They read every link and heading, so `context` never asks for them."""
        concept_map, worked = self.concept_map(checkout), self._worked[checkout]
        if worked.edges is None:
            worked.edges = edges_of(self.sources, checkout, concept_map, self.flows(checkout))
        return worked.edges
