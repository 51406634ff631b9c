"""Run the sequence model on the pages of a booklet."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.document import Answer, Page, Region, UnassignedRegion, UnassignedRegionKind
from inkgrade.extraction.constraints import Constraint
from inkgrade.extraction.question_spec import QuestionSpec
from inkgrade.extraction.reading_order import collect_segments
from inkgrade.extraction.sequence.answers import build_answers
from inkgrade.extraction.sequence.booklet import encode_booklet
from inkgrade.extraction.sequence.decoding import decode_booklet
from inkgrade.messages import Message
from inkgrade.models.card import ARRAYS_FILE, SHIPPED_MODELS_DIRECTORY, ExtractorCard
from inkgrade.models.loader import load_card_as

SHIPPED_EXTRACTOR_DIRECTORY = SHIPPED_MODELS_DIRECTORY / "extractor"
_MAX_REMARK_LENGTH = 15  # characters; longer red text may be the student's own


@cache
def load_weights(directory: Path = SHIPPED_EXTRACTOR_DIRECTORY) -> dict[str, Array]:
    load_card_as(directory, ExtractorCard)
    with np.load(directory / ARRAYS_FILE) as arrays:
        return dict(arrays)


def run_extractor(
    weights: Mapping[str, Array],
    pages: Sequence[Page],
    questions: Sequence[QuestionSpec],
    constraints: Sequence[Constraint] = (),
) -> tuple[list[Answer], list[UnassignedRegion]]:
    if segments := collect_segments(pages):
        answers, unassigned = build_answers(
            decode_booklet(encode_booklet(pages, segments, questions), weights, constraints)
        )
    else:
        doubts = (Message("extraction.no_answers_in_booklet"),)
        answers, unassigned = [Answer(question.id, "", doubts=doubts) for question in questions], []
    for page_index, page in enumerate(pages):
        for line in page.red_ink:
            kind: UnassignedRegionKind = "unassigned" if len(line.text) > _MAX_REMARK_LENGTH else "furniture"
            unassigned.append(UnassignedRegion(kind, Region(page_index, line.box), line.text))
    return answers, unassigned
