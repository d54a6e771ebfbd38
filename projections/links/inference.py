"""Links that no rule of a language proves: a method known only by its name, and a test named for a file."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from lodemap.domain.facts import Declaration, Symbol
from lodemap.domain.files import FileEntry, Role
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import Interface
from lodemap.projections.links.places import Destination, folder_of, stem_of, upwards

# Methods of built-in types and standard libraries, in lower case and without underscores.
_COMMON_METHODS = """
    add addall addeventlistener all andthen any append appendchild apply asbytes aslist asmut aspath asref
    assertequal asslice asstr at begin bind build bytes call cancel catch charat clear clone close collect
    compare compareto compile concat contains containskey copy count create createelement data debug decode
    default delete deleteif done doublevalue dump dumps each eachkey eachvalue eachwithindex empty encode
    end endswith entries equals error every exec execute exists extend filetype fill filter finally find
    findall findindex first flatmap floatvalue flush fmt forceencoding foreach format from fromstr get
    getactualtypearguments getattribute getclass getenumerator gethashcode getkey getmessage getname gettype
    getvalue group has hash hashcode haskey hasnext hasownproperty includes index indexof info init insert
    into intobytes intoiter intvalue isa isassignablefrom isdigit isdir isempty isfile isnone isoformat
    isprimitive issome isvalid items iter iterator itermut join keys last lastindexof len length list load
    loadorstore loads lock log longvalue lower map maperr marshaljson match max merge min name new
    newinstance next off on open parse pop preventdefault print printf println push pushback put putall
    queryselector queryselectorall read readall readfrom readline readtext readtoend reduce reduceright
    remove removeall removeattribute removechild removeeventlistener replace replaceall reset resolve
    respondto reverse run search seek send servehttp set setattribute setdefault setreadtimeout setup
    setvalue shift size slice some sort split start startswith stop stoppropagation stream string strip sub
    substring sum teardown test then toa toarray todict toh tohash tojson tolist tolowercase toowned
    toreversed tos tosorted tostr tostring tosym touppercase tovec trim type unlock unmarshaljson unwrap
    unwrapor update upper value valueof values wait warn warning write writeall writeheader writeln
    writestring writetext writeto
"""
_COMMON = frozenset(_COMMON_METHODS.split())
_SEVERAL_WORDS = re.compile(r"[a-z0-9](?:[_-][a-zA-Z]|[A-Z])")
# Any library's classes have these, as `getName` or `isOpen`.
_ACCESSOR = re.compile(r"(?:[gGsS]et|[iI]s)[A-Z][a-z]+")
_TEST_AFFIX = re.compile(r"^tests?[_-]?|^Test(?=[A-Z])|[_-](?:unit)?(?:tests?|spec)$|(?:Tests?|Spec|IT)$")
_LAYOUT = frozenset({"test", "tests", "__tests__", "spec", "unit", "src", "main", "lib", "app"})
_MOST_METHODS = 3
_POPULAR = 8
_FIXTURES = """
    markdown rst asciidoc html latex text pdf word slides json jsonl yaml toml ini xml dockerfile make gomod
    csv excel ods sql sqlite parquet arrow numpy hdf5 netcdf matlab fits zarr
"""
_NOT_RUN = frozenset(_FIXTURES.split())


def offers(file: MappedFile, family: str, interface: Interface) -> Iterator[str]:
    for name, declarations in interface.declarations.items():
        entry = interface.entries.get(name)
        if (entry and entry.kind == "property") or is_property(declarations[0]):
            yield f"{family} property:{name.rpartition('.')[2]}"
    if file.role is Role.SOURCE:
        yield f"{family} file:{_plain(_subject(file.path))}"
    names = (
        name.rpartition(".")[2]
        for name, entry in interface.entries.items()
        if entry.kind and ("." in name or entry.kind == "function")
    )
    yield from (
        f"{family}.{name}" for name in names if file.role is not Role.TEST or not name.startswith("test")
    )


def methods_named(
    index: LinkIndex, family: str, path: str, name: str, related: Collection[str]
) -> list[Destination]:
    """What `anything.name()` calls: the only such method in related files, or a rare name's only one."""
    if not _is_telling(name):
        return []

    def having(paths: Iterable[str]) -> Iterator[str]:
        return (p for p in paths if index.role(p) is Role.SOURCE and index.entry(p, f".{name}").methods)

    # One more file with a popular name must not make all that call it resolve again.
    everywhere = index.offering_unnoted(key := f"{family}.{name}")
    if len(everywhere) > _POPULAR and not name.startswith("test"):
        index.watch(related, f".{name}")
    else:
        index.consult(key)
    files = (
        [path]
        if index.entry(path, f".{name}").methods
        else list(having(p for p in everywhere if p in related))
    )
    if not files and _SEVERAL_WORDS.search(name) and not _ACCESSOR.fullmatch(name):
        files = list(islice(having(everywhere), _MOST_METHODS + 1))
        if len(files) <= _MOST_METHODS:
            index.consult(key)
            files = _likeliest(files, [path, *related])
    methods = index.entry(files[0], f".{name}").methods if len(files) == 1 else ()
    return [
        Destination(files[0], method, certain=False) for method in methods if len(methods) <= _MOST_METHODS
    ]


def is_inline_tests(symbol: Symbol) -> bool:
    return symbol.kind == "module" and symbol.name in ("test", "tests")


def holds_tests(file: MappedFile | FileEntry) -> bool:
    """Python's runners go by a file's name; the rest of its test folders is fixtures."""
    return (
        file.role is Role.TEST
        and file.language not in _NOT_RUN
        and (file.language != "python" or bool(_TEST_AFFIX.search(stem_of(file.path))))
    )


def namesakes(index: LinkIndex, family: str, test: str, related: Collection[str]) -> list[str]:
    """The source files that a test is named for, where more than the name speaks for it."""
    subject = _TEST_AFFIX.sub("", _subject(test)) or _TEST_AFFIX.sub("", stem_of(folder_of(test)))
    files = index.offering(f"{family} file:{_plain(subject)}")
    return (
        [path for path in files if path in related]
        or [path for path in files if _topic(path) == _topic(test)]
        or (files if len(files) == 1 and _SEVERAL_WORDS.search(subject) else [])
    )


def named_for(symbol: str, paths: list[str]) -> list[str]:
    """Those of the files that are named for a symbol, or all if none is."""
    name = _plain(symbol.rpartition(".")[2])
    return [path for path in paths if _plain(stem_of(path)) == name] or paths


def _likeliest(files: list[str], known: list[str]) -> list[str]:
    """Of a few files, those that lie closest to any of the known ones."""
    if not 1 < len(files) <= _MOST_METHODS:
        return files
    folders = {above for path in known for above in upwards(folder_of(path))}
    depths = [sum(above in folders for above in upwards(folder_of(path))) for path in files]
    return [path for path, depth in zip(files, depths, strict=True) if depth == max(depths)]


@lru_cache(maxsize=20_000)
def is_common(name: str) -> bool:
    return _plain(name).rstrip("?!") in _COMMON


def is_property(declaration: Declaration) -> bool:
    return any(mark.endswith("property") for mark in declaration.marks)


def has_several_words(name: str) -> bool:
    return bool(_SEVERAL_WORDS.search(name))


def _is_telling(name: str) -> bool:
    return len(name) > 2 and not name.startswith("__") and not is_common(name)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _subject(path: str) -> str:
    stem = stem_of(path)
    return stem_of(folder_of(path)) if stem in ("__init__", "index", "mod") else stem


def _topic(path: str) -> list[str]:
    return [folder for folder in path.split("/")[:-1] if folder not in _LAYOUT]
