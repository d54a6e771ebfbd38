import random
import shutil

import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.projections.graph.cypher import checked, run_statement
from lodemap.projections.graph.engine import engine_name
from lodemap.projections.graph.projection import Graph
from tests.cli.test_impact import SHOP
from tests.commands import lodemap
from tests.repositories import parse_files


def test_cypher_answers_in_rows_up_to_a_limit(repository):
    shop = repository(SHOP)
    query = "MATCH (a)-[:CALLS]->(b {name: 'add'}) RETURN a.name AS caller, a.start_line AS line; // why"

    assert lodemap(shop.root, "query", "--cypher", query, "--json").json["results"] == [
        {"caller": "Cart.total", "line": 4}
    ]
    files = lodemap(
        shop.root, "query", "--cypher", "MATCH (f:File) RETURN f.path ORDER BY f.path", "--limit", 1
    )
    assert files.stdout == "f.path\nshop/__init__.py\nThere are more rows; raise --limit to see them.\n"
    wrong = lodemap(shop.root, "query", "--cypher", "MATCH (a:Nothing) RETURN a")
    assert (wrong.status, "Nothing does not exist" in wrong.stderr) == (2, True)


@pytest.mark.parametrize(
    "query",
    [
        "LOAD FROM 'notes.csv' RETURN *",
        "WITH 1 AS n load /* x */ from 'notes.csv' RETURN *",
        "WITH 1 AS n WHERE n < 1e1LOAD FROM 'notes.csv' RETURN *",
        "WITH '\\\\' AS n LOAD FROM 'notes.csv' RETURN *",
        "WITH 1 AS `'` LOAD FROM 'notes.csv' RETURN 1 AS `'`",
        "COPY (MATCH (f:File) RETURN f.path) TO 'out.csv'",
        "EXPORT DATABASE 'out'",
        "IMPORT DATABASE 'out'",
        "ATTACH 'other.kuzu' AS other (dbtype kuzu)",
        "INSTALL json",
        "CALL read_csv_serial('notes.csv') RETURN *",
        "CALL `file_info`('notes.csv') RETURN *",
        "CALL threads=64",
        "MATCH (f:File) DETACH DELETE f",
        "MATCH (f:File) SET f.role = 'x'",
        "RETURN 1; RETURN 2",
        "RETURN 'open",
        "// nothing",
        pytest.param("RETURN " + "1+" * 20_000 + "1", id="too long"),
    ],
)
def test_anything_but_one_reading_statement_is_refused(query):
    with pytest.raises(InvalidInput):
        checked(query)


def test_refused_words_are_fine_as_text():
    query = "MATCH (s:Symbol) WHERE s.name IN ['load', \"copy; it\", '//'] RETURN s.name AS `set`"

    assert checked(query) == query


CALLERS = "query", "--cypher", "MATCH (a)-[:CALLS]->(b {name: 'add'}) RETURN a.name", "--json"
GRAPHS = f"*.{engine_name()}"


def test_the_graph_is_built_only_for_cypher_and_rebuilt_when_damaged(repository, home):
    shop = repository(SHOP)
    lodemap(shop.root, "context", "cart total")
    assert lodemap(shop.root, "impact", "add").status == 0
    assert not list(home.rglob(GRAPHS))
    before = lodemap(shop.root, *CALLERS).json
    (file,) = home.rglob(GRAPHS)
    file.write_bytes(random.Random(1).randbytes(file.stat().st_size))

    outcome = lodemap(shop.root, *CALLERS)

    assert outcome.json == before
    assert "Rebuilding the graph" in outcome.stderr


def test_each_worktree_has_its_own_graph_until_it_is_removed(repository, home, tmp_path):
    shop = repository(SHOP)
    shop.git("worktree", "add", "-q", tmp_path / "other")
    (tmp_path / "other/shop/cart.py").unlink()

    assert lodemap(tmp_path / "other", *CALLERS).json["results"] == []
    assert lodemap(shop.root, *CALLERS).json["results"] == [{"a.name": "Cart.total"}]
    assert len(list(home.rglob(GRAPHS))) == 2
    shutil.rmtree(tmp_path / "other")
    lodemap(shop.root, *CALLERS)
    assert len(list(home.rglob(GRAPHS))) == 1


@pytest.fixture
def ask_graph(home):
    def ask(folder, question):
        app = Application(home)
        try:
            return Request(app, folder).ask(lambda runner, checkout: question(runner.get(Graph), checkout.id))
        finally:
            app.close()

    return ask


def test_the_database_itself_refuses_writes_and_a_slow_query_is_stopped(repository, ask_graph):
    file = ask_graph(repository(SHOP).root, Graph.file)
    tables = ", ".join(f"(s{n}:Symbol)" for n in range(12))
    lines = " + ".join(f"s{n}.start_line" for n in range(12))

    with pytest.raises(InvalidInput, match="read-only"):
        run_statement(file, "MATCH (f:File) DETACH DELETE f", 1)
    with pytest.raises(LodemapError, match="stopped after 1 seconds"):
        run_statement(file, f"MATCH {tables} RETURN max({lines})", 1, seconds=1)


def test_a_patched_graph_equals_one_loaded_anew(repository, ask_graph, home):
    def contents(graph, checkout):
        with graph.reading(checkout) as database:
            nodes = database.rows(
                "MATCH (n) RETURN n.path, n.id, n.kind, n.start_line, n.end_line, n.has_tests"
            )
            links = database.rows(
                "MATCH (a)-[r]->(b) RETURN a.path, a.id, label(r), b.path, b.id, r.certain, r.links"
            )
        return sorted(map(str, nodes + links))

    shop, original, chance = repository(SHOP), parse_files(SHOP), random.Random(7)
    ask_graph(shop.root, contents)
    for _ in range(3):
        for _ in range(4):
            for path in chance.sample(sorted(original), 3):
                parts = original[path].split("\n\n")
                (shop.root / path).write_text(
                    "\n\n".join(chance.sample(parts, chance.randint(1, len(parts))))
                )
            (shop.root / chance.choice(sorted(original))).unlink(missing_ok=True)
            patched = ask_graph(shop.root, contents)
        shutil.rmtree(home / "projections")
        assert patched == ask_graph(shop.root, contents)


def test_patching_one_file_loses_no_link_of_another(repository, ask_graph):
    def users(graph, checkout):
        with graph.reading(checkout) as database:
            return sorted(database.rows("MATCH (a:File)-[:USES]->(:File) RETURN a.path"))

    # Kùzu loses links when a deletion empties one of its blocks of 1,024 nodes, so the two lie far apart.
    shop = repository("".join(f"--- 5/{n}.txt\n" for n in range(1100)), git=False)
    for folder in ("1", "999"):
        shop.write(f"--- {folder}/a.py\nimport money\nprint(money)\n--- {folder}/money.py\n")
    assert ask_graph(shop.root, users) == [["1/a.py"], ["999/a.py"]]

    shop.write("--- 1/a.py\ndef fresh(): pass\n")

    assert ask_graph(shop.root, users) == [["999/a.py"]]
