"""The profiler's own rows in a sheet, and notices of what an editor did to them."""

import codecs
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import NO_TEXT, Text, remembered
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.readers.conventions import EPOCH_TIMES_FROM_NS, SECOND_NS
from ascend_viewer.readers.csv.added_rows import added_rows
from ascend_viewer.readers.csv.sheets.cells import UNREADABLE
from ascend_viewer.readers.csv.sheets.layout import Kind
from ascend_viewer.readers.csv.sheets.numbers import matches
from ascend_viewer.readers.csv.sheets.reading import read_cells
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.reader import head_of

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_QUOTED_LENGTH = 60
_OFTEN_EMPTY = ("allocated_ns", "allocated")
"""Required columns that are empty for old blocks, and for components that only reserve."""


def read_rows(sheet: Sheet, progress: Progress = no_progress) -> tuple[Frame, list[Notice]]:
    """The sheet's fields under their keys, and what was wrong with the file."""
    rows, faults = read_cells(sheet, progress)
    is_added, faults["totals-left-out"] = added_rows(rows)
    rows = rows.take(~is_added)
    is_readable = rows[UNREADABLE] == 0
    faults["cells-unreadable"] = int(np.sum(~is_readable))
    notices = []
    for key, field in sheet.fields.items():
        if field.kind is Kind.TEXT:
            rows = rows.assign(**{key: _cleaned(rows[key])})
        elif field.kind is Kind.INSTANT and are_destroyed(rows[key]):
            faults["times-destroyed"] = len(rows)
            rows = rows.assign(**{key: np.full(len(rows), UNKNOWN)})
        elif field.required and key not in _OFTEN_EMPTY:
            count = np.sum(~known(rows[key]) & is_readable)
            if count > (faults["times-destroyed"] if field.kind is Kind.INSTANT else 0):
                notices.append(
                    Notice.of("cells-empty", file=sheet.file, count=count, column=field.title)
                )
    if text := _doubtful_text(rows, sheet):
        notices.append(Notice.of("encoding-guessed", file=sheet.file, text=text))
    if sheet.passed_over:
        others = ", ".join(sheet.passed_over)
        notices.append(
            Notice.of("worksheets-compete", file=sheet.file, name=sheet.worksheet, others=others)
        )
    counted = [Notice.of(code, file=sheet.file, count=n) for code, n in faults.items() if n]
    return rows.without(UNREADABLE), counted + notices


def are_destroyed(instants_ns: np.ndarray) -> bool:
    """Whether shortened timestamps were written out again in full, as 1695120000000000."""
    if np.any(instants_ns[:100][instants_ns[:100] > 0] % SECOND_NS):
        return False
    given_ns = instants_ns[instants_ns > EPOCH_TIMES_FROM_NS]
    return not np.any(given_ns % SECOND_NS) and len(np.unique(given_ns)) < len(given_ns)


def _doubtful_text(rows: Frame, sheet: Sheet) -> str | None:
    """Returns some text whose encoding may have been guessed wrongly, or None.

    The GBK bytes of 系统 are also the UTF-8 of ϵͳ. Only a Chinese word proves the choice.
    """
    for text in (cells for cells in rows.columns.values() if isinstance(cells, Text)):
        foreign = text.values.filter(pc.invert(pc.string_is_ascii(text.values)))
        if len(foreign) and not matches(foreign, r"\p{Han}{2}").any() and sheet.worksheet is None:
            is_stated = head_of(sheet.file).startswith(_BYTE_ORDER_MARKS)
            return None if is_stated else foreign[0].as_py()[:_QUOTED_LENGTH]
    return None


def _cleaned(text: Text) -> Text:
    labels = remembered(_cleaned_labels, text.values)
    if np.array_equal(labels.codes, np.arange(len(labels))):
        return Text(text.codes, labels.values)
    return Text.coded(text.codes, labels)


def _cleaned_labels(values: pa.Array) -> Text:
    labels = pc.utf8_trim(values, " \t\r\n\0\xa0")
    if not pc.all(pc.string_is_ascii(labels), min_count=0).as_py():
        # Older releases of Arrow take accents apart even when asked to compose them.
        labels = arrow.strings([normalize("NFC", label) for label in labels.to_pylist()])
    distinct = Text.from_arrow(labels)
    codes = np.where(distinct.isin("", "N/A", "n/a", "#N/A"), NO_TEXT, distinct.codes)
    return Text(codes, distinct.values)
