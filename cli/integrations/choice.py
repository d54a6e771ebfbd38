"""Which clients a command means."""

from typing import TYPE_CHECKING, Literal

from lodemap.cli.integrations.client import Client
from lodemap.cli.integrations.clients import AGENTS, EDITORS, all_clients, client_named
from lodemap.cli.integrations.parts import Setup
from lodemap.domain.errors import NotFound

if TYPE_CHECKING:
    AgentName = str
    ClientName = str
else:
    AgentName, ClientName = Literal[AGENTS], Literal[(*AGENTS, *EDITORS, "all")]

_ALWAYS_IN_ALL = ("claude", "codex", "cursor")


def chosen_clients(name: str | None, setup: Setup) -> list[Client]:
    """No name means those that are present, and `all` adds the three commonest even if they are not."""
    if name and name != "all":
        return [client_named(name)]
    always = _ALWAYS_IN_ALL if name else ()
    if found := [each for each in all_clients() if each.name in always or each.is_present(setup)]:
        return found
    raise NotFound("No coding agent or editor was found.", f"Name one of {', '.join(AGENTS + EDITORS)}.")
