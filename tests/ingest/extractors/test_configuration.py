import json

import pytest

from lodemap.ingest.extractors.configuration import MOST_KEYS
from tests.outlines import extracted, names, parts, pointers

SETTINGS = {
    "a.jsonc": (
        '{\n  // "no": 1\n  "build": {\n    "entry": "src/main.ts", /* c */\n  },\n  "url": "http://x/y.js"\n}',
        [("build", 3, 5), ("build.entry", 4, 5), ("url", 6, 7)],
        {"build.entry refers src/main.ts"},
    ),
    "a.YML": (
        "jobs:\n  - run: |\n      no: key\n      python -m shop.cli\n---\nkind: {{ .Values.kind }}",
        [("jobs", 1, 5), ("jobs.run", 2, 5), ("kind", 6, 6)],
        {"jobs.run refers #entry:shop.cli", "kind reads values.yaml#key:kind"},
    ),
    "a.toml": (
        'text = """\nno = 1\n"""\n[tool.x]\nfiles = [\n  ["a.py"],\n]',
        [("text", 1, 3), ("tool.x", 4, 7), ("tool.x.files", 5, 7)],
        {"tool.x.files refers a.py"},
    ),
    "a.ini": (
        "[app]\nrun =\n  shop = shop.cli:main",
        [("app", 1, 3), ("app.run", 2, 3)],
        {"app.run refers #entry:shop.cli:main"},
    ),
    "a.xml": (
        '<?xml version="1.0" encoding="GBK"?>\n<p>\n<target name="报表">\n<in file="a.csv"/></target></p>',
        [("报表", 3, 4), ("报表.in", 4, 4)],
        {"报表.in refers a.csv"},
    ),
    "Dockerfile": ("FROM python AS build\nCOPY app.py .", [("build", 1, 2)], {"build refers app.py"}),
    "Makefile": (
        "X := 1\nreport: a.csv\n\t./b.sh",
        [("X", 1, 1), ("report", 2, 3)],
        {"report refers a.csv", "report refers ./b.sh"},
    ),
    "requirements-dev.txt": ("-r base.txt\nkit>=1", [], {"refers base.txt", "refers #package:kit"}),
}


@pytest.mark.parametrize("path", SETTINGS)
def test_settings_have_keys_and_refer_to_things(path):
    text, keys, references = SETTINGS[path]

    found = extracted(path, text)

    assert (parts(found), pointers(found), found.problem) == (keys, references, "")


def test_only_the_shallowest_keys_of_a_large_file_are_kept():
    found = extracted("a.json", json.dumps({"a": dict.fromkeys(map(str, range(999)), 1), "z": 1}, indent=1))

    assert len(names(found)) == MOST_KEYS and names(found)[-1] == "z"


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.json", '{"a": [1,', "not valid JSON"),
        ("a.json", "[" * 9999, "nested deeper"),
        ("a.xml", "<a>" * 9999, "nested deeper"),
        ("a.toml", "a = ", "not valid TOML"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "never expanded"),
    ],
)
def test_bad_settings_give_their_reason(path, text, reason):
    assert reason in extracted(path, text).problem


def test_a_path_among_keys_on_one_line_is_given_to_none_of_them():
    assert pointers(extracted("a.json", '{"a": "x.py", "b": 1}')) == {"refers x.py"}


@pytest.mark.parametrize(
    ("path", "text", "keys", "reason"),
    [
        ("a.yml", "a:\n\tb:\n\t\tc: 1\nd: 2", ["a", "a.b", "a.b.c", "d"], "line 2 is indented with a tab"),
        ("a.yml", "a:\n  b: @\n  lost: 1\nc:\n  d: 1", ["a", "a.b", "c", "c.d"], "at line 2"),
        (
            "a.yml",
            "a:\n{{- if .B }}\n  b: {{ .B | quote }}\n{{- end }}\nc: {d: 1}",
            ["a", "a.b", "c", "c.d"],
            "",
        ),
        ("a.yml", "a: &x\n  b: !Ref y\nc: *x\nd: |\n  make:\n  \tgo", ["a", "a.b", "c", "d"], ""),
        ("a.json", '{"a": NaN, "cafe\u0301": -Infinity}', ["a", "café"], ""),
        ("a.json5", "{a: {'b': 1}, // c\n d: 0x1,}", ["a", "a.b", "d"], ""),
        ("a.json", '{"a": {"b": 1}, "c": {{ c }}', ["a", "a.b", "c"], "not valid JSON"),
        ("a.toml", "a = 1\nb =\n[c]\nd = 1", ["a", "c", "c.d"], "not valid TOML"),
        ("a.xml", "<r><a>x & y</a><n:b xmlns:n='u'/></r>", ["a", "b"], "not valid XML"),
    ],
)
def test_broken_and_templated_settings_give_the_keys_that_can_be_read(path, text, keys, reason):
    found = extracted(path, text)

    assert names(found) == keys
    assert reason in found.problem and bool(reason) == bool(found.problem)
