"""Bytes as text."""

WIDE_ENCODINGS = ("utf_16", "utf_32")
_ENCODINGS = ["utf_8", *WIDE_ENCODINGS, "gb18030", "cp1252"]
"""Strictest first. A few names are too little text for the library's ranking by language."""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files, which need not wait for the import below
        return "utf_8"
    from charset_normalizer import from_bytes

    possible = (match.encoding for match in from_bytes(data, cp_isolation=_ENCODINGS, threshold=1))
    return min(possible, key=_ENCODINGS.index, default="utf_8")


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
