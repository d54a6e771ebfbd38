"""Calls that only types, scopes and overloads explain. A line's comment names all that it reaches."""

import random
import re
import textwrap

import pytest

from lodemap.domain.facts import FileFacts, References, Symbol, encode_facts
from lodemap.ingest.extractors import extract
from tests.projections.links.maps import CHECKOUT, Map
from tests.projections.links.test_links import random_change
from tests.repositories import parse_files

_PROJECTS = {
    "go": """
        --- go.mod
        module example.com/app
        --- store/store.go
        package store
        type Disk struct{}
        func (d *Disk) Save() {}
        type Canvas struct{}
        func (c *Canvas) Save() {}
        type Disks []*Disk
        type Box[T any] struct{ Item T }
        type Wide struct{ *Canvas }
        func Open() (*Disk, error) { return nil, nil }
        --- web/server.go
        package web
        import "example.com/app/store"
        type Server struct { users *store.Disk; boards map[string]*store.Canvas; all store.Disks }
        --- web/use.go
        package web
        import "example.com/app/store"
        func (s *Server) a() { s.users.Save() } // -> Disk.Save
        func (s *Server) b() { s.boards["x"].Save() } // -> Canvas.Save
        func (s *Server) c() { for _, d := range s.all { d.Save() } } // -> Disk.Save
        func d() { x, _ := store.Open(); x.Save() } // -> Disk.Save Open
        func e(v any) { if c, ok := v.(*store.Canvas); ok { c.Save() } } // -> Canvas.Save
        func f(v any) { switch x := v.(type) { case *store.Disk: x.Save() } } // -> Disk.Save
        func g(b store.Box[store.Canvas]) { b.Item.Save() } // -> Canvas.Save
        func h(w store.Wide) { w.Save() } // -> Canvas.Save
        func i(x *store.Disk) { { x := &store.Canvas{}; _ = x }; x.Save() } // -> Disk.Save
        func j(store *os.File) { store.Open() }
    """,
    "java": """
        --- a/Node.java
        package a;
        public class Node { public Node() {} public void drop() {} public Node up() { return this; } }
        --- a/Leaf.java
        package a;
        public class Leaf extends Node { public void drop() {} }
        --- a/Bag.java
        package a;
        public class Bag<T extends Node> extends java.util.ArrayList<T> {
          public T top() { return null; }
          public <K> K as(Class<K> kind) { return null; }
          public void each(Visitor visitor) {}
        }
        --- a/Visitor.java
        package a;
        public interface Visitor { void visit(int depth, Leaf leaf); }
        --- a/Base.java
        package a;
        public class Base { protected Bag<Leaf> leaves; }
        --- a/Use.java
        package a;
        class Use extends Base {
          void a() { leaves.top().drop(); } // -> Bag.top Leaf.drop
          void b() { leaves.get(0).up().drop(); } // -> Node.up Node.drop
          void c() { for (var each : leaves) each.drop(); } // -> Leaf.drop
          void d() { leaves.stream().filter(x -> true).forEach(x -> x.drop()); } // -> Leaf.drop
          void e(Bag<?> bag) { bag.top().drop(); } // -> Bag.top Node.drop
          void f(Node n) { ((Leaf) n).drop(); } // -> Leaf.drop
          void g() { leaves.each((d, leaf) -> leaf.drop()); } // -> Bag.each Leaf.drop
          void h() { leaves.as(Leaf.class).drop(); } // -> Bag.as Leaf.drop
          void i(java.util.Map<String, Leaf> m) { m.values().forEach(Leaf::drop); } // -> Leaf.drop
          void j(java.io.File leaves) { leaves.drop(); }
        }
    """,
    "python": """
        --- books.py
        class Ledger:
            def post(self): pass
            def __enter__(self): return self
        class Blog:
            def post(self): pass
            def _again(self): return self
        Book = Ledger
        def ledger() -> "Ledger | None": pass
        def blog(): return Blog()
        async def later() -> list[Blog]: pass
        SITE = Blog()
        class Box(Generic[T]):
            def open(self) -> T: pass
        def _hidden(): pass
        class Office:
            def __init__(self, main: Ledger): self.main = main
            @property
            def blogs(self) -> dict[str, Blog]: pass
        --- use.py
        from books import SITE, Book, Office, blog, later, ledger
        def a(): ledger().post()  # -> ledger Ledger.post
        def b(): blog()._again().post()  # -> blog Blog._again Blog.post
        def c(o: Office): o.main.post()  # -> Ledger.post
        def d(o: Office): return [x.post() for _, x in o.blogs.items()]  # -> Blog.post
        def e(): SITE.post()  # -> Blog.post
        def f(x: Book): x.post()  # -> Ledger.post
        async def g(): (await later())[0].post()  # -> later Blog.post
        def h(blog): blog()
        from books import *
        def j(b: Box[Blog]): b.open().post()  # -> Box.open Blog.post
        def k(): _hidden()
        def i(): return [ledger() for ledger in []]
        --- tests/conftest.py
        import pytest, books
        @pytest.fixture
        def journal(): yield books.Ledger()  # -> Ledger
        --- tests/test_post.py
        def test_post(journal): journal.post()  # -> journal Ledger.post
    """,
    "typescript": """
        --- mail.ts
        export class Mail { send() {} }
        export class Text { send() {} }
        export type Either = Mail | Text
        export interface Office { mail: Mail; texts: Text[] }
        export async function open(): Promise<Mail> { return null }
        export function notify() {}
        export function useQueue() { function flush() {} return { flush } }
        export const api = { load: () => 1, users: { list: guarded(() => 1) } }
        function Page() {}
        export default memo(Page)
        --- use.ts
        import { Either, Mail, Office, api, notify, open, useQueue } from './mail'
        function a(o: Office) { o.mail?.send() } // -> Mail.send
        function b(o: Office) { o.texts.forEach((t) => t.send()) } // -> Text.send
        function c(o: Office) { const { mail } = o; mail.send() } // -> Mail.send
        async function d() { (await open()).send() } // -> open Mail.send
        function e(x: Either) { x.send() } // -> Mail.send Text.send
        function f() { const { flush } = useQueue(); flush() } // -> useQueue useQueue.flush
        import Wrapped from './mail'
        function l() { Wrapped(); api.users.list() } // -> Page api.list
        function g() { api.load() } // -> api.load
        function h(m: Map<string, Mail>) { m.get('a')!.send() } // -> Mail.send
        function i(notify: () => void) { notify() }
        function j({ notify }) { notify() }
        function k() { { const notify = other; }; notify() } // -> notify
    """,
    "csharp": """
        --- Db.cs
        namespace App;
        public class Row { public void Save() {} }
        public class Doc { public void Save() {} }
        public class Db { public List<Row> Rows { get; } public Task<Doc> Load() => null; }
        public static class Helpers { public static Row Fresh(this Db db) => null; }
        --- Use.cs
        namespace App;
        class Use(Db primary) {
          private readonly Db _db = null;
          void A() { _db.Rows.Where(r => true).First().Save(); } // -> Row.Save
          async Task B() { var d = await _db.Load(); d?.Save(); } // -> Db.Load Doc.Save
          void C() { foreach (var r in primary.Rows) r.Save(); } // -> Row.Save
          void D(object o) { if (o is Doc d) d.Save(); } // -> Doc.Save
          void F() { Doc.Save(); } // -> Doc.Save
          Doc Doc { get; }
          void G(IServiceProvider all) { all.GetRequiredService<Row>().Save(); } // -> Row.Save
          void E() { _db.Fresh().Save(); } // -> Helpers.Fresh Row.Save
        }
    """,
    "rust": """
        --- Cargo.toml
        [package]
        name = "app"
        --- src/lib.rs
        mod db; mod work;
        --- src/db.rs
        pub type Result<T> = std::result::Result<T, ()>;
        pub struct Row; impl Row { pub fn save(&self) {} }
        pub struct Db { pub rows: Vec<Row>, pub next: Option<Box<Db>> }
        impl Db { pub fn open() -> Result<Self> { todo!() } pub fn save(&self) {} }
        pub enum Item { One(Row), Two { db: Db } }
        pub struct Id(pub Row);
        pub fn load<T>() -> Option<T> { None }
        pub trait Store { fn keep(&self); }
        --- src/work.rs
        use crate::db::{Db, Id, Item, Store, load};
        fn h(i: Item) { match i { Item::One(ref r) => r.save(), _ => () } } // -> Row.save
        fn i(i: Item) { match i { Item::Two { db } => db.save(), _ => () } } // -> Db.save
        fn j(i: Id) { i.0.save() } // -> Row.save
        fn k(d: Db) { d.next?.save() } // -> Db.save
        fn l() { load::<Db>()?.save() } // -> load Db.save
        fn a() { Db::open()?.save() } // -> Db.open Db.save
        fn b(d: &Db) { for r in d.rows.iter() { r.save() } } // -> Row.save
        fn c(d: &Db) { if let Some(n) = &d.next { n.save() } } // -> Db.save
        fn e(d: std::sync::Arc<Mutex<Db>>) { d.lock().unwrap().save() } // -> Db.save
        fn f<S>(s: S) where S: Store { s.keep() } // -> Store.keep
        fn g(s: Box<dyn Store + Send>) { s.keep() } // -> Store.keep
    """,
    "kotlin": """
        --- Db.kt
        package app
        class Row { fun save() {} }
        class Db(val first: Row) {
          fun save() {}
          fun rows(): List<Row> { return listOf() }
        }
        --- Use.kt
        package app
        fun a(db: Db?) { db?.first.save() } // -> Row.save
        fun b(db: Db) { for (r in db.rows()) r.save() } // -> Db.rows Row.save
    """,
    "php": """
        --- Db.php
        <?php class Row { function save() {} }
        class Db { function save() {} function row(): ?Row {} static function open(): static {} }
        --- Use.php
        <?php class Work { function __construct(private Db $db) {}
        function a() { $this->db->row()->save(); } // -> Db.row Row.save
        function b() { $d = Db::open(); $d->save(); } // -> Db.open Db.save
        }
    """,
}
PROJECTS = {name: parse_files(textwrap.dedent(text)) for name, text in _PROJECTS.items()}


