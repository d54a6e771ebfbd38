import random
from contextlib import closing

import pytest

from lodemap.domain.progress import Silent
from lodemap.ingest.scan.listing import TreeWalk
from tests.scanning import WriteSide, settle


@pytest.mark.parametrize("git", [True, False])
def test_both_kinds_of_ignore_file_are_honoured(side, repository, git):
    shop = repository("--- a.py\n--- old/b.py\n--- sub/c.py\n", git=git)
    shop.write(
        """
        --- .gitignore
        *.log
        build/
        local.md
        --- .lodemapignore
        old/
        !local.md
        --- sub/.gitignore
        !keep.log
        --- sub/keep.log
        --- sub/drop.log
        --- build/out.py
        --- local.md
        --- node_modules/x/index.js
        --- myenv/pyvenv.cfg
    """.rstrip(" ")
    )
    kept = [".gitignore", ".lodemapignore", "a.py", "local.md", "sub/.gitignore", "sub/c.py", "sub/keep.log"]
    assert sorted(side.files(shop.root)) == kept


def test_the_listing_is_gits_own_under_random_ignore_rules(repository):
    draw = random.Random(3)
    paths = [
        "/".join((*draw.choices("ab", k=draw.randint(0, 3)), draw.choice(["x.c", "y.h", "z"])))
        for _ in range(60)
    ]
    shop = repository("--- a/b/x.c\n--- b/z\n")
    shop.write("".join(f"--- {path}\n" for path in paths))
    patterns = [
        "*",
        "*/",
        "a",
        "b/",
        "/a",
        "a/*",
        "a/**",
        "**/b",
        "a/**/z",
        "*.c",
        "?.[ch]",
        "b/*/",
        "**",
        "z/",
    ]
    patterns += ["a/b", "/*", "/*/", "**/a/*.h", "z ", "[", "a/**/", "*/z", "**/", "# z", "\\"]
    for _ in range(150):
        rules = {}
        for folder in (".", "a", "a/b"):
            lines = [draw.choice(["", "", "!"]) + draw.choice(patterns) for _ in range(draw.randint(0, 3))]
            (shop.root / folder / ".gitignore").write_text("\n".join(lines))
            rules[folder] = lines
        expected = sorted(shop.git("ls-files", "-co", "--exclude-standard").split())
        assert TreeWalk(shop.root, (), Silent()).run()[1] == expected, rules


def test_a_change_of_any_rule_takes_effect(side, repository, tmp_path):
    shop = repository("--- .gitignore\nlogs/*.log\n")
    shop.write("--- a\n--- b\n--- c\n--- logs/x.log\n")

    def listed():
        settle()
        return " ".join(sorted(side.files(shop.root).keys() - {".gitignore"}))

    assert listed() == "a b c"
    shop.write("--- logs/note\n")
    assert listed() == "a b c logs/note"
    shop.write("--- .gitignore\nlogs\na\n")
    assert listed() == "b c"
    shop.write("--- .git/info/exclude\nb\n")
    assert listed() == "c"
    (tmp_path / "global").write_text("c\n")
    shop.git("config", "core.excludesFile", tmp_path / "global")
    assert listed() == ""
    shop.git("add", "-f", "logs/x.log")
    assert listed() == "logs/x.log"


def test_submodules_and_nested_repositories_are_included_and_kept_fresh(side, repository):
    library = repository("--- lib.py\nv = 1\n", "library")
    shop = repository("--- .gitignore\n*.gen\n")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "deps/library")
    shop.commit("Add the library")
    nested = repository("--- tool.py\nv = 1\n--- own.gen\n--- .gitignore\n*.tmp\n", "shop/tools")
    nested.write("--- scratch.tmp\n")
    nested.git("switch", "-qc", "next")
    nested.commit("Next", "--- tool.py\nv = 2\n")
    settle()
    files = side.files(shop.root)
    assert sorted(path for path in files if "/.git" not in f"/{path}") == [
        "deps/library/lib.py",
        "tools/own.gen",
        "tools/tool.py",
    ]

    nested.git("switch", "-q", "main")
    shop.write("--- deps/library/lib.py\nv = 3\n")
    files = side.files(shop.root)
    assert [side.text(files[path]) for path in ("tools/tool.py", "deps/library/lib.py")] == [
        "v = 1\n",
        "v = 3\n",
    ]


def test_a_home_inside_the_project_is_not_scanned(repository, workers):
    shop = repository("--- a.py\n")
    with closing(WriteSide(shop.root / "state", workers)) as side:
        assert list(side.files(shop.root)) == ["a.py"]
        assert side.scan(shop.root).events == 0


def test_a_repository_is_scanned_without_git_installed(side, repository, monkeypatch):
    shop = repository("--- a.py\n--- .gitignore\n*.log\n--- x.log\n")
    monkeypatch.setenv("PATH", "")
    assert sorted(side.files(shop.root)) == [".gitignore", "a.py"]


def test_a_damaged_index_costs_no_files(side, repository):
    shop = repository("--- a.py\n")
    shop.write("--- .git/index\nnonsense\n")
    assert list(side.files(shop.root)) == ["a.py"]
