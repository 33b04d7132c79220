"""A reader for each kind of exported table."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.frame import Frame
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.exported import operators
from ascend_viewer.readers.exported.series import missing_slices, series_of
from ascend_viewer.readers.exported.sheets.layout import Layout
from ascend_viewer.readers.exported.sheets.reading import read_sheet
from ascend_viewer.readers.exported.sheets.sheet import Sheet, find_sheet
from ascend_viewer.readers.exported.table_format import (
    TableFormat,
    devices_at_a_glance,
    readings_by_device,
)
from ascend_viewer.readers.reader import Folder, Reader, head_of

FORMATS = (*operators.FORMATS,)
_LAYOUTS = tuple(table.layout for table in FORMATS)


def _sheets_in(folder: Folder) -> dict[Layout, dict[Path, Sheet]]:
    sheets: dict[Layout, dict[Path, Sheet]] = defaultdict(dict)
    for file in folder.files:
        # Discovery explains the files that no reader takes.
        with contextlib.suppress(ProfileError, OSError):
            if sheet := find_sheet(file, folder.head(file), _LAYOUTS):
                sheets[sheet.layout][file] = sheet
    return sheets


def _recognise(table: TableFormat, folder: Folder) -> Iterator[Source]:
    by_file = folder.shared(_sheets_in).get(table.layout, {})
    for files in series_of(by_file):
        sheets = [by_file[file] for file in files]
        devices = devices_at_a_glance(sheets)
        yield table.describe(
            Source(table.kind, files[0], tuple(files), table.offers, devices), sheets
        )


def _read(table: TableFormat, source: Source, progress: Progress) -> list[Reading]:
    parts, notices = [], []
    for index, file in enumerate(source.files):
        sheet = find_sheet(file, head_of(file), (table.layout,))
        if sheet is None:
            raise ProfileError(_("{file}: it changed after it was opened.").format(file=file))
        rows, faults = read_sheet(sheet, partial(_report, progress, index, len(source.files)))
        parts.append(rows)
        notices += faults
    assert sheet is not None
    if missing := missing_slices(source.files):
        numbers = ", ".join(map(str, missing[:20]))
        notices.append(Notice.of("table-slices-missing", file=source.path, numbers=numbers))
    readings = readings_by_device(Frame.concat(parts), sheet, table.convert, notices)
    if source.devices is not None and len(readings) > 1:
        for reading in readings:
            reading.notices.append(Notice.of("devices-mixed", file=source.path))
    return readings


def _report(progress: Progress, index: int, count: int, share: float) -> None:
    progress((index + share) / count)


READERS = tuple(
    Reader(table.kind, table.title, partial(_recognise, table), partial(_read, table))
    for table in FORMATS
)
