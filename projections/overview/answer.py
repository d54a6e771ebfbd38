"""The answer of `overview`: what a project is, how to build, test and run it, and where to read first."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec import Struct

from lodemap.domain.explore import Citation
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.domain.project_files import ProjectFiles
from lodemap.domain.projects import Checkout
from lodemap.domain.runners import in_folder
from lodemap.domain.token_count import count_tokens
from lodemap.projections.concepts.folders import is_plain
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.links import Links
from lodemap.projections.overview.entry_points import EntryPoint, entry_points
from lodemap.projections.overview.manifests import (
    BUILDS_ITS_MODULES,
    PURPOSES,
    Command,
    commands_of,
    is_manifest,
    table_in,
)
from lodemap.projections.overview.pipelines import pipeline_commands
from lodemap.projections.projection import Sources
from lodemap.projections.redacted import file_text
from lodemap.projections.tables import Tables

_ASIDE = re.compile(
    r"(?:^|/)(?:\.[^/]*|bench\w{0,9}|scripts?|tools|docs?|fuzz|static|perf[\w-]{0,20}|ci|hack|\w{0,20}migrations|migrate"
    r"|\w{0,20}_template)/|^(?:bin|public|contrib|(?:[^/]+/)?build)/|(?:^|/)build\.rs$"
)
"""What helps to make a project, and is not the product."""
_GUIDES = re.compile(
    r"(?:docs/|\.github/)?(?:README|CONTRIBUTING|AGENTS|CLAUDE|ARCHITECTURE|DEVELOPMENT)(?:\.\w+)?", re.I
)
_HANDLER = re.compile(r"(?i)controller|route|resolver|handlers?\.(?!py)")
_MARKUP = frozenset(("", "html", "css", "scss", "sql", "bash", "xml"))
_MOST_COMMANDS, _MOST_FROM_CI, _MOST_FEATURES, _LONGEST_ABOUT = 3, 2, 12, 200


class Feature(Struct, frozen=True):
    name: str
    files: int
    path: str
    """The file to read first."""


class Overview(Struct, kw_only=True):
    name: str
    about: str
    languages: list[str]
    commands: list[Command]
    entry_points: list[EntryPoint]
    features: list[Feature]
    guides: list[str]
    unread: list[str]
    """The manifests that are empty or malformed."""
    text: str = ""
    """The answer in words, within the budget."""
    tokens: int = 0

    def citations(self) -> list[Citation]:
        firsts = {each.purpose: each for each in reversed(self.commands)}
        return [
            *(Citation(each.path, each.line, each.line, each.why) for each in self.entry_points[:4]),
            *(
                Citation(c.source, c.line, c.line, f"{c.purpose}: {c.command}")
                for c in reversed(firsts.values())
            ),
            *(Citation(each.path, 1, 1, f"the feature {each.name}") for each in self.features),
        ]


def project_overview(
    sources: Sources, checkout: Checkout, budget: int, excluded: ExcludedPaths = NOTHING_EXCLUDED
) -> Overview:
    every = sources.get(Tables).files(checkout.id)
    paths = sorted((path for path in every if not excluded.covers(path)), key=lambda p: (p.count("/"), p))
    entries = {path: every[path] for path in paths}
    files = ProjectFiles(entries, lambda path: file_text(sources, entries[path]) or "")
    own = {p: e for p, e in entries.items() if e.role in (Role.SOURCE, Role.CONFIG) and not _ASIDE.search(p)}
    code = {path: e for path, e in own.items() if e.role is Role.SOURCE and e.language not in _MARKUP}
    manifests = [path for path in own if path.count("/") <= 2 and is_manifest(posixpath.basename(path))]
    functions = sources.get(Links).symbols_of_kinds(checkout.id, ("function", "method"), "main")
    guides = [path for path in paths if _GUIDES.fullmatch(path)][:4]
    languages = Counter(entry.language for entry in code.values())
    overview = Overview(
        name=checkout.name,
        about=_about(files, guides),
        languages=[name for name, count in languages.most_common(4) if 20 * count >= len(code)],
        commands=[each for each in _commands(files, manifests) if not excluded.is_named_in(each.command)],
        entry_points=entry_points(files, code, manifests, functions, checkout.name),
        features=_features(sources, checkout.id, code),
        guides=guides,
        unread=[p for p in manifests if p.endswith((".json", ".toml")) and not table_in(files, p)],
    )
    overview.text = _fitted(list(_lines(overview, len(entries))), budget)
    overview.tokens = count_tokens(overview.text)
    return overview


def _about(files: ProjectFiles, guides: list[str]) -> str:
    """A manifest's description, or else the paragraph of the README that says what the project is."""
    places = (("pyproject.toml", "project"), ("package.json",), ("Cargo.toml", "package"), ("composer.json",))
    texts = [table_in(files, *place).get("description") for place in places]
    readme = next((files.read(path) for path in guides if path.lower().startswith("readme")), "")
    paragraphs = re.split(r"\n\n+|\n(?=#)", readme[:20_000])
    sections = [at for at, each in enumerate(paragraphs) if at and each.startswith("##")]
    defining = [each for each in paragraphs[:20] if re.search(r"^.{1,60}(?: is an? |是一)", each, re.M)]
    for paragraph in (*defining, *paragraphs[: min(sections, default=None)]):
        lines = [
            line for line in paragraph.split("\n") if not re.match(r"\s*(?:[#<|!>=`:-]|\[!|\.\. )| {4}", line)
        ]
        prose = re.sub(r"\]\([^()]{0,500}\)|[\[*`]", "", " ".join(lines))
        texts += [prose] * (
            len(prose.encode()) > 40 and " | " not in prose and not paragraph.startswith("```")
        )
    text = " ".join(next((each for each in texts if isinstance(each, str) and each.strip()), "").split())
    return text[:_LONGEST_ABOUT] + "…" * (len(text) > _LONGEST_ABOUT)


