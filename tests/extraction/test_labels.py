import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.extraction.label_hypotheses import find_label_hypotheses
from inkgrade.extraction.labels import parse_label


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("Q1.", ("1",)),
        ("q.no. 07", ("7",)),
        ("౧౨", ("12",)),
        ("۲۱", ("21",)),
        ("1 (A)", ("1", "a")),
        ("II.3", ("ii", "3")),
        ("ప్రశ్న 4 (అ)", ("4", "అ")),
    ],
)
def test_parse_label_returns_canonical_parts(label, parts):
    assert parse_label(label) == parts


@given(
    st.integers(1, 999),
    st.sampled_from(["{}", "{}.", "{})", "({})", "Q{}", "Q.{}:", "{} జ)", "Ans {}-"]),
    st.sampled_from(["0123456789", "౦౧౨౩౪౫౬౭౮౯", "۰۱۲۳۴۵۶۷۸۹"]),
)
def test_label_number_is_found_in_any_format_and_script(number, template, digits):
    text = template.format(str(number).translate(str.maketrans("0123456789", digits))) + " water"
    best = max(
        find_label_hypotheses([{character: 1.0} for character in text]), key=lambda label: label.probability
    )
    assert best.parts == (str(number),)


@given(st.text(max_size=14))
def test_label_hypotheses_lie_within_the_prefix(text):
    for label in find_label_hypotheses([{character: 1.0} for character in text]):
        assert label.parts and 0 < label.slot_count <= len(text) and 0 < label.probability <= 1
