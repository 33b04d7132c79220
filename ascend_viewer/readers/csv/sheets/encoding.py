"""Bytes as text."""

WIDE_ENCODINGS = ("utf_16", "utf_32")
_ENCODINGS = ["utf_8", *WIDE_ENCODINGS, "gb18030"]
_WESTERN = "cp1252"
"""Not a candidate: nearly any bytes are valid in it, so it would win over a few Chinese names."""


def encoding_of(data: bytes) -> str:
    if data.isascii():  # the profiler's own files, which need not wait for the import below
        return "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    return match.encoding if match else _WESTERN


def text_of(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")
