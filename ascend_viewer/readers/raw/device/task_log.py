"""When each task ran: the device's log of starts and ends, paired."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.paging import paged
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.records import NARROW_STREAM_MASK, Device
from ascend_viewer.readers.raw.format import enums, layouts
from ascend_viewer.readers.raw.format.batches import batches_of
from ascend_viewer.readers.raw.format.dictionaries import texts_of
from ascend_viewer.readers.raw.format.enums import Function, Tag
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.format.platforms import CHIP_910A, Scheduler
from ascend_viewer.readers.raw.format.slices import fields_of, select

FUNCTION_MASK = 0x3F
_SQE_TYPE_SHIFT = 10
_SUB_TASK = 0x100
"""Added to a context's type, to keep it apart from the types of whole tasks."""
_AI_CPU_ON_910A = 0x200
_STATE_STARTED, _STATE_ENDED, _TYPE_AI_CPU = 1, 2, 1


@dataclass(frozen=True)
class TaskLog:
    executions: Frame
    """`frames.TASK_LOG`."""
    unpaired_count: int

    @classmethod
    def read(cls, device: Device) -> TaskLog:
        entries = _read_entries(device)
        executions = _paired(entries, device).select(*frames.TASK_LOG)
        return cls(executions, len(entries) - 2 * len(executions))


def _paired(entries: Frame, device: Device) -> Frame:
    partner = paged(_ends_of_starts(entries))
    # In file order the starts are almost sorted, which makes every later gather cheap.
    starts = np.flatnonzero(partner >= 0)
    starts = starts[stable_order(entries["ticks"][starts])]
    executions = entries.select("stream", "task", "context", "ticks", "kind").take(starts)
    return executions.assign(
        end=entries["ticks"][partner[starts]],
        batch=batches_of(executions, device.flips),
        kind=kind_names(executions["kind"], device),
    )


def _ends_of_starts(entries: Frame) -> np.ndarray:
    """For each start, the row of its end. Any other entry gets -1."""
    keys = paged(task_key(entries["stream"], entries["task"], entries["context"]))
    order = paged(stable_order(keys, paged(entries["ticks"] * 2 + entries["is_end"])))
    is_end = entries["is_end"][order]
    pairs = np.flatnonzero(~is_end[:-1] & is_end[1:] & ~changes(keys[order])[1:])
    partner = np.full(len(entries), -1)
    partner[order[pairs]] = order[pairs + 1]
    return partner


def entries_in(device: Device, kind: str) -> Frame:
    """The starts and ends in `stars_soc`, `hwts` or `hwts.aiv_data`."""
    if kind != "stars_soc":
        return device.slices.decode(kind, layouts.HWTS_LOG, _hwts)
    if device.capture.has_long_task_ids:
        return device.slices.decode(kind, layouts.STARS_LOG_950, _stars_950)
    return device.slices.decode(kind, layouts.STARS_LOG, lambda r: _stars(r, device))


def _read_entries(device: Device) -> Frame:
    if device.chip.scheduler in (Scheduler.STARS, Scheduler.STARS_950):
        return entries_in(device, "stars_soc")
    logs = [entries_in(device, kind) for kind in ("hwts", "hwts.aiv_data")]
    if device.chip.family == CHIP_910A.family:
        logs.append(_aicpu_states(device))
    return Frame.concat(logs)


def _stars(records: np.ndarray, device: Device) -> Frame:
    start_function = records["header"] & (FUNCTION_MASK - 1)  # an end's is one more
    is_context = start_function == Function.CONTEXT_START
    is_entry = is_context | (start_function == Function.TASK_START)
    records, is_context = select(records, is_entry), is_context[is_entry]
    header = records["header"].copy()
    sqe_type = header >> _SQE_TYPE_SHIFT
    never_swapped = ~is_context & ((sqe_type == 3) | (sqe_type == 4))
    return device.ids_in(records, never_swapped).assign(
        ticks=records["ticks"].astype(np.int64),
        context=np.where(is_context, records["context"].astype(np.int32), NO_CONTEXT),
        kind=np.where(is_context, records["sub_type"] + np.uint16(_SUB_TASK), sqe_type),
        is_end=(header & 1).astype(bool),
    )


def _stars_950(records: np.ndarray) -> Frame:
    records = select(records, (records["header"] & FUNCTION_MASK) <= Function.TASK_END)
    stream = np.zeros(len(records), np.uint16)
    return _entries(records, stream, records["header"] >> _SQE_TYPE_SHIFT, records["header"] & 1)


def _hwts(records: np.ndarray) -> Frame:
    records = select(records, (records["header"] & 7) <= 1)
    stream = records["stream"] & NARROW_STREAM_MASK
    return _entries(records, stream, records["task_type"], records["header"] & 1)


def _aicpu_states(device: Device) -> Frame:
    records = device.track(Tag.TASK_STATE, layouts.TASK_STATE)
    is_entry = np.isin(records["state"], (_STATE_STARTED, _STATE_ENDED))
    records = select(records, is_entry & (records["task_type"] == _TYPE_AI_CPU))
    stream, kind = records["stream"] & NARROW_STREAM_MASK, np.full(len(records), _AI_CPU_ON_910A)
    return _entries(records, stream, kind, records["state"] == _STATE_ENDED)


def _entries(
    records: np.ndarray, stream: np.ndarray, kind: np.ndarray, is_end: np.ndarray
) -> Frame:
    return fields_of(records, "task", "ticks").assign(
        stream=stream.astype(np.uint16),
        context=np.full(len(records), NO_CONTEXT, np.int32),
        kind=kind.astype(np.uint16),
        is_end=is_end.astype(bool),
    )


def kind_names(kinds: np.ndarray, device: Device) -> Text:
    if device.chip.family == CHIP_910A.family:  # its log does not say
        return texts_of(kinds, lambda kind: "AI_CPU" if kind == _AI_CPU_ON_910A else "Other")
    names = {
        Scheduler.STARS: enums.SQE_TYPES,
        Scheduler.STARS_950: enums.SQE_TYPES_950,
        Scheduler.HWTS: enums.HWTS_TYPES,
    }[device.chip.scheduler]
    names = names | {number + _SUB_TASK: name for number, name in enums.SUB_TASK_TYPES.items()}
    return texts_of(kinds, lambda kind: names.get(kind, str(kind % _SUB_TASK)))
