"""Memory tables: levels over time, and the blocks behind them."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import conform, in_time_order
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import DEVICE, DEVICE_LABEL, TableFormat

_SAMPLED = (DEVICE, DEVICE_LABEL, Column("time_ns", Kind.INSTANT, "Timestamp(us)", required=True))
_COMPONENT = Column("component", Kind.TEXT, "Component", required=True)
_RESERVED = Column("reserved", Kind.SIZE, "Total Reserved(MB)", required=True, unit="mb")
_ALLOCATOR_LEVELS = (
    *_SAMPLED,
    _COMPONENT,
    Column("allocated", Kind.SIZE, "Total Allocated(MB)", required=True, unit="mb"),
    _RESERVED,
    Column("active", Kind.SIZE, "Total Active", unit="mb"),
)
_DEVICE_LEVELS = (
    *_SAMPLED,
    Column("component", Kind.TEXT, "event", required=True),
    Column("reserved", Kind.SIZE, "memory(KB)", required=True, unit="kb"),
)
_BLOCKS = (
    DEVICE,
    DEVICE_LABEL,
    Column("name", Kind.TEXT, "Name", required=True),
    Column("bytes", Kind.SIZE, "Size(KB)", required=True, unit="kb"),
    Column("allocated_ns", Kind.INSTANT, "Allocation Time(us)", required=True),
    Column("released_ns", Kind.INSTANT, "Release Time"),
    Column("duration_ns", Kind.DURATION, "Duration"),
    Column("total_allocated", Kind.SIZE, "Allocation Total Allocated", unit="mb"),
    Column("total_reserved", Kind.SIZE, "Allocation Total Reserved", unit="mb"),
    Column("release_total_allocated", Kind.SIZE, "Release Total Allocated", unit="mb"),
    Column("release_total_reserved", Kind.SIZE, "Release Total Reserved", unit="mb"),
)


def _levels(rows: Frame, sheet: Sheet) -> Reading:
    measures = [key for key in ("allocated", "reserved", "active") if key in rows]
    return Reading({"samples": _samples(rows, measures)})


def _module_levels(rows: Frame, sheet: Sheet) -> Reading:
    """Makes curves of the modules that ever hold memory, named apart from the allocators."""
    modules = rows["component"]
    in_use = modules.isin(*modules[rows["reserved"] > 0].compact().labels)
    rows = rows.assign(component=modules.map(lambda name: f"{name} module")).take(in_use)
    return _levels(rows, sheet)


def _samples(rows: Frame, measures: Sequence[str]) -> Frame:
    """Turns each row into a sample for each measure, keeping them in time order."""
    rows = rows.select("time_ns", "component", *measures)
    rows = in_time_order("samples", rows.take(known(rows["time_ns"]) & rows["component"].known))
    sizes = np.stack([rows[measure] for measure in measures], axis=1)
    is_given = sizes != UNKNOWN
    first_codes = rows["component"].codes * np.int32(len(measures))
    codes = (first_codes[:, None] + np.arange(len(measures), dtype=np.int32))[is_given]
    names = [f"{name} {measure}" for name in rows["component"].labels for measure in measures]
    return Frame(
        time_ns=np.broadcast_to(rows["time_ns"][:, None], sizes.shape)[is_given],
        kind=Text.repeat("memory", len(codes)),
        series=Text(codes, Text.of(names).values),
        unit=Text.repeat("bytes", len(codes)),
        value=sizes[is_given].astype(np.float64),
    )


def _blocks(rows: Frame, sheet: Sheet) -> Reading:
    blocks = conform("allocations", rows.select(*(key for key in rows if key != "duration_ns")))
    if "released_ns" not in rows and "duration_ns" in rows:
        # msprof prints zeros for the release of a block that outlived the capture.
        is_released = (rows["duration_ns"] > 0) & known(rows["allocated_ns"])
        released = {
            "released_ns": rows["allocated_ns"] + rows["duration_ns"],
            "release_total_allocated": blocks["release_total_allocated"],
            "release_total_reserved": blocks["release_total_reserved"],
        }
        blocks = blocks.assign(
            component=Text.repeat("GE", len(rows)),
            **{key: np.where(is_released, values, UNKNOWN) for key, values in released.items()},
        )
    return Reading({"allocations": blocks})


_LEVELS_TITLE = N_("Memory levels")
_LEVELS_TABLES = ("samples",)

FORMATS = (
    TableFormat("memory_record", _LEVELS_TITLE, Layout(_ALLOCATOR_LEVELS), _LEVELS_TABLES, _levels),
    TableFormat(
        "memory_record",
        _LEVELS_TITLE,
        Layout([*_SAMPLED, _COMPONENT, _RESERVED]),
        _LEVELS_TABLES,
        _module_levels,
    ),
    TableFormat("memory_record", _LEVELS_TITLE, Layout(_DEVICE_LEVELS), _LEVELS_TABLES, _levels),
    TableFormat(
        "operator_memory",
        N_("Memory blocks"),
        Layout(_BLOCKS),
        ("allocations",),
        _blocks,
    ),
)
