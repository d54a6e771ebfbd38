"""Extractors for manifests, which say where a project's modules are."""

import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct, structs

from lodemap.domain.facts import EVERYTHING, REFERS, FileFacts, Pointer
from lodemap.ingest.extractors.protocol import Extraction, Extractor, Source

ManifestSettings = Iterator[tuple[str, Any]]

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_JSON_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_NEEDS = "\0needs"
"""Not a setting: the packages that a manifest depends on, which become pointers."""


class ManifestExtractor(Struct, frozen=True):
    read: Callable[[str], ManifestSettings]
    """Gives each setting's name and its value, in which only the strings count."""
    revision: int
    syntax: Extractor | None = None
    """What reads the keys of any file in its syntax."""

    @property
    def version(self) -> str:
        return f"{self.read.__name__}/{self.revision}" + (f"+{self.syntax.version}" if self.syntax else "")

    def extract(self, source: Source) -> Extraction:
        facts = self.syntax.extract(source).facts if self.syntax else FileFacts()
        settings: dict[str, tuple[str, ...]] = {}
        try:
            for key, value in self.read(source.text.removeprefix("\ufeff")):
                if strings := tuple(_strings(value)):
                    settings[_storable(key)] = settings.get(key, ()) + strings
        except (ValueError, RecursionError) as error:
            return Extraction(facts, f"its settings were not read: {error}")
        needs = (Pointer(-1, REFERS, "", "package", name) for name in settings.pop(_NEEDS, ()))
        return Extraction(structs.replace(facts, settings=settings, pointers=(*facts.pointers, *needs)))


def tsconfig(text: str) -> ManifestSettings:
    document = _json(text)
    options = _table(document, "compilerOptions")
    yield from ((key, document.get(key)) for key in ("extends", "references", "files", "include", "exclude"))
    yield from ((key, options.get(key)) for key in ("baseUrl", "rootDirs", "customConditions"))
    for pattern, targets in _table(options, "paths").items():
        yield f"paths:{pattern}", targets


def package_json(text: str) -> ManifestSettings:
    document = _json(text)
    yield "name", document.get("name")
    for section in ("dependencies", "devDependencies", "peerDependencies"):
        yield _NEEDS, list(_table(document, section))
        yield from ((f"needs:{name}", wanted) for name, wanted in _table(document, section).items())
    yield "workspaces", _table(document, "workspaces").get("packages") or document.get("workspaces")
    yield "main", [document.get(key) for key in ("source", "svelte", "module", "main", "types")]
    subpaths = {key: value for key, value in _table(document, "exports").items() if key.startswith(".")}
    for subpath, targets in (subpaths or {".": document.get("exports")}).items():
        yield f"exports:{subpath}", list(_with_conditions(targets))
    for pattern, targets in _table(document, "imports").items():
        yield f"imports:{pattern}", list(_with_conditions(targets))


def workspace_packages(text: str) -> ManifestSettings:
    """`pnpm-workspace.yaml`, and `lerna.json`, which is YAML too."""
    import yaml

    try:
        yield "workspaces", _table(yaml.load(text, yaml.BaseLoader)).get("packages")
    except yaml.YAMLError as error:
        raise ValueError(str(error).partition("\n")[0]) from error


def msbuild(text: str) -> ManifestSettings:
    from lxml import etree

    parser = etree.XMLParser(recover=True, resolve_entities=False, encoding="utf-8")
    root = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    for using in root.iter("{*}Using") if root is not None else ():
        yield f"using:{using.get('Alias') or EVERYTHING}", using.get("Include", "").replace(";", " ").split()


def pytest_ini(text: str) -> ManifestSettings:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error).partition("\n")[0]) from error
    for section in ("pytest", "tool:pytest"):
        yield "roots", shlex.split(parser.get(section, "pythonpath", fallback="") or "")


