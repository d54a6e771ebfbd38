"""The commands that a project's manifests and task files offer. A kind of manifest is one function or row."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, Literal, get_args

from msgspec import Struct

from lodemap.domain.project_files import ProjectFiles
from lodemap.domain.runners import python_prefix, python_program

Purpose = Literal["install", "build", "test", "lint", "run"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
_Offers = Iterator[tuple[Purpose, str]]

_TASK_NAMES: dict[Purpose, tuple[str, ...]] = {
    "install": ("setup", "bootstrap", "deps"),
    "build": ("build", "build:prod", "compile", "all"),
    "test": ("test", "tests", "test:unit", "check"),
    "lint": ("lint",),
    "run": ("dev", "start", "serve", "run", "server"),
}
_NODE_TOOLS = (("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun"))
_TARGET = re.compile(r"^([\w-]{1,40})(?: [^:\n]{0,80})?:(?!=)", re.MULTILINE)
_FIXED: dict[str, dict[Purpose, str]] = {
    "CMakeLists.txt": {"build": "cmake -B build && cmake --build build"},
    "meson.build": {"build": "meson setup build && meson compile -C build", "test": "meson test -C build"},
    "mix.exs": {"install": "mix deps.get", "build": "mix compile", "test": "mix test"},
    "Package.swift": {"build": "swift build", "test": "swift test"},
    "build.sbt": {"build": "sbt compile", "test": "sbt test"},
    "artisan": {"run": "php artisan serve"},
    "tox.ini": {"test": "tox"},
    **{
        f"{name}.{ending}": {"run": "docker compose up"}
        for name in ("compose", "docker-compose")
        for ending in ("yml", "yaml")
    },
}
BUILDS_ITS_MODULES = frozenset(
    (
        "pom.xml",
        "build.gradle",
        "build.gradle.kts",
        "Cargo.toml",
        "CMakeLists.txt",
        "meson.build",
        "Makefile",
        "go.mod",
    )
)
"""Below one of these, another of the same name adds nothing."""


class Command(Struct, frozen=True):
    purpose: Purpose
    command: str
    folder: str
    """Where it is run."""
    source: str
    """The file that it comes from."""
    line: int = 1


def is_manifest(name: str) -> bool:
    return name in _READERS or name in _FIXED or name.endswith(".sln")


def commands_of(path: str, files: ProjectFiles) -> Iterator[Command]:
    folder, name = posixpath.split(path)
    offers = _READERS[name](folder, name, files) if name in _READERS else _fixed(name)
    for purpose, command in offers:
        found = re.search(rf"""^[ \t"]*{re.escape(command.split()[-1])}"?:""", text := files.read(path), re.M)
        yield Command(purpose, command, folder, path, text.count("\n", 0, found.start()) + 1 if found else 1)


def table_in(files: ProjectFiles, path: str, *keys: str) -> dict[str, Any]:
    """A table of a JSON or TOML file; empty if the file is malformed."""
    try:
        value = (tomllib.loads if path.endswith(".toml") else json.loads)(files.text("", path))
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _fixed(name: str) -> _Offers:
    solution = shlex.quote(name)
    dotnet: dict[Purpose, str] = {"build": f"dotnet build {solution}", "test": f"dotnet test {solution}"}
    yield from _FIXED.get(name, dotnet).items()


def _tasks(program: str, offered: Any) -> _Offers:
    for purpose, names in _TASK_NAMES.items():
        if name := next((name for name in names if name in offered), ""):
            yield purpose, f"{program} {name}"


def _task_file(folder: str, name: str, files: ProjectFiles) -> _Offers:
    text, program = files.text(folder, name), {"M": "make", "j": "just", "J": "just", "T": "task"}[name[0]]
    yield from _tasks(program, _TARGET.findall(text.replace("\n  ", "\n") if program == "task" else text))


def _node(folder: str, name: str, files: ProjectFiles) -> _Offers:
    path = posixpath.join(folder, name)
    locked = (tool for lock, tool in _NODE_TOOLS if list(files.holders(folder, lock)))
    declared = str(table_in(files, path).get("packageManager")).partition("@")[0]
    tool = declared if declared in ("npm", "pnpm", "yarn", "bun") else next(locked, "npm")
    scripts = [
        key for key, run in table_in(files, path, "scripts").items() if "no test specified" not in str(run)
    ]
    if offers := list(_tasks(f"{tool} run", scripts)):
        if len(list(files.holders(folder, name))) == 1:
            yield "install", f"{tool} install"
        yield from offers


def _python(folder: str, name: str, files: ProjectFiles) -> _Offers:
    path, text, prefix = posixpath.join(folder, name), files.text(folder, name), python_prefix(folder, files)
    is_package = name == "setup.py" or "[project]" in text or "[tool.poetry]" in text
    if name != "pyproject.toml" and "[project]" in files.text(folder, "pyproject.toml"):
        return
    if prefix:
        yield "install", "uv sync" if prefix == "uv run " else f"{prefix.split()[0]} install"
    elif is_package:
        extras = table_in(files, path, "project", "optional-dependencies")
        extra = next((each for each in ("dev", "test", "tests") if each in extras), "")
        yield "install", f'pip install -e ".[{extra}]"' if extra else "pip install -e ."
    elif name == "requirements.txt":
        yield "install", "pip install -r requirements.txt"
    if "[build-system]" in text and prefix:
        yield "build", f"{prefix.split()[0]} build"
    if "pytest" in text + files.text(folder, "setup.cfg", "tox.ini") or files.has(folder, "pytest.ini"):
        yield "test", f"{prefix}pytest"
    if "[tool.ruff" in text:
        yield "lint", f"{prefix}ruff check"
    for script in list(python_scripts(files, path))[:1]:
        yield "run", prefix + shlex.quote(script)


def python_scripts(files: ProjectFiles, path: str) -> dict[str, Any]:
    return table_in(files, path, "project", "scripts") or table_in(files, path, "tool", "poetry", "scripts")


def _django(folder: str, _name: str, files: ProjectFiles) -> _Offers:
    manage = f"{python_program(folder, files)} manage.py"
    if "pytest" not in files.text(folder, "pyproject.toml", "requirements.txt", "setup.cfg", "pytest.ini"):
        yield "test", f"{manage} test"
    yield "run", f"{manage} runserver"


def _go(folder: str, _name: str, files: ProjectFiles) -> _Offers:
    yield from (("build", "go build ./..."), ("test", "go test ./..."))
    start = posixpath.join(folder, "cmd/")
    programs = sorted(
        p.removeprefix(start) for p in files.paths if p.startswith(start) and p.endswith("/main.go")
    )
    if files.has(folder, "main.go") or programs:
        package = "." if files.has(folder, "main.go") else f"./cmd/{posixpath.dirname(programs[0])}"
        yield "run", f"go run {shlex.quote(package)}"


def _cargo(folder: str, name: str, files: ProjectFiles) -> _Offers:
    text = files.text(folder, name)
    whole = " --workspace" * ("[workspace]" in text)
    yield from (("build", f"cargo build{whole}"), ("test", f"cargo test{whole}"))
    if files.has(folder, "src/main.rs") or "[[bin]]" in text:
        yield "run", "cargo run"


def _maven(folder: str, name: str, files: ProjectFiles) -> _Offers:
    tool, text = "./mvnw" if files.has(folder, "mvnw") else "mvn", files.text(folder, name)
    yield from (("build", f"{tool} package"), ("test", f"{tool} test"))
    modules = re.findall(r"<module>([^<]{1,200})</module>", text)
    booted = [each for each in modules if "spring-boot-maven-plugin" in files.text(folder, f"{each}/{name}")]
    if booted:
        yield (
            "run",
            f"{tool} install -DskipTests && {tool} -f {shlex.quote(f'{booted[0]}/{name}')} spring-boot:run",
        )
    elif "spring-boot-maven-plugin" in text and not modules:
        yield "run", f"{tool} spring-boot:run"


def _gradle(folder: str, name: str, files: ProjectFiles) -> _Offers:
    tool, text = "./gradlew" if files.has(folder, "gradlew") else "gradle", files.text(folder, name)
    yield from (("build", f"{tool} build"), ("test", f"{tool} test"))
    if "org.springframework.boot" in text or "mainClass" in text:
        yield "run", f"{tool} {'bootRun' if 'org.springframework.boot' in text else 'run'}"


def _ruby(folder: str, name: str, files: ProjectFiles) -> _Offers:
    is_rails = files.has(folder, "bin/rails")
    yield "install", "bundle install"
    if "rspec" in files.text(folder, name) or files.has(folder, ".rspec"):
        yield "test", "bundle exec rspec"
    elif is_rails or "test" in files.text(folder, "Rakefile"):
        yield "test", "bin/rails test" if is_rails else "bundle exec rake test"
    if is_rails:
        yield "run", "bin/rails server"


def _composer(folder: str, name: str, files: ProjectFiles) -> _Offers:
    scripts = table_in(files, posixpath.join(folder, name), "scripts")
    yield "install", "composer install"
    yield from _tasks("composer run", scripts)
    if "test" not in scripts and files.has(folder, "phpunit.xml", "phpunit.xml.dist"):
        yield "test", "vendor/bin/phpunit"


def _dart(folder: str, name: str, files: ProjectFiles) -> _Offers:
    tool = "flutter" if "sdk: flutter" in files.text(folder, name) else "dart"
    yield from (("install", f"{tool} pub get"), ("test", f"{tool} test"))


_READERS: dict[str, Callable[[str, str, ProjectFiles], _Offers]] = {
    **dict.fromkeys(("Makefile", "justfile", "Justfile", "Taskfile.yml"), _task_file),
    **dict.fromkeys(("pyproject.toml", "setup.py", "requirements.txt"), _python),
    **dict.fromkeys(("build.gradle", "build.gradle.kts"), _gradle),
    "package.json": _node,
    "manage.py": _django,
    "go.mod": _go,
    "Cargo.toml": _cargo,
    "pom.xml": _maven,
    "Gemfile": _ruby,
    "composer.json": _composer,
    "pubspec.yaml": _dart,
}
