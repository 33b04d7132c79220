"""What becomes of the rows whose time lies far outside the capture."""

from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Reading
from ascend_viewer.model.strays import LONGEST_PAUSE_NS, find_strays

_TIME_COLUMNS = {
    **dict.fromkeys(("tasks", "calls", "framework_calls", "events", "steps"), ("start_ns",)),
    **dict.fromkeys(("transfers", "collective_times"), ("start_ns",)),
    "samples": ("time_ns",),
    "flows": ("from_ns", "to_ns"),
}


def without_stray_times(reading: Reading, file: Path) -> Reading:
    """An operator with a stray start gets an unknown one; any other such row is left out.

    Each table is judged by its own times, so it comes out the same whatever is read with it.
    """
    tables, counts = dict(reading.tables), {"stray-operators": 0, "stray-times": 0}
    for name, rows in reading.tables.items():
        if name == "operators" and (is_stray := _strays(rows, "start_ns")).any():
            tables[name] = _with_unknown_starts(rows, is_stray)
            counts["stray-operators"] = int(is_stray.sum())
        elif name in _TIME_COLUMNS and (is_stray := _strays(rows, *_TIME_COLUMNS[name])).any():
            tables[name] = rows.take(~is_stray)
            counts["stray-times"] += int(is_stray.sum())
    notices = [Notice.of(code, file=file, count=count) for code, count in counts.items() if count]
    return Reading(tables, reading.facts, [*reading.notices, *notices])


def _strays(rows: Frame, *columns: str) -> np.ndarray:
    is_stray = np.zeros(len(rows), bool)
    durations_ns: Any = rows.columns.get("duration_ns")
    for column in columns:
        if column in rows:
            is_stray |= find_strays(rows[column], durations_ns)
    return is_stray


def _with_unknown_starts(operators: Frame, is_stray: np.ndarray) -> Frame:
    """Makes stray starts unknown, along with the durations and waits measured from them."""
    columns = {"start_ns": where_known(operators["start_ns"], ~is_stray)}
    if "duration_ns" in operators:
        duration_ns = operators["duration_ns"]
        is_sound = ~is_stray | (duration_ns <= LONGEST_PAUSE_NS)
        columns["duration_ns"] = where_known(duration_ns, is_sound)
    if "wait_ns" in operators and known(wait_ns := operators["wait_ns"]).any():
        columns["wait_ns"] = where_known(wait_ns, ~is_stray & (wait_ns <= LONGEST_PAUSE_NS))
    return operators.assign(**columns)
