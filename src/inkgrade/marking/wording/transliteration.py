"""Decide by rule whether words in the Latin, Telugu and Arabic scripts spell the same sounds.

Sounds are Latin letters, without vowel length, aspiration or retroflexion. "E" is the vowel of "ai".
"""

import re
from functools import lru_cache
from typing import Literal

from inkgrade.marking.language.tokens import normalize_word

_MAX_LENGTH = 40
_MIN_CONSONANT_COUNT = 3  # shorter skeletons are too often equal by chance


def _build_table(rows: str) -> dict[str, str]:
    return {
        letter: sound for row in rows.split() for letters, sound in [row.split(":")] for letter in letters
    }


_TELUGU_CONSONANTS = _build_table(
    "కఖ:k గఘ:g చఛ:c జఝ:j టఠతథ:t డఢదధ:d ణనఙఞ:n పఫ:p బభ:b మ:m య:y రఱ:r లళ:l వ:v శషస:s హ:h"
)
_TELUGU_VOWELS = _build_table("అఆా:a ఇఈిీ:i ఉఊుూ:u ఋృ:ri ఎఏెే:e ఐై:E ఒఓొో:o ఔౌ:au ్: ః:h")
_ARABIC_LETTERS = _build_table(
    "اآع:a ب:b پف:p تټط:t ثسصشښ:s جځزذژضظ:j چڅ:c حه:h خقک:k دډ:d رړ:r غګږ:g ل:l م:m نڼ:n و:u ی:i ء:"
)
# Each English spelling, in order of precedence, and a pattern for the sounds that Telugu writes for it.
_ENGLISH_SPELLINGS = (
    ("tion", "san"),
    ("sion", "[sj]an"),
    # The vowel before a silent e distinguishes ethane, ethene and ethyne, and nitrate and nitrite.
    ("a(?=[ntd]es?$)", "e"),
    ("e(?=[ntd]es?$)", "i"),
    ("[iy](?=[td]es?$)", "E"),
    ("y(?=nes?$)", "E"),
    ("(?<=[^aeiou])e$", "[ei]?"),
    ("ee", "i"),
    ("oo", "[uo]"),
    ("ai|ay(?![aeiou])|ei", "(?:E|e|ay|i)"),
    ("au|ou|ow|aw", "(?:au|[aou]v?)"),
    ("eu|ew", "y?u"),
    ("ea|ie", "(?:[ie]|[iE]y[ae])"),
    ("a", "(?:y?a|e)"),
    ("e", "[eia]?"),
    ("i", "(?:[iE]y?|ay|y)"),
    ("o", "[oau]"),
    ("u", "(?:y?u|a)"),
    ("y", "(?:[iEy]|ay)"),
    ("ch", "[cks]"),
    ("ck|q", "k"),
    ("c(?=[eiy])|sh", "s"),
    ("c|kh?", "k"),
    ("g(?=[eiy])", "[gj]"),
    ("gh", "g?"),
    ("ph|f", "p"),
    ("s", "[sj]"),
    ("x", "(?:ks|j)"),
    ("z|jh", "j"),
    ("wh?", "v"),
    ("th", "[td]"),
    ("dh", "d"),
    ("bh", "b"),
    ("[mn](?![aeiouy]|$)", "[mn]"),
    ("h", "h?"),
)
_ENGLISH_SPELLING = re.compile("|".join(f"({spelling})" for spelling, _ in _ENGLISH_SPELLINGS) + "|.")


def get_script(word: str) -> Literal["Latn", "Telu", "Arab", ""]:
    if re.fullmatch("[a-z]+", word):
        return "Latn"
    if re.fullmatch("[\u0c00-\u0c65]+", word):
        return "Telu"
    return "Arab" if re.fullmatch("[\u0620-\u06d3]+", word) else ""


@lru_cache(maxsize=20_000)
def compare_sounds(first: str, second: str) -> Literal["same", "same consonants", "different"]:
    """Compare two words in different scripts. Arabic script omits vowels, so it never gives "same"."""
    words = {get_script(form): form for form in map(normalize_word, (first, second))}
    if len(words) < 2 or "" in words or max(len(first), len(second)) > _MAX_LENGTH:
        return "different"
    if "Arab" not in words:
        # Telugu adds -u to a final consonant.
        if re.fullmatch(_build_sound_pattern(words["Latn"]) + "u?", _romanize_telugu(words["Telu"])):
            return "same"
        if re.search("[aeiy][ntd]es?$", words["Latn"]):
            return "different"
    skeleton, other_skeleton = (_extract_consonants(script, form) for script, form in words.items())
    is_match = skeleton == other_skeleton and len(skeleton) >= _MIN_CONSONANT_COUNT
    return "same consonants" if is_match else "different"


def _romanize_telugu(word: str) -> str:
    sounds = ""
    for character, following in zip(word, word[1:] + " ", strict=True):
        if character in _TELUGU_CONSONANTS:
            has_vowel_sign = "\u0c3e" <= following <= "\u0c4d"
            sounds += _TELUGU_CONSONANTS[character] + ("" if has_vowel_sign else "a")
        elif character == "ం":
            sounds += "m" if following in " పఫబభమసశహవ" else "n"
        else:
            sounds += _TELUGU_VOWELS.get(character, "")
    return _collapse_repeats(sounds)


def _build_sound_pattern(word: str) -> str:
    word = re.sub(r"([^aeiouc])\1", r"\1", word).replace("cch", "ch")
    return "".join(
        _ENGLISH_SPELLINGS[match.lastindex - 1][1] if match.lastindex else match[0]
        for match in _ENGLISH_SPELLING.finditer(word)
    )


def _extract_consonants(script: str, word: str) -> str:
    if script == "Telu":
        sounds = _romanize_telugu(word)
    elif script == "Arab":
        sounds = "".join(_ARABIC_LETTERS.get(letter, "") for letter in word)
    else:
        sounds = word
        for spelling, sound in (
            ("tion", "sn"),
            ("ph|f", "p"),
            ("c(?=[eiy])", "s"),
            ("c(?!h)|q", "k"),
            ("x", "ks"),
        ):
            sounds = re.sub(spelling, sound, sounds)
    # و and ی are vowels or consonants, and English c, g and s each have two sounds.
    return _collapse_repeats(re.sub("[aeiouEyvwh]", "", sounds).translate(str.maketrans("cgz", "kjj")))


def _collapse_repeats(sounds: str) -> str:
    return re.sub(r"(.)\1+", r"\1", sounds)
