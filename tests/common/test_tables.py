import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.common import tables
from inkgrade.common.tables import TableError, parse_number, read_table
from inkgrade.messages import translate_message

COLUMNS = {"student": ["roll no"], "marks": []}


def read_rows(path):
    return [(row["student"], row["marks"]) for row in read_table(path, COLUMNS, COLUMNS).rows]


def read_content(tmp_path, content):
    (tmp_path / "class.csv").write_bytes(content)
    return read_rows(tmp_path / "class.csv")


@pytest.mark.parametrize(
    "text",
    [
        "student,marks\n007,2\nఆశ,3\n",
        "\ufeffStudent;MARKS\r\n007;2\r\nఆశ;3",
        "Class 7 science\n\nMarks\tRoll No.\n2\t007\n\t\n3\tఆశ\n",
        "sep=;\n student ; marks ;\n 007 ; 2 ;\n student ; marks ;\nఆశ;3;\n",
    ],
)
def test_separators_titles_and_aliases_give_the_same_rows(tmp_path, text):
    assert read_content(tmp_path, text.encode()) == [("007", "2"), ("ఆశ", "3")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"student,grade\na,1\n", "no 'marks' column"),
        (b"student,marks,marks\na,1,2\n", "two 'marks' columns"),
        (b"student,marks\na,1,5\n", "row 2 has more cells"),
        (b'student,marks\n"a,1\nb,2\n', "quotation mark"),
        (b"student,marks\na,1\n???? ???,1", "row 3 has question marks"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or password-protected"),
        (b"PK\x03\x04 and no more", "not a readable"),
        ("student,marks\n¿£sÁD»q« dŸ+jîÖ>·,1".encode(), "legacy font"),
    ],
)
def test_an_invalid_table_error_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(TableError, match=f"class.csv: .*{cause}"):
        read_content(tmp_path, content)


def test_a_table_error_is_translatable_with_and_without_the_file_name(tmp_path):
    with pytest.raises(TableError) as caught:
        read_content(tmp_path, b"a,b\n1,2\n")
    assert caught.value.cause_message.startswith("there is no 'student' or 'marks' column.")
    assert translate_message(caught.value.message, "te").startswith("class.csv: 'student' లేదా 'marks' ")


@pytest.mark.parametrize(
    ("student", "encoding"),
    [
        ("José Müller", "cp1252"),
        ("It’s 30°C – 1½ m²", "cp1252"),
        ("Ravi – Ñandu", "cp1252"),
        ("احمد خان", "cp1256"),
        ("ఆశ پاڼه", "utf-16"),
        ("é", "utf-8"),
        ("2×3÷½ ±√π ≤ 5°", "utf-8"),
    ],
)
def test_excel_encodings_are_decoded(tmp_path, student, encoding):
    assert read_content(tmp_path, f"student\tmarks\r\n{student}\t1".encode(encoding)) == [(student, "1")]


@given(st.text("aZ1 éñ°×½²’–√πఆశ్پښ", max_size=12).map(lambda text: f"x{text}x"))
def test_utf8_is_never_decoded_as_a_code_page(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "class.csv"
    path.write_text(f"student,marks,notes\na,1,{text}", "utf-8")
    assert read_table(path, COLUMNS).rows[0].cells[2] == text


@pytest.mark.parametrize("value", ["=21/2", "#REF!"])
def test_a_cell_without_a_computed_value_is_named(tmp_path, value):
    workbook = openpyxl.Workbook()
    for row in (["student", "marks", "notes"], ["a_x000D_\nb", None, "=1+1"]):
        workbook.active.append(row)
    workbook.active["B2"].number_format = "0.0"
    workbook.save(tmp_path / "class.xlsx")
    assert read_rows(tmp_path / "class.xlsx") == [("a\nb", "")]
    workbook.active.append(["c", value])
    workbook.save(tmp_path / "class.xlsx")
    with pytest.raises(TableError, match=r"no stored value: B3\."):
        read_rows(tmp_path / "class.xlsx")


def test_accented_names_are_not_rejected_as_a_legacy_font(tmp_path):
    assert read_content(tmp_path, "student,marks\nÕäöü\u00a0Šé,1".encode()) == [("Õäöü Šé", "1")]


def test_a_table_over_the_row_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 3)
    with pytest.raises(TableError, match="more than 3 rows"):
        read_content(tmp_path, b"student,marks\n" + b"a,1\n" * 3)


def test_workbook_cells_are_read_as_displayed(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Marks")
    for row in (["Science"], [], ["Roll no", "Marks"], [7, 0.1 + 0.2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    workbook.save(tmp_path / "class.xlsx")
    assert read_rows(tmp_path / "class.xlsx") == [("007", "0.3")]


@given(
    st.lists(st.tuples(*[st.text('ab,;|"\n\t1క', max_size=8).map(lambda text: f"x{text}x")] * 2), max_size=5),
    st.sampled_from(tables.SEPARATORS),
)
def test_cells_round_trip_with_every_separator(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "class.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([list(COLUMNS), *rows])
    assert read_rows(path) == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "1.5": 1.5, "１．５": 1.5,
        "1,5": 1.5, "1½": 1.5, "1 1/2": 1.5, "౧.౫": 1.5, "۱٫۵": 1.5, "−2": -2, "1,00,000": 1e5,
        "1.234,5": 1234.5, "": None, "1/0": None, "nan": None, "1e999": None, "two": None, "1.2.3": None,
    }.items(),
)  # fmt: skip
def test_parse_number_accepts_common_formats(text, expected):
    assert parse_number(text) == expected
