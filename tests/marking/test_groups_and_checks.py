"""Answer groups, the review order, the audit sample and the warning about the key."""

from inkgrade.document import Answer
from inkgrade.marking.checks import detect_key_disagreement, select_audit_sample
from inkgrade.marking.groups import group_answers
from inkgrade.marking.propose import propose


def build_class(question, texts):
    answers = [Answer("1", text) for text in texts]
    return question, answers, propose(question, answers)


def test_similar_answers_are_grouped_in_order_of_uncertainty(build_question):
    correct, incorrect = "the water evaporates from the dish", "my cat drank all of it at night"
    texts = [
        correct,
        incorrect,
        incorrect.upper(),
        incorrect + " too",
        correct.replace("evaporates", "never evaporates"),
    ]
    groups = group_answers(*build_class(build_question(answer=correct), texts))
    assert [sorted(group.members) for group in groups] == [[1, 2, 3], [4], [0]]


def test_answers_with_different_meanings_are_not_grouped(build_question):
    texts = [
        f"my teacher said that the old iron bar {words} after a long while"
        for words in (
            "grows by 5",
            "grows by 50",
            "grows by -5",
            "gets hotter",
            "gets colder",
            "gets no colder",
        )
    ]
    assert len(group_answers(*build_class(build_question(answer="photosynthesis"), texts))) == len(texts)


def test_audit_sample_is_stable_when_an_id_is_removed():
    ids = [(student, "1") for student in range(100)]
    sample = select_audit_sample(ids, 10)
    assert len(set(sample)) == 10 and sample != ids[:10]
    assert select_audit_sample([item for item in ids if item != sample[0]], 9) == sample[1:]


def test_warns_when_class_disagrees_with_key(build_question):
    question = build_question(type="choice", answer="B")
    assert "9 of 10 disagree with the key; 8 wrote “D”" in detect_key_disagreement(
        *build_class(question, "DDDDDDDDAB")
    )
    assert detect_key_disagreement(*build_class(question, "DDDDDBBBBB")) is None
