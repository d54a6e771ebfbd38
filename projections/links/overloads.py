"""Chooses among the overloads of a function by how well a call's arguments fit their parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from lodemap.domain.expressions import FUNCTION, GENERIC, LIST, OPTIONAL, RECEIVER, VARIADIC
from lodemap.domain.facts import Declaration
from lodemap.projections.links.places import Destination
from lodemap.projections.links.values import Value

_NO, PERHAPS, _CONVERTED, _DERIVED, _EXACT = 0.0, 1.0, 2.0, 3.0, 4.0
_NUMBERS = ("byte", "short", "char", "int", "long", "float", "double", "decimal")
"""Each widens to those after it."""
_SCALARS = frozenset({*_NUMBERS, "string", "boolean"})
_SYNONYMS = {"integer": "int", "character": "char", "bool": "boolean", "int32": "int", "int64": "long"}
_SUPERTYPES = {
    "string": "charsequence ienumerable readonlyspan",
    "class": "type annotatedelement",
    "stringbuilder": "appendable charsequence",
    "stringwriter": "writer textwriter appendable closeable",
    "stringreader": "reader textreader readable closeable",
    "arraylist": "list collection iterable",
    "hashmap": "map",
}
_TAKE_ANYTHING = frozenset({"object", "any", "serializable", "comparable"})


class Argument(NamedTuple):
    """An argument or a parameter, with what the choice needs to know of its type."""

    value: Value | None
    lineage: tuple[str, ...] = ()
    """The names of a project's type and of its bases, nearest first."""
    kind: str = ""


class Overload(NamedTuple):
    place: Destination
    index: int  # type: ignore[assignment]
    """Among the declarations of its name in its file."""
    has_siblings: bool
    declaration: Declaration
    parameters: list[Argument]


def best_overloads(overloads: Sequence[Overload], arguments: Sequence[Argument]) -> list[Overload]:
    """All that no other one fits better. Of those with equal parameters, the first: it overrides the rest."""
    fits: dict[tuple[str, ...], tuple[Overload, list[float]]] = {}
    for overload in overloads:
        scores = _scores(overload, arguments)
        if scores is not None and _NO not in scores:
            fits.setdefault(signature(overload.declaration), (overload, scores))
    return [
        overload
        for overload, scores in fits.values()
        if not any(other != scores and all(map(float.__ge__, other, scores)) for _, other in fits.values())
    ]


def signature(declaration: Declaration) -> tuple[str, ...]:
    """Its parameters' types as every file would spell them: no packages, and no type arguments."""
    return tuple(
        each.partition("<")[0].lstrip(OPTIONAL + RECEIVER).rpartition(".")[2]
        + VARIADIC * each.startswith(VARIADIC)
        for each in declaration.parameters or ()
    )


def _scores(overload: Overload, arguments: Sequence[Argument]) -> list[float] | None:
    written, parameters = overload.declaration.parameters or (), overload.parameters
    is_variadic = bool(written) and written[-1].startswith(VARIADIC)
    required = sum(not each.startswith((OPTIONAL, VARIADIC)) for each in written)
    if len(arguments) < required or (len(arguments) > len(written) and not is_variadic):
        return None
    scores, is_array = [], False
    for position, argument in enumerate(arguments):
        is_spread = is_variadic and position >= len(written) - 1
        is_array = argument.value is not None and argument.value.name == LIST
        scores.append(
            _DERIVED
            if is_spread and is_array
            else fit_of(argument, parameters[min(position, len(written) - 1)])
        )
    # One that needs no default and no list is chosen first, where the arguments are known to fit it.
    is_sure = PERHAPS not in scores
    return [*scores, PERHAPS + (is_sure and len(arguments) == len(written) and (is_array or not is_variadic))]


def fit_of(argument: Argument, parameter: Argument) -> float:
    given, wanted = argument.value, parameter.value
    if given is None or not given.is_object or not (given.name or argument.lineage):
        return PERHAPS
    if wanted is None or wanted.name[:1] == GENERIC or _plain(wanted) in _TAKE_ANYTHING:
        return _CONVERTED
    have, want = _plain(given), _plain(wanted)
    if have == "null":
        return _NO if wanted.name in (*_NUMBERS, "boolean", "bool") else PERHAPS
    if have == FUNCTION:
        return _NO if want in _SCALARS or parameter.kind in ("class", "enum", "struct") else _DERIVED
    if argument.lineage:
        name = wanted.place.symbol or wanted.name
        if name in argument.lineage:
            return _EXACT - argument.lineage.index(name) / 100
        is_possible = not parameter.lineage and want not in (*_SCALARS, LIST) and len(argument.lineage) > 1
        return PERHAPS if is_possible else _NO
    if parameter.lineage or (LIST in (have, want) and have != want):
        return _NO
    if have == want:
        return _EXACT
    if have in _NUMBERS and want in _NUMBERS:
        distance = _NUMBERS.index(want) - _NUMBERS.index(have)
        return _DERIVED - distance / 100 if distance > 0 else _NO
    if have in _SUPERTYPES:
        return _DERIVED if want in _SUPERTYPES[have].split() else _NO
    return _NO if have in _SCALARS or want in _SCALARS else PERHAPS


def _plain(value: Value) -> str:
    return plain_name(value.name)


def plain_name(name: str) -> str:
    """One name for `int`, `Int` and `Integer`."""
    return _SYNONYMS.get(name.lower(), name.lower())
