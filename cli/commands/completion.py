"""`lodemap completion`."""

import click

from lodemap.cli.completion import script
from lodemap.cli.contents import SHELLS


@click.command("completion")
@click.argument("shell", type=click.Choice(SHELLS))
def completion_command(shell: str) -> None:
    """Print the script with which a shell completes commands, flags and paths.

    Put its line in ~/.bashrc, ~/.zshrc or ~/.config/fish/config.fish.

    \b
    Examples:
      eval "$(lodemap completion bash)"
      eval "$(lodemap completion zsh)"
      lodemap completion fish | source
    """
    click.echo(script(shell))
