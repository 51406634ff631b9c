import ast
import copy
import json
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import inkgrade
from inkgrade import messages
from inkgrade.errors import InkgradeError
from inkgrade.messages import (
    CATALOG_DIRECTORY,
    LANGUAGES,
    Message,
    deserialize_message,
    join_messages,
    load_catalog,
    serialize_message,
    translate_message,
)

LETTERS = {"te": "[\u0c00-\u0c7f]", "ps": "[\u0600-\u06ff]"}


@pytest.fixture
def sample_catalog(monkeypatch):
    catalog = {
        "pages": {
            "en": {"one": "1 page of {name}.", "other": "{count} pages of {name}."},
            "te": "{name}: {count}",
        },
        "failed": {"en": "Failed: {cause}", "te": "విఫలం: {cause}"},
    }
    monkeypatch.setattr(messages, "load_catalog", lambda area: catalog)


def list_entries():
    for file in sorted(CATALOG_DIRECTORY.glob("*.toml")):
        yield from ((f"{file.stem}.{name}", entry) for name, entry in load_catalog(file.stem).items())


def list_templates(template):
    return list(template.values()) if isinstance(template, dict) else [template]


def find_placeholders(template):
    names = {name for text in list_templates(template) for _, name, _, _ in Formatter().parse(text) if name}
    return names | ({"count"} if isinstance(template, dict) else set())


def test_a_message_keeps_its_translation_through_storage_and_copies(sample_catalog):
    cause = Message("sample.pages", count=2, name=["{asha}", 7])
    message = join_messages([Message("sample.failed", cause=cause), "", "user text"])
    assert message == "Failed: 2 pages of {asha}, 7. user text"
    copies = [
        deserialize_message(json.loads(json.dumps(serialize_message(message)))),
        pickle.loads(pickle.dumps(InkgradeError(message))).message,
        copy.deepcopy(message),
    ]
    assert [translate_message(one, "te") for one in copies] == ["విఫలం: {asha}, 7: 2 user text"] * 3


def test_a_count_of_one_selects_the_singular(sample_catalog):
    assert Message("sample.pages", count=1, name="asha") == "1 page of asha."


def test_every_entry_has_every_language_with_the_same_parameters():
    faults = []
    for code, entry in list_entries():
        for language in LANGUAGES[1:]:
            template = entry.get(language, "")
            has_words = re.search("[a-z]{4} [a-z]{4}", "".join(list_templates(entry["en"])))
            is_translated = re.search(LETTERS[language], "".join(list_templates(template)))
            same_parameters = find_placeholders(template) - {"count"} == find_placeholders(entry["en"]) - {
                "count"
            }
            if not template or not same_parameters or (has_words and not is_translated):
                faults.append((code, language))
    assert faults == []


def test_every_call_passes_the_parameters_of_its_code():
    entries, faults = dict(list_entries()), []
    for file in Path(inkgrade.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text("utf-8"))):
            is_message = isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Message"
            if is_message and isinstance(call.args[0], ast.Constant):
                code, passed = call.args[0].value, {keyword.arg for keyword in call.keywords}
                if code not in entries or (
                    None not in passed and find_placeholders(entries[code]["en"]) != passed
                ):
                    faults.append(f"{file.name}:{call.lineno} {code}")
    assert faults == []


def test_pashto_has_one_word_for_page():
    """The other common word is reserved for a worksheet."""
    entries = [
        entry for path in CATALOG_DIRECTORY.glob("*.toml") for entry in load_catalog(path.stem).values()
    ]
    english_texts = [str(entry["en"]) for entry in entries if re.search(r"(?<!\w)پاڼ", str(entry["ps"]))]
    assert [text for text in english_texts if "page" in text.lower() and "sheet" not in text] == []
