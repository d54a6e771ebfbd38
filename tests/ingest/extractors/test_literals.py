import pytest

from tests.outlines import extracted, names, pointers
from tests.sales import notebook

CODE = {
    "a.py": """
        def f(base):
            # open("old.csv")
            rows = read(Path(base) / "data" / "in.csv")
            with open(f"{base}/out.csv", "w") as out:
                db.execute("SELECT a "
                           "FROM orders WHERE b = %s")
    """,
    "a.R": """
        f <- function() {
          rows <- read.csv(file.path("data", "in.csv"))
          write.csv(head(rows), "out.csv")
          dbReadTable(con, "orders")
        }
    """,
    "a.jl": """
        function f()
            CSV.write("out.csv", rows)
            CSV.read(joinpath("data", "in.csv"), DataFrame)
            execute(db, \"\"\"
                SELECT a FROM orders\"\"\")
        end
    """,
    "a.ts": """
        function f() {
          const rows = fs.readFileSync(path.join(__dirname, 'data', 'in.csv'))
          fs.writeFileSync(`${dir}/out.csv`, rows)
          sql`select a from orders where b = ${b}`
        }
    """,
    "a.go": """
        package a
        func f() {
            os.Open("data/in.csv")
            os.Create("out.csv")
            db.Query("SELECT a FROM orders")
        }
    """,
    "A.java": """
        class f { static {
            new FileReader("data/in.csv");
            new BufferedWriter(new FileWriter("out.csv"));
            db.query("SELECT a " + "FROM orders");
        } }
    """,
    "a.sh": """
        f() {
          sort data/in.csv > "$OUT/out.csv"
          psql <<SQL
          SELECT a FROM orders;
        SQL
        }
    """,
}


@pytest.mark.parametrize("path", CODE)
def test_code_reads_and_writes_what_its_strings_name(path):
    found = {each.replace("/out", "out") for each in pointers(extracted(path, CODE[path]))}

    assert found == {"f reads data/in.csv", "f writes out.csv", "f reads #table:orders"}


def test_a_notebook_is_its_cells_without_outputs():
    cells = (
        "# Notes on a.csv",
        "!sort b.csv\nimport os\ndef tidy(): open('c.csv', 'w')",
        "%%sql\nSELECT 1 FROM t",
    )

    found = extracted("a.ipynb", notebook(*cells))

    assert names(found) == ["cell 1", "cell 2", "tidy", "cell 3"]
    assert pointers(found) == {
        "cell 1 mentions a.csv",
        "cell 2 reads b.csv",
        "tidy writes c.csv",
        "cell 3 reads #table:t",
    }
    assert [(each.module, each.line) for each in found.facts.imports] == [("os", 4)]
    assert "Zanzibar" not in found.text
    assert "truncated" in extracted("a.ipynb", notebook(*cells)[:80]).problem
    assert "f" in names(extracted("a.ipynb", notebook("f <- function() 1", language="R")))
