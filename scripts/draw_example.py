"""Draw the synthetic booklets of examples/telugu: `python scripts/draw_example.py ASSETS`.

gather-training-assets.sh fills ASSETS. Only open fonts are used, and no one's handwriting.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import typer
from PIL import Image

from inkgrade.training.synthesis.fonts import StrokeFont
from inkgrade.training.synthesis.strokes import render_strokes
from inkgrade.training.synthesis.writer import GlyphResources, SyntheticWriter

EXAMPLE_DIRECTORY = Path(__file__).parents[1] / "examples" / "telugu"
# By student: the Telugu font, the Latin font and the random seed.
STUDENT_STYLES = {
    "anitha": ("Mandali-Regular.ttf", "patrick-hand-latin-400-normal.woff", 3),
    "kiran": ("NTR.ttf", "kalam-latin-400-normal.woff", 5),
    "lakshmi": ("Gidugu.ttf", "handlee-latin-400-normal.woff", 8),
    "ravi": ("mallanna.ttf", "architects-daughter-latin-400-normal.woff", 13),
}
# Pixels, on A4 at 150 dpi.
PAGE_WIDTH, PAGE_HEIGHT = 1240, 1754
LEFT_MARGIN, TOP_MARGIN, LINE_PITCH, MAX_X_HEIGHT = 170, 170, 76, 22
PAPER_COLOR, RULING_COLOR, MARGIN_COLOR = (250, 248, 241), (196, 208, 224), (226, 170, 170)
PEN_COLOR = np.array([28, 42, 120])


def render_page(lines: Sequence[str], writer: SyntheticWriter, random: Random) -> Image.Image:
    """Write `lines` on ruled paper. Text before a tab goes in the left margin."""
    page = np.full((PAGE_HEIGHT, PAGE_WIDTH, 3), PAPER_COLOR, np.float32)
    page[TOP_MARGIN::LINE_PITCH] = RULING_COLOR
    page[:, LEFT_MARGIN : LEFT_MARGIN + 2] = MARGIN_COLOR
    for line_index, line in enumerate(lines):
        label, _, body = line.rpartition("\t")
        fields = ((label, 55, LEFT_MARGIN - 65), (body, LEFT_MARGIN + 35, PAGE_WIDTH - LEFT_MARGIN - 80))
        for text, field_left, field_width in fields:
            if not text:
                continue
            strokes = writer.write_line(text)
            left, top, right, _ = strokes.box
            x_height = min(MAX_X_HEIGHT, field_width / (right - left))
            alpha = render_strokes(strokes, x_height, 2)[..., None] / 255
            x = field_left + random.randint(-8, 8)
            y = round(TOP_MARGIN + line_index * LINE_PITCH - 14 + (top - 1) * x_height + random.gauss(0, 2))
            patch = page[y : y + alpha.shape[0], x : x + alpha.shape[1]]
            patch += alpha * (PEN_COLOR - patch)
    return Image.fromarray(page.astype(np.uint8))


def main(assets: Path) -> None:
    for student, (telugu_font, latin_font, seed) in STUDENT_STYLES.items():
        random = Random(seed)
        resources = GlyphResources(
            latin_fonts=[StrokeFont(assets / "latin-hand" / latin_font, "x")],
            native_fonts=[StrokeFont(assets / "telugu" / telugu_font, "బ")],
        )
        writer = SyntheticWriter(resources, random)
        transcript = (EXAMPLE_DIRECTORY / "transcripts" / f"{student}.txt").read_text("utf-8")
        pages = [render_page(text.splitlines(), writer, random) for text in transcript.split("\n---\n")]
        output_path = EXAMPLE_DIRECTORY / "booklets" / f"{student}.pdf"
        pages[0].save(output_path, save_all=True, append_images=pages[1:], resolution=150, quality=55)


if __name__ == "__main__":
    typer.run(main)
