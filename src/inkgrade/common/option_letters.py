"""How the options of a choice question are written. Answer extraction and marking share these tables."""

LATIN_LETTERS = "ABCDEFGH"


def _map_to_latin(*sequences: str) -> dict[str, str]:
    return {name: LATIN_LETTERS[index] for names in sequences for index, name in enumerate(names.split())}


# The names of Latin letters in Telugu script, each with its Latin letter.
SPELLED_OUT_LETTERS = _map_to_latin("ఎ బి సి డి", "ఏ బీ సీ డీ")
# Telugu and Pashto option letters, each with the Latin letter at the same position.
NATIVE_LETTERS = _map_to_latin("అ ఆ ఇ ఈ ఉ ఊ", "الف ب ج د ه", "ا ب پ ت")
# Case-folded words that may precede the option, as in "Ans: B".
ANSWER_PREFIX_WORDS = (
    "answers",
    "answer",
    "ans",
    "options",
    "option",
    "opt",
    "choice",
    "జవాబు",
    "సమాధానం",
    "జ",
    "ځواب",
)
