import shutil
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.query import query
from lodemap.cli.app.request import Request
from lodemap.domain.token_count import count_tokens
from lodemap.projections.text import index
from lodemap.projections.text.documents import index_document
from tests.commands import PROGRAM, lodemap, lodemap_process
from tests.shop import SHOP


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def paths(project, task, *flags):
    return [file["path"] for file in lodemap(project.root, "context", task, "--json", *flags).json["files"]]


def test_a_first_question_needs_no_set_up(shop):
    outcome = lodemap_process(shop.root / "src", "context", "Order.total_price rounds wrongly", "--json")

    best = outcome.json["files"][0]
    assert (outcome.status, outcome.stderr) == (0, "")
    assert best["path"] == "src/shop/orders.py"
    assert best["regions"][0] == {"start": 8, "end": 9, "symbol": "Order.total_price"}
    assert "defines Order.total_price" in best["why"]
    assert best["tests"][0] == "tests/test_orders.py"
    assert best["dependencies"] == ["src/shop/money.py"]
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_an_answer_reflects_edits_and_deletions(shop):
    assert paths(shop, "sessions expire too early")[0] == "src/shop/sessions.py"

    (shop.root / "src/shop/sessions.py").unlink()
    shop.write("--- src/shop/login.py\ndef expire_session(session):\n    session.clear()\n")

    found = paths(shop, "sessions expire too early")
    assert found[0] == "src/shop/login.py"
    assert "src/shop/sessions.py" not in found


@pytest.mark.parametrize("budget", [50, 80, 150, 1000])
def test_the_text_keeps_to_the_budget_while_a_limit_keeps_its_files(shop, budget):
    answer = lodemap(shop.root, "context", "refund an order", "--limit", 5, "--budget", budget, "--json").json

    assert len(answer["files"]) == 5
    assert answer["text"].startswith(answer["files"][0]["path"])
    assert answer["tokens"] == count_tokens(answer["text"]) <= budget


@pytest.mark.parametrize(
    "chat",
    ["thanks, go on", "ok", "Yes please, continue!", "好的，继续", "👍", "commit and push", "提交并推送"],
)
def test_small_talk_gets_no_files(shop, chat):
    shop.commit(
        "Thank the helpers", "--- src/shop/loop.py\n# thanks, go on\nfor x in y:\n    try: continue\n"
    )

    answer = lodemap(shop.root, "context", chat, "--json").json

    assert (answer["match"], answer["files"]) == ("none", [])


def test_a_task_about_something_else_is_called_weak(shop):
    answer = lodemap(shop.root, "context", "volcano eruption forecast for five islands", "--json").json

    assert answer["match"] == "weak"
    assert answer["text"].startswith("Nothing matches this well")
    assert len(answer["files"]) <= 3


def test_a_quoted_error_message_finds_where_it_is_raised(shop):
    task = "Crash on the last page\n\nValueError: a parcel that has left the depot cannot be called back"

    best = lodemap(shop.root, "context", "-", "--json", stdin=task).json["files"][0]

    assert (best["path"], best["regions"][0]["symbol"]) == ("src/shop/orders.py", "Order.cancel")
    assert "has the quoted message" in best["why"]


def test_tasks_about_tests_and_documents_find_those(shop):
    assert paths(shop, "refunds credit the wrong gateway")[0] == "src/shop/refunds.py"
    assert paths(shop, "the refund gateway test is flaky")[0] == "tests/test_refunds.py"
    assert paths(shop, "docs: say how many days a refund takes")[0] == "docs/refunds.md"


def test_history_finds_a_file_that_lacks_the_words_even_after_a_rename(shop):
    shop.commit(
        "Fix the drift of the yen", "--- src/shop/money.py\ndef to_cents(a):\n    return int(a * 100)\n"
    )
    shop.commit("Mention the yen", "--- README.md\nPrices may be in yen. Totals drift.\n")
    shop.git("mv", "src/shop/money.py", "src/shop/units.py")
    shop.commit("Move a module")

    files = lodemap(shop.root, "context", "yen drift", "--json").json["files"]

    [why] = [file["why"] for file in files if file["path"] == "src/shop/units.py"]
    assert "Fix the drift of the yen" in why[0]


