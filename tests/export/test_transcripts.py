import io
import json
import shutil
import subprocess
import unicodedata
import zipfile
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from PIL import Image
from typer.testing import CliRunner

from inkgrade.cli.main import app
from inkgrade.common.geometry import rotate_box
from inkgrade.document import Line, Page, PageRegion, UnreadArea, Word, compute_mean_confidence
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.export.overlay import HIGH_CONFIDENCE_COLOR, LOW_CONFIDENCE_COLOR, TABLE_COLOR, render_overlay
from inkgrade.export.table_cells import list_table_cells
from inkgrade.export.transcripts import transcript
from inkgrade.export.word_alignment import align_words
from inkgrade.reading.executors import jobs
from inkgrade.reading.script.direction import is_latin, reorder_runs
from inkgrade.reading.script.text_script import detect_text_script

WIDTH, HEIGHT = 1200, 800
TELUGU = "కిరణజన్య సంయోగక్రియ (CO2) లో స్త్రీ ద్వారా 21."
PASHTO = "زه په ۱۳۹۸ کال کې ښوونځي ته لاړم"
SPECIAL_CHARACTERS = 'a<b & "c" </span> ]]> =SUM(A1) \\(x) {nb}'
TEXTS = (TELUGU, PASHTO, SPECIAL_CHARACTERS)
BLANK_IMAGE = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)


def build_line(text, top, slope=0.0):
    texts, script = text.split(), detect_text_script([text])
    order = list(range(len(texts)))
    boxes, x = {}, 50
    for index in reorder_runs(order, lambda i: is_latin(texts[i])) if script == "Arab" else order:
        y = top + round(slope * x)
        boxes[index] = (x, y, x + 20 * len(texts[index]), y + 40)
        x = boxes[index][2] + 25
    words = tuple(Word(texts[i], 0.95 if i else 0.3, boxes[i]) for i in order)
    drop = round(slope * x)
    polygon = ((50, top), (x, top + drop), (x, top + drop + 40), (50, top + 40))
    return Line(text, script, compute_mean_confidence(words), polygon, words)


def build_page(*texts, slope=0.0):
    lines = [build_line(text, 100 + 90 * row, slope) for row, text in enumerate(texts)]
    lines.append(Line("", "Zxxx", 0.0, ((5, 5), (60, 5), (60, 30), (5, 30)), (), "", ((5, 5, 60, 30),)))
    return Page(
        "scan.png", 1, WIDTH, HEIGHT, detect_text_script(texts), 0.8, tuple(lines), ((50, 600, 400, 780),)
    )


def rotate_page(page, turn):
    """Return `page` as recognized on an image that needs `turn` clockwise quarter turns."""

    def rotate(box):
        return rotate_box(box, (WIDTH, HEIGHT), -turn)

    lines = tuple(
        replace(
            line,
            polygon=tuple(rotate((x, y, x, y))[:2] for x, y in line.polygon),
            words=tuple(replace(word, box=rotate(word.box)) for word in line.words),
        )
        for line in page.lines
    )
    width, height = (HEIGHT, WIDTH) if turn % 2 else (WIDTH, HEIGHT)
    return replace(page, lines=lines, width=width, height=height, rotation=turn)


def correct_first_line(page, text):
    return replace(page, lines=(replace(page.lines[0], text=text), *page.lines[1:]))


def extract_pdf_lines(content, page=0):
    return pypdfium2.PdfDocument(content)[page].get_textpage().get_text_range().splitlines()


@pytest.fixture(scope="module")
def schemas(shared_data):
    directory = shared_data / "schemas"

    class LocalResolver(etree.Resolver):
        def resolve(self, url, _, context):
            return self.resolve_filename(str(directory / url.rpartition("/")[2]), context)

    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(LocalResolver())
    names = {"alto": "alto-4-4.xsd", "page": "pagecontent-2019-07-15.xsd"}
    return {format: etree.XMLSchema(etree.parse(name, parser)) for format, name in names.items()}


