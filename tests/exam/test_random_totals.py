"""Totals of random exams, graded from files, against a calculation that shares no code with the package."""

import math
import random
from fractions import Fraction

import pytest

from inkgrade.exam import decisions, review
from inkgrade.exam.booklets import booklets
from inkgrade.exam.paper_sets import choose_paper_set


def generate_paper(rng, sections):
    """Each section is (marks, count, best), in a random order. `best` is 0 if every question counts."""
    paper = []
    for index, (marks, count, best) in rng.sample(list(enumerate(sections)), len(sections)):
        for _ in range(count):
            negative = marks * Fraction(rng.choice([0, 1, 2, 4]), 4)
            group = f"g{index}" if best else ""
            paper.append((marks, negative, rng.choice("ABCD"), group, best))
    return dict(enumerate(paper, 1))


def compute_expected_total(paper, marks_by_number, round_up):
    total, groups = Fraction(0), {}
    for number, marks in marks_by_number.items():
        *_, group, best = paper[number]
        if group:
            groups.setdefault((group, best), []).append(marks)
        else:
            total += marks
    for (_, best), marks in groups.items():
        total += sum(sorted(marks, reverse=True)[:best])
    return math.ceil(total) if round_up else total


@pytest.mark.parametrize("seed", range(12))
def test_totals_equal_an_independent_calculation(workspace, seed):
    rng = random.Random(seed)
    counts = [rng.randint(1, 4) for _ in range(3)]
    sections = [(rng.randint(1, 4), count, rng.randint(0, count)) for count in counts]
    papers = {name: generate_paper(rng, sections) for name in "ABC"[: rng.randint(1, 3)]}
    round_up = rng.random() < 0.3
    key_rows = [
        f"{name},{number},choice,{marks},{float(negative)},{option},{group},{best or ''},{'up' * round_up}"
        for name, paper in papers.items()
        for number, (marks, negative, option, group, best) in paper.items()
    ]
    header = "set,question,type,marks,negative,answer,group,best,rounding"
    workspace.write_file("key.csv", "\n".join([header, *key_rows]))
    students, typed_rows = {}, []
    for student in (f"s{index}" for index in range(10)):
        name, earned = rng.choice(list(papers)), {}
        for number, (marks, negative, option, *_) in papers[name].items():
            answer = rng.choice([option, "", rng.choice("ABCD")])
            typed_rows.append(f"{student},{number},{answer},{name}")
            if answer:
                earned[number] = marks if answer == option else -negative
        students[student] = name, earned
    workspace.write_typed_answers(*typed_rows, header="student,question,answer,set")
    workspace.grade_exam()

    exam = workspace.open_exam()
    for booklet in booklets(exam):
        name, earned = students[booklet.student]
        if booklet.total is None:  # by chance, its answers fit another set
            choose_paper_set(exam, booklet.id, name)
        answer = rng.choice(review.booklet_answers(exam, booklet.id))
        marks, negative, *_ = papers[name][int(answer.question.id)]
        earned[int(answer.question.id)] = given = rng.choice([-negative, 0, Fraction(1, 2), marks])
        decisions.decide(exam, answer.id, float(given), answer.version)
    workspace.grade_exam()

    assert {row["student"]: Fraction(row["total"]) for row in workspace.read_table("marks.csv")} == {
        student: compute_expected_total(papers[name], earned, round_up)
        for student, (name, earned) in students.items()
    }
