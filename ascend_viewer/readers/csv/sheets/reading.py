"""Reading whole sheets, block by block on every core."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.blocks import RowTooLongError, blocks_of
from ascend_viewer.readers.csv.sheets.cells import TOTALS_LABEL, Block, BlockParser
from ascend_viewer.readers.csv.sheets.growing import GrowingColumn
from ascend_viewer.readers.csv.sheets.layout import Kind
from ascend_viewer.readers.csv.sheets.sheet import Sheet

_THREADS = min(os.cpu_count() or 1, 8)
_SECOND_NS = 10**9
_EPOCH_TIMES_FROM_NS = 10**18


def read_sheet(sheet: Sheet, progress: Progress = no_progress) -> tuple[Frame, list[Notice]]:
    """The sheet's fields under their keys, and what was wrong with the file."""
    try:
        frame, faults = _all_rows(sheet, progress)
    except numbers.AmbiguousNumberError as error:
        message = _(
            "{file}: in the column {column}, {value} may have a decimal comma or one between "
            "thousands. Save the file with decimal points and no thousands separators."
        )
        column, value = error.args
        raise ProfileError(message.format(file=sheet.file, column=column, value=value)) from error
    frame = frame.take(~_is_filler(frame, sheet))
    for key, field in sheet.fields.items():
        if field.kind is Kind.TEXT:
            frame = frame.assign(**{key: _cleaned(frame[key])})
        elif field.kind is Kind.INSTANT and are_destroyed(frame[key]):
            faults["times-destroyed"] = len(frame)
            frame = frame.assign(**{key: np.full(len(frame), UNKNOWN)})
    return frame, [Notice.of(code, file=sheet.file, count=n) for code, n in faults.items()]


def are_destroyed(instants_ns: np.ndarray) -> bool:
    """Whether shortened timestamps were written out again in full, as 1695120000000000."""
    if np.any(instants_ns[:100][instants_ns[:100] > 0] % _SECOND_NS):
        return False
    given_ns = instants_ns[instants_ns > _EPOCH_TIMES_FROM_NS]
    return not np.any(given_ns % _SECOND_NS) and len(np.unique(given_ns)) < len(given_ns)


def _all_rows(sheet: Sheet, progress: Progress) -> tuple[Frame, Counter[str]]:
    row_bytes = max(len(sheet.opening) // (sheet.opening.count("\n") + 1), sheet.width)
    expected_rows = 3 * sheet.file.stat().st_size // (2 * row_bytes)
    columns = {key: GrowingColumn(expected_rows) for key in sheet.fields}
    faults: Counter[str] = Counter()
    for block in _parsed_blocks(sheet, progress):
        faults += block.faults
        for key, values in block.columns.items():
            columns[key].append(values)
    return Frame({key: columns.pop(key).finished() for key in sheet.fields}), faults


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


def _is_filler(frame: Frame, sheet: Sheet) -> np.ndarray:
    """Rows of bare separators, and of totals that someone added."""
    texts = [frame[key] for key, field in sheet.fields.items() if field.kind is Kind.TEXT]
    is_wordless = np.ones(len(frame), bool)
    is_total = np.zeros(len(frame), bool)
    for text in texts:
        is_label = numbers.matches(text.values, TOTALS_LABEL)
        says_nothing = is_label | numbers.matches(text.values, r"^\s*$")
        if not says_nothing.any():
            return np.zeros(len(frame), bool)
        is_wordless &= text.spread(says_nothing, True)
        is_total |= text.spread(is_label, False)
    is_blank = is_wordless.copy()
    for key, field in sheet.fields.items():
        if field.kind is Kind.INSTANT or not texts:
            is_blank &= ~known(frame[key])
    return is_blank | (is_wordless & is_total)


def _cleaned(text: Text) -> Text:
    labels = pc.utf8_trim(text.values, " \t\r\n\0\xa0")
    if not pc.all(pc.string_is_ascii(labels), min_count=0).as_py():
        labels = pc.utf8_normalize(labels, "NFC")
    distinct = Text.from_arrow(labels)
    codes = np.where(distinct.isin("", "N/A", "n/a", "#N/A"), NO_TEXT, distinct.codes)
    if np.array_equal(codes, np.arange(len(codes))):
        return Text(text.codes, distinct.values)
    return Text.coded(text.codes, Text(codes, distinct.values))
