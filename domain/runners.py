"""Makes one shell command that runs some test files, each with the runner that its project uses."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable

from msgspec import Struct

from lodemap.domain.project_files import ProjectFiles

_PYTHON_MANIFESTS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py", "manage.py")
_PYTHON_NEEDS = ("requirements.txt", "requirements-dev.txt", "requirements/dev.txt", "conftest.py")
_PYTHON_TEST = re.compile(r"test.*\.py|.*_tests?\.py")
_SCRIPT_TEST = re.compile(r"[.-](?:test|spec|e2e)\.\w+$|__tests__/|^tests?/")
_SCRIPT_CASE = re.compile(r"\b(?:test|it|describe)[.(]")
_JVM_CASE = re.compile(r"@[\w.]{0,60}Test\w{0,30}\b|\bTestCase\b|Spec(?:ification)?\b")
_JVM_PACKAGE = re.compile(r"^package ([\w.]+)", re.MULTILINE)
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")


class _Run(Struct, frozen=True):
    """Runs that differ only in their arguments are made as one."""

    folder: str
    program: str
    arguments: tuple[str, ...] = ()
    """None means all the tests that the program has."""
    module: str = ""


class TestCommand(Struct, frozen=True):
    text: str
    left_out: list[str]
    """Test files whose runner is unknown."""


def command_for(tests: Iterable[str], files: ProjectFiles, start: str = "") -> TestCommand:
    """For a POSIX shell in the folder `start`. Files that hold no tests are passed over."""
    groups, left_out = dict[tuple[str, str], list[_Run]](), []
    for path in sorted(tests):
        runner = _RUNNERS.get(path.rpartition(".")[2])
        runs = runner(path, files) if runner else None
        left_out += [path] * (runs is None)
        for run in runs or ():
            groups.setdefault((run.folder, run.program), []).append(run)
    commands = []
    for (folder, program), runs in sorted(groups.items(), key=lambda group: -len(group[1])):
        command = " ".join([program, *_arguments(program, runs)])
        commands.append(in_folder(posixpath.relpath(f"/{folder}", f"/{start}"), command))
    return TestCommand(" && ".join(commands), left_out)


def in_folder(folder: str, command: str) -> str:
    return command if folder in ("", ".") else f"(cd {shlex.quote(_not_a_flag(folder))} && {command})"


def python_prefix(folder: str, files: ProjectFiles) -> str:
    """What runs a program in the project's own environment."""
    tools = (tool for tool in ("uv", "poetry", "pdm") if list(files.holders(folder, f"{tool}.lock")))
    return next((f"{tool} run " for tool in tools), "")


def python_program(folder: str, files: ProjectFiles) -> str:
    """Outside a virtual environment, many systems have no `python`."""
    return f"{prefix}python" if (prefix := python_prefix(folder, files)) else "python3"


def _arguments(program: str, runs: list[_Run]) -> list[str]:
    if not all(run.arguments for run in runs):
        return []
    words = [word for each in dict.fromkeys(run.arguments for run in runs) for word in each]
    if program.split()[0].endswith(("mvn", "mvnw")):
        modules = ",".join(sorted({run.module for run in runs}))
        words = [f"-Dtest={','.join(words)}"]
        words += ["-pl", modules, "-am", "-Dsurefire.failIfNoSpecifiedTests=false"] * (modules != ".")
    elif program.endswith(("gradle", "gradlew")):
        tasks = {run.module: [w for r in runs if r.module == run.module for w in r.arguments] for run in runs}
        words = [word for task, filters in tasks.items() for word in (task, *filters)]
    return list(map(shlex.quote, words))


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path


def _within(folder: str, path: str) -> str:
    return _not_a_flag(posixpath.relpath(f"/{path}", f"/{folder}"))


def _python(path: str, files: ProjectFiles) -> list[_Run]:
    above, name = posixpath.split(path)
    if not _PYTHON_TEST.fullmatch(name):
        return []
    folder = next(files.holders(above, *_PYTHON_MANIFESTS), "")
    python, inside = python_program(folder, files), _within(folder, path)
    settings = "".join(files.text(each, *_PYTHON_MANIFESTS, *_PYTHON_NEEDS) for each in {folder, ""})
    if files.has(folder, "manage.py") and "pytest" not in settings + files.read(path):
        return [_Run(folder, f"{python} manage.py test", (inside.removesuffix(".py").replace("/", "."),))]
    if files.has(above.partition("/")[0], "runtests.py") and "pytest" not in settings:
        top, _, module = path.removesuffix(".py").partition("/")
        return [
            _Run("", f"{python} {shlex.quote(_not_a_flag(top))}/runtests.py", (module.replace("/", "."),))
        ]
    return [_Run(folder, f"{python} -m pytest", (inside,))]


