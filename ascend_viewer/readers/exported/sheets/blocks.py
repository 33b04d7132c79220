"""A sheet's rows as blocks of UTF-8 that can be parsed apart from each other."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from ascend_viewer.readers.exported.sheets.sheet import Sheet
from ascend_viewer.readers.exported.sheets.workbook import pages_as_csv

BLOCK_BYTES = 2 * 2**20
_MAX_LINES_IN_CELL = 2000
_QUOTE = ord('"')


def blocks_of(sheet: Sheet) -> Iterator[bytes]:
    """Everything below the header. Only the last block may end inside a row."""
    with _open_as_utf8(sheet) as stream:
        start = stream.read(max(BLOCK_BYTES, 2**20))
        lines = start.splitlines(keepends=True)
        pending = start[sum(map(len, lines[: sheet.header_line + 1])) :]
        while more := stream.read(BLOCK_BYTES):
            end = _end_of_rows(more, _quotes_in(pending))
            yield b"".join((pending, memoryview(more)[:end]))
            pending = more[end:]
        yield pending


def _open_as_utf8(sheet: Sheet) -> BinaryIO:
    if sheet.page is not None:
        return io.BytesIO(next(islice(pages_as_csv(sheet.file), sheet.page, None)))
    stream = sheet.file.open("rb")
    if sheet.encoding == "utf_8":
        return stream
    return pa.transcoding_input_stream(pa.PythonFile(stream, "r"), sheet.encoding, "utf_8")


def _end_of_rows(data: bytes, quotes_before: int) -> int:
    """The last line end outside quotes or, after a stray quote, simply the last."""
    line_end = b"\n" if b"\n" in data else b"\r"
    last = end = data.rfind(line_end) + 1
    quotes = quotes_before + _quotes_in(memoryview(data)[:end])
    for _line in range(_MAX_LINES_IN_CELL):
        if end == 0:
            break
        if quotes % 2 == 0:
            return end
        start = data.rfind(line_end, 0, end - 1) + 1
        quotes -= data.count(_QUOTE, start, end)
        end = start
    return last or len(data)


def _quotes_in(data: bytes | memoryview) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == _QUOTE))
