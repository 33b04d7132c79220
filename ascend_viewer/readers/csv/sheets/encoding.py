"""Guessing the encoding of a text file."""

import codecs
from contextlib import suppress

WIDE_ENCODINGS = ("utf_16", "utf_32")
_ENCODINGS = ("utf_8", "gb18030", "cp1252")
"""Tried in order, the strictest first. A few names are too little text to guess a language."""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files
        return "utf_8"
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf_32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    for encoding in _ENCODINGS:
        with suppress(UnicodeDecodeError):
            data.decode(encoding)
            return encoding
    return "utf_8"


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
