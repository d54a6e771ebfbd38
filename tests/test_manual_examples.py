"""Every shell example in the manual is run as it is written, unless its page says why it cannot be."""

import os
import re
import subprocess
import sysconfig

import pytest

from lodemap.ingest.settings import read_settings
from tests.examples import calls_in, parse
from tests.manual import PAGES, blocks_of, example_project, reads_like

# A test must not install anything, reach a network or wait for Ctrl-C.
UNFIT = re.compile(
    r"://|\b(pipx?|curl|uv|embeddings install|lodemap (serve|watch))\b|--follow|tests.benchmarks"
)


def runnable(page):
    return [each for each in blocks_of(page) if each.is_shell and each.runs]


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@each_page([page for page in PAGES if runnable(page)])
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page, repository, resident, monkeypatch):
    steps = [step for block in runnable(page) for step in block.steps]
    assert [script for script, _ in steps if UNFIT.search(script)] == [], "Mark it <!-- not run: why -->."
    shop, ids = (repository(""), {}) if page.name == "tutorial.md" else example_project(repository)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])

    for script, shown in steps:
        real = re.sub(r"\w+", lambda found: ids.get(found[0], found[0]), script)
        done = subprocess.run(
            ["bash", "-exo", "pipefail", "-c", real], cwd=shop.root, input="", capture_output=True, text=True
        )

        assert done.returncode == 0, done.stderr + done.stdout
        assert not shown or reads_like(shown, done.stdout), f"{script}\n{done.stdout}"


@each_page([page for page in PAGES if blocks_of(page)])
def test_a_pages_examples_fit_the_shell_the_commands_and_the_settings(page, tmp_path):
    for block in blocks_of(page):
        assert block.language or not re.search(r"^(\$ )?lodemap ", block.text, re.MULTILINE), (
            "Fence it as sh."
        )
        if block.language == "toml":
            (tmp_path / "config.toml").write_text(block.text)
            read_settings(tmp_path).check()
        for script, _ in block.steps if block.is_shell else ():
            assert subprocess.run(["bash", "-n", "-c", script]).returncode == 0, script
            for call in (call for line in script.splitlines() for call in calls_in(line)):
                parse(call)


def test_output_that_differs_from_the_page_is_noticed():
    assert reads_like("a.py:1-2  …\n...", "a.py:1-2  defines\nb.py\nc.py\n")
    assert not reads_like("a.py:1-2  …", "a.py:1-3  defines\n")
    assert not reads_like("a.py:1-2  …", "a.py:1-2  defines\nb.py\n")