def build_layout_page():
    """A printed line above a formula, in a table whose first row is merged, and an unread line."""
    page = build_page("Name", "ab cd")
    printed, formula, crossed_out = page.lines
    printed_words = (replace(printed.words[0], is_printed=True),)
    lines = (
        replace(printed, kind="printed", words=printed_words, baseline=((50, 135), (130, 136))),
        Line("", "Telu", 0.0, ((50, 400), (300, 400), (300, 440), (50, 440)), ()),
        replace(formula, kind="formula"),
        crossed_out,
    )
    cells = ((40, 90, 200, 160), (42, 170, 100, 240), (105, 173, 200, 240))
    regions = (
        PageRegion("column", (0, 0, 600, 800)),
        PageRegion("table", (40, 90, 200, 240), cells),
        PageRegion("figure", page.figures[0]),
        PageRegion("examiner_mark", (500, 100, 560, 160)),
    )
    return replace(page, lines=lines, regions=regions, unread_areas=(UnreadArea("glare", (700, 0, 900, 90)),))


PAGES = {
    "layout": build_layout_page(),
    "only unread": replace(build_layout_page(), lines=build_layout_page().lines[1:2]),
    "three scripts": build_page(*TEXTS),
    "pashto": build_page(PASHTO),
    "digits": build_page("12 34"),
    "blank": replace(build_page(), figures=()),
    "control characters": replace(build_page("a\x00b\x1b c\uffff"), source="\udcff\x01.png"),
    "corrected": correct_first_line(build_page(*TEXTS), "కొత్త పాఠం"),
    **{f"turned {turn}": rotate_page(build_page(*TEXTS), turn) for turn in (1, 2, 3)},
}


@pytest.mark.parametrize("format", ["alto", "page"])
@pytest.mark.parametrize("name", PAGES)
def test_xml_is_valid_against_the_published_schema(schemas, format, name):
    schemas[format].assertValid(etree.fromstring(transcript(PAGES[name], format)))


def test_alto_has_words_in_logical_order_with_their_boxes():
    page = build_page(*TEXTS)
    lines = etree.fromstring(transcript(page, "alto")).findall(".//{*}TextLine")
    assert [" ".join(word.get("CONTENT") for word in line.iter("{*}String")) for line in lines] == list(TEXTS)
    assert [line.get("BASEDIRECTION") for line in lines] == ["ltr", "rtl", "ltr"]
    first = lines[0].find("{*}String")
    assert [first.get(key) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT", "WC")] == [
        "50",
        "100",
        "160",
        "40",
        "0.3",
    ]


def test_page_xml_text_is_consistent_across_levels():
    root = etree.fromstring(transcript(build_page(*TEXTS), "page"))
    text = "{*}TextEquiv/{*}Unicode"
    lines = root.findall(".//{*}TextLine")
    assert [line.findtext(text) for line in lines] == list(TEXTS)
    assert [" ".join(word.findtext(text) for word in line.iter("{*}Word")) for line in lines] == list(TEXTS)
    assert root.findtext(f".//{{*}}TextRegion/{text}") == "\n".join(TEXTS)
    assert lines[1].get("readingDirection") == "right-to-left"


@pytest.mark.parametrize("parse", [etree.fromstring, html.fromstring])
def test_hocr_parses_identically_as_xml_and_html(parse):
    root = parse(transcript(build_page(*TEXTS), "hocr", picture_name='a"; bbox 1 <b>.png'))
    lines = root.xpath("//*[@class='ocr_line']")
    assert [" ".join("".join(line.itertext()).split()) for line in lines] == list(TEXTS)
    assert lines[0][0].get("title") == "bbox 50 100 210 140; x_wconf 30"
    (page_title,) = root.xpath("//*[@class='ocr_page']/@title")
    assert page_title == 'bbox 0 0 1200 800; image "a%22%3B bbox 1 <b>.png"; ppageno 0'


