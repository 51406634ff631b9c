"""Simulate the errors and the character probabilities of a line recognizer."""

from random import Random
from typing import TypeAlias

from inkgrade.extraction.label_hypotheses import CONFUSABLE_DIGITS

Slot: TypeAlias = dict[str, float]

_CONFUSIONS = {
    **{
        str(digit): others + letters
        for digit, (others, letters) in enumerate(
            zip(CONFUSABLE_DIGITS, ("oOD", "Iil|", "zZQ", "s", "uA", "sS", "bG", "T", "B", "qg"), strict=True)
        )
    },
    **{
        "Q": "09a6o28O",
        ")": "1,]7",
        "(": "1CI",
        ".": ",:-",
        ">": "7)",
        "A": "4H9",
        "B": "8R3",
        "C": "(e6",
        "D": "0OP",
    },
    **{"a": "9o0", "b": "6h", "c": "e(", "d": "4a", "i": "1l;"},
}
_NOISE = "aeinorstumIl1234590.,:-()'"


def generate_noise(random: Random, max_length: int = 4) -> str:
    """Return what a recognizer may read in a speck, a tick or a drawing."""
    return "".join(random.choices(_NOISE, k=random.randint(1, max_length)))


def misread_text(random: Random, text: str, error_rate: float) -> str:
    """Substitute, delete or insert about `error_rate` of the characters, using those of `text` itself."""
    characters = list(text)
    for _ in range(int(len(text) * error_rate + random.random())):
        replacement = random.choice(text if random.random() < 0.85 else _NOISE)
        index = random.randrange(len(characters))
        characters[index] = random.choice([replacement, replacement, "", characters[index] + replacement])
    return "".join(characters)


def misread_symbols(random: Random, text: str, error_rate: float) -> list[Slot]:
    """Return the character probabilities of a label or an option. The truth is often a second candidate."""
    if random.random() < error_rate * 0.5:
        text = random.choice([generate_noise(random), text[1:] or text, generate_noise(random, 1) + text])
    slots: list[Slot] = []
    for character in text:
        other = random.choice(_CONFUSIONS.get(character, _NOISE) if random.random() < 0.85 else _NOISE)
        other = "" if random.random() < (0.15 if character.isalnum() else 0.5) else other
        draw = random.random()
        if other == character or character == " " or draw > 2 * error_rate + 0.1:
            slots.append({character: 1.0})
        elif draw > error_rate * 0.7:
            probability = random.uniform(0.55, 0.99)
            slots.append({character: probability, other: 1 - probability})
        else:
            probability = random.choice([0.0, 0.02, 0.1, 0.3, 0.45])
            slots.append({other: 1 - probability, character: probability} if probability else {other: 1.0})
    return slots


def spell_slots(slots: list[Slot]) -> str:
    return "".join(max(slot, key=slot.__getitem__) for slot in slots)
