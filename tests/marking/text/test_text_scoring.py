import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.document import Answer
from inkgrade.marking.key import Question, RubricPoint
from inkgrade.marking.propose import Decision, learn_leniency, propose
from inkgrade.marking.text.scoring import compute_similarity
from inkgrade.messages import translate_message

PLANT_QUESTION_CELLS = {"prompt": "What do plants need to make food?", "marks": 3}
PARAPHRASE = "They soak up rain through their roots and feed on rays"


def build_decisions(*marked_texts):
    return [Decision(Answer("1", text), marks) for text, marks in marked_texts]


@pytest.mark.parametrize(
    ("text", "marks", "status"),
    [
        ("sunlight, water and carbon dioxide", 3, "auto"),
        ("Plants need minerals, H2O and chlorophyll.", 3, "auto"),
        ("sunlight, water, carbon dioxide, minerals, chlorophyll", 3, "auto"),
        ("water and sunlight", 2, "review"),
        ("water, water, water", 1, "review"),
        ("They need water and sunlight but not chlorophyll", 2, "review"),
        ("a kitchen", 0, "review"),
    ],
)
def test_any_three_of_five_points(build_question, propose_text, text, marks, status):
    points = "sunlight; water | H2O; carbon dioxide; chlorophyll; minerals"
    proposal = propose_text(build_question(**PLANT_QUESTION_CELLS, points=points, any=3), text)
    assert (proposal.proposed, proposal.status) == (marks, status)


def test_reason_quotes_matched_words_of_each_point(build_question, propose_text):
    proposal = propose_text(
        build_question(marks=3, points="సూర్యకాంతి [2]; నీరు [0.75]; పత్రహరితం"), "సూర్య కాంతి మరియు నీరు కావాలి"
    )
    assert proposal.proposed == 2.75
    assert [point.words for point in proposal.points] == [("సూర్య కాంతి",), ("నీరు",), ()]
    assert "“నీరు”" in proposal.reason and "Not found: “పత్రహరితం”" in proposal.reason
    assert translate_message(proposal.reason, "te").endswith("లేనివి: “పత్రహరితం”.")


@pytest.mark.parametrize(
    ("key", "similar", "unrelated"),
    [
        ("Evaporation of the water", "evaporatlon of the wafer", "a loud noise"),
        ("The doctor cures the disease", "a physician heals the illness", "a driver parks the lorry"),
        ("మొక్కలు ఆహారం తయారు చేస్తాయి", "మొక్కలూ ఆహారాన్ని తయారుచేస్తాయి", "బడికి వెళ్ళాను"),
        ("ځمکه د لمر شاوخوا ګرځي", "زمکه د لمر شاوخوا گرځی", "زه ښوونځي ته ځم"),
    ],
)
def test_misreads_inflection_and_synonyms_earn_marks(build_question, propose_text, key, similar, unrelated):
    question = build_question(answer=key)
    assert propose_text(question, similar).proposed >= 1
    assert (
        propose_text(question, unrelated).proposed <= 0.5
        and propose_text(question, unrelated).status == "review"
    )


def test_similarity_allows_for_inflection():
    key = "మొక్కలు ఆహారం తయారు చేస్తాయి"
    assert compute_similarity(key, key) == pytest.approx(1)
    assert compute_similarity(key, "మొక్కలూ ఆహారాన్ని తయారుచేస్తాయి") > 0.7 > 0.1 > compute_similarity(key, "బడికి వెళ్ళాను")


def test_any_model_answer_earns_full_marks(build_question, propose_text):
    question = build_question(answer="the heart | cardiac muscle")
    assert {propose_text(question, text).proposed for text in ("Heart", "Cardiac muscles.")} == {2}


def test_copied_prompt_before_answer_is_ignored(build_question, propose_text):
    proposal = propose_text(
        build_question(**PLANT_QUESTION_CELLS, answer="sunlight"),
        "What do plants need to make food? Ans: sunlight",
    )
    assert (proposal.proposed, proposal.status) == (3, "auto")


def test_strict_spelling_uses_raw_text(build_question, propose_text):
    strict = build_question(answer="necessary", spelling="strict")
    assert propose_text(build_question(answer="necessary"), "neccessary").proposed == 2
    assert propose_text(strict, "Necessary.").status == "auto"
    proposal = propose_text(strict, "necessary", raw="neccessary")
    assert (proposal.proposed, proposal.status) == (0, "review")
    assert "“neccessary” for “necessary”" in proposal.reason


