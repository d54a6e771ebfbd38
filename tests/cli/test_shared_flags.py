import sys
import time

import pytest
from filelock import FileLock

from tests.commands import PROGRAM, lodemap
from tests.reference import commands
from tests.shop import SHOP
from tests.terminals import on_terminal


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def test_a_flag_has_one_spelling_everywhere():
    flags = {name: {flag for param in command.params for flag in param.opts} for name, command in commands()}

    assert [name for name, has in flags.items() if name.endswith(" list") and "--limit" not in has] == []
    assert [name for name, has in flags.items() if "--yes" in has and not {"-y", "--dry-run"} <= has] == []


@pytest.mark.parametrize("command", ["init", "scan", "status"])
def test_a_command_with_no_other_argument_takes_the_project_as_one(command, shop, tmp_path):
    assert lodemap(tmp_path, command, shop.root, "--json").json["project"] == "shop"
    assert lodemap(tmp_path, command, "shop", "--project", "shop").status == 2


def test_a_list_that_is_cut_says_so(shop):
    whole = lodemap(shop.root, "concept", "list", "--json").json["concepts"]

    cut = lodemap(shop.root, "concept", "list", "--limit", 2, "--json")

    assert cut.json["concepts"] == whole[:2] and f"Showing 2 of {len(whole)}" in cut.stderr


@pytest.mark.parametrize(
    "asked",
    [
        ["query", "to_cents"],
        ["query", "--cypher", "MATCH (f:File) RETURN count(f)"],
        ["concept", "list"],
        ["concept", "show", "money"],
        ["correction", "list"],
        ["document", "list"],
        ["task", "list"],
    ],
    ids=" ".join,
)
def test_a_question_about_the_past_gets_the_answer_of_that_time(asked, shop):
    then = lodemap(shop.root, *asked).stdout
    moment = lodemap(shop.root, "status", "--json").json["events"]
    shop.commit("Add coins", "--- src/shop/coins.py\ndef to_cents(coin): ...\n")
    lodemap(shop.root, "correction", "add", "alias", "money", "cash")
    lodemap(shop.root, "document", "add", "docs/refunds.md")
    lodemap(shop.root, "task", "start", "count coins")

    assert lodemap(shop.root, *asked).stdout != then
    assert lodemap(shop.root, *asked, "--as-of", moment).stdout == then


def test_impact_takes_several_targets(shop):
    found = lodemap(shop.root, "impact", "src/shop/sessions.py", "to_cents", "to_cents", "--json").json

    assert found["targets"] == ["src/shop/sessions.py", "src/shop/money.py#symbol:to_cents"]
    assert "src/shop/orders.py" in [each["path"] for each in found["dependents"]]


def test_deleting_a_document_asks_first(shop):
    lodemap(shop.root, "document", "add", "docs/refunds.md")

    planned = lodemap(shop.root, "document", "delete", "Refunds", "--dry-run")
    with on_terminal([*PROGRAM, "document", "delete", "Refunds"], shop.root) as screen:
        screen.wait_for("[y/N]")
        screen.type("n\n")
        screen.wait_for("Nothing was erased.")

    assert planned.stdout.startswith("Would erase")
    assert lodemap(shop.root, "document", "delete", "Refunds", "-y").stdout.startswith("Erased")


def test_a_missing_argument_comes_with_an_example(shop):
    assert "--type DANGER" in lodemap(shop.root, "secrete", "to_cents", "Rounds").stderr


def test_a_silent_command_shows_that_it_is_at_work_until_it_answers(shop, home):
    lodemap(shop.root, "scan")

    with (
        FileLock(home / "owner.lock") as held,
        on_terminal([*PROGRAM, "project", "list"], shop.root) as screen,
    ):
        screen.wait_for("Working … ")
        held.release()
        screen.wait_for("\r\x1b[Kshop  ")


def test_a_prompt_for_a_secret_is_not_written_over(tmp_path):
    asking = (
        "import getpass; from lodemap.cli.terminal import ticker; ticker.QUIET_SECONDS = 0.2\n"
        "with ticker.Ticker(): print('got', getpass.getpass('Token:'))"
    )

    with on_terminal([sys.executable, "-c", asking], tmp_path) as screen:
        screen.wait_for("Token:")
        time.sleep(0.6)
        screen.type("abc\n")
        screen.wait_for("got abc")

    assert screen.written.partition(b"Token:")[2].startswith(b"\r\n")


def test_a_prompt_for_a_secret_starts_on_a_clear_line(tmp_path):
    asking = (
        "import sys, time; from lodemap.cli.terminal import console, ticker\n"
        "ticker.QUIET_SECONDS = 0.1\n"
        "with ticker.Ticker():\n"
        "    time.sleep(0.6)\n"
        "    console.Terminal(None, {}, sys.stdin, sys.stdout, sys.stderr).secret('Token:')"
    )

    with on_terminal([sys.executable, "-c", asking], tmp_path) as screen:
        screen.wait_for("Token:")
        screen.type("abc\n")

    assert b" s\x1b[K\r\x1b[KToken:" in screen.written
