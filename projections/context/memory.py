"""The sections of an answer that people's earlier words make: threads, and standing rules."""

from collections.abc import Collection, Sequence

from lodemap.domain.anchors import mark
from lodemap.domain.files import Role
from lodemap.domain.generated import origin_line
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.prompts import asks_for_attempts, resumes
from lodemap.domain.rule_wording import forbids_edits, line_with_scope, worded
from lodemap.domain.rules import Rule
from lodemap.domain.tasks import THREAD, Task
from lodemap.domain.token_count import count_tokens
from lodemap.projections.context.sections import Section, SectionItem
from lodemap.projections.context.selection import Conversation
from lodemap.projections.generated import generated_files
from lodemap.projections.projection import Sources
from lodemap.projections.rules import Rules
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.handover import hand_over, handover_lines
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import Thread, threads_of
from lodemap.projections.tasks.topics import subject_terms

_THREAD_SHARE = 0.85
_MOST_THREADS = 3
_MOST_OUTPUTS = 3


def may_tell(tasks: Tasks, task: Task, excluded: ExcludedPaths) -> bool:
    """Not if it worked on an excluded file, or its words name one."""
    return not excluded.paths or not (
        any(map(excluded.covers, task.modified or task.read))
        or excluded.is_named_in(f"{tasks.text(task.prompt)} {tasks.text(task.summary)}")
    )


def threads_meant(tasks: Tasks, checkout: str, prompt: str, conversation: Conversation) -> list[Thread]:
    """Those that a prompt resumes or asks about. A conversation is not handed the work that it is doing."""
    threads, is_question = threads_of(tasks), asks_for_attempts(prompt)
    if not is_question and not resumes(prompt):
        return []
    if subject_terms(prompt) and (is_question or not conversation.current):
        found = threads.about(prompt)[: _MOST_THREADS if is_question else 1]
    else:
        own = threads.of(conversation.current) if conversation.current else threads.to_resume(checkout)
        found = [own] if own and any(t is not conversation.current for t in own.tasks) else []
    held = {task.id for task in conversation.turns}
    found = [each for each in found if is_question or held.isdisjoint(task.id for task in each.tasks)]
    return sorted(filter(threads.last_work, found), key=lambda thread: thread.tasks[0].order)


def thread_section(tasks: Tasks, threads: Sequence[Thread], budget: int, excluded: ExcludedPaths) -> Section:
    """Each as fully as its part of the budget allows."""
    items = []
    for thread in threads:
        if not all(may_tell(tasks, task, excluded) for task in thread.tasks):
            continue
        handover = hand_over(tasks, thread)
        for attempts, longest in ((20, 300), (20, 160), (8, 100), (5, 100), (3, 100), (1, 100), (0, 60)):
            first, *more = handover_lines(handover, attempts, longest)
            if count_tokens("\n    ".join([first, *more])) + 10 <= _THREAD_SHARE * budget / len(threads):
                break
        key = f"{THREAD}:{thread.id}:{mark(*(f'{each.id}{each.fate}' for each in handover.attempts))}"
        items.append(SectionItem(key, first, handover, more))
    return Section("threads", "Earlier work (`lodemap resume ID` has all of it):", _THREAD_SHARE, items)


def rule_section(
    sources: Sources, checkout: str, prompt: str, paths: Collection[str], conversation: Conversation
) -> Section:
    """Those about these files or the prompt's words, and then those that hold everywhere."""
    said = {task.id for task in (*conversation.turns, conversation.current) if task}
    rules = [rule for rule in reversed(sources.get(Rules).standing()) if rule.task not in said]
    terms, named = subject_terms(prompt), worded(prompt)
    commands = [each.split() for each in named.commands]
    found: list[tuple[bool, SectionItem]] = []
    for rule in rules:
        origins = _origins(sources, checkout, rule)
        own = subject_terms(rule.text)
        applies = (
            rule.covers([*paths, *named.paths])
            or rule.meets(commands)
            or any(source in paths for _, inputs in origins for source in inputs)
            or len(terms & own) >= max(2, len(own) / 3)
        )
        if applies or not (rule.paths or rule.commands):
            item = SectionItem(f"rule:{rule.id}", line_with_scope(rule), rule, [line for line, _ in origins])
            found.append((not applies, item))
    found.sort(key=lambda each: each[0])
    return Section("rules", "The user's standing rules:", 0.4, [item for _, item in found])


def off_limits(sources: Sources, paths: Collection[str]) -> set[str]:
    """Those that a rule says never to edit."""
    rules = [rule for rule in sources.get(Rules).standing() if rule.paths and forbids_edits(rule.text)]
    return {path for path in paths for rule in rules if rule.covers([path])}


def _origins(sources: Sources, checkout: str, rule: Rule) -> list[tuple[str, tuple[str, ...]]]:
    """For the first generated files that it covers: where each comes from, in words and as paths."""
    if not rule.paths:
        return []
    names = tuple(each.rpartition("*")[2] for each in rule.paths if not each.endswith(("*", "/")))
    likely = (
        path
        for path, entry in sources.get(Tables).files(checkout).items()
        if entry.role is Role.GENERATED or path.endswith(names)
    )
    generated = generated_files(sources, checkout)
    covered = [path for path in sorted(likely, key=lambda p: (len(p), p))[:1000] if rule.covers([path])]
    found: dict[tuple[str, ...], str] = {}
    for path in covered[:_MOST_OUTPUTS]:
        if origin := generated.origin(path):
            found.setdefault(origin.sources, origin_line(path, origin))
    return [(line, sources) for sources, line in found.items()]
