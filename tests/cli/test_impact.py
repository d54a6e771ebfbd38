import pytest

from tests.commands import lodemap

SHOP = """
    --- shop/__init__.py
    --- shop/money.py
    RATE = 2

    def add(a):
        return _scaled(a)

    def _scaled(a):
        return a * RATE

    def show(a):
        return str(a)
    --- shop/cart.py
    from shop.money import add

    class Cart:
        def total(self):
            return add(1)

        def label(self):
            return "cart"
    --- shop/gift.py
    from shop.cart import Cart

    class Gift(Cart):
        def label(self):
            return "gift"
    --- shop/receipt.py
    from shop import money

    def label():
        return money.show(1)
    --- shop/till.py
    from shop.cart import Cart

    def ring():
        return Cart().total()
    --- tests/test_till.py
    from shop.till import ring

    def test_ring():
        assert ring()
    --- tests/test_receipt.py
    from shop.receipt import label

    def test_label():
        assert label()
"""


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def impact(folder, *arguments):
    return lodemap(folder, "impact", *arguments, "--json").json


def depths(answer):
    return {each["path"]: each["depth"] for each in answer["dependents"]}


def paths(entries):
    return [each["path"] for each in entries]


def edit(shop, path, old, new):
    file = shop.root / path
    file.write_text(file.read_text().replace(old, new))


def test_a_file_has_dependents_by_depth_and_tests(shop):
    answer = impact(shop.root, "shop/money.py")

    assert depths(answer) == {
        "shop/cart.py": 1,
        "shop/receipt.py": 1,
        "shop/gift.py": 2,
        "shop/till.py": 2,
        "tests/test_receipt.py": 2,
        "tests/test_till.py": 3,
    }
    assert answer["dependents"][-1]["via"] == "shop/till.py"
    assert paths(answer["tests"]) == ["tests/test_receipt.py", "tests/test_till.py"]
    assert set(depths(impact(shop.root, "shop/money.py", "--depth", 1))) == {
        "shop/cart.py",
        "shop/receipt.py",
    }
    assert paths(impact(shop.root, "shop/cart.py")["dependencies"]) == ["shop/money.py"]


def test_a_symbol_reaches_only_what_names_it_however_it_is_written(shop):
    for target in ("shop/money.py#symbol:_scaled", "shop/money.py:7", "money.py:7:12", "_scaled", "RATE"):
        answer = impact(shop.root, target)

        assert depths(answer) == {"shop/cart.py": 1, "shop/till.py": 2, "tests/test_till.py": 3}
        assert paths(answer["tests"]) == ["tests/test_till.py"]


def test_a_method_reaches_the_methods_that_override_it(shop):
    (dependent,) = impact(shop.root, "Cart::label")["dependents"]

    assert (dependent["path"], dependent["symbols"]) == ("shop/gift.py", ["Gift.label"])


def test_paths_are_read_from_the_current_folder_and_folders_are_targets(shop):
    for target in ("cart.py", "./cart.py", shop.root / "shop/cart.py", "shop\\cart.py"):
        assert impact(shop.root / "shop", target)["targets"] == ["shop/cart.py"]
    assert set(depths(impact(shop.root, "shop/"))) == {"tests/test_receipt.py", "tests/test_till.py"}


def test_the_text_form_lists_each_part(shop):
    assert lodemap(shop.root, "impact", "ring").stdout == (
        "Impact of:\n  shop/till.py#symbol:ring\n\nOnly tests depend on it.\n\n"
        "Not followed:\n  exported, so callers may lie outside the project  (shop/till.py:3)\n\n"
        "Tests to run:\n  tests/test_till.py  (imports, calls; test_ring; line 4)\n\n"
        "Depends on:\n  shop/cart.py  (calls; Cart, Cart.total)\n\nConcepts: till\n"
    )


def test_a_bad_target_gets_its_cause_and_a_fix(shop):
    shop.write("--- shop/other.py\ndef show(): pass\n")
    for target, status, words in [
        ("show", 2, "shop/other.py#symbol:show"),
        ("shop/cart.py#symbol:totl", 1, "Did you mean total?"),
        ("shop/crat.py", 1, "Did you mean shop/cart.py"),
        ("shop/carts.py", 1, "For a deleted file, use `lodemap impact --diff`"),
        ("shop/cart.py:99", 1, "It ends at line 8"),
        ("shop/cart.py:0", 2, "Lines count from 1"),
        ("shop/cart.py#sheet:Raw", 1, "no sheet parts"),
        ("../elsewhere.py", 1, "no file or folder"),
        ("x' OR 1=1 //", 1, "no file or folder"),
        ("", 2, "empty"),
    ]:
        outcome = lodemap(shop.root, "impact", target)
        assert (outcome.status, words in outcome.stderr) == (status, True), outcome.stderr
    assert lodemap(shop.root, "impact").status == 2


