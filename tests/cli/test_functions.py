"""Ranked functions, source in the answer, and the note that follows an agent's own search."""

import json
import re

import pytest

from lodemap.domain.facts import Symbol
from lodemap.domain.functions import functions_of
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.extractors.formats import FORMATS
from lodemap.ingest.hooks.searches import searched_names
from lodemap.projections.context.source import EXTRACTED_LANGUAGES
from tests.commands import lodemap
from tests.hooks import Agent

FILLER = "".join(f"    step_{n} = prepare({n})\n" for n in range(90))
SHOP = f'''
--- shop/__init__.py
--- shop/invoice.py
from shop.tax import apply_rates


def render_invoice(order):
    """Makes the page.

    A long account of it, which nobody who mends it needs to read.
    """
    return str(apply_rates(order))


def archive_invoice(order):
    return order.id
--- shop/tax.py
def apply_rates(order):
    return round_cents(order.total * 1.2)


def round_cents(amount):
    return int(amount * 100) / 100  # The cents are rounded down.
--- shop/export.py
from shop.tax import round_cents


def export_ledger(rows):
{FILLER}    raise ValueError("the ledger has an unbalanced journal")
{FILLER}    return round_cents(rows)
--- shop/refund.py
from shop.tax import round_cents


def refund_order(order):
    return round_cents(order.total)
'''
ROUNDING = "render_invoice shows totals whose cents are rounded down"


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def context(shop, *arguments):
    return lodemap(shop.root, "context", *arguments, "--json").json


def test_functions_are_ranked_across_files(shop):
    symbols = context(shop, ROUNDING)["symbols"]
    places = [(each["path"], each["symbol"], each["start"], each["end"]) for each in symbols]
    assert places[0] == ("shop/invoice.py", "render_invoice", 4, 9)
    assert places.index(("shop/tax.py", "round_cents", 5, 6)) < places.index(
        ("shop/refund.py", "refund_order", 4, 5)
    )
    assert context(shop, "cents are rounded down")["symbols"][0]["symbol"] == "round_cents"
    scores = [each["score"] for each in symbols]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] < scores[0] < 1


def test_a_function_inside_another_is_part_of_it_unless_that_is_a_whole_module():
    small = [Symbol("a", "function", 1, 20), Symbol("a.b", "function", 2, 5), Symbol("c", "function", 21, 22)]
    assert functions_of(small) == [0, 2]
    assert functions_of([Symbol("a", "function", 1, 900), *small[1:]]) == [1, 2]


def test_source_is_the_files_own_numbered_lines_with_the_calls_between_them(shop):
    answer = context(shop, ROUNDING, "--source")
    assert (
        "6     return int(amount * 100) / 100  # The cents are rounded down." in answer["text"].splitlines()
    )
    assert "calls: render_invoice → apply_rates → round_cents" in answer["text"] or (
        "calls: render_invoice → apply_rates" in answer["text"]
        and "calls: apply_rates → round_cents" in answer["text"]
    )
    assert "A long account" not in answer["text"]
    shown = {int(number) for number in re.findall(r"^(\d+) ", answer["text"], re.MULTILINE)}
    for each in answer["source"]:
        lines = (shop.root / each["path"]).read_text().splitlines()
        assert all(n in shown for n in range(each["start"], each["end"] + 1) if lines[n - 1].strip())


def test_of_a_long_function_the_likeliest_lines_and_the_signature_are_shown(shop):
    text = context(shop, "ValueError: the ledger has an unbalanced journal", "--source", "--budget", "400")[
        "text"
    ]
    assert "4 def export_ledger(rows):\n" in text
    assert '95     raise ValueError("the ledger has an unbalanced journal")' in text
    assert "\n…\n" in text


@pytest.mark.parametrize("budget", [50, 160, 300, 1000, 4000])
def test_source_keeps_to_its_budget(shop, budget):
    answer = context(shop, "export_ledger prepares each step twice", "--source", "--budget", str(budget))
    assert 0 < answer["tokens"] <= budget
    assert bool(answer["source"]) == (budget > 200) or budget == 160


def test_source_hides_secrets_and_is_not_given_for_what_does_not_match(shop):
    key = "AKIA" + "Q7RT2MZK4WXB9YHN"
    shop.write(f"--- shop/mail.py\ndef send_newsletter():\n    return login('{key}')\n")
    text = context(shop, "send_newsletter cannot log in", "--source")["text"]
    assert "1 def send_newsletter" in text and key not in text
    answer = context(shop, "what is the capital of Peru", "--source")
    assert (answer["source"], answer["symbols"]) == ([], [])


CELL = {"cell_type": "code", "source": ["def beak_length():\n", "    return 3\n"]}


@pytest.mark.parametrize(
    ("path", "content", "is_extracted"),
    [
        ("birds.ipynb", json.dumps({"cells": [CELL]}, indent=1), True),
        ("birds.csv", "bird,beak_length\nauk,3\n", True),
        ("birds.json", json.dumps([{"bird": n, "beak_length": 3} for n in range(30)]), True),
        ("birds.yaml", "birds:\n" + "  - {bird: auk, beak_length: 3}\n" * 30, True),
        ("birds.yaml", "key: auk\nbeak_length: 3\n", False),
        ("birds.py", "def beak_length():\n    return 3\n", False),
    ],
    ids=["notebook", "table", "json records", "yaml records", "settings", "code"],
)
def test_source_says_when_its_lines_are_not_those_of_the_file(shop, path, content, is_extracted):
    (shop.root / path).write_text(content)
    text = context(shop, f"beak_length is wrong in {path}", "--source")["text"]
    headings = [line for line in text.split("\n") if line.startswith(f"## {path}")]
    assert {"not the file's own lines" in each for each in headings} == {is_extracted}


