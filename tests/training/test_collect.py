import cv2
import numpy as np
import pypdfium2
import pytest

import inkgrade
from inkgrade.errors import InkgradeError
from inkgrade.forms.form import CollectionForm, read_form
from inkgrade.training.data.labelled.dataset import load_dataset

PROMPTS = ["క్రా", "ښ", '"', "=1", "e", "f", "g"]
PIXELS_PER_MM = 6


@pytest.fixture(scope="module")
def sheet_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheet") / "sheet.pdf"
    assert inkgrade.sheet([*PROMPTS, " "], path, repeat=13) == 2
    return path


def render_sheet(sheet_path, page_index):
    """Return the page's image, and the (left, top, right, bottom) of each box in its first row."""
    with pypdfium2.PdfDocument(sheet_path) as pdf:
        image = pdf[page_index].render(PIXELS_PER_MM * 25.4 / 72, grayscale=True).to_numpy().squeeze().copy()
    positions = read_form(sheet_path).get_ruling_positions()
    ys, xs = ((PIXELS_PER_MM * millimeters).astype(int).tolist() for millimeters in positions)
    return image, [(xs[column], ys[1], xs[column + 1], ys[2]) for column in range(len(xs) - 1)]


def count_components(image):
    return cv2.connectedComponents((image < 128).view(np.uint8))[0] - 1


def test_form_keeps_the_released_attachment_and_aruco_ids():
    form = CollectionForm(["అ", "b"], 9)
    assert form.serialize_json() == b'{"prompts": ["\\u0c05", "b"], "columns": 9, "format_version": 1}'
    assert form.compute_aruco_ids(1) == [1, 488, 570, 784]


def test_upside_down_photo_gives_clean_cells_and_rejects_spoiled_ones(tmp_path, sheet_path, run_cli):
    page, boxes = render_sheet(sheet_path, 0)
    # Column N has N + 1 ellipses. Those of the last column are faint and cross the ruling line.
    for column, (left, top, _, bottom) in enumerate(boxes[:4]):
        for index in range(column + 1):
            center = (left + 20 + 27 * index, bottom - 5 if column == 3 else top + 40)
            cv2.ellipse(page, center, (8, 16), 0, 0, 360, 190 if column == 3 else 40, 2)
    left, top, right, bottom = boxes[4]
    cv2.line(page, (left + 8, top + 8), (right - 8, bottom - 9), 40, 2)
    cv2.line(page, (left + 9, bottom - 8), (right - 7, top + 8), 40, 2)
    cv2.circle(page, (boxes[5][0] + 60, top + 50), 16, 40, -1)
    cv2.ellipse(page, (boxes[7][0], top + 50), (50, 25), 0, 0, 360, 40, 2)
    page[-150:, -160:] = 255  # occludes one ArUco marker
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(page.shape[::-1])
    photo_corners = np.float32([(1450, 1900), (60, 1850), (170, 90), (1350, 50)])
    homography = cv2.getPerspectiveTransform(corners, photo_corners)
    cv2.imwrite(
        str(tmp_path / "asha.jpg"), cv2.warpPerspective(page, homography, (1500, 2000), borderValue=60)
    )
    cv2.imwrite(str(tmp_path / "ravi.png"), np.full((300, 200), 255, np.uint8))

    exit_code, _, stderr = run_cli("collect", "asha.jpg", "ravi.png", "--sheet", sheet_path, "-o", "set")
    assert exit_code == 3 and "ravi.png, page 1: shows fewer than three corner squares" in stderr
    items = load_dataset(tmp_path / "set").get_items()
    assert [(item.text, item.writer, count_components(item.load_image())) for item in items] == [
        (text, "asha", ellipse_count) for ellipse_count, text in enumerate(PROMPTS[:4], 1)
    ]
    contact_sheet = (tmp_path / "set/contact-sheet.html").read_text(encoding="utf-8")
    reasons = ("crossed out", "blotted", "runs into another cell", "empty")
    assert [contact_sheet.count(f": {reason}<") for reason in reasons] == [1, 1, 2, 73]
    assert run_cli("collect", "asha.jpg", "--sheet", sheet_path, "-o", "set")[0] == 2


def test_repeated_page_gets_a_new_writer_and_another_form_is_rejected(tmp_path, sheet_path):
    page, boxes = render_sheet(sheet_path, 1)
    cv2.circle(page, (boxes[0][0] + 60, boxes[0][1] + 50), 25, 0, 2)
    cv2.imwritemulti(str(tmp_path / "stack.tif"), [page, page])
    collection = inkgrade.collect(tmp_path / "stack.tif", out=tmp_path / "set", sheet=sheet_path)
    assert [(cell.text, cell.writer) for cell in collection.kept] == [("e", "stack"), ("e", "stack (2)")]
    inkgrade.sheet(["a"], tmp_path / "other.pdf", repeat=91)
    collection = inkgrade.collect(
        tmp_path / "stack.tif", out=tmp_path / "wrong", sheet=tmp_path / "other.pdf"
    )
    assert not collection.kept and "another sheet" in collection.failures[0].message


def test_real_right_to_left_table_without_a_frame(tmp_path, shared_data):
    scan_path = shared_data / "pages/grid-sheets/pashto-scan0006.webp"
    rows = [" ".join(f"{row}.{column}" for column in range(5)) for row in range(9)]
    labels = ["-- " + rows[0][4:], *rows[1:]]
    collection = inkgrade.collect(scan_path, out=tmp_path / "set", labels=labels, right_to_left=True)
    assert len(collection.kept) == 42
    assert [(cell.text, cell.spoiled) for cell in collection.set_aside] == [
        ("8.3", "empty"),
        ("8.4", "empty"),
    ]
    (failure,) = inkgrade.collect(scan_path, out=tmp_path / "short", labels=rows[:8]).failures
    assert failure.message == "shows 9 rows of 5 cells, and the labels have 8 rows of 5."


@pytest.mark.parametrize(
    ("prompts", "message"), [([], "nothing to print"), (["க"], "--font"), (["word " * 30], "too long")]
)
def test_sheet_rejects_unprintable_prompts(tmp_path, prompts, message):
    with pytest.raises(InkgradeError, match=message):
        inkgrade.sheet(prompts, tmp_path / "sheet.pdf")
