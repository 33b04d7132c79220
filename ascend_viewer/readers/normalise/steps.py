"""The ranges with which a framework marks its steps."""

import re

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.schema import conform

_STEP_MARK = re.compile(r"ProfilerStep#([0-9]{1,9})")


def with_step_marks(tables: dict[str, Frame]) -> dict[str, Frame]:
    """Flag the marks among the framework's calls, and list each step once in `steps`."""
    tables = dict(tables)
    parts = [tables["steps"]] if tables.get("steps") else []
    for name in ("framework_calls", "events"):
        if not (calls := tables.get(name)):
            continue
        matches = map(_STEP_MARK.fullmatch, calls["name"].labels)
        numbers = np.array([int(match[1]) if match else UNKNOWN_32 for match in matches], np.int32)
        numbers = calls["name"].spread(numbers, UNKNOWN_32)
        is_mark = known(numbers)
        if name == "framework_calls":
            tables[name] = calls.assign(is_step=is_mark)
        marks = calls.select("start_ns", "duration_ns").assign(step=numbers, on_host=is_mark)
        parts += [marks.take(is_mark)] if is_mark.any() else []
    if parts:
        steps = Frame.concat([conform("steps", part) for part in parts])
        if steps["on_host"].any() or len(parts) > 1:
            distinct = group_rows(steps["step"], steps["model"], steps["on_host"])
            steps = steps.take(distinct.first_rows)
        tables["steps"] = steps
    return tables
