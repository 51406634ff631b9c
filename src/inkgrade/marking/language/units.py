"""Recognize unit names in English, Telugu and Pashto, and convert between units with Pint.

A unit is a Pint expression, such as "meter/second**2".
"""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING, Any

from inkgrade.marking.language.tokens import LETTER_PATTERN, normalize_word

if TYPE_CHECKING:
    from pint import UnitRegistry

SUPERSCRIPT_TO_ASCII = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")

# Each line is a Pint unit and its aliases. A trailing * matches any suffix, which Telugu inflection needs.
# Only these aliases are units: Pint would also read ordinary words, such as "a", "in" and "are".
_ALIAS_TABLE = """
millimeter mm millimet* మిల్లీమీట* మి.మీ మిమీ
centimeter cm cms centimet* సెంటీమీట* సెం.మీ సెంమీ سانتي*
meter m meter* metre* మీట* మీ متر*
kilometer km kms kilomet* కిలోమీట* కి.మీ కిమీ کیلومتر*
foot ft foot feet అడుగు*
inch inch inches అంగుళ*
mile mile miles మైళ్*
milligram mg milligram*
gram g gm gms gram grams గ్రామ* గ్రా ګرام*
kilogram kg kgs kilogram* kilo kilos కిలోగ్రా* కిలో కిలోలు కిలోల కేజీ* కి.గ్రా کیلوګرام* کیلو
second s sec secs second seconds సెక* ثانی*
minute min mins minute* నిమిష* دقیق*
hour h hr hrs hour hours గంట* ساعت*
day day days రోజు* ورځ*
week week weeks వారా* اونۍ
month month months నెల* میاشت*
year year years yrs సంవత్సర* ఏళ్* کال کاله کلونه
milliliter ml millilit* మిల్లీలీట* మి.లీ
liter l litre* liter* లీట* لیتر*
degree_Celsius c °c celsius centigrade సెల్సియస్* సెంటీగ్రేడ్* سانتيګراد* سانتيګرېډ* سلسیوس
degree_Fahrenheit f °f fahrenheit ఫారెన్* ఫారన్* فارنهایټ*
kelvin k kelvin* కెల్విన్* کلوین
plain_degree ° deg degree degrees డిగ్రీ* درج*
percentage % ٪ percent శాత* سلنه فیصد*
newton n newton* న్యూట* نیوټن*
joule j joule* జౌ* ژول
kilojoule kj
watt w watt* వాట్* واټ
kilowatt kw kilowatt*
volt v volt volts వోల్ట* ولټ*
ampere amp amps ampere* ఆంపియ* యాంపియ* امپیر*
milliampere milliamp* మిల్లీఆంపియ*
ohm ω ohm ohms ఓమ్* ఓము* اوم
hertz hz hertz హెర్ట్*
pascal pa pascal*
rupee rs rupee* రూపాయ* రూ روپۍ
afghani afghani afghanis افغانۍ
coulomb coulomb* కూలూంబ్* కూలుంబ్* కులూంబ్* کولمب
farad farad farads ఫారడ్* فاراد
tesla tesla* టెస్లా ټسلا
mole mol mole moles మోల్* مول
calorie cal calorie* కెలోరీ* కేలరీ* క్యాలరీ* کالوري
kilocalorie kcal kilocalorie*
kilowatt_hour kwh
atmosphere atm
metric_ton tonne tonnes టన్ను* ټن ټنه
hectare hectare hectares హెక్టా* هکتار*
milliliter cc
kilometer_per_hour kmph kph
diopter dioptre* diopter* డయాప్ట* ډیوپټر
radian rad radian* రేడియన్* رادیان
"""
# Pint's own degree and percent are dimensionless, so they would convert into each other.
_CUSTOM_UNITS = (
    *(f"{name} = [{name}]" for name in ("plain_degree", "percentage", "rupee", "afghani")),
    "diopter = 1 / meter",
)
PLAIN_DEGREE = "plain_degree"  # an angle, or a temperature on an unstated scale
_TEMPERATURE_UNITS = {"degree_Celsius", "degree_Fahrenheit", "kelvin"}

