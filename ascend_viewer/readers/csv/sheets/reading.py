"""Reading whole sheets, block by block on every core."""

from collections import Counter
from collections.abc import Iterator

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.i18n import _
from ascend_viewer.jobs.parts import in_threads
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.blocks import RowTooLongError, blocks_of
from ascend_viewer.readers.csv.sheets.cells import BlockParser
from ascend_viewer.readers.csv.sheets.sheet import Sheet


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
    for block in in_threads(BlockParser(sheet), _blocks(sheet, faults, progress)):
        faults.update(+block.faults)
        rows.append(Frame(block.columns))
    return rows.finished(), faults


def _blocks(sheet: Sheet, faults: Counter[str], progress: Progress) -> Iterator[memoryview]:
    size_bytes, done_bytes = max(sheet.file.stat().st_size, 1), 0
    try:
        for block in blocks_of(sheet):
            yield block
            done_bytes += len(block)
            progress(min(done_bytes / size_bytes, 1))
    except RowTooLongError:
        faults["row-too-long"] += 1
        yield memoryview(b"")
