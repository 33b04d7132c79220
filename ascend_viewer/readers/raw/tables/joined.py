"""Joining each device's records to the host's, into that rank's main tables.

1. Executions are matched to launches for the whole capture, by their ids alone. This cannot be done
   piece by piece: ids wrap, and a graph's task runs long after its launch.
2. Windows of time then get their descriptions, tensors and counters, which are most of the bytes.
3. Collectives are put together last, because they cross windows and are numbered from the start.

The first two steps use every core. Threads suffice, since NumPy and Arrow release the interpreter.
"""

import math
from collections import defaultdict, deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.jobs.parts import in_threads
from ascend_viewer.jobs.processes import core_count
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, part_of
from ascend_viewer.model.schema import in_time_order
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.counters.records import TIMED_KIND, counter_layout
from ascend_viewer.readers.raw.device.executions import Executions
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import TaskLog
from ascend_viewer.readers.raw.device.traffic import read_traffic
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Slices
from ascend_viewer.readers.raw.format.windows import Survey
from ascend_viewer.readers.raw.host.calls import CallIndex
from ascend_viewer.readers.raw.host.launches import TRACK_KINDS, read_launches
from ascend_viewer.readers.raw.host.records import WINDOWED_KINDS, Host, HostWindow
from ascend_viewer.readers.raw.tables import health, missing
from ascend_viewer.readers.raw.tables.collectives import collective_calls_of, collectives_of
from ascend_viewer.readers.raw.tables.expanded import Expanded, aicpu_streams_of
from ascend_viewer.readers.raw.tables.flows import flows_of
from ascend_viewer.readers.raw.tables.operators import with_model_names
from ascend_viewer.readers.raw.tables.steps import iterations_of, step_points, steps_of
from ascend_viewer.readers.raw.tables.tasks import with_expanded_names
from ascend_viewer.readers.raw.tables.transfers import transfers_of
from ascend_viewer.readers.raw.tables.window import (
    WindowJoin,
    has_untimed_counters,
    in_schema,
    windows_of,
)

Joined = tuple[dict[str, Frame], list[Notice]]

WINDOW_ROWS = 2**17
"""The most executions in a window."""
_WINDOWS_SHARE = 0.85
"""The windows' share of a device's progress. The rest is collectives, arrows and checks."""


def join_capture(
    capture: Capture, wanted: Wanted, progress: Progress
) -> tuple[Host, Frame, list[Joined]]:
    """Returns the host, its launches with `frames.LAUNCH_FLAGS`, and each device's tables."""
    devices = [Device(capture, folder) for folder in capture.devices]
    with ThreadPoolExecutor(core_count()) as pool:
        launches = pool.submit(read_launches, capture)
        matches = deque(pool.submit(_matched, device, launches) for device in devices)
        calls = pool.submit(CallIndex, capture.host.slices)
        surveys = _start_surveys(capture, devices, pool)
    host = Host(capture, launches.result(), calls.result())
    of_host, *of_devices = ({name: s.result() for name, s in some.items()} for some in surveys)
    flags: dict[str, Any] = {
        name: np.zeros(len(host.launches), bool) for name in frames.LAUNCH_FLAGS
    }
    if not devices:
        flags = HostWindow.read(capture, host, {}, np.arange(len(host.launches))).flags.columns
    joined = []
    for place, (device, of_device) in enumerate(zip(devices, of_devices, strict=True)):
        executions, streams = matches.popleft().result(), aicpu_streams_of(device)
        join = WindowJoin(device, executions.frame, host, of_host, of_device, streams, wanted)
        first, last = (place + np.array([0, _WINDOWS_SHARE])) / len(devices)
        stacked = _join_windows(join, flags, part_of(progress, first, last))
        joined.append(_finished(join, stacked, executions, host.launches.assign(**flags)))
    return host, host.launches.assign(**flags), joined


def _matched(device: Device, launches: Future[Frame]) -> Executions:
    return Executions.join(TaskLog.read(device), device, launches.result())


def _start_surveys(
    capture: Capture, devices: list[Device], pool: Executor
) -> list[dict[str, Future[Survey]]]:
    """Starts the host's surveys, then each device's. A capture that fits one window needs none."""
    host = capture.host.slices
    tracks = (series for kind in TRACK_KINDS for series in host.of(kind))
    is_long = sum(series.size for series in tracks) > WINDOW_ROWS * layouts.TASK_TRACK.itemsize

    def started(slices: Slices, kinds: dict[str, Any], field: str) -> dict[str, Future[Survey]]:
        return {
            series.prefix: pool.submit(Survey.of, slices, series, layout, field)
            for kind, layout in kinds.items()
            for series in slices.of(kind)
            if is_long and layout is not None
        }

    counters = (started(one.slices, {TIMED_KIND: counter_layout(one)}, "end") for one in devices)
    return [started(host, WINDOWED_KINDS, "ticks"), *counters]


