"""The tables whose rows have a start and an end, each read once."""

from collections import Counter
from functools import cached_property

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.readers.conventions import ids
from ascend_viewer.readers.database.connection import Column, Database, integer, joined


class Spans:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.skipped: Counter[str] = Counter()
        """Rows left out, by the code of their notice."""

    def read(self, table: str, /, **columns: Column) -> Frame:
        """With `start_ns` and `duration_ns`. A row without an end is a moment."""
        rows = self.database.read(
            table, start_ns=integer("startNs"), duration_ns=integer("endNs"), **columns
        )
        start_ns, end_ns = rows["start_ns"], rows["duration_ns"]
        duration_ns = np.where(known(end_ns), end_ns - start_ns, 0)
        timed = known(start_ns) & (duration_ns >= 0)
        self.skipped["untimed-records"] += int(np.count_nonzero(~timed))
        return rows.assign(duration_ns=duration_ns).take(timed)

    def on_threads(self, table: str, /, **columns: Column) -> Frame:
        """With `process` and `thread`, which the file packs into one number."""
        rows = self.read(table, thread=integer("globalTid"), **columns)
        packed, stated = rows["thread"], known(rows["thread"])
        return rows.assign(
            process=np.where(stated, packed >> 32, UNKNOWN),
            thread=np.where(stated, packed & 0xFFFF_FFFF, UNKNOWN),
        )

    @cached_property
    def tasks(self) -> Frame:
        numbers = {name: integer(f"{name}Id") for name in ("stream", "task", "context", "model")}
        rows = self.read(
            "TASK",
            id=integer("globalTaskId"),
            device=integer("deviceId"),
            connection=integer("connectionId"),
            kind=integer("taskType"),
            **numbers,
        )
        return rows.assign(**{name: ids(rows[name]) for name in (*numbers, "connection")})

    @cached_property
    def inner_tasks(self) -> Frame:
        """Without the task that only wraps a mixed kernel or a collective's subtasks."""
        tasks = self.tasks
        launches = group_rows(*(tasks[key] for key in ("device", "stream", "task", "connection")))
        is_subtask = known(tasks["context"])
        has_subtasks = np.bincount(launches.ids[is_subtask], minlength=launches.size) > 0
        return tasks.take(is_subtask | ~has_subtasks[launches.ids])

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
        )
        if not known(rows["device"]).all():
            tasks = self.tasks.select("connection", "device")
            rows = rows.assign(device=joined(tasks, "connection", rows["connection"])["device"])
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
            sequence=integer("sequenceNumber"),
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
