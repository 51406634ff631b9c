from random import Random

from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL, TELUGU, TELUGU_CONSONANTS, split_labels
from inkgrade.training.synthesis.glyphs import GlyphBank
from inkgrade.training.synthesis.telugu import AksharaComposer
from inkgrade.training.synthesis.texts import TELUGU_NUMBERING, ExamTextGenerator, get_training_label


def test_generated_text_uses_only_the_alphabet():
    generator = ExamTextGenerator(["నీరు ఆవిరిగా మారుతుంది"], ["స్త్రీ"], ["cell"], TELUGU_NUMBERING)
    random = Random(0)
    for _ in range(500):
        for text in (generator.generate_prose(random, 4), generator.generate_short_answer(random)):
            assert text and set(split_labels(get_training_label(text))) <= set(TELUGU)


def test_consecutive_crossed_out_words_become_one_label():
    text = f"a {CROSSED_OUT_SYMBOL}big {CROSSED_OUT_SYMBOL}red cell"
    assert get_training_label(text) == f"a {CROSSED_OUT_SYMBOL} cell"


def test_composer_combines_every_consonant_with_every_vowel_and_subscript(shared_data):
    composer = AksharaComposer(GlyphBank([shared_data / "te-symbols/train.parquet"], "symbol"), Random(0))
    for consonant in TELUGU_CONSONANTS:
        for vowel_sign in "ాిీుూృెేైొోౌ్":
            strokes, advance = composer.compose_akshara(consonant + vowel_sign)
            _, top, _, bottom = strokes.box
            assert advance > 0.4 and -1.6 < top < 0.3 and 0.7 < bottom < 2.6
        assert composer.compose_akshara("క్" + consonant)[0].box[3] > 1.15
