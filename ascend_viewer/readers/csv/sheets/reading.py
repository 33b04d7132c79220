"""Reading whole sheets, block by block on every core."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.blocks import RowTooLongError, blocks_of
from ascend_viewer.readers.csv.sheets.cells import Block, BlockParser
from ascend_viewer.readers.csv.sheets.sheet import Sheet

_THREADS = min(os.cpu_count() or 1, 8)


def read_cells(sheet: Sheet, progress: Progress) -> tuple[Frame, Counter[str]]:
    """The sheet's fields under their keys with `UNREADABLE`, and its faults by notice code."""
    try:
        return _all_rows(sheet, progress)
    except numbers.AmbiguousNumberError as error:
        message = _(
            "{file}: in the column {column}, the comma in {value} could be a decimal mark or a "
            "thousands separator. Save the file with decimal points and no thousands separators."
        )
        column, value = error.args
        raise ProfileError(message.format(file=sheet.file, column=column, value=value)) from error


def _all_rows(sheet: Sheet, progress: Progress) -> tuple[Frame, Counter[str]]:
    rows = GrowingFrame()
    faults: Counter[str] = Counter()
    for block in _parsed_blocks(sheet, progress):
        faults += block.faults
        rows.append(Frame(block.columns))
    return rows.finished(), faults


def _parsed_blocks(sheet: Sheet, progress: Progress) -> Iterator[Block]:
    parse = BlockParser(sheet)
    size_bytes, done_bytes = max(sheet.file.stat().st_size, 1), 0
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[Block]] = deque()
        try:
            for block in blocks_of(sheet):
                running.append(pool.submit(parse, block))
                done_bytes += len(block)
                if len(running) > 2 * _THREADS:
                    yield running.popleft().result()
                    progress(min(done_bytes / size_bytes, 1))
        except RowTooLongError:
            yield parse(memoryview(b""))._replace(faults=Counter(["row-too-long"]))
        yield from (future.result() for future in running)
