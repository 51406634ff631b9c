"""Parse the English text that formats 1 to 3 stored into Messages.

`format_3_messages/AREA.toml` maps a code to its exact text in those formats, or to a list of texts.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter

from inkgrade.messages import LANGUAGES, Message, Parameter, join_messages, translate_message

TEMPLATE_DIRECTORY = Path(__file__).with_name("format_3_messages")

# A value ends with its sentence, except that a quotation may contain anything. The groups are atomic and
# bounded, so that matching stays fast on any text that a student wrote.
_UNQUOTED_VALUE = r"(?>“[^“”]{0,300}”|[^.]|\.(?! )){1,600}?"
_QUOTED_VALUE = r"[^“”]{0,300}"
_ANY_VALUE = r".+?"
_SENTENCE = re.compile(r"(?>“[^“”]{0,300}”|[^.]|\.(?! ))*+\.?", re.DOTALL)
_MAX_WHOLE_MATCH_LENGTH = 2000


@dataclass(frozen=True)
class _Template:
    code: str
    literal_length: int
    sentence_pattern: re.Pattern[str]  # matches one or more whole sentences within a text
    whole_pattern: re.Pattern[str]  # matches an entire text, with any characters in its values


@lru_cache(maxsize=4096)
def parse_stored_text(text: str) -> str:
    """Return `text` as a Message. Each sentence that matches no template is kept as plain text."""
    parts, position = [], 0
    while position < len(text):
        part, end = _parse_next_sentence(text, position)
        parts.append(part)
        position = end + 1  # after the separating space
    if any(isinstance(part, Message) for part in parts):
        return join_messages(parts)
    # A value such as an error's text may itself contain full stops.
    for template in _load_templates() if len(text) <= _MAX_WHOLE_MATCH_LENGTH else ():
        if message := _build_message(template, template.whole_pattern.match(text)):
            return message
    return text


def _parse_next_sentence(text: str, position: int) -> tuple[str, int]:
    """Return the message or plain sentence that starts at `position`, and the index of its end."""
    for template in _load_templates():
        match = template.sentence_pattern.match(text, position)
        if match and (message := _build_message(template, match)):
            return message, match.end()
    sentence = _SENTENCE.match(text, position)
    end = sentence.end() if sentence else len(text)
    return text[position:end], end


def _build_message(template: _Template, match: re.Match[str] | None) -> Message | None:
    """Return None unless the matched values can be rendered in every language."""
    if match is None:
        return None
    texts = match.groupdict()
    counts = {name: _parse_number(value) if name == "count" else value for name, value in texts.items()}
    # A format such as {marks:g} needs a number. Elsewhere text is safer, because "007" must stay "007".
    for parameters in (counts, {name: _parse_number(value) for name, value in texts.items()}):
        try:
            message = Message(template.code, **parameters)
            for language in LANGUAGES:
                translate_message(message, language)
        except (KeyError, ValueError):
            continue
        return message
    return None


def _parse_number(text: str) -> Parameter:
    if re.fullmatch(r"0|[1-9][0-9]{0,14}", text):
        return int(text)
    return float(text) if re.fullmatch(r"(0|[1-9][0-9]*)\.[0-9]*[1-9]", text) else text


@cache
def _load_templates() -> list[_Template]:
    """Return the most specific templates first."""
    templates = []
    for path in sorted(TEMPLATE_DIRECTORY.glob("*.toml")):
        for name, texts in tomllib.loads(path.read_text("utf-8")).items():
            code = name if "." in name else f"{path.stem}.{name}"
            templates += [
                _compile_template(code, text) for text in ([texts] if isinstance(texts, str) else texts)
            ]
    return sorted(templates, key=lambda template: -template.literal_length)


def _compile_template(code: str, text: str) -> _Template:
    pieces = list(Formatter().parse(text))
    sentence_pattern = whole_pattern = ""
    for literal, name, *_ in pieces:
        sentence_pattern += re.escape(literal)
        whole_pattern += re.escape(literal)
        if name:
            value = _QUOTED_VALUE if literal.endswith("“") else _UNQUOTED_VALUE
            sentence_pattern += f"(?P<{name}>{value})"
            whole_pattern += f"(?P<{name}>{_ANY_VALUE})"
    ends_with_value = bool(pieces[-1][1])
    return _Template(
        code,
        sum(len(literal) for literal, *_ in pieces),
        re.compile(sentence_pattern + (r"\Z" if ends_with_value else r"(?= |\Z)"), re.DOTALL),
        re.compile(whole_pattern + r"\Z", re.DOTALL),
    )
