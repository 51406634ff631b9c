"""Answers with the key's words and the incorrect meaning, in each language, with and without decisions."""

from pathlib import Path

import pytest

from inkgrade.document import Answer
from inkgrade.marking.key import Question
from inkgrade.marking.propose import Decision, Leniency, propose

HIGH_LENIENCY = Leniency(0.35, -0.6, 200, 0.1)


def load_cases():
    for block in (
        Path(__file__)
        .with_name("adversarial_answers.txt")
        .read_text(encoding="utf-8")
        .strip()
        .split("\n\n")[1:]
    ):
        (_, prompt), (_, key), *answers = (line.split(" ", 1) for line in block.splitlines())
        correct = [text for label, text in answers if label == "+"]
        incorrect = [text for label, text in answers if label != "+"] + [
            prompt,
            f"{prompt} {prompt}",
            prompt[3:],
        ]
        yield pytest.param(Question("1", "text", 2, prompt, (key,)), correct, incorrect, id=key[:20])


def propose_by_text(question, texts, *propose_arguments):
    return dict(
        zip(texts, propose(question, [Answer("1", text) for text in texts], *propose_arguments), strict=True)
    )


@pytest.mark.parametrize(("question", "correct", "incorrect"), list(load_cases()))
@pytest.mark.parametrize("has_decisions", [False, True])
def test_incorrect_answers_are_never_automatic(question, correct, incorrect, has_decisions):
    propose_arguments = (
        ([Decision(Answer("1", text), 2) for text in correct * 4], HIGH_LENIENCY) if has_decisions else ()
    )
    proposals = propose_by_text(question, correct + incorrect, *propose_arguments)
    assert [text for text in incorrect if proposals[text].status == "auto"] == []


@pytest.mark.parametrize(("question", "correct", "incorrect"), list(load_cases()))
def test_correct_answers_earn_marks(question, correct, incorrect):
    proposals = propose_by_text(question, correct + incorrect)
    assert (proposals[correct[0]].status, proposals[correct[0]].proposed) == ("auto", 2)
    assert [text for text in correct if proposals[text].proposed < 1] == []
    assert proposals[question.prompt].proposed == 0
