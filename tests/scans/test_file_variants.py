"""Files as scanners, fax machines, form viewers and archivers write them."""

import io
import os
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from inkgrade.errors import UnreadableFileError
from inkgrade.scans.files import Scan, find_scans
from inkgrade.scans.pages import extract_page, load_page

PIXELS = np.random.default_rng(0).integers(10, 256, (80, 120), np.uint8)


def write_pdf(path, page_entries, extra_objects, catalog_entries=b""):
    """`extra_objects` are numbered from 4."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog_entries,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 120 80]%s>>" % page_entries,
        *extra_objects,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    path.write_bytes(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF")
    return Scan(path)


def build_stream(entries, content):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(content), content)


def write_image_pdf(path, filter_name, content):
    entries = b"/Subtype/Image/Width 120/Height 80/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/"
    objects = [build_stream(b"", b"120 0 0 80 0 0 cm /I Do"), build_stream(entries + filter_name, content)]
    return write_pdf(path, b"/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>", objects)


def encode_image(image_format):
    content = io.BytesIO()
    Image.fromarray(PIXELS).save(content, image_format)
    return content.getvalue()


@pytest.mark.parametrize(
    ("filter_name", "content"),
    [
        (b"DCTDecode", encode_image("JPEG")),
        (b"FlateDecode", zlib.compress(PIXELS.tobytes())),
        (b"JPXDecode", encode_image("JPEG2000")),
    ],
    ids=["jpeg", "flate", "jpeg2000"],
)
@pytest.mark.parametrize("damage", ["header", "truncation"])
def test_a_damaged_pdf_image_fails_its_page(tmp_path, filter_name, content, damage):
    assert load_page(write_image_pdf(tmp_path / "intact.pdf", filter_name, content), 1).mean() < 150
    damaged = bytes(700) + content[700:] if damage == "header" else content[: len(content) // 2]
    with pytest.raises(UnreadableFileError, match="damaged picture"):
        load_page(write_image_pdf(tmp_path / "damaged.pdf", filter_name, damaged), 1)


def test_filled_form_fields_are_rendered_also_for_another_machine(tmp_path):
    field = b"<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(Plants)/F 4/Rect[5 20 115 60]/DA(/Helv 24 Tf 0 g)>>"
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    form = b"/AcroForm<</Fields[4 0 R]/NeedAppearances true/DR<</Font<</Helv 5 0 R>>>>>>"
    scan = write_pdf(tmp_path / "form.pdf", b"/Annots[4 0 R]", [field, font], form)
    image = load_page(scan, 1)
    assert (image < 60).mean() > 0.02
    assert not np.ptp(image, axis=2).any()  # a red fringe would pass for an examiner's ink
    assert np.array_equal(load_page(extract_page(scan, 1), 1), image)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float32, 1 / 255), (np.float32, 1), (np.float32, 257), (np.int32, 1), (np.uint16, 16)],
)
def test_a_tiff_of_any_sample_range_equals_its_8_bit_original(tmp_path, dtype, scale):
    Image.fromarray((PIXELS.astype(float) * scale).astype(dtype)).save(tmp_path / "scan.tif")
    assert np.array_equal(load_page(Scan(tmp_path / "scan.tif"), 1)[..., 0], PIXELS)


@pytest.mark.parametrize(
    ("dpi", "orientation", "expected_shape"),
    [
        ((200, 100), 1, (160, 120)),
        ((100, 200), 1, (80, 240)),
        ((200, 100), 6, (120, 160)),
        ((204, 196), 1, (80, 120)),
        ((300, 1), 1, (80, 120)),
    ],
)
def test_tiff_pixels_are_made_square(tmp_path, dpi, orientation, expected_shape):
    Image.fromarray(PIXELS).save(tmp_path / "fax.tif", dpi=dpi, tiffinfo={0x0112: orientation})
    assert load_page(Scan(tmp_path / "fax.tif"), 1).shape[:2] == expected_shape


@pytest.mark.parametrize(("name", "encoding"), [("రవి/احمد.png", "utf-8"), ("José.png", "cp437")])
def test_zip_names_without_the_utf8_flag_are_decoded(tmp_path, name, encoding):
    encoded_name, path = name.encode(encoding), tmp_path / "class.zip"
    placeholder = "x" * len(encoded_name)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(placeholder, b"content")
    path.write_bytes(path.read_bytes().replace(placeholder.encode(), encoded_name))
    (scan,) = find_scans([path])
    assert (scan.name, scan.source, scan.read_bytes()) == (name, f"{path}/{name}", b"content")


def test_names_that_are_not_utf8_stay_distinct_and_can_be_stored(tmp_path):
    try:
        for name in (b"jos\xe8.png", b"jos\xe9.png"):
            (tmp_path / os.fsdecode(name)).write_bytes(b"content")
    except (OSError, UnicodeError):
        pytest.skip("the file system accepts only Unicode names")
    scans = find_scans([tmp_path])
    assert [scan.name for scan in scans] == ["josè.png", "josé.png"]
    assert scans[1].source == str(tmp_path / "josé.png")
    assert scans[1].read_bytes() == b"content"
