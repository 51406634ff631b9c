"""Compose Telugu aksharas from real pen symbols. Symbol ids are those of the HP Labs data set."""

import re
from random import Random

from inkgrade.training.synthesis.glyphs import GlyphBank
from inkgrade.training.synthesis.strokes import Strokes, join_strokes, make_arc, make_polyline

AKSHARA_PATTERN = re.compile("([అ-హ])((?:్[క-హ])*)([ా-్]?)([ంః]?)")

_BASE_SYMBOLS = {
    **dict(zip("అఆఇఈఉఊఋౠఎఏఐఒఓఔ", range(14), strict=True)),
    **dict(zip("కఖగఘఞచఛజఝఙటఠడఢణతథదధనపఫబభమయరలవశషసహళ", range(16, 50), strict=True)),
    "ఱ": 51,
}
_LIGATURE_SYMBOLS = {
    **{
        consonant + sign: 95 + 2 * consonant_index + sign_index
        for consonant_index, consonant in enumerate("వజఖభమలశతచఛనళఠరదధథబ")
        for sign_index, sign in enumerate("ిీ")
    },
    **{"హా": 93, "యి": 94, "యొ": 131, "యో": 132, "మొ": 136, "మో": 137},
}
_TICKLESS_SYMBOLS = {
    **{"క": 160, "గ": 64, "ఘ": 65, "చ": 161, "ఛ": 162, "ఝ": 68, "ఠ": 70, "డ": 71, "ఢ": 72, "త": 164},
    **{"థ": 74, "ద": 75, "ధ": 76, "న": 143, "ప": 138, "ఫ": 139, "భ": 140, "మ": 141, "య": 94, "ర": 14},
    **{"ళ": 163, "వ": 138, "శ": 165, "ష": 88, "స": 142, "హ": 90},
}
_SUBSCRIPT_SYMBOLS = dict(zip("కగఘచఛఝటఠడఢతథదధనపఫబభమయరలవశషసహళ", range(63, 92), strict=True))
_POST_BASE_CONSONANTS = "కనపఫబభమయవశసచఛళ"  # subscripts right of the base; the others are below it
_DETACHED_TICK_CONSONANTS = "పఫసషఘహ"  # the tick and above-base signs do not touch the base
_TWO_PART_CONSONANTS = "మయఝఘహ"  # above-base signs attach to the left part
_TOP_Y = {
    **dict.fromkeys([*_TICKLESS_SYMBOLS, *"ఈఉఊఓఔ"], -0.45),
    **dict.fromkeys(_DETACHED_TICK_CONSONANTS, -0.65),
    **{"ఎ": -0.25, "ఏ": -0.7, "ఐ": -0.15, "ట": -0.35, "ఙ": -0.3, "జ": -0.1},
}
_BOTTOM_Y = {**dict.fromkeys("ఖఘఛఝఢథధఫభ", 1.35), "ష": 1.2, "ఇ": 1.25}
_LIGATURE_TOP_Y = {"ి": -0.5, "ీ": -0.9, "ా": -0.6, "ొ": -0.4, "ో": -0.85}
# By vowel sign: symbol ids, height and nominal width, in x-heights.
_ABOVE_BASE_SIGNS = {
    "ి": ((53, 146), 0.55, 0.55),
    "ీ": ((54, 147), 0.95, 0.65),
    "ె": ((57, 156), 0.42, 0.85),
    "ే": ((58, 157), 0.85, 0.85),
    "్": ((135,), 0.9, 0.8),
}
# By vowel sign: symbol ids, top, bottom and overhang right of the base, in x-heights.
_TOP_RIGHT_SIGNS = {
    "ా": ((52, 144, 145), -0.08, 0.42, 0.65),
    "ొ": ((60, 152, 153), -0.45, 0.12, 0.4),
    "ో": ((61, 154, 155), -0.85, 0.12, 0.45),
    "ౌ": ((62, 158), -0.35, 0.4, 0.75),
}


