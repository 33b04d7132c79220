"""Bring the translations in line with the source: `python resources/locale/update.py`.

Each .po file gains the source's new messages and loses those that are gone, and its .mo file is
compiled. Messages that still need a translation are listed, and make the exit status 1.
"""

import sys
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

LOCALE = Path(__file__).resolve().parent
SOURCE = LOCALE.parents[1] / "ascend_viewer"
# The marking functions, and which of their arguments are messages.
KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2), "plural": (1, 2)}


def source_messages() -> Catalog:
    template = Catalog()
    for _file, _line, message, _comments, _context in extract_from_dir(SOURCE, keywords=KEYWORDS):
        template.add(message)
    return template


def read_catalog(po_file: Path) -> Catalog:
    with po_file.open("rb") as file:
        return read_po(file, abort_invalid=True)


def translations(message: Message) -> tuple[str, ...]:
    """One for each plural form of the language."""
    string = message.string or ""
    return (string,) if isinstance(string, str) else tuple(string)


def untranslated(catalog: Catalog) -> list[str | tuple[str, ...]]:
    return [entry.id for entry in catalog if entry.fuzzy or not all(translations(entry))]


def update(po_file: Path, template: Catalog) -> Catalog:
    catalog = read_catalog(po_file)
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalog:
        # Babel takes the "% o" of "10% of" for a placeholder, but all are for `str.format`.
        message.flags.discard("python-format")
    with po_file.open("wb") as file:
        write_po(file, catalog, width=0, no_location=True, ignore_obsolete=True)
    with po_file.with_suffix(".mo").open("wb") as file:
        write_mo(file, catalog)
    return catalog


def main() -> int:
    template = source_messages()
    missing = [
        f"{po_file.relative_to(LOCALE)}: {message!r}"
        for po_file in sorted(LOCALE.rglob("*.po"))
        for message in untranslated(update(po_file, template))
    ]
    print("\n".join(missing) or "Everything is translated.")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
