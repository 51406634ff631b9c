import json
import subprocess
import sys

from inkgrade.document import Line, Page, Word, WordEmbedding

WORD = Word("1.", 0.9, (1, 2, 3, 4), ({"1": 0.7, "7": 0.3},), WordEmbedding("abc", 0.5, "AAE="))
LINE = Line("1.", "Zyyy", 0.9, ((1, 2), (3, 2), (3, 4), (1, 4)), (WORD,), "1,", ((5, 6, 7, 8),))
PAGE = Page("a.pdf", 2, 30, 40, "Latn", 0.8, (LINE,), ((0, 0, 9, 9),), 3, (LINE,), True)

STORED_LINE = {
    "text": "1.",
    "script": "Zyyy",
    "confidence": 0.9,
    "polygon": [[1, 2], [3, 2], [3, 4], [1, 4]],
    "words": [
        {
            "text": "1.",
            "confidence": 0.9,
            "box": [1, 2, 3, 4],
            "opening": [{"1": 0.7, "7": 0.3}],
            "glimpse": ["abc", 0.5, "AAE="],
        }
    ],
    "raw": "1,",
    "crossed_out": [[5, 6, 7, 8]],
}
STORED_PAGE = {
    "source": "a.pdf",
    "page": 2,
    "width": 30,
    "height": 40,
    "script": "Latn",
    "confidence": 0.8,
    "lines": [STORED_LINE],
    "figures": [[0, 0, 9, 9]],
    "turn": 3,
    "red_ink": [STORED_LINE],
    "blurred": True,
}


def test_page_serializes_to_the_stored_format():
    words = [word | {"printed": False} for word in STORED_LINE["words"]]
    lines = [STORED_LINE | {"words": words, "kind": "handwritten", "baseline": []}]
    format_4_page = STORED_PAGE | {
        "lines": lines,
        "red_ink": lines,
        "regions": [],
        "unread_areas": [],
        "faint": False,
    }
    assert json.dumps(PAGE.to_dict()) == json.dumps(format_4_page)
    assert Page.from_dict(STORED_PAGE) == PAGE


def test_keys_that_older_formats_lack_get_defaults():
    assert not Page.from_dict({key: STORED_PAGE[key] for key in STORED_PAGE.keys() - {"blurred"}}).blurred
    stored_word = {"text": "a", "confidence": 1.0, "box": [1, 2, 3, 4], "opening": []}
    assert Word.from_dict(stored_word) == Word("a", 1.0, (1, 2, 3, 4))


def test_importing_the_document_types_does_not_import_numpy():
    program = "import sys, inkgrade.document; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"
