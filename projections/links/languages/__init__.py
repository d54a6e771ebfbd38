"""Each family of languages' own module rules."""

from lodemap.projections.links.languages.c import C
from lodemap.projections.links.languages.csharp import CSharp
from lodemap.projections.links.languages.dart import Dart
from lodemap.projections.links.languages.ecmascript import EcmaScript
from lodemap.projections.links.languages.elixir import Elixir
from lodemap.projections.links.languages.go import Go
from lodemap.projections.links.languages.lua import Lua
from lodemap.projections.links.languages.namespaces import Jvm, Php, Ruby
from lodemap.projections.links.languages.python import Python
from lodemap.projections.links.languages.razor import Razor
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.languages.rust import Rust
from lodemap.projections.links.languages.scala import Scala
from lodemap.projections.links.languages.swift import Swift

_FAMILIES = (Python, EcmaScript, Go, Rust, Jvm, CSharp, Php, Ruby, C, Swift, Dart, Lua, Elixir)
_BY_NAME = {name: family for family in _FAMILIES for name in (*family.LANGUAGES, family.MANIFEST) if name}
_BY_NAME.update(notebook=Python, scala=Scala, razor=Razor)


def family_of(path: str, language: str) -> type[Rules]:
    """A language without rules of its own has links only within each file."""
    name = path.rpartition("/")[2]
    return (
        _BY_NAME.get(language)
        or ("." in name and (_BY_NAME.get(name) or _BY_NAME.get(name[name.rfind(".") :])))
        or Rules
    )
