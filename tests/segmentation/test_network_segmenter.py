import cv2
import numpy as np
import pytest

from inkgrade.segmentation.cropping import crop_lines
from inkgrade.segmentation.network_segmenter import NetworkSegmenter

segment_page = NetworkSegmenter().segment_page
BASELINES = range(200, 900, 100)


def create_blank_page():
    return np.full((1400, 1000, 3), 245, np.uint8)


def draw_text(page, text, x, y, gray_level=30):
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.5, (gray_level,) * 3, 2, cv2.LINE_AA)


def create_text_page():
    page = create_blank_page()
    for y in BASELINES:
        draw_text(page, "water boils and turns to steam", 160, y)
    return page


def find_line_boxes(page):
    return [line.get_box(0, line.foreground.shape[1]) for line in segment_page(page).lines]


def assert_one_line_per_baseline(page):
    found = find_line_boxes(page)
    assert len(found) == len(BASELINES)
    for (left, top, right, bottom), y in zip(found, BASELINES, strict=True):
        assert 140 < left < 180 and 700 < right < 950
        assert y - 60 < top < y < bottom < y + 35


def test_lines_are_ordered_top_to_bottom():
    assert_one_line_per_baseline(create_text_page())


def test_ruling_and_margin_are_not_lines():
    page = create_text_page()
    page[206::50] = 120
    cv2.line(page, (110, 0), (125, 1400), (40, 40, 40), 2)
    assert_one_line_per_baseline(page)


def test_shadow_is_not_a_line():
    assert_one_line_per_baseline((create_text_page() * np.linspace(0.35, 1, 1000)[:, None]).astype(np.uint8))


def test_show_through_is_not_a_line():
    reverse_side = create_blank_page()
    for y in range(250, 1300, 100):
        draw_text(reverse_side, "on the other side of the sheet", 100, y, gray_level=215)
    show_through = cv2.GaussianBlur(reverse_side[:, ::-1], (0, 0), 1.5)  # paper diffuses the light
    assert_one_line_per_baseline(np.minimum(create_text_page(), show_through))
    assert find_line_boxes(show_through) == []


def test_pale_writing_is_a_line():
    page = create_blank_page()
    for y in BASELINES:
        draw_text(page, "water boils and turns to steam", 160, y, gray_level=30 if y < 500 else 210)
    assert_one_line_per_baseline(page)


def test_single_digit_in_the_margin_is_kept():
    page = create_text_page()
    draw_text(page, "7", 40, 1050)
    left, top, right, bottom = find_line_boxes(page)[-1]
    assert left < 55 < right < 90 and top < 1035 < bottom


@pytest.mark.parametrize("degrees", [-9, 4, 12])
def test_skewed_page_gives_deskewed_lines(degrees):
    transform = cv2.getRotationMatrix2D((500, 700), degrees, 0.9)
    lines = segment_page(
        cv2.warpAffine(create_text_page(), transform, (1000, 1400), borderValue=(245,) * 3)
    ).lines
    assert len(lines) == len(BASELINES)
    assert all(line.foreground.shape[0] < 70 for line in lines)


def test_coordinates_refer_to_the_unrotated_image():
    upside_down = np.ascontiguousarray(create_text_page()[::-1, ::-1])
    expected = [
        (1000 - r, 1400 - b, 1000 - le, 1400 - t) for le, t, r, b in find_line_boxes(create_text_page())
    ]
    assert np.abs(np.subtract(find_line_boxes(upside_down), expected)).max() <= 2


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (600, 400)])
def test_blank_image_of_any_shape_has_no_lines(shape):
    grain = np.random.default_rng(0).normal(235, 4, (*shape, 3)).clip(0, 255).astype(np.uint8)
    assert find_line_boxes(grain) == []


def simulate_photo(page):
    corners = np.float32([[190, 130], [1130, 190], [1220, 1560], [90, 1500]])
    homography = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [1000, 0], [1000, 1400], [0, 1400]]), corners
    )
    grain = cv2.resize(np.random.default_rng(0).uniform(0.3, 1, (170, 30)), (1300, 1700))
    table = (grain[..., None] * (150, 110, 70)).astype(np.uint8)
    return cv2.warpPerspective(
        page, homography, (1300, 1700), table, borderMode=cv2.BORDER_TRANSPARENT
    ), homography


