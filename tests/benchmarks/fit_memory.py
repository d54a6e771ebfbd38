"""Fits the weights of past tasks, and the hook's choice of files, on real transcripts.

    python -m tests.benchmarks.fit_memory collect CLONE TRANSCRIPTS examples.pickle
    python -m tests.benchmarks.fit_memory leads examples.pickle...
    python -m tests.benchmarks.fit_memory choice examples.pickle...

Each fit rewrites its `weights.json`. The choice depends on the ranking, so collect again after that changes.
"""

import json
import pickle
import sys
from itertools import product
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from lodemap.cli.app.request import Request
from lodemap.cli.benchmark.conversations import read_conversations
from lodemap.cli.benchmark.memory import replay, score
from lodemap.domain.progress import Silent
from lodemap.ingest.git import Git
from lodemap.projections.context.files import rank_with_memory
from lodemap.projections.context.selection import (
    CANDIDATES,
    SelectionModel,
    candidate_features,
    conversation_of,
)
from lodemap.projections.ranking.files import Lead, rank_files
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.leads import LeadWeights, past_uses
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import related_tasks

ROOT = Path(__file__).parents[2] / "projections"


def collect(clone, transcripts, output):
    """For each turn: what happened, the features of its candidates, and its leads with their chances."""
    seen = []

    def observe(runner, checkout, asked):
        tasks, tables = runner.get(Tasks), runner.get(Tables)
        conversation = conversation_of(tasks, asked.session, is_prompted=True)
        related = related_tasks(tasks, asked.text, {each.id for each in conversation.turns})
        ranking = rank_with_memory(runner, checkout, asked.text, CANDIDATES, related)
        ranked = ranking.files if ranking.match == "good" else []
        uses = list(past_uses(tasks, related, tables.files(checkout.id), tables.history(checkout.id)))
        led = list(dict.fromkeys(use.path for use in uses))
        neutral = [Lead(path, 0, "") for path in led]
        prior = (
            rank_files(runner, checkout.id, asked.text, limit=len(led), leads=neutral, first=led)
            if led
            else None
        )
        chances = {file.path: max(file.score, 3e-5) for file in prior.files} if prior else {}
        features = candidate_features(runner, checkout.id, conversation, asked.text, ranked)
        seen.append((features, [use for use in uses if use.path in chances], chances))

    def brief(request, checkout, asked):
        request.app.runner(checkout.project, Silent()).answer(lambda runner: observe(runner, checkout, asked))

    conversations = read_conversations(sorted(Path(transcripts).rglob("*.jsonl")))
    turns = list(replay(Request(None, Path(clone)), Git.of(Path(clone)), conversations, brief=brief))
    observed = iter(seen)
    Path(output).write_bytes(pickle.dumps([[(turn, *next(observed)) for turn in each] for each in turns]))


def lead_loss(weights, conversations):
    """The mean gain in log likelihood, negated, of the files that a turn edited."""
    gains = []
    for turn, _, uses, chances in (each for turns in conversations for each in turns):
        edited = [path for path in turn.edited if path not in turn.new]
        if edited and uses:
            odds = {}
            for use in uses:
                odds[use.path] = max(odds.get(use.path, -99), weights.log_odds(use))
            total = 1 + sum(chances[path] * np.expm1(each) for path, each in odds.items())
            gains.append(np.mean([odds.get(path, 0) for path in edited]) - np.log(max(total, 1e-9)))
    return -float(np.mean(gains))


def fit_leads(repositories):
    conversations = [turns for each in repositories for turns in each]
    bounds = [(0, 10), (0, 10), (0, 10), (0.5, 4), (0, 2), (0, 1)]
    # Few turns have a lead, so a weak prior keeps the weights that they say little of off their bounds.
    prior = np.array([1, 1, 1, 1, 0.5, 0.6])

    def loss(x):
        return lead_loss(LeadWeights(*x), conversations) + 0.005 * ((x - prior) ** 2).sum()

    found = minimize(loss, prior, bounds=bounds)
    print(f"gain in log likelihood: {-lead_loss(LeadWeights(*found.x), conversations):.3f}")
    return LeadWeights(*(round(float(each), 2) for each in found.x))


def choice_examples(conversations):
    for turns in conversations:
        for place, (_, candidates, *_) in enumerate(turns):
            later = {path for turn, *_ in turns[place:] for path in (*turn.read, *turn.edited)}
            yield from ((features, path in later) for path, features in candidates.items())


def simulate(model, conversations):
    """The benchmark's figures, had the model chosen. No file is named twice."""
    replayed = []
    for turns in conversations:
        told = set()
        replayed.append([])
        for turn, candidates, *_ in turns:
            named = [path for path in model.choose(candidates) if path not in told]
            told.update(named)
            replayed[-1].append(replace(turn, named=named))
    return score(replayed)


def regression(conversations):
    examples = list(choice_examples(conversations))
    names = [name for name in examples[0][0] if name != "is_clear"]
    x = np.array([[1, *(features[name] for name in names)] for features, _ in examples], float)
    y = np.array([is_used for _, is_used in examples], float)

    def loss(weights):
        odds = x @ weights
        value = np.logaddexp(0, odds).sum() - y @ odds + 2 * weights[1:] @ weights[1:]
        return value, x.T @ (1 / (1 + np.exp(-odds)) - y) + 4 * np.r_[0, weights[1:]]

    bias, *weights = minimize(loss, np.zeros(x.shape[1]), jac=True).x.round(3).tolist()
    return SelectionModel(bias, dict(zip(names, weights, strict=True)), 0, 0)


def fit_choice(repositories):
    """The thresholds are those that bring the three figures nearest to their targets."""
    conversations = [turns for each in repositories for turns in each]
    fitted = regression(conversations)

    def shortfall(model):
        found = simulate(model, conversations)
        if found.files_used is None:
            return np.inf
        gaps = 50 - found.files_used, found.useless_injections - 10, 82 - found.edits_foretold
        return sum(max(0, gap) ** 2 for gap in gaps)

    grid = product((0.15, 0.2, 0.25, 0.3, 0.35, 0.4), (0.3, 0.4, 0.5, 0.6, 0.7, 0.8))
    best = min((replace(fitted, least_file=one, least_any=some) for one, some in grid), key=shortfall)
    print(simulate(best, conversations))
    return best


if __name__ == "__main__":
    action, *names = sys.argv[1:]
    if action == "collect":
        collect(*names)
    else:
        fit, folder = {"leads": (fit_leads, "tasks"), "choice": (fit_choice, "context")}[action]
        model = fit([pickle.loads(Path(name).read_bytes()) for name in names])
        (ROOT / folder / "weights.json").write_text(json.dumps(msgspec.to_builtins(model), indent=1) + "\n")
