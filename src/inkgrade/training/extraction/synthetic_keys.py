"""Random keys in the common shapes of exams."""

from random import Random
from typing import NamedTuple

from inkgrade.marking.question import Question, QuestionType
from inkgrade.training.extraction.phrases import Phrases
from inkgrade.training.extraction.topics import Topic

_SECTION_NAMES = (("I", "II", "III", "IV"), tuple("ABCD"))
# Each kind of section: its question type, its range of question counts, and its typical rows in an answer.
_SECTION_KINDS: dict[str, tuple[QuestionType, int, int, int]] = {
    "choice": ("choice", 2, 20, 1),
    "word": ("text", 1, 8, 1),
    "truth": ("true/false", 3, 10, 1),
    "number": ("number", 1, 6, 1),
    "sentence": ("text", 2, 5, 1),
    "short": ("text", 2, 15, 4),
    "working": ("number", 2, 8, 6),
    "long": ("text", 2, 6, 14),
    "essay": ("text", 1, 5, 45),
}
_EXAM_SHAPES = (
    *("short", "short", "long", "long", "essay", "essay", "sentence", "choice", "number", "truth", "word"),
    *(
        "choice short",
        "choice short",
        "choice short",
        "long",
        "short long",
        "short long",
        "sentence long",
        "choice working",
        "working",
    ),
    *(
        "choice word short",
        "choice number sentence",
        "word truth sentence",
        "choice word",
        "mixed",
        "mixed",
        "mixed",
        "choice number sentence",
        "sentence",
    ),
)


class SyntheticQuestion(NamedTuple):
    question: Question
    kind: str  # a key of _SECTION_KINDS
    topic: Topic
    prompt: str  # as the paper prints it; the key may have other words or none
    row_count: int
    section: str
    number: int
    part: str  # the letter of a sub-part, or ""


def generate_key(random: Random, topics: list[Topic], phrases: Phrases) -> list[SyntheticQuestion]:
    shape = random.choice(_EXAM_SHAPES)
    sections = [
        [kind] * random.randint(*_SECTION_KINDS[kind][1:3]) for kind in shape.split() if kind != "mixed"
    ]
    sections = sections or [
        random.choices(["choice", "number", "word", "sentence", "sentence"], k=random.randint(1, 8))
    ]
    if random.random() < 0.04:
        sections = [[random.choice(["short", "long", "essay"])]]
    names = random.choice(_SECTION_NAMES)
    restarts = len(sections) > 1 and random.random() < 0.2
    part_rate, part_names = (
        random.choice([0, 0, 0, 0.3, 1]),
        random.choice(["abcd", "abcd", ["i", "ii", "iii", "iv"]]),
    )
    has_prompts, has_references = random.random() < 0.8, random.random() < 0.9
    topic_index, topic_step = random.randrange(len(topics)), random.choice([1, 1, 7])
    number = 0 if random.random() < 0.9 else random.randint(1, 20)
    key = []
    for name, kinds in zip(names, sections, strict=False):
        number = 0 if restarts else number
        pending_parts: list[str] = []
        for kind in kinds:
            if not pending_parts:
                number += 1
                has_parts = kind != "choice" and random.random() < part_rate
                pending_parts = list(part_names[: random.randint(2, 4)]) if has_parts else [""]
            part = pending_parts.pop(0)
            topic_index += topic_step
            topic = topics[topic_index % len(topics)]
            question_type, _, _, row_count = _SECTION_KINDS[kind]
            prompt, answer = _generate_prompt_and_answer(random, kind, topic, phrases)
            if kind in ("working", "long", "essay") and random.random() < 0.15:
                question_type = random.choice(["text", "manual"])
            identifier = (f"{name}.{number}" if restarts else str(number)) + (f"({part})" if part else "")
            answers = (answer,) if question_type != "manual" and (has_references or row_count == 1) else ()
            key_prompt = (
                ""
                if not has_prompts
                else prompt
                if random.random() < 0.85
                else random.choice(topic.sentences)[:90]
            )
            question = Question(identifier, question_type, 1, key_prompt, answers)
            key.append(SyntheticQuestion(question, kind, topic, prompt, row_count, name, number, part))
    return key


def _generate_prompt_and_answer(random: Random, kind: str, topic: Topic, phrases: Phrases) -> tuple[str, str]:
    if kind == "word":
        words = random.choice(topic.sentences).split()[: random.randint(4, 10)]
        index = random.choice([len(words) - 1, random.randrange(len(words))])
        blanked = " ".join([*words[:index], "____", *words[index + 1 :]])
        return blanked if random.random() < 0.7 else topic.prompt, words[index]
    if kind == "choice":
        return topic.prompt[: random.randint(20, 120)], random.choice("ABCD")
    if kind == "truth":
        return random.choice(topic.sentences)[:150], random.choice(phrases.truth_values[:2])
    if kind in ("number", "working"):
        return topic.prompt, generate_number(random)
    extra = random.choices(topic.sentences, k=random.choice([0, 0, 1, 3]) if kind in ("long", "essay") else 0)
    return topic.prompt, " ".join([topic.reference, *extra])


def generate_number(random: Random) -> str:
    return random.choice(
        [str(random.randint(0, 9)), str(random.randint(1, 300)), f"{random.uniform(0, 30):.1f}"]
    )
