"""Real English questions and answers, and Telugu and Pashto passages, for synthetic exams."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

_MAX_ANSWERS_PER_QUESTION = 40
_PASSAGE_LENGTH = 8  # sentences
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


class Topic(NamedTuple):
    prompt: str
    reference: str
    sentences: list[str]  # what students may write about it


# By script. Neighbors in a list have related subjects, like the questions of one exam.
TopicsByScript: TypeAlias = dict[str, list[Topic]]


def load_topics(data_directory: Path) -> TopicsByScript:
    """Use no `test` split."""
    return {
        "Latn": [
            topic
            for name in ("mohler", "scientsbank", "saf-en")
            for topic in _load_graded(data_directory, name)
        ],
        "Telu": _load_passages(data_directory / "text" / "te-stories.txt", "?"),
        "Arab": _load_passages(data_directory / "text" / "ps-ntrex.txt", "؟"),
    }


def _read_records(data_directory: Path, name: str) -> list[dict[str, Any]]:
    lines = (data_directory / "marking" / f"{name}.jsonl").read_text(encoding="utf-8").split("\n")
    return [record for record in map(json.loads, filter(None, lines)) if record["split"] in ("train", "all")]


def _split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if len(sentence) > 8]


def _load_graded(data_directory: Path, name: str) -> list[Topic]:
    records_by_question = defaultdict(list)
    for record in _read_records(data_directory, name):
        records_by_question[record["question_id"]].append(record)
    topics = []
    for records in records_by_question.values():
        prompt = " ".join(_split_sentences(records[0]["question"])[-2:])
        answers = [record["answer"] for record in records[:_MAX_ANSWERS_PER_QUESTION]]
        sentences = [sentence for answer in answers for sentence in _split_sentences(answer)]
        if prompt and sentences:
            topics.append(Topic(prompt[:200], " ".join(records[0]["reference"][0].split()), sentences))
    return topics


def _load_passages(path: Path, question_mark: str) -> list[Topic]:
    """Consecutive sentences of a story or a news item share a subject."""
    text = path.read_text(encoding="utf-8").replace("\u200e", "")
    sentences = [" ".join(line.split()) for line in text.splitlines() if len(line.strip()) > 20]
    starts = range(0, len(sentences) - _PASSAGE_LENGTH, _PASSAGE_LENGTH)
    passages = [sentences[start : start + _PASSAGE_LENGTH] for start in starts]
    return [Topic(passage[0][:70] + question_mark, passage[1], passage[1:]) for passage in passages]
