import subprocess
import sys

import pytest

from inkgrade.marking.language import units
from inkgrade.marking.language.quantities import find_quantities
from inkgrade.marking.language.units import convert_value


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("1500 మీటర్లు", "1 km", 1.5),
        ("۲ ساعته", "1 min", 120),
        ("36 km/h", "1 m/s", 10),
        ("980 cm/s^2", "1 m/s²", 9.8),
        ("1 m³", "1 litre", 1000),
        ("5 J/s", "1 W", 5),
        ("1 year", "1 month", 12),
        ("373.15 K", "1 °C", 100),
        ("60 °C/min", "1 K/s", 1),
        ("100 degrees", "1 °F", 100),
        ("7", "1 kg", 7),
        ("1 kg", "1 m", None),
        ("1 m²", "1 m", None),
        ("50%", "1 degree", None),
        ("50 rupees", "1%", None),
    ],
)
def test_converts_between_units(text, target, expected):
    (quantity,), (target_quantity,) = find_quantities(text), find_quantities(target)
    assert convert_value(quantity.value, quantity.unit, target_quantity.unit) == pytest.approx(expected)


def test_pint_defines_every_unit_of_alias_table():
    registry = units._load_unit_registry()
    assert [unit for unit in set(units._UNITS_BY_ALIAS.values()) if unit not in registry] == []


def test_marking_imports_neither_pint_nor_onnx_runtime():
    code = "import sys, inkgrade.marking.propose; print({'pint', 'onnxruntime'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
