"""The JSON record of `inkgrade identify` and of `/api/identify`, as docs/scripts.md describes it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inkgrade.reading.page_script import PageScript


def serialize_page_script(page: "PageScript") -> dict[str, Any]:
    return {
        "source": page.source,
        "page": page.page,
        "script": page.script,
        "confidence": page.confidence,
        "lines": [
            {"script": line.script, "confidence": line.confidence, "polygon": line.polygon}
            for line in page.lines
        ],
    }