def test_background_of_a_photo_is_not_a_line():
    photo, homography = simulate_photo(create_text_page())
    centers = np.float32(
        [[((b[0] + b[2]) / 2, (b[1] + b[3]) / 2) for b in find_line_boxes(create_text_page())]]
    )
    found = [((b[0] + b[2]) / 2, (b[1] + b[3]) / 2) for b in find_line_boxes(photo)]
    assert np.abs(cv2.perspectiveTransform(centers, homography)[0] - found).max() < 15


def test_text_under_a_hard_shadow_is_kept():
    page = create_text_page()
    page[550:] //= 2
    assert {round(bottom, -2) for _, _, right, bottom in find_line_boxes(page) if right > 700} >= set(
        BASELINES
    )


def test_red_ink_is_separated():
    page = create_text_page()
    cv2.putText(page, "very good", (300, 1000), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (215, 35, 45), 3)
    cv2.polylines(page, [np.array([[400, 380], [440, 440], [620, 250]])], False, (215, 35, 45), 3)
    assert_one_line_per_baseline(page)
    segmentation = segment_page(page)
    assert [line.get_polygon()[0][1] > 900 for line in segmentation.red_ink] == [True]
    assert [region.kind for region in segmentation.regions] == ["examiner_mark"]


def test_page_written_in_red_is_segmented():
    page = create_text_page()
    page[..., 0] = 230
    assert_one_line_per_baseline(page)


def test_two_columns_are_ordered_one_after_the_other():
    page = np.full((1400, 1700, 3), 245, np.uint8)
    for y in range(200, 1200, 90):
        draw_text(page, "water boils and turns to steam", 60, y)
        draw_text(page, "roots take water from the soil", 880, y)
    segmentation = segment_page(page)
    is_right = [line.get_box(0, line.foreground.shape[1])[0] > 850 for line in segmentation.lines]
    assert is_right == [False] * 12 + [True] * 12
    assert segmentation.right_to_left_order == [*range(12, 24), *range(12)]


def test_pale_ruling_through_text_removes_no_ink():
    page = create_text_page()
    page[6::16] = page[7::16] = np.minimum(page[6::16], 150)
    plain, ruled = (
        [np.count_nonzero(line.foreground > 170) for line in segment_page(p).lines]
        for p in (create_text_page(), page)
    )
    assert ruled == pytest.approx(plain, rel=0.1)


@pytest.mark.parametrize("rotation", range(4))
def test_cropping_stored_polygons_reproduces_the_segmented_lines(rotation):
    page = create_text_page()
    page[206::50] = 120
    skewed = cv2.warpAffine(
        page, cv2.getRotationMatrix2D((500, 700), 4, 1), (1000, 1400), borderValue=(245,) * 3
    )
    image = np.ascontiguousarray(np.rot90(skewed, rotation))
    lines = segment_page(image).lines
    *crops, empty = crop_lines(
        image, [*(line.get_polygon() for line in lines), ((0, 0), (9, 0), (9, 9))], rotation
    )
    assert len(crops) == len(BASELINES) and not empty.foreground.any()
    for crop, line in zip(crops, lines, strict=True):
        assert crop.foreground.sum() == pytest.approx(line.foreground.sum(), rel=0.03)
        assert np.abs(np.subtract(crop.get_polygon(), line.get_polygon())).max() <= 4


@pytest.mark.parametrize("is_photo", [False, True])
def test_red_and_blue_rules_through_text_are_erased_and_lose_no_line(is_photo):
    page = create_text_page()
    for y in BASELINES:
        for offset, color in ((-22, (225, 140, 150)), (-10, (135, 150, 185))):
            page[y + offset : y + offset + 2] = np.minimum(page[y + offset : y + offset + 2], color)
    plain, ruled = (
        segment_page(simulate_photo(image)[0] if is_photo else image) for image in (create_text_page(), page)
    )
    assert (len(ruled.lines), len(ruled.red_ink)) == (len(BASELINES), 0)
    plain_ink, ruled_ink = (sum(int(line.foreground.sum()) for line in one.lines) for one in (plain, ruled))
    assert ruled_ink == pytest.approx(plain_ink, rel=0.12)
