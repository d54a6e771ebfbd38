import json
import shutil
from contextlib import closing

import pytest

from lodemap.cli.app.application import Application
from lodemap.domain.progress import Silent
from lodemap.projections.tasks.handover import hand_over
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import threads_of
from tests.commands import lodemap
from tests.fixture_logs import FIXTURES, answers
from tests.postgres import execute


@pytest.mark.parametrize("name", sorted(log.parent.name for log in FIXTURES.glob("*/log.db")) or ["missing"])
def test_a_stored_log_verifies_and_replays_to_its_answers_without_its_working_tree(name, home):
    home.mkdir()
    shutil.copy(FIXTURES / name / "log.db", home)
    expected = json.loads((FIXTURES / name / "answers.json").read_text("utf-8"))

    found = answers(home)

    assert {question: found[question] for question in expected} == expected
    assert lodemap(home, "log", "verify", "--json").json["ok"]


def test_a_postgres_log_of_the_first_format_is_migrated_whole_and_goes_on(home, database, repository):
    fixture = FIXTURES / "format-1-postgres"
    execute(database, (fixture / "log.sql").read_text())
    home.mkdir()
    shutil.copy(fixture / "origin", home)
    expected = json.loads((fixture / "answers.json").read_text("utf-8"))

    found = answers(home)

    assert {question: found[question] for question in expected} == expected
    assert lodemap(repository("--- a.py\na = 1\n").root, "scan", "--json").json["added"] == 1
    assert lodemap(home, "log", "verify", "--json").json["ok"]


def test_the_tasks_that_a_release_stored_join_threads(home):
    home.mkdir()
    shutil.copy(FIXTURES / "format-1" / "log.db", home)

    with closing(Application(home)) as app:
        tasks = app.runner(app.projects.list()[0].id, Silent()).get(Tasks)
        thread = hand_over(tasks, threads_of(tasks).to_resume(""))

    assert (thread.goal, list(thread.files)) == ("会话 expire too early", ["src/shop/sessions.py"])
