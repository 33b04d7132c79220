"""msprof's smaller tables: tasks, iterations, AI CPU executions and fused operators."""

from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.csv.operators import OP_SUMMARY
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet, find_sheet
from ascend_viewer.readers.csv.table_format import DEVICE, TableFormat, with_ids
from ascend_viewer.readers.reader import head_of

_TASKS = (
    DEVICE,
    Column("name", Kind.TEXT, "kernel_name", required=True),
    Column("kind", Kind.TEXT, "kernel_type"),
    Column("stream", Kind.INTEGER, "stream_id"),
    Column("task", Kind.INTEGER, "task_id"),
    Column("duration_ns", Kind.DURATION, "task_time(us)", required=True),
    Column("start_ns", Kind.INSTANT, "task_start(us)", required=True),
)
_ITERATIONS = (
    DEVICE,
    Column("step", Kind.INTEGER, "Iteration ID", required=True),
    Column("end_ns", Kind.INSTANT, "Iteration End(us)", required=True),
    Column("duration_ns", Kind.DURATION, "Iteration Time(us)", required=True),
    Column("model", Kind.INTEGER, "Model ID"),
)
_AI_CPU_EXECUTIONS = (
    DEVICE,
    Column("start_ns", Kind.INSTANT, "Timestamp", required=True),
    Column("name", Kind.TEXT, "Node", required=True),
    Column("compute_ns", Kind.DURATION, "Compute_time(ms)", required=True),
    Column("copy_ns", Kind.DURATION, "Memcpy_time"),
    Column("duration_ns", Kind.DURATION, "Task_time(ms)", required=True),
    Column("dispatch_ns", Kind.DURATION, "Dispatch_time"),
    Column("total_ns", Kind.DURATION, "Total_time"),
)
_FUSIONS = (
    Column("name", Kind.TEXT, "Fusion Op", required=True),
    Column("originals", Kind.TEXT, "Original Ops", required=True),
    Column("model", Kind.INTEGER, "Model ID"),
    Column("model_name", Kind.TEXT, "Model Name"),
    *(
        Column(f"{part}_bytes", Kind.SIZE, f"Memory {part}", unit="bytes")
        for part in ("input", "output", "weight", "workspace", "total")
    ),
)


def _tasks(rows: Frame, sheet: Sheet) -> Reading:
    if sheet.fields["start_ns"].scale == 1 and "stream" in rows and "task" in rows:
        start_ns = rows["start_ns"]
        shifted_ns = start_ns - _ahead_of_operators_ns(rows, sheet.file)
        rows = rows.assign(start_ns=np.where(known(start_ns), shifted_ns, UNKNOWN))
    return Reading({"tasks": with_ids(rows, "stream", "task")})


def _ahead_of_operators_ns(tasks: Frame, file: Path) -> int:
    """Returns how far the tasks' clock is ahead of that of the operator list beside them.

    In 2021 only tasks were on the wall clock. An execution that is in both files links them.
    """
    for neighbour in sorted(file.parent.glob("op_summary*.csv"))[:1]:
        sheet = find_sheet(neighbour, head_of(neighbour), (OP_SUMMARY.layout,))
        first = [sheet.sample(key)[:1] if sheet else [] for key in ("stream", "task", "start_ns")]
        if all(cells and cells[0].isdecimal() and len(cells[0]) < 19 for cells in first):
            stream, task, start_ns = (int(cells[0]) for cells in first)
            is_same = (tasks["stream"] == stream) & (tasks["task"] == task)
            if len(starts_ns := tasks["start_ns"][is_same & known(tasks["start_ns"])]):
                return int(starts_ns.min()) - start_ns
    return 0


def _iterations(rows: Frame, sheet: Sheet) -> Reading:
    rows = with_ids(rows, "step", "model")
    rows = rows.take((rows["end_ns"] > 0) & known(rows["duration_ns"]))
    steps = rows.select(*(key for key in rows if key != "end_ns"))
    return Reading({"steps": steps.assign(start_ns=rows["end_ns"] - rows["duration_ns"])})


def _ai_cpu_executions(rows: Frame, sheet: Sheet) -> Reading:
    """Makes events of AI CPU executions, which the oldest exports do not list as operators."""
    track = Text.repeat("AI CPU", len(rows))
    events = rows.select("start_ns", "duration_ns", "name").assign(process=track, thread=track)
    is_timed = (events["start_ns"] != UNKNOWN) & (events["duration_ns"] != UNKNOWN)
    return Reading(
        {"events": events.take(np.flatnonzero(is_timed)), f"{RECORDS_PREFIX}aicpu": rows}
    )


def _fusions(rows: Frame, sheet: Sheet) -> Reading:
    originals = rows["originals"].map(lambda names: names.replace(",", ";"))
    return Reading({"fusions": with_ids(rows, "model").assign(originals=originals)})


FORMATS = (
    TableFormat("task_time", N_("Task list"), Layout(_TASKS), ("tasks",), _tasks),
    TableFormat("step_trace", N_("Iterations"), Layout(_ITERATIONS), ("steps",), _iterations),
    TableFormat(
        "aicpu",
        N_("AI CPU runs"),
        Layout(_AI_CPU_EXECUTIONS),
        ("events", RECORDS_PREFIX),
        _ai_cpu_executions,
    ),
    TableFormat("fusion_op", N_("Fused operators"), Layout(_FUSIONS), ("fusions",), _fusions),
)