def calls(found):
    links = found.projection.links(CHECKOUT, found.projection.files(CHECKOUT))
    return [(path, link) for path, own in links for link in own if link.kind == "calls" and link.path != path]


@pytest.mark.parametrize("name", PROJECTS)
def test_a_call_reaches_the_method_of_its_receivers_type(name, tmp_path):
    files = PROJECTS[name]
    expected = {
        (path, number, symbol)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for listed in re.findall(r"(?:#|//) -> (.*)", line)
        for symbol in listed.split()
    }

    found = Map(tmp_path / "map").change(files)

    assert {(path, link.line, link.symbol) for path, link in calls(found)} == expected


@pytest.mark.parametrize("name", ["go", "java", "python", "typescript"])
def test_typed_links_catch_up_to_what_a_rebuild_gives(name, tmp_path):
    original, chance = PROJECTS[name], random.Random(name)
    stepwise, files = Map(tmp_path / "stepwise").change(original), dict(original)
    for step in range(25):
        changes = dict([random_change(original, chance)])
        stepwise.change(changes)
        files = {path: text for path, text in (files | changes).items() if text is not None}

        rebuilt = Map(tmp_path / str(step)).change(files)
        assert stepwise.links() == rebuilt.links()
        rebuilt.projection.close()


def test_a_new_result_type_redoes_only_those_who_use_the_result(tmp_path):
    library = "class A:\n    def go(self): pass\nclass B:\n    def go(self): pass\ndef make(): return {}()\n"
    users = {"chain.py": "import lib\nlib.make().go()\n", "plain.py": "import lib\nlib.make()\n"}
    found = Map(tmp_path / "map").change({"lib.py": library.format("A"), **users})
    facts = {path: file.facts for path, file in found.projection.files(CHECKOUT).items()}
    found.read.clear()

    found.change({"lib.py": library.format("B")})

    assert "chain.py calls lib.py#B.go?" in found.links()
    assert facts["plain.py"] not in found.read


