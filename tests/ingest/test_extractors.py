import subprocess
import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.domain.facts import decode_facts, decode_symbols, encode_facts
from lodemap.ingest.extractors import extract, extractor_version, language_of
from lodemap.ingest.extractors.captures import DEEPEST_NESTING
from lodemap.ingest.extractors.formats import FORMATS

# Each sample with its outline: "name kind first-last", separated by commas.
SAMPLES = {
    "a.py": (
        """
        LIMIT = 3
        @first
        # why
        @second(1)
        class Cart:
            size = 1
            async def total(self):
                def inner(): pass

        def größe(): pass
        """,
        "LIMIT variable 1-1, Cart class 2-8, Cart.total method 7-8, Cart.total.inner function 8-8,"
        " größe function 10-10",
    ),
    "a.js": (
        """
        const fs = require("fs"), LIMIT = 3
        export const add = (a) =>
          a + 1
        export default class Cart { total() {} handle = () => {} }
        Cart.prototype.old = function () {}
        exports.make = function () {}
        """,
        "LIMIT variable 1-1, add function 2-3, Cart class 4-4, Cart.total method 4-4, Cart.handle method 4-4,"
        " Cart.old method 5-5, make function 6-6",
    ),
    "a.ts": (
        """
        @Component()
        export class Cart {
          @Input()
          total(): number { return 1 }
        }
        export interface Priced {
          price(): number
        }
        type Id = string
        enum Size { Small }
        """,
        "Cart class 1-5, Cart.total method 3-4, Priced interface 6-8, Priced.price method 7-7, Id type 9-9,"
        " Size enum 10-10",
    ),
    "a.tsx": ("const Row = <T,>(p: T) => <b>{p}</b>\n", "Row function 1-1"),
    "a.vue": (
        """
        <template><p>function no() {}</p></template>
        <!-- <script>function old() {}</script> -->
        <script setup lang="ts" generic="T extends Array<string>">
        function add(a: number) {}
        </script>
        """,
        "add function 4-4",
    ),
    "a.svelte": ("<p>{n}</p>\n<script>\nexport let n = 1\n</script>\n", "n variable 3-3"),
    "a.go": (
        """
        package shop
        const Low, High = 1, 2
        type Cart[T any] struct{}
        type Priced interface { Price() int }
        func (c *Cart[T]) Total() {
        }
        """,
        "Low constant 2-2, High constant 2-2, Cart struct 3-3, Priced interface 4-4, Priced.Price method 4-4,"
        " Cart.Total method 5-6",
    ),
    "a.rs": (
        """
        #[derive(Debug)]
        pub struct Cart;
        impl<T> From<T> for Cart {
            fn from(_: T) -> Self { Cart }
        }
        mod tests { fn adds() {} }
        """,
        "Cart struct 1-2, Cart.from method 4-4, tests module 6-6, tests.adds function 6-6",
    ),
    "A.java": (
        """
        class Cart {
          static final int LIMIT = 3;
          @Override
          int total() { return 1; }
          interface Line {}
        }
        """,
        "Cart class 1-6, Cart.LIMIT constant 2-2, Cart.total method 3-4, Cart.Line interface 5-5",
    ),
    "a.kt": (
        "class Cart {\n  fun total() = 1\n}\ninterface Priced\nobject Shop\nval limit = 3\n",
        "Cart class 1-3, Cart.total method 2-2, Priced interface 4-4, Shop object 5-5, limit variable 6-6",
    ),
    "a.c": (
        "#define LIMIT 3\ntypedef struct cart { int n; } cart_t;\nchar *name(void);\nchar *name(void) {\n}\n",
        "LIMIT macro 1-1, cart_t type 2-2, cart struct 2-2, name declaration 3-3, name function 4-5",
    ),
    "a.cpp": (
        "namespace shop {\ntemplate <class T>\nclass Cart { int total(); };\n"
        "int Cart::total() { return 1; }\n}\n",
        "Cart class 2-3, Cart.total declaration 3-3, Cart.total method 4-4",
    ),
    "a.h": (
        "class SHOP_PUBLIC Cart : public Base {\n  int total();\n};\nSHOP_API int tax(void);\n",
        "Cart class 1-3, Cart.total declaration 2-2, tax declaration 4-4",
    ),
    "a.cs": (
        "namespace Shop;\n[Serializable]\nclass Cart {\n  int Size { get; }\n  int Total() => 1;\n}\n",
        "Cart class 2-6, Cart.Size property 4-4, Cart.Total method 5-5",
    ),
    "a.rb": (
        "module Shop\n  class Cart\n    LIMIT = 3\n    def empty?; end\n  end\nend\n",
        "Shop module 1-6, Shop.Cart class 2-5, Shop.Cart.LIMIT constant 3-3, Shop.Cart.empty? method 4-4",
    ),
    "a.php": (
        "<p>Hi</p><?php\ntrait Priced {}\nclass Cart {\n  function total() {}\n}\n",
        "Priced trait 2-2, Cart class 3-5, Cart.total method 4-4",
    ),
    "a.swift": (
        "struct Cart {}\nextension Cart {\n  func total() {}\n}\nprotocol Priced {}\n",
        "Cart struct 1-1, Cart.total method 3-3, Priced interface 5-5",
    ),
    "a.scala": ("object Shop {\n  def total(): Int = 1\n}\n", "Shop object 1-3, Shop.total method 2-2"),
    "a.dart": (
        "class Cart {\n  @override\n  int total() {\n    return 1;\n  }\n}\nvoid main() {\n}\n",
        "Cart class 1-6, Cart.total method 2-5, main function 7-8",
    ),
    "a.lua": ("local M = {}\nfunction M:total()\nend\n", "M object 1-1, M.total method 2-3"),
    "a.R": ("total <- function(x) {\n  x\n}\nLIMIT = 3\n", "total function 1-3, LIMIT variable 4-4"),
    "a.jl": (
        "struct Cart{T} <: Priced\nend\nfunction total(c)::Int\nend\nsize(c) = 1\n",
        "Cart struct 1-2, total function 3-4, size function 5-5",
    ),
    "a.ex": (
        "defmodule Shop.Cart do\n  def total(c) when c > 0, do: c\nend\n",
        "Shop.Cart module 1-3, Shop.Cart.total function 2-2",
    ),
    "a.sh": ("LIMIT=3\ntotal() {\n  local n=1\n}\n", "LIMIT variable 1-1, total function 2-4"),
}


