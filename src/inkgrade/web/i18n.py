"""The interface language of a request.

Template text is translated by gettext, from `translations/`. A `Message` carries its own translations.
"""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Any

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from flask import g, request

from inkgrade.messages import Message, translate_message

LANGUAGE_NAMES = {"en": "English", "te": "తెలుగు", "ps": "پښتو"}
TRANSLATIONS_DIRECTORY = Path(__file__).with_name("translations")
_RIGHT_TO_LEFT_LANGUAGES = {"ps"}


def get_language() -> str:
    """Return the first supported language of the `language` cookie and Accept-Language, or else "en"."""
    if "language" not in g:
        tags = request.cookies.get("language", ""), *request.accept_languages.values()
        g.language = next((code for tag in tags if (code := tag.partition("-")[0]) in LANGUAGE_NAMES), "en")
    return str(g.language)


def get_text_direction() -> str:
    return "rtl" if get_language() in _RIGHT_TO_LEFT_LANGUAGES else "ltr"


def gettext(message: str) -> str:
    return _load_translations(get_language()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _load_translations(get_language()).ngettext(singular, plural, count)


def translate_text(text: str) -> str:
    """Render a Message in the request's language. A plain string is returned unchanged."""
    return translate_message(text, get_language())


def install_translations(environment: Any) -> None:
    """Make the Jinja `environment` render template text and every Message in the request's language."""
    environment.finalize = lambda value: translate_text(value) if isinstance(value, Message) else value
    environment.add_extension("jinja2.ext.i18n")
    environment.install_gettext_callables(gettext, ngettext, newstyle=True)
    environment.globals.update(get_language=get_language, get_text_direction=get_text_direction)


def read_po_catalog(language: str) -> Catalog:
    with (TRANSLATIONS_DIRECTORY / language / "LC_MESSAGES" / "messages.po").open("rb") as file:
        return read_po(file)


@cache
def _load_translations(language: str) -> NullTranslations:
    """Compile the catalog in memory on first use, so that the package needs no build step."""
    if language == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    write_mo(compiled, read_po_catalog(language))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))
