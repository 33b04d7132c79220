"""Figures that the vendor added up: by operator type, CANN call, framework operator and step."""

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import (
    DEVICE,
    TableFormat,
    unchanged,
)

_SPREAD = (
    Column("count", Kind.INTEGER, "Count", required=True),
    Column("min_ns", Kind.DURATION, "Min Time", "Min"),
    Column("max_ns", Kind.DURATION, "Max Time", "Max"),
)
_BY_TYPE = (
    DEVICE,
    Column("type", Kind.TEXT, "OP Type", required=True),
    Column("model_name", Kind.TEXT, "Model Name"),
    Column("total_ns", Kind.DURATION, "Total Time(us)", required=True),
    *_SPREAD,
)
_CORE = Column("core", Kind.TEXT, "Core Type", "Accelerator Core", required=True)
_BY_CALL = (
    DEVICE,
    Column("level", Kind.TEXT, "Level"),
    Column("name", Kind.TEXT, "API Name", required=True),
    Column("total_ns", Kind.DURATION, "Time(us)", required=True),
    Column("variance_us2", Kind.REAL, "Variance"),
    *_SPREAD,
)
_BY_FRAMEWORK_OPERATOR = (
    Column("name", Kind.TEXT, "Name", required=True),
    Column("host_ns", Kind.DURATION, "Host Total Duration(us)", required=True),
    Column("device_ns", Kind.DURATION, "Device Total Duration(us)"),
)
_BY_STEP = (
    DEVICE,
    Column("step", Kind.INTEGER, "Step"),
    Column("computing_ns", Kind.DURATION, "Computing", required=True),
    Column("communication_ns", Kind.DURATION, "Communication"),
    Column("not_overlapped_ns", Kind.DURATION, "Communication(Not Overlapped)", required=True),
    Column("free_ns", Kind.DURATION, "Free", required=True),
)


def _collective_types(rows: Frame, sheet: Sheet) -> Reading:
    return Reading(
        {"reported_operators": rows.assign(core=Text.repeat(COMMUNICATION_CORE, len(rows)))}
    )


def _reported(kind: str, title: str, layout: Layout, table: str) -> TableFormat:
    return TableFormat(kind, title, layout, (table,), unchanged(table))


_TYPES_TITLE = N_("Operator statistics")
_TYPES_TABLES = ("reported_operators",)

FORMATS = (
    TableFormat(
        "op_statistic",
        _TYPES_TITLE,
        Layout([*_BY_TYPE, _CORE]),
        _TYPES_TABLES,
        unchanged("reported_operators"),
    ),
    TableFormat("op_statistic", _TYPES_TITLE, Layout(_BY_TYPE), _TYPES_TABLES, _collective_types),
    _reported("api_statistic", N_("API statistics"), Layout(_BY_CALL), "reported_calls"),
    _reported(
        "operator_details",
        N_("Framework operator list"),
        Layout(_BY_FRAMEWORK_OPERATOR),
        "reported_framework",
    ),
    _reported(
        "step_trace_time", N_("Step times"), Layout(_BY_STEP, never=["Index"]), "reported_steps"
    ),
)
