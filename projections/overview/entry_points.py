"""Where a project's programs start, and where its libraries are entered."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from lodemap.domain.facts import Symbol
from lodemap.domain.project_files import ProjectFiles
from lodemap.projections.overview.manifests import python_scripts, table_in

_SCRIPT = r"\.[cm]?[jt]sx?"
_PYTHON_APP = r"\b(?:Flask|Quart|Sanic)\(__name__|= (?:FastAPI|Starlette|Litestar)\("
_SCRIPT_APP = r"\.listen\(|\b(?:createApp|createRoot|new Vue|bootstrap\w{0,20}|render)\("
_CONVENTIONS = (
    (r"(?:main|app|server|__init__)\.py", _PYTHON_APP, "makes the application"),
    (r"__main__\.py|manage\.py|Program\.cs|artisan", "", "starts a program"),
    (r"(?:main|cli|run|app)\.py", r"^if __name__ == ", "starts a program"),
    (rf"(?:main|server|app|index){_SCRIPT}", _SCRIPT_APP, "starts the application"),
    (rf"app/layout{_SCRIPT}|pages/_app{_SCRIPT}", "", "frames every page"),
    (r"config/routes\.rb|routes/(?:web|api)\.php", "", "holds the routes"),
    (r"urls\.py", r"\binclude\(", "holds the routes"),
)
"""How a path ends, what its text must have, and what it does."""
_LIBRARIES = re.compile(rf"(?:[^/]+/)?(?:src/lib\.rs|src/index{_SCRIPT}|[^/]+/__init__\.py)|index{_SCRIPT}")
_ENOUGH = 6


class EntryPoint(Struct, frozen=True):
    path: str
    line: int
    why: str


def entry_points(
    files: ProjectFiles,
    sources: Collection[str],
    manifests: Iterable[str],
    mains: Iterable[tuple[str, Symbol]],
    project: str,
) -> list[EntryPoint]:
    """`sources` are the files of the product, the shallowest first."""
    programs = [
        EntryPoint(path, symbol.start, "has the main function")
        for path, symbol in mains
        if path in sources and (symbol.name.endswith("main") or path.endswith(".cs"))
    ]
    # A JVM class often has a `main` only to try it out.
    named = [
        each
        for each in programs
        if re.search(r"(?i)main|app|program|cli|cmd|server", posixpath.basename(each.path))
    ]
    found = [
        *(each for path in manifests for each in _declared(files, sources, path)),
        *sorted(named, key=lambda each: each.path.count("/"))[:_ENOUGH],
        *_by_convention(files, sources),
    ]
    found = found or programs
    libraries = [p for p in sources if _LIBRARIES.fullmatch(p) or p in (f"{project}.go", f"lib/{project}.rb")]
    libraries = [p for p in libraries if files.read(p).count("\n") > 3 and p.count("/") <= 2]
    libraries = [p for p in libraries if p.count("/") == libraries[0].count("/")][:2]
    found += (EntryPoint(path, 1, "is what users import") for path in libraries if len(found) < _ENOUGH)
    return list({each.path: each for each in reversed(found)}.values())[::-1][:_ENOUGH]


def _declared(files: ProjectFiles, sources: Collection[str], manifest: str) -> Iterator[EntryPoint]:
    folder, name = posixpath.split(manifest)
    for command, target in python_scripts(files, manifest).items() if name == "pyproject.toml" else ():
        module, _, function = str(target).partition(":")
        parts = module.split(".")
        # A package's folder may have another name, so the module's first parts may be missing.
        endings = (
            f"/{'/'.join(parts[at:])}{end}" for at in range(len(parts))[:2] for end in (".py", "/__init__.py")
        )
        if path := next((p for ending in endings for p in sources if f"/{p}".endswith(ending)), ""):
            yield EntryPoint(
                path,
                _line(files.read(path), rf"def {re.escape(function)}\(") or 1,
                f"is the command {command}",
            )
    document = table_in(files, manifest) if name == "package.json" else {}
    programs = document.get("bin")
    commands = programs if isinstance(programs, dict) else {str(document.get("name")): programs}
    for command, target in commands.items():
        if (path := posixpath.normpath(posixpath.join(folder, str(target)))) in sources:
            yield EntryPoint(path, 1, f"is the command {command}")
    if (path := posixpath.normpath(posixpath.join(folder, str(document.get("main"))))) in sources:
        yield EntryPoint(path, 1, "is the package's main file")


def _by_convention(files: ProjectFiles, sources: Collection[str]) -> Iterator[EntryPoint]:
    for ending, sign, why in _CONVENTIONS:
        pattern = re.compile(rf"(?:^|/)(?:{ending})$")
        deepest = 1 if ending.startswith("urls") else 3
        lines = (
            (p, _line(files.read(p), sign)) for p in sources if p.count("/") <= deepest and pattern.search(p)
        )
        yield from [EntryPoint(path, line, why) for path, line in lines if line][:2]


def _line(text: str, pattern: str) -> int:
    """0 if no line has it. An example in a comment or a docstring, which is indented far, does not count."""
    lines = enumerate(text.split("\n"), 1)
    return (
        next((n for n, line in lines if re.search(pattern, line) and not re.match(r" {8}| *[*#/]", line)), 0)
        if pattern
        else 1
    )
