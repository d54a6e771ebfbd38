"""The review of a branch."""

from typing import Annotated

from lodemap.cli.app.impact import diff_of, repository_to_compare
from lodemap.cli.app.operation import Arg, Filter, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import InvalidInput
from lodemap.domain.findings import FINDING_KINDS, RISKS
from lodemap.ingest.scan.revisions import main_branch, range_of
from lodemap.projections.changes.answer import ChangesAnswer, review_changes


@operation(
    command="changes",
    route="GET /changes",
    role="reader",
    only_now=True,
    tool=Tool(
        "changes",
        "Review this branch: missed callers and files, and the test command.",
        "base",
        always_loaded=True,
        worded=True,
    ),
)
def changes(
    request: Request,
    base: Annotated[Filter, Arg(metavar="[BASE]", positional=True)] = "",
    fail_on: Annotated[
        Names, Arg("Exit with 1 on a finding of this kind, or of at least this risk.", "RISK|KIND")
    ] = (),
) -> ChangesAnswer:
    """Review a branch: what changed, what it may have missed, and the command that tests it.

    The work tree is compared with the commit at which it left BASE, by default the main branch.
    BASE may also be a range. The risks are high, medium and low.

    Examples:
      lodemap changes
      lodemap changes origin/main --markdown --fail-on high
      lodemap changes HEAD~3..HEAD --fail-on signature,generated
    """
    thresholds, known = [word.strip() for each in fail_on for word in each.split(",")], RISKS + FINDING_KINDS
    if unknown := [word for word in thresholds if word not in known]:
        raise InvalidInput(f"{unknown[0]!r} is no risk or kind of finding.", f"Use {', '.join(known)}.")
    git, root = repository_to_compare(request), request.checkout().root
    name = base or main_branch(git)
    span = range_of(git, name, from_merge_base=True)
    is_inside = not request.caller and request.folder.is_relative_to(root)
    start = request.folder.relative_to(root).as_posix() if is_inside else ""
    answer = request.ask(
        lambda runner, at: review_changes(runner, at, diff_of(runner, at, span), name, start)
    )
    if not base and name == "HEAD":
        answer.gaps.append(
            "No other main branch was found, so only uncommitted changes count. Name a BASE for more."
        )
    answer.ok = not any(finding.meets(each) for finding in answer.findings for each in thresholds)
    return answer
