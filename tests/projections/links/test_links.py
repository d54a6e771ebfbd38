import random

import pytest

from lodemap.domain.facts import decode_symbols
from tests.projections.links.maps import CHECKOUT, Map
from tests.projections.links.projects import PROJECTS


@pytest.mark.parametrize("name", PROJECTS)
def test_links_follow_the_rules_of_the_language(name, tmp_path):
    files, expected = PROJECTS[name]

    assert Map(tmp_path / "map").change(files).links() == expected


@pytest.mark.parametrize("name", PROJECTS)
def test_catching_up_equals_rebuilding(name, tmp_path, monkeypatch):
    original, chance = PROJECTS[name][0], random.Random(name)
    stepwise, files = Map(tmp_path / "stepwise").change(original), dict(original)
    for step in range(40):
        changes = dict(random_change(original, chance) for _ in range(chance.randint(1, 2)))
        if chance.random() < 0.2:
            stepwise.reopen()
        monkeypatch.setattr("lodemap.projections.links.inference._POPULAR", 8 * (step < 15))
        stepwise.change(changes)
        files = {path: text for path, text in (files | changes).items() if text is not None}

        rebuilt = Map(tmp_path / str(step)).change(files)
        assert stepwise.links() == rebuilt.links()
        assert stepwise.projection.file_edges(CHECKOUT) == rebuilt.projection.file_edges(CHECKOUT)
        for path in files:
            assert stepwise.projection.dependents(CHECKOUT, path) == rebuilt.projection.dependents(
                CHECKOUT, path
            )
        rebuilt.projection.close()


def random_change(original, chance):
    path, other = chance.choices(sorted(original), k=2)
    lines = original[path].splitlines(keepends=True)
    return chance.choice(
        [
            (path, None),
            (path, "".join(line for line in lines if chance.random() < 0.7)),
            (path, original[other]),
            (f"{other.rpartition('/')[0]}/{path.rpartition('/')[2]}".lstrip("/"), original[path]),
            *[(path, original[path])] * 5,
        ]
    )


LIBRARY = {
    "money.py": "def add(): pass\n",
    "cart.py": "import money\ndef total(): money.add()\n",
    "till.py": "import money\ndef ring(): money.subtract()\n",
}


def test_only_files_that_asked_for_a_changed_name_are_resolved_again(tmp_path):
    found = Map(tmp_path / "map").change(LIBRARY)
    facts = {path: file.facts for path, file in found.projection.files(CHECKOUT).items()}
    found.read.clear()

    found.change({"money.py": "\n\ndef add(): return 1\ndef subtract(): pass\n"})

    assert "till.py#ring calls money.py#subtract" in found.links()
    assert facts["till.py"] in found.read
    assert facts["cart.py"] not in found.read


def test_one_more_method_of_a_popular_name_resolves_only_the_files_that_it_can_matter_to(tmp_path):
    panel = "class Panel{0}:\n    def action_performed(self): pass\n"
    files = {f"panel{n}.py": panel.format(n) for n in range(12)} | {
        "menu.py": "class Menu: pass\n",
        "near.py": "import menu\ndef click(item): item.action_performed()\n",
        "far.py": "def press(item): item.action_performed()\n",
    }
    found = Map(tmp_path / "map").change(files)
    far = found.projection.files(CHECKOUT)["far.py"].facts
    found.read.clear()

    found.change({"extra.py": panel.format(12), "menu.py": panel.format(13)})

    assert "near.py#click calls menu.py#Panel13.action_performed?" in found.links()
    assert far not in found.read
    found.change({path: None for path in (*files, "extra.py") if path[0] in "pe"})
    assert "far.py#press calls menu.py#Panel13.action_performed?" in found.links()


def test_a_change_is_followed_though_the_old_facts_were_erased(tmp_path):
    found = Map(tmp_path / "map").change(LIBRARY)
    del found.payloads[found.projection.files(CHECKOUT)["money.py"].facts]
    found.reopen()

    found.change({"money.py": "def other(): pass\n"})

    assert found.links() == {"cart.py imports money.py", "till.py imports money.py"}


def test_an_edit_that_only_moves_lines_is_no_change_to_the_edges(tmp_path):
    found = Map(tmp_path / "map").change(LIBRARY)
    edges, changes = found.projection.file_edges(CHECKOUT), found.projection.edges(CHECKOUT).changes

    found.change({"cart.py": "\n" + LIBRARY["cart.py"]})

    assert found.projection.edges(CHECKOUT).changes == changes
    assert found.projection.dependencies(CHECKOUT, "cart.py")[0].line == edges[0].line + 1
    assert [(edge.source, edge.kinds) for edge in edges] == [
        ("cart.py", ("imports", "calls")),
        ("till.py", ("imports",)),
    ]


def test_a_test_named_for_a_file_comes_first_and_fixtures_are_no_tests(tmp_path):
    found = Map(tmp_path / "map").change(
        {
            **LIBRARY,
            "tests/test_all.py": "from money import add\ndef test_a(): add()\ndef test_b(): add()\n",
            "tests/test_money.py": "import money\n",
            "tests/factories.py": "import money\n",
        }
    )

    tests = found.projection.edges(CHECKOUT).tests("money.py")
    assert [edge.source for edge in tests] == ["tests/test_money.py", "tests/test_all.py"]


def test_long_chains_and_cycles_of_bases_and_re_exports_end(tmp_path):
    files = {
        f"m{n}.py": f"from m{n + 1} import thing, C{n + 1}\nclass C{n}(C{n + 1}): pass\n" for n in range(400)
    }
    files["m400.py"] = "from m0 import *\nclass C400(C0):\n    def f(self): self.g(); thing()\n"

    assert "m400.py#C400 inherits m0.py#C0" in Map(tmp_path / "map").change(files).links()


@pytest.mark.parametrize("name", PROJECTS)
def test_damaged_sources_and_manifests_link_only_to_what_exists(name, tmp_path):
    original, chance = PROJECTS[name][0], random.Random(name)
    found = Map(tmp_path / "map").change(original)
    for _ in range(150):
        path = chance.choice(sorted(original))
        text, at = original[path], chance.randint(0, len(original[path]))
        inserted = chance.choice(
            ["", ".", "..", "/", "::", "\\", "*", '"', "{", "}", "é", "\0", "self", "super"]
        )
        found.change({path: text[:at] + inserted + text[at + chance.randint(0, 8) :]})

        files = found.projection.files(CHECKOUT)
        for _, links in found.projection.links(CHECKOUT, files):
            for link in links:
                defined = decode_symbols(found.payloads[files[link.path].facts])
                assert link.symbol in {"", *(symbol.name for symbol in defined)}
