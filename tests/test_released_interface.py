import json

from tests.fixture_logs import FIXTURES
from tests.interface import RELEASED, lost, offered


def test_nothing_that_a_release_offered_is_gone(tmp_path, home, resident, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "30")
    released = {line for file in RELEASED.iterdir() for line in file.read_text("utf-8").splitlines()}

    assert len(released) > 1000 and lost(sorted(released), set(offered(tmp_path, home))) == []


def test_a_missing_line_and_a_narrower_limit_count_as_lost():
    released = ["flag a", "flag b", "flag b <= 10", "flag c <= 10", "flag d >= 1"]

    assert lost(released, {"flag b", "flag b <= 9", "flag c <= 11"}) == ["flag a", "flag b <= 10"]


def test_each_releases_stored_log_holds_every_kind_of_its_events():
    for file in RELEASED.iterdir():
        kinds = {
            line.split()[1] for line in file.read_text("utf-8").splitlines() if line.startswith("event ")
        }
        stored = json.loads((FIXTURES / f"every-event-{file.stem}/answers.json").read_text("utf-8"))

        assert kinds and set(stored["events"]) == kinds
