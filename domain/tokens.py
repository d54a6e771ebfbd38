"""Who may do what on a server: roles by project, and the tokens that carry them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from lodemap.domain.events import Event

Right = Literal["reader", "writer", "admin"]
"""A role. Each includes those before it."""
RIGHTS: tuple[Right, ...] = get_args(Right)
EVERY_PROJECT = "*"
"""Stands for all projects, later ones too, and for the server as a whole."""


class Caller(Struct, frozen=True):
    """Someone who reached us over HTTP, and whose arguments may therefore name nothing on this machine."""

    actor: str
    grants: Mapping[str, Right]
    """By project id."""
    token: str = ""
    """The token's id. The user of this home has none."""

    def role(self, project: str) -> Right | None:
        held = [self.grants[key] for key in (project, EVERY_PROJECT) if key in self.grants]
        return max(held, key=RIGHTS.index, default=None)

    def may(self, project: str, least: Right = "reader") -> bool:
        return self.role(project) in RIGHTS[RIGHTS.index(least) :]


OWNER = Caller("user", {EVERY_PROJECT: "admin"})


class TokenCreated(Event, frozen=True):
    """An actor was given roles on a server. Only the token's SHA-256 is kept."""

    NAME = "token.created"
    token: str
    digest: str
    holder: str
    grants: dict[str, Right]
    expires: datetime | None = None


class TokenRevoked(Event, frozen=True):
    """A token stopped working."""

    NAME = "token.revoked"
    token: str


class Identity(Struct):
    actor: str
    roles: dict[str, Right]
    """By project id, and under `*` if it holds in all."""
