"""Translation of everything that users read, through gettext."""

import gettext
import os
import re
import sys
from collections.abc import Sequence
from importlib import resources

DOMAIN = "ascend_viewer"
LANGUAGES = {"en": "English", "zh_CN": "简体中文"}

_language = "en"
_catalog = gettext.NullTranslations()


def set_language(code: str) -> None:
    """Switch to one of `LANGUAGES`."""
    global _language, _catalog
    folder = resources.files("ascend_viewer.resources") / "locale"
    _catalog = gettext.translation(DOMAIN, str(folder), [code], fallback=True)
    _language = code


def language_for(locale_name: str) -> str:
    """The one of `LANGUAGES` that suits a locale such as `zh_CN.UTF-8` or `zh-Hans`."""
    return "zh_CN" if locale_name.lower().startswith("zh") else "en"


def system_language() -> str:
    """The language that the environment asks of command-line programs."""
    names = map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return language_for(next(filter(None, names), None) or _windows_language())


def _windows_language() -> str:
    """Windows sets none of the usual variables."""
    if sys.platform != "win32":
        return ""
    import ctypes
    import locale

    return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")


def language() -> str:
    return _language


def _(message: str) -> str:
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog.ngettext(singular, plural, count)


def paragraph(*sentences: str) -> str:
    """Translated sentences in a row. Chinese puts no space between them."""
    return ("" if _language == "zh_CN" else " ").join(filter(None, sentences))


def fill(template: str, **fields: object) -> str:
    """Formats a translated template. Chinese sets a Latin word off with a space before it."""

    def spaced(place: re.Match[str]) -> str:
        first = str(fields[place[1]])[:1]
        return f" {place[0]}" if first.isascii() and first.isalnum() else place[0]

    return re.sub(r"(?<=[\u4e00-\u9fff])\{(\w+)\}", spaced, template).format(**fields)


def listed(names: Sequence[str], most: int) -> str:
    """Joins names with commas, with an ellipsis in place of any after the first `most`."""
    return ", ".join([*names[:most], "…"] if len(names) > most else names)


def N_(message: str) -> str:
    """Mark a string for extraction; `_` translates it when it is shown."""
    return message
