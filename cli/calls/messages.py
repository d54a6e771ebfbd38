"""A call of an operation and its reply, as they pass between a way in and the resident."""

from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from lodemap.domain import errors
from lodemap.domain.errors import LodemapError

_STATUSES: dict[type[LodemapError], int] = {
    errors.InvalidInput: 400,
    errors.Unauthorised: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.LogDamaged: 500,
    errors.LogTooNew: 500,
    errors.ProjectionDamaged: 500,
    errors.LogUnavailable: 503,
}


class Invocation(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] = {}
    way: Literal["operation", "route", "tool"] = "operation"
    """What `name` and `arguments` are those of."""
    project: str | None = None
    as_of: str | None = None
    remote: bool = False
    """The caller came over HTTP, and has no folder here."""
    digest: str | None = None
    """Of such a caller's token. None stands for the user of this home, whom the server has recognised."""
    worded: bool = False
    """The caller of a tool is an agent, which reads the answer's `text` if there is one."""


class Reply(Struct, frozen=True):
    status: int
    body: Raw
    notices: list[str] = []
    error: str = ""
    """The name of the error's class, if `body` is a `Failure`."""

    def answer(self, kind: Any) -> Any:
        """The typed answer. A failure is raised as the error that it was."""
        if self.status == 200:
            return msgspec.json.decode(self.body, type=kind)
        trouble = msgspec.json.decode(self.body, type=Failure).error
        raise getattr(errors, self.error, LodemapError)(trouble.message, trouble.hint)


class ErrorBody(Struct):
    message: str
    hint: str


class Failure(Struct):
    error: ErrorBody


def failure(status: int, message: str, hint: str) -> Reply:
    trouble = ErrorBody(*(each.encode(errors="replace").decode() for each in (message, hint)))
    return Reply(status, Raw(msgspec.json.encode(Failure(trouble))))


def failure_of(error: LodemapError) -> Reply:
    """An error of no special kind is a sound request that the present state does not allow."""
    kind = next((each for each in type(error).__mro__ if each in _STATUSES), LodemapError)
    return replace(failure(_STATUSES.get(kind, 409), error.message, error.hint), error=kind.__name__)
