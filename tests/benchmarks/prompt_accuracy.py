"""Scores the reading of rejections and rules against model-labelled prompts of real transcripts.

    python -m tests.benchmarks.prompt_accuracy TRANSCRIPTS

The labels are stored by task id. A `sample` row was chosen without the detectors, from the short prompts that
follow an edit or have a word such as "always", and counts for recall. A `flagged` row is any other prompt
that a detector fired on, so that precision covers every prompt.
"""

import csv
import sys
from pathlib import Path

from lodemap.domain.prompts import rejects
from lodemap.domain.rule_wording import rules_in
from lodemap.ingest.tasks.transcripts import Transcript


def main(folder):
    with Path(__file__).with_name("prompt_labels.tsv").open() as file:
        labels = {row["task"]: row for row in csv.DictReader(file, delimiter="\t")}
    turns = (turn for file in sorted(Path(folder).rglob("*.jsonl")) for turn in Transcript(file).turns())
    prompts = {turn[0].task: turn[0].text for turn in turns}
    print(f"{len(prompts)} prompts, {len(prompts.keys() & labels)} of them labelled")
    for column, detector in (("rejects", rejects), ("states_rule", rules_in)):
        found = {task for task, text in prompts.items() if detector(text)}
        true = {task for task, row in labels.items() if row[column] == "1"}
        sampled = {task for task in true if labels[task]["chosen"] == "sample"}
        print(
            f"{column}: precision {len(found & true)} of {len(found & labels.keys())},",
            f"recall {len(found & sampled)} of {len(sampled)}; to label: {sorted(found - labels.keys())}",
        )


if __name__ == "__main__":
    main(sys.argv[1])
