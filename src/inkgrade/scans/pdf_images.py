"""Detect damaged images in a PDF page. PDFium renders them as white paper and reports no error."""

import zlib

import pypdfium2
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

_JPEG_START_OF_SCAN, _JPEG_END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_ZLIB_HEADER_BYTES = 2
_INFLATE_CHUNK_BYTES = 16_384  # expands to at most 17 MB


def has_damaged_image(page: pypdfium2.PdfPage) -> bool:
    return any(map(_is_damaged, page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE])))


def _is_damaged(image: pypdfium2.PdfImage) -> bool:
    # PDFium reports the bit depth only after its decoder has accepted the image's header.
    if not image.get_metadata().bits_per_pixel:
        return True
    filters = image.get_filters()
    if filters[-1:] == ["DCTDecode"]:
        content = bytes(image.get_data(decode_simple=True))
        return content.rfind(_JPEG_END_OF_IMAGE) < content.rfind(_JPEG_START_OF_SCAN)
    return filters == ["FlateDecode"] and not _is_complete_zlib_stream(bytes(image.get_data()))


def _is_complete_zlib_stream(content: bytes) -> bool:
    """Ignore the checksum, which some PDF writers omit."""
    decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        for offset in range(_ZLIB_HEADER_BYTES, len(content), _INFLATE_CHUNK_BYTES):
            decompressor.decompress(content[offset : offset + _INFLATE_CHUNK_BYTES])
    except zlib.error:
        return False
    return decompressor.eof