def _join_windows(
    join: WindowJoin, flags: dict[str, np.ndarray], progress: Progress
) -> dict[str, GrowingFrame]:
    """Each table of `WindowJoin`, stacked. Fills in the flags of the device's launches."""
    device, host = join.device, join.host
    is_left = host.launches["device"] == device.number
    if device.folder is device.capture.devices[0]:  # it answers for the absent devices too
        present = np.array([folder.device for folder in device.capture.devices])
        is_left |= ~np.isin(host.launches["device"], present)
    is_left = np.append(is_left, False)
    is_left[join.executions["launch"]] = False
    unexecuted = np.flatnonzero(is_left)
    count = math.ceil(max(len(join.executions), len(unexecuted), 1) / WINDOW_ROWS)
    if not join.host_surveys or has_untimed_counters(device) or host.calls.has_endless_call:
        count = 1
    stacked: dict[str, GrowingFrame] = defaultdict(GrowingFrame)
    stacked |= {name: GrowingFrame(len(join.executions)) for name in ("operators", "tasks")}
    for done, tables in enumerate(in_threads(join, windows_of(join.executions, unexecuted, count))):
        own_flags = tables.pop("launch_flags")
        for name, values in flags.items():
            values[own_flags["launch"]] = own_flags[name]
        for name, rows in tables.items():
            stacked[name].append(rows)
        progress((done + 1) / count)
    return stacked


def _finished(
    join: WindowJoin, stacked: dict[str, GrowingFrame], executions: Executions, launches: Frame
) -> Joined:
    device, host, columns = join.device, join.host, join.wanted.operator_columns
    kernels = stacked.pop("operators")
    parts = {name: rows.finished() for name, rows in stacked.items()}
    collectives, rows = collectives_of(parts["members"], device.capture, host)
    members, tasks, expanded = parts["members"].assign(collective=rows), parts["tasks"], None
    if join.aicpu_streams:
        expanding, streams = parts["expanding_kernels"], join.aicpu_streams
        expanded = Expanded.join(join.executions, expanding, collectives, streams, device, host)
        tasks = with_expanded_names(tasks, join.executions, expanded.tasks)
        if not join.for_export:
            collectives = Frame.concat([collectives, expanded.fused])
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(_other_tables, join, parts, tasks, members, collectives, expanded)
        listed = in_schema("operators", with_model_names(collectives, host))
        operators = kernels.merged_with(join.wanted_of(listed), "start_ns")
        checks = health.checks_of(
            join.executions, tasks, operators, parts.get("counter_records"), device, launches
        )
    tables, listed = pending.result(), operators.without(*health.OPERATOR_FLAGS)
    if join.for_export:
        tables["vendor_operators"] = listed
    elif columns:
        tables = {"operators": listed.select(*(name for name in listed if name in columns))}
    else:
        tables |= {"operators": listed, "health": health.health_table(checks)}
    notices = list(missing.device_notices(device))
    if missing.has_task_log(device):
        is_shown = bool(parts["expansion"]["is_shown"].any())
        notices += health.health_notices(checks, device)
        notices += missing.execution_notices(device, executions)
        notices += missing.operator_notices(device, operators, members)
        notices += missing.expansion_notices(device, expanded, kernels_show_it=is_shown)
    return tables, notices


def _other_tables(
    join: WindowJoin,
    parts: dict[str, Frame],
    tasks: Frame,
    members: Frame,
    collectives: Frame,
    expanded: Expanded | None,
) -> dict[str, Frame]:
    """Builds the wanted tables other than the operators and the checks."""
    device = join.device
    if join.for_export:
        return {
            "vendor_tasks": in_schema("vendor_tasks", tasks),
            "vendor_kernels": parts["vendor_kernels"],
            "vendor_steps": iterations_of(step_points(device)),
            "vendor_traffic": read_traffic(device)[0],
        }
    listed = in_schema("tasks", tasks)
    if expanded and (phases := expanded.phases(device)):
        listed = Frame.concat([listed, phases])
    if join.wanted.tables == {"operators"}:
        return {"tasks": listed}
    transfers = transfers_of(members, parts["stated_transfers"], collectives)
    if expanded:
        transfers = Frame.concat([transfers, expanded.transfers(device)])
        transfers = transfers.take(stable_order(transfers["start_ns"]))
    return {
        "tasks": listed,
        "flows": in_time_order("flows", flows_of(tasks, collectives, device, join.host)),
        "transfers": transfers,
        "collective_calls": collective_calls_of(collectives, parts["node_calls"], device.capture),
        "steps": steps_of(device),
    }
