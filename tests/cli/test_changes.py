import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import lodemap

SHOP = """
    --- pyproject.toml
    [project]
    name = "shop"
    dependencies = ["click"]
    --- uv.lock
    --- shop/__init__.py
    --- shop/money.py
    def add_up(a, b):
        return a + b

    def show_price(a):
        return str(a)

    def round_down(a):
        return int(a)
    --- shop/cart.py
    from shop.money import add_up

    def total():
        first = add_up(1, 2)
        return add_up(
            first, 3
        )
    --- shop/receipt.py
    from shop.money import show_price

    def line():
        return show_price(1)
    --- proto/order.proto
    message Order {}
    --- shop/order_pb2.py
    --- tests/test_cart.py
    from shop.cart import total

    def test_total():
        assert total() == 6
    --- tests/test_other.py
    def test_other():
        pass
"""


@pytest.fixture
def shop(repository):
    made = repository(SHOP)
    made.git("checkout", "-q", "-b", "work")
    return made


def edit(repository, path, old, new):
    file = repository.root / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def changes(repository, *arguments):
    return lodemap(repository.root, "changes", *arguments, "--json").json


def found(repository, kind):
    return [each for each in changes(repository)["findings"] if each["kind"] == kind]


def test_it_compares_the_work_tree_with_where_the_branch_left_main(shop):
    shop.git("checkout", "-q", "main")
    shop.commit("Elsewhere", "--- later.py\nA = 1\n")
    shop.git("checkout", "-q", "work")
    assert "Nothing has changed since main" in lodemap(shop.root, "changes").stdout
    edit(shop, "shop/money.py", "str(a)", "repr(a)")
    shop.git("mv", "tests/test_other.py", "tests/test_more.py")
    shop.commit("Show")
    edit(shop, "shop/money.py", "def add_up(a, b)", "def add_up(a, b, c=0)")

    answer = changes(shop)

    assert [(s["name"], s["change"]) for s in answer["symbols"]] == [
        ("add_up", "signature"),
        ("show_price", "modified"),
    ]
    assert [each["change"] for each in answer["files"]] == ["modified", "renamed"]
    assert [(each["kind"], each["symbol"]) for each in answer["findings"]] == [("untested", "show_price")]


def test_each_call_that_no_longer_fits_is_found_until_it_is_updated(shop):
    edit(shop, "shop/money.py", "def add_up(a, b)", "def add_up(a, b, currency)")
    edit(shop, "shop/cart.py", "add_up(1, 2)", "add_up(1, 2, 'EUR')")

    assert [(each["risk"], each["places"]) for each in found(shop, "signature")] == [
        ("high", ["shop/cart.py:5 lacks currency"])
    ]
    edit(shop, "shop/cart.py", "first, 3", "first, 3, 'EUR'")
    assert found(shop, "signature") == []


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("def add_up(b, a)", "passes a in its old place"),
        ("async def add_up(a, b)", "as if it were not async"),
    ],
)
def test_a_call_can_be_stale_with_the_right_number_of_arguments(shop, new, reason):
    edit(shop, "shop/money.py", "def add_up(a, b)", new)

    assert reason in found(shop, "signature")[0]["places"][0]


@pytest.mark.parametrize(
    ("fixture", "path", "old", "new", "places"),
    [
        (
            "--- go.mod\nmodule m\n--- a.go\npackage m\nfunc Pay(n int) {}\n"
            "--- b.go\npackage m\nfunc b() {\n\tPay(1)\n}\n",
            "a.go",
            "n int",
            "n string",
            ["b.go:3 passes n, whose type changed"],
        ),
        (
            "--- a.ts\nexport class Till {\n  constructor(a: number) {}\n}\n"
            "--- b.ts\nimport { Till as T } from './a'\nexport const t = new T(1)\n",
            "a.ts",
            "a: number",
            "a: number, b: string",
            ["b.ts:2 lacks b"],
        ),
        (
            "--- Till.java\ninterface Till {\n  void pay(int a);\n}\n"
            "--- Cash.java\nclass Cash implements Till {\n  public void pay(int a) {}\n}\n"
            "--- Use.java\nclass Use {\n  void use(Till t) {\n    t.pay(1);\n  }\n}\n",
            "Till.java",
            "int a",
            "int a, int b",
            ["Cash.java:2 overrides it with the old parameters", "Use.java:3 lacks b"],
        ),
    ],
)
def test_stale_callers_are_found_in_other_languages(repository, fixture, path, old, new, places):
    project = repository(fixture)
    edit(project, path, old, new)

    assert [place.removesuffix(" (inferred)") for place in found(project, "signature")[0]["places"]] == places


