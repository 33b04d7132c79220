"""Figures that the vendor added up: by operator type, CANN call, framework operator and step."""

import re
from dataclasses import replace

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import DEVICE, TableFormat

_COLLECTIVE = (
    r"(?i)^(hcom|hccl|send|receive)|all_?(reduce|gather|to_?all)|reduce_?scatter|broadcast$"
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
    Column("self_host_ns", Kind.DURATION, "Host Self Duration(us)"),
    Column("self_device_ns", Kind.DURATION, "Device Self Duration(us)"),
)
_BY_STEP = (
    DEVICE,
    Column("step", Kind.INTEGER, "Step"),
    Column("computing_ns", Kind.DURATION, "Computing", required=True),
    Column("communication_ns", Kind.DURATION, "Communication"),
    Column("not_overlapped_ns", Kind.DURATION, "Communication(Not Overlapped)", required=True),
    Column("free_ns", Kind.DURATION, "Free", required=True),
    Column("stage_ns", Kind.DURATION, "Stage"),
    Column("bubble_ns", Kind.DURATION, "Bubble"),
    Column("preparing_ns", Kind.DURATION, "Preparing"),
)


def _types_without_cores(rows: Frame, sheet: Sheet) -> Reading:
    """Converts statistics without cores: those of collectives, or others that lost the column."""
    is_named = re.search("communication|hccl", sheet.file.name, re.IGNORECASE)
    if is_named or 2 * rows["type"].matches(_COLLECTIVE).sum() >= len(rows):
        cores = Text.repeat(COMMUNICATION_CORE, len(rows))
        return Reading({"reported_operators": rows.assign(core=cores)})
    notice = Notice.of("core-column-missing", file=sheet.file, columns=_CORE.titles[0])
    return Reading({"reported_operators": rows}, notices=[notice])


def _reported(
    kind: str, title: str, layout: Layout, table: str, *, has_distinct_rows: bool = True
) -> TableFormat:
    def convert(rows: Frame, sheet: Sheet) -> Reading:
        return Reading({table: rows})

    return TableFormat(kind, title, layout, (table,), convert, has_distinct_rows=has_distinct_rows)


_WITH_CORES = _reported(
    "op_statistic", N_("Operator statistics"), Layout([*_BY_TYPE, _CORE]), "reported_operators"
)

FORMATS = (
    _WITH_CORES,
    replace(_WITH_CORES, layout=Layout(_BY_TYPE), convert=_types_without_cores),
    _reported("api_statistic", N_("API statistics"), Layout(_BY_CALL), "reported_calls"),
    _reported(
        "operator_details",
        N_("Framework operator list"),
        Layout(_BY_FRAMEWORK_OPERATOR),
        "reported_framework",
        has_distinct_rows=False,
    ),
    _reported(
        "step_trace_time", N_("Step times"), Layout(_BY_STEP, never=["Index"]), "reported_steps"
    ),
)
