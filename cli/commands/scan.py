"""`lodemap init` and `lodemap scan`."""

import click

from lodemap.cli.call import Call, place_argument, with_call
from lodemap.cli.operations.scan import ScanAnswer, init, scan


@click.command("init")
@place_argument
@with_call
def init_command(call: Call) -> None:
    """Map this project now, so that the first question is quick. Nothing is written in it.

    \b
    Examples:
      lodemap init
      lodemap init ~/code/shop
    """
    next_step = 'Now ask: lodemap context "what you want to change"'
    call.show(init(call.request), lambda answer: f"{scan_words(answer)}\n{next_step}")


@click.command("scan")
@click.option("--full", is_flag=True, help="Read and parse every file again, trusting nothing cached.")
@place_argument
@with_call
def scan_command(call: Call, full: bool) -> None:
    """Take in what changed on disk and in Git. Every query does this first by itself.

    \b
    Examples:
      lodemap scan
      lodemap scan ~/code/shop --full
    """
    call.show(scan(call.request, full=full), scan_words)


def scan_words(answer: ScanAnswer) -> str:
    counts = {
        "added": answer.added,
        "modified": answer.modified,
        "renamed": answer.renamed,
        "removed": answer.removed,
        "new commit" if answer.commits == 1 else "new commits": answer.commits,
    }
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "no changes"
    files = f"{answer.files:,} file{'' if answer.files == 1 else 's'}"
    return f"{answer.project}: {files} ({changes}) in {answer.seconds:.1f} s"
