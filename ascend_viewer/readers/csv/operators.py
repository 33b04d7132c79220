"""The operator list: msprof's `op_summary` and the frameworks' `kernel_details.csv`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns.frame import UNKNOWN, Frame, known, unknown_like
from ascend_viewer.columns.sorting import group_rows
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import TENSOR_COLUMNS, conform, counter_names, in_time_order
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.readers.csv.counters import counter_header, in_vendor_order
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout, parse_title
from ascend_viewer.readers.csv.sheets.numbers import SHORTENED
from ascend_viewer.readers.csv.sheets.reading import are_destroyed
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import DEVICE, TableFormat, core_names, with_ids

COMMUNICATION_CORES = ("HCCL", "COMMUNICATION")
_KERNEL_CORES = ("AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "MIX_AIV", "AI_CPU", *COMMUNICATION_CORES)
_TIMELESS_QUALITY = 20
_GROUP_IN_NAME = r"_(?P<group>\d{1,3})_\d+(?:_\d+)?$"
_SPREADSHEET_STEP_NS = 10_000
"""Fifteen digits of an epoch time in µs."""


def _layout(name_title: str) -> Layout:
    columns = [
        DEVICE,
        Column("name", Kind.TEXT, name_title, required=True),
        Column("duration_ns", Kind.DURATION, "Task Duration(us)", "Duration", required=True),
        Column("start_ns", Kind.INSTANT, "Task Start Time", "Start Time"),
        Column("wait_ns", Kind.DURATION, "Task Wait Time", "Wait Time"),
        Column("type", Kind.TEXT, "OP Type", "Type"),
        Column("core", Kind.TEXT, "Accelerator Core", "Task Type", "Core Type"),
        Column("step", Kind.INTEGER, "Step Id", "Infer ID"),
        Column("model", Kind.INTEGER, "Model ID"),
        Column("model_name", Kind.TEXT, "Model Name"),
        Column("stream", Kind.INTEGER, "Stream ID"),
        Column("task", Kind.INTEGER, "Task ID"),
        Column("context", Kind.INTEGER, "Context ID"),
        Column("state", Kind.TEXT, "OP State"),
        Column("blocks", Kind.INTEGER, "Block Num", "Block Dim"),
        Column("mix_blocks", Kind.INTEGER, "Mix Block Num", "Mix Block Dim"),
        Column("hf32", Kind.TEXT, "HF32 Eligible"),
        Column("input_shapes", Kind.TEXT, "Input Shapes"),
        Column("input_types", Kind.TEXT, "Input Data Types"),
        Column("input_formats", Kind.TEXT, "Input Formats"),
        Column("output_shapes", Kind.TEXT, "Output Shapes"),
        Column("output_types", Kind.TEXT, "Output Data Types"),
        Column("output_formats", Kind.TEXT, "Output Formats"),
    ]
    # A name and a duration alone could be a list of anything.
    evidence = ["Accelerator Core", "OP Type", "Input Shapes", "Block Dim", "Block Num"]
    evidence += ["Start Time(us)", "Task Start Time(us)", "Task Duration(us)"]
    return Layout(columns, one_of=evidence, never=["Allocation Time"], extra_key=counter_header)


def _describe(source: Source, sheets: Sequence[Sheet]) -> Source:
    cells = [cell for sheet in sheets for cell in sheet.sample("start_ns")]
    starts_ns = _sampled_ns(sheets, "start_ns")
    if not len(starts_ns) or are_destroyed(starts_ns) or any(re.match(SHORTENED, c) for c in cells):
        return replace(source, offers={"operators": _TIMELESS_QUALITY})
    if not _names_start_unit(sheets[0]):
        return source
    end_ns = int(starts_ns.max() + _sampled_ns(sheets, "duration_ns")[-1:].sum())
    return replace(
        source, facts=Facts(capture_start_ns=int(starts_ns.min()), capture_end_ns=end_ns)
    )


def _sampled_ns(sheets: Sequence[Sheet], key: str) -> np.ndarray:
    values_ns = []
    for sheet in sheets:
        for cell in sheet.sample(key):
            if number := re.fullmatch(r"(\d{1,19})(?:[.,](\d{0,9})\d*)?", cell, re.ASCII):
                billionths = int(number[1] + (number[2] or "").ljust(9, "0"))
                values_ns.append(billionths * sheet.fields[key].scale // 10**9)
    return np.array([value for value in values_ns if value < 2**63], np.int64)


def _convert(rows: Frame, sheet: Sheet) -> Reading:
    rows = with_ids(rows, "step", "model", "stream", "task", "context", "blocks", "mix_blocks")
    operators = conform("operators", rows)
    counters = in_vendor_order(counter_names(operators))
    operators = operators.select(*(key for key in operators if key not in counters), *counters)
    if "start_ns" in rows and not _names_start_unit(sheet):
        operators = operators.assign(start_ns=_unitless_starts_ns(operators, sheet))
    cores = core_names(operators["core"])
    is_communication = cores.isin(*COMMUNICATION_CORES)
    operators = operators.assign(
        core=cores,
        is_communication=is_communication,
        group=_groups(operators["name"], is_communication),
        **{key: operators[key].without('"') for key in TENSOR_COLUMNS},
    )
    operators, notices = _without_repeats(in_time_order("operators", operators), sheet)
    level = level_of(operators) if "type" in rows else None
    if level == 0:
        operators = _without_unmeasured_zeros(operators)
    notices += _time_notices(operators, sheet)
    return Reading({"operators": operators}, Facts(level=level), notices)


def _names_start_unit(sheet: Sheet) -> bool:
    return bool(parse_title(sheet.fields["start_ns"].title).unit)


def _unitless_starts_ns(operators: Frame, sheet: Sheet) -> np.ndarray:
    """They were read as µs if that could be; rows a thousand times too far apart prove ns."""
    starts_ns = operators["start_ns"]
    timed = in_time_order("operators", operators.select("start_ns", "duration_ns", "wait_ns"))
    timed = timed.take(known(timed["start_ns"]) & known(timed["duration_ns"]))
    if sheet.fields["start_ns"].scale == 1 or not len(timed):
        return starts_ns
    if len(timed) == 1:
        is_ns = timed["start_ns"][0] % 1000 == 0
    else:
        expected_ns = timed["duration_ns"][:-1] + np.maximum(timed["wait_ns"][1:], 0)
        is_ns = np.median(np.diff(timed["start_ns"]) / np.maximum(expected_ns, 1)) > 200
    return np.where(known(starts_ns), starts_ns // 1000, UNKNOWN) if is_ns else starts_ns


def _groups(names: Text, is_communication: np.ndarray) -> Text:
    """A collective's name holds the last three digits of its group's hash."""
    if not is_communication.any():
        return Text.repeat(None, len(names))
    groups = Text.from_arrow(
        pc.struct_field(pc.extract_regex(names.values, _GROUP_IN_NAME), "group")
    )
    return Text.coded(np.where(is_communication, names.codes, NO_TEXT), groups)


def _without_repeats(operators: Frame, sheet: Sheet) -> tuple[Frame, list[Notice]]:
    """Drop what is not an operator of its own: placeholders, and the kernel of a collective."""
    cores = operators["core"]
    is_placeholder = ~operators["name"].known & ~operators["type"].known
    is_placeholder &= cores.known & ~cores.isin(*_KERNEL_CORES)
    twins, originals = _collectives_listed_twice(operators)
    keep = ~is_placeholder
    keep[twins] = False
    if len(twins):
        # Whichever of the two came first carries the wait.
        wait_ns = operators["wait_ns"].copy()
        wait_ns[originals] = np.maximum(wait_ns[originals], wait_ns[twins])
        operators = operators.assign(wait_ns=wait_ns)
    counts = {"placeholders-dropped": is_placeholder.sum(), "collectives-repeated": len(twins)}
    notices = [Notice.of(code, file=sheet.file, count=n) for code, n in counts.items() if n]
    if not keep.any():
        notices.append(Notice.of("operator-list-empty", file=sheet.file))
    return operators.take(keep), notices


def _collectives_listed_twice(operators: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `AivKernel`s that repeat a collective, and the rows of those collectives."""
    rows = np.flatnonzero(operators["is_communication"])
    spans = operators.select("name", "start_ns", "duration_ns").take(rows)
    is_kernel = spans["name"].contains("AivKernel")
    groups = group_rows(spans["start_ns"], spans["duration_ns"])
    collective_of = np.full(groups.size, -1)
    collective_of[groups.ids[~is_kernel]] = rows[~is_kernel]
    originals = collective_of[groups.ids]
    is_twin = is_kernel & (originals >= 0)
    return rows[is_twin], originals[is_twin]