@pytest.mark.parametrize(
    "task", ["修改会员升级与支付逻辑", "修改會員升級與支付邏輯", "修改 membership 升级与支付逻辑"]
)
def test_a_chinese_task_finds_english_code(repository, task):
    notes = "".join(f"--- docs/note{n}.md\n# 周报 {n}\n本周修改了排班逻辑与值日安排。\n" for n in range(24))
    project = repository(
        notes + "--- src/membership/upgrade.py\nfrom src.payment.service import charge\n\n"
        "def upgrade_member(user):\n    charge(user)\n"
        "--- src/payment/service.py\ndef charge(user):\n    return user.card\n"
        "--- src/search/index.py\ndef lookup(word):\n    return word\n"
        "--- tests/test_upgrade.py\nfrom src.membership.upgrade import upgrade_member\n\n"
        "def test_upgrade():\n    upgrade_member(None)\n"
    )

    assert set(paths(project, task)[:3]) == {
        "src/membership/upgrade.py",
        "src/payment/service.py",
        "tests/test_upgrade.py",
    }


def test_a_chinese_word_is_learned_from_the_repositorys_translations(shop):
    shop.write(
        '--- locales/zh-CN.json\n{\n"zorblat.title": "灵犀",\n\n\n\n"zorblat.open": "打开灵犀"\n}\n'
        "--- src/shop/panel.py\ndef show_zorblat():\n    pass\n"
    )

    assert "src/shop/panel.py" in paths(shop, "灵犀")[:2]


def test_answers_are_the_same_after_the_projections_are_deleted(shop, home):
    paths(shop, "refund")
    shop.commit("Round refunds down", "--- src/shop/refunds.py\ndef issue_refund(order):\n    return 0\n")
    before = lodemap(shop.root, "context", "round a refund of an order", "--json")

    shutil.rmtree(home / "projections")
    after = lodemap(shop.root, "context", "round a refund of an order", "--json")

    assert after.stdout == before.stdout
    assert after.stderr == "Building the projections from the log.\n"


@pytest.mark.parametrize("damage", ["empty", "cut", "overwritten", "gone"])
@pytest.mark.parametrize("name", ["tables", "text", "links"])
def test_a_damaged_projection_is_rebuilt_by_the_next_query(shop, home, name, damage):
    before = lodemap(shop.root, "context", "refund an order", "--json")
    [file] = home.glob(f"projections/*/{name}/{name}.db")
    good = file.read_bytes()
    file.unlink()
    if damage != "gone":
        file.write_bytes(
            {"empty": b"", "cut": good[:5000], "overwritten": good[:4096].ljust(len(good), b"x")}[damage]
        )

    after = lodemap(shop.root, "context", "refund an order", "--json")

    assert after.stdout == before.stdout
    assert "from the log" in after.stderr


@pytest.mark.parametrize("works", [True, False])
def test_an_index_built_on_a_second_core_gives_the_same_answer(shop, home, monkeypatch, works):
    alone = lodemap(shop.root, "context", "refund an order", "--json").stdout
    shutil.rmtree(home / "projections")
    indexed_here = []
    monkeypatch.setattr("lodemap.cli.app.parallel_index.FEWEST_FILES", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(
        index, "index_document", lambda *file: indexed_here.append(file) or index_document(*file)
    )
    if not works:
        monkeypatch.setattr("sys.executable", shutil.which("false"))

    assert lodemap(shop.root, "context", "refund an order", "--json").stdout == alone
    assert bool(indexed_here) != works


@pytest.mark.parametrize("harm", [None, "edit", "overwrite", "cut", "delete"])
def test_postings_in_a_file_give_the_same_answers(shop, home, monkeypatch, harm):
    monkeypatch.setattr("lodemap.projections.text.postings_file.FEWEST_POSTINGS", 1)
    ask = shop.root, "context", "refund an order", "--json", "--limit", 9
    lodemap(*ask)
    (file,) = home.rglob("*.postings")
    sound = file.read_bytes()
    if harm == "edit":
        shop.write("--- src/shop/returns.py\ndef refund_order(order): pass\n")
    elif harm == "delete":
        file.unlink()
    elif harm:
        (file.parent / "seal").unlink()  # As after a crash.
        file.write_bytes(sound[:-800] + bytes(800 * (harm == "overwrite")))

    with_file = lodemap(*ask).stdout
    assert file.read_bytes() == sound
    monkeypatch.setattr("lodemap.projections.text.postings_file.FEWEST_POSTINGS", 10**9)
    shutil.rmtree(home / "projections")

    assert with_file == lodemap(*ask).stdout
    assert ("returns.py" in with_file) == (harm == "edit")


def test_two_first_questions_at_once_both_succeed(shop):
    command = [*PROGRAM, "context", "refund an order"]
    both = [subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE, text=True) for _ in range(2)]

    first, second = (process.communicate()[0] for process in both)

    assert [process.returncode for process in both] == [0, 0]
    assert first == second
    assert "src/shop/refunds.py" in first


