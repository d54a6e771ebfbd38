import re

import pytest

from tests.reference import DOCS, PAGES, commands

README = DOCS.parent / "README.md"


@pytest.mark.parametrize("page", PAGES)
def test_a_generated_page_is_current(page):
    assert (DOCS / page).read_text("utf-8") == PAGES[page](), "Run `python -m tests.reference`."


def test_every_command_explains_itself_and_takes_the_shared_flags():
    lacking = [
        name
        for name, command in commands()
        if not command.help or not {"project", "as_json"} <= {param.name for param in command.params}
    ]

    assert set(lacking) <= {"lodemap hook", "lodemap mcp", "lodemap completion"}


def test_the_readme_lists_every_page_and_no_link_is_broken():
    def links(page):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        return {(page.parent / link).resolve() for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose)}

    pages = set(DOCS.resolve().glob("*.md"))

    assert pages <= links(README)
    assert [link for page in [README, *pages] for link in links(page) if not link.exists()] == []
