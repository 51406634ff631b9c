import json

import pytest

from inkgrade.errors import InkgradeError
from inkgrade.training.record import TrainingRecord, read_record, write_record

STORED = {"trained": ["a"], "validated": ["b"], "writers": ["c"], "curves": {"Loss": [[0.5, 2.0]]}}


def test_record_keeps_its_stored_keys(tmp_path):
    record = TrainingRecord(
        training_digests=["a"], validation_digests=["b"], writer_digests=["c"], curves=STORED["curves"]
    )
    write_record(record, tmp_path)
    assert json.loads((tmp_path / "training.json").read_bytes()) == STORED
    assert read_record(tmp_path) == record


@pytest.mark.parametrize("content", ["", "[]", '{"trained": []}'])
def test_damaged_record_is_reported(tmp_path, content):
    (tmp_path / "training.json").write_text(content)
    with pytest.raises(InkgradeError, match="is damaged"):
        read_record(tmp_path)
