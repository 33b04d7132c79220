"""File names: making them printable, sorting them, and the suffix of an extract."""

import re
from pathlib import Path

EXTRACT_SUFFIX = ".ascend-extract"

_WORD = re.compile(r"[^/\s]+")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


def readable(text: str) -> str:
    """Returns a name, path or message as valid Unicode. Such a path may no longer open the file.

    Names that are not UTF-8 come from Chinese Windows, so they are read as GB18030.
    """
    return text if text.isascii() else _WORD.sub(lambda word: _decoded(word[0]), text)


def _decoded(word: str) -> str:
    if _ESCAPED_BYTE.search(word):
        return word.encode("utf-8", "surrogateescape").decode("gb18030", "replace")
    return word.encode("utf-8", "replace").decode()


def natural_order(path: Path) -> list[str]:
    """A sort key that puts `rank_2` before `rank_10`."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