def go_mod(text: str) -> ManifestSettings:
    text = re.sub(r"//.*", "", text).replace('"', "")
    yield "module", re.findall(r"^[ \t]*module[ \t]+(\S+)", text, re.MULTILINE)
    yield _NEEDS, re.findall(r"^[ \t]*(?:require[ \t]+)?(\S+)[ \t]+v\d\S*[ \t]*$", text, re.MULTILINE)
    replacement = r"^[ \t]*(?:replace[ \t]+)?(\S+)(?:[ \t]+v\S+)?[ \t]+=>[ \t]+(\.\S*)"
    for module, folder in re.findall(replacement, text, re.MULTILINE):
        yield f"replace:{module}", folder


def cargo_toml(text: str) -> ManifestSettings:
    document = tomllib.loads(text)
    yield "name", _table(document, "package").get("name")
    yield "library", _table(document, "lib").get("name")
    yield "library_path", _table(document, "lib").get("path")
    for section in (("dependencies",), ("dev-dependencies",), ("workspace", "dependencies")):
        for name, dependency in _table(document, *section).items():
            yield _NEEDS, _table(dependency).get("package", name)
            yield f"path:{name.replace('-', '_')}", _table(dependency).get("path")


def pyproject_toml(text: str) -> ManifestSettings:
    document = tomllib.loads(text)
    tool, project = _table(document, "tool"), _table(document, "project")
    yield "name", project.get("name") or _table(tool, "poetry").get("name")
    wanted = _strings([project.get("dependencies"), project.get("optional-dependencies")])
    yield _NEEDS, [found[1] for each in wanted if (found := _REQUIREMENT.match(each))]
    yield _NEEDS, list(_table(tool, "poetry", "dependencies"))
    for package, folder in _table(tool, "setuptools", "package-dir").items():
        yield f"package:{package}" if package else "roots", folder
    yield "roots", _table(tool, "setuptools", "packages", "find").get("where")
    for options in (
        _table(tool, "pytest", "ini_options"),
        _table(tool, "pytest"),
        _table(document, "pytest"),
    ):
        folders = options.get("pythonpath")
        yield "roots", shlex.split(folders) if isinstance(folders, str) else folders
    yield "roots", _table(tool, "uv", "build-backend").get("module-root")
    yield "roots", _table(tool, "maturin").get("python-source")
    yield "roots", _table(tool, "pdm", "build").get("package-dir")
    if isinstance(packages := _table(tool, "poetry").get("packages"), list):
        yield "roots", [_table(package).get("from") for package in packages]


def pubspec_yaml(text: str) -> ManifestSettings:
    yield "package", re.findall(r"""(?m)^name:[ \t]*["']?(\w+)""", text)


def package_swift(text: str) -> ManifestSettings:
    """The manifest is a program, so only the folders that it spells out are known."""
    for target in re.split(r"\.(?:target|\w+Target|macro)\s*\((?=\s*name:\s*\"[^\"]+\"\s*,)", text)[1:]:
        if folder := re.search(r'\bpath:\s*"([^"]*)"', target):
            yield "target:" + target.split('"')[1], folder[1]


def plain_json(text: str) -> str:
    """JSON as editors allow it, without its comments and trailing commas."""
    if re.search(r"(?<!:)//|/\*|,\s*[\]}]", text):
        for extra in (_JSON_COMMENT, _TRAILING_COMMA):
            text = extra.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def _json(text: str) -> dict[str, Any]:
    return _table(json.loads(plain_json(text).strip() or "{}"))


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield _storable(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _with_conditions(target: Any, conditions: str = "") -> Iterator[str]:
    """Each path of an export, after the conditions that lead to it, with tabs between."""
    if isinstance(target, dict):
        for condition, inner in target.items():
            yield from _with_conditions(inner, f"{conditions}{condition}\t")
    else:
        yield from (conditions + path for path in _strings(target))


def _storable(text: str) -> str:
    # JSON can spell half of a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="replace").decode()