def test_a_name_that_went_is_found_where_it_is_still_used_unless_it_is_passed_on(shop):
    edit(shop, "shop/money.py", "def show_price", "def format_price")

    assert [(each["risk"], each["symbol"], each["places"]) for each in found(shop, "removed")] == [
        ("high", "show_price", ["shop/receipt.py:1", "shop/receipt.py:4"])
    ]
    shop.write("--- shop/text.py\ndef show_price(a):\n    return a\n")
    edit(shop, "shop/money.py", "def add_up", "from shop.text import show_price\ndef add_up")
    assert found(shop, "removed") == []
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    assert "moved to shop/basket.py" in found(shop, "removed")[0]["text"]


def test_a_generated_file_is_stale_once_what_it_is_made_of_changes(shop):
    edit(shop, "pyproject.toml", '"shop"', '"shop"\ndescription = "A shop"')
    assert found(shop, "generated") == []
    edit(shop, "pyproject.toml", '"click"', '"rich"')
    edit(shop, "proto/order.proto", "Order", "Purchase")

    assert [each["path"] for each in found(shop, "generated")] == ["shop/order_pb2.py", "uv.lock"]
    shop.write("--- uv.lock\nrich\n--- shop/order_pb2.py\nA = 1\n")
    assert found(shop, "generated") == []


def test_a_usual_companion_is_missed_by_the_commits_before_the_branch(shop):
    for number in range(4):
        shop.commit("Both", f"--- en.txt\n{number}\n--- zh.txt\n{number}\n")
    shop.git("branch", "-f", "main")
    for number in range(4):
        shop.commit("One", f"--- en.txt\nword {number}\n")

    assert [(each["path"], each["text"]) for each in found(shop, "companion")] == [
        ("zh.txt", "Did not change, but did in 4 of the last 4 commits to en.txt.")
    ]


def test_signals_and_decisions_count_where_the_change_touches_them(shop):
    for name in ("add_up", "show_price", "round_down"):
        lodemap(shop.root, "secrete", f"shop/money.py#symbol:{name}", f"Mind {name}", "--type=DANGER")
    shop.write("--- cents.md\n# Cents\n\n`shop/money.py` counts in cents.\n")
    assert lodemap(shop.root, "document", "add", "cents.md").status == 0
    edit(shop, "shop/money.py", "a + b", "b + a")
    edit(shop, "shop/money.py", "def round_down(a):\n    return int(a)\n", "")

    findings = changes(shop)["findings"]

    assert [(each["risk"], each["kind"]) for each in findings] == [("high", "signal")] * 2 + [
        ("medium", "decision")
    ]
    assert [each["text"].split()[-1] for each in findings[:2]] == ["add_up", "round_down"]


def test_the_test_command_runs_the_tests_that_the_change_reaches_from_any_folder(shop):
    shop.git("rm", "-q", "uv.lock")
    edit(shop, "shop/money.py", "a + b", "a - b")
    command = lodemap(shop.root / "proto", "changes", "--json").json["test_command"]

    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        command,
        shell=True,
        cwd=shop.root / "proto",
        env=os.environ | {"PATH": search_path},
        capture_output=True,
    )

    assert b"collected 1 item" in ran.stdout and b"1 failed" in ran.stdout


def test_fail_on_takes_a_risk_or_a_kind(shop):
    edit(shop, "proto/order.proto", "Order", "Purchase")
    statuses = {"high": 0, "medium": 1, "low": 1, "generated": 1, "removed,untested": 0}

    assert {key: lodemap(shop.root, "changes", "--fail-on", key).status for key in statuses} == statuses
    assert lodemap(shop.root, "changes").status == 0
    assert "Use high, medium, low" in lodemap(shop.root, "changes", "--fail-on", "severe").stderr


def test_markdown_keeps_a_note_as_text(shop):
    lodemap(shop.root, "secrete", "shop/money.py", "Ask @all `now` <img src=x>", "--type=DANGER")
    edit(shop, "shop/money.py", "a + b", "b + a")

    page = lodemap(shop.root, "changes", "--markdown").stdout

    assert "`` DANGER: Ask @all `now` <img src=x> ``" in page
    assert "```sh\nuv run python -m pytest tests/test_cart.py\n```" in page
