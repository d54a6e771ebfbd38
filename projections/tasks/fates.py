"""What became of a task's changes. The files and Git are asked first, and the next prompt's words after."""

import math
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.domain.prompts import asks_to_undo, rejects
from lodemap.domain.tasks import Fate, Task, TaskStep
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import threads_of
from lodemap.projections.tasks.versions import FileVersion, HeadSeen, Versions

_MOST_FILES = 50
_FOLLOWED_TASKS = 4
_COMPARED_VERSIONS = 2
"""Lines that go in a later version than this were replaced by other work, which is no revert."""
_COMPARED_LINES = 50
_FIRST_SCAN_SECONDS = 60
_HOOK_LAG_SECONDS = 2
_COMMIT_SECONDS = 14 * 86_400
_NO_QUOTES = str.maketrans("", "", "\"'")


class Fates(Struct, frozen=True):
    by_path: dict[str, Fate] = {}
    rejected_in: Task | None = None
    """The task whose prompt turned it down."""
    remains: bool = False
    """It was rejected, but the files still hold it."""
    undoing: frozenset[str] = frozenset()
    """The files in which it only took back an earlier change."""
    seen_reverted: frozenset[str] = frozenset()
    """The files that this home's scans saw go back."""
    unseen: dict[str, float] = {}
    """The files in which no scan saw its change, each with the time since which it has looked the same."""

    @property
    def overall(self) -> Fate | None:
        order: tuple[Fate, ...] = ("kept", "committed", "rejected", "reverted")
        own = [fate for path, fate in self.by_path.items() if path not in self.undoing]
        return next((fate for fate in order if fate in (own or self.by_path.values())), None)

    @property
    def lasting(self) -> list[str]:
        kept = (path for path, fate in self.by_path.items() if fate in ("kept", "committed"))
        return [path for path in kept if path not in self.undoing]

    @property
    def undone(self) -> list[str]:
        return [path for path, fate in self.by_path.items() if fate in ("rejected", "reverted")]


class _Trace(Struct):
    """What the scans saw of one task's change to one file."""

    is_seen: bool = False
    is_reverted: bool = False
    is_undoing: bool = False
    seen_at: float = math.inf
    changed_at: float = math.inf
    """When another version took its place."""
    same_since: float = 0


def fates_of(tasks: Tasks, task: Task) -> Fates:
    if not task.modified:
        return Fates()
    versions = tasks.sources.get(Versions)
    if tasks.derived.get("versions") is not versions.revision:
        tasks.derived = {"versions": versions.revision}
    if (key := f"fates {task.id}") not in tasks.derived:
        tasks.derived[key] = _Inquiry(tasks, versions, task).fates()
    found: Fates = tasks.derived[key]
    return found


