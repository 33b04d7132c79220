"""The tables whose rows have a start and an end, each read once."""

from collections import Counter
from functools import cached_property

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.readers.conventions import ids
from ascend_viewer.readers.database.connection import Column, Database, integer, rows_for

KERNEL_TABLES = ("COMPUTE_TASK_INFO", "COMMUNICATION_SCHEDULE_TASK_INFO")
"""The kernels that compute, and those that run a collective on the AI CPU."""
_TIMES = {"start_ns": integer("startNs"), "end_ns": integer("endNs")}


class Spans:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.notice_counts: Counter[str] = Counter()
        """The notices to give so far: the count for each code."""

    def read(self, table: str, /, **columns: Column) -> Frame:
        """Reads a table with `start_ns` and `duration_ns`. A row without an end is an instant."""
        return self._timed(self.database.read(table, **_TIMES, **columns))

    def _timed(self, rows: Frame) -> Frame:
        start_ns, end_ns = rows["start_ns"], rows["end_ns"]
        duration_ns = np.where(known(end_ns), end_ns - start_ns, 0)
        timed = known(start_ns) & (duration_ns >= 0)
        self.notice_counts["untimed-records"] += int(np.count_nonzero(~timed))
        return rows.without("end_ns").assign(duration_ns=duration_ns).take(timed)

    def on_threads(self, table: str, /, **columns: Column) -> Frame:
        """As `read`, with `process` and `thread`, which the file packs into one number."""
        rows = self.read(table, thread=integer("globalTid"), **columns)
        packed, stated = rows["thread"], known(rows["thread"])
        return rows.assign(
            process=np.where(stated, packed >> 32, UNKNOWN),
            thread=np.where(stated, packed & 0xFFFF_FFFF, UNKNOWN),
        )

    @cached_property
    def tasks(self) -> Frame:
        """The `TASK` table. A replayed graph repeats each `id`; `execution` counts those from 0."""
        numbers = {name: integer(f"{name}Id") for name in ("stream", "task", "context", "model")}
        rows = self.database.read(
            "TASK",
            id=integer("globalTaskId"),
            device=integer("deviceId"),
            connection=integer("connectionId"),
            kind=integer("taskType"),
            **numbers,
            **_TIMES,
        )
        # Counted before any row is left out, since the other tables still list that execution.
        rows = self._timed(rows.assign(execution=executions(rows["id"], rows["start_ns"])))
        return rows.assign(**{name: ids(rows[name]) for name in (*numbers, "connection")})

    @cached_property
    def inner_tasks(self) -> Frame:
        """The tasks, without those that only wrap a mixed kernel or a collective's subtasks."""
        tasks = self.tasks
        launches = group_rows(*(tasks[key] for key in ("device", "stream", "task", "connection")))
        is_subtask = known(tasks["context"])
        return tasks.take(is_subtask | (launches.sum(is_subtask) == 0)[launches.ids])

    @cached_property
    def kernel_names(self) -> Frame:
        """The `name` that the host gave each task `id`, as a string id."""
        columns = {"id": integer("globalTaskId"), "name": integer("name")}
        return Frame.concat([self.database.read(table, **columns) for table in KERNEL_TABLES])

    @cached_property
    def collectives(self) -> Frame:
        rows = self.read(
            "COMMUNICATION_OP",
            id=integer("opId"),
            device=integer("deviceId"),
            connection=integer("connectionId"),
            name=integer("opName"),
            type=integer("opType"),
            group=integer("groupName"),
            elements=integer("count"),
            data_type=integer("dataType"),
            algorithm=integer("algType"),
        )
        if not known(rows["device"]).all():
            tasks = self.tasks.select("connection", "device")
            rows = rows.assign(device=rows_for(tasks, "connection", rows["connection"])["device"])
        return rows.assign(**{n: self.database.strings(rows[n]) for n in ("name", "type", "group")})

    @cached_property
    def calls(self) -> Frame:
        return self.on_threads(
            "CANN_API",
            name=integer("name"),
            type=integer("type"),
            connection=integer("connectionId"),
        )

    @cached_property
    def user_ranges(self) -> Frame:
        return self.on_threads(
            "MSTX_EVENTS", name=integer("message"), connection=integer("connectionId")
        )

    @cached_property
    def framework_calls(self) -> Frame:
        return self.on_threads(
            "PYTORCH_API",
            name=integer("name"),
            type=integer("type"),
            link=integer("connectionId"),
            shapes=integer("inputShapes"),
            types=integer("inputDtypes"),
            chain=integer("callchainId"),
        )

    @cached_property
    def links(self) -> Frame:
        """What a framework call's `link` stands for: one connection or several."""
        return self.database.read(
            "CONNECTION_IDS", link=integer("id"), connection=integer("connectionId")
        )


def executions(task_ids: np.ndarray, times_ns: np.ndarray) -> np.ndarray:
    """Numbers each task's rows from 0, in order of time or, if a time is lost, of place."""
    order = stable_order(times_ns) if (times_ns > 0).all() else np.arange(len(times_ns))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = cumulative_count(task_ids[order])
    return numbers
