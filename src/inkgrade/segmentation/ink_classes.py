"""What the page network says that a pixel shows."""

from enum import IntEnum


class InkClass(IntEnum):
    """The values index the network's output. Where two classes overlap, the higher one is the label."""

    PAPER = 0
    SHOW_THROUGH = 1
    RULE = 2  # also margins, underlines, watermarks and barcodes
    TABLE = 3
    FIGURE = 4
    EXAMINER_MARK = 5
    HANDWRITING = 6
    PRINT = 7
    FORMULA = 8
    STRUCK_OUT = 9


FIRST_TEXT_CLASS = InkClass.HANDWRITING
