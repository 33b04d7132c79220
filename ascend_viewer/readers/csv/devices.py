"""Which devices an exported table covers, and which rows are whose."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import DEVICE, DEVICE_LABEL
from ascend_viewer.readers.series import device_in_path

_DEVICE_CELL = re.compile(r"(?:NPU:|Ascend:)?(\d{1,4})(?:[.,]0*)?", re.IGNORECASE | re.ASCII)


def sniff_devices(sheets: Sequence[Sheet]) -> tuple[int | None, ...] | None:
    """Returns `Source.devices` from the first and last rows, or None if it takes a full read.

    Several devices follow each other or take turns, so the two ends of a file show them.
    """
    cells = {c for s in sheets for c in s.sample(DEVICE_LABEL.key) or s.sample(DEVICE.key)}
    devices = {_device_in(cell) for cell in cells} - {UNKNOWN}
    if not devices:
        return (device_in_path(sheets[0].file),)
    if len(devices) > 1 or any(sheet.last_rows is None for sheet in sheets):
        return None
    return tuple(devices)


def rows_by_device(rows: Frame, file: Path) -> dict[int | None, Frame]:
    """Splits rows by device. Rows that name no device go with the first."""
    column = rows[DEVICE.key] if DEVICE.key in rows else np.zeros(0, np.int64)
    if DEVICE_LABEL.key in rows:
        rows, column = _by_label(rows, column)
    rows = rows.select(*(key for key in rows if key not in (DEVICE.key, DEVICE_LABEL.key)))
    devices = _distinct(column)
    if len(devices) < 2:
        return {devices[0] if devices else device_in_path(file): rows}
    column = np.where(known(column), column, devices[0])
    return {device: rows.take(column == device) for device in devices}


def _by_label(rows: Frame, filed_under: np.ndarray) -> tuple[Frame, np.ndarray]:
    """Returns the rows to keep and their devices, by the `Device Type` column.

    With several devices, msprof repeats a whole memory table under each `Device_id`.
    """
    labels = rows[DEVICE_LABEL.key]
    devices = labels.spread(np.array(list(map(_device_in, labels.labels)), np.int64), UNKNOWN)
    keep = ~labels.contains("CPU")
    if len(_distinct(filed_under)) > 1:
        keep &= (devices == filed_under) | ~known(devices)
    return rows.take(keep), devices[keep]


def _distinct(column: np.ndarray) -> list[int]:
    is_uniform = not len(column) or (column == column[0]).all()
    return [int(d) for d in (column[:1] if is_uniform else np.unique(column)) if d >= 0]


def _device_in(cell: str) -> int:
    found = _DEVICE_CELL.fullmatch(cell)
    return int(found[1]) if found else UNKNOWN