def level_of(operators: Frame) -> int | None:
    """0 if no kernel has a type, else 1: operators alone cannot tell level 1 from 2."""
    is_compute = ~operators["is_communication"]
    return int(operators["type"].known[is_compute].any()) if is_compute.any() else None


def _without_unmeasured_zeros(operators: Frame) -> Frame:
    """Level 0 records no block counts, and so no counter times, but prints them as 0."""
    keys = ["blocks", "mix_blocks", *(n for n in counter_names(operators) if "time" in n)]
    unmeasured = [key for key in keys if not (operators[key] > 0).any()]
    return operators.assign(**{k: unknown_like(operators[k], len(operators)) for k in unmeasured})


def _time_notices(operators: Frame, sheet: Sheet) -> list[Notice]:
    starts_ns = operators["start_ns"]
    counts = {
        "starts-unknown": np.sum(starts_ns == UNKNOWN),
        "durations-unknown": np.sum(operators["duration_ns"] == UNKNOWN),
    }
    notices = [Notice.of(code, file=sheet.file, count=n) for code, n in counts.items() if n]
    latest_ns = starts_ns[-1000:]
    is_rounded = np.all((latest_ns > 10**18) & (latest_ns % _SPREADSHEET_STEP_NS == 0))
    if len(latest_ns) >= 8 and is_rounded and np.any(operators["duration_ns"] % 1000):
        notices.append(Notice.of("times-rounded", file=sheet.file))
    return notices


OP_SUMMARY = TableFormat(
    "op_summary",
    N_("msprof operator list"),
    _layout("Op Name"),
    {"operators": 85},
    _convert,
    _describe,
)
KERNEL_DETAILS = TableFormat(
    "kernel_details",
    N_("Framework kernel list"),
    _layout("Name"),
    {"operators": 90},
    _convert,
    _describe,
)
FORMATS = (OP_SUMMARY, KERNEL_DETAILS)
