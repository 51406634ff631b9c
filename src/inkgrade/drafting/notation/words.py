"""Words and sentence forms that give a line of a paper its role."""

import re

from inkgrade.marking.language.quantities import NUMBER_WORDS
from inkgrade.marking.language.tokens import normalize_word

# Unlike \b, these also hold next to Telugu vowel signs.
WORD_START = r"(?<![\w\u0c00-\u0c7f])"
WORD_END = r"(?![\w\u0c00-\u0c7f])"

ANSWER_WORD = (
    r"(?:(?:model|correct|expected|suggested|sample)\s+(?:answer|option)|answer|ans|solution|soln?"
    r"|(?:సరైన )?(?:జవాబు|సమాధానం|సమాధానము)|సాధన|(?:سم )?(?:ځواب|جواب)|حل)"
)
ANSWER_MARKER = re.compile(
    rf"(?i)^(?:•\s*)?(?:{ANSWER_WORD}\s*(?:[:.)]+\s*[-–:]?|[-–—=](?!\d)|$|(?=\t))|key\s*:"
    rf"|జ\s*[:.)]+-?|ans\s+)\s*"
)
INLINE_ANSWER_MARKER = re.compile(rf"(?i)(?<=[\s(\[])(?:{ANSWER_WORD}\s*(?::|[–-]\s)|ans\.|జ\s*:)")
POINTS_MARKER = re.compile(
    r"(?i)^(?:•\s*)?(?:(?:value|key|marking|main) points?|mark(?:ing|s)? (?:breakdown|scheme"
    r"|guide|distribution"
    r"|allocation|criteria)|rubric|ముఖ్యాంశాలు|మార్కుల విభజన|مهم ټکي|د نمرو و[ېی]ش)\s*(?::|$)\s*"
)
CORRECT_OPTION_MARK = re.compile(r"(?i)\s*(?:[*✓✔]|[(\[](?:correct|answer|సరైనది|سم)(?: answer)?[)\]])$")
OR_LINE = re.compile(r"(?i)^\W*(?:or|లేదా|[یي]ا)\W*$")
BULLET = re.compile(r"^(?:[•●▪◦➢✓\uf0a7\uf0b7\uf0d8\uf0fc]\s*|[-*–]\s+)")
SCHEME_TITLE = re.compile(
    r"(?i)mark(?:ing)?[\s_-]scheme|scheme[\s_-]of[\s_-]e?valuation|answers\b|answer[\s_-]key"
    r"|solutions\b|\bkey\b"
    r"|value points|principles of e?valuation|memorandum|జవాబులు|సమాధానాలు|మూల్యాంకన|(?:^|\s)కీ(?:\s|$)"
    r"|ځوابونه|جوابونه|ک[یي]ل[يی]"
)
CLOSING_LINE = re.compile(
    r"(?i)^\W*(?:(?:the )?end(?: of .{0,30})?|all the best|best of luck|good luck|p\.?t\.?o|turn over"
    r"|శుభం|بریالي اوسئ|په بریا|پای)\W*$|^[*`\s=-]+$"
)
GENERAL_NOTES_HEADING = re.compile(
    r"(?i)^\W*(?:(?:general|important) (?:grading|marking|instructions?|guide|notes?)|instructions?\b"
    r"|grading guide|notes? (?:to|for) (?:examiners?|markers?|teachers?)|సూచనలు|لارښوونې)"
)
RULE_SENTENCE = re.compile(
    r"(?i)\b(?:all (?:the )?questions|compulsory|question paper|this paper|calculators?"
    r"|answer (?:book|sheet)"
    r"|carr(?:y|ies)|your (?:name|roll|answers)|internal choice|(?:not )?(?:allowed|permitted))\b"
    r"|అన్ని ప్రశ్న|ప్రశ్నా?పత్ర|ప్రతి ప్రశ్న|ټولو پوښتنو|ټولې پوښتنې|هره پوښتنه"
)
CHOICE_INSTRUCTION = re.compile(
    r"(?i)multiple.choice|\bmcqs?\b|(?:choose|tick|select|circle|pick)\b.{0,12}\b(?:correct"
    r"|right|best|appropriate)"
    r"|సరైన (?:సమాధాన|జవాబు)|బహుళైచ్ఛిక|څلور ?ځوابه|(?:سم|صحیح) ځواب.{0,20}(?:وټاک|غوره|نښه|انتخاب)"
)
TRUE_FALSE_INSTRUCTION = re.compile(
    r"(?i)true\s*(?:or|/)\s*false|[ఒత]ప్పు.{0,6}[ఒత]ప్పు|తప్పొప్పు|(?:سم|صحیح).{0,6}(?:ناسم|غلط)"
)
MATCH_INSTRUCTION = re.compile(r"(?i)^match\b|జతపర[చు]|سره ونښلو|جوړه کړئ")
# Introduces several questions or sub-parts, and asks nothing itself.
LIST_INSTRUCTION = re.compile(
    r"(?i)^\W*(?:note\W+)?(?:(?:answer|attempt)\s+(?:any|all|the|each|these|in|briefly|both)\b"
    r"|fill (?:in|up)"
    r"|(?:very )?(?:short|long|essay)[ -](?:answer|type|question)|do as directed)"
    r"|ప్రశ్నకు (?:జవాబు|సమాధాన)"
    r"|ఖాళీలను|(?:సమాధానాలు|జవాబులు) ?(?:రాయ|వ్రాయ)|ప్రశ్నల(?:కు|లో).{0,50}(?:రాయ|వ్రాయ|ఇవ్వ"
    r"|ఇమ్ము)|تش ځایونه|پوښتن[وېی].{0,50}ځواب|تشر[یي]ح[يی] پوښتن"
)
PART_STEM = re.compile(
    r"(?i)(?<!of )\bthe following\b|short notes?|^define\b|^solve\b|కింది వాటి|క్రింది వాటి"
    r"|لاندې .{0,30}ئ"
)

