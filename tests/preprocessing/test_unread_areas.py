from pathlib import Path

import cv2
import numpy as np
import pytest

from inkgrade.document import Line, Page
from inkgrade.preprocessing.unread_areas import add_unread_areas
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import read_page
from inkgrade.reading.units import DEFAULT_SEGMENTER
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page

WIDTH, HEIGHT = 1654, 2339
BASELINES = range(400, 2000, 130)


def draw_text(baselines=BASELINES):
    """Return the ink's opacity, 0 to 1."""
    ink = np.zeros((HEIGHT, WIDTH), np.uint8)
    for baseline in baselines:
        cv2.putText(
            ink, "Heat turns the water into steam", (250, baseline), cv2.FONT_HERSHEY_SIMPLEX, 2, 255, 3
        )
    return ink.astype(np.float32) / 255


def draw_ruling(pattern, angle):
    ink = np.zeros((HEIGHT, WIDTH), np.float32)
    ink[:, 200:203] = 0.8
    ink[::62] = ink[1::62] = 0.5
    if pattern == "squared":
        ink[:, ::40] = ink[:, 1::40] = 0.5
    return cv2.warpAffine(ink, cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle, 1), (WIDTH, HEIGHT))


def render_page(opacity, paper=245, light=0):
    noise = np.random.default_rng(0).standard_normal((HEIGHT, WIDTH), np.float32) * 3
    return cv2.cvtColor(
        (paper * (1 - opacity) + light + noise).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB
    )


def find_areas(image, read_baselines=(), confidence=0.95):
    lines = tuple(
        Line("text", "Latn", confidence, ((240, y - 55), (1400, y - 55), (1400, y + 10), (240, y + 10)), ())
        for y in read_baselines
    )
    return add_unread_areas(Page("scan", 1, WIDTH, HEIGHT, "Latn", confidence, lines), image).unread_areas


def find_baselines(areas):
    return {y for y in BASELINES for area in areas if area.box[1] < y - 20 < area.box[3]}


@pytest.mark.parametrize("contrast", [0.9, 0.15])
def test_exactly_the_lines_that_were_not_read_are_found(contrast):
    image = render_page(np.maximum(draw_text() * contrast, draw_ruling("ruled", 0) / 3))
    assert find_areas(image, BASELINES) == ()
    assert find_baselines(find_areas(image, BASELINES[:-2])) == set(BASELINES[-2:])
    areas = find_areas(image)
    assert ({area.kind for area in areas}, find_baselines(areas)) == ({"writing"}, set(BASELINES))


def test_blur_is_found_also_under_lines_that_were_recognized_with_low_confidence():
    image = render_page(cv2.GaussianBlur(draw_text(), (0, 0), 8))
    areas = find_areas(image, BASELINES, confidence=0.3)
    assert ({area.kind for area in areas}, find_baselines(areas)) == ({"blur"}, set(BASELINES))
    assert find_areas(render_page(draw_text()), BASELINES, confidence=0.3) == ()


def test_glare_is_found_and_a_white_label_is_not():
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    light = 400 * np.exp(-(((x - 800) / 300) ** 2) - ((y - 1100) / 200) ** 2)
    (area,) = find_areas(render_page(draw_text(), 190, light), BASELINES)
    assert area.kind == "glare"
    assert area.box[0] < 800 < area.box[2]
    labeled = render_page(draw_text(), 190)
    labeled[150:330, 600:1200] = 255
    assert find_areas(labeled, BASELINES) == ()


@pytest.mark.parametrize("pattern", ["ruled", "squared"])
@pytest.mark.parametrize("angle", [0, 1, 4, -12])
def test_ruling_margins_and_show_through_are_not_writing(pattern, angle):
    show_through = cv2.GaussianBlur(draw_text()[:, ::-1], (0, 0), 2) * 0.08
    assert find_areas(render_page(np.maximum(draw_ruling(pattern, angle), show_through))) == ()


@pytest.mark.parametrize(("student", "page_number"), [(3, 4), (27, 4), (37, 4), (43, 4), (45, 4)])
def test_the_blank_back_of_a_real_page_has_no_unread_area(shared_data, student, page_number):
    image = load_page(Scan(Path(shared_data, f"exam/booklets/Student_{student}.pdf")), page_number)
    page = read_page(image, "scan", page_number, ReadOptions(lang="en"))
    assert (page.unread_areas, page.blurred) == ((), False)


def test_a_segmenter_that_finds_nothing_leaves_unread_areas_that_are_stored():
    class EmptySegmenter:
        def segment_page(self, image):
            return DEFAULT_SEGMENTER.segment_page(np.full_like(image, 255))

    page = read_page(render_page(draw_text()), "scan", 1, ReadOptions(lang="en"), EmptySegmenter())
    assert find_baselines(page.unread_areas) == set(BASELINES)
    stored = page.to_dict()
    assert Page.from_dict(stored) == page
    del stored["unread_areas"]
    assert Page.from_dict(stored).unread_areas == ()


@pytest.mark.parametrize(("contrast", "expected"), [(0.9, False), (0.35, False), (0.13, True), (0, False)])
def test_page_is_faint_when_its_ink_is_near_the_detection_limit(contrast, expected):
    page = Page("scan", 1, WIDTH, HEIGHT, "Latn", 1, ())
    assert add_unread_areas(page, render_page(draw_text() * contrast)).is_faint == expected
