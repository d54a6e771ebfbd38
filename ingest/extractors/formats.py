"""The table of languages and formats: how each is recognised, and what reads it."""

import re
from collections.abc import Callable
from importlib import import_module

from lodemap.domain.facts import FileFacts
from lodemap.ingest.extractors import imports, manifests
from lodemap.ingest.extractors.code import CodeExtractor
from lodemap.ingest.extractors.components import ComponentExtractor
from lodemap.ingest.extractors.expressions import Dialect
from lodemap.ingest.extractors.manifests import ManifestExtractor, ManifestSettings
from lodemap.ingest.extractors.protocol import Extraction, Format, Reader
from lodemap.ingest.extractors.razor import RazorExtractor

_DYNAMIC = Dialect(hoisted=True, member_values=True)
_OVERLOADED = Dialect(overloads=True)
_PYTHON = CodeExtractor("python", 1, read_import=imports.python, selves=("self", "cls"), dialect=_DYNAMIC)
_R = CodeExtractor("r", 1)
_JULIA = CodeExtractor("julia", 1)
KERNELS = {"python": _PYTHON, "r": _R, "julia": _JULIA}
_JAVASCRIPT = CodeExtractor(
    "javascript", 2, ("ecmascript", "javascript", "jsx"), imports.ecmascript, dialect=_DYNAMIC
)
_TYPESCRIPT = CodeExtractor(
    "typescript", 2, ("ecmascript", "typescript"), imports.ecmascript, dialect=_DYNAMIC
)
_TSX = CodeExtractor("tsx", 2, ("ecmascript", "typescript", "jsx"), imports.ecmascript, dialect=_DYNAMIC)
# The macros that mark a library's exports: `class SHOP_PUBLIC Cart {` and `SHOP_API int total();`.
_EXPORT_MACROS = (
    rb"(?m)(?:(?<=class )|(?<=struct ))[A-Z][A-Z0-9_]+(?= (?!final)\w+(?: final)?\s*[:{])"
    rb"|^[A-Z0-9_]+_(?:EXPORT|API)(?=\s)"
)
_CPP = CodeExtractor("cpp", 1, ("cpp", "c"), imports.include, noise=_EXPORT_MACROS)
_CUDA_WORDS = (
    rb"|\b__(?:global|device|host|shared|constant|managed|forceinline|restrict)__\b|<<<[^\n]{1,200}?>>>"
)
_CUDA = CodeExtractor("cpp", 1, ("cpp", "c"), imports.include, noise=_EXPORT_MACROS + _CUDA_WORDS)
_MEMBERS = Dialect(member_values=True)
_SWIFT = CodeExtractor("swift", 3, (), imports.swift, ("self", "Self"), noise=rb"\bany(?= [A-Z])")
_RUBY = CodeExtractor("ruby", 3, read_import=imports.ruby, selves=("self",))
_PHP = CodeExtractor("php", 2, (), imports.php, selves=("$this", "self", "static"), supers=("parent",))
_CSHARP = CodeExtractor(
    "csharp",
    1,
    read_import=imports.csharp,
    supers=("base",),
    dialect=Dialect(overloads=True, member_values=True),
)
_RUBY_NAMES = (
    ".rb .rake .gemspec .ru .builder .jbuilder .podspec .prawn .rabl .rbi .rbw .ruby .thor rakefile gemfile"
    " appraisals berksfile brewfile capfile dangerfile fastfile guardfile podfile thorfile vagrantfile"
)
_TEMPLATE_NAMES = (
    ".jinja .jinja2 .j2 .twig .erb .haml .slim .ejs .pug .hbs .handlebars .njk .tmpl .gohtml .tpl .jsp .ftl"
    " .ftlh .vm .mustache .liquid"
)
_UNPARSED = Reader("unparsed/1", lambda _: Extraction(FileFacts()))
"""For files of which only the conventions in `wiring/` are read."""

