"""Reads handwritten exam booklets and proposes marks.

>>> import inkgrade
>>> for page in inkgrade.read("booklet.pdf"):
...     print(page.text)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inkgrade.drafting.draft import draft_key
    from inkgrade.exam.analysis.files import (
        analyze_exam,
        combine_exams,
        set_grade_boundaries,
        write_student_reports,
    )
    from inkgrade.exam.evaluation.evaluate import evaluate_exam
    from inkgrade.exam.exports import export_exam
    from inkgrade.exam.pipeline import grade
    from inkgrade.forms.sheet import sheet
    from inkgrade.reading.files import read
    from inkgrade.reading.identification import identify
    from inkgrade.training.data.collect import collect
    from inkgrade.training.evaluation.evaluate import evaluate
    from inkgrade.training.evaluation.explain import explain
    from inkgrade.training.train import train

# Imported lazily, to keep the start-up time of the command line short.
_MODULE_BY_FUNCTION = {
    "analyze_exam": "inkgrade.exam.analysis.files",
    "collect": "inkgrade.training.data.collect",
    "combine_exams": "inkgrade.exam.analysis.files",
    "draft_key": "inkgrade.drafting.draft",
    "evaluate": "inkgrade.training.evaluation.evaluate",
    "evaluate_exam": "inkgrade.exam.evaluation.evaluate",
    "explain": "inkgrade.training.evaluation.explain",
    "export_exam": "inkgrade.exam.exports",
    "grade": "inkgrade.exam.pipeline",
    "identify": "inkgrade.reading.identification",
    "read": "inkgrade.reading.files",
    "set_grade_boundaries": "inkgrade.exam.analysis.files",
    "sheet": "inkgrade.forms.sheet",
    "train": "inkgrade.training.train",
    "write_student_reports": "inkgrade.exam.analysis.files",
}

__all__ = [
    "analyze_exam",
    "collect",
    "combine_exams",
    "draft_key",
    "evaluate",
    "evaluate_exam",
    "explain",
    "export_exam",
    "grade",
    "identify",
    "read",
    "set_grade_boundaries",
    "sheet",
    "train",
    "write_student_reports",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_FUNCTION:
        raise AttributeError(f"module 'inkgrade' has no attribute {name!r}")
    return getattr(import_module(_MODULE_BY_FUNCTION[name]), name)
