"""What the AI CPU records, in `aicpu.data`, while it expands collectives into tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import AicpuRecord
from ascend_viewer.readers.raw.format.slices import counts_of, fields_of, select

KIND = "aicpu"
_LAYOUTS = {
    AicpuRecord.TASKS: layouts.AICPU_TASKS,
    AicpuRecord.COLLECTIVE: layouts.AICPU_COLLECTIVE,
    AicpuRecord.FLIP: layouts.AICPU_FLIP,
    AicpuRecord.MARK: layouts.AICPU_MARK,
    AicpuRecord.COMMUNICATION_TURN: layouts.COMMUNICATION_TURN,
    AicpuRecord.COMPUTE_TURN: layouts.COMPUTE_TURN,
}
_PHASES = {
    AicpuRecord.COMMUNICATION_TURN: (
        *("StartServer", "TaskWaitRequest", "TaskOrchestration"),
        *("TaskLaunch", "TaskExecute", "Finalize"),
    ),
    AicpuRecord.COMPUTE_TURN: ("WaitCompute", "Compute"),
}
"""The phases of each kind of turn. Each lasts from one of the turn's times to the next."""
_LEFT_OUT = {"magic", "level", "type", "thread", "length", "word_s", "word_t"}
_NOT_JOINED = {
    *("tag", "rank_count", "stage", "notify", "estimated_us", "source_address", "target_address"),
    *("plane", "reduce", "data_type", "role", "workflow_mode"),
}


@dataclass(frozen=True)
class AicpuRecords:
    """The decoded records. Each frame has `ticks`, `stream`, `task` and its layout's fields."""

    tasks: Frame
    """A row for each task that was queued."""
    collectives: Frame
    """A row for each collective that a kernel began. MC2 kernels write none."""
    flips: Frame
    marks: Frame
    """The first and the last task of a collective, with `kernel_stream` and `kernel_task`."""
    phases: Frame
    """A row for each `phase` of an MC2 kernel's turn, from `ticks` to `end`."""
    unread_counts: Counter[int]
    """The records of other types, by type."""

    @classmethod
    def read(cls, device: Device, *, to_browse: bool = False) -> AicpuRecords:
        """Reads a device's records. With `to_browse`, it includes the fields that no join needs."""
        left_out = _LEFT_OUT if to_browse else _LEFT_OUT | _NOT_JOINED
        parts = {
            kind: [_decoded(kind, np.zeros(0, layout), device, left_out)]
            for kind, layout in _LAYOUTS.items()
        }
        unread_counts: Counter[int] = Counter()
        for block in device.slices.blocks(KIND, layouts.ADDITIONAL):
            types = block["type"].copy()
            unread_counts.update(counts_of(types[~np.isin(types, list(_LAYOUTS))]))
            for kind, layout in _LAYOUTS.items():
                if len(records := select(block.view(np.uint8).view(layout), types == kind)):
                    parts[kind].append(_decoded(kind, records, device, left_out))
        return cls(
            tasks=Frame.concat(parts[AicpuRecord.TASKS]),
            collectives=Frame.concat(parts[AicpuRecord.COLLECTIVE]),
            flips=Frame.concat(parts[AicpuRecord.FLIP]),
            marks=Frame.concat(parts[AicpuRecord.MARK]),
            phases=Frame.concat([part for kind in _PHASES for part in parts[kind]]),
            unread_counts=unread_counts,
        )


def _decoded(
    kind: AicpuRecord, records: np.ndarray, device: Device, left_out: Container[str]
) -> Frame:
    if kind is AicpuRecord.TASKS:
        entries = np.ascontiguousarray(records["entries"].view(f"V{layouts.AICPU_TASK.itemsize}"))
        records = entries.reshape(-1).view(layouts.AICPU_TASK)
        records = select(records, records["group"] != 0)
    names = (name for name in records.dtype.names or () if name not in left_out)
    fields = device.ids_in(records).assign(**fields_of(records, *names).columns)
    if kind is AicpuRecord.MARK:
        kernel = device.ids_in(Frame(word_s=fields["kernel_s"], word_t=fields["kernel_t"]))
        fields = fields.without("kernel_s", "kernel_t")
        return fields.assign(kernel_stream=kernel["stream"], kernel_task=kernel["task"])
    return _phases_of(fields, _PHASES[kind]) if kind in _PHASES else fields


def _phases_of(turns: Frame, names: tuple[str, ...]) -> Frame:
    rows, phases = np.divmod(np.arange(len(turns) * len(names)), len(names))
    times = turns["times"].astype(np.int64)
    return (
        turns.without("times")
        .take(rows)
        .assign(ticks=times[rows, phases], end=times[rows, phases + 1])
        .assign(phase=Text.coded(phases, names))
    )
