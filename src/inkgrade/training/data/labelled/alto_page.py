"""Read the text lines of ALTO and PAGE XML files, cropped from their page images."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, parse

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ImageArray
from inkgrade.errors import UnreadableFileError
from inkgrade.training.data.labelled.items import (
    IMAGE_SUFFIXES,
    DatasetEntry,
    DatasetFault,
    LabelledImage,
    make_image_loader,
    partition_at_split,
)

_FORMAT_DIRECTORIES = ("page", "alto", "xml")


class _PageImage(NamedTuple):
    path: Path
    width: float  # in the XML file's unit, or 0 if it is not stated
    height: float
    rotation: int  # the clockwise quarter turns that make the writing upright


def read_xml_lines(root: Path, xml_name: str) -> Iterator[DatasetEntry]:
    """Other kinds of XML, such as METS, yield nothing."""
    try:
        document = parse(root / xml_name).getroot()
        is_supported = document.tag.rpartition("}")[2] in ("alto", "PcGts")
        page_elements = document.findall(".//{*}Page") if is_supported else []
        if len(page_elements) > 1:
            yield DatasetFault(xml_name, f"contains {len(page_elements)} pages. Export one file a page.")
        elif page_elements:
            yield from _read_page_lines(document, page_elements[0], root, xml_name)
    except (ParseError, ValueError) as error:
        yield DatasetFault(xml_name, f"is not readable ALTO or PAGE ({error}).")


def _read_page_lines(document: Element, page: Element, root: Path, xml_name: str) -> Iterator[DatasetEntry]:
    image_name = page.get("imageFilename") or document.findtext(
        ".//{*}sourceImageInformation/{*}fileName", ""
    )
    image_path = _find_image_file(root / xml_name, image_name.strip().replace("\\", "/"))
    if image_path is None:
        yield DatasetFault(xml_name, f"its image {image_name.strip()} is missing.")
        return
    page_image = _PageImage(
        image_path,
        float(page.get("imageWidth") or page.get("WIDTH") or 0),
        float(page.get("imageHeight") or page.get("HEIGHT") or 0),
        round(float(page.get("orientation") or page.get("ROTATION") or 0) / 90),
    )
    split, directories = partition_at_split(PurePosixPath(xml_name))
    # Without a writer's directory the page counts as a writer, which keeps its lines in one split.
    writer = next((name for name in directories if name.lower() not in _FORMAT_DIRECTORIES), xml_name)
    for number, line in enumerate(page.iterfind(".//{*}TextLine"), 1):
        location = f"{xml_name}, line {line.get('id') or line.get('ID') or number}"
        load_image = partial(_crop_polygon, page_image, _parse_line_polygon(line))
        yield LabelledImage(location, _parse_line_text(line), load_image, writer, split)


def _find_image_file(xml_path: Path, image_name: str) -> Path | None:
    """Transkribus puts images in the parent directory, and exports often hold another machine's path."""
    same_stem_names = (xml_path.stem + suffix for suffix in sorted(IMAGE_SUFFIXES))
    names = [image_name, PurePosixPath(image_name).name, *same_stem_names]
    paths = (directory / name for directory in (xml_path.parent, xml_path.parent.parent) for name in names)
    return next((path for path in paths if path.is_file()), None)


def _parse_line_text(line: Element) -> str:
    if strings := line.findall("{*}String"):
        hyphen = "".join(element.get("CONTENT", "") for element in line.iterfind("{*}HYP"))
        return " ".join(string.get("CONTENT", "") for string in strings) + hyphen
    words = (word.findtext("{*}TextEquiv/{*}Unicode", "") for word in line.iterfind("{*}Word"))
    return line.findtext("{*}TextEquiv/{*}Unicode") or " ".join(words)


def _parse_line_polygon(line: Element) -> Array:
    for shape in (*line.iterfind("{*}Coords"), *line.iterfind("{*}Shape/{*}Polygon")):
        coordinates = re.findall(r"-?[\d.]+", shape.get("points") or shape.get("POINTS", ""))
        if len(coordinates) >= 6:
            return np.array(coordinates, float).reshape(-1, 2)
    left, top, width, height = (float(line.get(name, 0)) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    return np.array([(left, top), (left + width, top), (left + width, top + height), (left, top + height)])


@lru_cache(maxsize=1)
def _load_page_image(path: Path, modification_time: int) -> ImageArray:
    """`modification_time` is only part of the cache key."""
    return make_image_loader(path)()


def _crop_polygon(page: _PageImage, polygon: Array) -> ImageArray:
    """Pixels outside `polygon` get the background's gray level, which removes adjacent lines."""
    grayscale = _load_page_image(page.path, page.path.stat().st_mtime_ns)
    image_size = np.array(grayscale.shape[::-1])
    scale = image_size / (page.width, page.height) if page.width and page.height else 1
    points = (polygon * scale).clip(0, image_size - 1).round().astype(np.int32)
    left, top, width, height = cv2.boundingRect(points)
    if min(width, height) < 3:
        raise UnreadableFileError("has no polygon within its page image.")
    crop = grayscale[top : top + height, left : left + width]
    mask = cv2.fillPoly(np.zeros_like(crop), [points - (left, top)], (1,)).view(bool)
    background = np.uint8(np.quantile(crop[mask], 0.7))
    padded = np.pad(np.where(mask, crop, background), min(width, height) // 4, constant_values=background)
    return np.ascontiguousarray(np.rot90(padded, -page.rotation))
