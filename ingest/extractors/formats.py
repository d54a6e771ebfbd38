"""The table of languages and formats: how each is recognised, and what reads it."""

import re
from importlib import import_module

from lodemap.ingest.extractors import imports, manifests
from lodemap.ingest.extractors.code import CodeExtractor, ComponentExtractor
from lodemap.ingest.extractors.manifests import ManifestExtractor
from lodemap.ingest.extractors.protocol import Extraction, Extractor, Format, Reader, Source

_PYTHON = CodeExtractor("python", 1, read_import=imports.python, selves=("self", "cls"))
_R = CodeExtractor("r", 1)
_JULIA = CodeExtractor("julia", 1)
KERNELS = {"python": _PYTHON, "r": _R, "julia": _JULIA}
_JAVASCRIPT = CodeExtractor("javascript", 2, ("ecmascript", "javascript", "jsx"), imports.ecmascript)
_TYPESCRIPT = CodeExtractor("typescript", 2, ("ecmascript", "typescript"), imports.ecmascript)
_TSX = CodeExtractor("tsx", 2, ("ecmascript", "typescript", "jsx"), imports.ecmascript)
# The macros that mark a library's exports: `class SHOP_PUBLIC Cart {` and `SHOP_API int total();`.
_EXPORT_MACROS = (
    rb"(?m)(?:(?<=class )|(?<=struct ))[A-Z][A-Z0-9_]+(?= (?!final)\w+(?: final)?\s*[:{])"
    rb"|^[A-Z0-9_]+_(?:EXPORT|API)(?=\s)"
)
_CPP = CodeExtractor("cpp", 1, ("cpp", "c"), imports.include, noise=_EXPORT_MACROS)

CODE = (
    Format("python", ".py .pyi .pyw", _PYTHON),
    Format("javascript", ".js .jsx .mjs .cjs", _JAVASCRIPT),
    Format("typescript", ".ts .mts .cts", _TYPESCRIPT),
    Format("tsx", ".tsx", _TSX),
    Format("vue", ".vue", ComponentExtractor("vue", 1, _TYPESCRIPT, _TSX)),
    Format("svelte", ".svelte", ComponentExtractor("svelte", 1, _TYPESCRIPT, _TSX)),
    Format("go", ".go", CodeExtractor("go", 2, read_import=imports.go, selves=())),
    Format("rust", ".rs", CodeExtractor("rust", 2, read_import=imports.rust, selves=("self", "Self"))),
    Format("java", ".java", CodeExtractor("java", 1, read_import=imports.qualified)),
    Format("kotlin", ".kt .kts", CodeExtractor("kotlin", 1, read_import=imports.qualified)),
    Format("c", ".c", CodeExtractor("c", 1, read_import=imports.include, selves=(), noise=_EXPORT_MACROS)),
    # A header may be either language, and the grammar of C++ reads both.
    Format("c", ".h", _CPP),
    Format("cpp", ".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .inl .tpp", _CPP),
    Format("csharp", ".cs", CodeExtractor("csharp", 1, read_import=imports.csharp, supers=("base",))),
    Format(
        "ruby",
        ".rb .rake .gemspec .ru rakefile gemfile",
        CodeExtractor("ruby", 2, read_import=imports.ruby, selves=("self",)),
    ),
    Format(
        "php",
        ".php .phtml",
        CodeExtractor(
            "php", 1, read_import=imports.php, selves=("$this", "self", "static"), supers=("parent",)
        ),
    ),
    Format("swift", ".swift", CodeExtractor("swift", 1)),
    Format("scala", ".scala .sc", CodeExtractor("scala", 1)),
    Format("dart", ".dart", CodeExtractor("dart", 1)),
    Format("lua", ".lua", CodeExtractor("lua", 1)),
    Format("r", ".r", _R),
    Format("julia", ".jl", _JULIA),
    Format("elixir", ".ex .exs", CodeExtractor("elixir", 1)),
    Format("shell", ".sh .bash .zsh", CodeExtractor("bash", 1)),
    Format("css", ".css .scss .sass .less"),
    Format("gettext", ".po .pot"),
    Format("protobuf", ".proto"),
    Format("graphql", ".graphql .gql"),
    Format("cmake", ".cmake cmakelists.txt"),
)


def _reader(version: str, function: str) -> Reader:
    """Its module, and the patterns in it, are loaded only when its format is met."""
    module, _, name = function.partition(".")

    def read(source: Source) -> Extraction:
        extraction: Extraction = getattr(import_module(f"{__package__}.{module}"), name)(source)
        return extraction

    return Reader(version, read)


_PROSE = "links, includes, paths and symbols mentioned"
_NAMED = "files and entry points"
_FORMULAS = "formulas between columns, sheets and workbooks"
_JSON = _reader("json/2", "configuration.json_settings")
_TABLES = _reader("toml/1", "configuration.table_settings")
_RESTRUCTURED = _reader("rst/1", "markup.restructured")


def _manifest(language: str, names: str, manifest: ManifestExtractor) -> Format:
    return Format(language, names, manifest, "key" if manifest.syntax else "", f"{_NAMED}, packages")


def _streamed(
    language: str,
    names: str,
    extractor: Extractor,
    parts: str,
    edges: str = "",
    needs: str = "",
    extra: str = "",
) -> Format:
    extra = f"lodemap[{extra}]" if extra else ""
    return Format(language, names, extractor, parts, edges, True, tuple(needs.split()), extra)