class _Inquiry:
    def __init__(self, tasks: Tasks, versions: Versions, task: Task) -> None:
        self._tasks, self._versions, self._task = tasks, versions, task
        self._steps = tasks.steps(task.id)
        start = task.started.timestamp()
        self._begun = min([start + _FIRST_SCAN_SECONDS, *(s.time.timestamp() for s in self._steps[:1])])
        """The scan at the prompt comes after the task's start, and before this."""
        self._heads = versions.heads(task.checkout)
        self._head = next((each for each in reversed(self._heads) if each.time <= self._begun), None)
        thread = threads_of(tasks).of(task).tasks
        place = thread.index(task)
        self._earlier, self._later = thread[:place], thread[place + 1 : place + 1 + _FOLLOWED_TASKS]
        self._edited = {
            path: step.time.timestamp()
            for step in self._steps
            if step.event.action == "modified"
            for path in step.event.paths
        }

    def fates(self) -> Fates:
        task = self._task
        traces = {path: self._trace(path) for path in task.modified[:_MOST_FILES]}
        recorded = self._tasks.reverts(task.id)
        # A version that came after the change was found reverted is another task's work.
        own = {p: trace for p, trace in traces.items() if trace.seen_at <= recorded.get(p, math.inf)}
        rejection = self._rejection({p: trace.changed_at for p, trace in own.items() if trace.is_reverted})
        # Where the agent took back some files and left others, the rejection was of the first alone.
        is_partial = any(each.is_reverted for each in traces.values()) and rejection and rejection.ended
        by_path: dict[str, Fate] = {}
        for path, trace in traces.items():
            committed, dropped = self._by_git(path)
            if trace.is_seen and path in own:
                is_reverted = trace.is_reverted or (dropped and committed < math.inf)
            else:
                is_reverted = path in recorded or dropped
            redone = (t.started.timestamp() for t in self._later if path in t.modified and not trace.is_seen)
            stands = committed < min([trace.changed_at, *redone]) or (
                is_partial and trace.is_seen and trace.changed_at == math.inf
            )
            if rejection and (is_reverted or not stands):
                by_path[path] = "rejected"
            else:
                by_path[path] = "reverted" if is_reverted else "committed" if committed < math.inf else "kept"
        rejected = [traces[path] for path, fate in by_path.items() if fate == "rejected"]
        return Fates(
            by_path,
            rejection if rejected else None,
            bool(rejected) and all(each.is_seen and each.changed_at == math.inf for each in rejected),
            frozenset(path for path, trace in traces.items() if self._only_undoes(path, trace)),
            frozenset(path for path, trace in traces.items() if trace.is_reverted),
            {p: t.same_since for p, t in traces.items() if t.same_since and by_path[p] != "committed"},
        )

    def _rejection(self, reverted: dict[str, float]) -> Task | None:
        """After a question about the change, only an outright "revert that" still means it.

        Whatever its words, a next prompt on which the agent took the change out was one too; but not one
        that came when the change had already gone. `reverted` has the time at which each file changed.
        """
        for place, later in enumerate(self._later[:3]):
            if (asks_to_undo if place else rejects)(self._tasks.text(later.prompt)):
                return later
            steps = self._tasks.steps(later.id) if reverted else []
            acted = min((step.time.timestamp() for step in steps), default=math.inf)
            gone = [path for path, time in reverted.items() if acted <= time < math.inf]
            calls = [call for _, call in _git_commands(self._tasks, later)] if gone else []
            if any(path in later.modified or any(_drops(call, path) for call in calls) for path in gone):
                return later
            if later.modified:
                break
        return None

    def _only_undoes(self, path: str, trace: _Trace) -> bool:
        if trace.is_seen:
            return trace.is_undoing
        before = next((each for each in reversed(self._earlier[-3:]) if each.modified), None)
        if not before or path not in before.modified or {*self._task.modified} <= {*before.modified}:
            return False
        return rejects(self._tasks.text(self._task.prompt))

    def _trace(self, path: str) -> _Trace:
        if self._head is None:
            return _Trace()
        every = self._versions.of_file(self._task.checkout, path)
        earlier = [each for each in every if each.time <= self._begun]
        before = earlier[-1] if earlier else FileVersion("", path, 0, 0, "", "")
        later = self._on_its_branch(every[len(earlier) :], self._head)
        ended = self._task.ended.timestamp() if self._task.ended else math.inf
        during = [each for each in later if each.time <= ended]
        is_final = during and during[-1].time + _HOOK_LAG_SECONDS >= self._edited.get(path, 0)
        later = (
            later[len(during) - 1 :] if is_final or len(during) == len(later) > 0 else later[len(during) :]
        )
        if not later or later[0].blob == before.blob:
            is_still = self._heads[-1].head == self._head.head and bool(earlier) and len(later) < 2
            since = max(before.time, self._task.started.timestamp())
            return _Trace(
                same_since=since * is_still, is_seen=bool(during), is_reverted=bool(during), seen_at=0
            )
        after, trace = later[0], _Trace(True, seen_at=later[0].time)
        trace.is_undoing = any(each.blob == after.blob for each in earlier[-4:-1])
        for place, version in enumerate(later[1:]):
            if version.blob == after.blob:
                trace.is_reverted, trace.changed_at = False, math.inf
                continue
            trace.changed_at = min(trace.changed_at, version.time)
            trace.is_reverted |= version.blob == before.blob or (
                place < _COMPARED_VERSIONS and self._lines_are_back(before, after, version)
            )
        return trace

    def _on_its_branch(self, versions: Sequence[FileVersion], own: HeadSeen) -> list[FileVersion]:
        """Going to another branch changes files, and reverts nothing."""
        kept, left = list[FileVersion](), None
        heads = iter(self._heads)
        previous = head = next(heads)
        for version in versions:
            while head.position < version.position and (following := next(heads, None)):
                previous, head = head, following
            has_switched = head.head != previous.head and (head.branch != previous.branch or not head.branch)
            if left is None and has_switched and kept:
                left = previous.branch
            elif left is None or (left and head.branch in (left, own.branch)):
                kept.append(version)
                left = None
        return kept

    def _lines_are_back(self, *versions: FileVersion) -> bool:
        """Whether a version lacks all that the change added, and has all that it removed."""
        texts = [self._tasks.sources.payload(each.text) if each.text else None for each in versions]
        if None in texts:
            return False
        before, after, now = (Counter(line.strip() for line in (text or b"").split(b"\n")) for text in texts)
        added, removed = (
            [line for line in lines if len(line) > 3] for lines in (after - before, before - after)
        )
        if any(now[line] > before[line] for line in added) or any(
            now[line] <= after[line] for line in removed
        ):
            return False
        new = [line[:200] for line in now - after - before][:_COMPARED_LINES]
        reworded = sum(bool(get_close_matches(line[:200], new, 1, 0.75)) for line in added[:_COMPARED_LINES])
        return bool(removed) or 2 * reworded < len(added[:_COMPARED_LINES])

    def _by_git(self, path: str) -> tuple[float, bool]:
        """When the change was committed, if ever; and whether Git was then told to drop it."""
        edited = self._edited.get(path, self._begun)
        is_inferred = any(step.event.inferred and path in step.event.paths for step in self._steps)
        edited = self._begun if is_inferred else edited
        every = _commits_by_path(self._tasks, self._task.checkout, self._heads).get(path, ())
        since = [commit for commit in every if int(edited) <= commit.time and not self._was_there(commit)]
        first = min(reversed(since), key=lambda c: (c.time, c.subject.startswith('Revert "')), default=None)
        committed = first.time if first and first.time <= edited + _COMMIT_SECONDS else math.inf
        if first and committed < math.inf and any(c.subject == f'Revert "{first.subject}"' for c in since):
            return committed, True
        for task in (self._task, *self._later):
            for time, command in _git_commands(self._tasks, task):
                if edited < time < committed and _drops(command, path):
                    return math.inf, True
                if edited < time < committed and command[:1] == ["commit"] and self._head is None:
                    return time, False  # No scan followed it, as with an imported transcript.
        return committed, False

    def _was_there(self, commit: Commit) -> bool:
        """Git's times are whole seconds, so they cannot tell a commit that came just before."""
        commits = self._tasks.sources.get(Tables).commits()
        at = commits.get(self._head.head) if self._head else None
        while at and at.time >= commit.time and at.id != commit.id:
            at = commits.get(at.parents[0]) if at.parents else None
        return (at is not None and at.id == commit.id) or not commit.parents


