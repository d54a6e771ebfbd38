import re

import pytest

from lodemap.cli.terminal.contents import FAMILIES
from lodemap.cli.terminal.program import program
from tests import reference
from tests.manual import PAGES, README, ROOT, blocks_of, prose_of
from tests.reference import DOCS, commands

CHINESE = DOCS / "README.zh-CN.md"


def links(page):
    """Each link's file and anchor."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return {((page.parent / file).resolve() if file else page.resolve(), anchor) for file, anchor in found}


def code_spans():
    return [(page.name, span) for page in PAGES for span in re.findall(r"`([^`]+)`", prose_of(page))]


@pytest.mark.parametrize("page", reference.PAGES)
def test_a_generated_page_is_current(page):
    assert (DOCS / page).read_text("utf-8") == reference.PAGES[page](), "Run `python -m tests.reference`."


def test_every_command_explains_itself_and_takes_the_shared_flags():
    lacking = [
        name
        for name, command in commands()
        if not command.help or not {"project", "as_json"} <= {param.name for param in command.params}
    ]

    assert set(lacking) <= {"lodemap hook", "lodemap mcp", "lodemap completion"}


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} - {file for file, _ in links(README)} == set()


def test_no_link_is_broken():
    def anchors(file):
        titles = re.findall(r"^#+ (.+)", prose_of(file), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = [
        (page.name, file.name, anchor)
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]

    assert broken == []


def test_the_commands_and_flags_that_the_prose_names_exist():
    known = {name: {f for p in c.params for f in p.opts + p.secondary_opts} for name, c in commands()}
    wrong = []
    for page, span in code_spans():
        first, second, *_ = [*span.removeprefix("lodemap ").split(), "", ""]
        name = f"lodemap {first} {second}" if first in FAMILIES else f"lodemap {first}"
        if name in known:
            flags = set(re.findall(r"(?<![\w-])--[a-z-]+", span))
            wrong += [(page, span)] * bool(flags - known[name] - {"--help"})
        elif re.match("lodemap [a-z]", span) and (
            first not in program.list_commands(None) or second.islower()
        ):
            wrong.append((page, span))

    assert wrong == []


def test_the_source_files_that_the_prose_names_exist():
    ours = r"(?<![\w/.])(?:cli|domain|ingest|projections|tests/benchmarks|\.ci)/[\w/]+\.(?:py|json)\b"
    named = {path for _, span in code_spans() for path in re.findall(ours, span)}

    assert len(named) > 10 and [path for path in named if not (ROOT / path).exists()] == []


def test_the_code_map_names_every_source_folder_and_nothing_that_is_gone():
    code_map = (DOCS / "architecture.md").read_text("utf-8").partition("## Code map")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.+?`) \|", code_map, re.MULTILINE)
    named = set(re.findall(r"`([^`]+)`", " ".join(cells)))
    folders = {
        f"{file.parent.relative_to(ROOT).as_posix()}/"
        for top in ("domain", "ingest", "projections", "cli")
        for file in (ROOT / top).rglob("*")
        if file.suffix in (".py", ".js", ".mjs", ".scm")
    }

    assert folders - named == {"ingest/", "projections/", "cli/"}
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_chinese_readme_has_the_commands_figures_and_links_of_the_english():
    def examples(page):
        return [(re.sub(r" +# .*", "", block.text), block.runs) for block in blocks_of(page)]

    def figures(page):
        lines = re.sub(r"\]\([^)]*\)", "", prose_of(page)).splitlines()
        return sorted(number for line in lines for number in re.findall(r"\d+(?:[.,]\d+)*%?", line))

    def code(page):
        return set(re.findall(r"`([^`]+)`", prose_of(page)))

    assert examples(CHINESE) == examples(README)
    assert figures(CHINESE) == figures(README)
    assert code(CHINESE) == code(README)
    assert links(CHINESE) ^ links(README) == {(README.resolve(), ""), (CHINESE.resolve(), "")}
