from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from inkgrade.errors import UnreadableFileError
from inkgrade.scans import pages
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import count_pages, load_page


def create_corner_marked_image():
    image = np.full((60, 40), 255, np.uint8)
    image[:20, :10] = 0
    return Image.fromarray(image)


def assert_upright(image):
    height, width = image.shape[:2]
    assert height > width
    assert image[: height // 4, : width // 5].mean() < 40
    assert image[height // 2 :].mean() > 230


@pytest.mark.parametrize("image_format", ["PDF", "JPEG", "PNG", "TIFF", "WEBP"])
def test_the_format_is_detected_from_the_content(tmp_path, image_format):
    create_corner_marked_image().convert("RGB").save(tmp_path / "scan.jpg", image_format)
    assert count_pages(Scan(tmp_path / "scan.jpg")) == 1
    assert_upright(load_page(Scan(tmp_path / "scan.jpg"), 1))


def test_heif_is_decoded():
    """The library has no encoder, so this is `create_corner_marked_image` saved as a file."""
    assert_upright(load_page(Scan(Path(__file__).with_name("corner-marked.heic")), 1))


TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("orientation", TRANSPOSE_BY_ORIENTATION)
def test_every_exif_orientation_is_applied(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    create_corner_marked_image().transpose(TRANSPOSE_BY_ORIENTATION[orientation]).save(
        tmp_path / "photo.jpg", exif=exif
    )
    assert_upright(load_page(Scan(tmp_path / "photo.jpg"), 1))


def test_sixteen_bit_ink_stays_dark(tmp_path):
    Image.fromarray(np.where(np.asarray(create_corner_marked_image()), 62000, 4000).astype(np.uint16)).save(
        tmp_path / "a.tif"
    )
    assert_upright(load_page(Scan(tmp_path / "a.tif"), 1))


@pytest.mark.parametrize("ink_level", [0, 255])
def test_ink_on_transparency_becomes_dark_on_white(tmp_path, ink_level):
    alpha = create_corner_marked_image().point(lambda value: 255 - value)
    Image.merge("LA", [Image.new("L", alpha.size, ink_level), alpha]).save(tmp_path / "a.png")
    assert_upright(load_page(Scan(tmp_path / "a.png"), 1))


def test_every_frame_of_a_tiff_is_a_page(tmp_path):
    first, *rest = (Image.new("L", (8, 8), gray_level) for gray_level in (10, 20, 30))
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    scan = Scan(tmp_path / "a.tif")
    assert [load_page(scan, page + 1).mean() for page in range(count_pages(scan))] == [10, 20, 30]


@pytest.mark.parametrize(("content", "cause"), [(b"", "is not a PDF"), (b"%PDF-1.4 cut", "damaged PDF")])
def test_a_damaged_file_error_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a.pdf").write_bytes(content)
    with pytest.raises(UnreadableFileError, match=cause):
        count_pages(Scan(tmp_path / "a.pdf"))


def test_an_image_over_the_pixel_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PIXELS", 1000)
    create_corner_marked_image().save(tmp_path / "a.png")
    with pytest.raises(UnreadableFileError, match="megapixels"):
        load_page(Scan(tmp_path / "a.png"), 1)
