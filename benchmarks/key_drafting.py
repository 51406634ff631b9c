"""Measure drafted keys against the keys of real question papers and marking schemes.

Usage: python benchmarks/key_drafting.py SHARED

SHARED holds data/exams and cases/keys. These documents guided the development, so they are not unseen.
A question is right if its number is drafted; a spurious one counts as wrong. A prompt is right at 90%
similarity, ignoring case and punctuation. Marks and prompts are counted where the documents print them.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from rapidfuzz import fuzz

import inkgrade
from inkgrade.marking.key import read_key

MIN_PROMPT_RATIO = 90


class Expected(NamedTuple):
    marks: float | None
    prompt: str | None


BIT_PAPER_PROMPTS = [
    "తటస్థ ద్రావణం pH విలువ A) 0 B) 7 C) 14 D) 1",
    "మూత్రపిండం ప్రమాణం A) న్యూరాన్ B) అండం C) నెఫ్రాన్ D) కణం",
    "మొక్కలు విడుదల చేసే వాయువు A) ఆక్సిజన్ B) నైట్రోజన్ C) హీలియం D) ఆర్గాన్",
    "తెలంగాణ రాజధాని A) వరంగల్ B) ఖమ్మం C) మెదక్ D) హైదరాబాద్",
    "గుండెలోని గదుల సంఖ్య A) 2 B) 4 C) 3 D) 1",
    "అతి పొడవైన నది A) గంగ B) కృష్ణ C) పెన్నా D) మూసీ",
    "చీకటిలో వెలుగు ఇచ్చేది",
    "జీవితంలో మొదటి దశను అంటారు.",
    "అక్టోబరు 2న గాంధీ జరుపుకుంటాం.",
    "ప్రశ్నకు వ్యతిరేక పదం",
]
# Model-labelled from the documents.
EXPECTED_BY_CASE = {
    "paper.docx": {"1": Expected(1, "తెలంగాణ రాజధాని ఏది?")},
    "table.docx": {"1": Expected(1, "Capital?")},
    "paper.pdf": {str(number): Expected(None, text) for number, text in enumerate(BIT_PAPER_PROMPTS, 1)},
    "no-type.csv": {"1": Expected(1, None), "2": Expected(2, None)},
}
SCHEMES_WITHOUT_PROMPTS = {"erp-coursework"}  # it gives only a title for each question


def iter_cases(shared):
    for exam in sorted((shared / "data" / "exams").iterdir()):
        paths = [
            *exam.glob("question-paper.*"),
            *exam.glob("marking-scheme.*"),
            *exam.glob("model-answers.*"),
        ]
        expected = {
            question.id: Expected(
                question.marks, None if exam.name in SCHEMES_WITHOUT_PROMPTS else question.prompt
            )
            for question in (read_key(exam / "key.csv").questions if paths else ())
        }
        for path in paths:
            yield f"{exam.name}/{path.name}", [path], expected
        if len(paths) > 1:
            yield f"{exam.name}, both", paths, expected
    for name, expected in EXPECTED_BY_CASE.items():
        yield f"cases/keys/{name}", [shared / "cases" / "keys" / name], expected


def normalize_prompt(text):
    return re.sub(r"[\s!-/:-@‘’“”_]+", " ", text.casefold()).strip()


def count_matches(rows, expected):
    rows_by_id = {row["question"]: row for row in rows}
    counts = Counter(questions=len(rows) + len(expected.keys() - rows_by_id.keys()))
    for question_id, (marks, prompt) in expected.items():
        row = rows_by_id.get(question_id, {"marks": "0", "prompt": ""})
        counts["right questions"] += question_id in rows_by_id
        if marks is not None:
            counts.update({"marks": 1, "right marks": float(row["marks"]) == marks})
        if prompt is not None:
            ratio = fuzz.ratio(normalize_prompt(row["prompt"]), normalize_prompt(prompt))
            counts.update({"prompts": 1, "right prompts": ratio >= MIN_PROMPT_RATIO})
    return counts


def format_counts(counts):
    return "  ".join(
        f"{name} {counts[f'right {name}']:d}/{counts[name]}" for name in ("questions", "marks", "prompts")
    )


def main():
    totals = Counter()
    for name, paths, expected in iter_cases(Path(sys.argv[1])):
        start = time.process_time()
        counts = count_matches(inkgrade.draft_key(*paths).rows, expected)
        totals.update(counts)
        print(f"{name:40}{format_counts(counts)}  {time.process_time() - start:.2f} s")
    print(f"{'all':40}{format_counts(totals)}")


if __name__ == "__main__":
    main()