@pytest.mark.parametrize(
    ("task", "cause"), [(" \n", "nothing to look for"), ("x " * 600_000, "limit")], ids=["empty", "huge"]
)
def test_an_empty_or_huge_task_is_refused_as_misuse(shop, task, cause):
    outcome = lodemap(shop.root, "context", "-", stdin=task)

    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


def test_an_empty_project_answers_that_nothing_matches(repository):
    assert lodemap(repository().root, "context", "refund", "--json").json["match"] == "none"


def test_control_characters_in_a_subject_stay_text(shop):
    shop.commit("Round \x1b]0;x\x07 pennies", "--- src/shop/money.py\ndef pennies(): pass\n")

    printed = lodemap(shop.root, "context", "round pennies up", "--limit", 1).stdout
    assert "\x1b" not in printed
    assert "src/shop/money.py" in printed


def test_query_gives_definitions_before_mentions(shop):
    results = lodemap(shop.root, "query", "total_price", "--json").json["results"]

    assert results[0] == {
        "path": "src/shop/orders.py",
        "start": 8,
        "end": 9,
        "kind": "method",
        "name": "Order.total_price",
        "text": "def total_price(self):",
    }
    assert "src/shop/refunds.py" in [result["path"] for result in results[1:]]


def test_query_searches_any_text_file(shop):
    shop.write("--- ops/notes.xyz\nfirst\nrotate the Überwachung keys\n")

    [found] = lodemap(shop.root, "query", "überwachung", "--json").json["results"]

    assert (found["path"], found["text"]) == ("ops/notes.xyz", "rotate the Überwachung keys")


def test_the_temporary_folder_is_not_taken_for_a_project(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))

    outcome = lodemap(tmp_path / "temporary", "context", "refund")

    assert (outcome.status, "far more than a project" in outcome.stderr) == (2, True)


def test_a_mistyped_command_gets_a_suggestion(tmp_path):
    assert "Did you mean 'context'?" in lodemap(tmp_path, "contxt").stderr


def test_any_wording_gets_an_answer(shop, home):
    pieces = [
        "order",
        "退款",
        "的",
        "\n",
        "```",
        "`",
        "a.py:3",
        "shop.money",
        "(",
        '"',
        "<!--",
        "\ud800",
        "\0",
        "Error: ",
        " ",
        "-",
        "ß",
        "カート",
    ]
    app = Application(home)
    request = Request(app, shop.root)

    @given(st.lists(st.sampled_from(pieces), max_size=12).map("".join))
    def check(noise):
        task = f"{noise} refund"
        assert context(request, task, budget=100).tokens <= 100
        assert len(query(request, task, 3).results) <= 3

    with closing(app):
        check()


def test_replay_rebuilds_named_projections_and_lists_them_for_a_wrong_name(shop):
    before = paths(shop, "refund an order")

    replayed = lodemap(shop.root, "replay", "text", "links", "--reset", "--strict", "--json").json
    wrong = lodemap(shop.root, "replay", "txt")

    assert (replayed["ok"], [each["name"] for each in replayed["projections"]]) == (True, ["links", "text"])
    assert paths(shop, "refund an order") == before
    assert (wrong.status, "tables, links, text" in wrong.stderr) == (2, True)
