"""Decode one page of a scan, as a viewer would display it."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pi_heif
import pypdfium2
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from inkgrade.common.pixels import ImageArray
from inkgrade.errors import UnreadableFileError
from inkgrade.messages import Message
from inkgrade.scans.files import Scan
from inkgrade.scans.pdf_images import has_damaged_image

MAX_PIXELS = 120_000_000  # above a 108-megapixel phone camera
MAX_PAGES = 10_000
# In pixels, as A4 at 200 dpi. A PDF's stated page size does not indicate its resolution.
PDF_LONG_SIDE = 2339

_IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP")
_MAX_PIXEL_ASPECT_RATIO = 4.5  # a fax has about 2 or 4; a higher ratio is a wrong resolution tag
_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe

# Freeing a block of this size raises glibc's mmap threshold, so page buffers are reused.
np.empty(33_000_000, np.uint8)
pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS


def count_pages(scan: Scan) -> int:
    with open_document(scan) as document:
        if isinstance(document, Image.Image):
            # Other formats' extra frames are previews and depth maps, not pages.
            page_count: int = getattr(document, "n_frames", 1) if document.format == "TIFF" else 1
        else:
            page_count = len(document)
    if page_count > MAX_PAGES:
        raise UnreadableFileError(Message("files.too_many_pages", max_pages=f"{MAX_PAGES:,}"))
    return page_count


def load_page(scan: Scan, page: int) -> ImageArray:
    """Return page number `page` (from 1) in RGB. All coordinates refer to this image."""
    with open_document(scan) as document:
        if isinstance(document, Image.Image):
            if page > 1:
                document.seek(page - 1)
            return _convert_to_display_rgb(document)
        return _render_pdf_page(document[page - 1])


def extract_page(scan: Scan, page: int) -> Scan:
    """Return an in-memory scan that contains only page number `page` (from 1)."""
    content = io.BytesIO()
    with open_document(scan) as document:
        if isinstance(document, Image.Image):
            if document.format == "TIFF":
                document.seek(page - 1)
                Image.fromarray(_convert_to_display_rgb(document)).save(content, "PNG", compress_level=1)
        elif document.formenv:  # an imported page loses the values of its form fields
            Image.fromarray(_render_pdf_page(document[page - 1])).save(content, "PNG", compress_level=1)
        else:
            with pypdfium2.PdfDocument.new() as single_page:
                single_page.import_pages(document, [page - 1])
                single_page.save(content)
    return replace(scan, content=content.getvalue() or scan.read_bytes())


@contextmanager
def open_document(scan: Scan) -> Iterator["Image.Image | pypdfium2.PdfDocument"]:
    """Detect the format from the content, because file suffixes are often wrong."""
    try:
        with io.BytesIO(scan.read_bytes()) if scan.member or scan.content else scan.path.open("rb") as file:
            is_pdf = b"%PDF-" in file.read(1024)
            file.seek(0)
            if is_pdf:
                with _PDFIUM_LOCK, pypdfium2.PdfDocument(file) as document:
                    document.init_forms()  # otherwise filled fields are not rendered
                    yield document
            else:
                with Image.open(file, formats=_IMAGE_FORMATS) as image:
                    yield image
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UnreadableFileError(Message("files.password_required")) from error
        raise UnreadableFileError(Message("files.damaged_pdf")) from error
    except UnidentifiedImageError as error:
        if Path(scan.member or scan.path).suffix.lower() == ".zip":
            raise UnreadableFileError(Message("files.damaged_zip")) from error
        raise UnreadableFileError(Message("files.unknown_format")) from error
    except Image.DecompressionBombError as error:
        raise _create_pixel_limit_error() from error
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        raise UnreadableFileError(Message("files.cannot_decode", error=str(error))) from error


def _render_pdf_page(page: pypdfium2.PdfPage) -> ImageArray:
    bitmap = page.render(
        scale=(PDF_LONG_SIDE - 0.01) / max(page.get_size()),
        rev_byteorder=True,
        # Without an alpha channel, form fields get subpixel antialiasing, whose fringes pass for red ink.
        force_bitmap_format=pypdfium2.raw.FPDFBitmap_BGRA if page.formenv else None,
    )
    if has_damaged_image(page):
        raise UnreadableFileError(Message("completeness.damaged_image"))
    return np.array(bitmap.to_numpy()[..., :3])


def _create_pixel_limit_error() -> UnreadableFileError:
    return UnreadableFileError(Message("files.too_many_pixels", max_megapixels=MAX_PIXELS // 10**6))


def _convert_to_display_rgb(image: Image.Image) -> ImageArray:
    """Return upright, square 8-bit pixels, with transparency flattened to dark ink on white."""
    scale_x, scale_y = _get_pixel_size(image)
    if image.width * scale_x * image.height * scale_y > MAX_PIXELS:
        raise _create_pixel_limit_error()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _reduce_to_8_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        gray, alpha = np.asarray(image.convert("L")), np.asarray(image.getchannel("A"))
        opaque_pixels = gray[alpha > 127]
        has_white_ink = 0 < opaque_pixels.size < gray.size / 2 and opaque_pixels.mean() > 200
        image = Image.alpha_composite(
            Image.new("RGBA", image.size, "black" if has_white_ink else "white"), image
        )
        if has_white_ink:
            image = ImageOps.invert(image.convert("RGB"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if scale_x != scale_y:
        image = image.resize((round(image.width * scale_x), round(image.height * scale_y)))
    return np.asarray(image)


def _get_pixel_size(image: Image.Image) -> tuple[float, float]:
    """Return the relative width and height of a displayed pixel, of which the smaller is 1."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return 1, 1
    x_resolution = float(image.tag_v2.get(TiffImagePlugin.X_RESOLUTION, 0))
    y_resolution = float(image.tag_v2.get(TiffImagePlugin.Y_RESOLUTION, 0))
    if image.tag_v2.get(ExifTags.Base.Orientation, 1) > 4:  # these orientations exchange the axes
        x_resolution, y_resolution = y_resolution, x_resolution
    low, high = sorted((x_resolution, y_resolution))
    if not 0 < 1.05 * low < high < _MAX_PIXEL_ASPECT_RATIO * low:
        return 1, 1
    return high / x_resolution, high / y_resolution


def _reduce_to_8_bits(image: Image.Image) -> Image.Image:
    """Scale by the brightest pixel. Pillow's conversion clips, and files do not state the range they use."""
    pixels = np.nan_to_num(np.asarray(image), posinf=0).clip(0)
    if image.mode == "F":
        pixels = np.rint(pixels * (255 / (pixels.max() or 1)))
    else:
        pixels >>= max(0, int(pixels.max()).bit_length() - 8)
    return Image.fromarray(pixels.astype(np.uint8))