def test_decision_moves_scores_of_similar_answers(build_question, propose_text):
    question, similar = (
        build_question(**PLANT_QUESTION_CELLS, answer="water and sunlight"),
        f"{PARAPHRASE} all day",
    )
    scores = [propose_text(question, similar, build_decisions((PARAPHRASE, marks))).score for marks in (0, 3)]
    assert scores[0] < propose_text(question, similar).score < scores[1] - 0.1


def test_identical_answer_gets_latest_decided_mark(build_question, propose_text):
    question = build_question(**PLANT_QUESTION_CELLS, answer="water and sunlight")

    def propose_after(*marks):
        proposal = propose_text(
            question, PARAPHRASE.upper() + ".", build_decisions(*((PARAPHRASE, mark) for mark in marks))
        )
        return proposal.proposed, proposal.status

    assert propose_after(2.5) == (2.5, "auto")
    assert propose_after(2.5, 1) == (1, "review")
    assert propose_after(0) == (0, "review")


def test_reduced_mark_for_key_wording_disables_automatic_full_marks(build_question, propose_text):
    question = build_question(**PLANT_QUESTION_CELLS, answer="water and sunlight")
    assert propose_text(question, "sunlight and water").status == "auto"
    assert (
        propose_text(question, "sunlight and water", build_decisions(("water and sunlight", 1))).status
        == "review"
    )


def test_leniency_applies_to_other_questions(build_question, propose_text):
    decided_question, other_question = (
        build_question(**PLANT_QUESTION_CELLS, answer="water and sunlight"),
        build_question(answer="Friction slows the ball"),
    )
    texts = ["water", "sunlight", "light", "some water", "rain", "the sun"]
    leniencies = (
        learn_leniency({decided_question: build_decisions(*((text, marks) for text in texts))})
        for marks in (0, 3)
    )
    strict_score, lenient_score = (
        propose_text(other_question, "the ball gets slow", (), leniency).score for leniency in leniencies
    )
    assert strict_score < propose_text(other_question, "the ball gets slow").score < lenient_score


def test_proposal_is_independent_of_batch(build_question):
    question = build_question(**PLANT_QUESTION_CELLS, answer="water and sunlight")
    texts = [
        f"{first} and {second}" for first in ("water", "soil", "rain") for second in ("sun", "air", "light")
    ]
    together = propose(question, [Answer("1", text) for text in texts])
    alone = [propose(question, [Answer("1", text)], peer_texts=texts[::-1])[0] for text in texts]
    assert [proposal.score for proposal in alone] == pytest.approx(
        [proposal.score for proposal in together], abs=1e-4
    )


def test_overlong_answer_goes_to_review(build_question, propose_text):
    proposal = propose_text(build_question(answer="water"), "water " * 4_000)
    assert (proposal.status, proposal.doubts) == ("review", ("The answer is longer than 20,000 characters.",))


FRAGMENTS = st.sampled_from(
    [
        *[
            "the",
            "not",
            "or",
            "water",
            "air",
            "A",
            "5",
            "౫",
            "½",
            "m",
            "నీరు",
            "కాదు",
            "نه",
            "له",
            "لمر",
            "+",
            "-",
            ";",
            ",",
            ".",
            "'",
            "(",
            ")",
            "²",
            "\u200c",
            "َ",
            "ఁ",
            "😀",
            "ﷺ",
        ],
        " ",
        " ",
        " ",
        "\n",
    ]
)
TEXTS = st.lists(FRAGMENTS, min_size=1, max_size=10).map("".join).filter(str.strip)


@given(TEXTS, TEXTS, TEXTS, TEXTS, st.booleans())
def test_arbitrary_text_gets_mark_and_translatable_reason(key, prompt, text, other, as_points):
    points = (RubricPoint((key, other)), RubricPoint((prompt,))) if as_points else ()
    question = Question("1", "text", 2, prompt, () if as_points else (key,), points=points)
    for proposal in propose(question, [Answer("1", text), Answer("1", key)], build_decisions((other, 1))):
        assert 0 <= proposal.score <= 1 and 0 <= proposal.confidence <= 1 and proposal.reason
        assert proposal.proposed or proposal.status == "review"
        assert all(
            translate_message(message, "te") != message for message in (proposal.reason, *proposal.doubts)
        )
