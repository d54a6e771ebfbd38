"""What passes between the front and the resident, and how an error becomes a status."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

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


class Asked(Struct, frozen=True):
    route: str
    arguments: dict[str, Any]
    digest: str | None
    """Of the caller's token. None stands for the user of this home, whom the front has recognised."""


class Reply(Struct, frozen=True):
    status: int
    body: Raw
    notices: list[str] = []


class Trouble(Struct):
    message: str
    hint: str


class Failure(Struct):
    error: Trouble


def failure(status: int, message: str, hint: str) -> Reply:
    trouble = Trouble(*(each.encode(errors="replace").decode() for each in (message, hint)))
    return Reply(status, Raw(msgspec.json.encode(Failure(trouble))))


def failure_of(error: LodemapError) -> Reply:
    """An error of no special kind is a sound request that the present state does not allow."""
    status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 409)
    return failure(status, error.message, error.hint)
