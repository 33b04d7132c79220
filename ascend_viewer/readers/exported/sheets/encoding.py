"""Bytes as text."""

WIDE_ENCODINGS = ("utf_16", "utf_32")
_ENCODINGS = ["utf_8", *WIDE_ENCODINGS, "gb18030", "cp1252"]
"""What the profiler, Excel and Notepad write, the likeliest first.

A few names among thousands of numbers are too little text to rank encodings by their language.
"""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files, which need not wait for the import below
        return "utf_8"
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    possible = [encoding for match in matches for encoding in match.could_be_from_charset]
    return min(possible, key=_ENCODINGS.index, default="utf_8")


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
