"""A sheet's rows as blocks that can be parsed apart from each other."""

import io
import re
from collections.abc import Iterator

from ascend_viewer.readers.csv.sheets.encoding import WIDE_ENCODINGS
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.sheets.workbook import worksheets
from ascend_viewer.readers.reader import HEAD_BYTES

BLOCK_BYTES = 4 * 2**20
MAX_ROW_BYTES = 16 * 2**20
_MAX_LINES_IN_CELL = 2000
_WIDE_ROW_CELLS = 16
"""A line of more cells is surely a row. One with fewer may be a part of a cell of shapes."""
_QUOTE = ord('"')


class RowTooLongError(ValueError):
    """A row passes `MAX_ROW_BYTES`, as the zeros of an interrupted download do."""


def blocks_of(sheet: Sheet) -> Iterator[memoryview]:
    """Yields everything below the header, in blocks. Only the last may end inside a row."""
    with _opened(sheet) as stream:
        lines = stream.read(4 * HEAD_BYTES).splitlines(keepends=True)
        pending = b"".join(lines[sheet.header_line + 1 :])
        block_bytes = min(BLOCK_BYTES, sheet.file.stat().st_size + HEAD_BYTES)
        while len(pending) <= MAX_ROW_BYTES:
            block = bytearray(len(pending) + block_bytes)
            block[: len(pending)] = pending
            size = len(pending) + stream.readinto(memoryview(block)[len(pending) :])
            if size < len(block):
                yield _without_blank_rows(memoryview(block)[:size], sheet)
                return
            if end := _end_of_rows(block, sheet):
                yield _without_blank_rows(memoryview(block)[:end], sheet)
            pending = bytes(block[end:])
    raise RowTooLongError


def _without_blank_rows(block: memoryview, sheet: Sheet) -> memoryview:
    """Removes all blank rows from a block that ends in one. A spreadsheet can leave a million."""
    blank = sheet.separator.encode() * (sheet.width - 1)
    if b"\n" + blank not in bytes(block[-4 * sheet.width :]):
        return block
    return memoryview(re.sub(rb"(?m)^%b\r?\n" % re.escape(blank), b"", block))


def _opened(sheet: Sheet) -> io.BufferedIOBase:
    if sheet.worksheet is not None:
        return io.BytesIO(next(worksheets(sheet.file, only=sheet.worksheet)).as_csv)
    if sheet.encoding in WIDE_ENCODINGS:
        return io.BytesIO(sheet.file.read_bytes().decode(sheet.encoding, "replace").encode())
    return sheet.file.open("rb")  # other encodings leave line ends and separators as they are


def _end_of_rows(block: bytearray, sheet: Sheet) -> int:
    """Returns the last line end outside quotes or, after a stray quote, the last. 0 if none."""
    line_end = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(line_end) + 1
    quotes = None if _QUOTE in block else 0
    for _line in range(_MAX_LINES_IN_CELL):
        start = block.rfind(line_end, 0, max(end - 1, 0)) + 1
        line = block[start:end]
        is_whole_row = line.count(sheet.separator.encode()) >= sheet.width - 1
        if is_whole_row and sheet.width > _WIDE_ROW_CELLS and not line.count(_QUOTE) % 2:
            return end  # which spares counting the block's quotes
        quotes = block.count(_QUOTE, 0, end) if quotes is None else quotes
        if end and not quotes % 2:
            return end
        quotes -= line.count(_QUOTE)
        end = start
    return last
