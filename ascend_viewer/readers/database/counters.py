"""`TASK_PMU_INFO`: the kernels' hardware counters."""

import numpy as np

from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.readers.database.connection import integer, join, real
from ascend_viewer.readers.database.spans import Spans

_TOTAL_TIMES = {"aic_total_time": "aicore_time", "aiv_total_time": "aiv_time"}
_TOTAL_TIMES["total_time"] = "aicore_time"
# Stored as zeros, though a vector core has no such pipes; the CSV leaves them out.
_ABSENT_PIPES = ("aiv_mac_", "aiv_mte1_", "aic_vec_")
_MAX_COUNTERS = 256


def counters_of(spans: Spans, task_ids: np.ndarray) -> dict[str, np.ndarray]:
    """A column per counter, under the CSV's header and in its unit."""
    distinct = group_rows(task_ids)
    by_name = _counters_by_name(spans, task_ids[distinct.first_rows])
    names = spans.database.strings(np.array(list(by_name), np.int64)).tolist()
    counters = {}
    for name, values in zip(names, by_name.values(), strict=True):
        if name and not name.startswith(_ABSENT_PIPES):
            header, scale = _header(name)
            counters[header] = (values / scale)[distinct.ids]
    # A task that ran on no AI Core has a row of zeros.
    measured = np.zeros(len(task_ids), bool)
    for values in counters.values():
        measured |= values > 0
    for values in counters.values():
        values[~measured] = np.nan
    return counters


def _counters_by_name(spans: Spans, task_ids: np.ndarray) -> dict[int, np.ndarray]:
    """The table has a row per task and counter, so it is spread out a batch at a time."""
    columns: dict[int, np.ndarray] = {}
    for batch in spans.database.batches(
        "TASK_PMU_INFO", id=integer("globalTaskId"), name=integer("name"), value=real("value")
    ):
        rows = join(task_ids, batch["id"])
        for first in np.sort(group_rows(batch["name"]).first_rows)[: _MAX_COUNTERS + 1]:
            name = int(batch["name"][first])
            if name not in columns and len(columns) < _MAX_COUNTERS:
                columns[name] = np.full(len(task_ids), np.nan)
            if name in columns:
                chosen = np.flatnonzero((batch["name"] == name) & (rows >= 0))
                columns[name][rows[chosen]] = batch["value"][chosen]
            else:
                spans.skipped["database-counters-dropped"] = 1
    return columns


def _header(name: str) -> tuple[str, float]:
    """The database drops the unit from a counter's name and stores ns and bytes a second."""
    if name.endswith("_time"):
        return f"{_TOTAL_TIMES.get(name, name)}(us)", 1000
    if "_bw" in name:
        return f"{name}(GB/s)", 2**30
    if name.endswith("_datas"):
        return f"{name}(KB)", 1
    return name, 1
