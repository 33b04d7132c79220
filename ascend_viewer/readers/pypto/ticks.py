"""The raw times: lists of cores, each with its tasks or with the operations of its pipes."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.pypto.keys import task_keys
from ascend_viewer.readers.reader import json_text
from ascend_viewer.readers.trace.cells import UNDECODABLE

SIMULATOR_TICKS_PER_US = 1800
TICKS_PER_US_910B = 50

_OPERATION = re.compile(r"(\d{1,18}) (\S+)")
_TASK = re.compile(r"TASK\[(\d{1,10})\]")


class _Interval(msgspec.Struct, gc=False, rename="camel"):
    exec_start: float = np.nan
    exec_end: float = np.nan
    task_id: int = -1
    seq_no: int = 0
    tile_op: str = ""


class _Core(msgspec.Struct, rename="camel"):
    block_idx: int
    core_type: str = "Core"
    tasks: list[_Interval] | None = None
    pipe_logs: dict[str, list[_Interval] | None] | None = None

    @property
    def name(self) -> str:
        kind = next((kind for kind in ("AIC", "AIV") if kind in self.core_type), self.core_type)
        return f"{kind}_{self.block_idx + 1}"


def read_times(file: Path, ticks_per_us: int) -> tuple[Frame, list[str]]:
    """The tasks, with `start_us` and `duration_us`, and the names of all the cores."""
    cores = _cores(file)
    listed = [task for core in cores for task in core.tasks or ()]
    start, length = _ticks(listed)
    tasks = Frame(
        key=task_keys([task.seq_no for task in listed], [task.task_id for task in listed]),
        core=Text.of(core.name for core in cores for _task in core.tasks or ()),
        start_us=start / ticks_per_us,
        duration_us=length / ticks_per_us,
        is_fake=np.zeros(len(listed), bool),
    )
    return tasks, list(dict.fromkeys(core.name for core in cores))


def read_operations(file: Path) -> Frame:
    """Reads the pipes' log. It names no sequence, so the keys are those of sequence 0."""
    logged = [
        (pipe, interval, operation, task)
        for core in _cores(file)
        for pipe, intervals in (core.pipe_logs or {}).items()
        for interval in intervals or ()
        if (operation := _OPERATION.match(interval.tile_op))
        and (task := _TASK.search(interval.tile_op))
    ]
    pipes, intervals, operations, tasks = zip(*logged, strict=True) if logged else ((),) * 4
    rows = Frame(
        key=task_keys([0] * len(tasks), [int(task[1]) for task in tasks]),
        id=np.array([int(operation[1]) for operation in operations], np.int64),
        type=Text.of(operation[2] for operation in operations),
        pipe=Text.of(pipes),
        exact_ns=_ticks(intervals)[1] / (SIMULATOR_TICKS_PER_US / 1000),
    )
    return rows.take(known(rows["key"]) & (rows["exact_ns"] >= 0) & np.isfinite(rows["exact_ns"]))


def _ticks(intervals: Sequence[_Interval]) -> tuple[np.ndarray, np.ndarray]:
    start = np.array([interval.exec_start for interval in intervals], np.float64)
    return start, np.array([i.exec_end - i.exec_start for i in intervals], np.float64)


def _cores(file: Path) -> list[_Core]:
    try:
        return msgspec.json.decode(json_text(file.read_bytes()), type=list[_Core], strict=False)
    except UNDECODABLE as error:
        message = _("its JSON is cut or malformed ({cause})").format(cause=error)
        raise ProfileError(f"{file}: {message}") from None