def _script(path: str, files: ProjectFiles) -> list[_Run] | None:
    text, folders = files.read(path), list(files.holders(posixpath.dirname(path), "package.json"))
    if not _SCRIPT_TEST.search(path) or not _SCRIPT_CASE.search(text):
        return []
    imported = (("@playwright/test", "npx playwright test"), ("node:test", "node --test"))
    declared = (("vitest", "npx vitest run"), ("jest", "npx jest --runTestsByPath"))
    for module, program in imported:
        if folders and re.search(rf"""["']{module}["']""", text):
            return [_Run(folders[0], program, (_within(folders[0], path),))]
    if re.search(r"""["'](?:bun:test|@std/\w+)["']|\bDeno\.test|\bcy\.""", text):
        return None
    for folder in folders:
        manifest = files.text(folder, "package.json")
        for name, program in declared:
            settings = (f"{name}.config.{ending}" for ending in ("js", "ts", "mjs", "mts", "cjs", "json"))
            if re.search(rf"""["' ]{name}["' ]""", manifest) or files.has(folder, *settings):
                return [_Run(folder, program, (_within(folder, path),))]
    return None


def _go(path: str, files: ProjectFiles) -> list[_Run]:
    package = posixpath.dirname(path)
    folder = next(files.holders(package, "go.mod"), "")
    inside = posixpath.relpath(f"/{package}", f"/{folder}")
    return [_Run(folder, "go test", ("." if inside == "." else f"./{inside}",))] * path.endswith("_test.go")


def _rust(path: str, files: ProjectFiles) -> list[_Run] | None:
    if (folder := next(files.holders(posixpath.dirname(path), "Cargo.toml"), None)) is None:
        return None
    parts, target = _within(folder, path).removesuffix(".rs").split("/"), tuple[str, ...]()
    if parts[0] == "tests" and len(parts) == 2 and "[[test]]" not in files.text(folder, "Cargo.toml"):
        target = ("--test", parts[1])
    elif parts[0] == "src" and parts[1] not in ("main", "bin") and not files.has(folder, "src/main.rs"):
        target = ("--lib",) * files.has(folder, "src/lib.rs")
    return [_Run(folder, "cargo test", target)]


def _jvm(path: str, files: ProjectFiles) -> list[_Run] | None:
    text, (above, name) = files.read(path), posixpath.split(path)
    name = name.partition(".")[0]
    if not _JVM_CASE.search(text) or f"abstract class {name}" in text:
        return []
    name = f"{package[1]}.{name}" if (package := _JVM_PACKAGE.search(text)) else name
    if poms := list(files.holders(above, "pom.xml")):
        folder = next((each for each in reversed(poms) if "<module>" in files.text(each, "pom.xml")), poms[0])
        program = "./mvnw test" if files.has(folder, "mvnw") else "mvn test"
        return [_Run(folder, program, (name,), _within(folder, poms[0]))]
    roots = [
        *files.holders(above, "settings.gradle", "settings.gradle.kts"),
        *files.holders(above, *_GRADLE_BUILDS),
    ]
    if not roots:
        return None
    module, _, rest = f"/{_within(roots[0], path)}".partition("/src/")
    task = f"{module}/{rest.partition('/')[0]}".replace("/", ":") if rest else "test"
    if "android" in files.text(posixpath.join(roots[0], module[1:]), *_GRADLE_BUILDS):
        task = task.replace(":test", ":testDebugUnitTest")
    return [
        _Run(roots[0], "./gradlew" if files.has(roots[0], "gradlew") else "gradle", ("--tests", name), task)
    ]


_RUNNERS: dict[str, Callable[[str, ProjectFiles], list[_Run] | None]] = {
    "py": _python,
    "go": _go,
    "rs": _rust,
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), _script),
    **dict.fromkeys(("java", "kt", "groovy"), _jvm),
}
"""By a file's extension. Each gives no run for a file without tests, and None if it knows no runner."""
