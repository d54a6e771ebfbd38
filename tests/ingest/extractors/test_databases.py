import re
import sqlite3
from contextlib import closing

import pytest

from tests.outlines import extracted, names, pointers

DIALECTS = {
    "postgres": """
        CREATE TABLE IF NOT EXISTS public."orders" (id serial, note text DEFAULT 'a;b',
          CONSTRAINT k PRIMARY KEY (id));
        ALTER TABLE ONLY public.orders ADD CONSTRAINT f FOREIGN KEY (id) REFERENCES public.users(id);
        COPY public.orders (id, note) FROM stdin;
        1	Zanzibar
        \\.
    """,
    "mysql": """
        # A dump
        CREATE TABLE `orders` (`id` int(11), `note` text, KEY `by_id` (`id`),
          FOREIGN KEY (`id`) REFERENCES `users` (`id`)) ENGINE=InnoDB;
        INSERT INTO `orders` VALUES (1,'it\\'s; (Zanzibar'),
        (2,'Zanzibar');
    """,
    "sql server": """
        CREATE TABLE [dbo].[orders] ([id] INT IDENTITY(1,1) REFERENCES [users], [note] NVARCHAR(MAX))
        GO
        INSERT [dbo].[orders] ([id], [note]) VALUES (1, N'Zanzibar''s')
    """,
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_its_tables_and_keys_but_no_row(dialect):
    found = extracted("a.sql", DIALECTS[dialect])

    assert names(found) == ["orders", "orders.id", "orders.note"]
    assert any(each.endswith("uses #table:users") for each in pointers(found))
    assert "Zanzibar" not in found.text
    assert found.text.count("\n") == DIALECTS[dialect].count("\n") - 1


def test_a_statement_reads_and_writes_tables_but_not_its_own_expressions():
    sql = """
        WITH late AS (SELECT EXTRACT(day FROM sent) FROM orders o, users AS u WHERE 1)
        INSERT INTO fines SELECT * FROM late LEFT JOIN rates USING (day) ON CONFLICT DO UPDATE SET a = 1;
        DELETE FROM queue; -- FROM nothing
    """

    assert pointers(extracted("a.sql", sql)) == {
        *(f"reads #table:{name}" for name in ("orders", "users", "rates")),
        *(f"writes #table:{name}" for name in ("fines", "queue")),
    }


def test_a_sqlite_file_gives_its_schema(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "a #1.sqlite")) as db:
        db.executescript("""
            CREATE TABLE 用户 (id INTEGER PRIMARY KEY);
            CREATE TABLE orders (buyer REFERENCES 用户 (id));
            CREATE VIEW buyers AS SELECT buyer FROM orders;
            INSERT INTO orders VALUES ('Zanzibar');
        """)

    found = extracted(file)

    assert pointers(found) == {"buyers reads .#table:orders", "orders.buyer uses .#table:用户"}
    assert "column 用户.id: INTEGER, primary key" in found.text and "Zanzibar" not in found.text
    assert extracted("a.db", file.read_bytes()) == found
    assert "truncated" in extracted("a.db", file.read_bytes()[:150]).problem
    assert "encrypted" in extracted("a.sqlite", bytes(range(200))).problem


def test_a_key_belongs_to_its_own_column_on_a_shared_line():
    sql = "CREATE TABLE a (x int REFERENCES b, y int, z int, FOREIGN KEY (y) REFERENCES c (id));"

    assert pointers(extracted("a.sql", sql)) == {"a.x uses #table:b", "a.y uses #table:c"}


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE t (a int SOME NEW OPTION, b int) WITH SOME OTHER THING;",
        "CREATE ALGORITHM=X SHARDED TABLE t (a int, b int);",
        "{{ config(x=1) }};\nCREATE TABLE {{ schema }}.t (a ${TYPE}, b int);\nSELECT 'never closed",
        "CREATE TABLE t (a, b) WITHOUT ROWID;",
    ],
)
def test_unknown_syntax_and_templates_cost_no_column(sql):
    assert names(extracted("a.sql", sql)) == ["t", "t.a", "t.b"]


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE FUNCTION f() RETURNS void AS $$ BEGIN INSERT INTO b SELECT 1 FROM a; END $$;",
        "CREATE PROCEDURE p AS BEGIN\nIF EXISTS (SELECT 1 FROM [a]) UPDATE [b] SET x = 1\nEND\nGO",
        "REPLACE INTO `b` SELECT 1 FROM `a`;",
    ],
)
def test_routines_read_and_write_tables(sql):
    found = {re.sub(r"^[fp] ", "", each) for each in pointers(extracted("a.sql", sql))}
    assert found == {"reads #table:a", "writes #table:b"}
