"""The tasks that operators put on streams: what the host's and the device's records share."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.demo.operators import RANKS, Operator
from ascend_viewer.demo.records import expanded
from ascend_viewer.demo.schedule import HANDSHAKE_NS
from ascend_viewer.demo.training import GROUPS

COMPUTE_STREAM = 2
TASK_IDS = 2**16
MIX_RATIO = 2

_STREAMS = {None: COMPUTE_STREAM} | {group: 6 + index for index, group in enumerate(GROUPS)}
_FIRST_SERIAL = 64_000  # profiling starts mid-run, so even the small demo sees the ids wrap


class Stage(NamedTuple):
    """One task of every collective."""

    runtime_type: str
    sqe_type: str
    name: str
    peer: int
    """How many ranks further on the other side is."""


_SIGNAL = Stage("NOTIFY_RECORD", "NOTIFY_RECORD_SQE", "Notify_Record", 1)
COPY = "MEMCPY_ASYNC"
STAGES = (
    _SIGNAL,
    Stage("NOTIFY_WAIT", "NOTIFY_WAIT_SQE", "Notify_Wait", RANKS - 1),
    *(Stage(COPY, "SDMA_SQE", "Memcpy", peer) for peer in range(1, RANKS)),
    _SIGNAL,
)


class Streams:
    """Numbers the tasks of one device, stretch after stretch."""

    def __init__(self, operators: list[Operator]) -> None:
        self._stream = np.array([_STREAMS[operator.group] for operator in operators])
        self._serials = dict.fromkeys(_STREAMS.values(), _FIRST_SERIAL)

    def tasks_of(self, executions: Frame) -> Frame:
        """A row per task: its execution's columns, and stream, serial, stage and times."""
        stream = self._stream[executions["operator"]]
        execution, stage = expanded(np.where(stream == COMPUTE_STREAM, 1, len(STAGES)))
        tasks, stream = executions.take(execution), stream[execution]
        serial = np.zeros(len(tasks), np.int64)
        for number, first in self._serials.items():
            rows = np.flatnonzero(stream == number)
            serial[rows] = first + np.arange(len(rows))
            self._serials[number] += len(rows)
        in_collective = stream != COMPUTE_STREAM
        return tasks.assign(
            stream=stream,
            serial=serial,
            task=serial % TASK_IDS,
            stage=stage,
            in_collective=in_collective,
            start_ns=np.where(
                in_collective, _stage_start_ns(tasks, stage) + 100, tasks["start_ns"]
            ),
            end_ns=np.where(in_collective, _stage_start_ns(tasks, stage + 1), tasks["end_ns"]),
        )


def _stage_start_ns(executions: Frame, stage: np.ndarray) -> np.ndarray:
    copy_ns = (executions["end_ns"] - HANDSHAKE_NS - executions["joined_ns"]) // (RANKS - 1)
    return np.select(
        [stage < 2, stage < len(STAGES)],
        [
            executions["start_ns"] + stage * HANDSHAKE_NS,
            executions["joined_ns"] + (stage - 2) * copy_ns,
        ],
        executions["end_ns"],
    )
