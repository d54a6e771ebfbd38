"""Where an import leads, by each language's specification. After `===` stand all the linked pairs."""

import textwrap

import pytest

from tests.projections.links.maps import Map
from tests.repositories import parse_files

PROJECTS = {
    "each referenced tsconfig governs the files that it includes": """
        --- tsconfig.json
        {"files": [], "references": [{"path": "./tsconfig.node.json"}, {"path": "./tsconfig.web.json"}]}
        --- tsconfig.node.json
        {"include": ["src/main/**/*"], "compilerOptions": {"paths": {"#x/*": ["./src/main/*"]}}}
        --- tsconfig.web.json
        {"include": ["src/web"], "compilerOptions": {"paths": {"#x/*": ["./src/web/*"]}}}
        --- src/main/a.ts
        import "#x/b"
        --- src/main/b.ts
        --- src/web/a.ts
        import "#x/b"
        --- src/web/b.ts
        === src/main/a.ts src/main/b.ts, src/web/a.ts src/web/b.ts
    """,
    "configDir is the folder of the configuration that extends": """
        --- base.json/tsconfig.json
        {"compilerOptions": {"paths": {"x/*": ["${configDir}/lib/*"]}}}
        --- app/tsconfig.json
        {"extends": "../base.json/tsconfig.json"}
        --- app/a.ts
        import "x/b"
        --- app/lib/b.ts
        === app/a.ts app/lib/b.ts
    """,
    "rootDirs are merged": """
        --- tsconfig.json
        {"compilerOptions": {"rootDirs": ["src", "made/types"]}}
        --- src/views/a.ts
        import "./b"
        --- made/types/views/b.ts
        === src/views/a.ts made/types/views/b.ts
    """,
    "a compiled name means its own kind of source": """
        --- a.ts
        import "./b.js"; import "./c.mjs"; import "./d"
        --- plain.js
        import "./b.js"
        --- b.ts
        --- b.js
        --- c.ts
        --- c.mts
        --- d.mts
        --- d/index.ts
        === a.ts b.ts, a.ts c.mts, a.ts d/index.ts, plain.js b.js
    """,
    "the first condition of an export that holds": """
        --- package.json
        {"workspaces": ["kit"]}
        --- kit/package.json
        {"name": "kit", "exports": {"browser": "./web.mjs", "require": "./old.cjs", "default": "./new.mjs"}}
        --- kit/web.mjs
        --- kit/old.cjs
        --- kit/new.mjs
        --- a.js
        import "kit"
        --- b.js
        const kit = require("kit")
        === a.js kit/new.mjs, b.js kit/old.cjs
    """,
    "only a member of the workspace stands for a dependency": """
        --- package.json
        {"dependencies": {"left": "^1", "right": "^1"}}
        --- pnpm-workspace.yaml
        packages: ["libs/*"]
        --- libs/left/package.json
        {"name": "left"}
        --- libs/left/index.js
        --- samples/right/package.json
        {"name": "right"}
        --- samples/right/index.js
        --- a.js
        import "left"; import "right"
        === a.js libs/left/index.js
    """,
    "rust's path attribute": """
        --- src/lib.rs
        mod net;
        #[cfg_attr(unix, path = "unix.rs")]
        #[cfg_attr(windows, path = "windows.rs")]
        #[allow(unused)]
        mod sys;
        #[path = "threads"]
        mod thread { #[path = "tls.rs"] mod local; }
        --- src/net.rs
        mod inner { #[path = "other.rs"] mod tcp; }
        --- src/net/inner/other.rs
        --- src/net/inner/tcp.rs
        --- src/threads/tls.rs
        --- src/unix.rs
        --- src/windows.rs
        === src/lib.rs src/net.rs, src/lib.rs src/unix.rs, src/lib.rs src/windows.rs,
        src/lib.rs src/threads/tls.rs, src/net.rs src/net/inner/other.rs
    """,
    "a global using holds in all of its project and no other": """
        --- Lib/Lib.cs
        namespace Lib.One { class A {} static class Maths { public static void Twice() {} } }
        --- Lib/B.cs
        namespace Lib.Two { class B {} }
        --- Lib/C.cs
        namespace Lib.Three { class C {} }
        --- App/App.csproj
        <Project><ItemGroup><Using Include="Lib.Two" /></ItemGroup></Project>
        --- App/Properties/Usings.cs
        global using static Lib.One.Maths; global using Third = Lib.Three.C;
        --- App/Use.cs
        class Use { B b; Third c; void Run() { Twice(); } }
        --- Other/Other.csproj
        <Project />
        --- Other/Use.cs
        class Apart { B b; Third c; void Run() { Twice(); } }
        === App/Use.cs Lib/Lib.cs, App/Use.cs Lib/B.cs, App/Use.cs Lib/C.cs,
        App/Properties/Usings.cs Lib/Lib.cs, App/Properties/Usings.cs Lib/C.cs
    """,
    "a namespace package has a part in each member of a workspace": """
        --- libs/core/pyproject.toml
        [tool.uv.build-backend]
        module-name = "acme.core"
        module-root = "python"
        --- libs/core/python/acme/core/__init__.py
        --- apps/web/pyproject.toml
        [project]
        name = "web"
        --- apps/web/src/acme/web/a.py
        import acme.core
        --- apps/web/src/acme/web/b.py
        from acme import core
        === apps/web/src/acme/web/a.py libs/core/python/acme/core/__init__.py,
        apps/web/src/acme/web/b.py libs/core/python/acme/core/__init__.py
    """,
    "pytest's pythonpath": """
        --- pytest.ini
        [pytest]
        pythonpath = code tools/bin
        --- tools/bin/helper.py
        --- checks/a.py
        import helper
        === checks/a.py tools/bin/helper.py
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_an_import_leads_where_the_specification_says(name, tmp_path):
    files, expected = textwrap.dedent(PROJECTS[name]).split("===")

    links = [link.split() for link in Map(tmp_path / "map").change(parse_files(files)).links()]

    found = {
        (a.partition("#")[0], b.rstrip("?").partition("#")[0]) for a, kind, b in links if kind != "refers"
    }
    assert found == {tuple(pair.split()) for pair in expected.split(",")}