CODE = (
    Format("python", ".py .pyi .pyw .py3 .pyde .pyt .tac .wsgi sconstruct sconscript wscript", _PYTHON),
    Format("javascript", ".js .jsx .mjs .cjs .es6 .jsm .njs .sjs .ssjs .xsjs .jake jakefile", _JAVASCRIPT),
    Format("typescript", ".ts .mts .cts", _TYPESCRIPT),
    Format("tsx", ".tsx", _TSX),
    Format("vue", ".vue", ComponentExtractor("vue", 2, _TYPESCRIPT, _TSX)),
    Format("svelte", ".svelte", ComponentExtractor("svelte", 2, _TYPESCRIPT, _TSX)),
    Format("astro", ".astro", ComponentExtractor("astro", 1, _TSX, _TSX)),
    Format(
        "go",
        ".go",
        CodeExtractor("go", 2, read_import=imports.go, selves=(), dialect=Dialect(member_values=True)),
    ),
    Format(
        "rust",
        ".rs",
        CodeExtractor(
            "rust", 2, read_import=imports.rust, selves=("self", "Self"), dialect=Dialect(tries=True)
        ),
    ),
    Format(
        "java",
        ".java .jav .jsh",
        CodeExtractor("java", 1, read_import=imports.qualified, dialect=_OVERLOADED),
    ),
    Format(
        "kotlin",
        ".kt .kts .ktm",
        CodeExtractor("kotlin", 1, dialect=Dialect(overloads=True, member_values=True)),
    ),
    Format("c", ".c", CodeExtractor("c", 1, read_import=imports.include, selves=(), noise=_EXPORT_MACROS)),
    # A header may be either language, and the grammar of C++ reads both.
    Format("c", ".h", _CPP),
    Format("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .inl .tpp .tcc .txx .cppm .ixx .ino", _CPP),
    Format("cpp", ".cu .cuh", _CUDA),
    Format("csharp", ".cs .csx .linq", _CSHARP),
    Format("razor", ".razor .cshtml", RazorExtractor(_CSHARP)),
    Format("ruby", _RUBY_NAMES, _RUBY),
    Format("php", ".php .phtml .php3 .php4 .php5 .phps .phpt .ctp .module", _PHP),
    Format("swift", ".swift", _SWIFT),
    Format("swift", "package.swift", ManifestExtractor(manifests.package_swift, 1, _SWIFT)),
    Format("scala", ".scala .sc .sbt", CodeExtractor("scala", 2, (), imports.scala, dialect=_MEMBERS)),
    Format("dart", ".dart", CodeExtractor("dart", 5, (), imports.dart, noise=rb"(?m)^library;")),
    Format("lua", ".lua .nse .rockspec .wlua", CodeExtractor("lua", 5, (), imports.lua, ("self",), ())),
    Format("r", ".r", _R),
    Format("julia", ".jl", _JULIA),
    Format("elixir", ".ex .exs", CodeExtractor("elixir", 2, (), imports.elixir, ("__MODULE__",), ())),
    Format("shell", ".sh .bash .zsh .ksh .bats .command .sbatch .slurm pkgbuild", CodeExtractor("bash", 1)),
    Format("css", ".css .scss .sass .less"),
    Format("gettext", ".po .pot"),
    Format("protobuf", ".proto", CodeExtractor("proto", 1, selves=(), supers=())),
    Format("graphql", ".graphql .graphqls .gql", CodeExtractor("graphql", 1, selves=(), supers=())),
    Format("prisma", ".prisma", CodeExtractor("prisma", 1, selves=(), supers=())),
    Format("template", _TEMPLATE_NAMES, _UNPARSED),
    Format("cmake", ".cmake cmakelists.txt"),
)

INTERPRETERS = {
    ".py": "python py pypy uv",
    ".js": "node nodejs qjs gjs zx",
    ".ts": "bun deno ts-node tsx",
    ".rb": "ruby jruby rake",
    ".sh": "sh bash zsh ash dash ksh mksh bats",
    ".php": "php",
    ".lua": "lua luajit",
    ".r": "rscript",
    ".jl": "julia",
    ".exs": "elixir",
    ".scala": "scala scala-cli",
    ".dart": "dart",
    ".swift": "swift",
    ".rs": "rust-script",
    ".kts": "kotlin",
    ".java": "java",
}
"""By a suffix of the language, the programs that a script's `#!` line may name."""

_NAMED = "files and entry points"
_FORMULAS = "formulas between columns, sheets and workbooks"
_CODE_EDGES = "imports, calls, files and tables read and written"
_SCHEMA = "table view column"
_EXTRAS = {"pypdfium2": "pdf", "pyarrow": "arrow", "h5py": "science", "astropy": "science"}


def _reader(version: str) -> Reader:
    """From `module.function/revision`. The module is imported only when its format is met."""
    module, function = version.partition("/")[0].split(".")
    return Reader(version, lambda source: getattr(import_module(f"{__package__}.{module}"), function)(source))


def _prose(language: str, names: str, reader: str, more: str = "") -> Format:
    edges = f"{more}links, includes, paths and symbols mentioned"
    return Format(language, names, _reader(f"markup.{reader}"), "section", edges)


def _settings(language: str, names: str, reader: str, parts: str = "key", edges: str = _NAMED) -> Format:
    return Format(language, names, _reader(f"configuration.{reader}"), parts, edges)


def _manifest(names: str, read: Callable[[str], ManifestSettings], syntax: Format) -> Format:
    extractor = ManifestExtractor(read, 3, syntax.extractor)
    return Format(syntax.language, names, extractor, syntax.parts, f"{_NAMED}, packages")


def _binary(language: str, names: str, reader: str, parts: str, edges: str = "", needs: str = "") -> Format:
    modules = tuple(needs.split())
    extra = f"lodemap[{_EXTRAS[modules[0]]}]" if modules else ""
    return Format(language, names, _reader(reader), parts, edges, True, modules, extra)


_JSON = _settings("json", ".json .jsonc .json5 .geojson", "json_settings/5")
_YAML = _settings("yaml", ".yaml .yml", "yaml_settings/5")
_INI = _settings("ini", ".ini .cfg .properties", "ini_settings/2")
_XML = _settings("xml", ".xml .xsd", "xml_settings/5")
_TOML = _settings("toml", ".toml", "toml_settings/3")
_NOTEBOOK = "+".join(["notebooks.notebook/3", *(code.version for code in KERNELS.values())])

