import json

import pytest

from lodemap.domain.cases import accuracy
from tests.commands import lodemap
from tests.shop import SHOP


@pytest.fixture
def shop(repository):
    shop = repository(SHOP)
    sessions = (shop.root / "src/shop/sessions.py").read_text().replace("> SESSION", ">= SESSION")
    shop.commit(
        "fix(auth): sessions expired a second too late (#12)", f"--- src/shop/sessions.py\n{sessions}"
    )
    shop.commit("Bump the version of the whole shop", "--- src/shop/__init__.py\nVERSION = 2\n")
    shop.commit("Add loyalty points for every order", "--- src/shop/loyalty.py\ndef loyalty_points(): pass\n")
    return shop


def save(file, *cases):
    file.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return file


def test_accuracy_needs_all_the_expected_files():
    measured = accuracy([[1], [2, 4], [1, 0], [0]])

    assert measured.acc == {1: 25, 3: 25, 5: 50, 10: 50}
    assert measured.mrr == 0.625


def test_mining_keeps_fixes_to_existing_files_without_the_label_that_names_the_place(shop):
    [case] = map(json.loads, lodemap(shop.root, "benchmark", "mine").stdout.splitlines())

    assert case["task"] == "sessions expired a second too late"
    assert case["commit"] == shop.git("rev-parse", "HEAD~3")
    assert case["expected_lines"] == {"src/shop/sessions.py": [[7, 7]]}


def test_mined_cases_are_scored_on_the_current_project_and_resume(shop, tmp_path):
    cases = tmp_path / "cases.jsonl"
    cases.write_text(lodemap(shop.root, "benchmark", "mine").stdout)

    first = lodemap(shop.root, "benchmark", "evaluate", cases, "--json").json
    second = lodemap(shop.root, "benchmark", "evaluate", cases, "--json").json

    assert first["overall"]["lodemap"]["acc"]["1"] == first["overall"]["bm25"]["acc"]["1"] == 100
    assert first["overall"]["line_recall"] == 100
    assert (first["resumed"], second["resumed"]) == (0, 1)
    assert second["cases"] == first["cases"]
    assert "Acc@10" in lodemap(shop.root, "benchmark", "evaluate", cases).stdout


def test_a_case_sees_neither_files_nor_commits_from_after_it(shop, tmp_path):
    def ranks(commit):
        late = {"repo": "acme/shop", "commit": shop.git("rev-parse", commit), "task": "late loyalty money"}
        cases = save(
            tmp_path / "cases.jsonl",
            late | {"expected_files": ["src/shop/loyalty.py", "src/shop/sessions.py"]},
        )
        return lodemap(tmp_path, "benchmark", "evaluate", cases, "--repos", tmp_path, "--json").json["cases"][
            0
        ]["ranks"]

    assert all(ranks("HEAD"))
    assert ranks("HEAD~3") == [0, 0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_cases_reads_however_it_was_saved(shop, tmp_path, encoding):
    case = {"task": "sessions expire", "expected_files": ["src\\shop\\sessions.py"]}
    (tmp_path / "cases.json").write_text(json.dumps([case, case], indent=2), encoding, newline="\r\n")

    overall = lodemap(shop.root, "benchmark", "evaluate", tmp_path / "cases.json", "--json").json["overall"]

    assert (overall["cases"], overall["lodemap"]["acc"]["1"]) == (2, 100)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"task": "x"}, "line 2: Object missing required field `expected_files`"),
        ({"task": "x", "expected_files": ["a"], "repo": "acme/absent"}, "no clone of acme/absent"),
        ({"task": "x", "expected_files": ["a"], "commit": "f" * 40}, "has no commit"),
    ],
)
def test_a_bad_case_is_named(shop, tmp_path, second, cause):
    cases = save(tmp_path / "cases.jsonl", {"task": "x", "expected_files": ["a"]}, second)

    outcome = lodemap(shop.root, "benchmark", "evaluate", cases, "--repos", tmp_path)

    assert outcome.status != 0
    assert cause in outcome.stderr


def test_speed_is_measured_on_a_scratch_clone_beside_a_peer(shop):
    peer = ["--peer", "grep", "git gc -q", "git grep -q {task}"]
    peer += ["--peer", "absent", "no-such-program", "true"]

    speed = lodemap(
        shop.root, "benchmark", "speed", "--runs", 1, "--task", "refund", "--commits", 5, *peer, "--json"
    ).json

    figures = {figure["name"]: figure for figure in speed["figures"]}
    assert (speed["files"], speed["language"], speed["same_after_rebuild"]) == (10, "python", True)
    assert (
        figures["parsed on switching back"]["value"] == figures["parsed in a second worktree"]["value"] == 0
    )
    assert figures["disk after log gc"]["baseline"] == "indexed text"
    assert "absent: first answer" not in figures
    assert figures["grep: warm answer"]["baseline"] == "warm answer"
    assert shop.git("status", "--porcelain") == ""
