import cv2
import numpy as np
import pytest
from PIL import Image

from inkgrade.scans.files import Scan
from inkgrade.scans.resemblance import extract_ink, has_same_writing, is_rescan


@pytest.mark.parametrize(
    "degrade_image",
    [lambda image: cv2.GaussianBlur(image, (0, 0), 2), lambda image: image // 4 + 150, np.rot90],
    ids=["blurred", "pale", "sideways"],
)
def test_a_poor_scan_resembles_its_rescan(draw_writing, degrade_image):
    assert has_same_writing(extract_ink(degrade_image(draw_writing(1))), extract_ink(draw_writing(1, 5)))


def test_a_common_printed_form_is_not_the_same_writing(draw_writing):
    first, second = draw_writing(1), draw_writing(1)
    second[:, 450:] = draw_writing(2)[:, 450:]
    assert not has_same_writing(extract_ink(first), extract_ink(second))


@pytest.mark.parametrize(("writers", "expected"), [([1, 9, 2], True), ([1], False), ([1, 9], False)])
def test_a_rescan_may_add_pages_but_not_lose_them(tmp_path, draw_writing, writers, expected):
    for name, seeds in (("old.tif", [1, 2]), ("new.tif", writers)):
        first, *others = (Image.fromarray(draw_writing(seed)) for seed in seeds)
        first.save(tmp_path / name, save_all=True, append_images=others)
    assert is_rescan(Scan(tmp_path / "old.tif"), [1, 2], Scan(tmp_path / "new.tif"), len(writers)) == expected
