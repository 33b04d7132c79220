"""What every exported CSV has in common: a layout and the tables it becomes."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet

EXPORT_QUALITY = 80
DEVICE = Column("device", Kind.INTEGER, "Device_id")
DEVICE_LABEL = Column("device_label", Kind.TEXT, "Device Type", "Device")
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


def unchanged(table: str) -> Callable[[Frame, Sheet], Reading]:
    """The conversion for a layout whose keys are already those of `table`."""
    return lambda rows, sheet: Reading({table: rows})


def with_ids(rows: Frame, *keys: str) -> Frame:
    """The profiler writes -1 or 2**32 - 1 for an id that does not apply."""
    ids = {key: rows[key] for key in keys if key in rows}
    return rows.assign(
        **{key: np.where((v < 0) | (v >= _NO_ID), UNKNOWN, v) for key, v in ids.items()}
    )


def core_names(cores: Text) -> Text:
    """`AI CORE` and `AI Core` of the oldest exports are today's `AI_CORE`."""
    return cores.map(lambda core: unicodedata.normalize("NFKC", core).upper().replace(" ", "_"))
