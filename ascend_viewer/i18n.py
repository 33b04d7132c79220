"""Translation of everything that users read, through gettext."""

import gettext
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


def language() -> str:
    return _language


def _(message: str) -> str:
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a string for extraction; `_` translates it when it is shown."""
    return message
