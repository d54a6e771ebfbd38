"""What a task quotes outright: paths, traceback frames, modules and symbols."""

import re
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.projections.ranking.task_text import SILENT_WORDS, TaskText
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.paths import Paths, stem
from lodemap.projections.text.postings import add_up, greatest
from lodemap.projections.text.terms import Field, Scores, Terms, name_key

_PATH = re.compile(
    r"(?<![\w.@~+/\\-])(?P<path>[\w.@~+/\\-]{1,300}\.[A-Za-z]\w{0,9})(?![\w/\\])"
    r"(?:(?:\", line |:line | on line |#L|:|\()(?P<line>\d{1,7})(?:(?:, |:)?(?: ?in [`']?)(?P<function>\w+))?"
    r"| in (?P<cell>\w+)\()?",
    re.ASCII,
)
_JVM_FRAME = re.compile(r"at (?:\S{1,80}/)?([\w.]{1,200})\.[\w$]+\.([\w$<>]+)\((\w+\.\w+):(\d{1,7})\)")
_WORD = re.compile(r"[A-Za-z_]\w+", re.ASCII)
_SCRIPT_FRAME = re.compile(
    r"at (?:async |new )?(?:[\w$<>]{1,80}+\.){0,4}+([\w$]{1,80}+) \(([^()\s]{1,300}?:\d{1,7}+)(?::\d++)?\)"
)
_NATIVE_FRAME = re.compile(
    r"[.:](\w{1,80}+)(?:\([^()\n]{0,200}+\))?\r?\n\s{1,20}+(?:at )?(\S{1,300}?\.(?:go|rs):\d{1,7}+)"
)
"""Go and Rust print a function, and its place on the next line."""
_COMPILED_TO_SCRIPT = (".ts", ".tsx", ".jsx", ".vue", ".svelte", ".js")
_PACKAGE_FILES = ("__init__", "index", "mod")
_MOST_NAMES = 300


class Frame(Struct, frozen=True):
    file: int
    line: int
    function: str


class Quotes(Struct, frozen=True):
    evidence: dict[str, Scores]
    frames: list[Frame]
    """The innermost first."""
    symbols: dict[int, str]
    """For a file that defines something that the task names, the most telling such name."""
    title_keys: Terms
    keys: Terms
    """The keys of the names in the title, and in the whole task."""


def find_quotes(wording: TaskText, corpus: Corpus) -> Quotes:
    evidence = {name: np.zeros(len(corpus)) for name in ("path", "frame", "innermost", "module")}
    frames: list[Frame] = []
    for path, line, function in _mentions(wording.original):
        files, sureness = _files_ending(path, corpus.paths)
        kind = "frame" if line or function else "path"
        evidence[kind][files] = np.maximum(evidence[kind][files], sureness)
        if kind == "frame" and len(files) == 1:
            frames.append(Frame(files[0], line, function))
    # Python prints the innermost frame last, and the other languages first.
    if "most recent call last" in wording.original or '", line ' in wording.original:
        frames.reverse()
    for depth, file in enumerate(dict.fromkeys(frame.file for frame in frames)):
        evidence["innermost"][file] = evidence["frame"][file] / (1 + depth)
    names = wording.names[:_MOST_NAMES]
    for name in names:
        files = _module_files(name, corpus.paths)
        evidence["module"][files] = np.maximum(evidence["module"][files], 1 / max(len(files), 1))

    in_title = _pieces(wording.title_names)
    plain = [word for word in _WORD.findall(wording.title) if word.lower() not in SILENT_WORDS]
    anywhere = _pieces(names)
    symbols: dict[int, str] = {}
    for kind, group in (
        ("title_word", list(dict.fromkeys([*plain, *(word.capitalize() for word in plain)]))),
        ("symbol", anywhere),
        ("title_symbol", in_title),
        ("member", [name for name in anywhere if "." in name]),
    ):
        evidence[f"{kind}_best"], telling = _definers(group, corpus)
        symbols |= telling if kind != "title_word" else {}
    return Quotes(
        {f"quote.{name}": scores for name, scores in evidence.items()},
        frames,
        symbols,
        _keys([*in_title, *plain]),
        _keys(anywhere),
    )


def _mentions(text: str) -> Iterator[tuple[str, int, str]]:
    def with_package(frame: re.Match[str]) -> str:
        return f"{frame[1].replace('.', '/')}/{frame[3]}:{frame[4]} in {frame[2]}"

    for frame in (_SCRIPT_FRAME, _NATIVE_FRAME):
        text = frame.sub(r" \2 in \1 ", text)
    for found in _PATH.finditer(_JVM_FRAME.sub(with_package, text)):
        yield (
            found["path"].replace("\\", "/"),
            int(found["line"] or 0),
            found["function"] or found["cell"] or "",
        )


def _files_ending(mention: str, paths: Paths) -> tuple[list[int], float]:
    """The files that share the longest ending with a path from another machine, and how sure that is."""
    parts = [part for part in mention.split("/") if part not in ("", ".", "..")]
    files, longest = paths.with_stem(stem(mention)), 0
    while longest < len(parts) and (closer := paths.ending("/".join(parts[-1 - longest :]), files)):
        files, longest = closer, longest + 1
    if not longest:
        # A trace names what was built from the source, such as `dist/cart.js` for `src/cart.ts`.
        built = [each for each in files if paths.all[each].endswith(_COMPILED_TO_SCRIPT)]
        return (built, 0.6 / len(built)) if built and mention.endswith(("js", ".d.ts")) else ([], 0.0)
    # A bare name under folders that we lack is likely another project's file.
    foreign = longest == 1 and len(parts) > 1 and "/" in paths.all[files[0]]
    return files, (0.3 if foreign else 1.0) / len(files)


def _module_files(name: str, paths: Paths) -> list[int]:
    parts = name.removeprefix("crate.").split(".")
    for size in range(len(parts), 1, -1):
        folder = "/" + "/".join(parts[:size])
        if parts[size - 2] not in paths.folder_names:
            continue
        for last, ending in (
            (parts[size - 1], folder),
            *((each, f"{folder}/{each}") for each in _PACKAGE_FILES),
        ):
            named = paths.with_stem(last)
            if files := [file for file in named if f"{ending}." in f"/{paths.all[file]}"]:
                return files
    return []


def _pieces(names: list[str]) -> list[str]:
    """Each part of each dotted name, and each two in a row."""
    found: list[str] = []
    for name in names:
        parts = name.split(".")
        found += [*parts, *(".".join(parts[i : i + 2]) for i in range(len(parts) - 1))]
    return list(dict.fromkeys(found))


def _keys(names: list[str]) -> Terms:
    return np.array([name_key(name) for name in names], np.uint32)


def _definers(names: list[str], corpus: Corpus) -> tuple[Scores, dict[int, str]]:
    """A name is worth 1, shared among the files that define it. Gives each file's best."""
    found = corpus.find(_keys(names), Field.DEFINES)
    standing = np.where(corpus.has_role(Role.SOURCE), 1.0, 0.25)[found.document]
    share = 1 / np.maximum(add_up(found.asked, standing, len(names)), 1)[found.asked]
    telling = [index for index in np.argsort(share, kind="stable").tolist() if share[index] >= 0.2]
    return (
        greatest(found.document, share, len(corpus)),
        {int(found.document[index]): names[found.asked[index]] for index in telling},
    )
