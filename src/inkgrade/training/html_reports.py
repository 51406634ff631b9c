"""Render a self-contained HTML report from one of the templates."""

import hashlib
import logging
from base64 import b64encode
from pathlib import Path

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from inkgrade.common.atomic import write_atomically
from inkgrade.common.pixels import ImageArray
from inkgrade.common.protected_files import describe_kept_file, keep_file
from inkgrade.export.jpeg import encode_jpeg

_MAX_IMAGE_HEIGHT, _MAX_IMAGE_WIDTH = 120, 1600  # pixels


def write_html_report(template_name: str, output_path: Path, **context: object) -> None:
    environment = Environment(
        loader=PackageLoader("inkgrade.training"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["data_uri"] = _encode_data_uri
    content = environment.get_template(template_name).render(context).encode()
    with write_atomically(output_path) as file:
        file.write(content + _build_checksum_comment(content))
        if output_path.is_file() and not _is_unedited_report(output_path.read_bytes()):
            logging.getLogger(__name__).warning("%s", describe_kept_file(output_path, keep_file(output_path)))


def _build_checksum_comment(content: bytes) -> bytes:
    return f"\n<!-- inkgrade sha256:{hashlib.sha256(content).hexdigest()} -->\n".encode()


def _is_unedited_report(content: bytes) -> bool:
    body = content[: -len(_build_checksum_comment(b""))]
    return content in (b"", body + _build_checksum_comment(body))


def _encode_data_uri(image: ImageArray) -> str:
    height, width = image.shape[:2]
    scale = min(1, _MAX_IMAGE_HEIGHT / height, _MAX_IMAGE_WIDTH / width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    thumbnail = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return "data:image/jpeg;base64," + b64encode(encode_jpeg(thumbnail)).decode()
