"""Encode a page image as JPEG."""

import io

from PIL import Image

from inkgrade.common.pixels import ImageArray


def encode_jpeg(image: ImageArray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
