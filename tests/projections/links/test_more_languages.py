"""Links in Swift, Dart, Scala, Lua and Elixir, in pages with code, and by names in strings."""

import pytest

from lodemap.domain.files import Role
from lodemap.ingest.extractors import extract, language_of
from lodemap.ingest.extractors.sql_fragments import fragment_accesses
from tests.projections.links.maps import Map
from tests.repositories import parse_files
from tests.scanning import WriteSide

# After the files come the links that must exist, certain or not. One that starts with `not` must not.
PROJECTS = {
    "swift": """
        --- Package.swift
        let package = Package(targets: [.target(name: "Kit", path: "Odd/Place"), .target(name: "Shop")])
        --- Odd/Place/Db.swift
        public class Db { public init() {}
          public func load() -> Row { Row() } }
        public struct Row { func save() {}
          var title: String { "" } }
        public protocol Gateway { func pay() }
        private extension Db { func tidy() {} }
        --- Odd/Place/More.swift
        extension Db: Gateway { public func pay() { load() } }
        extension String { func slugged() -> String { self } }
        --- Sources/Other/Db.swift
        class Db { func load() {} }
        func helper() {}
        --- Sources/Shop/Cart.swift
        import Kit
        class Cart: Db { let db = Db()
          func a() throws { let row = try db.load(); row.save() }
          func b(to gateway: any Gateway) { gateway.pay(); helper() }
          func c(rows: [Row]) { for row in rows { print(row.title) } }
          func d(row: Row?) { guard let found = row else { return }; found.save() }
          func e(name: String, rows: [Row]) { name.slugged(); rows.forEach { row in row.save() } }
          func f() { db.pay() } }
        --- links
        Sources/Shop/Cart.swift#Cart inherits Odd/Place/Db.swift#Db
        Sources/Shop/Cart.swift#Cart calls Odd/Place/Db.swift#Db.init
        Sources/Shop/Cart.swift#Cart.a calls Odd/Place/Db.swift#Db.load
        Sources/Shop/Cart.swift#Cart.a calls Odd/Place/Db.swift#Row.save
        Sources/Shop/Cart.swift#Cart.b calls Odd/Place/Db.swift#Gateway.pay
        Sources/Shop/Cart.swift#Cart.c uses Odd/Place/Db.swift#Row.title
        Sources/Shop/Cart.swift#Cart.d calls Odd/Place/Db.swift#Row.save
        Sources/Shop/Cart.swift#Cart.e calls Odd/Place/Db.swift#Row.save
        Sources/Shop/Cart.swift#Cart.e calls Odd/Place/More.swift#String.slugged
        Sources/Shop/Cart.swift#Cart.f calls Odd/Place/More.swift#Db.pay
        Odd/Place/More.swift#Db.pay calls Odd/Place/Db.swift#Db.load
        Odd/Place/More.swift#Db.pay overrides Odd/Place/Db.swift#Gateway.pay
        not Sources/Shop/Cart.swift#Cart.b calls Sources/Other/Db.swift#helper
    """,
    "dart": """
        --- kit/pubspec.yaml
        name: kit
        --- kit/lib/kit.dart
        export 'src/db.dart' hide secret;
        --- kit/lib/src/db.dart
        import 'inner.dart';
        part 'row.dart';
        class Db {
          Db.open();
          Future<Row> load() async => Row();
          Row get first => Row();
        }
        void secret() {}
        extension Slugs on String { String slugged() => this; }
        --- kit/lib/src/row.dart
        part of 'db.dart';
        class Row { void save() { secret(); inner(); } }
        --- kit/lib/src/inner.dart
        void inner() {}
        void other() {}
        --- app/main.dart
        import 'package:kit/kit.dart';
        import 'package:kit/kit.dart' as k;
        import '../kit/lib/src/inner.dart' show other;
        class Cart extends k.Db {
          final Db db;
          void a() async { final row = await db.load(); row.save(); }
          void b({required List<k.Row> rows}) { for (final row in rows) { row.save(); } }
          void c() { Db.open().first.save(); secret(); inner(); other(); }
          void d(Row row, String name) { row..save(); name.slugged(); super.load(); }
          void e(List<Row> rows) { rows.forEach((each) => each.save()); }
          void f(Row? row) { row!.save(); const Db.open().load(); }
          void g() { const k.Row().save(); }
        }
        --- links
        app/main.dart imports kit/lib/kit.dart
        app/main.dart#Cart inherits kit/lib/src/db.dart#Db
        app/main.dart#Cart.a calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.b calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.c calls kit/lib/src/db.dart#Db.open
        app/main.dart#Cart.c calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.c calls kit/lib/src/inner.dart#other
        app/main.dart#Cart.d calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.d calls kit/lib/src/db.dart#Slugs.slugged
        app/main.dart#Cart.d calls kit/lib/src/db.dart#Db.load
        app/main.dart#Cart.e calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.g calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.f calls kit/lib/src/db.dart#Db.open
        app/main.dart#Cart.f calls kit/lib/src/row.dart#Row.save
        app/main.dart#Cart.f calls kit/lib/src/db.dart#Db.load
        kit/lib/src/row.dart#Row.save calls kit/lib/src/db.dart#secret
        kit/lib/src/row.dart#Row.save calls kit/lib/src/inner.dart#inner
        not app/main.dart#Cart.c calls kit/lib/src/db.dart#secret
        not app/main.dart#Cart.c calls kit/lib/src/inner.dart#inner
    """,
    "scala": """
        --- Row.java
        package kit;
        public class Row { public void save() {} }
        --- Db.scala
        package kit
        trait Store { def load(): Row }
        class Db extends Store { def load(): Row = new Row
          def first: Row = load() }
        object Db { def apply(): Db = new Db
          def tidy(): Unit = () }
        --- package.scala
        package object shop { def tax(): Int = 1 }
        --- Cart.scala
        package shop
        package carts
        import kit.{Db => Base, Row}
        import kit.Db._
        class Cart(db: Base) extends kit.Store {
          def load(): Row = { val row = db.load(); row.save(); row }
          def b(rows: List[Row]) = for (row <- rows) row.save()
          def c() = { tidy(); tax(); Base().first.save() }
        }
        --- Main.java
        class Main { void run(kit.Db db) { db.load(); } }
        --- links
        Cart.scala#Cart.load calls Db.scala#Db.load
        Cart.scala#Cart.load calls Row.java#Row.save
        Cart.scala#Cart.load overrides Db.scala#Store.load
        Cart.scala#Cart.b calls Row.java#Row.save
        Cart.scala#Cart.c calls Db.scala#Db.tidy
        Cart.scala#Cart.c calls Db.scala#Db.apply
        Cart.scala#Cart.c calls package.scala#tax
        Cart.scala#Cart.c calls Row.java#Row.save
        Main.java#Main.run calls Db.scala#Db.load
    """,
    "lua": """
        --- lua/kit/db.lua
        local Db = { hooks = {} }
        function Db.hooks.add() end
        Db.__index = Db
        local function open() end
        function Db.open() return setmetatable({}, Db) end
        function Db:load() end
        return Db
        --- lua/kit/init.lua
        local type, pairs = type, pairs
        local function tidy() end
        function shout() end
        return { clean = tidy, run = function() end }
        --- main.lua
        local store = require("kit.db")
        local kit = require "kit"
        local run = require("kit").run
        local Cart = store:extend()
        function Cart:a() local db = store.open(); db:load() end
        function Cart:b() self:load(); kit.clean(); run(); shout(); tidy() end
        function c() require("kit.db").open(); store.hooks.add() end
        function d(store) store.open(); type(store) end
        --- links
        main.lua#Cart.a calls lua/kit/db.lua#Db.open
        main.lua#Cart.a calls lua/kit/db.lua#Db.load
        main.lua#Cart.b calls lua/kit/db.lua#Db.load
        main.lua#Cart.b calls lua/kit/init.lua#tidy
        main.lua#Cart.b calls lua/kit/init.lua#run
        main.lua#Cart.b calls lua/kit/init.lua#shout
        main.lua#c calls lua/kit/db.lua#Db.open
        main.lua#c calls lua/kit/db.lua#Db.hooks.add
        not main.lua#Cart.a calls lua/kit/db.lua#open
        not main.lua#d calls lua/kit/init.lua#type
        not main.lua#d calls lua/kit/db.lua#Db.open
    """,
    "elixir": """
        --- kit.ex
        defmodule Kit.Data.Db do
          defmacro __using__(_), do: nil
          def load(a), do: a
          def valid?(a), do: a
        end
        defmodule Kit.Text do
          def slug(a), do: a
          def trim(a), do: a
        end
        defprotocol Kit.Size do
          def size(a)
        end
        --- line.ex
        defmodule Shop.Cart.Line do
          def sum(a), do: a
        end
        --- cart.ex
        defmodule Shop.Cart do
          use Kit.Data.Db
          alias Kit.{Data.Db, Size}
          alias Kit.Text, as: T
          alias __MODULE__.Line
          import Kit.Text, only: [slug: 1]
          def a(x), do: x |> Db.load() |> slug |> trim
          def b(x), do: Enum.map(x, &T.trim/1) |> Enum.map(&slug/1) |> Line.sum()
          def c(x), do: apply(Kit.Data.Db, :valid?, [x])
          defdelegate load(x), to: Db
          defimpl Size do
            def size(a), do: a
          end
        end
        --- links
        cart.ex imports kit.ex#Kit.Data.Db.__using__
        cart.ex#Shop.Cart.a calls kit.ex#Kit.Data.Db.load
        cart.ex#Shop.Cart.a calls kit.ex#Kit.Text.slug
        cart.ex#Shop.Cart.b calls kit.ex#Kit.Text.trim
        cart.ex#Shop.Cart.b calls kit.ex#Kit.Text.slug
        cart.ex#Shop.Cart.b calls line.ex#Shop.Cart.Line.sum
        cart.ex#Shop.Cart.c uses kit.ex#Kit.Data.Db.valid?
        cart.ex#Shop.Cart.load calls kit.ex#Kit.Data.Db.load
        cart.ex#Shop.Cart.Size.size overrides kit.ex#Kit.Size.size
        not cart.ex#Shop.Cart.a calls kit.ex#Kit.Text.trim
    """,
    "components": """
        --- f.ts
        export function a() {}
        export function b() {}
        export function c() {}
        --- Card.astro
        <b>card</b>
        --- page.astro
        ---
        import Card from './Card.astro'
        import { a, b } from './f'
        ---
        <Card title={a()} />{[1].map(n => <p>{b(n)}</p>)}
        <script>import { c } from './f'; c()</script>
        --- Page.vue
        <template><p v-for="n of a()" :class="{ on: b() }" @click="n++; c()">{{ n }}</p></template>
        <script setup>import { a, b, c } from './f'</script>
        --- Page.svelte
        <script>import { a, b, c } from './f'</script>
        {#each a() as n}<p title={b(n)}>{c()}</p>{/each}
        --- links
        page.astro calls Card.astro
        page.astro calls f.ts#a
        page.astro calls f.ts#b
        page.astro calls f.ts#c
        Page.vue calls f.ts#a
        Page.vue calls f.ts#b
        Page.vue calls f.ts#c
        Page.svelte calls f.ts#a
        Page.svelte calls f.ts#b
        Page.svelte calls f.ts#c
    """,
    "razor": """
        --- Db.cs
        namespace Shop.Data;
        public class Db { public List<Row> Load() => null;
          public void Save() {} }
        public class Row { public string Label() => "";
          public bool Old() => true; }
        --- _Imports.razor
        @using Shop.Data
        --- Shared/Badge.razor
        <b>it's me@example.invalid</b>
        --- Pages/Cart.razor.cs
        namespace Shop.Pages;
        partial class Cart { void Reset() {} }
        --- Pages/Cart.razor
        @page "/cart"
        @inject Db Store
        @* @Store.Save() *@
        @foreach (var row in Store.Load())
        {
            <li>It's @row.Label() <Badge /></li>
            if (row.Old()) { <br> } else { <p>new</p> }
        }
        <button @onclick="Reset">Go</button>
        @code {
            void Buy() { Store.Save(); }
        }
        --- Views/Show.cshtml
        @using Shop.Data
        @{ var db = new Db();
           @model Row
        }
        <p>@Model.Label() @(db.Load().Count)</p>
        --- links
        Pages/Cart.razor#Cart calls Db.cs#Db.Load
        Pages/Cart.razor#Cart calls Db.cs#Row.Label
        Pages/Cart.razor#Cart calls Db.cs#Row.Old
        Pages/Cart.razor#Cart calls Shared/Badge.razor#Badge
        Pages/Cart.razor#Cart uses Pages/Cart.razor.cs#Cart.Reset
        Pages/Cart.razor#Cart.Buy calls Db.cs#Db.Save
        Views/Show.cshtml#Show calls Db.cs#Row.Label
        Views/Show.cshtml#Show calls Db.cs#Db.Load
        not Pages/Cart.razor#Cart calls Db.cs#Db.Save
    """,
    "names in strings": r"""
        --- Books.php
        <?php namespace App\Http\Controllers;
        class Books { function a() {}
          function b() {}
          function c() {}
          function d() {} }
        --- hooks.inc
        <?php function on_init() {}
        --- web.php
        <?php use App\Http\Controllers\Books;
        get('/', [Books::class, 'a']); get('/', 'Books@b'); run('App\Http\Controllers\Books::c');
        $books = new Books(); usort($all, array($books, "d")); add_action('init', 'on_init');
        --- base.rb
        class Base
          def sign_in; end
        end
        --- books.jbuilder
        class Books < Base
          before_action :sign_in
        end
        --- links
        web.php uses Books.php#Books.a
        web.php uses Books.php#Books.b
        web.php uses Books.php#Books.c
        web.php uses Books.php#Books.d
        web.php uses hooks.inc#on_init
        books.jbuilder#Books uses base.rb#Base.sign_in
    """,
    "sql": """
        --- schema.sql
        CREATE TABLE loans (days int);
        CREATE OR REPLACE FUNCTION public.late_fee(days int) RETURNS int AS $$ SELECT 1; $$ LANGUAGE sql;
        CREATE PROCEDURE Tidy() AS $$ BEGIN DELETE FROM loans; END $$;
        --- close.sql
        CREATE PROCEDURE close_day() BEGIN
          IF 1 THEN SELECT 1;
          END IF;
          CALL tidy();
        END;
        SELECT late_fee(1);
        --- use.sql
        CREATE VIEW fees AS SELECT LATE_FEE(days) FROM loans;
        CALL tidy();
        INSERT INTO loans (days) VALUES (1);
        --- use.py
        def fees(db):
            db.execute("SELECT late_fee(days) FROM loans")
        --- links
        use.sql#fees calls schema.sql#late_fee
        close.sql#close_day calls schema.sql#Tidy
        close.sql calls schema.sql#late_fee
        use.sql calls schema.sql#Tidy
        use.py#fees calls schema.sql#late_fee
        not use.sql calls schema.sql#loans
    """,
    "cuda": """
        --- blur.cuh
        __global__ void blur(int *p) {}
        --- main.cu
        #include "blur.cuh"
        void run(int *p) { blur<<<1, 32>>>(p); }
        --- links
        main.cu#run calls blur.cuh#blur
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_has_its_links(name, tmp_path):
    files = parse_files(PROJECTS[name])
    expected = [line.rstrip("?") for line in files.pop("links").strip().split("\n")]

    links = {link.rstrip("?") for link in Map(tmp_path / "links").change(files).links()}

    assert [
        line for line in expected if (line.removeprefix("not ") in links) == line.startswith("not ")
    ] == []
    assert [path for path, text in files.items() if extract(path, text).problem] == []


def test_code_in_a_page_keeps_its_lines():
    page = "<p>\n@if (a) {\n<b>@b</b>\n}\n</p>\n@code {\n  void Buy() {\n  }\n}\n"

    symbols = extract("Cart.razor", page).facts.symbols

    assert [(each.name, each.start, each.end) for each in symbols[1:]] == [("Cart.Buy", 7, 8)]


@pytest.mark.parametrize("page", ["@", "@(", "@{", "@if (", "@code {<a", "@*", "@{<p>" * 2000, "@a[" * 2000])
def test_a_broken_razor_page_is_read_as_far_as_it_goes(page):
    assert extract("Cart.razor", f"@using Shop\n{page}").facts.imports[0].module == "Shop"


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("SELECT * FROM (SELECT n, m FROM a) s, b r WHERE f(x, y)", "a b"),
        ("SELECT * FROM a JOIN b ON g(a.n, b.n), unnest(a.m) u, c ORDER BY x, y", "a b c"),
        ("SELECT (SELECT 1 FROM a, b), x FROM c", "a b c"),
    ],
)
def test_every_table_of_a_from_list_is_read(sql, tables):
    assert sorted(each.table for each in fragment_accesses(sql) if each.kind == "reads") == tables.split()


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("#!/usr/bin/python3.12 -u", "python"),
        ("#! /usr/bin/env -S NODE_ENV=test node --harmony", "javascript"),
        ("#!/usr/bin/env -S uv run --script", "python"),
        ("#!/bin/sh", "shell"),
        ("#!/usr/bin/perl", ""),
        ("python", ""),
    ],
)
def test_a_script_is_known_by_its_first_line(line, language):
    assert language_of("bin/nightly", f"{line}\nruby\n") == language
    assert language_of("bin/nightly.rb", line) == "ruby"


def test_a_scan_gives_a_script_its_language_role_and_facts(repository, home):
    root = repository("--- docs/INSTALL\n#!/usr/bin/env python3\ndef run(): ...\n").root
    home.mkdir(exist_ok=True)

    entry = WriteSide(home).files(root)["docs/INSTALL"]

    assert (entry.language, entry.role, bool(entry.facts)) == ("python", Role.SOURCE, True)