def test_types_that_are_defined_by_each_other_end(tmp_path):
    files = {
        "a.py": "import b\nx = b.y\ndef f(): return b.g()\nclass A(b.B): pass\n",
        "b.py": "import a\ny = a.x\ndef g(): return a.f()\nclass B(a.A): pass\ny.go(); g()(); B().go()\n",
        "go.py": "def go(): pass\n",
        "go.ts": "function go() {}\n",
        "d.py": "X = A.go\nclass A(X): pass\nA().go()\n",
        "e.py": "def f(x0: "
        + "(" * 90
        + "A"
        + ")" * 90
        + "):\n"
        + "".join(f" x{n + 1} = x{n}[0]; x{n}.go()\n" for n in range(900)),
        "c.ts": "type A = B\ntype B = A\nfunction f(a: A) { a.go(); a(); for (const x of a) x.go() }\n",
    }

    found = Map(tmp_path / "map").change(files)

    assert set(found.projection.unfollowed(CHECKOUT, "go")) == {"b.py", "c.ts", "d.py", "e.py"}


def test_facts_of_the_first_format_still_link(tmp_path, monkeypatch):
    old = FileFacts(
        (Symbol("run", "function", 2, 3),),
        extract("a.py", "from lib import A\n").facts.imports,
        (References(0, ("~A.go",)),),
    )
    found = Map(tmp_path / "map").change({"lib.py": "class A:\n    def go(self): pass\n"})
    monkeypatch.setattr("tests.projections.links.maps.encode_facts", lambda _: encode_facts(old))

    assert "use.py#run calls lib.py#A.go?" in found.change({"use.py": ""}).links()
