"""What every exported CSV has in common: a layout and the tables it becomes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.conventions import ids
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet

DEVICE = Column("device", Kind.INTEGER, "Device_id")
DEVICE_LABEL = Column("device_label", Kind.TEXT, "Device Type", "Device")


@dataclass(frozen=True, eq=False)
class TableFormat:
    kind: str
    title: str
    layout: Layout
    tables: tuple[str, ...]
    convert: Callable[[Frame, Sheet], Reading]
    """From one device's rows, under the layout's keys."""
    describe: Callable[[Source, Sequence[Sheet]], Source] = field(
        default=lambda source, sheets: source
    )
    """Adds what else a glance tells of this format."""


def unchanged(table: str) -> Callable[[Frame, Sheet], Reading]:
    """The conversion for a layout whose keys are already those of `table`."""
    return lambda rows, sheet: Reading({table: rows})


def with_ids(rows: Frame, *keys: str) -> Frame:
    return rows.assign(**{key: ids(rows[key]) for key in keys if key in rows})
