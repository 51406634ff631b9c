"""Clauses, negation, suffixes and antonyms in English, Telugu and Pashto."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from inkgrade.marking.language.quantities import NUMBER_WORDS
from inkgrade.marking.language.tokens import WORD_REGEX, normalize_word


def _normalize_word_set(text: str) -> frozenset[str]:
    return frozenset(map(normalize_word, text.split()))


NO_ANTONYM = -2  # its last bit is 0, and no id is -1

OR_WORDS = _normalize_word_set("or లేదా یا")
AND_WORDS = _normalize_word_set("and మరియు او")
COORDINATORS = AND_WORDS | OR_WORDS
_SUBORDINATORS = _normalize_word_set(
    "but because so while whereas although though since if unless when however therefore "
    "కానీ కాని కాబట్టి ఎందుకంటే అయితే కనుక "
    "خو ځکه مګر نو چې که"
)
_NEGATION_WORDS = _normalize_word_set(
    "no not never none nothing neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent "
    "wont wouldnt couldnt shouldnt hasnt havent hadnt non unable lack lacks lacking fail fails failed "
    "hardly untrue false incorrect nt dosent dosnt doesent dident doesnot donot didnot isnot "
    "రాదు రావు రారు పోదు పోవు కాదు కావు కాక చేయని లేక లేకనే తప్పు అసత్యం అబద్ధం అబద్ధము "
    "نه مه ونه نشي نشو نشته نشوای نشوی نشول ندی نده ندي نلري نکوي نکړي نکېږي نوه هېڅکله بې پرته بغیر ناسم "
    "ناسمه غلط غلطه"
)
FUNCTION_WORDS = (
    _normalize_word_set(
        "a an the is are was were be been being am it its this that these those of to in on at by for with "
        "from as into which who whom whose there their they them he she his her we us our you your i my me "
        "do does did has have had will would can could may might shall should also then than such very "
        "just ie eg etc "
        "ఈ ఆ ఒక అది ఇది అవి ఇవి అని అనే యొక్క లో కు కి ను ని తో నుండి నుంచి ద్వారా వల్ల వలన కూడా అంటారు "
        "అంటే అనగా దీని దీనిని దానిని వాటి తమ తన గా "
        "د په کې له ته سره څخه هم دا دې هغه دغه به ده دی وي یې پر تر لپاره خپل خپله یو یوه"
    )
    | COORDINATORS
    | _SUBORDINATORS
)

# A Telugu verb is negated by a suffix on its bare stem (జరగదు, ఉండవు, కరగని) or by లే- and కూడదు.
_TELUGU_NEGATION = re.compile(
    r"(?:లే(?:దు|వు|రు|డు|ని|ము|ను|దని|నిది|నివి)|కా(?:దు|వు|దని)|రాదు|పోదు|పోవు|[వొ]ద్ద(?:ు|ని)|కుండా|కుండానే|రహిత.{0,3})$"
    r"|(?:లే|[క-హ])కపో|(?:..|^[క-హ])[క-హ](?:దు|వు|దని)$|(?:లే|కా)దన్న"
    # These suffixes also occur on nouns (జింకని, మీటరు), so they negate only known stems.
    r"|(?:ించ|[పబ]డ|రగ|^(?:ఉండ|మార|కదల|తిన|వాడ|కాల|మండ|తగ్గ|చేయ|చెయ్య|ఇవ్వ|తెలియ|కలవ|తేల|మునగ|వెలగ|వెళ్ళ))"
    r"(?:ని|నిది|నివి|రు|డు)$"
)
_TELUGU_NEGATION_EXCEPTION = re.compile(r"(?:[కగ]ల(?:దు|వు|దని)|పొడవు|[సశ]ెలవు|తప్పకుండా|అంతేకాదు)$")

# ";" separates pairs, ">" separates the two sides of a pair, and a trailing * matches any suffix.
_ANTONYM_TABLE = """
increase increases increased increasing rise rises more higher high greater larger large bigger big >
decrease decreases decreased decreasing reduce reduces fall falls less lower low fewer smaller small;
most maximum maximize maximise largest highest > least minimum minimize minimise smallest lowest; hot
hotter warm warmer heats heated > cold colder cool cooler cools cooled; fast faster quickly > slow
slower slowly; long longer longest > short shorter shortest; positive > negative; open opened > closed;
same equal similar > different; before > after; first > last; up upward above top > down downward below
bottom; left > right; inside > outside; north > south; east > west; true > false; heavy heavier > light
lighter; hard harder > soft softer; strong stronger > weak weaker; tight tighter > loose looser; thick
thicker > thin thinner; attract attracts attraction > repel repels repulsion; absorb absorbs absorbed >
release releases released emit emits; gain gains gained > lose loses lost; expand expands > contract
contracts; acid acidic > base basic alkaline; convex > concave; conductor > insulator; float floats >
sink sinks; wet > dry; static > dynamic; local > global; public > private; melt melts > freeze freezes;
always > sometimes;
పెరుగు* పెరిగ* పెంచు* ఎక్కువ* అధిక* గరిష్ఠ* > తగ్గ* తక్కువ* అల్ప* కనిష్ఠ*; వేడి* > చల్ల*; పెద్ద* >
చిన్న*; ధన* > ఋణ* రుణ*; ఆకర్ష* > వికర్ష*; ఆమ్ల* > క్షార*; కుంభాకార* > పుటాకార*; వ్యాకోచ* > సంకోచ*;
తూర్పు* > పడమ* పశ్చిమ*; ఉత్తర* > దక్షిణ*; పైకి > కిందికి క్రిందికి కిందకు; లోపల* > బయట* వెలుపల*; ముందు >
తరువాత తర్వాత; గ్రహి* పీల్చ* > విడుదల వదుల*;
زیات* ډېر* لوړ* > کم کمه کمېږي کموي لږ* ټیټ*; ګرم* تود* > سوړ سړه سړېږي یخ*; لوی* > کوچن* وړ وړوکی; مثبت
> منفي; ختیځ* > لوېدیځ*; شمال* > جنوب*; مخکې > وروسته; پورته > ښکته; دننه > بهر; جذب* > دفع* خارج*
"""
_ANTONYM_IDS = {
    normalize_word(word): 2 * pair_index + side
    for pair_index, pair in enumerate(_ANTONYM_TABLE.split(";"))
    for side, words in enumerate(pair.split(">"))
    for word in words.split()
}
_ANTONYM_STEM_IDS = {word[:-1]: id_ for word, id_ in _ANTONYM_IDS.items() if word.endswith("*")}
_ENGLISH_SUFFIXES = _normalize_word_set(
    "s es d ed ies ied ing ion ions ation er or ly y e al able ible ability "
    "ive ively age ment ness ity ance ence"
)
_NEGATING_PREFIXES = _normalize_word_set("un in im ir il non dis de a an ab anti అ అన నిర్ నిర ని అప ن نا بې غیر")
_ANTONYM_PREFIX_TABLE = """
over/under hyper/hypo exo/endo in/out in/ex im/ex in/de en/de micro/macro homo/hetero pre/post auto/hetero
pro/eu inter/intra sub/super max/min up/down uni/multi mono/poly
"""
_ANTONYM_PREFIX_PAIRS = [pair.split("/") for pair in _ANTONYM_PREFIX_TABLE.split()]
_TELUGU_CASE_SUFFIXES = ("ను", "ని", "న్ని", "కు", "కి", "తో", "చే", "చేత")
_CLAUSE_PUNCTUATION = frozenset(",.;:!?،؛۔।/•&")


class ParsedText(NamedTuple):
    """Every list but `negations` has one item for each word."""

    words: list[str]  # as written
    forms: list[str]  # normalized, with number words as digits
    clause_indices: list[int]
    is_negated: list[bool]  # whether the word's clause is negated
    follows_separator: list[bool]  # whether punctuation, "and" or "or" precedes the word
    negations: list[str]  # the negating words, as written

    def merge_words(self, index: int) -> None:
        """Merge the words at `index` and `index + 1` in place."""
        self.words[index] += " " + self.words.pop(index + 1)
        self.forms[index] += self.forms.pop(index + 1)
        for values in (self.clause_indices, self.is_negated, self.follows_separator):
            del values[index + 1]


def parse_text(text: str) -> ParsedText:
    parsed = ParsedText([], [], [], [], [], [])
    negated_clauses: set[int] = set()
    clause_index = previous_end = 0
    for match in WORD_REGEX.finditer(text):
        form, is_negation = _analyze_word(match[0])
        if not form:
            continue
        follows_punctuation = not _CLAUSE_PUNCTUATION.isdisjoint(text[previous_end : match.start()])
        follows_coordinator = bool(parsed.forms) and parsed.forms[-1] in COORDINATORS
        clause_index += follows_punctuation or form in _SUBORDINATORS or form in COORDINATORS
        # In Pashto "له لمر نه" means "from the sun", and is no negation.
        if is_negation and not (form == "نه" and parsed.forms[-2:-1] == ["له"]):
            negated_clauses ^= {clause_index}
            parsed.negations.append(match[0])
        parsed.words.append(match[0])
        parsed.forms.append(form)
        parsed.clause_indices.append(clause_index)
        parsed.follows_separator.append(follows_punctuation or follows_coordinator)
        previous_end = match.end()
    parsed.is_negated.extend(index in negated_clauses for index in parsed.clause_indices)
    return parsed


@lru_cache(maxsize=200_000)
def _analyze_word(word: str) -> tuple[str, bool]:
    """Return the form of `word`, and whether it is a negation."""
    form = normalize_word(word)
    is_negation = form in _NEGATION_WORDS or bool(
        _TELUGU_NEGATION.search(form) and not _TELUGU_NEGATION_EXCEPTION.search(form)
    )
    if is_negation and form.isascii() and form.endswith(("nt", "not")):
        return "not", True
    if form in NUMBER_WORDS and form not in FUNCTION_WORDS:
        return str(NUMBER_WORDS[form]), is_negation
    return form, is_negation


@lru_cache(maxsize=200_000)
def get_antonym_id(form: str) -> int:
    """The ids of two antonyms differ only in the last bit. Other words have the id `NO_ANTONYM`."""
    stem_ids = (id_ for stem, id_ in _ANTONYM_STEM_IDS.items() if form.startswith(stem))
    return _ANTONYM_IDS.get(form, next(stem_ids, NO_ANTONYM))


def have_same_stem(first: str, second: str) -> bool:
    """True of "boils" and "boiling", but not of "chloride" and "chlorine"."""
    prefix_length, min_length = Prefix.similarity(first, second), min(len(first), len(second))
    if not first.isascii():
        return prefix_length >= max(2, min_length - 2)
    stem_lengths = range(max(3, prefix_length - 2), prefix_length + 1)
    return prefix_length == min_length or any(
        {first[length:], second[length:]} <= _ENGLISH_SUFFIXES for length in stem_lengths
    )


def has_case_suffix(form: str) -> bool:
    """Telugu marks the object of a verb with a case suffix, not by word order."""
    return form.endswith(_TELUGU_CASE_SUFFIXES)


def are_prefix_antonyms(first: str, second: str) -> bool:
    """True of "labelled" and "unlabelled", and of "exothermic" and "endothermic"."""
    shorter, longer = sorted((first, second), key=len)
    min_stem_length = 4 if shorter.isascii() else 3  # with 3, "invert" would negate "very"
    if len(shorter) >= min_stem_length and longer != "another":
        stem = shorter[: max(min_stem_length, len(shorter) - 2)]
        if not longer.startswith(stem) and longer[: max(0, longer.find(stem))] in _NEGATING_PREFIXES:
            return True
    return any(
        (pair_index, 1 - side, stem) in _find_antonym_prefixes(second)
        for pair_index, side, stem in _find_antonym_prefixes(first)
    )


@lru_cache(maxsize=50_000)
def _find_antonym_prefixes(form: str) -> tuple[tuple[int, int, str], ...]:
    """Return (pair index, side, the next four letters) for each antonym prefix of `form`."""
    return tuple(
        (pair_index, side, form[len(prefix) :][:4])
        for pair_index, prefixes in enumerate(_ANTONYM_PREFIX_PAIRS)
        for side, prefix in enumerate(prefixes)
        if form.startswith(prefix) and form != prefix
    )