def test_jsonl_has_exactly_the_documented_fields():
    page = build_page("a b")
    line = page.lines[0]
    ambiguous_word = replace(line.words[0], prefix_distribution=({"a": 0.7, "o": 0.3},))
    page = replace(page, lines=(replace(line, words=(ambiguous_word, line.words[1])),), red_ink=(line,))
    fields = json.loads(transcript(page, "jsonl"))
    assert " ".join(fields) == (
        "source page width height script confidence blurred text lines crossed_out figures red_ink "
        "regions unread_lines unread_areas"
    )
    assert " ".join(fields["lines"][0]) == "text raw script confidence polygon words kind baseline"
    assert " ".join(fields["red_ink"][0]) == "text polygon"
    assert fields["lines"][0]["words"] == [
        {"text": "a", "confidence": 0.3, "box": [50, 100, 70, 140], "alternatives": {"a": 0.7, "o": 0.3}},
        {"text": "b", "confidence": 0.95, "box": [95, 100, 115, 140]},
    ]


def test_jsonl_has_regions_and_unread_lines():
    fields = json.loads(transcript(PAGES["layout"], "jsonl"))
    assert [line["kind"] for line in fields["lines"]] == ["printed", "formula"]
    assert fields["lines"][0]["baseline"] == [[50, 135], [130, 136]]
    assert fields["lines"][0]["words"][0]["printed"] is True
    assert [region["kind"] for region in fields["regions"]] == ["column", "table", "figure", "examiner_mark"]
    assert [list(cell.values())[1:] for cell in fields["regions"][1]["cells"]] == [
        [0, 0, 1, 2, "Name"],
        [1, 0, 1, 1, "ab"],
        [1, 1, 1, 1, "cd"],
    ]
    assert [line["polygon"][0] for line in fields["unread_lines"]] == [[50, 400]]
    assert fields["unread_areas"] == [{"kind": "glare", "box": [700, 0, 900, 90]}]


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_cell_indices_refer_to_the_upright_page(turn):
    page = PAGES["layout"]
    table = page.regions[1]
    cells = tuple(rotate_box(box, (WIDTH, HEIGHT), -turn) for box in table.cells)
    actual = list_table_cells(rotate_page(page, turn), replace(table, cells=cells))
    assert [cell[1:] for cell in actual] == [cell[1:] for cell in list_table_cells(page, table)]


def test_markup_has_regions_and_unread_lines():
    alto, page, hocr = (
        etree.fromstring(transcript(PAGES["layout"], name)) for name in ("alto", "page", "hocr")
    )
    assert alto.xpath("//*[local-name()='TextLine']/@TAGREFS") == ["printed", "formula", "handwritten unread"]
    assert (
        alto.xpath("//@BASELINE") == page.xpath("//*[local-name()='Baseline']/@points") == ["50,135 130,136"]
    )
    assert " ".join(alto.xpath("//@TYPE")) == "column table cell cell cell examiner_mark glare"
    assert dict(page.find(".//{*}TableRegion").attrib) == {"id": "region_2", "rows": "2", "columns": "2"}
    assert page.xpath("//@colSpan") == ["2", "1", "1"]
    assert page.xpath("//*[@id='line_1']//@production") == ["printed", "printed"]
    for root in (page, hocr):
        assert root.xpath("//*[@id='unread_block']/*/@id") == ["unread_line_1"]
    assert hocr.xpath("//*[@class='ocr_table']/@title") == ["bbox 40 90 200 240"]


def test_overlay_shows_cells_and_unread_lines():
    overlay = render_overlay(PAGES["layout"], BLANK_IMAGE)
    assert tuple(overlay[220, 200]) == TABLE_COLOR
    assert overlay[420, 150, 2] < overlay[420, 150, 0] < 255


