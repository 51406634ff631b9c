import csv

import numpy as np

import inkgrade
from inkgrade.marking.text import loader


def test_an_exam_remembers_its_bert_model_until_it_is_reset(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "load_encoder", lambda name: lambda texts: np.ones((len(texts), 1)))
    (tmp_path / "key.csv").write_text("question,type,marks,prompt,answer\n1,text,2,,Ice melts in the sun\n")
    (tmp_path / "typed.csv").write_text("student,question,answer\nasha,1,it thaws outdoors\n")

    def get_score(**options):
        inkgrade.grade(tmp_path / "key.csv", tmp_path / "typed.csv", out=tmp_path / "exam", **options)
        with (tmp_path / "exam" / "answers.csv").open(encoding="utf-8-sig") as table:
            return float(next(csv.DictReader(table))["score"])

    default, with_bert, remembered, after_reset = (
        get_score(),
        get_score(bert="some/model"),
        get_score(),
        get_score(bert=""),
    )
    assert default == after_reset < with_bert == remembered