def _array(language: str, names: str, extractor: Extractor, needs: str) -> Format:
    return _streamed(language, names, extractor, "dataset column", "", needs, "science")


KINDS = {
    "Documents": (
        Format(
            "markdown",
            ".md .markdown .mdx",
            _reader("markdown/1", "markup.markdown"),
            "section",
            f"wikilinks, {_PROSE}",
        ),
        Format("rst", ".rst", _RESTRUCTURED, "section", _PROSE),
        Format("asciidoc", ".adoc .asciidoc", _reader("asciidoc/1", "markup.asciidoc"), "section", _PROSE),
        Format("html", ".html .htm", _reader("html/1", "markup.hypertext"), "section", _PROSE),
        Format("latex", ".tex", _reader("latex/1", "markup.latex"), "section", _PROSE),
        Format("text", ".txt .text readme", _RESTRUCTURED, "section", _PROSE),
        _streamed(
            "pdf",
            ".pdf",
            _reader("pdf/1", "office.pdf"),
            "page section",
            "paths mentioned",
            "pypdfium2",
            "pdf",
        ),
        _streamed(
            "word", ".docx .docm", _reader("docx/1", "office.word"), "section", "links, paths mentioned"
        ),
        _streamed(
            "slides", ".pptx .pptm", _reader("pptx/1", "office.slides"), "slide", "links, paths mentioned"
        ),
    ),
    "Configuration": (
        Format("json", ".json .jsonc .json5 .geojson", _JSON, "key", _NAMED),
        Format("yaml", ".yaml .yml", _reader("yaml/2", "configuration.yaml_settings"), "key", _NAMED),
        Format("toml", ".toml", _TABLES, "key", _NAMED),
        Format("ini", ".ini .cfg .properties", _TABLES, "key", _NAMED),
        Format("xml", ".xml .xsd .csproj", _reader("xml/2", "configuration.xml_settings"), "key", _NAMED),
        Format(
            "dockerfile",
            ".dockerfile dockerfile containerfile",
            _reader("dockerfile/1", "configuration.dockerfile"),
            "stage",
            _NAMED,
        ),
        Format(
            "make",
            ".mk makefile gnumakefile",
            _reader("make/1", "configuration.makefile"),
            "target key",
            _NAMED,
        ),
        Format(
            "text",
            "requirements.txt",
            _reader("requirements/1", "configuration.requirements"),
            "",
            "files, packages",
        ),
        _manifest(
            "json", "tsconfig.json jsconfig.json", ManifestExtractor("tsconfig", 1, manifests.tsconfig, _JSON)
        ),
        _manifest(
            "json", "package.json", ManifestExtractor("package.json", 2, manifests.package_json, _JSON)
        ),
        _manifest("gomod", "go.mod", ManifestExtractor("go.mod", 2, manifests.go_mod)),
        _manifest("toml", "cargo.toml", ManifestExtractor("cargo.toml", 2, manifests.cargo_toml, _TABLES)),
        _manifest(
            "toml",
            "pyproject.toml",
            ManifestExtractor("pyproject.toml", 2, manifests.pyproject_toml, _TABLES),
        ),
    ),
    "Tables": (
        _streamed("csv", ".csv .tsv", _reader("csv/1", "tabular.separated_values"), "column"),
        _streamed("jsonl", ".jsonl .ndjson", _reader("jsonl/1", "tabular.json_lines"), "column"),
        _streamed(
            "excel",
            ".xlsx .xlsm .xls",
            _reader("excel/1", "spreadsheets.excel"),
            "sheet column range",
            _FORMULAS,
        ),
        _streamed(
            "ods", ".ods", _reader("ods/1", "spreadsheets.open_document"), "sheet column range", _FORMULAS
        ),
    ),
    "Notebooks": (
        _streamed(
            "notebook",
            ".ipynb",
            _reader(
                "+".join(["notebook/2", *(code.version for code in KERNELS.values())]), "notebooks.notebook"
            ),
            "cell symbol",
            "imports, calls, files and tables read and written",
        ),
    ),
    "Databases": (
        Format(
            "sql",
            ".sql .ddl",
            _reader("sql/2", "sql.script"),
            "table view column",
            "foreign keys, tables read and written",
        ),
        _streamed(
            "sqlite",
            ".sqlite .sqlite3 .db .db3",
            _reader("sqlite/1", "sqlite.schema"),
            "table view column",
            "foreign keys, views",
        ),
    ),
    "Scientific data": (
        _streamed(
            "parquet",
            ".parquet .pq",
            _reader("arrow/1", "scientific.columnar"),
            "column",
            "",
            "pyarrow",
            "arrow",
        ),
        _streamed(
            "arrow",
            ".arrow .feather",
            _reader("arrow/1", "scientific.columnar"),
            "column",
            "",
            "pyarrow",
            "arrow",
        ),
        _streamed("numpy", ".npy .npz", _reader("numpy/1", "scientific.numpy_arrays"), "dataset column"),
        _array("hdf5", ".h5 .hdf5 .he5", _reader("hdf5/1", "scientific.hdf5"), "h5py"),
        _array("netcdf", ".nc .nc4", _reader("netcdf/1", "scientific.netcdf"), "h5py scipy"),
        _array("matlab", ".mat", _reader("matlab/1", "scientific.matlab"), "h5py scipy"),
        _array("fits", ".fits .fts", _reader("fits/1", "scientific.fits"), "astropy"),
        Format("zarr", "zarr.json .zarray .zattrs", _reader("zarr/1", "scientific.zarr"), "dataset"),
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