def test_jsonl_round_trips_a_file_name_with_surrogates():
    assert json.loads(transcript(PAGES["control characters"], "jsonl"))["source"] == "\udcff\x01.png"


@pytest.mark.parametrize(("turn", "slope"), [(0, 0), (0, 0.06), (0, -0.06), (1, 0), (2, 0), (3, 0.03)])
def test_pdf_text_is_extracted_exactly(turn, slope):
    content = transcript(
        rotate_page(build_page(*TEXTS, slope=slope), turn), "pdf", np.rot90(BLANK_IMAGE, turn)
    )
    assert extract_pdf_lines(content) == list(TEXTS)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
@pytest.mark.parametrize("text", [TELUGU, "دا اوبه ډېرې ښې دي او موږ يې څښو.", SPECIAL_CHARACTERS])
def test_poppler_extracts_the_same_words(text):
    content = transcript(build_page(text, slope=0.06), "pdf", BLANK_IMAGE)
    output = subprocess.run(["pdftotext", "-", "-"], input=content, capture_output=True, check=True).stdout
    assert "".join(c for c in output.decode() if unicodedata.category(c) != "Cf").split() == text.split()


def test_pdf_text_is_invisible_and_inside_its_word_boxes():
    page = build_page(TELUGU, slope=0.04)
    pdf_page = pypdfium2.PdfDocument(transcript(page, "pdf", BLANK_IMAGE))[0]
    assert pdf_page.render().to_numpy().min() > 250
    text, scale = pdf_page.get_textpage(), WIDTH / pdf_page.get_width()
    for word in page.lines[0].words:
        start, length = text.search(word.text).get_next()
        for index in (start, start + length - 1):
            left, bottom, right, top = (side * scale for side in text.get_charbox(index))
            assert word.box[0] < (left + right) / 2 < word.box[2]
            assert word.box[1] < HEIGHT - (top + bottom) / 2 < word.box[3]


def test_overlay_colors_words_by_confidence():
    page = build_page(TELUGU)
    for turn in range(4):
        overlay = render_overlay(rotate_page(page, turn), np.ascontiguousarray(np.rot90(BLANK_IMAGE, turn)))
        assert [tuple(overlay[120, word.box[2]]) for word in page.lines[0].words[:2]] == [
            LOW_CONFIDENCE_COLOR,
            HIGH_CONFIDENCE_COLOR,
        ]


@pytest.mark.parametrize("image", [None, BLANK_IMAGE[:100]])
def test_a_missing_or_mismatched_image_is_rejected(image):
    with pytest.raises(InkgradeError, match="needs the image"):
        transcript(build_page(TELUGU), "pdf", image)


def test_a_corrected_word_keeps_its_box_and_gets_full_confidence():
    page = build_page("teh cat sat")
    words = align_words(correct_first_line(page, "the cat sat")).lines[0].words
    assert words == (Word("the", 1.0, page.lines[0].words[0].box), *page.lines[0].words[1:])


def test_the_pdf_contains_corrected_text():
    assert extract_pdf_lines(
        transcript(correct_first_line(build_page("x y z w w w w w w w w w"), PASHTO), "pdf", BLANK_IMAGE)
    ) == [PASHTO]


@given(st.lists(st.text("abకిزه1", min_size=1, max_size=6), max_size=9), st.integers(0, 3))
def test_any_correction_gives_words_that_match_it_and_stay_in_the_line(texts, turn):
    page = rotate_page(build_page("one two three four"), turn)
    line = align_words(correct_first_line(page, " ".join(texts))).lines[0]
    assert [word.text for word in line.words] == texts
    left, top, right, bottom = line.box
    assert all(
        left <= w.box[0] <= w.box[2] <= right and top <= w.box[1] <= w.box[3] <= bottom for w in line.words
    )
    upright = sorted(rotate_box(word.box, (page.width, page.height), turn) for word in line.words)
    assert all(first[2] <= second[0] for first, second in pairwise(upright))