_UNITS_BY_ALIAS = {
    normalize_word(alias).replace(".", ""): unit
    for unit, *aliases in map(str.split, _ALIAS_TABLE.strip().splitlines())
    for alias in aliases
}
_ALIAS_PREFIXES = sorted(
    (alias[:-1] for alias in _UNITS_BY_ALIAS if alias.endswith("*")), key=len, reverse=True
)
# Letter case distinguishes these symbols: "mW" is not "MW", and "a" is no unit.
_SI_PREFIXES = {"n": "nano", "μ": "micro", "m": "milli", "k": "kilo", "M": "mega", "G": "giga"}
_SI_SYMBOLS = dict(
    item.split(":")
    for item in """A:ampere V:volt W:watt J:joule N:newton Pa:pascal Hz:hertz Ω:ohm C:coulomb F:farad T:tesla
    s:second m:meter g:gram mol:mole eV:electron_volt""".split()  # noqa: SIM905
)
_UNITS_BY_SYMBOL = {"A": "ampere", "T": "tesla", "D": "diopter", "eV": "electron_volt"} | {
    prefix + symbol: prefix_name + unit
    for prefix, prefix_name in _SI_PREFIXES.items()
    for symbol, unit in _SI_SYMBOLS.items()
}
_POWER_WORDS = dict.fromkeys(("sq", "square", "చదరపు", "చ", "مربع"), 2) | dict.fromkeys(
    ("cu", "cubic", "ఘనపు", "ఘ", "مکعب"), 3
)
_MAX_UNIT_FACTORS = 5
_POWER_WORD = "|".join(_POWER_WORDS)
_NAME = (
    rf"(?:سانت[يی]\s?[ګگ]ر[اې][دډ]|°\s?[cfCF]\b|[°%٪℃]|(?:మి|సెం|కి)\.\s?{LETTER_PATTERN}+"
    rf"|(?:(?![²³¹]){LETTER_PATTERN})+)"
)
_FACTOR = re.compile(
    rf"(?P<separator> ?/ ?| per |[·⋅*]| ?)(?:(?P<power_before>{_POWER_WORD})(?:\. ?| ))?(?P<name>{_NAME})"
    r"(?:(?P<exponent>\^?[-−]?[123](?!\d|\.\d)|⁻?[¹²³])| (?P<power_after>مربع|مکعب))?"
)


def match_unit(text: str, start: int) -> tuple[str | None, int]:
    """Return the unit at index `start` of `text` and its end index, or (None, `start`)."""
    unit, end, operator = "", start, ""
    for _ in range(_MAX_UNIT_FACTORS):
        match = _FACTOR.match(text, end)
        factor = _look_up_factor(match) if match else None
        if not match or not factor or (not unit and match["separator"].strip()):
            break
        if match["separator"].strip() in ("/", "per"):
            operator = "/"  # it also applies to the later factors, as in "J/kg K"
        if unit == PLAIN_DEGREE and factor in _TEMPERATURE_UNITS and operator == "*":
            unit = factor
        else:
            unit += operator + factor
        end, operator = match.end(), operator or "*"
    return unit or None, end


def find_units(text: str) -> set[str]:
    """Return the units that `text` names anywhere, with or without a number."""
    starts = (match.start() for match in re.finditer(r"(?<![^\s\d(])[^\s\d(]", text))
    return {unit for start in starts if (unit := match_unit(text, start)[0])}


def convert_value(value: float, source_unit: str | None, target_unit: str | None) -> float | None:
    """Return `value` in `target_unit`, or None if the dimensions differ. A unit of None matches any unit."""
    if source_unit is None or target_unit is None or source_unit == target_unit:
        return value
    units = {source_unit, target_unit}
    if PLAIN_DEGREE in units and units & _TEMPERATURE_UNITS:
        return value
    from pint import PintError

    try:
        converted = float(_load_unit_registry().convert(value, source_unit, target_unit))
    except PintError:
        return None
    # Offsets leave an absolute error, so that 32 °F would not equal 0 °C under a relative tolerance.
    return round(converted, 9) if units <= _TEMPERATURE_UNITS else converted


@cache
def _load_unit_registry() -> "UnitRegistry[Any]":
    """Loading Pint is slow, so it waits for the first conversion between different units."""
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry()
    for definition in _CUSTOM_UNITS:
        registry.define(definition)
    return registry


def _look_up_factor(match: re.Match[str]) -> str | None:
    name = unicodedata.normalize("NFKC", match["name"])
    alias = re.sub(r"[\s.]", "", normalize_word(name))
    if alias not in _UNITS_BY_ALIAS:
        alias = next((f"{prefix}*" for prefix in _ALIAS_PREFIXES if alias.startswith(prefix)), "")
    if not (unit := _UNITS_BY_SYMBOL.get(name) or _UNITS_BY_ALIAS.get(alias)):
        return None
    exponent = int((match["exponent"] or "1").lstrip("^").translate(SUPERSCRIPT_TO_ASCII))
    exponent *= _POWER_WORDS.get(match["power_before"] or match["power_after"], 1)
    if name == "ms" and exponent < 0:  # "ms⁻¹" is a speed, written without its space
        return f"meter*second**{exponent}"
    return unit if exponent == 1 else f"{unit}**{exponent}"
