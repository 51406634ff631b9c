import csv
from base64 import b64encode
from dataclasses import replace

import cv2
import numpy as np
import pytest

import inkgrade
from inkgrade.document import Answer, WordEmbedding
from inkgrade.errors import InkgradeError
from inkgrade.exam import review
from inkgrade.exam.store import open_exam
from inkgrade.marking.propose import load_scorer, propose
from inkgrade.marking.question import Question
from inkgrade.marking.text.visual_correction import correct_misreads
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.line.visual_bert import load_visual_bert

ENGLISH_MODEL_DIRECTORY = SHIPPED_MODELS_DIRECTORY / "english"
QUESTION = Question("1", "text", 2, answers=("Leaves hold chlorophyll and 1947 cells.",))


def build_embedding(word, match_probability=0.1):
    model = load_visual_bert(ENGLISH_MODEL_DIRECTORY)
    return WordEmbedding(
        model.name, match_probability, b64encode((127 * model.embed_texts([word])).astype(np.int8)).decode()
    )


def correct_word(recognized, embedding, question=QUESTION):
    return correct_misreads(
        question,
        [Answer("1", f"it has\n{recognized}", word_embeddings=((recognized, embedding),))],
        [ENGLISH_MODEL_DIRECTORY],
    )[0]


def test_a_misread_key_word_is_corrected_and_raises_a_doubt():
    answer = correct_word("dilaraplyu.", build_embedding("chlorophyll"))
    assert answer.text == "it has\nchlorophyll."
    assert answer.doubts == ("“dilaraplyu.” was taken as a misreading of “chlorophyll”.",)


@pytest.mark.parametrize(
    ("recognized", "written", "match_probability", "strict"),
    [
        ("dilaraplyu", "mitochondria", 0.1, False),
        ("chlorofil", "chlorophyll", 0.95, False),
        ("chlorofil", "chlorophyll", 0.1, True),
        ("1941", "1947", 0.1, False),
    ],
)
def test_other_words_confident_readings_strict_spelling_and_numbers_are_unchanged(
    recognized, written, match_probability, strict
):
    answer = correct_word(
        recognized, build_embedding(written, match_probability), replace(QUESTION, strict_spelling=strict)
    )
    assert (answer.text, answer.doubts) == (f"it has\n{recognized}", ())


def test_embeddings_of_another_model_are_ignored():
    assert not correct_word("dilaraplyu", build_embedding("chlorophyll")._replace(model="other")).doubts


def test_an_exam_stores_embeddings_and_rescores_without_its_scans(tmp_path):
    page = np.full((700, 1400), 255, np.uint8)
    cv2.putText(page, "1. Ice melts in the sun", (60, 150), cv2.FONT_HERSHEY_SIMPLEX, 1.6, 0, 2)
    cv2.imwrite(str(tmp_path / "asha.png"), page)
    key, exam_directory = tmp_path / "key.csv", tmp_path / "exam"

    def grade_with_answer(answer, *inputs, **options):
        key.write_text(f"question,type,marks,prompt,answer\n1,text,2,,{answer}\n")
        assert not inkgrade.grade(key, *inputs, out=exam_directory, **options).failures
        with (
            open_exam(exam_directory) as exam,
            (exam_directory / "answers.csv").open(encoding="utf-8-sig") as table,
        ):
            (attempt,) = review.answer(exam, 1).extracted_attempts
            return dict(attempt.word_embeddings), next(csv.DictReader(table))

    assert not grade_with_answer("Water boils", tmp_path / "asha.png")[0]
    embeddings, before = grade_with_answer("Water boils", visual_bert=True)
    assert "melts" in embeddings
    for scan in (exam_directory / "originals").iterdir():
        scan.write_bytes(b"")
    stored_embeddings, after = grade_with_answer("Ice melts in the sun")
    assert stored_embeddings == embeddings and after["text"] == before["text"]
    assert float(before["score"]) < 0.5 < float(after["score"])


def test_a_recognizer_without_visual_bert_is_refused(tmp_path, request):
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,text,2,,Ice\n")
    model = request.config.rootpath / "tests/reading/model-version-1"
    with pytest.raises(InkgradeError, match="has no visual-bert"):
        inkgrade.grade(tmp_path / "key.csv", out=tmp_path / "exam", model=model, visual_bert=True)


def test_scorer_scores_the_corrected_text_and_reports_the_correction():
    embeddings = (("dilaraplyu", build_embedding("chlorophyll", 0.1)),)
    answer = Answer(
        "1", "Leaves hold dilaraplyu and 1947 cells.", doubts=("earlier",), word_embeddings=embeddings
    )
    (uncorrected,) = propose(QUESTION, [answer])
    (corrected,) = propose(
        QUESTION, [answer], scorer=load_scorer(recognizer_directories=[ENGLISH_MODEL_DIRECTORY])
    )
    assert uncorrected.score < corrected.score == 1
    assert corrected.doubts == ("earlier", "“dilaraplyu” was taken as a misreading of “chlorophyll”.")
