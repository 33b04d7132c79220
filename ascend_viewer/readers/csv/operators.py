"""The operator list: msprof's `op_summary` and the frameworks' `kernel_details.csv`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import TENSOR_COLUMNS, conform, counter_names, in_time_order
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.readers.conventions import EPOCH_TIMES_FROM_NS, SPREADSHEET_STEP_NS
from ascend_viewer.readers.csv.counters import counter_header, in_vendor_order, missing_ratios
from ascend_viewer.readers.csv.rows import are_destroyed
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout, parse_title
from ascend_viewer.readers.csv.sheets.numbers import SHORTENED
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import DEVICE, TableFormat, duplicate_notices, with_ids
from ascend_viewer.readers.priorities import UNTIMED_LIST, ranked

_SAMPLED_ROWS = 20_000
_FEWEST_GAPS = 3
_ROW_KEYS = ("start_ns", "duration_ns", "wait_ns", "name", "stream", "task")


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
        notice = Notice.of("untimed-list-passed-over", file=source.path)
        return replace(source, provides=ranked(UNTIMED_LIST, ["operators"]), if_unread=notice)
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
    tensors = {key: operators[key].without('"') for key in TENSOR_COLUMNS}
    operators = in_time_order("operators", operators.assign(**tensors))
    stated = operators.select(*(key for key in operators if key in rows))
    distinct = _without_duplicates(stated) if "start_ns" in rows else stated
    notices = _time_notices(operators, sheet) + duplicate_notices(stated, distinct, sheet.file)
    if _lacks_rows(operators):
        notices.append(Notice.of("operator-list-filtered", file=sheet.file))
    if not operators:
        notices.append(Notice.of("operator-list-empty", file=sheet.file))
    return Reading({"operators": distinct}, notices=notices)


def _without_duplicates(operators: Frame) -> Frame:
    """Drops rows that were pasted twice: a stream cannot start one task twice at one moment.

    The rows must be in order of start.
    """
    start_ns = operators["start_ns"]
    is_tie = (start_ns[1:] == start_ns[:-1]) & known(start_ns[1:])
    rows = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    is_rounded = not np.any(start_ns[rows] % SPREADSHEET_STEP_NS)
    if not len(rows) or (is_rounded and "task" not in operators):
        return operators
    tied = operators.select(*(key for key in _ROW_KEYS if key in operators)).take(rows)
    duplicates = np.delete(rows, group_rows(*tied.columns.values()).first_rows)
    return operators.take(np.bincount(duplicates, minlength=len(operators)) == 0)


def _lacks_rows(operators: Frame) -> bool:
    """Whether rows were removed, as gaps that are longer than the stated waits show.

    A wait begins where the operator before ends. A few such gaps are normal: exports of 2021 also
    count from tasks that they do not list, in about one row of 25.
    """
    rows = operators.select("start_ns", "duration_ns", "wait_ns").take(slice(_SAMPLED_ROWS))
    rows = rows.take(known(rows["start_ns"]) & known(rows["duration_ns"]))
    start_ns, wait_ns = rows["start_ns"], rows["wait_ns"][1:]
    gap_ns = start_ns[1:] - np.maximum.accumulate(start_ns + rows["duration_ns"])[:-1]
    slack_ns = 1000 if np.any(start_ns % SPREADSHEET_STEP_NS) else 2 * SPREADSHEET_STEP_NS
    is_unexplained = (gap_ns - slack_ns > wait_ns)[wait_ns > 0]
    return bool(is_unexplained.sum() >= max(_FEWEST_GAPS, len(is_unexplained) / 4))


def _lost_columns(sheet: Sheet) -> list[Notice]:
    """Reports the columns that are missing from a group which the profiler always writes whole."""
    titles = {c.key: c.titles[0] for c in sheet.layout.columns if c.key not in sheet.fields}
    tensors = [titles[key] for key in TENSOR_COLUMNS if key in titles]
    is_timed = "start_ns" in sheet.fields
    lost = {
        "core-column-missing": [titles["core"]] if "core" in titles and is_timed else [],
        "tensor-columns-missing": tensors if len(tensors) <= 2 else [],
        "ratio-columns-missing": missing_ratios(list(sheet.fields)),
    }
    return [
        Notice.of(code, file=sheet.file, columns=", ".join(columns))
        for code, columns in lost.items()
        if columns
    ]


def _names_start_unit(sheet: Sheet) -> bool:
    return bool(parse_title(sheet.fields["start_ns"].title).unit)


def _unitless_starts_ns(operators: Frame, sheet: Sheet) -> np.ndarray:
    """Corrects starts without a unit.

    They were read as µs, but are ns if they lie too far apart.
    """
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


def _time_notices(operators: Frame, sheet: Sheet) -> list[Notice]:
    starts_ns = operators["start_ns"]
    counts = {
        "starts-unknown": np.sum(starts_ns == UNKNOWN),
        "durations-unknown": np.sum(operators["duration_ns"] == UNKNOWN),
    }
    notices = [Notice.of(code, file=sheet.file, count=n) for code, n in counts.items() if n]
    latest_ns = starts_ns[-1000:]
    is_rounded = np.all((latest_ns > EPOCH_TIMES_FROM_NS) & (latest_ns % SPREADSHEET_STEP_NS == 0))
    if len(latest_ns) >= 8 and is_rounded and np.any(operators["duration_ns"] % 1000):
        notices.append(Notice.of("times-rounded", file=sheet.file))
    return notices


OP_SUMMARY = TableFormat(
    "op_summary",
    N_("msprof operator list"),
    _layout("Op Name"),
    ("operators",),
    _convert,
    _describe,
    _lost_columns,
)
KERNEL_DETAILS = TableFormat(
    "kernel_details",
    N_("Framework kernel list"),
    _layout("Name"),
    ("operators",),
    _convert,
    _describe,
    _lost_columns,
)
FORMATS = (OP_SUMMARY, KERNEL_DETAILS)
