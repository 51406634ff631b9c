"""The rules of an exam's double valuation."""

from dataclasses import dataclass

from inkgrade.exam.store import Exam
from inkgrade.marking.valuation_rules import ValuationRule

_SETTING = "double valuation"


@dataclass(frozen=True)
class ValuationSettings:
    booklet_percent: int = 100
    threshold_percent: int = 15  # of the maximum of what is compared
    rule: ValuationRule = "nearest two"
    compares_totals: bool = True  # otherwise each answer is compared and combined by itself


def get_settings(exam: Exam) -> ValuationSettings | None:
    """Return None until double valuation has been started."""
    stored = exam.get_setting(_SETTING)
    if stored is None:
        return None
    return ValuationSettings(stored["booklets"], stored["threshold"], stored["rule"], stored["totals"])


def store_settings(exam: Exam, settings: ValuationSettings, actor_name: str) -> None:
    stored = {
        "booklets": settings.booklet_percent,
        "threshold": settings.threshold_percent,
        "rule": settings.rule,
        "totals": settings.compares_totals,
    }
    exam.record_change(actor_name, "double valuation", exam.get_setting(_SETTING), stored)
    exam.set_setting(_SETTING, stored)
