"""Regional forms of digits and option letters. The glyph data sets have only American and Persian forms."""

import numpy as np

from inkgrade.training.synthesis.strokes import Strokes, join_strokes, make_polyline

# Commas separate strokes. A point is two digits, x then y, from 0 to 9. A repeated point is a sharp corner.
_ENCODED_ALLOGRAPHS = {
    "1": ["04 50 50 59", "13 50 50 59, 09 99", "07 44 60 60 69", "13 40 40 49 49 39 99"],
    "2": ["12 30 60 73 57 29 08 26 58 79 99", "33 11 40 71 55 29 08 17 48 99", "22 50 72 35 09 09 47 99"],
    "3": ["10 80 80 44 44 85 88 49 08"],
    "4": ["30 05 05 16 96, 63 69", "50 06 06 86 64 54 59"],
    "5": ["80 20 20 14 14 63 86 69 08", "21 24 24 74 88 49 18, 21 90"],
    "7": ["01 80 80 49, 25 95", "13 10 10 80 80 59, 25 94"],
    "8": ["71 40 11 34 77 59 19 17 54 80"],
    "9": ["81 50 11 14 44 81 81 86 69 29 08", "71 30 02 24 72 72 77 49 07"],
    "۲": ["90 52 10 10 35 39", "10 35 39, 11 43 73 80"],
    "۳": ["10 35 39, 11 33 50 50 63 83 90"],
    "۴": [
        "80 21 13 64 64 16 18 99",
        "80 10 10 54 54 19 19 99",
        "70 11 33 74 74 26 08 59 98",
        "10 25 29, 23 33 51 80 72 44 74 93",
        "10 29, 24 52 70 54 94",
    ],
    "۵": ["50 14 18 59 88 84 50", "40 15 08 39 56 56 79 98 84 40"],
    "۶": ["00 41 80 80 74 89", "01 80 80 89", "00 22 62 80 80 75 79"],
    "۷": ["00 59 59 90", "00 59 59 90", "80 17 17 98", "71 06 06 99"],
    "۸": ["09 50 50 99"],
    "۹": ["73 34 11 40 71 73 89"],
    "A": [
        "19 22 50 82 89, 05 95",
        "20 19 19 21 50 83 89 89 25 25 95",
        "09 50 50 89 89 16 16 95",
        "21 29, 21 51 85 78 58, 06 95",
        "19 11 11 70 89, 15 85",
    ],
    "B": [
        "10 19, 31 60 82 44 44 95 88 49",
        "21 29, 01 50 81 44 44 96 79 08",
        "19 11 40 72 44 44 96 78 38",
        "30 28 09 08 49 98 85 44 44 82 60 11 03",
    ],
    "C": ["53 81 60 22 06 39 97", "71 50 12 07 49 98", "80 23 06 29 98"],
    "D": [
        "42 48, 13 01 50 93 87 49 08",
        "42 38 09 08 49 97 92 50 11 14",
        "31 39, 01 60 94 78 19",
        "42 46, 03 20 70 94 68 29",
        "20 29 29 78 94 60 01",
    ],
}


def _decode_stroke(encoded_points: str) -> Strokes:
    vertices = np.array([[int(digit) / 9 for digit in point] for point in encoded_points.split()])
    for _ in range(2):  # Chaikin's corner cutting
        cut_points = (
            np.stack([3 * vertices[:-1] + vertices[1:], vertices[:-1] + 3 * vertices[1:]], axis=1) / 4
        )
        vertices = np.concatenate([vertices[:1], cut_points.reshape(-1, 2), vertices[-1:]])
    return make_polyline(*map(tuple, vertices))


ALLOGRAPHS = {
    character: [
        join_strokes([_decode_stroke(stroke) for stroke in variant.split(",")]) for variant in variants
    ]
    for character, variants in _ENCODED_ALLOGRAPHS.items()
}
