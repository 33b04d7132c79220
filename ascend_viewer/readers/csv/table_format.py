"""What every exported CSV has in common: a layout and the tables it becomes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.notice import Notice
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
    """Makes the model's tables from one device's rows, whose columns have the layout's keys."""
    describe: Callable[[Source, Sequence[Sheet]], Source] = field(
        default=lambda source, sheets: source
    )
    """Adds what else sniffing tells of this format."""
    lost_columns: Callable[[Sheet], list[Notice]] = field(default=lambda sheet: [])
    """Notices of the deleted columns that change a result."""
    has_distinct_rows: bool = False
    """Whether the profiler never writes a row twice in one file, so that repeats can be dropped."""


def duplicate_notices(rows: Frame, distinct: Frame, file: Path) -> list[Notice]:
    count = len(rows) - len(distinct)
    return [Notice.of("rows-duplicated", file=file, count=count)] if count else []


def with_ids(rows: Frame, *keys: str) -> Frame:
    return rows.assign(**{key: ids(rows[key]) for key in keys if key in rows})
