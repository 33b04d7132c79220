"""A device's executions on the wall clock, each tied to the launch that it comes from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, find, pick
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.join import launch_of_executions
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import TaskLog
from ascend_viewer.readers.raw.format.batches import batches_of
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.host.records import HostWindow

_HOUR_NS = 3600 * 10**9
_LONGEST_CAPTURE_NS = 30 * 24 * _HOUR_NS


@dataclass(frozen=True)
class Executions:
    frame: Frame
    """`frames.EXECUTIONS`."""
    unpaired_count: int
    implausible_count: int
    warm_up_count: int

    @classmethod
    def join(cls, log: TaskLog, device: Device, launches: Frame) -> Executions:
        logged = log.executions
        clock = device.clock or _clock_from_first_execution(logged, device)
        executions = _timed(logged if clock else logged.take(slice(0)), clock or Clock())
        is_plausible = is_near_capture(executions["start_ns"], executions["duration_ns"], device)
        executions = executions.take(is_plausible)
        is_own = launches["device"] == device.number
        keys = _keys_of(launches, is_own, device)
        host_clock = device.capture.host_clock if device.clock else None
        found = launch_of_executions(
            keys, executions, host_clock, logs_flips=device.chip.logs_flips
        )
        launch = found if is_own.all() else pick(np.flatnonzero(is_own), found, NO_ROW)
        end_ns = executions["start_ns"] + executions["duration_ns"]
        is_captured = end_ns >= device.capture.start_ns
        is_warm_up = _is_warm_up(launch, executions["context"], device)
        executions = executions.assign(
            launch=launch,
            block_record=_block_records(executions, device),
            is_captured=is_captured,
            is_shown=is_captured & ~is_warm_up,
            is_task=is_captured & ~is_warm_up & ~_is_wrapper(executions),
        ).select(*frames.EXECUTIONS)
        implausible_count = len(is_plausible) - len(executions)
        return cls(executions, log.unpaired_count, implausible_count, int(is_warm_up.sum()))


def _clock_from_first_execution(executions: Frame, device: Device) -> Clock | None:
    """For lack of start logs, put the first task at the capture's start. Durations stay right."""
    mhz = device.metadata.device_counter_mhz
    if mhz is None or len(executions) == 0:
        return None
    return Clock(max(int(executions["ticks"][0]), 0), device.metadata.start_ns or 0, mhz)


def _timed(executions: Frame, clock: Clock) -> Frame:
    start_ns = clock.wall_ns(executions["ticks"])
    return executions.assign(
        start_ns=start_ns,
        duration_ns=clock.wall_ns(executions["end"]) - start_ns,
        exact_ns=(executions["end"] - executions["ticks"]) * 1000.0 / clock.mhz,
    )


def is_near_capture(
    start_ns: np.ndarray, duration_ns: np.ndarray | int, device: Device
) -> np.ndarray:
    """Which times are within an hour of the capture. A corrupt one would swamp every total."""
    first_ns = device.metadata.start_ns or 0
    last_ns = max(device.capture.host.metadata.end_ns or 0, device.metadata.end_ns or 0)
    if last_ns <= first_ns:
        last_ns = first_ns + _LONGEST_CAPTURE_NS
    is_inside = (start_ns > first_ns - _HOUR_NS) & (start_ns + duration_ns < last_ns + _HOUR_NS)
    return is_inside & (duration_ns >= 0)


def _is_warm_up(launch: np.ndarray, context: np.ndarray, device: Device) -> np.ndarray:
    """Marks each graph task's first execution under `--dynamic=on`, as it may be incomplete."""
    if not (device.chip.is_native and device.metadata.setting("dynamic") == "on"):
        return np.zeros(len(launch), bool)
    alike = group_rows(launch, context)
    is_warm_up = np.zeros(len(launch), bool)
    is_warm_up[alike.first_rows[np.bincount(alike.ids) > 1]] = True
    return is_warm_up & (launch != NO_ROW)


def _is_wrapper(executions: Frame) -> np.ndarray:
    """Which rows are whole tasks that are also logged as contexts, and so would count twice."""
    firsts = np.flatnonzero(executions["context"] == 0)
    is_wrapper = np.zeros(len(executions) + 1, bool)
    if len(firsts):
        keys = task_key(executions["stream"], executions["task"])
        may_wrap = np.isin(executions["task"], executions["task"][firsts], kind="table")
        wholes = np.flatnonzero(may_wrap & (executions["context"] == NO_CONTEXT))
        whole_starts = AsOfIndex(keys[wholes], executions["ticks"][wholes])
        whole = pick(wholes, whole_starts.latest(keys[firsts], executions["ticks"][firsts]), NO_ROW)
        is_wrapper[whole[executions["end"][whole] >= executions["ticks"][firsts]]] = True
    return is_wrapper[:-1]


def _block_records(executions: Frame, device: Device) -> np.ndarray:
    records = device.block_counts
    if len(records) == 0:
        return np.broadcast_to(NO_ROW, len(executions))
    decided = device.ids_in(records).assign(ticks=records["ticks"].astype(np.int64))
    keys = task_key(decided["stream"], decided["task"], batches_of(decided, device.flips))
    return find(keys, task_key(executions["stream"], executions["task"], executions["batch"]))


def _keys_of(launches: Frame, is_own: np.ndarray, device: Device) -> Frame:
    keys = launches.select("stream", "task", "batch", "ticks").take(is_own)
    if device.capture.has_long_task_ids:
        keys = keys.assign(stream=np.zeros_like(keys["stream"]), batch=np.zeros_like(keys["batch"]))
    return keys


def with_model_ids(executions: Frame, device: Device, host: HostWindow) -> Frame:
    """`frames.TIMES_AND_IDS`, with the ids in the model's types."""
    return executions.select(*frames.TIMES_AND_IDS).assign(
        stream=streams_of(executions, device, host),
        task=executions["task"].astype(np.int64),
        context=np.where(executions["context"] == NO_CONTEXT, UNKNOWN_32, executions["context"]),
    )


def streams_of(executions: Frame, device: Device, host: HostWindow) -> np.ndarray:
    """Each execution's stream. A chip with long task ids logs none, so use its launch's."""
    if device.capture.has_long_task_ids:
        return pick(host.launches["stream"].astype(np.int32), executions["launch"], UNKNOWN_32)
    return executions["stream"].astype(np.int32)
