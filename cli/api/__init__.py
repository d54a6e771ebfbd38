"""Lodemap from Python.

from lodemap.api import Lodemap

print(Lodemap("~/code/shop").context("sessions expire too early").files[0].path)
"""

import inspect
import logging
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from lodemap.cli.app.operation import Operation
from lodemap.cli.calls.invoke import invoke
from lodemap.cli.calls.messages import Invocation
from lodemap.cli.calls.registry import all_operations
from lodemap.domain.errors import (
    Forbidden,
    InvalidInput,
    LodemapError,
    LogDamaged,
    LogTooNew,
    LogUnavailable,
    NotFound,
    ProjectionDamaged,
    Unauthorised,
)

__all__ = [
    "Forbidden",
    "InvalidInput",
    "Lodemap",
    "LodemapError",
    "LogDamaged",
    "LogTooNew",
    "LogUnavailable",
    "NotFound",
    "ProjectionDamaged",
    "Unauthorised",
]


class Lodemap:
    """The project around a folder. Each operation is a method, which the resident answers as for a command.

    With `as_of` (a date, `3d` or a position in the log) it only reads, from the state at that moment.
    Notices go to the logger `lodemap`. It holds nothing open, and threads may share it.
    """

    def __init__(self, path: str | os.PathLike[str] = ".", *, as_of: str | int | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.as_of = None if as_of is None else str(as_of)

    def __repr__(self) -> str:
        return f"Lodemap({str(self.path)!r}" + f", as_of={self.as_of!r}" * bool(self.as_of) + ")"


def _method(operation: Operation) -> Callable[..., Any]:
    request, *parameters = (signature := inspect.signature(operation.function)).parameters.values()
    signature = signature.replace(parameters=[request.replace(name="self", annotation=Lodemap), *parameters])

    @wraps(operation.function)
    def method(self: Lodemap, *values: Any, **named: Any) -> Any:
        _, *arguments = signature.bind(self, *values, **named).arguments.items()
        if self.as_of and not operation.reads:
            raise InvalidInput(f"{operation.name} cannot be done as of another moment.", "Leave out as_of.")
        invocation = Invocation(operation.name, dict(arguments), as_of=self.as_of)
        reply = invoke(invocation, str(self.path), repeatable=operation.repeatable)
        for notice in reply.notices:
            logging.getLogger("lodemap").info(notice)
        return reply.answer(operation.answer)

    method.__dict__["__signature__"] = signature
    return method


for _operation in all_operations().values():
    if not _operation.internal:
        setattr(Lodemap, _operation.name, _method(_operation))
