"""`scan --scip` with the real indexers. `.ci/run` installs them; elsewhere, `npm ci --prefix .ci/clients`."""

import shutil
import subprocess

import pytest

from lodemap.ingest.scan import scip_file
from tests.agents import client_program
from tests.commands import lodemap
from tests.repositories import Repository

pytestmark = pytest.mark.skipif(not client_program("scip-python"), reason="run `npm ci --prefix .ci/clients`")

# Only a compiler follows the indexed type that `pick` gives, and the lambda in `close`.
SHOP = """
    --- web/tsconfig.json
    {}
    --- web/card.ts
    export interface Gateway { settleUp(): void }
    export class Card implements Gateway {
      settleUp() {}
    }
    --- web/wage.ts
    export class Wage {
      settleUp() {}
    }
    --- web/kinds.ts
    import { Card } from './card'
    type Kinds = { card: Card }
    export declare function pick<K extends keyof Kinds>(kind: K): Kinds[K]
    --- web/till.ts
    import { pick } from './kinds'
    import { Wage } from './wage'
    export const staff = new Wage()
    export function ring() {
      const note = '💳 é'; pick('card').settleUp()
    }
    --- web/loose.ts
    export function loose(anything: any) {
      anything.settleUp()
    }
    --- app/__init__.py
    --- app/books.py
    class Book:
        def post(self): ...

    class Ledger(Book):
        def post(self): ...

    class Shelf:
        def fill(self):
            def step(): ...
            step()

        def clear(self):
            def step(): ...
            step()
    --- app/close.py
    from app.books import Ledger as Books

    def close():
        for book in map(lambda _: Books(), [1]):
            book.post()
"""
CARD, WAGE = "web/card.ts#symbol:Card.settleUp", "web/wage.ts#symbol:Wage.settleUp"


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """Made in another folder than the one that is scanned, as on a build server."""
    folder = tmp_path_factory.mktemp("indexes")
    root = Repository(folder / "elsewhere", SHOP).root
    (folder / "packages.json").write_text("[]")
    python = [".", "--project-name=shop", "--project-version=1", f"--environment={folder}/packages.json"]
    for language, place, options in (("typescript", root / "web", []), ("python", root, python)):
        command = [
            client_program(f"scip-{language}"),
            "index",
            *options,
            "--output",
            folder / f"{language}.scip",
        ]
        subprocess.run(command, cwd=place, check=True, capture_output=True)
    return folder


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def take(shop, index):
    return lodemap(shop.root, "scan", "--scip", index, "--json").json


def is_logged(shop):
    return "took a SCIP index" in lodemap(shop.root, "log", "show").stdout


def callers(shop, target):
    answer = lodemap(shop.root, "impact", target, "--depth", "1", "--json").json
    return {
        each["path"]: (each["certain"], each["line"])
        for each in answer["dependents"]
        if "calls" in each["kinds"]
    }


def unknown_receivers(shop, target):
    gaps = lodemap(shop.root, "impact", target, "--json").json["gaps"]
    return {place for gap in gaps if gap["kind"] == "unknown_receiver" for place in gap["places"]}


def test_an_index_replaces_a_guess_and_leaves_the_gap_that_the_compiler_has_too(shop, indexes):
    assert callers(shop, WAGE)["web/till.ts"] == (False, 5)
    assert unknown_receivers(shop, CARD) == {"web/till.ts:5", "web/loose.ts:2"}

    report = take(shop, indexes / "typescript.scip")["scip"]

    assert is_logged(shop)
    assert (report["files"], report["changed"], report["unknown"]) == (5, [], [])
    assert callers(shop, CARD)["web/till.ts"] == (True, 5)
    assert "web/till.ts" not in callers(shop, WAGE)
    assert unknown_receivers(shop, WAGE) == {"web/loose.ts:2"}


def test_indexes_of_two_languages_add_up_and_replay_alike(shop, indexes):
    assert callers(shop, "Ledger.post") == {"app/close.py": (False, 5)}
    for language in ("typescript", "python"):
        take(shop, indexes / f"{language}.scip")

    assert take(shop, indexes / "python.scip")["events"] == 0
    replayed = lodemap(shop.root, "replay", "links", "graph", "--verify", "--json").json["projections"]
    assert [each["comparison"]["differing"] for each in replayed] == [0, 0]
    lodemap(shop.root, "replay", "--reset")
    assert callers(shop, "Ledger.post") == {"app/close.py": (True, 5)}
    assert callers(shop, CARD)["web/till.ts"] == (True, 5)


