"""Errors that a user can act on: each names its cause and carries the fix."""


class LodemapError(Exception):
    """A failure with a cause (the message) and what to do about it (the hint)."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class InvalidInput(LodemapError):
    """The request itself is wrong, so repeating it cannot help."""


class NotFound(LodemapError):
    """The project, file or symbol that was named does not exist."""


class LogDamaged(LodemapError):
    """The log cannot be read as it was written."""


class LogTooNew(LodemapError):
    """The log was written by a later Lodemap."""


class ProjectionDamaged(LodemapError):
    """A projection's files cannot be trusted; rebuilding it from the log mends that."""


class LogUnavailable(LodemapError):
    """The log's database cannot be reached just now."""


class Unauthorised(LodemapError):
    """The caller showed no token that works."""


class Forbidden(LodemapError):
    """The caller's role does not allow it."""
