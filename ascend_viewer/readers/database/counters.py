"""`TASK_PMU_INFO`: the kernels' hardware counters."""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.readers.database.connection import find_known, integer, real
from ascend_viewer.readers.database.spans import Spans

_TOTAL_TIMES = {
    "total_time": "aicore_time",
    "aic_total_time": "aicore_time",
    "aiv_total_time": "aiv_time",
}
# Stored as zeros, though a vector core has no such pipes; the CSV leaves them out.
_ABSENT_PIPES = ("aiv_mac_", "aiv_mte1_", "aic_vec_")
_MAX_COUNTERS = 256


def counters_of(spans: Spans, tasks: Frame) -> dict[str, np.ndarray]:
    """A column per counter, under the CSV's header and in its unit."""
    distinct = group_rows(tasks["id"])
    counts = distinct.max(tasks["execution"]) + 1
    places = (np.cumsum(counts) - counts)[distinct.ids] + tasks["execution"]
    by_name = _counters_by_name(spans, distinct.first(tasks["id"]), counts)
    names = spans.database.strings(np.array(list(by_name), np.int64)).tolist()
    counters = {}
    for name, values in zip(names, by_name.values(), strict=True):
        if name and not name.startswith(_ABSENT_PIPES):
            header, scale = _header(name)
            counters[header] = values[places] / scale
    # A task that ran on no AI Core has a row of zeros.
    measured = np.zeros(len(tasks), bool)
    for values in counters.values():
        measured |= values > 0
    for values in counters.values():
        values[~measured] = np.nan
    return counters


def _counters_by_name(
    spans: Spans, task_ids: np.ndarray, counts: np.ndarray
) -> dict[int, np.ndarray]:
    """Each counter's values for `counts` executions of each task, one task after the other.

    The table has a row per counter and execution, so it is pivoted a batch at a time. The k-th
    row of a task and counter belongs to the task's k-th execution.
    """
    ends = np.cumsum(counts)
    columns: dict[int, np.ndarray] = {}
    next_places: dict[int, np.ndarray] = {}
    # Where only the start is read, a task's later executions are missing from the counts.
    is_replayed = (counts > 1).any() or bool(spans.database.limits)
    for batch in spans.database.batches(
        "TASK_PMU_INFO", id=integer("globalTaskId"), name=integer("name"), value=real("value")
    ):
        task_of_row = find_known(task_ids, batch["id"])
        for first in np.sort(group_rows(batch["name"]).first_rows)[: _MAX_COUNTERS + 1]:
            name = int(batch["name"][first])
            if name not in columns and len(columns) == _MAX_COUNTERS:
                spans.notice_counts["database-counters-dropped"] = 1
                continue
            if name not in columns:
                columns[name] = np.full(counts.sum(), np.nan)
            rows = np.flatnonzero((batch["name"] == name) & (task_of_row >= 0))
            tasks = places = task_of_row[rows]
            if is_replayed:
                places = next_places.setdefault(name, ends - counts)[tasks]
                places += cumulative_count(tasks)
                next_places[name][tasks] = places + 1
                rows, places = rows[places < ends[tasks]], places[places < ends[tasks]]
            columns[name][places] = batch["value"][rows]
    return columns


def _header(name: str) -> tuple[str, float]:
    """Returns a counter's CSV header, and the divisor that gives its value in that unit.

    The database drops the unit from the name, and stores ns and bytes a second.
    """
    if name.endswith("_time"):
        return f"{_TOTAL_TIMES.get(name, name)}(us)", 1000
    if "_bw" in name:
        return f"{name}(GB/s)", 2**30
    if name.endswith("_datas"):
        return f"{name}(KB)", 1
    return name, 1