def test_an_implementation_that_only_the_index_knows_is_linked(shop, indexes, tmp_path):
    index = scip_file.read_index(indexes / "typescript.scip")
    symbols = {each.symbol.rpartition("/")[2]: each for file in index.documents for each in file.symbols}
    for member in ("", "settleUp()."):
        symbols[f"Wage#{member}"].relationships.extend(symbols[f"Card#{member}"].relationships)
    (tmp_path / "more.scip").write_bytes(index.SerializeToString())

    take(shop, tmp_path / "more.scip")

    for target in ("Gateway", "Gateway.settleUp"):
        found = lodemap(shop.root, "impact", target, "--depth", "1", "--json").json["dependents"]
        assert [(e["kinds"], e["certain"]) for e in found if e["path"] == "web/wage.ts"] == [
            (["inherits"], True)
        ]


def test_nested_functions_of_one_name_stay_apart(shop, indexes):
    take(shop, indexes / "python.scip")

    answer = lodemap(shop.root, "impact", "app/books.py#symbol:Shelf.fill.step", "--json").json

    assert [each["symbols"] for each in answer["same_file"]] == [["Shelf.fill"]]


def test_links_lapse_while_their_file_differs(shop, indexes):
    take(shop, indexes / "python.scip")
    file = shop.root / "app/close.py"
    text = file.read_text()

    file.write_text(f"{text}# A comment changes no facts.\n")
    assert callers(shop, "Ledger.post") == {"app/close.py": (False, 5)}
    file.write_text(text)
    assert callers(shop, "Ledger.post") == {"app/close.py": (True, 5)}


def test_a_link_lapses_when_its_symbol_is_gone_but_not_when_that_only_moves_in_its_file(shop, indexes):
    take(shop, indexes / "python.scip")
    file = shop.root / "app/books.py"

    file.write_text(f"\n\n{file.read_text()}")
    assert callers(shop, "Ledger.post") == {"app/close.py": (True, 5)}
    file.write_text("class Book:\n    def post(self): ...\n\nclass Ledger(Book): ...\n")
    assert callers(shop, "Book.post") == {"app/close.py": (False, 5)}


@pytest.mark.parametrize(("old", "new"), [("def close", "\ndef close"), ("post()", "postpone()")])
def test_files_that_changed_before_the_scan_are_counted_and_left_out(shop, indexes, old, new):
    file = shop.root / "app/close.py"
    file.write_text(file.read_text().replace(old, new))
    (shop.root / "app/__init__.py").unlink()

    said = lodemap(shop.root, "scan", "--scip", indexes / "python.scip").stdout

    assert "1 changed since indexing: app/close.py" in said
    assert "1 not in the map: app/__init__.py" in said
    assert not any(certain for certain, _ in callers(shop, "Ledger.post").values())


def test_forgetting_a_file_erases_the_indexes_that_have_it(shop, indexes):
    for language in ("typescript", "python"):
        take(shop, indexes / f"{language}.scip")

    assert lodemap(shop.root, "forget", "--path", "web/loose.ts", "--yes").status == 0

    assert "web/till.ts" not in callers(shop, CARD)
    assert callers(shop, "Ledger.post") == {"app/close.py": (True, 5)}
    assert take(shop, indexes / "typescript.scip")["scip"]["unknown"] == ["web/loose.ts"]
    assert callers(shop, CARD)["web/till.ts"] == (True, 5)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("missing", "There is no SCIP index"),
        ("empty", "has no files in it"),
        ("text", "is not a SCIP index"),
        ("cut", "is cut short"),
        ("huge", "larger than the limit of 256 MB"),
        ("foreign", "fits no file of shop"),
    ],
)
def test_a_bad_index_is_refused_and_records_nothing(shop, indexes, tmp_path, fault, words):
    file, whole = tmp_path / "bad.scip", (indexes / "python.scip").read_bytes()
    if fault != "missing":
        file.write_bytes({"empty": b"", "text": b'{"documents": []}', "cut": whole[:400]}.get(fault, whole))
    if fault == "huge":
        with file.open("wb") as stream:
            stream.truncate(scip_file.MAX_INDEX_BYTES + 1)
    if fault == "foreign":
        shutil.rmtree(shop.root / "app")

    outcome = lodemap(shop.root, "scan", "--scip", file)

    assert outcome.status != 0
    assert words in outcome.stderr
    assert not is_logged(shop)
