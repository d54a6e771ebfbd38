"""The `explorations` projection: what earlier questions found, as leads for later tasks."""

from datetime import datetime
from pathlib import Path

import msgspec
import sqlalchemy as sql
from msgspec import Struct

from lodemap.domain.events import Recorded
from lodemap.domain.explore import Explored
from lodemap.domain.payloads import PayloadsErased
from lodemap.projections.database import SqlProjection, decode_rows
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.files import Lead
from lodemap.projections.tasks.topics import PromptTopic, likeness, topic_of

_SCHEMA = sql.MetaData()
_EXPLORATIONS = sql.Table(
    "explorations",
    _SCHEMA,
    sql.Column("position", sql.Integer, primary_key=True),
    sql.Column("record", sql.LargeBinary, nullable=False),
)
_RECALLED = 1000
_ALIKE = 0.4
# What a model found by reading counts for more than what the map said, which would only echo itself.
_LOG_ODDS = {"model": 2.5, "command": 2.5, "map": 0.7}


class Exploration(Struct, array_like=True):
    time: datetime
    event: Explored


class Explorations(SqlProjection):
    NAME = "explorations"
    VERSION = 1
    EVENTS = (Explored, PayloadsErased)
    SCHEMA = _SCHEMA

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__(folder, sources)
        self._recent: list[Exploration] | None = None
        self._subjects: dict[str, PromptTopic] = {}

    def recent(self) -> list[Exploration]:
        if self._recent is None:
            newest = sql.select(_EXPLORATIONS.c.record).order_by(_EXPLORATIONS.c.position.desc())
            self._recent = decode_rows(Exploration, self.db.scalars(newest.limit(_RECALLED)))
        return self._recent

    def leads(self, task: str) -> list[Lead]:
        """One for each file that a like question cited. They do not add up."""
        asked = topic_of(task).terms
        best: dict[str, float] = {}
        for event in (each.event for each in self.recent() if each.event.cited and asked):
            if event.question not in self._subjects:
                self._subjects[event.question] = topic_of(
                    (self.sources.payload(event.question) or b"").decode()
                )
            if (alike := likeness(asked, self._subjects[event.question].terms)) >= _ALIKE:
                for path, _, _ in event.cited:
                    best[path] = max(best.get(path, 0.0), _LOG_ODDS[event.source] * alike)
        return [Lead(path, log_odds, "cited by an earlier exploration") for path, log_odds in best.items()]

    def apply(self, recorded: Recorded) -> None:
        if isinstance(event := recorded.event, Explored):
            record = msgspec.msgpack.encode(Exploration(recorded.envelope.time, event))
            self.put(_EXPLORATIONS, [(recorded.position, record)])
            self._recent = None
        else:
            self._subjects.clear()
