"""Agreement of the text scorer with model-labelled school answers in Telugu, English and Pashto.

python benchmarks/marking_school_answers.py [--split development|test] [--bert MODEL]
"""

import argparse
import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inkgrade.document import Answer
from inkgrade.marking.key import read_key
from inkgrade.marking.propose import load_scorer, propose

DATA_DIRECTORY = Path(__file__).with_name("school_answers")
LANGUAGES = {"te": "Telugu", "en": "English", "ps": "Pashto"}
CATEGORY_LABELS = {
    "own_words": "Right, in the student's own words",
    "misspelt": "Right, with misspellings",
    "partial": "Half right",
    "negated": "Wrong: negated",
    "false_statement": "Wrong: the key's words in a false statement",
    "keywords": "Wrong: keywords only",
    "unrelated": "Wrong: unrelated",
}
MAX_ERROR = 0.25  # as a fraction of the question's marks


class Outcome(NamedTuple):
    category: str
    expected: float  # this and the next two are fractions of the question's marks
    proposed: float
    score: float
    is_automatic: bool


def score_language(language, split, scorer):
    with (DATA_DIRECTORY / f"{language}-answers.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if split in (None, row["split"])]
    for question in read_key(DATA_DIRECTORY / f"{language}-key.csv").questions:
        labelled = [row for row in rows if row["question"] == question.id]
        proposals = propose(question, [Answer(question.id, row["answer"]) for row in labelled], scorer=scorer)
        for row, proposal in zip(labelled, proposals, strict=True):
            expected, proposed = float(row["expected"]) / question.marks, proposal.proposed / question.marks
            yield Outcome(row["category"], expected, proposed, proposal.score, proposal.status == "auto")


def compute_figures(outcomes):
    for category, label in CATEGORY_LABELS.items():
        yield label, f"{np.mean([item.proposed for item in outcomes if item.category == category]):.2f}"
    correlation = np.corrcoef([item.score for item in outcomes], [item.expected for item in outcomes])[0, 1]
    yield "Pearson r of the score, over all answers", f"{correlation:.2f}"
    errors = [abs(item.proposed - item.expected) for item in outcomes if item.is_automatic]
    yield "Automatic", f"{len(errors)} of {len(outcomes)}"
    yield "Automatic, and over a quarter of the marks off", str(sum(error > MAX_ERROR for error in errors))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["development", "test"], help="by default, both")
    parser.add_argument("--bert", default="")
    options = parser.parse_args()
    scorer = load_scorer(options.bert)
    columns = [dict(compute_figures(list(score_language(code, options.split, scorer)))) for code in LANGUAGES]
    print(f"| Mean fraction of the marks proposed | {' | '.join(LANGUAGES.values())} |")
    print("|---" * (len(columns) + 1) + "|")
    for label in columns[0]:
        print(f"| {label} | {' | '.join(column[label] for column in columns)} |")


if __name__ == "__main__":
    main()
