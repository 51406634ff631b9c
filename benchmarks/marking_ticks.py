"""How well ticks train a rubric point. Each SciEntsBank question is one point, ticked for a correct answer.

python benchmarks/marking_ticks.py ../shared/data
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

from inkgrade.document import Answer
from inkgrade.marking.propose import Decision, propose
from inkgrade.marking.question import RubricPoint
from inkgrade.marking.rubric import build_rubric
from inkgrade.marking.text.point_learning import MIN_TICKED_FRACTION
from inkgrade.training.scorer.graded_answers import load_graded_answers

TICK_COUNTS = (0, 5, 20)


def count_agreements(graded, tick_count):
    """Return how many held-out answers get the correct tick, and how many there are."""
    question = replace(graded.question, answers=(), points=(RubricPoint(graded.question.answers[:1]),))
    examples = [
        (Answer("", text), score == 1) for text, score in zip(graded.texts, graded.scores, strict=True)
    ]
    Random(0).shuffle(examples)
    rubric = build_rubric(question)
    decisions = [
        Decision(answer, question.marks * is_correct, rubric.build_ticks([0] if is_correct else []))
        for answer, is_correct in examples[:tick_count]
    ]
    held_out = examples[max(TICK_COUNTS) :]
    proposals = propose(question, [answer for answer, _ in held_out], decisions)
    ticks = [any(match.share >= MIN_TICKED_FRACTION for match in proposal.points) for proposal in proposals]
    return sum(tick == is_correct for tick, (_, is_correct) in zip(ticks, held_out, strict=True)), len(ticks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    answer_sets = load_graded_answers(
        data_directory, "scientsbank", lambda row: row["split"] == "unseen_questions"
    )
    for tick_count in TICK_COUNTS:
        counts = [count_agreements(graded, tick_count) for graded in answer_sets]
        agreed_count, total = map(sum, zip(*counts, strict=True))
        print(f"After {tick_count} answers: {agreed_count / total:.1%} of {total} ticks agree")


if __name__ == "__main__":
    main()
