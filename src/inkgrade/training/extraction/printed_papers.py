"""Synthesize a printed question paper or answer sheet that a student has filled in."""

from itertools import groupby

from inkgrade.extraction.sequence.states import Role
from inkgrade.training.extraction.misreads import generate_noise
from inkgrade.training.extraction.page_writer import Annotation, PageWriter, TextItem
from inkgrade.training.extraction.phrases import PHRASES
from inkgrade.training.extraction.stationery import Stationery
from inkgrade.training.extraction.synthetic_keys import SyntheticQuestion, generate_number

_PRINTED = Annotation(Role.PRINTED_TEXT)


class PrintedPaper:
    def __init__(self, writer: PageWriter, key: list[SyntheticQuestion]) -> None:
        self._writer, self._key = writer, key
        self._random = random = writer.random
        self._phrases = PHRASES[writer.script]
        self._stationery = Stationery(
            writer, [sentence for entry in key for sentence in entry.topic.sentences]
        )
        self._label_format = random.choice(["{}.", "{}.", "{})", "{}", "Q{}", "Q{}.", "({})", "Question {}"])
        self._label_x = random.uniform(30, 150)
        self._text_x = self._label_x + random.choice([0, 40, 80])
        self._answer_x = random.uniform(780, 880)
        self._has_prompts = random.random() < 0.7
        self._lost_label_rate = 0 if writer.is_clean else random.choice([0, 0.2, 0.6])
        self._has_answer_column = random.random() < 0.6
        self._has_brackets = random.random() < 0.6
        self._has_answer_prefix = random.random() < 0.3
        self._options = random.choice(self._phrases.options)
        self._skip_rate = random.choice([0, 0, 0.1, 0.3, 0.5, 1])

    def write_booklet(self) -> None:
        random, writer = self._random, self._writer
        if random.random() < 0.85:
            self._stationery.write_title(is_printed=True)
        for section, group in groupby(enumerate(self._key, 1), lambda item: item[1].section):
            if random.random() < 0.7:
                prefix = random.choice(
                    [f"{section}. ", f"{section}. ", "", f"{random.randint(1, 9)}. (10 pts) "]
                )
                self._write_printed_row(
                    [], prefix + random.choice(self._phrases.instructions), Annotation(Role.SECTION_HEADING)
                )
            if self._has_answer_column and random.random() < 0.3:
                headings = (
                    (self._label_x, "No."),
                    (self._text_x + 60, "Statement"),
                    (self._answer_x, random.choice(["Answer", "TRUE/FALSE"])),
                )
                writer.write_row(*(TextItem(x, text, _PRINTED, True) for x, text in headings))
            for state, entry in group:
                writer.reserve_rows(3)
                self._write_question(state, entry)
                writer.skip_rows(random.uniform(0, 0.4))
        writer.finish_page()

    def _write_question(self, state: int, entry: SyntheticQuestion) -> None:
        random, writer = self._random, self._writer
        text = self._label_format.format(f"{entry.number}({entry.part})" if entry.part else entry.number)
        lead = [TextItem(self._label_x, text, Annotation(Role.PRINTED_LABEL, state), True, True)]
        if self._has_prompts and entry.question.prompt and random.random() < writer.noise_rate:
            lead = [lead[0]._replace(text=".")]
        elif not self._has_prompts and random.random() < self._lost_label_rate:
            lead = [lead[0]._replace(text=generate_noise(random, 2), is_printed=False)] * (
                random.random() < 0.5
            )
        body = Annotation(Role.ANSWER, state)
        answer = "" if random.random() < self._skip_rate else self._generate_answer(entry)
        prompt = entry.prompt if self._has_prompts else ""
        if "____" in prompt:
            before, _, after = prompt.partition("____")
            blank_x = self._text_x + len(before) * 0.6 * writer.character_width + random.uniform(50, 120)
            items = [TextItem(blank_x, answer, body)] * bool(answer) + [
                TextItem(blank_x + 190, after.strip(), _PRINTED, True)
            ] * bool(after)
            self._write_printed_row(lead, before.strip(), _PRINTED, items)
            return
        is_beside = (
            entry.row_count == 1 and entry.kind != "sentence" and (self._has_answer_column or not prompt)
        )
        beside = (
            self._create_answer_cell(entry, answer, body, self._answer_x if prompt else self._text_x + 120)
            if is_beside
            else []
        )
        rows = writer.wrap_text(prompt, self._answer_x - self._text_x - 80, is_printed=True)
        answer_row = random.choice([0, 0, 0, len(rows) // 2])
        for index, row in enumerate(rows):
            self._write_printed_row(
                lead if index == 0 else [], row, _PRINTED, beside if index == answer_row else []
            )
            writer.skip_rows(-0.3 * (index + 1 < len(rows)))
        if entry.kind == "choice" and prompt:
            self._write_options(entry)
        if is_beside:
            return
        prefix = [
            TextItem(self._text_x, self._phrases.answer_prefixes[0], _PRINTED, True)
        ] * self._has_answer_prefix
        for row in writer.wrap_text(answer, 750):
            items = [
                TextItem(self._text_x + random.uniform(0, 70), row, body, is_symbolic=entry.kind == "choice")
            ] * bool(row)
            writer.write_row(*prefix, *items)
            prefix = []
        writer.skip_rows(random.uniform(0, min(entry.row_count, 4)))

    def _generate_answer(self, entry: SyntheticQuestion) -> str:
        random = self._random
        if entry.kind == "choice":
            return random.choice(self._options)
        if entry.kind == "truth":
            return random.choice(self._phrases.truth_values)
        if entry.kind == "number":
            return generate_number(random)
        words = " ".join(random.choices(entry.topic.sentences, k=3)).split()
        if entry.kind == "word":
            return random.choice([*entry.question.answers, random.choice(words)])
        return " ".join(words[: random.randint(1, 6 * min(entry.row_count, 6))])

    def _create_answer_cell(
        self, entry: SyntheticQuestion, answer: str, body: Annotation, x: float
    ) -> list[TextItem]:
        if entry.kind == "choice" and self._has_brackets:
            text = (
                self._random.choice(["({})", "( {} )", "1 {})", "1{})", "{})", "[{}]"])
                .format(answer)
                .replace("  ", " ")
            )
            return [
                TextItem(
                    x,
                    text,
                    body if answer else _PRINTED,
                    self._random.random() < (0.1 if answer else 0.4),
                    True,
                )
            ]
        return [TextItem(x, answer, body, is_symbolic=entry.kind == "choice")] * bool(answer)

    def _write_options(self, entry: SyntheticQuestion) -> None:
        random = self._random
        words, is_numeric = " ".join(entry.topic.sentences[:5]).split(), random.random() < 0.3
        texts = [
            f"{option}) {generate_number(random) if is_numeric else random.choice(words)}"
            for option in self._options
        ]
        column_count = random.choice([4, 4, 2, 1])
        for start in range(0, len(texts), column_count):
            row = enumerate(texts[start : start + column_count])
            self._writer.write_row(
                *(
                    TextItem(self._text_x + 30 + column * 700 / column_count, text, _PRINTED, True)
                    for column, text in row
                )
            )

    def _write_printed_row(
        self, lead: list[TextItem], text: str, annotation: Annotation, trailing: list[TextItem] | None = None
    ) -> None:
        """The detector may cut a printed line anywhere, and classify the pieces separately."""
        pieces = [text]
        if len(text) > 8 and self._random.random() < 2 * self._writer.print_error_rate:
            split = self._random.randrange(3, len(text) - 2)
            pieces = [text[:split], text[split - 1 :]]
        items = [TextItem(self._text_x, piece, annotation, True) for piece in pieces if piece.strip()]
        self._writer.write_row(*lead, *items, *(trailing or []))
