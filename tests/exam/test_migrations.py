"""Exams written by earlier releases. Never regenerate the fixtures: they stand for what users have."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from string import Formatter
from tomllib import loads

import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.exam import booklets, checks, decisions, pages, review
from inkgrade.exam.history import history
from inkgrade.exam.keys import set_key
from inkgrade.exam.pipeline import has_work, process
from inkgrade.exam.repositories import migrations
from inkgrade.exam.repositories.migrations.message_parser import TEMPLATE_DIRECTORY, parse_stored_text
from inkgrade.exam.repositories.proposals import has_legacy_proposals
from inkgrade.exam.repositories.serialization import decode_message, encode_json, encode_message
from inkgrade.marking.key import Key, Question
from inkgrade.messages import Message, join_messages, translate_message

FIXTURE_DIRECTORY = Path(__file__).with_name("fixtures")
GRADER_COLUMNS = "id, marks, marker, decided, imported, unattempted, comment, transcript, boxes, flag != ''"


def copy_fixture(workspace, format_version):
    shutil.copytree(FIXTURE_DIRECTORY / f"format-{format_version}", workspace.exam_directory)


def query_database(workspace, sql):
    """Read the file without migrating it."""
    with closing(sqlite3.connect(workspace.exam_directory / "exam.sqlite")) as connection:
        return connection.execute(sql).fetchall()


def force_extraction(exam):
    set_key(exam, Key((*exam.key.questions, Question("5", "manual", 1))))
    process(exam)


def is_translated(text):
    return any("\u0c00" <= character <= "\u0c7f" for character in translate_message(text, "te"))


@pytest.mark.parametrize("format_version", [1, 2])
def test_formats_1_and_2_keep_their_decisions_and_readings(workspace, format_version):
    copy_fixture(workspace, format_version)
    exam = workspace.open_exam()
    force_extraction(exam)
    assert [answer.text for answer in review.question_answers(exam, "1")] == ["B", "A"]
    inkgrade.export_exam(workspace.exam_directory)
    assert workspace.read_marks()["asha"] == ["1", "2", "4.5", "-", "-", "7.5", "0", "001", "Asha"]
    commented = workspace.get_answer("asha", "3")
    assert (commented.marker, commented.comment) == ("Uma", "బాగుంది")
    assert workspace.get_answer("ravi", "2").marker == ("Uma" if format_version == 2 else "")
    assert workspace.read_page_count == 0


def test_published_format_3_exports_the_tables_that_its_release_wrote(workspace):
    copy_fixture(workspace, 3)
    expected_answers, expected_marks = workspace.read_table("answers.csv"), workspace.read_marks()
    exam = workspace.open_exam()
    with exam.write_transaction():
        exam.set_setting("published", True)
    assert not has_work(exam)
    inkgrade.export_exam(workspace.exam_directory)
    rows = workspace.read_table("answers.csv")
    assert {row.pop("pages") for row in rows} == {"", "1", "2"}
    assert (rows, workspace.read_marks()) == (expected_answers, expected_marks)


@pytest.mark.parametrize("is_published", [False, True])
@pytest.mark.parametrize("format_version", [1, 2, 3])
def test_automatic_marks_of_earlier_rules_are_scored_again(workspace, format_version, is_published):
    copy_fixture(workspace, format_version)
    with closing(sqlite3.connect(workspace.exam_directory / "exam.sqlite")) as connection, connection:
        # Those releases ignored a unit that the key lacks.
        connection.execute(
            """UPDATE answer SET attempts = json_set(attempts, '$[0].text', '100 kg'), text = '100 kg'
            WHERE question = '2' AND booklet = (SELECT id FROM booklet WHERE student = 'asha')"""
        )
        connection.execute("REPLACE INTO setting VALUES ('published', ?)", [json.dumps(is_published)])
    sql = "SELECT id, marks, marker, comment, flag != '' FROM answer WHERE marks IS NOT NULL"
    expected_decisions, exam = query_database(workspace, sql), workspace.open_exam()
    if is_published:
        process(exam)
        assert workspace.get_answer("asha", "2").status == "auto"
        checks.reopen(exam)
    with pytest.raises(InkgradeError):
        checks.publish(exam)
    assert has_legacy_proposals(exam.database)
    process(exam)
    answer = workspace.get_answer("asha", "2")
    assert answer.status == "review"
    [change] = history(exam, answer=answer.id)
    assert (change.before, change.after) == ({"marks": 2}, {"marks": None, "cause": "upgrade"})
    assert query_database(workspace, sql) == expected_decisions
    assert not has_work(exam) and not has_legacy_proposals(exam.database)


def test_format_3_messages_are_translated(workspace):
    copy_fixture(workspace, 3)
    exam = workspace.open_exam()
    answers = [
        answer for booklet in booklets.booklets(exam) for answer in review.booklet_answers(exam, booklet.id)
    ]
    texts = {
        *(text for answer in answers for text in (answer.proposal_reason, *answer.doubts)),
        *(doubt for answer in answers for attempt in answer.extracted_attempts for doubt in attempt.doubts),
        *(booklet.doubt for booklet in booklets.booklets(exam) if booklet.doubt),
        *(page.problem for page in pages.flagged_pages(exam) if page.problem),
    }
    assert len(texts) > 15
    # The fake extractor's doubt is in no catalog, so it must be kept as plain text.
    assert {text for text in texts if not is_translated(text)} == {"Some writing belongs to no question."}
    [file_notice] = [notice for notice in checks.notices(exam) if notice.kind == "file"]
    assert "is not a PDF" in file_notice.message
    assert "is not a PDF" not in translate_message(file_notice.message, "te")
    # A comment is the grader's own text, even where it equals a message.
    assert translate_message(workspace.get_answer("asha", "3").reason, "te").endswith("Not attempted.")


def test_format_3_decisions_survive_migration_and_extraction_without_new_flags(workspace):
    copy_fixture(workspace, 3)
    sql = f"SELECT {GRADER_COLUMNS} FROM answer WHERE question != '5'"
    expected, versions = (
        query_database(workspace, sql),
        query_database(workspace, "SELECT version FROM answer"),
    )
    exam = workspace.open_exam()
    assert query_database(workspace, "SELECT version FROM answer") == versions
    force_extraction(exam)
    assert query_database(workspace, sql) == expected
    assert (workspace.get_answer("ravi", "2").text, workspace.read_page_count) == ("100", 0)


def test_format_3_history_can_be_undone_and_stays_append_only(workspace):
    copy_fixture(workspace, 3)
    [(entry_count,)] = query_database(workspace, "SELECT count(*) FROM history")
    exam = workspace.open_exam()
    assert len(history(exam)) == entry_count
    decisions.undo(exam, "Vijay")
    answer = workspace.get_answer("vani", "1")
    assert (answer.marks, [doubt.code for doubt in answer.doubts]) == (0, ["answers.key_changed"])
    assert history(exam, limit=1)[0].after["flag"] == "The key changed after this was marked."
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        exam.database.execute("UPDATE history SET marker = 'x'")


def test_an_interrupted_migration_changes_nothing(workspace, monkeypatch):
    def interrupt(connection):
        raise KeyboardInterrupt

    copy_fixture(workspace, 3)
    expected = query_database(workspace, "SELECT * FROM answer")
    with monkeypatch.context() as patch:
        patch.setitem(migrations._DATA_MIGRATIONS, 4, [*migrations._DATA_MIGRATIONS[4], interrupt])
        with pytest.raises(KeyboardInterrupt):
            workspace.open_exam()
    assert query_database(workspace, "PRAGMA user_version") == [(3,)]
    assert query_database(workspace, "SELECT * FROM answer") == expected
    assert workspace.get_answer("asha", "3").marks == 4.5


@pytest.mark.parametrize("path", sorted(TEMPLATE_DIRECTORY.glob("*.toml")), ids=lambda path: path.stem)
def test_every_format_3_text_parses_to_its_code(path):
    for name, texts in loads(path.read_text("utf-8")).items():
        for text in [texts] if isinstance(texts, str) else texts:
            stored = "".join(
                literal + ("12" if field else "") for literal, field, *_ in Formatter().parse(text)
            )
            assert getattr(parse_stored_text(stored), "code", stored) in (name, f"{path.stem}.{name}")


def test_a_quotation_is_never_parsed_as_a_message():
    message = parse_stored_text("Wrote “No. Not attempted. 007”; the key has 1.5. Something else.")
    known, unknown = message.parameters["parts"]
    assert known.parameters == {"text": "No. Not attempted. 007", "key": "1.5"}
    assert (type(unknown), unknown) == (str, "Something else.")


def test_parsing_and_encoding_keep_any_text():
    pieces = ["This booklet has no pages yet.", "a.png could not be read, and the answer may be in it."]
    pieces += ["“", "”", "“a. b”", "{", '"', ".", "1.5", "జవాబు", "line\nbreak", "Check this booklet's pages."]
    generator = random.Random(0)
    for _ in range(300):
        text = " ".join(generator.choices(pieces, k=generator.randrange(6)))
        assert decode_message(encode_message(parse_stored_text(text))) == text


def test_an_encoded_message_keeps_its_code():
    message = join_messages([Message("answers.file_unreadable", filename="a.png"), "plain"])
    assert translate_message(decode_message(encode_message(message)), "te") == translate_message(
        message, "te"
    )


def test_an_object_without_a_serializer_is_refused():
    with pytest.raises(TypeError, match="Question has no serializer"):
        encode_json(Question("1", "manual", 1))
