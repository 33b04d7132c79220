"""What every exported CSV has in common: a layout, the tables it becomes, and its devices."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ascend_viewer.model.frame import UNKNOWN, Frame
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.model.text import Text
from ascend_viewer.readers.exported.series import device_in_path
from ascend_viewer.readers.exported.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.exported.sheets.sheet import Sheet

EXPORT_QUALITY = 80
DEVICE = Column("device", Kind.INTEGER, "Device_id")
_NO_ID = 2**32 - 1


@dataclass(frozen=True, eq=False)
class TableFormat:
    kind: str
    title: str
    layout: Layout
    offers: dict[str, int]
    convert: Callable[[Frame, Sheet], Reading]
    """From one device's rows, under the layout's keys."""
    describe: Callable[[Source, Sequence[Sheet]], Source] = field(
        default=lambda source, sheets: source
    )
    """Adds what else a glance tells of this format."""


def devices_at_a_glance(sheets: Sequence[Sheet]) -> tuple[int | None, ...] | None:
    """Devices follow each other or take turns, so with several the two ends of a file show it."""
    cells = {cell for sheet in sheets for cell in sheet.sample("device")}
    devices = {int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d+)([.,]0*)?", cell))}
    if not devices:
        return (device_in_path(sheets[0].file),)
    if len(devices) > 1 or any(sheet.last_rows is None for sheet in sheets):
        return None
    return tuple(devices)


def readings_by_device(
    rows: Frame, sheet: Sheet, convert: Callable[[Frame, Sheet], Reading], notices: list[Notice]
) -> list[Reading]:
    """Rows that name no device go with the first."""
    column = rows["device"] if "device" in rows else np.zeros(0, np.int64)
    rows = Frame({key: rows[key] for key in rows if key != "device"})
    is_uniform = not len(column) or (column == column[0]).all()
    devices = [int(d) for d in (column[:1] if is_uniform else np.unique(column)) if d != UNKNOWN]
    parts: dict[int | None, Frame]
    if len(devices) > 1:
        column = np.where(column == UNKNOWN, devices[0], column)
        parts = {device: rows.take(column == device) for device in devices}
    else:
        parts = {devices[0] if devices else device_in_path(sheet.file): rows}
    readings = []
    for device, part in parts.items():
        reading = convert(part, sheet)
        facts = Facts(device=device).filled_from(reading.facts)
        readings.append(replace(reading, facts=facts, notices=notices + reading.notices))
    return readings


def with_ids(rows: Frame, *keys: str) -> Frame:
    """The profiler writes -1 or 2**32 - 1 for an id that does not apply."""
    ids = {key: rows[key] for key in keys if key in rows}
    return rows.assign(
        **{key: np.where((v < 0) | (v >= _NO_ID), UNKNOWN, v) for key, v in ids.items()}
    )


def core_names(cores: Text) -> Text:
    """`AI CORE` and `AI Core` of the oldest exports are today's `AI_CORE`."""
    return cores.map(lambda core: core.upper().replace(" ", "_"))


def sum_known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where((first == UNKNOWN) | (second == UNKNOWN), UNKNOWN, first + second)