class AksharaComposer:
    """One synthetic style: 80% of the symbols are by one real writer, and their placement is randomized."""

    def __init__(self, symbols: GlyphBank, random: Random) -> None:
        self._symbols, self._random = symbols, random
        self._writer = random.choice(symbols.writers)
        self._has_pre_base_ra = random.random() < 0.55
        self._subscript_scale = random.uniform(0.75, 1.2)
        self._sign_scale = random.uniform(0.7, 1.45)
        self._has_tall_subscripts = random.random() < 0.45
        self._has_crossing_bar = random.random() < 0.5  # in పా and సో, the bar spans the whole base
        self._bar_scale = random.choice((1.0, 1.0, 1.4, 1.9))
        self._jitter = random.uniform(0.02, 0.07)

    def compose_akshara(self, akshara: str) -> tuple[Strokes, float]:
        """Return the strokes and the advance width of `akshara`, in x-heights."""
        match = AKSHARA_PATTERN.fullmatch(akshara)
        if match is None:
            raise ValueError(f"{akshara!r} is not an akshara")
        base, cluster, vowel, final_sign = match.groups()
        parts, width = self._compose_syllable(base, vowel.replace("ై", "ె"))
        right = max(width, *(part.box[2] - 0.15 for part in parts))
        subscript_top = _BOTTOM_Y.get(base, 1.0) + 0.1
        for consonant in cluster[1::2]:
            if consonant == "ర" and self._has_pre_base_ra:
                parts.append(self._make_pre_base_ra())
            elif consonant in _POST_BASE_CONSONANTS:
                parts.append(self._place_post_base_consonant(consonant, right))
                right = parts[-1].box[2] - self._random.uniform(0, 0.3)
            else:
                parts.append(
                    self._place_below_base_consonant(
                        consonant, base, self._random.uniform(width, right), subscript_top
                    )
                )
                subscript_top = parts[-1].box[3] - 0.05
        if vowel == "ై":
            parts.append(self._place_symbol((59,), -0.15, subscript_top, subscript_top + 0.4, width + 0.3))
        if vowel == "ృ":
            parts.append(self._place_symbol((133,), right - 0.35, 0.35, 1.65, 0.8))
            right = parts[-1].box[2]
        if final_sign:
            top = self._random.uniform(0.05, 0.4)
            symbol_id, sign_width = (14, 1.0 - top) if final_sign == "ం" else (15, 0.3)
            parts.append(
                self._place_symbol((symbol_id,), right + self._random.uniform(0.05, 0.3), top, 1, sign_width)
            )
            right = parts[-1].box[2]
        strokes = join_strokes(parts)
        overhang = max(0.0, -strokes.box[0] - 0.1)
        return strokes.translate(overhang), right + overhang + 0.12

    def _compose_syllable(self, base: str, vowel: str) -> tuple[list[Strokes], float]:
        """Return the strokes of `base` and of its `vowel` sign, and the width of `base`."""
        random, bottom = self._random, _BOTTOM_Y.get(base, 1.0)
        if base + vowel in _LIGATURE_SYMBOLS and (base in "యమహ" or random.random() < 0.9):
            top = -0.05 if base + vowel == "యి" else _LIGATURE_TOP_Y[vowel]
            ligature = self._place_symbol((_LIGATURE_SYMBOLS[base + vowel],), 0, top, bottom)
            return [ligature], ligature.box[2]
        if base + vowel == "యీ":
            base_strokes = self._place_symbol((94,), 0, 0, 1)
            return [
                base_strokes,
                self._place_symbol((52,), base_strokes.box[2] - 0.2, -0.05, 0.45, 0.9),
            ], base_strokes.box[2]

        is_sign_at_right = vowel in _TOP_RIGHT_SIGNS and (
            base in _TWO_PART_CONSONANTS or (base in _DETACHED_TICK_CONSONANTS and random.random() < 0.8)
        )
        if base in _TICKLESS_SYMBOLS and (
            vowel in _ABOVE_BASE_SIGNS or (vowel in _TOP_RIGHT_SIGNS and not is_sign_at_right)
        ):
            base_strokes = self._place_symbol((_TICKLESS_SYMBOLS[base],), 0, 0, bottom)
        else:
            base_strokes = self._place_symbol((_BASE_SYMBOLS[base],), 0, _TOP_Y.get(base, 0.0), bottom)
        width = base_strokes.box[2]
        if vowel in _ABOVE_BASE_SIGNS:
            return [base_strokes, self._place_above_base_sign(vowel, base, base_strokes)], width
        if vowel in _TOP_RIGHT_SIGNS:
            symbol_ids, top, sign_bottom, overhang = _TOP_RIGHT_SIGNS[vowel]
            start = 0.15 * width
            if is_sign_at_right or base in "ఖజటణబలఱ":
                start, overhang = (
                    width - (0.55 if base in _DETACHED_TICK_CONSONANTS else 0.3),
                    overhang + 0.15,
                )
            if base in "పఫసష" and self._has_crossing_bar:
                start = random.uniform(-0.35, 0.2)
            if vowel == "ో":
                top *= self._sign_scale
            end = width + overhang * random.uniform(0.6, 1.4)
            return [
                base_strokes,
                self._place_symbol(symbol_ids, start, top, sign_bottom, end - start, is_width_fixed=True),
            ], width
        if vowel in ("ు", "ూ"):
            return [base_strokes, self._place_u_sign(vowel, base, width)], width
        return [base_strokes], width

    def _place_above_base_sign(self, vowel: str, base: str, base_strokes: Strokes) -> Strokes:
        symbol_ids, height, sign_width = _ABOVE_BASE_SIGNS[vowel]
        width = base_strokes.box[2]
        anchor_x = width * (0.3 if base in _TWO_PART_CONSONANTS else 0.45)
        if base in _DETACHED_TICK_CONSONANTS:
            sign_bottom = self._random.uniform(-0.25, 0.0)
        else:
            sign_bottom = 0.1
            top_xs = base_strokes.points[base_strokes.points[:, 1] < base_strokes.box[1] + 0.15, 0]
            anchor_x = anchor_x if base in _TWO_PART_CONSONANTS else (anchor_x + float(top_xs.mean())) / 2
        left = anchor_x - sign_width * (0.2 if vowel == "్" else 0.5)
        if vowel in "ెే":
            left, sign_width = left - sign_width * (self._bar_scale - 1), sign_width * self._bar_scale
        return self._place_symbol(
            symbol_ids, left, sign_bottom - height * self._sign_scale, sign_bottom, sign_width
        )

    def _place_u_sign(self, vowel: str, base: str, width: float) -> Strokes:
        is_long = vowel == "ూ"
        if base in "పఫవ":
            sign_width = 0.5 * width + (1.1 if is_long else 0.4)
            return self._place_symbol(
                (149,) if is_long else (148,), 0.5 * width, -0.15, 1.35, sign_width, is_width_fixed=True
            )
        symbol_ids = (56, 151) if is_long else (55, 150)
        return self._place_symbol(
            symbol_ids, width - 0.12, self._random.uniform(-0.1, 0.2), 1.02, 1.3 if is_long else 0.7
        )

    def _place_post_base_consonant(self, consonant: str, right: float) -> Strokes:
        if self._has_tall_subscripts and consonant in "కపబభమయవశన":
            top, bottom = self._random.uniform(-0.7, 0.4), self._random.uniform(1.4, 2.0)
            left = right - self._random.uniform(0.2, 0.8)
            return self._place_symbol((_SUBSCRIPT_SYMBOLS[consonant],), left, top, bottom, 0.9)
        top = self._random.uniform(0.3, 0.85)
        height = (0.75 if consonant in "చబస" else 1.1) * self._subscript_scale
        left = right - self._random.uniform(0.0, 0.5)
        return self._place_symbol(
            (_SUBSCRIPT_SYMBOLS[consonant],), left, top + (1.1 - height) / 2, top + (1.1 + height) / 2
        )

    def _place_below_base_consonant(self, consonant: str, base: str, width: float, top: float) -> Strokes:
        if consonant in "తర":
            return self._place_symbol(
                (_SUBSCRIPT_SYMBOLS[consonant],), -0.05, top - 0.08, top + 0.42, width + 0.15
            )
        symbol_id = (
            92 if base + consonant == "కష" else _SUBSCRIPT_SYMBOLS.get(consonant, _BASE_SYMBOLS[consonant])
        )
        height = (
            0.42 if consonant == "ల" else 0.85 if consonant in _BOTTOM_Y else 0.65
        ) * self._subscript_scale
        strokes = self._place_symbol((symbol_id,), 0, top, top + height)
        return strokes.translate((width - strokes.box[2]) / 2 + self._random.uniform(-0.1, 0.55))

    def _make_pre_base_ra(self) -> Strokes:
        random = self._random
        if random.random() < 0.6:
            shape = make_arc(random.uniform(0.15, 0.3), random.uniform(0.55, 0.72))
        else:
            shape = make_polyline((0.2, 0), (0, 0.85), (0.2, 1), (1, 0.97))
        box = (
            random.uniform(-0.7, -0.3),
            random.uniform(-0.6, 0.1),
            random.uniform(-0.2, 0.3),
            random.uniform(1.05, 1.5),
        )
        return shape.fit_to_box(*box).warp(random, 0.04)

    def _place_symbol(
        self,
        symbol_ids: tuple[int, ...],
        left: float,
        top: float,
        bottom: float,
        nominal_width: float | None = None,
        is_width_fixed: bool = False,
    ) -> Strokes:
        """Sample one of `symbol_ids` and fit it between `top` and `bottom`.

        The width blends the symbol's own with `nominal_width`, or equals that if `is_width_fixed`.
        """
        random = self._random
        writer = self._writer if random.random() < 0.8 else None
        strokes = self._symbols.sample_glyph(f"{random.choice(symbol_ids):03d}", random, writer)
        width = min(max(strokes.aspect_ratio * (bottom - top), 0.55), 3.4)
        if nominal_width is not None:
            width = nominal_width if is_width_fixed else nominal_width**0.7 * width**0.3
        left += random.gauss(0, self._jitter)
        top, bottom = (edge + random.gauss(0, self._jitter) for edge in (top, bottom))
        return strokes.fit_to_box(left, top, left + width, bottom)
