import os
import shutil

import pytest
import sqlalchemy as sql

from lodemap.domain.errors import LodemapError
from lodemap.domain.projects import ProjectRegistered
from lodemap.ingest.log import EventLog
from lodemap.projections import runner as running
from lodemap.projections.database import SqlProjection
from lodemap.projections.rebuilding import rebuild
from lodemap.projections.runner import Runner

NAMES = sql.Table("names", sql.MetaData(), sql.Column("name", sql.Text))


class Names(SqlProjection):
    NAME = "names"
    VERSION = 1
    EVENTS = (ProjectRegistered,)
    SCHEMA = NAMES.metadata

    def apply(self, recorded):
        self.put(NAMES, [(recorded.event.name,)])
        if recorded.event.name == "poison":
            raise ValueError("unreadable")

    def all(self):
        return list(self.db.scalars(sql.select(NAMES)))


@pytest.fixture
def log(tmp_path):
    with EventLog.open(tmp_path / "log.db") as log:
        yield log


@pytest.fixture
def runner(log, tmp_path):
    runner = Runner(log, "p", tmp_path / "projections")
    yield runner
    runner.close()


def record(log, *names, project="p"):
    log.record(project, [ProjectRegistered(name) for name in names])


def test_each_event_of_the_project_is_applied_once(log, runner):
    record(log, "a")
    runner.get(Names)
    runner.close()
    record(log, "other", project="q")
    record(log, "b")

    assert runner.get(Names).all() == ["a", "b"]


def test_an_event_that_cannot_be_applied_is_set_aside_whole(log, runner):
    record(log, "a", "poison", "b")

    assert runner.get(Names).all() == ["a", "b"]
    assert [problem.position for problem in runner.label(Names).set_aside] == [2]


def test_a_strict_rebuild_stops_at_it_and_keeps_the_old_projection(log, runner):
    record(log, "a", "poison", "b")
    runner.get(Names)
    runner.strict = True

    with pytest.raises(LodemapError, match="event 2"):
        rebuild(runner, [Names])

    assert runner.get(Names).all() == ["a", "b"]


def test_a_new_version_is_rebuilt(log, runner):
    class Shouted(Names):
        VERSION = 2

        def apply(self, recorded):
            self.put(NAMES, [(recorded.event.name.upper(),)])

    record(log, "a")
    runner.get(Names)
    runner.close()

    assert runner.get(Shouted).all() == ["A"]


def test_a_projection_of_another_log_is_not_trusted(log, runner, tmp_path):
    record(log, "a")
    runner.get(Names)
    runner.close()

    with EventLog.open(tmp_path / "other.db") as other:
        record(other, "x", "y")
        second = Runner(other, "p", tmp_path / "projections")
        assert second.get(Names).all() == ["x", "y"]
        second.close()


@pytest.mark.skipif(os.name == "nt", reason="Windows deletes no open file")
def test_deleting_the_folder_under_a_running_process_loses_nothing(log, runner, tmp_path):
    record(log, "a")
    runner.get(Names)
    shutil.rmtree(tmp_path / "projections")
    record(log, "b")

    assert runner.get(Names).all() == ["a", "b"]
    assert runner.label(Names).position == 2


def test_an_interrupted_build_resumes(log, runner, monkeypatch):
    applied = []

    class Interrupted(Names):
        def apply(self, recorded):
            applied.append(recorded.event.name)
            if applied == ["a", "b", "c"]:
                raise KeyboardInterrupt
            super().apply(recorded)

    monkeypatch.setattr(running, "_EVENTS_PER_COMMIT", 2)
    record(log, "a", "b", "c", "d")
    with pytest.raises(KeyboardInterrupt):
        runner.get(Interrupted)

    assert runner.get(Interrupted).all() == ["a", "b", "c", "d"]
    assert applied == ["a", "b", "c", "c", "d"]
