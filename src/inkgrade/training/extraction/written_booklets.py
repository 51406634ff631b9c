"""Synthesize a booklet in which the student writes the labels, in a randomly drawn set of conventions."""

from itertools import groupby

from inkgrade.extraction.sequence.states import Role
from inkgrade.training.extraction.misreads import generate_noise
from inkgrade.training.extraction.page_writer import Annotation, PageWriter, TextItem
from inkgrade.training.extraction.phrases import PHRASES
from inkgrade.training.extraction.stationery import Stationery
from inkgrade.training.extraction.synthetic_keys import SyntheticQuestion, generate_number

_LIST_MARKERS = (
    *["1 2 3 4 5 6 7 8 9 10 11 12"] * 4,
    "a b c d e f g h",
    "i ii iii iv v vi vii",
    "- " * 9,
    "* " * 9,
)
_LIST_FORMATS = ("{}.", "{})", "({})", "{}")


class WrittenBooklet:
    def __init__(self, writer: PageWriter, key: list[SyntheticQuestion]) -> None:
        self._writer, self._key = writer, key
        self._random = random = writer.random
        self._phrases = phrases = PHRASES[writer.script]
        self._sentences = [sentence for entry in key for sentence in entry.topic.sentences]
        self._stationery = Stationery(writer, self._sentences)
        self._digits = str.maketrans("0123456789", random.choice(phrases.digits))
        self._label_format = random.choice(phrases.label_formats)
        self._label_x = random.uniform(5, 170)
        self._text_x = self._label_x + random.choice(
            [0, 0, random.uniform(20, 60), random.uniform(50, 150), random.uniform(50, 150)]
        )
        self._right_x = random.uniform(820, 990)
        self._answer_gap = random.choice([0, 0, 0.5, 1, 1, 2])
        self._paragraph_gap = random.choice([0, 0, 0.3, 1])
        self._options = random.choice(phrases.options)
        self._option_format = random.choice(["{}", "{}", "{}", "{})", "({})", "{}.", "{},", "Ans: {}"])
        self._answer_prefix = random.choice(phrases.answer_prefixes) if random.random() < 0.3 else ""
        self._part_format = random.choice(["{}({})", "{} {})", "{}. {})", "{}{}.", "{} ({})"])
        self._omits_parent = random.random() < 0.5
        self._is_label_alone = random.random() < 0.22
        self._is_label_centered = self._is_label_alone and random.random() < 0.25
        self._copy_rate = random.choice([0, 0, 0.1, 1])
        self._heading_rate = random.choice([0, 0.3, 0.9])
        self._list_rate = random.choice([0, 0.2, 0.35, 0.6])
        self._off_topic_rate = random.choice([0, 0.2, 0.5, 0.8])
        self._new_page_rate = random.choice([0, 0, 0.3, 1])
        self._missing_label_rate = 0 if writer.is_clean else random.choice([0, 0, 0, 0.02, 0.06, 0.2])
        self._repeats_label = random.random() < 0.12
        self._has_option_text = random.random() < 0.25
        self._has_rough_column = random.random() < 0.06
        self._open_state = 0  # of the answer that is being written
        self._digression: list[
            str
        ] = []  # the sentences of another question that the student is writing about
        self._is_other_paper = random.random() < 0.04  # the student answers questions that the key lacks
        self._topic_shift = random.randint(1, 5)
        writer.on_page_start = self._repeat_label

    def write_booklet(self) -> None:
        random, writer = self._random, self._writer
        if random.random() < 0.15:
            self._stationery.write_cover()
        if random.random() < 0.04:
            self._stationery.write_unused_page()
        if random.random() < 0.35:
            self._stationery.write_title(is_printed=random.random() < 0.2)
        if random.random() < 0.04 and len(self._key) > 1:  # the end of an answer whose first page is missing
            self._write_paragraph(random.choice(self._sentences), Annotation(Role.ANSWER), self._text_x)
        has_headings = random.random() < 0.4 or "." in self._key[0].question.id
        section_format = random.choice(self._phrases.section_formats)
        for section, group in groupby(self._choose_states(), lambda state: self._key[state - 1].section):
            if has_headings:
                text = (
                    section_format.format(section)
                    if random.random() < 0.85
                    else random.choice(self._phrases.instructions)
                )
                writer.skip_rows(self._answer_gap)
                writer.write_row(
                    TextItem(random.choice([self._label_x, 400]), text, Annotation(Role.SECTION_HEADING))
                )
            self._write_section(list(group))
        if random.random() < 0.05:
            self._write_rough_page()
        for _ in range(random.choice([0, 0, 0, 0, 0, 1, 2])):
            self._stationery.write_unused_page()
        writer.finish_page()

    def _choose_states(self) -> list[int]:
        """Return the attempted questions in the order of the booklet."""
        random = self._random
        skip_rate, is_shuffled = random.choice([0, 0, 0.1, 0.3, 0.5]), random.random() < 0.3
        sections = []
        for _, group in groupby(enumerate(self._key, 1), lambda item: item[1].section):
            questions = [
                [state for state, _ in parts] for _, parts in groupby(group, lambda item: item[1].number)
            ]
            is_choice = self._key[questions[0][0] - 1].kind == "choice"
            if is_shuffled and not is_choice:
                disorder = random.choice([1, 3, 20])
                questions.sort(key=lambda states: states[0] + random.gauss(0, disorder))
            rate = skip_rate / 4 if is_choice else skip_rate
            sections.append(
                [
                    state
                    for states in questions
                    if random.random() >= rate
                    for state in states
                    if random.random() >= rate / 3
                ]
            )
        if random.random() < 0.15:
            sections.reverse()
        states = [state for section in sections for state in section] or [random.randint(1, len(self._key))]
        return states + [random.choice(states)] * (len(states) > 3 and random.random() < 0.05)

    def _write_section(self, states: list[int]) -> None:
        random, writer = self._random, self._writer
        if (
            len(states) > 3
            and all(self._key[state - 1].kind == "choice" for state in states)
            and random.random() < 0.25
        ):
            column_count, is_by_row = random.choice([2, 2, 3]), random.random() < 0.4
            row_count, spacing = -(-len(states) // column_count), random.uniform(170, 760 / column_count + 10)
            for row in range(row_count):
                row_states = (
                    states[row * column_count :][:column_count] if is_by_row else states[row::row_count]
                )
                items = []
                for column, state in enumerate(row_states):
                    items += [
                        self._create_label(state, 0)._replace(x=self._label_x + column * spacing),
                        self._create_option(state, -1),
                    ]
                writer.write_row(*items)
            return
        for previous_state, state in zip([0, *states], states, strict=False):
            entry = self._key[state - 1]
            if entry.row_count > 5 and previous_state and random.random() < self._new_page_rate:
                if random.random() < 0.1:
                    self._stationery.write_unused_page()
                writer.finish_page()
            elif entry.row_count > 1 or entry.kind == "sentence":
                writer.skip_rows(self._answer_gap * random.uniform(0.5, 1.5))
            writer.reserve_rows(1.2)
            if not writer.is_clean and random.random() < 0.02:  # an abandoned start
                writer.write_row(TextItem(self._label_x, "", Annotation(Role.HEADER)))
            self._write_answer(state, previous_state)
            self._open_state = 0

    def _create_label(self, state: int, previous_state: int) -> TextItem:
        random, entry = self._random, self._key[state - 1]
        label_format = (
            self._label_format if random.random() < 0.94 else random.choice(self._phrases.label_formats[:14])
        )
        if entry.kind == "choice" and len(label_format) > 5:
            label_format = "{}."
        # Students sometimes write the wrong number.
        number = (
            entry.number
            if self._writer.is_clean or random.random() < 0.99
            else max(1, entry.number + random.choice([-1, 1]))
        )
        text, x = label_format.format(number), self._label_x
        if entry.part:
            continues_parent = previous_state and self._key[previous_state - 1].number == entry.number
            if continues_parent and self._omits_parent:
                text, x = random.choice(["({})", "{})"]).format(entry.part), (x + self._text_x) / 2
            else:
                text = label_format.split("{")[0].strip("(") + self._part_format.format(number, entry.part)
        elif "." in entry.question.id and random.random() < 0.2:
            text = entry.question.id
        return TextItem(
            x, text.translate(self._digits), Annotation(Role.WRITTEN_LABEL, state), is_symbolic=True
        )

    def _create_option(self, state: int, x: float) -> TextItem:
        text = self._option_format.format(self._random.choice(self._options))
        return TextItem(x, text, Annotation(Role.ANSWER, state), is_symbolic=True)

    def _write_answer(self, state: int, previous_state: int) -> None:
        random, writer, entry = self._random, self._writer, self._key[state - 1]
        if (self._is_other_paper and random.random() < 0.8) or random.random() < 0.02:
            other = self._key[(state + self._topic_shift) % len(self._key)]
            entry = entry._replace(topic=other.topic, prompt=other.prompt)
        self._digression = []
        body = Annotation(Role.ANSWER, state)
        lead = [self._create_label(state, previous_state)]
        if random.random() < (0.6 if len(self._key) == 1 else self._missing_label_rate):
            lead = (
                []
                if random.random() < 0.6
                else [lead[0]._replace(text=random.choice(["", generate_noise(random)]))]
            )
        elif entry.part and self._omits_parent and random.random() < 0.3 and entry.part in ("a", "i"):
            writer.write_row(
                lead[0]._replace(text=self._label_format.format(entry.number).translate(self._digits))
            )
            lead = [TextItem(self._text_x, f"({entry.part})", body, is_symbolic=True)]
        if lead and random.random() < 0.01:  # a label with no answer
            writer.write_row(*lead)
            return
        if lead and self._is_label_alone and entry.row_count > 1:
            writer.write_row(lead[0]._replace(x=400) if self._is_label_centered else lead[0])
            lead = []
        self._open_state = state
        if random.random() < self._copy_rate * (1 if entry.row_count > 1 else 0.3):
            self._write_paragraph(entry.prompt, Annotation(Role.COPIED_QUESTION, state), self._text_x, lead)
            writer.skip_rows(self._paragraph_gap)
            lead = (
                [TextItem(self._label_x, self._answer_prefix, body, is_symbolic=True)]
                if self._answer_prefix
                else []
            )
        elif entry.row_count > 1 and random.random() < self._heading_rate:
            words = entry.prompt.rstrip("?.").split()[-random.randint(2, 5) :]
            heading = " ".join(words).capitalize() + random.choice(["", ":", ":-"])
            writer.write_row(*lead, TextItem(self._text_x + random.choice([0, 0, 150]), heading, body))
            writer.skip_rows(self._paragraph_gap)
            lead = (
                [TextItem(self._label_x, self._answer_prefix, body, is_symbolic=True)]
                if self._answer_prefix
                else []
            )
        if entry.row_count > 1:
            self._write_body(entry, body, lead)
        elif entry.kind == "choice":
            wording = " ".join(random.choice(entry.topic.sentences).split()[: random.randint(1, 4)])
            extra = [
                TextItem(-1, random.choice([wording, generate_number(random)]), body)
            ] * self._has_option_text
            writer.write_row(*lead, self._create_option(state, self._text_x), *extra)
        else:
            self._write_paragraph(self._generate_short_answer(entry), body, self._text_x, lead)

    def _generate_short_answer(self, entry: SyntheticQuestion) -> str:
        random = self._random
        if entry.kind == "number":
            return generate_number(random).translate(self._digits) + random.choice(["", "", "", " cm"])
        if entry.kind == "truth":
            return random.choice(self._phrases.truth_values)
        if entry.kind == "word":
            return random.choice([*entry.question.answers, random.choice(self._pick_sentence(entry).split())])
        return " ".join(self._pick_sentence(entry).split()[: random.randint(2, 12)])

    def _pick_sentence(self, entry: SyntheticQuestion) -> str:
        is_off_topic = self._random.random() < self._off_topic_rate
        sentence = self._random.choice(
            self._sentences if is_off_topic else self._digression or entry.topic.sentences
        )[:220]
        if self._random.random() < 0.15:
            self._digression = (
                self._random.choice(self._key).topic.sentences if self._random.random() < 0.4 else []
            )
        return sentence[0].upper() + sentence[1:] if self._random.random() < 0.7 else sentence

    def _write_body(self, entry: SyntheticQuestion, body: Annotation, lead: list[TextItem]) -> None:
        random, writer = self._random, self._writer
        remaining_rows = entry.row_count * random.uniform(0.2, 1.4)
        while remaining_rows > 0:
            draw = random.random()
            if entry.kind == "working" and draw < 0.8:
                terms = random.choices(
                    [*"=+-x=", "2x", "(a", "b)", *(generate_number(random) for _ in range(5))],
                    k=random.randint(1, 8),
                )
                self._write_row(*lead, TextItem(self._text_x + random.uniform(0, 250), " ".join(terms), body))
                remaining_rows -= 1
            elif draw < self._list_rate:
                remaining_rows -= self._write_list(entry, body.state, lead, remaining_rows)
            elif draw > 0.95 and not lead and not writer.is_clean:
                remaining_rows -= self._write_figure(entry, body)
            elif draw > 0.85 and entry.row_count > 5:
                heading = " ".join(
                    self._pick_sentence(entry).split()[: random.randint(1, 3)]
                ) + random.choice(["", ":", ":-"])
                self._write_row(*lead, TextItem(self._text_x + random.choice([0, 0, 200]), heading, body))
                remaining_rows -= 1
            else:
                text = " ".join(
                    self._pick_sentence(entry) for _ in range(random.randint(1, 1 + (entry.row_count > 5)))
                )
                remaining_rows -= self._write_paragraph(
                    text, body, self._text_x, lead, random.choice([0, 0, 0, 60])
                )
            lead = []
            if remaining_rows > 0:
                writer.skip_rows(self._paragraph_gap * (random.random() < 0.7))

    def _write_list(self, entry: SyntheticQuestion, state: int, lead: list[TextItem], max_rows: float) -> int:
        random = self._random
        markers = random.choice(_LIST_MARKERS).split()
        marker_format = random.choice(
            [*_LIST_FORMATS, self._label_format if len(self._label_format) < 4 else "{}."]
        )
        x = random.choice(
            [
                self._text_x,
                self._text_x,
                self._text_x + random.uniform(15, 90),
                (self._label_x + self._text_x) / 2,
                self._label_x,
            ]
        )
        word_count, is_table = random.choice([2, 4, 10, 30]), random.random() < 0.12
        body, row_count = Annotation(Role.ANSWER, state), 0
        for index, marker in enumerate(markers[: random.randint(2, len(markers))]):
            text = marker_format.format(marker).translate(self._digits) if marker.isalnum() else marker
            lead = [*lead, TextItem(x, text, Annotation(Role.LIST_ITEM, state), is_symbolic=True)]
            words = self._pick_sentence(entry).split()
            if is_table:
                cells = [
                    TextItem(
                        x + 60 + 230 * column, random.choice([*words[:3], generate_number(random)]), body
                    )
                    for column in range(3)
                ]
                self._write_row(*lead, *cells)
                row_count += 1
            else:
                row_count += self._write_paragraph(
                    " ".join(words[:word_count]), body, x + random.choice([0, 40]), lead
                )
                if word_count <= 4 and max_rows > 12 and marker_format != "{}":  # a numbered heading
                    row_count += self._write_paragraph(self._pick_sentence(entry), body, self._text_x)
                    self._writer.skip_rows(self._paragraph_gap)
            lead = []
            if index and row_count > max_rows + 3:
                break
        return row_count

    def _write_figure(self, entry: SyntheticQuestion, body: Annotation) -> int:
        random, writer = self._random, self._writer
        row_count = random.randint(2, 8)
        writer.reserve_rows(row_count)
        if random.random() < 0.7:
            left = random.uniform(150, 500)
            writer.place_figure(
                (left, writer.y, left + random.uniform(150, 450), writer.y + row_count * writer.row_spacing),
                body,
            )
        for _ in range(row_count):
            texts = [generate_noise(random), "", *self._pick_sentence(entry).split()[:4]]
            positions = sorted(random.uniform(150, 800) for _ in range(random.randint(0, 2)))
            writer.write_row(*(TextItem(x, random.choice(texts), body) for x in positions))
        return row_count

    def _write_paragraph(
        self,
        text: str,
        annotation: Annotation,
        x: float,
        lead: list[TextItem] | None = None,
        indent: float = 0,
    ) -> int:
        rows = self._writer.wrap_text(text, self._right_x - x - 60)
        for index, row in enumerate(rows):
            words = row.split()
            items = [TextItem(x + indent * (index == 0), row, annotation)]
            if len(words) > 2 and self._random.random() < self._writer.noise_rate / 2:  # a wide gap
                split = self._random.randrange(1, len(words))
                head = " ".join(words[:split])
                tail_x = x + len(head) * self._writer.character_width + 2 * self._writer.row_height
                items = [items[0]._replace(text=head), TextItem(tail_x, " ".join(words[split:]), annotation)]
            self._write_row(*(lead or [])[: None if index == 0 else 0], *items)
        return len(rows)

    def _write_row(self, *items: TextItem) -> None:
        if self._has_rough_column and self._random.random() < 0.3:
            items = (
                *items,
                TextItem(
                    900,
                    self._random.choice(["", "Rough", generate_number(self._random)]),
                    Annotation(Role.ROUGH_WORK),
                ),
            )
        self._writer.write_row(*items)

    def _write_rough_page(self) -> None:
        random, annotation = self._random, Annotation(Role.ROUGH_WORK)
        self._writer.start_page()
        self._writer.write_row(
            TextItem(random.uniform(100, 450), random.choice(["Rough work", "Rough", "R.W."]), annotation)
        )
        for _ in range(random.randint(2, 7)):
            text = f"{generate_number(random)} {random.choice('+x=')} {generate_number(random)}"
            self._writer.write_row(TextItem(random.uniform(100, 700), text, annotation))

    def _repeat_label(self) -> None:
        if self._open_state and self._repeats_label:
            label = self._create_label(self._open_state, 0)
            suffix = [TextItem(-1, "contd.", Annotation(Role.ANSWER, self._open_state))] * (
                self._random.random() < 0.2
            )
            self._writer.write_row(label, *suffix)