def _commands(files: ProjectFiles, manifests: list[str]) -> Iterator[Command]:
    offered = [
        command
        for path in manifests
        if (name := posixpath.basename(path)) not in BUILDS_ITS_MODULES
        or len(list(files.holders(posixpath.dirname(path), name))) == 1
        for command in commands_of(path, files)
    ]
    # Compose may start only the services that a program needs.
    offered.sort(key=lambda each: each.command.startswith("docker"))
    checked = list(pipeline_commands(files))
    for purpose in PURPOSES:
        seen: set[tuple[str, str]] = set()
        for commands, most in ((offered, _MOST_COMMANDS), (checked, _MOST_FROM_CI)):
            enough = len(seen) + most
            for each in commands:
                if each.purpose == purpose and len(seen) < enough and (each.folder, each.command) not in seen:
                    seen.add((each.folder, each.command))
                    yield each


def _features(sources: Sources, checkout: str, code: Mapping[str, FileEntry]) -> list[Feature]:
    """An application's features, those with a handler first, or a library's parts; then by their size."""
    every, ranked = sources.get(Concepts).concept_map(checkout).concepts.values(), []
    is_application = sum(each.is_feature and any(map(_HANDLER.search, each.files)) for each in every) > 2
    for concept in every:
        paths = [path for path in concept.files if path in code]
        if paths and (concept.is_feature or concept.source == "human" or not is_application):
            handlers = [path for path in paths if concept.is_feature and _HANDLER.search(path)]
            chief = max(handlers or paths, key=lambda path: (code[path].size, path))
            is_minor = not handlers if is_application else is_plain(concept.name.rpartition(" ")[2])
            rank = is_minor and concept.name != "app", -sum(code[path].size for path in paths), concept.id
            ranked.append((rank, Feature(concept.name, len(concept.files), chief)))
    return [feature for _, feature in sorted(ranked)[:_MOST_FEATURES]]


def _lines(overview: Overview, files: int) -> Iterator[tuple[int, str, str]]:
    """Each with its heading, and how soon it is dropped from a small budget."""
    languages = f"; {', '.join(overview.languages)}" * bool(overview.languages)
    yield 0, "", f"{overview.name} ({files:,} files{languages})"
    yield from [(2, "", overview.about)] * bool(overview.about)
    seen = Counter[str]()
    for each in overview.commands:
        rank = 1 + 2 * seen[each.purpose] + 3 * (each.purpose == "lint")
        yield rank, "Commands:", f"{each.purpose}: {in_folder(each.folder, each.command)}  # {each.source}"
        seen[each.purpose] += 1
    for path in overview.unread[:_MOST_COMMANDS]:
        yield 2, "Commands:", f"{path} is empty or malformed, so its commands are missing."
    if lacking := [each for each in ("build", "test", "run") if each not in seen]:
        yield 4, "Commands:", f"Found no command to {' or '.join(lacking)} it."
    for number, entry in enumerate(overview.entry_points):
        yield 1 + number, "Entry points:", f"{entry.path}:{entry.line} {entry.why}"
    for number, feature in enumerate(overview.features):
        count = f" ({feature.files:,} files)" * (feature.files > 1)
        yield 2 + number // 2, "Main features:", f"{feature.name}{count}: {feature.path}"
    yield from [(3, "", f"Read: {', '.join(overview.guides)}")] * bool(overview.guides)


def _fitted(lines: list[tuple[int, str, str]], budget: int) -> str:
    while True:
        shown, heading = [], ""
        for _, own, line in lines:
            # A name may hold a line end, which must not pass for a line of ours.
            shown += [own] * bool(own and own != heading) + ["  " * bool(own) + line.replace("\n", "\\n")]
            heading = own
        if count_tokens(text := "\n".join(shown)) <= budget:
            return text
        lines.remove(max(reversed(lines), key=lambda line: line[0]))
