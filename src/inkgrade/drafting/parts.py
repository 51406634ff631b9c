"""Divide one question's lines into its own text, its options and its sub-parts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from inkgrade.drafting.notation import words
from inkgrade.drafting.notation.instructions import find_answer_count
from inkgrade.drafting.notation.labels import (
    LETTER_SERIES,
    PartLabel,
    parse_number_label,
    parse_part_label,
    split_inline_parts,
)
from inkgrade.drafting.notation.marks import split_marks
from inkgrade.drafting.sources.document import SourceLine

_MAX_DEPTH = 2  # 5(a)(i)
_MAX_OPTION_COUNT = 6
_MAX_OPTION_WORDS = 8
_NUMBERED_OPTION = re.compile(r"(?<!\S)\(?(\d)[).]\s")


@dataclass
class Part:
    """A question or a sub-part. `answer_lines` are those after a marker such as "Ans:"."""

    name: str
    lines: list[SourceLine] = field(default_factory=list)
    answer_lines: list[SourceLine] = field(default_factory=list)
    options: list[tuple[str, str]] = field(default_factory=list)
    children: list["Part"] = field(default_factory=list)
    is_alternative: bool = False  # "OR" precedes it


def parse_question(lines: Sequence[SourceLine], expects_options: bool, is_answer_only: bool) -> Part:
    """`is_answer_only` says that the document has no prompts, and therefore no options."""
    pieces = [piece for line in lines for piece in _split_line(line)]
    names = [label.name if (label := parse_part_label(piece.text)) else "" for piece in pieces]
    if "A" in names[1:] and "B" not in names and not any(_starts_answer(piece.text) for piece in pieces):
        index = names.index("A", 1)  # without a B, it abbreviates "Answer"
        pieces[index] = replace(pieces[index], text=re.sub(r"^A\s?[.:)]", "Ans:", pieces[index].text))
    return _parse_part("", pieces, expects_options, is_answer_only, 0)


def _split_line(line: SourceLine) -> Iterator[SourceLine]:
    """Give an answer that follows its question on the same line, and each inline option, its own line."""
    text, answer = line.text, ""
    if not words.ANSWER_MARKER.match(text) and (marker := words.INLINE_ANSWER_MARKER.search(text)):
        text, answer = text[: marker.start()].rstrip(), text[marker.start() :]
        if text.endswith(("(", "[")):
            text, answer = text[:-1].rstrip(), re.sub(r"[)\]](?=[^()]*$)", "", answer, count=1)
        if (
            not words.is_question_like(text) and not parse_part_label(text) and text[-1:].isalpha()
        ) or re.search(r"(?i)\b(?:correct|the|your|best|right)$|(?:సరైన|سم)$", text):
            text, answer = line.text, ""
    is_answer = words.ANSWER_MARKER.match(text) or words.BULLET.match(text)
    texts = [*([text] if is_answer else split_inline_parts(text)), *filter(None, [answer])]
    for index, piece in enumerate(texts, 1):
        yield replace(line, text=piece, is_wrapped=line.is_wrapped and index == len(texts))


def _parse_part(
    name: str, lines: list[SourceLine], expects_options: bool, is_answer_only: bool, depth: int
) -> Part:
    starts = _find_child_starts(lines) if depth <= _MAX_DEPTH else []
    part = Part(name)
    chunks = [lines[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    stem = lines[: starts[0]] if starts else lines
    labels = [parse_part_label(chunk[0].text) or PartLabel("", "") for chunk in chunks]
    chunks = [
        [replace(chunk[0], text=label.rest), *chunk[1:]] for chunk, label in zip(chunks, labels, strict=True)
    ]
    stem_text = " ".join(line.text for line in stem)
    if chunks and not is_answer_only and _are_options(stem_text, chunks, expects_options):
        last_option, part.answer_lines = _split_at_answer(chunks[-1])
        marked_names = []
        for label, chunk in zip(labels, [*chunks[:-1], last_option], strict=True):
            text, marks = split_marks(" ".join(line.text for line in chunk))
            if not part.answer_lines and words.CORRECT_OPTION_MARK.search(text):
                marked_names.append(label.name)
            part.options.append((label.name, words.CORRECT_OPTION_MARK.sub("", text)))
            stem = [*stem, SourceLine(f"[{marks.total:g} marks]")] if marks else stem
        part.lines = stem
        if marked_names:
            part.answer_lines = [SourceLine(f"Ans: {', '.join(marked_names)}", confidence=stem[0].confidence)]
    elif chunks and depth < _MAX_DEPTH and not _is_single_question(stem_text, chunks):
        part.lines, part.answer_lines = _split_at_answer(stem)
        _move_trailing_answers(chunks, labels)
        follows_or = False
        expects_options |= bool(words.CHOICE_INSTRUCTION.search(stem_text))
        for label, chunk in zip(labels, chunks, strict=True):
            precedes_or = bool(words.OR_LINE.match(chunk[-1].text))
            child = _parse_part(
                label.name, chunk[: len(chunk) - precedes_or], expects_options, is_answer_only, depth + 1
            )
            child.is_alternative, follows_or = follows_or, precedes_or
            part.children.append(child)
    elif depth == 0 and not is_answer_only and (alternatives := _split_unlabelled_alternatives(lines)):
        for letter, chunk in zip(LETTER_SERIES["latin"], alternatives, strict=False):
            part.children.append(_parse_part(letter, chunk, expects_options, is_answer_only, depth + 1))
            part.children[-1].is_alternative = letter != "a"
    else:
        part.lines, part.answer_lines = _split_at_answer(lines)
        if not is_answer_only:
            _extract_numbered_options(part, expects_options)
    return part


def _find_child_starts(lines: Sequence[SourceLine]) -> list[int]:
    """Return the indices of the first run of consecutive labels that starts before any answer."""
    labels = [parse_part_label(line.text) for line in lines]
    answer_start = next((index for index, line in enumerate(lines) if _starts_answer(line.text)), len(lines))
    runs = []
    for series in LETTER_SERIES:
        run: list[int] = []
        is_upper = None
        for index, label in enumerate(labels):
            if label is None or label.get_index(series) != len(run):
                continue
            # Capital letters may be the options of a sub-part, but recognition confuses c with C.
            if is_upper in (None, label.name.isupper()) or lines[index].confidence < 1:
                is_upper = label.name.isupper() if is_upper is None else is_upper
                run.append(index)
        if len(run) > 1 and run[0] < answer_start:
            runs.append(run)
    return min(runs, key=lambda run: (run[0], -len(run)), default=[])


def _starts_answer(text: str) -> bool:
    return bool(words.ANSWER_MARKER.match(text) or words.POINTS_MARKER.match(text))


def _split_at_answer(lines: list[SourceLine]) -> tuple[list[SourceLine], list[SourceLine]]:
    start = next((index for index, line in enumerate(lines) if _starts_answer(line.text)), len(lines))
    return lines[:start], lines[start:]


def _is_single_question(stem: str, chunks: Sequence[list[SourceLine]]) -> bool:
    """Whether the labelled lines are columns to match, or statements that options refer to."""
    if words.MATCH_INSTRUCTION.search(stem):
        return True
    has_options = [len(_find_child_starts(chunk[1:])) > 3 for chunk in chunks]
    return has_options[-1] and not any(has_options[:-1]) and not words.is_question_like(chunks[-1][0].text)


def _are_options(stem: str, chunks: Sequence[list[SourceLine]], expects_options: bool) -> bool:
    own_lines = [_split_at_answer(chunk)[0] for chunk in chunks]
    parsed = [split_marks(" ".join(line.text for line in lines)) for lines in own_lines]
    stem, stem_marks = split_marks(stem)
    if (
        not stem
        or len(chunks) > _MAX_OPTION_COUNT
        or any(marks for _, marks in parsed[:-1])
        or any(len(lines) < len(chunk) for lines, chunk in zip(own_lines[:-1], chunks, strict=False))
        or any(words.OR_LINE.match(line.text) for lines in own_lines for line in lines)
        or any(_find_child_starts(lines[1:]) for lines in own_lines)
        or 2 * sum(words.is_question_like(text) for text, _ in parsed) >= len(parsed)
        or words.MATCH_INSTRUCTION.search(stem)
    ):
        return False
    if expects_options or words.CHOICE_INSTRUCTION.search(stem) or re.search(r"(?i)\bwhich\b|ఏది|کوم", stem):
        return True
    answer_lines = chunks[-1][len(own_lines[-1]) :]
    if len(answer_lines) == 1 and not _answers_several_parts(answer_lines[0].text):
        return True
    if words.is_instruction(stem) or words.PART_STEM.search(stem) or find_answer_count(stem):
        return False
    is_short = all(len(text.split()) <= _MAX_OPTION_WORDS for text, _ in parsed)
    is_low_value = stem_marks is None or stem_marks.total <= 2
    return is_low_value and (
        len(chunks) > 3 or (is_short and (len(chunks) == 3 or stem.endswith(("?", "؟"))))
    )


def _answers_several_parts(answer_line: str) -> bool:
    """Whether `answer_line` answers several labelled parts, or is only the marker above such answers."""
    text = words.ANSWER_MARKER.sub("", answer_line)
    return not text or len(split_inline_parts(text)) > 1


def _move_trailing_answers(chunks: list[list[SourceLine]], labels: Sequence[PartLabel]) -> None:
    """Distribute "Ans: (a) ... (b) ..." below the last sub-part over the sub-parts."""
    own_lines, answer_lines = _split_at_answer(chunks[-1])
    pieces = [
        replace(line, text=text)
        for line in answer_lines
        for text in split_inline_parts(words.ANSWER_MARKER.sub("", line.text))
        if text
    ]
    starts = _find_child_starts(pieces)
    found = [parse_part_label(pieces[start].text) or PartLabel("", "") for start in starts]
    if starts[:1] != [0] or [label.name for label in found] != [label.name for label in labels]:
        return
    chunks[-1] = own_lines
    for chunk, label, start, end in zip(chunks, found, starts, [*starts[1:], None], strict=True):
        chunk += [replace(pieces[start], text=f"Ans: {label.rest}"), *pieces[start + 1 : end]]


def _split_unlabelled_alternatives(lines: list[SourceLine]) -> list[list[SourceLine]]:
    chunks: list[list[SourceLine]] = [[]]
    for line, following in zip(lines, [*lines[1:], SourceLine("")], strict=True):
        has_answer = (
            any(_starts_answer(other.text) for other in chunks[-1])
            if words.OR_LINE.match(line.text)
            else None
        )
        # Within an answer, "OR" separates two wordings unless another question follows it.
        if (
            has_answer is not None
            and following.text
            and (not has_answer or words.is_question_like(following.text))
        ):
            chunks.append([])
        else:
            chunks[-1].append(line)
    return chunks if len(chunks) > 1 and all(chunks) else []


def _extract_numbered_options(part: Part, expects_options: bool) -> None:
    """Move "1) air 2) ice 3) oil 4) gas" from the end of `part.lines` to its options."""
    text = "\n".join(line.text for line in part.lines)
    matches = list(_NUMBERED_OPTION.finditer(text))
    numbers = [int(match[1]) for match in matches]
    if numbers not in ([1, 2, 3, 4], [1, 2, 3, 4, 5]) or not matches[0].start():
        return
    ends = [match.start() for match in matches[1:]]
    options = [
        (match[1], text[match.end() : end].strip()) for match, end in zip(matches, [*ends, None], strict=True)
    ]
    stem = text[: matches[0].start()]
    is_inline = sum(parse_number_label(line.text) is not None for line in part.lines) < len(options)
    is_short = all(
        len(option.split()) <= _MAX_OPTION_WORDS and not split_marks(option)[1] for _, option in options
    )
    if (expects_options or (is_inline and is_short)) and not words.MATCH_INSTRUCTION.search(stem):
        part.options = options
        part.lines = [
            replace(line, text=text) for line, text in zip(part.lines, stem.split("\n"), strict=False)
        ]
