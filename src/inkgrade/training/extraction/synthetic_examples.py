"""Generate a synthetic booklet and label its segments."""

from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np

from inkgrade.common.geometry import Box
from inkgrade.common.pixels import Array
from inkgrade.extraction.reading_order import collect_segments
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.booklet import encode_booklet
from inkgrade.extraction.sequence.states import ANSWER_ROLES, Role
from inkgrade.training.extraction.examples import Example, create_example
from inkgrade.training.extraction.page_writer import Annotation, PageWriter
from inkgrade.training.extraction.phrases import PHRASES
from inkgrade.training.extraction.printed_papers import PrintedPaper
from inkgrade.training.extraction.synthetic_keys import generate_key
from inkgrade.training.extraction.topics import TopicsByScript
from inkgrade.training.extraction.written_booklets import WrittenBooklet

_SCRIPT_WEIGHTS = {"Latn": 0.66, "Telu": 0.2, "Arab": 0.14}
_PRINTED_PAPER_RATE = 0.2
_PAGE_DISORDER_RATE = 0.06
_LABELS = (Role.WRITTEN_LABEL, Role.PRINTED_LABEL)


def generate_example(seed: int, topics: TopicsByScript) -> Example | None:
    """Return None if the booklet has no ink."""
    random = Random(seed)
    script = random.choices(list(_SCRIPT_WEIGHTS), list(_SCRIPT_WEIGHTS.values()))[0]
    key = generate_key(random, topics[script], PHRASES[script])
    writer = PageWriter(random, script)
    (PrintedPaper if random.random() < _PRINTED_PAPER_RATE else WrittenBooklet)(writer, key).write_booklet()
    order = list(range(len(writer.pages)))
    if len(order) > 2 and random.random() < _PAGE_DISORDER_RATE:
        moved = order.pop(random.randrange(1, len(order)))
        if random.random() < 0.7:  # otherwise the page was not scanned
            order.insert(random.randint(1, len(order)), moved)
    pages, annotations = (
        [writer.pages[index] for index in order],
        [writer.annotations[index] for index in order],
    )
    if not (segments := collect_segments(pages)):
        return None
    labels = [_label_segment(segment, annotations[segment.region.page]) for segment in segments]
    booklet = encode_booklet(pages, segments, [entry.question for entry in key])
    return create_example(booklet, _encode_labels(labels, len(key) + 1))


def _label_segment(segment: TextSegment, annotations: dict[Box, Annotation]) -> Annotation:
    """A segment with a question label is a label. Any other has the role of most of its characters."""
    lengths: Counter[Annotation] = Counter()
    for word in segment.words:
        lengths[annotations[word.box]] += len(word.text)
    if not lengths:
        return annotations.get(segment.region.box, Annotation(Role.HEADER))
    label = next((annotation for annotation in lengths if annotation.role in _LABELS), None)
    if label is None:
        return next((item for item in lengths if item.role == Role.LIST_ITEM), lengths.most_common(1)[0][0])
    is_mostly_written = lengths[Annotation(Role.ANSWER, label.state)] > lengths[Annotation(Role.PRINTED_TEXT)]
    return label._replace(role=Role.WRITTEN_LABEL) if is_mostly_written else label


def _encode_labels(labels: Sequence[Annotation], state_count: int) -> Array:
    """Return the mask of the one true path. An answer whose label is lost starts at its first segment."""
    allowed = np.zeros((len(labels), state_count, len(Role)), bool)
    current_state = 0
    for index, (role, state) in enumerate(labels):
        if state and state != current_state and role in ANSWER_ROLES:
            role = Role.WRITTEN_LABEL
        if role in _LABELS:
            current_state = state
        allowed[index, current_state, role] = True
    return allowed
