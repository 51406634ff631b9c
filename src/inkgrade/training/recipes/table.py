"""The values of `inkgrade train --recipe`.

A recipe has the signature `(run: RecipeRun, *, SETTING=DEFAULT, ...) -> None` and writes a model to
`run.model_directory`. Its keyword parameters are named after the flags that it accepts.
"""

from collections.abc import Callable
from functools import partial

from inkgrade.training.recipes import glyph, line
from inkgrade.training.recipes.extractor import train_extractor
from inkgrade.training.recipes.page import train_page_network
from inkgrade.training.recipes.scorer import train_shipped_scorer
from inkgrade.training.recipes.script import train_script_identifier

RECIPES: dict[str, Callable[..., None]] = {
    "telugu": partial(line.train_line_recognizer, line.build_telugu_config),
    "english": partial(line.train_line_recognizer, line.build_english_config),
    "pashto": partial(line.train_line_recognizer, line.build_pashto_config),
    "telugu-visual-bert": partial(line.train_visual_bert, line.build_telugu_config, start="te"),
    "english-visual-bert": partial(line.train_visual_bert, line.build_english_config, start="en"),
    "pashto-visual-bert": partial(line.train_visual_bert, line.build_pashto_config, start="ps"),
    "telugu-glyphs": partial(glyph.train_glyph_classifier, glyph.build_telugu_glyph_config),
    "english-glyphs": partial(glyph.train_glyph_classifier, glyph.build_english_glyph_config),
    "pashto-glyphs": partial(glyph.train_glyph_classifier, glyph.build_pashto_glyph_config),
    "page": train_page_network,
    "scripts": partial(train_script_identifier, use_real_words=True),
    "scripts-base": partial(train_script_identifier, use_real_words=False),
    "extractor": train_extractor,
    "scorer": train_shipped_scorer,
}
