import json

from inkgrade.marking.scores import (
    Leniency,
    PointMatch,
    deserialize_leniency,
    deserialize_point_matches,
    serialize_leniency,
    serialize_point_matches,
)


def test_leniency_stored_form_is_stable():
    stored = {"shift": 0.1, "slope": -0.2, "decisions": 30, "spread": 0.15}
    leniency = Leniency(shift=0.1, slope=-0.2, decision_count=30, residual_deviation=0.15)
    assert (serialize_leniency(leniency), deserialize_leniency(stored)) == (stored, leniency)


def test_absent_leniency_values_take_defaults():
    assert deserialize_leniency(None) == Leniency()
    assert deserialize_leniency({"shift": 0.1, "obsolete": 1}) == Leniency(shift=0.1)


def test_point_matches_stored_form_is_stable():
    stored, matches = '[["water", 0.5, ["rain"]]]', (PointMatch("water", 0.5, ("rain",)),)
    assert json.dumps(serialize_point_matches(matches)) == stored
    assert deserialize_point_matches(json.loads(stored)) == matches
