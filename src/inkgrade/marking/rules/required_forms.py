"""The form in which a question asks for its answer."""

import re
from typing import Literal, TypeAlias

from inkgrade.marking.algebra.notation import normalize_notation
from inkgrade.marking.question import Question

PromptForm: TypeAlias = Literal["factorised", "expanded", "decimal", "fraction", "words", "simplified"]

_PROMPT_PATTERNS: dict[PromptForm, str] = {
    "factorised": r"\bfactori[sz]e\b|^factor\b|కారణాంకాలుగా|تجزیه کړ",
    "expanded": r"\bexpand\b|విస్తరించ|انکشاف ورکړ",
    "decimal": r"\b(?:as|to|into|in) (?:a )?decimal|దశాంశ\S* ?(?:రూప|గా|లోకి|భిన్నంగా)|దశాంశంగా|په اعشاري",
    "fraction": r"\b(?:as|to|into) (?:a )?fraction|భిన్నంగా|భిన్న రూప|په (?:عام )?کسر",
    "words": r"\bin words\b|అక్షరాలలో|అక్షరాల్లో|మాటలలో|మాటల్లో|په (?:تورو|حروفو)",
    "simplified": r"\bsimplif|\b(?:simplest|lowest) (?:form|terms)|సూక్ష్మీకరించ|కనిష్ఠ రూప|ساده کړ",
}


def find_prompt_form(question: Question) -> PromptForm | None:
    """Return the form that an instruction in the prompt, such as "Simplify", asks for."""
    matches = (
        form for form, pattern in _PROMPT_PATTERNS.items() if re.search(pattern, question.prompt, re.I)
    )
    return next(matches, None)


def is_copied_from_prompt(question: Question, text: str) -> bool:
    """Whether `text` occurs in the prompt as a whole expression, and in none of the key's answers."""
    characters = "".join(normalize_notation(text).split())
    pattern = re.compile(rf"(?<![\w.^/])\s*{' *'.join(map(re.escape, characters))}(?![\w^/]|\.\d)")
    prompt, *answers = map(normalize_notation, (question.prompt, *question.answers))
    return bool(pattern.search(prompt)) and not any(map(pattern.search, answers))
