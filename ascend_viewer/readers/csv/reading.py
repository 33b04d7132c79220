"""A reader for each kind of exported table.

Formats of one kind fill the same table of the model, so their files make one source.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.model.strays import are_far_apart
from ascend_viewer.readers.csv import device_tables, memory, operators, own_tables, statistics
from ascend_viewer.readers.csv.devices import rows_by_device, sniff_devices
from ascend_viewer.readers.csv.rows import read_rows
from ascend_viewer.readers.csv.sheets.layout import Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet, find_sheet
from ascend_viewer.readers.csv.table_format import duplicate_notices
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, Reader, columns_if_large, head_of
from ascend_viewer.readers.series import missing_slice_notices, series_of

FORMATS = {
    table.layout: table
    for module in (operators, statistics, device_tables, memory)
    for table in module.FORMATS
}
_LAYOUTS = tuple(FORMATS)
FORMATS[own_tables.OPERATORS.layout] = own_tables.OPERATORS
_OWN = "own"
_ALWAYS_READ = {"device", "wait_ns"}  # the wait tells the unit of old start times
_IMPLIED_BY = {"times-destroyed": "starts-unknown", "durations-unknown": "cells-empty"}
"""The first notice of each pair makes the second needless."""


def own_tables_in(folder: Folder) -> Iterator[Source]:
    """The tables that this program wrote and could read back. The readers pass them over."""
    for sheets in folder.shared(_sheets_in).get(_OWN, {}).values():
        yield from (_source_of([sheet]) for sheet in sheets.values())


def _sheet_in(file: Path, head: bytes) -> Sheet | None:
    sheet = find_sheet(file, head, _LAYOUTS)
    if sheet and own_tables.is_own(sheet):
        operators = find_sheet(file, head, (own_tables.OPERATORS.layout,))
        # Other tables of named spans, such as the critical path, are no operator lists.
        return operators if "operators" in FORMATS[sheet.layout].tables else operators or sheet
    return sheet


def _sheets_in(folder: Folder) -> dict[str, dict[Layout, dict[Path, Sheet]]]:
    """Returns the folder's sheets by kind, layout and file."""
    sheets: dict[str, dict[Layout, dict[Path, Sheet]]] = {}
    for file in folder.files:
        # Discovery explains the files that no reader takes.
        with contextlib.suppress(ProfileError, OSError):
            if sheet := _sheet_in(file, folder.head(file)):
                kind = _OWN if own_tables.is_own(sheet) else FORMATS[sheet.layout].kind
                sheets.setdefault(kind, {}).setdefault(sheet.layout, {})[file] = sheet
    return sheets


def _recognise(kind: str, folder: Folder) -> Iterator[Source]:
    by_layout = folder.shared(_sheets_in).get(kind, {})
    series = [
        [[by_layout[layout][file] for file in files] for files in series_of(by_layout[layout])]
        for layout in sorted(by_layout, key=_LAYOUTS.index)
    ]
    for together in zip_longest(*series, fillvalue=[]):
        yield _source_of([sheet for parts in together for sheet in parts])


def _source_of(sheets: list[Sheet]) -> Source:
    table = FORMATS[sheets[0].layout]
    files = tuple(sheet.file for sheet in sheets)
    provides = ranked(table.kind, table.tables)
    return table.describe(
        Source(table.kind, files[0], files, provides, sniff_devices(sheets)), sheets
    )


def _widen(source: Source, wanted: Wanted) -> Wanted:
    columns = columns_if_large(source, wanted) if "operators" in source.provides else None
    return Wanted(frozenset(source.provides), columns)


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    parts: dict[Layout, list[tuple[Sheet, Frame]]] = defaultdict(list)
    notices = []
    for index, file in enumerate(source.files):
        sheet = _sheet_in(file, head_of(file))
        if sheet is None:
            raise ProfileError(_("it changed after the profile was opened"))
        table = FORMATS[sheet.layout]
        notices += table.lost_columns(sheet)
        if wanted.operator_columns is not None:
            keys = wanted.operator_columns | _ALWAYS_READ
            sheet = replace(sheet, fields={k: f for k, f in sheet.fields.items() if k in keys})
        rows, faults = read_rows(sheet, partial(_report, progress, index, len(source.files)))
        if table.has_distinct_rows:
            distinct = rows.take(np.sort(group_rows(*rows.columns.values()).first_rows))
            faults += duplicate_notices(rows, distinct, file)
            rows = distinct
        parts[sheet.layout].append((sheet, rows))
        notices += faults
    notices += missing_slice_notices(source.files)
    by_device = defaultdict(list)
    first_ns = None
    for layout in list(parts):
        sheet, rows = _stacked(parts.pop(layout))
        # Curves of another capture could outnumber the right ones, which would then seem stray.
        if "time_ns" in rows and len(times_ns := rows["time_ns"][known(rows["time_ns"])]):
            first_ns = times_ns if first_ns is None else first_ns
            if are_far_apart(first_ns, times_ns):
                other = source.path.name
                notices.append(Notice.of("curves-of-another-run", file=sheet.file, other=other))
                continue
        for device, its_rows in rows_by_device(rows, sheet.file).items():
            by_device[device].append(FORMATS[layout].convert(its_rows, sheet))
    if source.devices and None not in source.devices and {*by_device} - {*source.devices, None}:
        notices.append(Notice.of("devices-mixed", file=source.path))
    if len(by_device) > 1 and None in by_device:
        shared = by_device.pop(None)
        for readings in by_device.values():
            readings += shared
    return [_merged(readings, device, notices) for device, readings in by_device.items()]


def _stacked(parts: Sequence[tuple[Sheet, Frame]]) -> tuple[Sheet, Frame]:
    return parts[0][0], Frame.concat([rows for _sheet, rows in parts])


def _merged(readings: list[Reading], device: int | None, notices: list[Notice]) -> Reading:
    tables = {name: Frame.concat([r.tables[name] for r in readings]) for name in readings[0].tables}
    facts = Facts(device=device).filled_from(readings[0].facts)
    notices = notices + [notice for reading in readings for notice in reading.notices]
    codes = {notice.code for notice in notices}
    implied = {_IMPLIED_BY[code] for code in codes & _IMPLIED_BY.keys()}
    return Reading(tables, facts, [notice for notice in notices if notice.code not in implied])


def _report(progress: Progress, index: int, count: int, share: float) -> None:
    progress((index + share) / count)


READERS = tuple(
    Reader(kind, title, partial(_recognise, kind), _read, _widen)
    for kind, title in {table.kind: table.title for table in FORMATS.values()}.items()
)
