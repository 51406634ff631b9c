import inkgrade
from inkgrade.exam import pages, review
from inkgrade.exam.store import open_exam


def test_a_booklet_is_graded_with_the_shipped_models(example, tmp_path):
    summary = inkgrade.grade(example / "key.csv", example / "booklets" / "anitha.pdf", out=tmp_path)
    assert (summary.booklets, summary.unread, summary.failures) == (1, 0, ())
    with open_exam(tmp_path) as exam:
        extracted = [answer for answer in review.booklet_answers(exam, 1) if answer.regions]
        assert len(extracted) >= 6
        assert sum(answer.proposed for answer in extracted) >= 3
        assert pages.crop_image(exam, extracted[0].regions[0]).startswith(b"\xff\xd8")