@pytest.fixture
def run_read(monkeypatch, tmp_path):
    """Run `inkgrade read` with a stub that returns each page's number as its text and fails on page 3."""

    def read_page(image, source, number, options):
        if number == 3:
            raise ValueError("strange page")
        return replace(build_page(f"page {number}"), source=source, page=number)

    monkeypatch.setattr(jobs, "read_page", read_page)
    monkeypatch.chdir(tmp_path)
    for name, pages in {"one.tif": 1, "two.tif": 2, "four.tif": 4}.items():
        frame = Image.fromarray(BLANK_IMAGE).convert("1")
        frame.save(name, save_all=True, append_images=[frame] * (pages - 1))
    return lambda *arguments: CliRunner().invoke(app, ["read", *arguments, "--workers", "1"])


def list_file_names(directory):
    return sorted(file.name for file in directory.iterdir())


def test_each_file_gives_one_pdf_and_a_failure_loses_no_page(run_read, tmp_path):
    result = run_read("two.tif", "four.tif", "--format", "pdf", "-o", "out")
    assert isinstance(result.exception, UnreadableFileError)
    assert "four.tif, page 3" in str(result.exception)
    assert list_file_names(tmp_path / "out") == ["four.pdf", "two.pdf"]
    content = (tmp_path / "out/four.pdf").read_bytes()
    assert [extract_pdf_lines(content, page) for page in range(4)] == [["page 1"], ["page 2"], [], ["page 4"]]


def test_xml_refers_to_the_image_written_with_it(run_read, tmp_path):
    assert run_read("two.tif", "--format", "page", "-o", "out").exit_code == 0
    assert list_file_names(tmp_path / "out") == [
        "two_p1.jpg",
        "two_p1.page.xml",
        "two_p2.jpg",
        "two_p2.page.xml",
    ]
    page_element = etree.parse(tmp_path / "out/two_p2.page.xml").find("{*}Page")
    assert Image.open(tmp_path / "out" / page_element.get("imageFilename")).size == (WIDTH, HEIGHT)


@pytest.mark.parametrize("format", ["text", "page", "pdf", "overlay"])
def test_a_second_run_adds_nothing_and_overwrites_nothing(run_read, tmp_path, format):
    first = run_read("one.tif", "--format", format, "-o", "out").stdout
    file = tmp_path / first.strip()
    file.write_bytes(file.read_bytes().replace(b"<Created>2", b"<Created>1").replace(b"(D:2", b"(D:1"))
    assert run_read("one.tif", "--format", format, "-o", "out").stdout == first
    file.write_text("my corrections")
    assert "-2." in run_read("one.tif", "--format", format, "-o", "out").stdout
    assert file.read_text() == "my corrections"


def test_file_names_include_directories_and_stay_in_the_output_directory(run_read, tmp_path):
    with zipfile.ZipFile("class.zip", "w") as archive:
        for member in ("asha/1.tif", "ravi/1.tif", "../up.tif", "c:what?.tif"):
            archive.writestr(member, (tmp_path / "one.tif").read_bytes())
    assert run_read("class.zip", "-o", "out").exit_code == 0
    assert list_file_names(tmp_path / "out") == [
        "_up_p1.txt",
        "asha_1_p1.txt",
        "c_what__p1.txt",
        "ravi_1_p1.txt",
    ]


def test_only_a_single_document_is_written_to_stdout(run_read):
    assert (
        etree.parse(io.BytesIO(run_read("one.tif", "--format", "alto").stdout_bytes)).find(".//{*}SP")
        is not None
    )
    assert run_read("two.tif").stdout == "page 1\n\npage 2\n"
    for arguments in (("two.tif", "--format", "alto"), ("one.tif", "--format", "pdf")):
        result = run_read(*arguments)
        assert "with -o" in str(result.exception)
        assert not result.stdout