def test_a_diff_is_narrowed_to_the_symbols_that_changed(shop):
    assert impact(shop.root, "--diff")["targets"] == []
    edit(shop, "shop/money.py", "str(a)", "repr(a)")
    edit(shop, "shop/money.py", "RATE = 2", "import os\nRATE = 2")
    shop.write("--- tests/test_new.py\ndef test_new(): pass\n")

    answer = impact(shop.root, "--diff")

    assert answer["targets"] == ["shop/money.py#symbol:show", "tests/test_new.py"]
    assert paths(answer["tests"]) == ["tests/test_new.py", "tests/test_receipt.py"]
    shop.commit("Show with repr")
    assert impact(shop.root, "--diff", "HEAD~1") == answer


def test_what_was_deleted_or_renamed_still_has_its_former_dependents(shop):
    (shop.root / "shop/till.py").unlink()
    edit(shop, "shop/money.py", "def show", "def display")

    answer = impact(shop.root, "--diff")

    assert depths(answer) == {"shop/receipt.py": 1, "tests/test_till.py": 1, "tests/test_receipt.py": 2}


def test_line_ends_and_nested_repositories_are_no_change(shop, repository):
    file = shop.root / "shop/cart.py"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    inner = repository("--- a.py\nA = 1\n--- b.py\nB = 1\n", "shop/inner")
    inner.write("--- b.py\nB = 2\n")

    assert impact(shop.root, "--diff")["targets"] == ["inner/b.py#symbol:B"]


def test_a_diff_runs_no_command_that_the_repository_configures(shop, tmp_path):
    shop.commit("Add attributes", "--- .gitattributes\n*.py filter=x diff=x\n")
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        shop.git("config", key, f"touch {(tmp_path / 'ran').as_posix()}")
    edit(shop, "shop/money.py", "str(a)", "repr(a)")

    assert impact(shop.root, "--diff")["targets"] == ["shop/money.py#symbol:show"]
    assert not (tmp_path / "ran").exists()


def test_a_diff_needs_git_and_a_commit_that_exists(shop, repository):
    assert "not a commit" in lodemap(shop.root, "impact", "--diff", "nowhere").stderr
    assert (
        "not a Git repository"
        in lodemap(repository(SHOP, "plain", git=False).root, "impact", "--diff").stderr
    )


def test_each_worktree_has_its_own_links(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "other")
    (tmp_path / "other/shop/receipt.py").unlink()

    assert depths(impact(tmp_path / "other", "show")) == {}
    assert "shop/receipt.py" in depths(impact(shop.root, "show"))


def test_odd_names_of_files_and_of_the_home_survive(repository, monkeypatch, tmp_path):
    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "it's [a] 家"))
    shop = repository("--- money.py\ndef add(): pass\n")
    names = ['a "b", c.py', "line\nbreak.py", "back\\slash.py", " 购物车.py", "NULL", "a.py:3"]
    for name in names:
        (shop.root / name).write_text("import money\n")

    assert set(depths(impact(shop.root, "money.py"))) == set(names[:4])
    assert impact(shop.root, "a.py:3")["targets"] == ["a.py:3"]


def test_a_go_variable_has_the_type_that_it_was_asserted_or_made_as(repository):
    project = repository("""
        --- go.mod
        module shop
        --- till/till.go
        package till
        type Till struct{}
        func NewTill() *Till { return nil }
        func (t *Till) Close() {}
        --- a/a.go
        package a
        import "shop/till"
        func F(v any) { t := v.(*till.Till); t.Close() }
        --- b/b.go
        package b
        import "shop/till"
        func F() { t := till.NewTill(); t.Close() }
        --- c/c.go
        package c
        import ("os"; "shop/till")
        func F(_ till.Till) { t := os.NewFile(0, ""); t.Close() }
    """)

    dependents = lodemap(project.root, "impact", "Till.Close", "--json").json["dependents"]

    assert sorted(each["path"] for each in dependents) == ["a/a.go", "b/b.go"]
