"""Whether a file is generated, from which of the project's files, and by what command."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.domain.generators import configured_outputs, is_generator_settings
from lodemap.domain.ignore import IgnoreFile
from lodemap.domain.paths import some_files
from lodemap.domain.roles import role_of

_LOCKS = {
    "package-lock.json": ("package.json", "npm install"),
    "npm-shrinkwrap.json": ("package.json", "npm install"),
    "pnpm-lock.yaml": ("package.json", "pnpm install"),
    "yarn.lock": ("package.json", "yarn install"),
    "bun.lock": ("package.json", "bun install"),
    "uv.lock": ("pyproject.toml", "uv lock"),
    "poetry.lock": ("pyproject.toml", "poetry lock"),
    "pdm.lock": ("pyproject.toml", "pdm lock"),
    "Pipfile.lock": ("Pipfile", "pipenv lock"),
    "Cargo.lock": ("Cargo.toml", "cargo check"),
    "go.sum": ("go.mod", "go mod tidy"),
    "Gemfile.lock": ("Gemfile", "bundle install"),
    "composer.lock": ("composer.json", "composer update --lock"),
    "pubspec.lock": ("pubspec.yaml", "dart pub get"),
    "mix.lock": ("mix.exs", "mix deps.get"),
    "Podfile.lock": ("Podfile", "pod install"),
    "Package.resolved": ("Package.swift", "swift package resolve"),
    "flake.lock": ("flake.nix", "nix flake lock"),
}
"""By name: the manifest beside it, and the command."""
_ENDINGS = (
    (
        r"(_grpc)?\.pb(\.gw)?\.(go|cc|h|swift|dart)|_pb2(_grpc)?\.pyi?|(_grpc)?_pb\.(js|d\.ts|ts|rb)",
        ".proto",
        "",
    ),
    (r"\.(g|freezed)\.dart", ".dart", "dart run build_runner build"),
    (r"\.Designer\.cs", ".resx", ""),
    (r"_templ\.go", ".templ", "templ generate"),
    (r"\.sql\.go", ".sql", "sqlc generate"),
    (r"_gen\.go", ".go", ""),
)
"""How a name ends, how its source's does, and the command."""
_SOURCE_ENDINGS = [(re.compile(f"(?:{ending})$"), source, command) for ending, source, command in _ENDINGS]
_HEADER = 1500
_COMMENT = re.compile(r"^[ \t]{0,8}(?:#|//|/?\*|<!--|--|;|%)(.*)", re.MULTILINE)
_BY_TOOL = re.compile(r"\b(?:auto-?)?generated (?:by|from|with|via|using)\b", re.IGNORECASE)
_COMMAND = re.compile(
    r"\b(?:run|running|by|with|via|using|command):? {1,9}[`\"']([^`\"'\n]{3,200})[`\"']"
    r"|command:\s{1,20}((?:uv |pip-compile)[^\n]{0,200})",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"[\w./-]+")
_GO_GENERATE = re.compile(r"^//go:generate (.+)", re.MULTILINE)
_MOST_GO_FILES = 200


class Origin(Struct, frozen=True):
    """Where a generated file comes from, as far as the project says."""

    evidence: str
    """Why it counts as generated, as in "its header says so"."""
    sources: tuple[str, ...] = ()
    """The files to edit instead."""
    command: str = ""
    folder: str = ""
    """Where the command is run."""
    is_lock: bool = False
    """It follows only the dependencies in its source, not every edit."""


def origin_line(path: str, origin: Origin) -> str:
    """For an agent that is about to edit it."""
    made_from = f" from {some_files(origin.sources)}" if origin.sources else ""
    run = f"run `{origin.command}`" + f" in {origin.folder}" * bool(origin.folder)
    source = "that" if origin.sources else "its source, which Lodemap could not find,"
    if origin.sources and all(is_generator_settings(each.rpartition("/")[2]) for each in origin.sources):
        made_from, source = f" as {some_files(origin.sources)} sets out", "the input named there"
    line = f"{path} is generated{made_from} ({origin.evidence}). Edit {source} and "
    return " ".join(f"{line}{run if origin.command else 'run its generator'}.".split())


