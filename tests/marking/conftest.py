import csv

import pytest

from inkgrade.document import Answer
from inkgrade.marking.key import parse_key
from inkgrade.marking.propose import propose


@pytest.fixture(scope="session")
def parse_csv_key():
    return lambda text: parse_key(list(csv.reader(line.strip() for line in text.strip().splitlines())))


@pytest.fixture(scope="session")
def build_question():
    def parse_cells(**cells):
        cells = {"question": "1", "type": "text", "marks": "2"} | cells
        return parse_key([list(cells), [str(cell) for cell in cells.values()]]).questions[0]

    return parse_cells


@pytest.fixture(scope="session")
def propose_text():
    def propose_single_answer(question, text, *propose_arguments, **answer_fields):
        return propose(question, [Answer("1", text, **answer_fields)], *propose_arguments)[0]

    return propose_single_answer
