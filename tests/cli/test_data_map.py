import hashlib
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import h5py
import pyarrow
import pyarrow.parquet
import pytest

from lodemap.ingest.extractors import registry
from lodemap.ingest.scan import Scanner
from lodemap.ingest.scan.workers import Workers
from tests.commands import PROGRAM, lodemap
from tests.sales import sales_project
from tests.scanning import WriteSide, settle


def reached(project, target):
    answer = lodemap(project.root, "impact", target, "--json").json
    return {each["path"]: each["symbols"] for each in answer["dependents"]}


@pytest.fixture
def side(home):
    with closing(WriteSide(home)) as opened:
        yield opened


def test_a_sheet_reaches_the_dependent_sheet_the_script_the_cell_and_the_report(repository):
    sales = sales_project(repository)

    assert reached(sales, "data/sales.xlsx#sheet:Raw") == {
        "data/sales.xlsx": ["Summary.total"],
        "scripts/summarise.py": ["load", "main"],
        "explore.ipynb": ["cell 3"],
        "reports/quarter.md": ["Sources"],
        "out/by_region.csv": [],
        "reports/regions.md": [],
    }
    assert reached(sales, "sales.xlsx#column:person") == {"scripts/staff.R": ["staff"]}
    assert "scripts/summarise.py" not in reached(sales, "data/sales.xlsx#column:Raw!note")
    assert reached(sales, "explore.ipynb#cell:3") == {"explore.ipynb": ["cell 4", "totals"]}
    assert {"explore.ipynb", "docs/running.md", "out/by_region.csv"} <= {
        *reached(sales, "scripts/summarise.py")
    }
    wrong = lodemap(sales.root, "impact", "data/sales.xlsx#sheet:Sumary")
    assert wrong.status and "Did you mean Summary?" in wrong.stderr


def test_query_and_context_take_parts_and_no_row_or_output_is_stored(repository, side):
    sales = sales_project(repository)

    (found,) = lodemap(sales.root, "query", "data/sales.xlsx#column:amount", "--json").json["results"]
    task = "rename data/sales.xlsx#column:Raw.amount to net"
    first, second = lodemap(sales.root, "context", task, "--json").json["files"][:2]
    stored = b"".join(
        side.log.payload(digest)
        for e in side.files(sales.root).values()
        for digest in (e.text, e.facts)
        if digest
    )

    assert (found["kind"], found["text"]) == ("column", "column Raw.amount: B, number")
    assert (first["path"], first["regions"][0]["symbol"]) == ("data/sales.xlsx", "Raw.amount")
    assert (second["path"], second["regions"][0]["symbol"]) == ("scripts/summarise.py", "main")
    assert b"amount" in stored and b"Zanzibar" not in stored and b"Quillon" not in stored


def test_a_column_of_a_table_reaches_only_the_statements_that_name_it(repository):
    shop = repository("""
        --- db/schema.sql
        CREATE TABLE customers (
          id INTEGER PRIMARY KEY,
          email TEXT
        );
        CREATE TABLE orders (
          customer INTEGER REFERENCES customers (id),
          total NUMERIC(10, 2)
        );
        CREATE VIEW contacts AS SELECT email FROM customers;
        --- mail.py
        def addresses(db):
            return db.execute("SELECT email FROM contacts")
        --- store.go
        package store
        func Add(db DB) { db.Exec(`INSERT INTO orders (customer, total) VALUES ($1, $2)`) }
        --- count.js
        export function count(db) { return db.query("select count(*) from orders") }
    """)

    assert reached(shop, "db/schema.sql#column:email") == {
        "db/schema.sql": ["contacts"],
        "mail.py": ["addresses"],
    }
    assert reached(shop, "db/schema.sql#column:orders.total") == {"store.go": ["Add"], "count.js": ["count"]}
    assert reached(shop, "db/schema.sql#column:customers.id")["db/schema.sql"] == ["orders.customer"]
    assert set(reached(shop, "db/schema.sql#table:orders")) == {"store.go", "count.js"}


def test_documents_and_settings_count_only_for_what_they_name(repository):
    shop = repository("""
        --- shop/money.py
        def round_cents(): pass
        --- shop/cart.py
        from shop.money import round_cents
        def main(): round_cents()
        --- shop/a/models.py
        def twice_defined(): pass
        --- shop/b/models.py
        def twice_defined(): pass
        --- docs/money.md
        # Money
        ## Rounding rules
        Use `round_cents()`, not `twice_defined()` of `models.py`.
        --- docs/cart.md
        See `shop/cart.py`, [[money#Rounding rules]] and [the rules](money.md#rounding-rules).
        --- pyproject.toml
        [project.scripts]
        shop = "shop.cart:main"
        --- settings.yaml
        mail:
          host: localhost
          port: 25
        --- web/package.json
        {"dependencies": {"kit": "1"}}
        --- kit/package.json
        {"name": "kit"}
    """)

    assert set(reached(shop, "shop/money.py")) == {"shop/cart.py", "docs/money.md"}
    assert reached(shop, "shop/a/models.py") == {}
    assert reached(shop, "shop/cart.py#symbol:main") == {"pyproject.toml": ["project.scripts.shop"]}
    assert reached(shop, "docs/money.md#section:rounding-rules") == {"docs/cart.md": []}
    assert reached(shop, "kit/package.json") == {"web/package.json": []}
    targets = lodemap(shop.root, "impact", "settings.yaml#key:port", "--json").json["targets"]
    assert targets == ["settings.yaml#key:mail.port"]