KINDS = {
    "Documents": (
        _prose("markdown", ".md .markdown .mdx", "markdown/2", "wikilinks, "),
        _prose("rst", ".rst", "restructured_text/1"),
        _prose("asciidoc", ".adoc .asciidoc", "asciidoc/1"),
        _prose("html", ".html .htm", "html/2"),
        _prose("latex", ".tex", "latex/1"),
        _prose("text", ".txt .text readme", "restructured_text/1"),
        _binary("pdf", ".pdf", "office.pdf/1", "page section", "paths mentioned", "pypdfium2"),
        _binary("word", ".docx .docm", "office.word/2", "section", "links, paths mentioned"),
        _binary("slides", ".pptx .pptm", "office.slides/2", "slide", "links, paths mentioned"),
    ),
    "Configuration": (
        _JSON,
        _YAML,
        _TOML,
        _INI,
        _XML,
        _settings("dockerfile", ".dockerfile dockerfile containerfile", "dockerfile/1", "stage"),
        _settings("make", ".mk makefile gnumakefile", "makefile/1", "target key"),
        _settings("text", "requirements.txt", "requirements/1", "", "files, packages"),
        _manifest("tsconfig.json jsconfig.json", manifests.tsconfig, _JSON),
        _manifest("package.json", manifests.package_json, _JSON),
        _manifest("go.mod", manifests.go_mod, Format("gomod", "")),
        _manifest("cargo.toml", manifests.cargo_toml, _TOML),
        _manifest("pyproject.toml pytest.toml", manifests.pyproject_toml, _TOML),
        _manifest("pytest.ini .pytest.ini tox.ini setup.cfg", manifests.pytest_ini, _INI),
        _manifest("pnpm-workspace.yaml", manifests.workspace_packages, _YAML),
        _manifest("lerna.json", manifests.workspace_packages, _JSON),
        _manifest(".csproj directory.build.props directory.build.targets", manifests.msbuild, _XML),
        _manifest("pubspec.yaml", manifests.pubspec_yaml, _YAML),
    ),
    "Tables": (
        _binary("csv", ".csv .tsv", "tabular.separated_values/1", "column"),
        _binary("jsonl", ".jsonl .ndjson", "tabular.json_lines/1", "column"),
        _binary("excel", ".xlsx .xlsm .xls", "spreadsheets.excel/3", "sheet column range", _FORMULAS),
        _binary("ods", ".ods", "spreadsheets.open_document/2", "sheet column range", _FORMULAS),
    ),
    "Notebooks": (_binary("notebook", ".ipynb", _NOTEBOOK, "cell symbol", _CODE_EDGES),),
    "Databases": (
        Format(
            "sql",
            ".sql .ddl .mysql .pgsql .plsql",
            _reader("sql.script/6"),
            f"{_SCHEMA} routine",
            "foreign keys, tables read and written, routines called",
        ),
        _binary("sqlite", ".sqlite .sqlite3 .db .db3", "sqlite.schema/2", _SCHEMA, "foreign keys, views"),
    ),
    "Scientific data": (
        _binary("parquet", ".parquet .pq", "scientific.columnar/1", "column", needs="pyarrow"),
        _binary("arrow", ".arrow .feather", "scientific.columnar/1", "column", needs="pyarrow"),
        _binary("numpy", ".npy .npz", "scientific.numpy_arrays/1", "dataset column"),
        _binary("hdf5", ".h5 .hdf5 .he5", "scientific.hdf5/1", "dataset column", needs="h5py"),
        _binary("netcdf", ".nc .nc4", "scientific.netcdf/1", "dataset column", needs="h5py scipy"),
        _binary("matlab", ".mat", "scientific.matlab/1", "dataset column", needs="h5py scipy"),
        _binary("fits", ".fits .fts", "scientific.fits/1", "dataset column", needs="astropy"),
        Format("zarr", "zarr.json .zarray .zattrs", _reader("scientific.zarr/1"), "dataset"),
    ),
}

FORMATS = (*CODE, *(each for formats in KINDS.values() for each in formats))

_NAME_VARIANT = re.compile(
    r"(?P<tsconfig>(?>.*?tsconfig).*\.json)|(?P<requirements>(?:requirements|constraints)[\w.-]*\.(?:txt|in))"
    r"|(?P<dockerfile>dockerfile\.(?:dev|prod|test|local|build|ci|base|release)\w*)"
)
_CANONICAL = {"tsconfig": "tsconfig.json", "requirements": "requirements.txt", "dockerfile": "dockerfile"}


def canonical_name(path: str) -> str:
    """A file's name in lower case, or the one in the table if it is a variant such as `tsconfig.app.json`."""
    name = path.rpartition("/")[2].lower()
    varied = (
        _NAME_VARIANT.fullmatch(name) if "tsconfig" in name or name[:4] in ("requ", "cons", "dock") else None
    )
    return _CANONICAL[varied.lastgroup or ""] if varied else name
