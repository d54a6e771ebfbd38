"""Groups tasks into threads: pieces of work that go on across turns, conversations and clients."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from lodemap.domain.closing import closing_parts
from lodemap.domain.prompts import asks_for_attempts, corrects, follows_up, means_the_last, rejects, resumes
from lodemap.domain.tasks import Task
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.topics import likeness, subject_terms

_DAY = 86_400
_OPEN_DAYS = 14
"""After this long, only a question about it finds a thread again."""
_OPEN_THREADS = 40
_SAME_GOAL = 0.6
_FRESH_SECONDS = 6 * 3600
_REMEMBERED_TURNS = 12
_LONG_PROMPT = 12


class Thread(Struct, eq=False):
    tasks: list[Task]
    """The oldest first."""

    @property
    def id(self) -> str:
        """That of its first task."""
        return self.tasks[0].id

    @property
    def modified(self) -> list[str]:
        return list(dict.fromkeys(path for task in self.tasks for path in task.modified))


class Threads:
    """A task's thread depends on it and on earlier tasks alone, so only the changed end is grouped again."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._placed: list[tuple[Task, int]] = []
        self._thread_of: dict[str, Thread] = {}
        self._sessions: dict[str, list[Task]] = {}

    def update(self) -> None:
        ordered = self._tasks.newest_first()[::-1]
        same = 0
        for (placed, files), task in zip(self._placed, ordered, strict=False):
            if placed is not task or files != _files(task):
                break
            same += 1
        for task, _ in reversed(self._placed[same:]):
            self._thread_of.pop(task.id).tasks.pop()
            self._sessions[task.session].pop()
        del self._placed[same:]
        for task in ordered[same:]:
            thread = self._thread_of[task.id] = self._joined(task) or Thread([])
            thread.tasks.append(task)
            self._sessions.setdefault(task.session, []).append(task)
            self._placed.append((task, _files(task)))

    def of(self, task: Task) -> Thread:
        return self._thread_of[task.id]

    def session(self, session: str) -> Sequence[Task]:
        """Its tasks, the oldest first."""
        return self._sessions.get(session, ()) if session else ()

    def latest_first(self) -> Iterator[Thread]:
        seen: set[Thread] = set()
        for task, _ in reversed(self._placed):
            if (thread := self._thread_of[task.id]) not in seen:
                seen.add(thread)
                yield thread

    def goal(self, thread: Thread) -> Task:
        """The first task that says what it is about."""
        return next((task for task in thread.tasks if self.terms(task)), thread.tasks[0])

    def last_work(self, thread: Thread) -> Task | None:
        """A bare "carry on", or a question about the thread, is no work until the agent does some."""
        return next((task for task in reversed(thread.tasks) if self._is_work(task)), None)

    def is_unfinished(self, thread: Thread) -> bool:
        last = self.last_work(thread)
        tested = (task.tests_passed for task in reversed(thread.tasks) if task.tests_passed is not None)
        return last is not None and (
            last.status != "completed" or not next(tested, True) or bool(self.left(thread))
        )

    def left(self, thread: Thread) -> str:
        """What the agent last said is left to do. A later turn that changes files outdates it."""
        for task in reversed(thread.tasks[-_REMEMBERED_TURNS:]):
            left = closing_parts(self._tasks.text(task.summary))[2]
            if left or (task.modified and task.status == "completed"):
                return left
        return ""

    def to_resume(self, checkout: str) -> Thread | None:
        """Of the latest few, one that is unfinished; and rather one of this checkout."""
        worked = ((thread, last) for thread in self.latest_first() if (last := self.last_work(thread)))
        recent = list(islice(worked, _OPEN_THREADS))
        recent = [(t, last) for t, last in recent if last.order > recent[0][1].order - _OPEN_DAYS * _DAY]
        here = [t for t, last in recent if last.checkout == checkout] or [t for t, _ in recent]
        changed = [t for t in here if t.modified or (self.is_unfinished(t) and self._has_begun(t))][:5]
        return next(iter([*filter(self.is_unfinished, changed), *changed, *here]), None)

    def about(self, words: str, most: int | None = None) -> list[Thread]:
        """Those that a few words such as "the login bug" mean, the likeliest and then the latest first."""
        asked, found = subject_terms(words), []
        for thread in islice(self.latest_first(), most) if asked else ():
            worked = [task for task in thread.tasks if self._is_work(task)]
            said = {term for task in worked for term in self.terms(task)}
            around = subject_terms(" ".join(thread.modified[:20]))
            if len(asked & (said | around)) >= 0.5 * len(asked) and worked:
                in_goal = len(asked & self.terms(self.goal(thread)))
                found.append((len(asked & (said | around)) + len(asked & said) + in_goal, thread))
        best = max((score for score, _ in found), default=0)
        return [thread for score, thread in sorted(found, key=lambda each: -each[0]) if score > 0.6 * best]

    def terms(self, task: Task) -> frozenset[int]:
        return self._tasks.subject(task).terms

    def _has_begun(self, thread: Thread) -> bool:
        return any(task.read or task.summary for task in thread.tasks)

    def _is_work(self, task: Task) -> bool:
        if task.modified or task.tests_passed is not None:
            return True
        subject = self._tasks.subject(task)
        return not subject.looks_back and bool(task.read or (self.terms(task) and task.status != "open"))

    def _joined(self, task: Task) -> Thread | None:
        prompt, terms = self._tasks.subject(task).opening, self.terms(task)
        earlier = self.session(task.session)
        current = self._thread_of[earlier[-1].id] if earlier else None
        if resumes(prompt) or asks_for_attempts(prompt):
            if current and any(terms & self.terms(each) for each in current.tasks):
                return current
            if named := self.about(prompt, 5 * _OPEN_THREADS):
                return named[0]
            if current or not terms or (resumes(prompt) and means_the_last(prompt)):
                return current or self.to_resume(task.checkout)
        if current and self._goes_on(current, task, prompt):
            return current
        recent = [
            t for t in islice(self.latest_first(), _OPEN_THREADS) if self._age(t, task) < _OPEN_DAYS * _DAY
        ]
        if not current and task.session and rejects(prompt):
            here = (t for t in recent if t.modified and t.tasks[-1].checkout == task.checkout)
            if (last := next(here, None)) and self._age(last, task) < _FRESH_SECONDS:
                return last
        return next((thread for thread in recent if self._is_same_work(thread, task)), None)

    def _goes_on(self, thread: Thread, task: Task, prompt: str) -> bool:
        """A conversation stays on its thread until both its words and its files are new."""
        terms, last = self.terms(task), thread.tasks[-_REMEMBERED_TURNS:]
        said = {term for each in (self.goal(thread), *last) for term in self.terms(each)}
        if not terms or not said or follows_up(prompt) or corrects(prompt) or rejects(prompt):
            return True
        if len(terms & said) >= (0.4 * len(terms) if len(terms) > _LONG_PROMPT else min(2, len(terms) / 3)):
            return True
        if task.modified:
            known = {path for each in last for path in (*each.modified, *each.read)}
            return 2 * len(known.intersection(task.modified)) >= len(task.modified)
        return len(terms) < 3 or any(path in each.modified for path in task.read for each in last)

    def _is_same_work(self, thread: Thread, task: Task) -> bool:
        terms, goal = self.terms(task), self.terms(self.goal(thread))
        alike = likeness(terms, goal)
        if alike >= _SAME_GOAL:
            return True
        has_words = alike >= _SAME_GOAL / 2 or (bool(terms & goal) and min(len(terms), len(goal)) < 3)
        return has_words and not {*task.modified}.isdisjoint(thread.modified)

    def _age(self, thread: Thread, task: Task) -> float:
        return task.order - thread.tasks[-1].order


def _files(task: Task) -> int:
    """Changes with all that grouping asks of a task."""
    return hash((len(task.modified), len(task.read), task.status, task.summary, task.tests_passed))


def threads_of(tasks: Tasks) -> Threads:
    """Use it within one `Runner.answer`."""
    threads: Threads = tasks.lasting.get("threads") or tasks.lasting.setdefault("threads", Threads(tasks))
    if "threads" not in tasks.derived:
        threads.update()
        tasks.derived["threads"] = True
    return threads
