"""Reading whole sheets, block by block on every core."""

import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.frame import UNKNOWN, Frame, Values, known
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.text import NO_TEXT, Text
from ascend_viewer.readers.exported.sheets import numbers
from ascend_viewer.readers.exported.sheets.blocks import blocks_of
from ascend_viewer.readers.exported.sheets.cells import TOTALS_LABEL, Block, BlockParser
from ascend_viewer.readers.exported.sheets.layout import Kind
from ascend_viewer.readers.exported.sheets.sheet import Sheet

_THREADS = min(os.cpu_count() or 1, 8)
_SECOND_NS = 10**9
_EPOCH_TIMES_FROM_NS = 10**18


def read_sheet(sheet: Sheet, progress: Progress = no_progress) -> tuple[Frame, list[Notice]]:
    """The sheet's fields under their keys, and what was wrong with the file."""
    try:
        blocks = list(_parsed_blocks(sheet, progress))
    except numbers.AmbiguousNumberError as error:
        message = _(
            "{file}: in the column {column}, {value} may have a decimal comma or one between "
            "thousands. Save the file with decimal points and no thousands separators."
        )
        column, value = error.args
        raise ProfileError(message.format(file=sheet.file, column=column, value=value)) from error
    faults = sum((block.faults for block in blocks), Counter[str]())
    # Popping frees each column's pieces before the next is joined.
    frame = Frame({key: _joined([b.columns.pop(key) for b in blocks]) for key in sheet.fields})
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


def _parsed_blocks(sheet: Sheet, progress: Progress) -> Iterator[Block]:
    parse = BlockParser(sheet)
    size_bytes, done_bytes = max(sheet.file.stat().st_size, 1), 0
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[Block]] = deque()
        for block in blocks_of(sheet):
            running.append(pool.submit(parse, block))
            done_bytes += len(block)
            if len(running) > 2 * _THREADS:
                yield running.popleft().result()
                progress(min(done_bytes / size_bytes, 1))
        yield from (future.result() for future in running)


def _joined(parts: Sequence[Any]) -> Values:
    return Text.concat(parts) if isinstance(parts[0], Text) else np.concatenate(parts)


def _is_filler(frame: Frame, sheet: Sheet) -> np.ndarray:
    """Rows of bare separators, and of totals that someone added."""
    fields = sheet.fields.values()
    is_named = any(field.kind is Kind.TEXT for field in fields)
    is_filler = np.ones(len(frame), bool)
    for field in fields:
        values = frame[field.key]
        if field.kind is Kind.TEXT:
            is_filler &= values.spread(numbers.matches(values.values, rf"^\s*$|{TOTALS_LABEL}"), 1)
        elif not is_named or field.kind is Kind.INSTANT:
            is_filler &= ~known(values)
        if not is_filler.any():
            break
    return is_filler


def _cleaned(text: Text) -> Text:
    labels = pc.utf8_trim(text.values, " \t\r\n\0\xa0")
    if not pc.all(pc.string_is_ascii(labels), min_count=0).as_py():
        labels = pc.utf8_normalize(labels, "NFC")
    distinct = Text.from_arrow(labels)
    codes = np.where(distinct.isin("", "N/A", "n/a", "#N/A"), NO_TEXT, distinct.codes)
    return Text.coded(text.codes, Text(codes, distinct.values))
