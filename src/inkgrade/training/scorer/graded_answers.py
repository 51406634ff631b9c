"""Load the public sets of graded short answers, grouped by question, and simulate recognition errors."""

import json
import unicodedata
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from inkgrade.marking.question import Question

CREDITS = (
    "SciEntsBank and Beetle, training splits (Dzikovska et al., SemEval-2013 Task 7): CC BY-SA",
    "Computer science answers (Mohler, Bunescu, Mihalcea, ACL 2011): no terms seen",
    "SAF, training split (Filighera et al., ACL 2022): MIT",
    "AR-ASAG (Ouahrani and Bennouar, LREC 2020): no terms seen",
    "SemRel2024 Telugu, training split (Ousidhoum et al.): no terms seen",
)
RELATEDNESS_SOURCE = "semrel-te"
# The Hindi set is excluded, so that it measures transfer to a language with no training answers.
_TRAINING_SOURCES = ("scientsbank", "beetle", "mohler", "saf-en", "ar-asag")


class GradedAnswers(NamedTuple):
    """One question, with its answers and their graders' scores."""

    source: str  # the data set's name
    question: Question
    texts: list[str]
    scores: list[float]  # in [0, 1]


def read_dataset_rows(data_directory: Path, source: str) -> list[dict[str, Any]]:
    with (data_directory / "marking" / f"{source}.jsonl").open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def load_graded_answers(
    data_directory: Path, source: str, row_filter: Callable[[dict[str, Any]], bool] = lambda row: True
) -> list[GradedAnswers]:
    """Skip empty answers, and those outside the standard subset of 2,273 in Mohler's set."""
    by_question: dict[str, GradedAnswers] = {}
    for row in read_dataset_rows(data_directory, source):
        if row_filter(row) and row.get("in_2273", True) and row["answer"].strip():
            references = tuple(row["reference"])
            question = Question(row["question_id"], "text", row["max_score"], row["question"], references)
            answers = by_question.setdefault(question.id, GradedAnswers(source, question, [], []))
            answers.texts.append(row["answer"])
            answers.scores.append(min(1.0, row["score"] / row["max_score"]))
    return list(by_question.values())


def load_relatedness_pairs(data_directory: Path, split: str) -> list[GradedAnswers]:
    """Return each Telugu sentence pair of `split` as a question with one answer."""
    return [
        GradedAnswers(
            RELATEDNESS_SOURCE, Question(row["id"], "text", 1, "", (row["a"],)), [row["b"]], [row["score"]]
        )
        for row in read_dataset_rows(data_directory, RELATEDNESS_SOURCE)
        if row["split"] == split
    ]


def load_training_sets(data_directory: Path) -> list[GradedAnswers]:
    answer_sets = [
        answers
        for source in _TRAINING_SOURCES
        for answers in load_graded_answers(
            data_directory, source, lambda row: row["split"] in ("train", "all")
        )
    ]
    return answer_sets + load_relatedness_pairs(data_directory, "train")


def simulate_misreads(text: str, error_rate: float, random: Random) -> str:
    """Substitute, delete or insert characters at `error_rate`, concentrated in a third of the words."""
    letters = [character for character in text if unicodedata.category(character)[0] in "LM"] or [" "]
    output = []
    for word in text.split():
        error_probability = error_rate * 3 if random.random() < 1 / 3 else 0
        # Three substitutions, a deletion, and None for an insertion.
        edits = (random.choice(letters), random.choice(letters), random.choice(letters), "", None)
        for character in word + " ":
            replacement = character if random.random() >= error_probability else random.choice(edits)
            output.append(character + random.choice(letters) if replacement is None else replacement)
    return "".join(output).strip() or text
