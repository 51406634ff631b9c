import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.marking.key import Key, Question
from inkgrade.marking.totals import ScoredAttempt, compute_total


def build_key(count, best=0, **settings):
    questions = (
        Question(str(index), "text", 10, group="g" * bool(best), best=best) for index in range(count)
    )
    return Key(tuple(questions), **settings)


def build_confirmed_attempts(*marks):
    return [ScoredAttempt(str(index), "confirmed", mark) for index, mark in enumerate(marks)]


def test_best_four_of_six_count():
    total = compute_total(build_key(6, 4), build_confirmed_attempts(3, 9, 1, 7, 5))
    assert total.total == 24
    assert [total.question_statuses[index] for index in "125"] == ["confirmed", "excess", "blank"]


def test_sub_parts_form_one_alternative():
    parts = tuple(
        Question(name, "text", marks, group="g", best=1) for name, marks in [("5a", 2), ("5b", 2), ("6", 4)]
    )
    attempts = [
        ScoredAttempt("5a", "auto", 2),
        ScoredAttempt("5b", "auto", 1.5),
        ScoredAttempt("6", "auto", 3),
    ]
    assert compute_total(Key(parts), attempts).total == 3.5


@pytest.mark.parametrize(("marks", "expected"), [((10, 9.5), 20), ((10, 8.5), 19), ((0.1 + 0.2, 0.7), 1)])
def test_total_is_rounded_up(marks, expected):
    assert compute_total(build_key(2, round_up=True), build_confirmed_attempts(*marks)).total == expected


def test_zero_blank_pending_absent_and_dropped_are_distinct():
    key = Key((*build_key(3).questions, Question("3", "text", 10, dropped=True)))
    total = compute_total(
        key,
        [ScoredAttempt("0", "confirmed", 0), ScoredAttempt("1", "review", 4), ScoredAttempt("3", "auto", 10)],
    )
    assert list(total.question_statuses.values()) == ["confirmed", "review", "blank", "dropped"]
    assert (total.total, total.provisional, total.pending, total.marks["1"]) == (None, 4, 1, None)
    assert (compute_total(key, []).absent, compute_total(key, []).total) == (True, None)


def test_total_near_pass_mark_goes_to_review():
    key = build_key(2, pass_mark=7)
    assert compute_total(key, [ScoredAttempt("0", "auto", 6.5)]).statuses == ("review",)
    assert compute_total(key, [ScoredAttempt("0", "auto", 10)]).total == 10
    assert compute_total(key, build_confirmed_attempts(6.5)).total == 6.5


MARKS = st.integers(0, 20).map(lambda halves: halves / 2)


@given(
    st.lists(st.tuples(st.sampled_from("0123"), st.booleans(), MARKS, MARKS), min_size=1, max_size=7),
    st.integers(0, 4),
)
def test_excess_attempts_cannot_change_total(entries, best):
    key = build_key(4, best)
    first = compute_total(
        key,
        [
            ScoredAttempt(question, "review" if is_pending else "auto", mark)
            for question, is_pending, mark, _ in entries
        ],
    )
    decided = [
        ScoredAttempt(question, "confirmed", final)
        if status == "review"
        else ScoredAttempt(question, "review" if is_pending else "auto", mark)
        for (question, is_pending, mark, final), status in zip(entries, first.statuses, strict=True)
    ]
    best_marks = {}
    for question, is_pending, mark, final in entries:
        best_marks[question] = max(best_marks.get(question, 0), final if is_pending else mark)
    assert compute_total(key, decided).total == sum(sorted(best_marks.values())[-best:])