def test_datasets_link_to_the_code_that_names_them(repository, side):
    lab = repository("""
        --- plot.py
        def heat(): return h5py.File("run.h5")["ocean/temperature"]
        def wind(): return xarray.open_zarr("grid.zarr").wind
        --- grid.zarr/wind/.zarray
        {"shape": [4], "dtype": "<f4"}
        --- grid.zarr/wind/0
        looks like text
    """)
    with h5py.File(lab.root / "run.h5", "w") as file:
        file["ocean/temperature"], file["ocean/salt"] = [1.0], [2.0]

    assert reached(lab, "run.h5#dataset:/ocean/temperature") == {"plot.py": ["heat"]}
    assert reached(lab, "run.h5#dataset:salt") == {}
    assert reached(lab, "grid.zarr#dataset:wind") == {"plot.py": ["wind"]}
    assert not side.files(lab.root)["grid.zarr/wind/0"].text


def test_a_removed_column_is_a_target_of_the_diff(repository):
    shop = repository("--- prices.csv\nitem,price\ntea,3\n--- read.py\nload('prices.csv')['price']\n")
    shop.write("--- prices.csv\nitem,cost\ntea,3\n")

    answer = lodemap(shop.root, "impact", "--diff", "--json").json

    assert [each["path"] for each in answer["dependents"]] == ["read.py"]


def test_a_database_in_use_is_read_as_it_is_now_and_left_untouched(repository, side):
    app = repository("--- .gitignore\n*-wal\n*-shm\n")

    def folder():
        return {file.name: hashlib.sha1(file.read_bytes()).digest() for file in app.root.glob("app.db*")}

    with closing(sqlite3.connect(app.root / "app.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE first (a)")
        settle()
        side.scan(app.root)
        db.execute("CREATE TABLE second (b)")
        before = folder()

        assert "table second" in side.text(side.files(app.root)["app.db"])
        assert side.scan(app.root).events == 0
        assert folder() == before
    assert "table second" in side.text(side.files(app.root)["app.db"])
    assert list(folder()) == ["app.db"]


def test_huge_files_are_mapped_from_their_metadata_and_not_read_again(repository, side):
    lab = repository(git=False)
    with (lab.root / "huge.csv").open("wb") as stream:
        stream.write(b"city,people\n" + b"Oslo,700000\n" * 50_000)
        stream.truncate(2 << 30)
    with h5py.File(lab.root / "huge.h5", "w") as file:
        file.create_dataset("field", (1 << 28,), "f8")[-1] = 1
    settle()

    files = side.files(lab.root)

    assert side.text(files["huge.csv"]) == "column city: text\ncolumn people: number\n"
    assert side.text(files["huge.h5"]) == "dataset field: 268435456, float64\n"
    assert min(entry.size for entry in files.values()) >= 2 << 30
    assert side.scan(lab.root).parsed == 0


def test_a_bad_file_costs_only_itself_and_status_gives_the_reason(repository):
    shop = repository("--- good.csv\na,b\n1,2\n--- bad.xlsx\nnot a workbook\n")
    lodemap(shop.root, "scan")

    assert "bad.xlsx" in (status := lodemap(shop.root, "status").stdout) and "not a workbook" in status
    assert lodemap(shop.root, "query", "good.csv#column:b", "--json").json["results"]


def run(project, site, *arguments):
    done = subprocess.run(
        [*PROGRAM, *arguments],
        cwd=project.root,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
    )
    return done.stdout.decode()


def test_doctor_names_a_missing_extra_and_installing_it_upgrades_the_file(repository, tmp_path):
    lab, plain = repository(), repository("--- a.py\n", "plain")
    pyarrow.parquet.write_table(pyarrow.table({"depth": [1]}), lab.root / "a.parquet")
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyarrow'] = None\n")
    run(lab, tmp_path, "scan")
    run(plain, tmp_path, "scan")

    assert "ok       formats" in run(plain, tmp_path, "doctor")
    assert "pip install 'lodemap[arrow]'" in run(lab, tmp_path, "doctor")
    assert "needs lodemap[arrow]" in run(lab, tmp_path, "status")
    assert (
        lodemap(lab.root, "query", "a.parquet#column:depth", "--json").json["results"][0]["kind"] == "column"
    )


def test_a_running_scanner_notices_an_installation(repository, side, monkeypatch, tmp_path):
    lab = repository()
    pyarrow.parquet.write_table(pyarrow.table({"depth": [1]}), lab.root / "a.parquet")
    settle()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyarrow", None)
        patch.setattr(registry, "_installed", set())
        patch.setenv("PYTHONPATH", str(tmp_path))
        (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyarrow'] = None\n")
        workers = Workers()
        side.scanner = Scanner(side.log, side.cache, workers)
        assert "not installed" in side.files(lab.root)["a.parquet"].problem
        workers.close()

    assert "depth" in side.text(side.files(lab.root)["a.parquet"])


def test_another_package_adds_a_format_and_a_broken_one_is_reported(repository, tmp_path):
    site = repository(
        """
        --- genes-1.0.dist-info/METADATA
        Name: genes
        Version: 1.0
        --- genes-1.0.dist-info/entry_points.txt
        [lodemap.formats]
        fasta = genes:FASTA
        broken = genes:ABSENT
        --- genes.py
        from lodemap.ingest.extractors import Format, Reader
        from lodemap.ingest.extractors.parts import Parts

        def read(source):
            parts = Parts()
            with source.open() as stream:
                for line in stream:
                    if line.startswith(b">"):
                        parts.describe(line[1:].decode(), "dataset")
            return parts.extraction()

        FASTA = Format("fasta", ".fasta", Reader("fasta/1", read), streamed=True)
        """,
        "site",
        git=False,
    ).root
    lab = repository("--- a.fasta\n>insulin\nGATTACA\n")

    assert "dataset  insulin" in run(lab, site, "query", "a.fasta#dataset:insulin")
    assert "genes:ABSENT" in run(lab, site, "doctor")
