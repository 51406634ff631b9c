"""Segment an image as a whole page, or as a single line."""

from inkgrade.common.pixels import ImageArray
from inkgrade.segmentation.cropping import segment_single_line
from inkgrade.segmentation.lines import Segmentation, Segmenter
from inkgrade.segmentation.network_segmenter import NetworkSegmenter

DEFAULT_SEGMENTER: Segmenter = NetworkSegmenter()


def segment_unit(image: ImageArray, unit: str, segmenter: Segmenter) -> Segmentation:
    """Only the `unit` "page" is searched for lines and rotated."""
    return segmenter.segment_page(image) if unit == "page" else segment_single_line(image)
