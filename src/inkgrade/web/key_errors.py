"""Place a key's problems at the editor's cells, in words that fit a form and not a spreadsheet."""

from collections.abc import Sequence

from inkgrade.marking.key import KeyProblem
from inkgrade.messages import Message, join_messages

EXAM_LEVEL_COLUMNS = ("rounding", "pass")
EXAM_LEVEL_INDEX = -1  # the row index of an error that belongs to no question

_FIRST_ROW_NUMBER = 2  # row 1 is the header, as in a spreadsheet


def locate_errors(
    rows: Sequence[dict[str, str]], problems: Sequence[KeyProblem]
) -> dict[tuple[int, str], str]:
    """Return a message by row index and column."""
    errors: dict[tuple[int, str], str] = {}
    for row_number, column, message in problems:
        index = row_number - _FIRST_ROW_NUMBER
        if column in EXAM_LEVEL_COLUMNS or not 0 <= index < len(rows):
            index = EXAM_LEVEL_INDEX
        errors[index, column] = join_messages(
            [errors.get((index, column), ""), _reword_message(message, rows)]
        )
    return errors


def _reword_message(message: str, rows: Sequence[dict[str, str]]) -> str:
    """The form has no row numbers, column headings or type names."""
    if not isinstance(message, Message):
        return message
    parameters = message.parameters
    match message.code:
        case "key.id_duplicated":
            return Message("key_form.id_duplicated", question=parameters["question"])
        case "key.best_conflicts":
            question_id = rows[parameters["row"] - _FIRST_ROW_NUMBER].get("question", "")
            return Message("key_form.best_conflicts", question=question_id, best=parameters["best"])
        case "key.setting_conflicts":
            return Message("key_form.setting_conflicts")
        case "key.id_too_long":
            return Message("key_form.id_too_long")
        case "key.answer_missing":
            return Message("key_form.answer_missing")
        case "key.invalid_type":
            return Message("key_form.invalid_type")
        case "key.invalid_option":
            return Message("key_form.invalid_option", cell=parameters["cell"])
        case "key.question_count_out_of_range":
            return Message("key_form.question_count_out_of_range", max_count=parameters["max_count"])
    return message
