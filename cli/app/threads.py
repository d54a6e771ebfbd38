"""Lists the threads of work, and hands one to any agent."""

from itertools import islice
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.operation import Arg, Limit, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import SHORTEST_ID
from lodemap.domain.errors import NotFound
from lodemap.domain.paths import NOTHING_EXCLUDED
from lodemap.domain.projects import Checkout
from lodemap.domain.rules import Rule
from lodemap.projections.context.memory import may_tell, rule_section
from lodemap.projections.context.selection import Conversation
from lodemap.projections.runner import Runner
from lodemap.projections.tasks.details import named_task
from lodemap.projections.tasks.handover import Handover, ThreadSummary, hand_over, thread_summary
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import Thread, threads_of
from lodemap.projections.tasks.topics import subject_terms

_OTHERS = 3


class ResumeAnswer(Struct):
    thread: Handover | None
    rules: list[Rule] = []
    """Those that bear on it."""
    others: list[ThreadSummary] = []
    """The next likeliest, in case another was meant."""


class ThreadsAnswer(Struct):
    threads: list[ThreadSummary]


@operation(
    command="resume",
    route="GET /resume",
    role="reader",
    tool=Tool(
        "resume", "Unfinished work: goal, attempts, what is left. thread: id or words.", "thread", worded=True
    ),
)
def resume(
    request: Request, thread: Annotated[Text, Arg(metavar="[ID|WORDS]", words=True)] = ""
) -> ResumeAnswer:
    """Hand any agent a piece of work: its goal, files, attempts, last test and what is left.

    With no argument, it is the latest unfinished one. The id of any of its tasks will do.

    Examples:
      lodemap resume
      lodemap resume login bug
    """

    def query(runner: Runner, checkout: Checkout) -> ResumeAnswer:
        tasks = runner.get(Tasks)
        excluded = request.app.exclusion().within(checkout.root) if request.by_agent else NOTHING_EXCLUDED
        found = _meant(tasks, checkout.id, thread.strip())
        told = list(
            islice((t for t in found if all(may_tell(tasks, e, excluded) for e in t.tasks)), _OTHERS + 1)
        )
        if not told:
            return ResumeAnswer(None)
        handover = hand_over(tasks, told[0])
        rules = rule_section(runner, checkout.id, handover.goal, handover.files, Conversation())
        return ResumeAnswer(
            handover,
            [item.value for item in rules.without((), excluded).items],
            [thread_summary(tasks, each) for each in told[1:]],
        )

    return request.ask(query)


@operation(command="task threads", route="GET /threads", role="reader")
def list_threads(request: Request, limit: Annotated[Limit, Arg("The most to list.")] = 20) -> ThreadsAnswer:
    """List the pieces of work that the tasks make up, the latest first.

    Examples:
      lodemap task threads
    """

    def query(runner: Runner, _: Checkout) -> ThreadsAnswer:
        tasks = runner.get(Tasks)
        threads = threads_of(tasks)
        worked = islice(filter(threads.last_work, threads.latest_first()), limit)
        return ThreadsAnswer([thread_summary(tasks, each) for each in worked])

    request.take_in()
    return request.look(query)


def _meant(tasks: Tasks, checkout: str, name: str) -> list[Thread]:
    threads = threads_of(tasks)
    if len(name) >= SHORTEST_ID and any(key.startswith(name) for key in tasks.by_id()):
        return [threads.of(named_task(tasks, name))]
    if subject_terms(name):
        if found := threads.about(name):
            return found
        raise NotFound(
            f"No thread has the id or the words {name[:80]!r}.", "`lodemap task threads` lists them."
        )
    recent = islice(filter(threads.last_work, threads.latest_first()), 10 * _OTHERS)
    return list(dict.fromkeys(filter(None, [threads.to_resume(checkout), *recent])))
