"""JPEG images of pages and of regions on them."""

from flask import Response, abort, url_for

from inkgrade.document import StoredRegion
from inkgrade.exam import pages
from inkgrade.web.context import create_exam_blueprint, get_exam

blueprint = create_exam_blueprint("images")

_MAX_SIDE_PIXELS = {"small": 520, "large": 1800, "upright": 1800}


@blueprint.app_template_global()
def build_crop_url(region: StoredRegion) -> str:
    left, top, right, bottom = (max(0, edge) for edge in region.box)
    version = pages.get_image_version(get_exam(), region.page)
    return url_for(
        "images.get_crop_image",
        page_id=region.page,
        left=left,
        top=top,
        right=right,
        bottom=bottom,
        v=version,
    )


@blueprint.app_template_global()
def build_page_url(page_id: int, size: str) -> str:
    version = pages.get_image_version(get_exam(), page_id)
    return url_for("images.get_page_image", page_id=page_id, size=size, v=version)


@blueprint.get("/pages/<id:page_id>/<any(small, large, upright):size>.jpg")
def get_page_image(page_id: int, size: str) -> Response:
    jpeg = pages.page_image(get_exam(), page_id, _MAX_SIDE_PIXELS[size], upright=size == "upright")
    return build_cacheable_response(jpeg)


@blueprint.get("/pages/<id:page_id>/<id:left>-<id:top>-<id:right>-<id:bottom>.jpg")
def get_crop_image(page_id: int, left: int, top: int, right: int, bottom: int) -> Response:
    if left > right or top > bottom:
        abort(404)
    jpeg = pages.crop_image(get_exam(), StoredRegion(page_id, (left, top, right, bottom)))
    return build_cacheable_response(jpeg)


def build_cacheable_response(jpeg: bytes) -> Response:
    """The URL's parameter `v` changes with the image, so the browser may prefetch and cache it."""
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