def sample(path):
    return textwrap.dedent(SAMPLES[path][0]).lstrip("\n")


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_have_their_names_kinds_and_lines(path):
    found = extract(path, sample(path))

    outline = ", ".join(f"{s.name} {s.kind} {s.start}-{s.end}" for s in found.facts.symbols)
    assert (outline, found.problem) == (SAMPLES[path][1], "")
    assert decode_facts(encode_facts(found.facts)) == found.facts
    assert decode_symbols(encode_facts(found.facts)) == found.facts.symbols


@given(
    st.sampled_from(sorted(SAMPLES)),
    st.integers(0, 200),
    st.integers(0, 30),
    st.text("(){}'\"\n.:é", max_size=4),
)
def test_damaged_source_still_gives_symbols_within_the_file(path, at, length, inserted):
    text = sample(path)[:at] + inserted + sample(path)[at + length :]

    for symbol in extract(path, text).facts.symbols:
        assert symbol.name
        assert 1 <= symbol.start <= symbol.end <= text.count("\n") + 1


def test_broken_syntax_is_reported_and_the_rest_is_read():
    found = extract("a.py", "def before(): pass\n\nx = = 1\n\ndef after(): pass\n")

    assert {"before", "after"} <= {symbol.name for symbol in found.facts.symbols}
    assert "line 3" in found.problem


def test_every_extractor_reads_an_empty_file():
    for entry in FORMATS:
        name = entry.names.split()[0]
        found = extract(f"a{name}" if name.startswith(".") else name, "")
        assert (found.facts.symbols, found.problem) == ((), "")


def test_deep_nesting_and_long_chains_stay_small():
    nested = extract("a.js", "function f() {" * 500 + "}" * 500).facts
    chained = extract("a.js", "a" + ".then(b)" * 2000).facts

    assert len(nested.symbols) == DEEPEST_NESTING
    assert len(encode_facts(chained)) < 3000


def test_a_name_in_a_comment_or_docstring_is_no_use_of_it():
    text = 'from a import b, c\ndef f():\n    """See b."""\n    return [*c]  # not b\n'

    assert [references.uses for references in extract("a.py", text).facts.references] == [("c",)]


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("A.PY", "python"),
        ("x/Gemfile", "ruby"),
        ("a.d.ts", "typescript"),
        ("README.md", "markdown"),
        ("py", ""),
    ],
)
def test_a_language_is_known_by_the_file_name(path, language):
    assert language_of(path) == language


def test_versions_are_known_without_loading_a_parser():
    script = "import sys, lodemap.ingest.extractors as e\n"
    script += "print(e.extractor_version('a.go'), 'tree_sitter' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "go/2.4+wiring/2",
        "False",
    ]
    assert extractor_version("photo.png") == ""


def test_tsconfig_may_have_comments_and_trailing_commas():
    text = '\ufeff{ // why\n "compilerOptions": { /* x */ "paths": { "@/*": ["./src/*",], }, }, }'

    assert extract("tsconfig.app.json", text).facts.settings == {"paths:@/*": ("./src/*",)}


@pytest.mark.parametrize(
    ("path", "text"), [("package.json", "{"), ("package.json", "[" * 100_000), ("Cargo.toml", "[package")]
)
def test_a_broken_manifest_is_a_problem_and_no_crash(path, text):
    assert "not read" in extract(path, text).problem


def test_a_manifest_of_the_wrong_shape_has_no_settings():
    assert extract("package.json", '{"name": 3, "exports": [null], "imports": "x"}').facts.settings == {}
