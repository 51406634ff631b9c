"""Typed answers scored per second of CPU time, on one core.

OMP_NUM_THREADS=1 python benchmarks/marking_speed.py ../shared/data
"""

import sys
import time
from functools import partial
from pathlib import Path
from random import Random

from inkgrade.document import Answer
from inkgrade.marking.groups import group_answers
from inkgrade.marking.propose import Decision, load_scorer, propose
from inkgrade.marking.question import Question
from inkgrade.training.scorer.graded_answers import load_graded_answers, simulate_misreads


def print_throughput(label, answer_sets, process_answers=propose):
    """`answer_sets` holds (question, texts) pairs."""
    start = time.process_time()
    for question, texts in answer_sets:
        process_answers(question, [Answer("", text) for text in texts])
    seconds, answer_count = time.process_time() - start, sum(len(texts) for _, texts in answer_sets)
    print(
        f"{label}: {answer_count:,} answers in {seconds:.2f} s, {answer_count / seconds:,.0f} a second",
        flush=True,
    )


def main(data_directory):
    random = Random(0)
    start = time.process_time()
    load_scorer()
    print(f"Loading the scorer: {time.process_time() - start:.2f} s")
    for source in ("scientsbank", "mohler", "saf-en"):
        answer_sets = load_graded_answers(data_directory, source)
        print_throughput(source, [(graded.question, graded.texts) for graded in answer_sets])

    sentences = (data_directory / "text" / "te-stories.txt").read_text(encoding="utf-8").splitlines()
    question = Question("1", "text", 2, sentences[0], (sentences[1],))
    texts = [simulate_misreads(random.choice(sentences), 0.1, random) for _ in range(5_000)]
    print_throughput("One Telugu question, misread", [(question, texts)])
    decisions = [Decision(Answer("", text), random.choice([0, 1, 2])) for text in texts[:300]]
    print_throughput(
        "The same after 300 decisions", [(question, texts)], partial(propose, decisions=decisions)
    )
    proposals = propose(question, [Answer("", text) for text in texts])
    print_throughput("Grouping them", [(question, texts)], partial(group_answers, proposals=proposals))
    essays = [" ".join(random.sample(sentences, 40))[:10_000] for _ in range(61)]
    print_throughput("Essays of 450 words", [(Question("2", "text", 10, "", (essays[0],)), essays[1:])])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
