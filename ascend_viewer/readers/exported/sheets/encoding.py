"""Bytes as text."""

WIDE_ENCODINGS = ("utf_16", "utf_32")
_LIKELY_ENCODINGS = ["utf_8", *WIDE_ENCODINGS, "gb18030", "cp1252"]
"""What the profiler, Excel and Notepad write. Among all encodings, a few names are too little."""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files, which need not wait for the import below
        return "utf_8"
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_LIKELY_ENCODINGS, threshold=1)
    encodings = [encoding for match in matches for encoding in match.could_be_from_charset]
    # UTF-8 is hardly ever valid by chance, however odd the text.
    return "utf_8" if "utf_8" in encodings or not encodings else encodings[0]


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
