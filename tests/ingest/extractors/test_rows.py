import json

import pytest

from tests.outlines import extracted, names

PEOPLE = [{"id": number, "city": "Zanzibar"} for number in range(25)]
LISTS = {
    "people.json": json.dumps(PEOPLE),
    "export.json": json.dumps({"count": 25, "people": PEOPLE}),
    "tests/two.json": json.dumps(PEOPLE[:2]),
    "people.yaml": "# All\n" + "- id: 1\n  city: Zanzibar\n" * 25,
    "export.YML": "version: 1\npeople:\n" + "  -\n    id: 1\n    city: |\n      Zanzibar: east\n" * 25,
    "data/flow.yml": '- {id: 1, city: "a, Zanzibar: b"}\n' * 2,
    "people.xml": "<all>" + "<person id='1'><city>Zanzibar</city></person>" * 25 + "</all>",
    "data/cut.xml": "<all>" + "<person id='1' city='Zanzibar'/>" * 3 + "<pers",
}
SETTINGS = {
    "keys.json": json.dumps(PEOPLE[:5]),
    ".github/labels.yml": LISTS["people.yaml"],
    "tests/settings.json": json.dumps({"city": "Zanzibar", "hosts": ["a", "b", "c"]}),
    "play.yml": "".join(f"- name: Zanzibar\n  module{number}: x\n" for number in range(25)),
    "strings.xml": "<all>" + "<string name='a'>Zanzibar</string>" * 25 + "</all>",
    "pom.xml": "<project><needs>" + "<need><a>Zanzibar</a><b/></need>" * 25 + "</needs></project>",
}
INSERTS = [
    "INSERT INTO t VALUES ROW(1,'Zanzibar'), ROW(2,'Zanzibar');",
    "INSERT INTO t (value) VALUES\n-- first\n('Zanzibar') -- it's\n, /* next */ ('Zanzibar');",
    "INSERT INTO t VALUES (1, -- it's\n'Zanzibar');",
    "INSERT INTO t VALUES (1,$x$it's; Zanzibar$x$),(2,'Zanzibar');",
    'INSERT INTO t VALUES (1,"it\'s; Zanzibar"),(2,":) Zanzibar");',
    "INSERT INTO t VALUES (1,f(g(h(i('Zanzibar')))),'Zanzibar');",
    "INSERT ALL INTO t VALUES (1,'Zanzibar') INTO t VALUES (2,'Zanzibar') SELECT 1 FROM dual;",
    "MERGE INTO t USING (VALUES (1,'Zanzibar')) s(a,b) ON 1=1;",
    "UPSERT INTO t VALUES (1,'Zanzibar');",
    "  copy t from stdin;\n1\tZanzibar\n\\.",
]


@pytest.mark.parametrize("path", LISTS)
def test_a_list_of_records_gives_its_fields_but_no_row(path):
    found = extracted(path, LISTS[path])

    assert [name.rpartition(".")[2] for name in names(found)][-2:] == ["id", "city"]
    assert "Zanzibar" not in found.text + repr(found.facts)


@pytest.mark.parametrize("path", SETTINGS)
def test_settings_keep_their_own_text(path):
    assert extracted(path, SETTINGS[path]).text is None


@pytest.mark.parametrize("insert", INSERTS)
def test_inserted_rows_go_and_what_follows_them_stays_on_its_line(insert):
    sql = f"SELECT 1;\n{insert}\nCREATE TABLE later (a int);"

    found = extracted("a.sql", sql)

    assert "Zanzibar" not in found.text
    assert names(found) == ["later", "later.a"]
    assert found.facts.symbols[0].start == sql.count("\n") + 1