def _commits_by_path(tasks: Tasks, checkout: str, heads: Sequence[HeadSeen]) -> dict[str, list[Commit]]:
    """Those that the checkout has been on since the first task; all, for a checkout on another machine."""
    if (key := f"commits {checkout}") not in tasks.derived:
        commits = tasks.sources.get(Tables).commits()
        first = min(task.started for task in tasks.by_id().values()).timestamp() - 1
        waiting = [*{each.head for each in heads}] if heads else [*commits]
        seen, found = set(waiting), dict[str, list[Commit]]()
        for name in waiting:
            if (commit := commits.get(name)) and commit.time >= first:
                for path in commit.files:
                    found.setdefault(path, []).append(commit)
                waiting += [parent for parent in commit.parents if parent not in seen]
                seen.update(commit.parents)
        tasks.derived[key] = found
    by_path: dict[str, list[Commit]] = tasks.derived[key]
    return by_path


def _git_commands(tasks: Tasks, task: Task) -> list[tuple[float, list[str]]]:
    """The arguments of each that did not fail, with its time."""

    def of_step(step: TaskStep) -> list[list[str]]:
        ran = step.event.action in ("ran", "tested") and step.event.ok is not False and step.event.detail
        text = (tasks.sources.payload(step.event.detail) or b"").decode(errors="replace") if ran else ""
        calls = text.replace("&&", "\n").replace(";", "\n").split("\n")
        return [call.translate(_NO_QUOTES).split()[1:] for call in calls if call.lstrip().startswith("git ")]

    if (key := f"git {task.id}") not in tasks.derived:
        tasks.derived[key] = [(s.time.timestamp(), call) for s in tasks.steps(task.id) for call in of_step(s)]
    commands: list[tuple[float, list[str]]] = tasks.derived[key]
    return commands


def _drops(arguments: list[str], path: str) -> bool:
    if arguments[:1] == ["reset"]:
        return "--hard" in arguments
    if arguments[:1] not in (["checkout"], ["restore"]) or {"--staged", "--ours", "--theirs"} & {*arguments}:
        return False
    names = [name.removeprefix("./") or "." for name in arguments[1:]]
    # A bare word after `checkout` may be a branch that is named like a folder.
    is_path = arguments[0] == "restore" or "--" in arguments
    folders = tuple(f"{name.rstrip('/')}/" for name in names if is_path or "/" in name)
    return path.startswith(folders) or any(name == "." or f"/{path}".endswith(f"/{name}") for name in names)
