"""DeepSeek Harness. Our plug-in, `harness.mjs`, speaks for it in Claude Code's words."""

from lodemap.cli.integrations.client import USUAL_EVENTS, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class DeepSeekHarness(Client):
    name, title, program = "dsh", "DeepSeek Harness", ""  # `dsh` is also a distributed shell.
    events = USUAL_EVENTS | {"PostToolUseFailure": "tool", "StopFailure": "stop", "Interrupt": "stop"}

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("DSH_HOME", ".dsh")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        from lodemap.cli.integrations.harness import harness_parts

        return harness_parts(self.folder(setup), setup)


CLIENT = DeepSeekHarness()
