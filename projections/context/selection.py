"""Decides whether a hook names files with a prompt, and which: by the chance that each will be opened."""

import math
import posixpath
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib.resources import files as package_files

import msgspec
from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.domain.prompts import corrects, follows_up, rejects
from lodemap.domain.tasks import Task
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.files import RankedFile
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import threads_of
from lodemap.projections.tasks.topics import subject_terms

CANDIDATES = 25
_MOST_FILES = 10
_CLEAR, _CLEAR_LATER = 0.3, 0.5
"""The ranking's shares above which most files are opened: in a first prompt, and in a later new request."""
_RECENT_TASKS = 200
_DAY = 86_400

Features = dict[str, float]


class Conversation(Struct, frozen=True):
    """What a session holds when a prompt arrives."""

    session: str = ""
    current: Task | None = None
    """The task of that prompt."""
    turns: Sequence[Task] = ()
    """Those before it, since the last compaction."""
    told: Collection[str] = ()
    """The keys of what it was given."""

    @property
    def in_hand(self) -> set[str]:
        return {path for task in self.turns for path in (*task.read, *task.modified)}


class SelectionModel(Struct, frozen=True):
    """A logistic regression, fitted on real transcripts by `tests/benchmarks/fit_memory.py`."""

    bias: float
    weights: Features
    least_file: float
    """A file is named if it is this likely to be opened."""
    least_any: float
    """None is, unless one of them is this likely to be."""

    def chance(self, features: Features) -> float:
        odds = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-odds))

    def choose(self, candidates: Mapping[str, Features]) -> list[str]:
        """In the order given. A clear answer to a new request is named whatever its chance."""
        chances = {path: self.chance(features) for path, features in candidates.items()}
        likely = sorted((p for p in chances if chances[p] >= self.least_file), key=lambda p: -chances[p])
        likely = likely[:_MOST_FILES]
        clear = [path for path, features in candidates.items() if features["is_clear"]]
        if not clear and 1 - math.prod(1 - chances[path] for path in likely) < self.least_any:
            return []
        return [path for path in candidates if path in likely or path in clear]


@cache
def shipped_model() -> SelectionModel:
    return msgspec.json.decode(
        (package_files(__package__) / "weights.json").read_bytes(), type=SelectionModel
    )


def conversation_of(tasks: Tasks, session: str, *, is_prompted: bool) -> Conversation:
    own, since = threads_of(tasks).session(session), tasks.compacted_at(session)
    current = own[-1] if own and is_prompted else None
    turns = [task for task in own if task is not current and task.position > since]
    return Conversation(session, current, turns, tasks.given(session))


def candidate_features(
    sources: Sources, checkout: str, conversation: Conversation, prompt: str, ranked: Sequence[RankedFile]
) -> dict[str, Features]:
    """Of the files that the conversation has not opened, in the ranking's order.

    After a short correction, only those that it names or that are linked to the work in hand.
    """
    tasks, links, in_hand = sources.get(Tasks), sources.get(Links), conversation.in_hand
    edited = {path for task in conversation.turns for path in task.modified}
    folders = Counter(map(posixpath.dirname, in_hand))
    opened, lately, in_thread, conversations = _past_use(tasks, conversation)
    terms = subject_terms(prompt)
    is_reply = bool(conversation.turns) and (follows_up(prompt) or rejects(prompt))
    is_new = not is_reply and all(terms.isdisjoint(tasks.subject(t).terms) for t in conversation.turns[-1:])
    is_correction = bool(conversation.turns) and corrects(prompt)
    last_said = "".join(tasks.text(task.summary) for task in conversation.turns[-1:])
    length = math.log1p(min(len(prompt), 8000) / 100)
    shared: Features = {
        "is_first": not conversation.turns,
        "nothing_in_hand": not in_hand,
        "turns": math.log1p(len(conversation.turns)),
        "in_hand": math.log1p(len(in_hand)),
        "length": length,
        "is_reply": is_reply,
        "terms": math.log1p(len(terms)),
        "opened_lately": math.log1p(sum(len(task.read) for task in conversation.turns[-2:])),
        "is_question": "?" in prompt[-200:] or "？" in prompt[-200:],
        "has_address": "://" in prompt[:300],
        "best_chance": max((file.share for file in ranked), default=0),
        "chance_in_hand": sum(file.share for file in ranked if file.path in in_hand),
    }
    found: dict[str, Features] = {}
    for place, file in enumerate(ranked):
        if (path := file.path) in in_hand:
            continue
        near = {e.target for e in links.dependencies(checkout, path)} if in_hand else set()
        near |= {e.source for e in links.dependents(checkout, path)} if in_hand else set()
        chance, is_named = math.log(file.share + 1e-4), posixpath.basename(path) in prompt
        if is_correction and not is_named and near.isdisjoint(edited or in_hand):
            continue
        stem = posixpath.basename(path).partition(".")[0].removesuffix("_test").removeprefix("test_")
        symbols = [(region.symbol or "").rpartition(".")[2] for region in file.regions]
        found[path] = shared | {
            "chance": chance,
            "chance_by_length": chance * length,
            "place": math.log1p(place),
            "is_named": is_named,
            "path_is_named": "/" in path and path in prompt,
            "stem_is_named": len(stem) > 3 and stem in prompt,
            "symbol_is_named": any(len(name) > 5 and name in prompt for name in symbols),
            "name_in_words": len(terms & (own := subject_terms(stem))) / max(1, len(own)),
            "was_proposed": posixpath.basename(path) in last_said,
            "is_source": file.role is Role.SOURCE,
            "is_test": file.role is Role.TEST,
            "folder_in_hand": math.log1p(folders[posixpath.dirname(path)]),
            "linked_in_hand": math.log1p(len(near & in_hand)),
            "tests_an_edit": file.role is Role.TEST and not near.isdisjoint(edited),
            "often_opened": math.sqrt(opened[path] / (conversations + 3)),
            "lately_opened": path in lately,
            "in_thread": path in in_thread,
            "opening_score": file.share * (not conversation.turns),
        }
        is_meant = is_named or found[path]["symbol_is_named"] or found[path]["name_in_words"] >= 0.5
        found[path]["is_clear"] = (
            is_new and is_meant and file.share >= _CLEAR_LATER if conversation.turns else file.share >= _CLEAR
        )
    return found


def _past_use(tasks: Tasks, conversation: Conversation) -> tuple[Counter[str], set[str], set[str], int]:
    """How many other conversations opened each file; the last day's files; its thread's; and their count."""
    current, sessions, lately = conversation.current, dict[str, set[str]](), set[str]()
    if current is None:
        return Counter(), lately, set(), 0
    threads = threads_of(tasks)
    recent = [t for t in tasks.newest_first()[:_RECENT_TASKS] if t.session != conversation.session]
    pointed = {(task.session, path) for task in recent for path in task.given}
    for task in recent:
        paths = {*task.modified, *(path for path in task.read if (task.session, path) not in pointed)}
        sessions.setdefault(task.session, set()).update(paths)
        lately |= paths if current.order - task.order < _DAY else set()
    opened = Counter(path for paths in sessions.values() for path in paths)
    return opened, lately, set(threads.of(current).modified), len(sessions)
