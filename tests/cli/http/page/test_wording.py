"""The page's scripts, read as text: all that it says has its Chinese, and it writes no markup."""

import ast
import re

import pytest

from lodemap.cli.http.asgi import PAGE
from lodemap.domain import errors
from tests.manual import ROOT

SCRIPTS = "".join(file.read_text() for file in PAGE.rglob("*.js"))
REACHED = [
    "cli/http/asgi.py",
    "cli/http/authentication.py",
    "cli/http/security.py",
    "cli/app/operation.py",
    "cli/app/rules.py",
    "cli/app/threads.py",
    "cli/app/documents/saving.py",
    "domain/arguments.py",
    "domain/moments.py",
    "domain/targets.py",
    "ingest/documents/uploaded.py",
    "ingest/signals/service.py",
    "ingest/tokens.py",
    "projections/browsing/files.py",
    "projections/browsing/flows.py",
    "projections/concepts/corrections.py",
    "projections/log/search.py",
    "projections/past.py",
]
"""Modules all of whose errors the page can meet."""


def keys(file):
    found = re.findall(
        r"""^  (?:"(.+?)"|'(.+?)'|(\w+)):(?: ["']|$)""", (PAGE / "chinese" / file).read_text(), re.M
    )
    return {"".join(each) for each in found}


def sample(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def test_every_phrase_has_its_chinese():
    assert set(re.findall(r'\bt\(\s*"(.+?)"', SCRIPTS)) == keys("page.js")


def test_no_script_writes_markup():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write", SCRIPTS)


@pytest.mark.parametrize("module", REACHED)
def test_every_error_that_the_page_can_meet_has_its_chinese(module):
    patterns = [".*".join(map(re.escape, re.split(r"\{\d\}", key))) for key in keys("errors.js")]
    calls = [each for each in ast.walk(ast.parse((ROOT / module).read_text())) if isinstance(each, ast.Call)]
    raised = [each for each in calls if getattr(each.func, "id", "") in {*vars(errors), "RequestRefused"}]
    sentences = [text for call in raised for text in map(sample, call.args) if " " in text]

    assert sentences
    assert [text for text in sentences if not any(re.fullmatch(each, text) for each in patterns)] == []