def test_every_format_that_is_not_stored_as_it_is_counts_as_extracted():
    assert {each.language for each in FORMATS if each.streamed} == EXTRACTED_LANGUAGES


@pytest.mark.parametrize("task", ["--ledger is ignored", "-h hides the ledger", "- ledger", "--ledger不行"])
def test_a_task_may_start_with_a_dash(shop, task):
    answer = context(shop, task, "--budget=300")
    assert answer["files"][0]["path"] == "shop/export.py"
    assert answer["text"] == lodemap(shop.root, "context", "--json", "--budget=300", "--", task).json["text"]


def test_a_mistyped_option_is_not_taken_for_the_task(shop):
    assert "No such option" in lodemap(shop.root, "context", "the ledger", "--sorce").stderr


def test_evaluate_scores_functions_and_shown_source(shop, tmp_path):
    case = {"task": ROUNDING, "expected_files": ["shop/tax.py"], "expected_lines": {"shop/tax.py": [[6, 6]]}}
    missed = case | {"expected_files": ["shop/export.py"], "expected_lines": {"shop/export.py": [[2, 2]]}}
    (tmp_path / "cases.jsonl").write_text(f"{json.dumps(case)}\n{json.dumps(missed)}\n")
    found = lodemap(
        shop.root, "benchmark", "evaluate", str(tmp_path / "cases.jsonl"), "--source", "--json"
    ).json
    assert [len(each["function_ranks"]) for each in found["cases"]] == [1, 0]
    assert (found["overall"]["functions"]["acc"]["5"], found["overall"]["line_recall"]) == (100, 50)


@pytest.mark.parametrize(
    ("action", "text", "names"),
    [
        ("searched", r"\bround_cents\b", ["round_cents"]),
        ("searched", r"def round_cents\(|class Invoice", ["round_cents", "Invoice"]),
        ("searched", r"Cart\.total", ["Cart.total"]),
        ("searched", "**/*.py", []),
        ("searched", "cents are rounded", []),
        ("ran", "cd shop && rg -n -t py -A 3 'round_cents' .", ["round_cents"]),
        ("ran", 'git grep -e "round_cents("', ["round_cents"]),
        ("ran", "pytest -q | grep round_cents", []),
        ("ran", "grep 'unclosed", []),
        ("ran", "rg --color never --sort path --max-depth 3 round_cents shop", ["round_cents"]),
        ("ran", "grep --color round_cents shop", ["round_cents"]),
        ("ran", "grep -r -e round_cents -e Invoice shop", ["round_cents", "Invoice"]),
        ("ran", "cd shop  \n# what's calling it\nrg -n \\\n  round_cents 2>&1", ["round_cents"]),
        ("ran", "find . -name '*.py' | xargs -r grep -n round_cents", ["round_cents"]),
        ("ran", "git --no-pager grep round_cents", ["round_cents"]),
        ("ran", "pytest -q |\n grep round_cents", []),
        ("ran", "rg --files invoices", []),
        ("ran", "grep -r -f names.txt invoices", []),
    ],
)
def test_only_a_search_for_identifiers_is_met(action, text, names):
    assert searched_names(action, text) == names


def grep(agent, pattern, **fields):
    return agent.send("PostToolUse", tool_name="Grep", tool_input={"pattern": pattern}, **fields)


def test_a_search_is_told_the_definition_and_the_callers_once(shop):
    agent = Agent(shop.root)
    agent.prompt("hello")
    note = grep(agent, "round_cents")
    assert "round_cents is defined at shop/tax.py:5." in note
    assert "refund_order shop/refund.py:5" in note
    assert count_tokens(note) <= 150
    assert agent.shell("rg -w round_cents") == ""
    assert "is defined at" in grep(agent, "round_cents", agent_id="helper")


def test_a_type_is_used_and_not_called(shop):
    shop.write("--- shop/cart.py\nclass Basket:\n    def total(self):\n        return 1\n")
    for name in ("pay", "ship"):
        shop.write(f"--- shop/{name}.py\nfrom shop.cart import Basket\ndef {name}():\n    Basket().total()\n")
    agent = Agent(shop.root)
    agent.prompt("hello")
    assert "\nUsed by " in grep(agent, "Basket")


def test_a_search_whose_hits_say_it_all_is_told_nothing_but_for_a_signal_or_a_rule(shop):
    agent = Agent(shop.root)
    agent.prompt("hello")
    assert [grep(agent, name) for name in ("archive_invoice", "no_such_name", "refund_order")] == ["", "", ""]
    place, message = "shop/invoice.py#symbol:archive_invoice", "The auditors read this. " * 30
    assert lodemap(shop.root, "secrete", place, message, "--type", "DANGER").status == 0
    lodemap(shop.root, "rule", "add", "Never change refund_order without asking finance")
    note = grep(agent, "archive_invoice")
    assert "DANGER" in note and count_tokens(note) <= 150
    assert "asking finance" in grep(agent, "refund_order")
