"""What a synthetic booklet has besides its answers: headers, footers, covers and unused pages."""

from inkgrade.extraction.sequence.states import Role
from inkgrade.training.extraction.misreads import generate_noise
from inkgrade.training.extraction.page_writer import PAGE_HEIGHT, Annotation, PageWriter, TextItem
from inkgrade.training.extraction.phrases import PHRASES

_HEADER, _COVER = Annotation(Role.HEADER), Annotation(Role.COVER)
_HEADER_TEXTS = ("Q.No.", "TOTAL", "Date", "Page No.", "Marks", "classmate", "Do not write in the margin")
_FOOTER_TEXTS = ("Scanned by CamScanner", "Scanned with OKEN Scanner", "Signature", "FOR OFFICE USE ONLY")


class Stationery:
    """Draws one design, and prints it on each page of `writer`."""

    def __init__(self, writer: PageWriter, sentences: list[str]) -> None:
        self._writer, self._random, self._sentences = writer, writer.random, sentences
        self._phrases = PHRASES[writer.script]
        random = self._random
        self._items: list[tuple[float, TextItem]] = []
        if writer.top > 90 and random.random() < 0.6:
            for _ in range(random.randint(1, 6)):
                text = random.choice(
                    [
                        *_HEADER_TEXTS,
                        *self._phrases.cover_fields,
                        self._pick_words(3),
                        generate_noise(random, 8),
                    ]
                )
                item = TextItem(random.uniform(0, 850), text, _HEADER, random.random() < 0.6)
                self._items.append((random.uniform(10, writer.top - 45), item))
        if writer.bottom < 1330 and random.random() < 0.5:
            for _ in range(random.randint(1, 2)):
                item = TextItem(
                    random.uniform(50, 750),
                    random.choice([*_FOOTER_TEXTS, self._pick_words(2)]),
                    _HEADER,
                    random.random() < 0.85,
                )
                self._items.append((random.uniform(writer.bottom + 10, PAGE_HEIGHT - 40), item))
        self._logo_x = random.uniform(20, 850) if writer.top > 110 and random.random() < 0.3 else None
        self._page_format = random.choice(self._phrases.page_formats) if random.random() < 0.55 else ""
        self._number_x = random.choice([450, 800, 880, random.uniform(50, 880)])
        self._number_y = random.choice(
            [max(0, writer.top - 70), *[min(PAGE_HEIGHT - 45, writer.bottom + 40)] * 3]
        )
        self._is_number_printed = random.random() < 0.4
        self._alternates = random.random() < 0.15
        self._has_marks_grid = writer.top > 120 and not writer.is_clean and random.random() < 0.2
        self._shows_facing_page = not writer.is_clean and random.random() < 0.06
        writer.on_page_end = self._print_page

    def write_cover(self) -> None:
        random, writer = self._random, self._writer
        is_printed = random.random() < 0.5
        writer.start_page()
        for number in range(1, random.randint(4, 14)):
            x = random.choice([100, random.uniform(50, 450)])
            text = random.choice([*self._phrases.cover_fields, *[self._pick_words(random.randint(1, 7))] * 6])
            prefix = f"{number}. " if is_printed and number > 4 else ""
            value = TextItem(
                x + 330, random.choice([self._pick_words(2), str(random.randrange(999))]), _COVER
            )
            if writer.y + 2 * writer.row_spacing < writer.bottom:
                writer.write_row(
                    TextItem(x, prefix + text, _COVER, is_printed), *[value][: random.random() < 0.3]
                )
                writer.skip_rows(random.uniform(0, 1.5))
        writer.finish_page()

    def write_title(self, is_printed: bool) -> None:
        """Write the student's details and the exam's title above the first answer."""
        random = self._random
        for _ in range(random.randint(1, 4)):
            field = random.choice(self._phrases.cover_fields)
            text = random.choice(
                [field, f"{field} {self._pick_words(2)}", self._pick_words(random.randint(2, 5))]
            )
            items = [TextItem(random.choice([60, random.uniform(30, 500)]), text, _COVER, is_printed)]
            if random.random() < 0.4:
                items.append(
                    TextItem(
                        random.uniform(400, 750),
                        random.choice([self._pick_words(1), str(random.randrange(99))]),
                        _COVER,
                    )
                )
            self._writer.write_row(*items)
        self._writer.skip_rows(random.uniform(0, 1.5))

    def write_unused_page(self) -> None:
        """Write a page that is empty, struck through, or shows only the other side."""
        random, writer = self._random, self._writer
        writer.start_page()
        for _ in range(random.choice([0, 0, 1, 2, 5])):
            text = random.choice(["", "next page", generate_noise(random), generate_noise(random, 9)])
            item = TextItem(random.uniform(50, 800), text, _HEADER)
            writer.place_items(
                random.uniform(writer.top, writer.bottom), item, confidence=random.random() ** 2
            )
        writer.finish_page()

    def _pick_words(self, count: int) -> str:
        return " ".join(self._random.choice(self._sentences).split()[:count]).title()

    def _print_page(self) -> None:
        writer, random = self._writer, self._random
        page_number = len(writer.pages) + 1
        for y, item in self._items:
            if random.random() < 0.85:
                x = 850 - item.x if self._alternates and page_number % 2 else item.x
                text = generate_noise(random, 8) if random.random() < writer.error_rate else item.text
                writer.place_items(y, item._replace(x=x, text=text))
        if self._logo_x is not None and random.random() < 0.6:
            writer.place_figure((self._logo_x, 20, self._logo_x + 120, writer.top - 20), _HEADER)
        if self._page_format and random.random() < 0.9:
            text = self._page_format.format(page_number, page_number + random.randint(0, 3))
            writer.place_items(
                self._number_y, TextItem(self._number_x, text, _HEADER, self._is_number_printed, True)
            )
        for _ in range(random.randint(2, 7) * self._has_marks_grid):
            text = random.choice(
                [generate_noise(random), str(random.randrange(16)), generate_noise(random, 8), ""]
            )
            writer.place_items(
                random.uniform(10, writer.top - 50),
                TextItem(random.uniform(50, 900), text, _HEADER),
                confidence=random.random(),
            )
        for _ in range(random.choice([0, 4, 9]) * self._shows_facing_page):
            writer.place_items(
                random.uniform(0, PAGE_HEIGHT),
                TextItem(0, self._pick_words(1)[-3:].lower(), _HEADER, random.random() < 0.6),
            )
        if random.random() < writer.noise_rate / 2:  # a stain or a fold is detected as a figure
            left, top = random.uniform(0, 900), random.choice([10, random.uniform(0, 1250)])
            writer.place_figure(
                (left, top, left + random.uniform(40, 200), top + random.uniform(40, 120)), _HEADER
            )
        for _ in range(3):
            if random.random() < 2 * writer.noise_rate:
                writer.place_noise(
                    random.choice([random.uniform(0, writer.top), random.uniform(writer.y, PAGE_HEIGHT)])
                )
