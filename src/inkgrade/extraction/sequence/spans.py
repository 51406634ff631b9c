"""Group the segments of a decoded booklet into attempts at questions and unassigned regions."""

from dataclasses import dataclass, field

from inkgrade.document import UnassignedRegion, UnassignedRegionKind
from inkgrade.extraction.label_hypotheses import LabelHypothesis, normalize_label, relate_labels
from inkgrade.extraction.sequence.decoding import Decoding
from inkgrade.extraction.sequence.states import ANSWER_ROLES, Role

_MAX_FURNITURE_PROBABILITY = 0.25  # that a segment which is reported as furniture belongs to an answer
_MIN_KEPT_PROBABILITY = 0.25
_MIN_PHRASE_WORD_COUNT, _MIN_EDGE_PHRASE_WORD_COUNT = 3, 6
_BODY_RADIUS = 0.35  # of the page's height, around its center
_MAX_NOISE_LENGTH = 1  # letters and digits


@dataclass
class AnswerSpan:
    """One attempt at a question. Segments are identified by their index in the booklet."""

    state: int
    start: int  # the segment that starts it, which is not in `body` if it is printed
    labels: dict[int, LabelHypothesis]  # the question's label wherever the attempt has it, by segment
    body: list[int] = field(default_factory=list)
    is_resumed: bool = False  # it continues, with no label, after another answer

    @property
    def is_printed(self) -> bool:
        return self.start not in self.body


def collect_spans(decoding: Decoding) -> list[AnswerSpan]:
    spans: list[AnswerSpan] = []
    latest_spans: dict[int, AnswerSpan] = {}  # by state
    previous_state = 0
    for index, (state, role) in enumerate(zip(*decoding.path, strict=True)):
        if role in (Role.WRITTEN_LABEL, Role.PRINTED_LABEL):
            label = _match_label(decoding, index, state)
            span = latest_spans.get(state)
            is_second_choice = (
                decoding.booklet.questions[state - 1].expects_option and span and not span.is_printed
            )
            if span is None or is_second_choice or (label and state != previous_state):
                span = latest_spans[state] = AnswerSpan(state, index, {})
                spans.append(span)
            span.is_resumed |= index != span.start and state != previous_state
            if label:
                span.labels[index] = label
        if state and _belongs_to_span(decoding, index, latest_spans[state]):
            latest_spans[state].body.append(index)
        previous_state = state
    return spans


def _belongs_to_span(decoding: Decoding, index: int, span: AnswerSpan) -> bool:
    segments, is_answer = decoding.booklet.segments, decoding.path.roles[index] in ANSWER_ROLES
    segment = segments[index]
    if index == span.start or not segment.words:
        return is_answer
    if segment.region.page != segments[span.body[-1] if span.body else span.start].region.page:
        return is_answer and any(map(str.isalnum, segment.text))  # a speck does not add a page
    # Losing part of an answer is worse than including noise.
    return is_answer or bool(decoding.answer_probabilities[index, span.state] > _MIN_KEPT_PROBABILITY)


def _match_label(decoding: Decoding, index: int, state: int) -> LabelHypothesis | None:
    """Return the hypothesis of segment `index` that best explains it as the label of `state`."""
    expected = normalize_label(decoding.booklet.questions[state - 1].id)
    matches = [
        (label.probability * 0.3 ** min(relation, 4), label)
        for label in decoding.booklet.texts[index].labels
        if (relation := relate_labels(label.parts, expected)) is not None
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def create_unassigned_region(decoding: Decoding, index: int) -> UnassignedRegion:
    """Describe segment `index`, which is in no answer."""
    segment = decoding.booklet.segments[index]
    kind: UnassignedRegionKind = "furniture"
    if segment.has_crossed_out and not segment.words:
        kind = "crossed out"
    elif index not in decoding.excluded and _may_be_answer(decoding, index):
        kind = "unassigned"
    return UnassignedRegion(kind, segment.region, segment.text)


def _may_be_answer(decoding: Decoding, index: int) -> bool:
    """A handwritten phrase counts in any role, unless it precedes question 1."""
    segment, role = decoding.booklet.segments[index], decoding.path.roles[index]
    if segment.words and sum(map(str.isalnum, segment.text)) <= _MAX_NOISE_LENGTH:
        return False
    if role == Role.ROUGH_WORK or decoding.answer_probabilities[index].sum() > _MAX_FURNITURE_PROBABILITY:
        return True
    if segment.kind != "handwritten" or role not in (Role.COVER, Role.HEADER):
        return False
    is_in_body = abs(segment.center_y - 0.5) < _BODY_RADIUS
    is_phrase = len(segment.words) >= (_MIN_PHRASE_WORD_COUNT if is_in_body else _MIN_EDGE_PHRASE_WORD_COUNT)
    return is_phrase and (decoding.path.states[index] > 0 or decoding.first_state != 1)
