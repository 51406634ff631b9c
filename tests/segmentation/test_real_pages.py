import numpy as np
import pytest

from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page
from inkgrade.segmentation.network_segmenter import NetworkSegmenter


@pytest.mark.parametrize("page_number", [3, 9, 15])
def test_sideways_pale_scan_is_turned_upright(shared_data, page_number):
    image = load_page(Scan(shared_data / "exams/board-maths-a/booklets/s1.pdf"), page_number)
    segmentation = NetworkSegmenter().segment_page(image)
    assert segmentation.rotation == 3 and len(segmentation.lines) >= 8


def test_spread_is_split_into_two_columns(shared_data):
    pages = [load_page(Scan(shared_data / "exam/booklets/Student_3.pdf"), number) for number in (2, 2)]
    segmentation = NetworkSegmenter().segment_page(np.hstack(pages))
    width = pages[0].shape[1]
    columns = [region.box for region in segmentation.regions if region.kind == "column"]
    assert [(left < width, right > width) for left, _, right, _ in columns] == [(True, False), (False, True)]