_COMMAND = re.compile(
    r"(?i)^\W*(?:(?:briefly|now|hence)\s+)?(?:what|why|how|who|whom|whose|which|explain"
    r"|describe|define|state|write"
    r"|name (?!of)|list (?!of)|give|find|calculate|compute|solve|prove|show|draw|discuss"
    r"|compare|differentiate"
    r"|distinguish|mention|identify|analy[sz]e|evaluate|illustrate|derive|simplify|convert"
    r"|translate|outline"
    r"|justify|suggest|determine|classify|complete|expand|factori[sz]e|rewrite|summari[sz]e"
    r"|match|label|sketch)\b"
)
_QUESTION_FORM = re.compile(r"[?؟]|_{3}|\.{4}|…{2}|(?:ండి|ుము|ింపుము|ئ)\s*(?:[.:۔]|$)")
# The inflected forms of 1 to 8 that instructions use.
_INFLECTED_COUNTS = (
    "ఒక/ఒకదాని రెండింటి మూడింటి నాలుగింటి ఐదింటి ఆరింటి ఏడింటి ఎనిమిదింటి",
    "یوې دوو/دواړو درېو/درو/درېیو څلورو پنځو شپږو اوو اتو",
)
_COUNTS_BY_FORM = NUMBER_WORDS | {
    normalize_word(word): count
    for sequence in _INFLECTED_COUNTS
    for count, spellings in enumerate(sequence.split(), 1)
    for word in spellings.split("/")
}


def is_question_like(text: str) -> bool:
    """Whether `text` asks, commands or has a blank to fill."""
    return bool(_QUESTION_FORM.search(text)) or any(map(_COMMAND.match, re.split(r"(?<=[.:])\s+", text)))


def is_instruction(text: str) -> bool:
    """Whether `text` says how to answer the questions that follow it."""
    patterns = LIST_INSTRUCTION, CHOICE_INSTRUCTION, TRUE_FALSE_INSTRUCTION
    return any(pattern.search(text[:120]) for pattern in patterns)


def parse_count_word(word: str) -> int | None:
    """Parse "4", "four", or an inflected form such as "నాలుగింటికి" or "څلورو"."""
    if word.isdecimal():
        return int(word) if len(word) < 4 else None
    return _COUNTS_BY_FORM.get(normalize_word(re.sub("(?<=ి)(?:కి|ని)$", "", word)))
