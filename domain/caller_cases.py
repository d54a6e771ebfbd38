"""A function with its true callers, and how a list of dependents is scored against them."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from msgspec import Struct


class CallerCase(Struct, frozen=True):
    target: str
    """The function, as `path:line`."""
    callers: list[str]
    name: str = ""
    repo: str | None = None
    commit: str | None = None
    dispatched: list[str] = []
    """The files that call an interface or base method that it implements."""
    allowed: list[str] | None = None
    """The files that name it without calling it. None for a partial truth, which gives no precision."""
    tests: list[str] = []
    """The test files during which it ran."""


class CallerOutcome(Struct, frozen=True):
    repo: str
    target: str
    name: str
    missed: list[str]
    wrong: list[str]
    recall: float
    precision: float | None
    test_in_three: bool | None
    is_silent: bool
    """The answer has no true caller, and no gap of it points to one."""


def score_callers(
    case: CallerCase, listed: Mapping[str, Sequence[str]], tests: Sequence[str], pointed: set[str]
) -> CallerOutcome:
    """`listed` has the kinds of each file at depth 1, and `pointed` the files of the answer's gaps."""
    true, suffix = {*case.callers, *case.dispatched}, PurePosixPath(case.target.rpartition(":")[0]).suffix
    # The compiler's account of Go leaves out test files.
    calling = {
        path
        for path, kinds in listed.items()
        if "calls" in kinds and path.endswith(suffix) and not path.endswith("_test.go")
    }
    wrong = calling - true - {*case.allowed} if case.allowed is not None else set()
    return CallerOutcome(
        case.repo or "this project",
        case.target,
        case.name,
        sorted(true - listed.keys()),
        sorted(wrong),
        len(true & listed.keys()) / len(true) if true else 1.0,
        1 - len(wrong) / len(calling) if calling and case.allowed is not None else None,
        not {*case.tests}.isdisjoint(tests[:3]) if case.tests else None,
        bool(true) and true.isdisjoint({*listed, *pointed}),
    )