class GeneratedFiles:
    def __init__(self, paths: Collection[str], read: Callable[[str], str]) -> None:
        """`paths` are all of a checkout's, and `read` gives the text of one, or ""."""
        self._paths = paths
        self._read = read

    def origin(self, path: str) -> Origin | None:
        """None for a file that people write. It need not exist yet."""
        folder, _, name = path.rpartition("/")
        if name in _LOCKS:
            manifest, command = _LOCKS[name]
            return Origin("it is a lock file", self._existing(folder, manifest), command, folder, True)
        header = self._read(path)[:_HEADER] if path in self._paths else ""
        comments = "\n".join(_COMMENT.findall(header))
        marked, role = self._marked(path), role_of(path, header)
        configured = next((o for output, o in self._configured if f"{path}/".startswith(f"{output}/")), None)
        if marked is False:
            return None
        if role is Role.GENERATED:
            evidence = "its name says so" if role_of(path) is role else "its header says so"
        elif marked:
            evidence = ".gitattributes says so"
        elif role is not Role.DOCUMENT and _opens_with_tool(header):
            evidence = "its header says so"
        elif configured and not name.endswith(".go"):  # Go's generators share a package with people's code.
            evidence = configured.evidence
        else:
            return None
        said = _COMMAND.search(comments)
        clues = [
            *self._by_directive(path, comments),
            Origin("", self._named_in(comments, path), (said[1] or said[2]).strip() if said else ""),
            *self._by_ending(path),
            *filter(None, [configured]),
        ]
        run = configured if configured else next((clue for clue in clues if clue.command), Origin(""))
        sources = next((clue.sources for clue in clues if clue.sources), ())
        return Origin(evidence, sources, run.command, run.folder)

    def candidates(self, is_generated: Callable[[str], bool]) -> list[str]:
        """The paths that may have a source, given which have the generated role. Few files are read."""
        outputs = tuple(f"{output}/" for output, _ in self._configured)
        return sorted(
            path
            for path in self._paths
            if is_generated(path) or f"{path}/".startswith(outputs) or self._marked(path)
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    @cached_property
    def _go_files(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(path for path in self._paths if path.endswith(".go")):
            found[posixpath.dirname(path)].append(path)
        return dict(found)

    @cached_property
    def _configured(self) -> list[tuple[str, Origin]]:
        settings = (
            path for name in filter(is_generator_settings, self._by_name) for path in self._by_name[name]
        )
        return [
            (
                output.path,
                Origin(
                    f"{path} writes it",
                    tuple(sorted(p for p in self._paths if f"{p}/".startswith(output.inputs))) or (path,),
                    output.command,
                    posixpath.dirname(path),
                ),
            )
            for path in sorted(settings)
            for output in configured_outputs(path, self._read(path))
        ]

    @cached_property
    def _attributes(self) -> list[IgnoreFile]:
        """Patterns match as those of an ignore file do. The innermost file comes first."""
        found = []
        for path in sorted(self._by_name.get(".gitattributes", ()), key=len, reverse=True):
            rules = [
                "!" * (word[0] in "-!" or word.endswith("=false")) + words[0]
                for words in map(str.split, self._read(path).splitlines())
                for word in words[1:]
                if word.lstrip("-!").partition("=")[0] in ("linguist-generated", "gitlab-generated")
            ]
            found += [IgnoreFile(path.removesuffix(".gitattributes"), "\n".join(rules))] * bool(rules)
        return found

    def _marked(self, path: str) -> bool | None:
        return next(
            (said for each in self._attributes if (said := each.verdict(path, False)) is not None), None
        )

    def _existing(self, folder: str, name: str) -> tuple[str, ...]:
        path = posixpath.normpath(posixpath.join(folder, name))
        return (path,) if path in self._paths else ()

    def _nearest(self, name: str, path: str) -> tuple[str, ...]:
        """The one file that a name or a partial path means, seen from a generated file."""
        if beside := self._existing(posixpath.dirname(path), name):
            return () if beside == (path,) else beside
        ending = "/" + name.lstrip("./")
        found = [p for p in self._by_name.get(name.rpartition("/")[2], ()) if f"/{p}".endswith(ending)]
        shared = {each: len({*each.split("/")} & {*path.split("/")}) for each in found if each != path}
        best = [each for each in shared if shared[each] == max(shared.values())]
        return tuple(best) if len(best) == 1 else ()

    def _named_in(self, comments: str, path: str) -> tuple[str, ...]:
        lines = [
            line for line in comments.splitlines() if re.search(r"(?i)generat|source|edit|compile", line)
        ]
        names = (name.rstrip(".") for line in lines for name in _FILE_NAME.findall(line))
        return tuple(dict.fromkeys(p for name in names if "." in name for p in self._nearest(name, path)))

    def _by_ending(self, path: str) -> Iterator[Origin]:
        name = path.rpartition("/")[2]
        for ending, source, command in _SOURCE_ENDINGS:
            if found := ending.search(name):
                yield Origin("", self._nearest(name[: found.start()] + source, path), command)

    def _by_directive(self, path: str, comments: str) -> Iterator[Origin]:
        """A `go:generate` line nearby that names the file, or that its header repeats."""
        folder, _, name = path.rpartition("/")
        nearby = [p for each in {folder, posixpath.dirname(folder)} for p in self._go_files.get(each, ())]
        for other in sorted(nearby)[:_MOST_GO_FILES] if name.endswith(".go") else ():
            for line in _GO_GENERATE.findall(self._read(other)):
                words = _FILE_NAME.findall(line)
                is_repeated = " " in line and " ".join(line.split()[-2:]).rpartition("/")[2] in comments
                if other != path and (is_repeated or name in map(posixpath.basename, words)):
                    place = posixpath.dirname(other)
                    inputs = [p for word in words for p in self._existing(place, word) if p != path]
                    yield Origin("", tuple(inputs) or (other,), "go generate", place)


def _opens_with_tool(header: str) -> bool:
    """A migration's first line says the same, but people go on to edit it."""
    first = _COMMENT.match(header.lstrip())
    return bool(first and _BY_TOOL.search(first[1][:80]) and not re.search(r"(?i)migration", header))
