"""Scores the reading of rejections and rules against model-labelled prompts of real transcripts.

    python -m tests.benchmarks.prompt_accuracy TRANSCRIPTS...

The labels are stored by task id, and were given on a prompt's opening and the text around its cue word.
A rejection turns down what the agent just did, and is scored only after a turn that changed a file, where it
decides a fate. A rule says how to work beyond the request at hand.

The `second` and `held-out` parts label every prompt after an edit, every one with a word such as "always" or
"don't", and 15% of the rest. The `tuning` part is chosen mostly by such words, so its recall is too high.
"""

import csv
import sys
from pathlib import Path

from lodemap.domain.prompts import rejects
from lodemap.domain.rule_wording import rules_in
from lodemap.ingest.tasks.transcripts import Transcript


def read_prompts(folders):
    """All of them, and those that follow an edit."""
    prompts, replies = {}, {}
    for file in (file for folder in folders for file in sorted(Path(folder).rglob("*.jsonl"))):
        has_edited = False
        for turn in Transcript(file).turns():
            prompts[turn[0].task] = turn[0].text
            if has_edited:
                replies[turn[0].task] = turn[0].text
            has_edited = any(record.action == "modified" for record in turn)
    return prompts, replies


def main(folders):
    with Path(__file__).with_name("prompt_labels.tsv").open() as file:
        labels = {row["task"]: row for row in csv.DictReader(file, delimiter="\t")}
    prompts, replies = read_prompts(folders)
    print(f"{len(prompts)} prompts, {len(prompts.keys() & labels)} of them labelled")
    for column, detector, texts in (("rejects", rejects, replies), ("states_rule", rules_in, prompts)):
        flagged = {task for task, text in texts.items() if detector(text)}
        for part in ("tuning", "second", "held-out"):
            tasks = {task for task in texts.keys() & labels if labels[task]["part"] == part}
            found, true = flagged & tasks, {task for task in tasks if labels[task][column] == "1"}
            right = len(found & true)
            print(f"{column}, {part}: precision {right} of {len(found)}, recall {right} of {len(true)}")
        print(f"{column}, to label: {sorted(flagged - labels.keys())}")


if __name__ == "__main__":
    main(sys.argv[1:])
