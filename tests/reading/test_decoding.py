import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkgrade.reading.decoding.alphabet import BLANK, LATIN, TELUGU, split_labels
from inkgrade.reading.decoding.ctc import (
    DecodingWeights,
    compute_prefix_distribution,
    decode_beam_search,
    decode_best_path,
    pack_labels,
)
from inkgrade.reading.decoding.language_model import LanguageModel
from inkgrade.reading.script.direction import reorder_line
from inkgrade.training.packaging.ngrams import write_language_model


@pytest.fixture(scope="module")
def language_model(tmp_path_factory):
    file = tmp_path_factory.mktemp("language") / "language.npz"
    write_language_model(["the cat sat on the mat"] * 30, LATIN, file, 2)
    return LanguageModel(file)


def create_frames(*distributions, alphabet=LATIN):
    """Return a frame for each character or distribution, with a blank frame after it."""
    frames = np.zeros((2 * len(distributions), len(alphabet)))
    frames[1::2, BLANK] = 1
    for frame, distribution in zip(frames[::2], distributions, strict=True):
        for character, probability in (
            distribution if isinstance(distribution, dict) else {distribution: 1}
        ).items():
            frame[alphabet.index(character)] = probability
    return frames


def spell_emissions(emissions, alphabet=LATIN):
    return "".join(alphabet[emission.label] for emission in emissions)


def test_language_model_resolves_an_ambiguous_character(language_model):
    frames = create_frames("c", {"o": 0.6, "a": 0.4}, "t")
    assert spell_emissions(decode_best_path(frames)) == "cot"
    assert (
        spell_emissions(decode_beam_search(frames, language_model, DecodingWeights(0.5, 0)).emissions)
        == "cat"
    )


@given(st.text("abcehmot 12", min_size=1, max_size=30))
def test_unambiguous_characters_are_never_corrected(language_model, text):
    assert (
        spell_emissions(
            decode_beam_search(create_frames(*text), language_model, DecodingWeights(0.8, 1.4, 1)).emissions
        )
        == text
    )


@given(st.lists(st.integers(1, 40), max_size=5))
def test_next_symbol_probabilities_sum_to_one(language_model, symbols):
    assert sum(
        language_model.get_probability(int.from_bytes(bytes(symbols)), s) for s in range(len(LATIN))
    ) == pytest.approx(1, abs=0.01)


def test_vocabulary_ignores_case_and_punctuation(language_model):
    known = [
        language_model.contains_word(pack_labels(map(LATIN.index, word)))
        for word in ("cat", "(Cat),", "ca", "cats")
    ]
    assert known == [True, True, False, False]
    frames = create_frames("m", {"o": 0.6, "a": 0.4}, "t")
    assert [
        spell_emissions(decode_beam_search(frames, language_model, DecodingWeights(0, 0, word)).emissions)
        for word in (0, 1)
    ] == [
        "mot",
        "mat",
    ]


def test_word_posterior_is_its_probability_among_the_beams(language_model):
    frames = create_frames("1", {"2": 0.7, "9": 0.3}, " ", "4", "5")
    result = decode_beam_search(frames, language_model, DecodingWeights(0.5, 0))
    labels = [emission.label for emission in result.emissions]
    assert result.compute_word_posterior(labels[:2], result.emissions[3].frame + 1) == pytest.approx(0.7)
    assert result.compute_word_posterior(labels[3:], len(frames)) == pytest.approx(1)


def test_prefix_distribution_keeps_the_second_candidate():
    distributions = compute_prefix_distribution(
        create_frames({"2": 0.7, "9": 0.3}, {"1": 0.4, "": 0.6}), LATIN, 5
    )
    assert distributions == [{"2": 0.7, "9": 0.3}, {"": 0.6, "1": 0.4}]


def test_subscript_consonant_is_one_label():
    assert split_labels("స్త్రీ") == ["స", "్త", "్ర", "ీ"]
    assert set(split_labels("సైన్స్ 100°C")) <= set(TELUGU)


def test_numbers_and_english_keep_their_direction_in_pashto():
    assert reorder_line("اوبه ۱۰۰ درجې") == "ېجرد ۱۰۰ هبوا"
    assert reorder_line("دا carbon dioxide دی") == "ید carbon dioxide اد"


@given(st.lists(st.sampled_from(["اوبه", "ځمکه", "۱۲۰", "35", "DNA", "cell", "دی.", "(ب)"]), max_size=7))
def test_reordering_a_line_twice_restores_it(words):
    assert reorder_line(reorder_line(" ".join(words))) == " ".join(words)


@pytest.mark.parametrize("label_count", [256, 257, 1100])
def test_large_alphabet_is_decoded(tmp_path, label_count):
    alphabet = [*LATIN, *map(chr, range(0x4E00, 0x4E00 + label_count - len(LATIN)))]
    first, second, unseen, third = alphabet[-4:]
    word = first + second + third
    write_language_model([f"({word}) a{word}{word}."] * 30, alphabet, tmp_path / "language.npz", 2)
    language_model = LanguageModel(tmp_path / "language.npz")

    frames = create_frames(first, {unseen: 0.6, second: 0.4}, third, alphabet=alphabet)
    result = decode_beam_search(frames, language_model, DecodingWeights(0.5, 0))
    assert spell_emissions(result.emissions, alphabet) == word
    assert language_model.contains_word(pack_labels(map(alphabet.index, word + ",")))
    assert not language_model.contains_word(pack_labels(map(alphabet.index, word[:2])))
    context = 0
    for label in word * 3:
        context = language_model.extend_context(context, alphabet.index(label))
    total = sum(language_model.get_probability(context, symbol) for symbol in range(label_count))
    assert total == pytest.approx(1, abs=0.01)
