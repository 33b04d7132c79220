"""A device's runs on the wall clock, each tied to the launch that it comes from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.readers.raw.device.join import launch_of_runs
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT
from ascend_viewer.readers.raw.host.records import Host

RUN_COLUMNS = (
    "start_ns",
    "duration_ns",
    "exact_ns",
    "stream",
    "task",
    "context",
    "batch",
    "launch",
)
_HOUR_NS = 3600 * 10**9
_LONGEST_CAPTURE_NS = 30 * 24 * _HOUR_NS


@dataclass(frozen=True)
class Runs:
    frame: Frame
    """The task log's columns, with `start_ns`, `duration_ns` and the unrounded `exact_ns`; its row
    of the log (`logged`) and of the host's launches (`launch`); `is_work`, `is_captured` and,
    if it is no warm-up either, `is_shown`."""
    own_launches: np.ndarray
    """The rows of the host's launches that went to this device."""
    implausible_count: int
    warm_up_count: int

    @classmethod
    def join(cls, logged: Frame, device: Device, host: Host) -> Runs:
        clock = device.clock or _clock_from_first_run(logged, device)
        runs = _timed(logged if clock else logged.take(slice(0)), clock or Clock())
        is_plausible = _is_plausible(runs, device)
        runs = runs.assign(logged=np.arange(len(runs))).take(is_plausible)
        is_own = host.launches["device"] == device.number
        keys, own = _keys_of(host, is_own, device), np.flatnonzero(is_own)
        host_clock = device.capture.host_clock if device.clock else None
        found = launch_of_runs(keys, runs, host_clock, logs_flips=device.chip.logs_flips)
        launch = pick(own, found, NO_ROW)
        end_ns = runs["start_ns"] + runs["duration_ns"]
        is_captured = end_ns >= device.capture.start_ns
        is_warm_up = _is_warm_up(launch, runs["context"], device)
        runs = runs.assign(
            launch=launch,
            is_work=host.contexts.is_work(launch, runs["context"]),
            is_captured=is_captured,
            is_shown=is_captured & ~is_warm_up,
        )
        return cls(runs, own, len(is_plausible) - len(runs), int(is_warm_up.sum()))


def _clock_from_first_run(runs: Frame, device: Device) -> Clock | None:
    """Without the start logs, durations and gaps are still right."""
    mhz = device.metadata.device_counter_mhz
    if mhz is None or len(runs) == 0:
        return None
    return Clock(max(int(runs["ticks"][0]), 0), device.metadata.start_ns or 0, mhz)


def _timed(runs: Frame, clock: Clock) -> Frame:
    start_ns = clock.wall_ns(runs["ticks"])
    return runs.assign(
        start_ns=start_ns,
        duration_ns=clock.wall_ns(runs["end"]) - start_ns,
        exact_ns=(runs["end"] - runs["ticks"]) * 1000.0 / clock.mhz,
    )


def _is_plausible(runs: Frame, device: Device) -> np.ndarray:
    """One corrupt time would outweigh every real task, so times far outside the capture go."""
    first_ns = device.metadata.start_ns or 0
    last_ns = max(device.capture.host.metadata.end_ns or 0, device.metadata.end_ns or 0)
    if last_ns <= first_ns:
        last_ns = first_ns + _LONGEST_CAPTURE_NS
    start_ns, duration_ns = runs["start_ns"], runs["duration_ns"]
    is_inside = (start_ns > first_ns - _HOUR_NS) & (start_ns + duration_ns < last_ns + _HOUR_NS)
    return is_inside & (duration_ns >= 0)


def _is_warm_up(launch: np.ndarray, context: np.ndarray, device: Device) -> np.ndarray:
    """A profiler that attaches to a running process may see only part of a graph's first run."""
    if not (device.chip.is_native and device.metadata.setting("dynamic") == "on"):
        return np.zeros(len(launch), bool)
    alike = group_rows(launch, context)
    is_warm_up = np.zeros(len(launch), bool)
    is_warm_up[alike.first_rows[np.bincount(alike.ids) > 1]] = True
    return is_warm_up & (launch != NO_ROW)


def _keys_of(host: Host, is_own: np.ndarray, device: Device) -> Frame:
    keys = host.launches.select("stream", "task", "batch", "ticks").take(is_own)
    if device.capture.has_long_task_ids:
        keys = keys.assign(stream=np.zeros_like(keys["stream"]), batch=np.zeros_like(keys["batch"]))
    return keys


def identified(runs: Frame, device: Device, host: Host) -> Frame:
    """The `RUN_COLUMNS`, with the ids as the model has them."""
    return runs.select(*RUN_COLUMNS).assign(
        stream=streams_of(runs, device, host),
        task=runs["task"].astype(np.int64),
        context=np.where(runs["context"] == NO_CONTEXT, UNKNOWN_32, runs["context"]),
    )


def streams_of(runs: Frame, device: Device, host: Host) -> np.ndarray:
    """A chip with long task ids logs no stream; the host knows it."""
    if device.capture.has_long_task_ids:
        return pick(host.launches["stream"].astype(np.int32), runs["launch"], UNKNOWN_32)
    return runs["stream"].astype(np.int32)
