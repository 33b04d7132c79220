"""Bytes as text."""

_LIKELY_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
"""What the profiler, Excel and Notepad write. Among all encodings, a few names are too little."""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files, which need not wait for the import below
        return "utf_8"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_LIKELY_ENCODINGS, threshold=1).best()
    return best.encoding if best else "utf_8"


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
