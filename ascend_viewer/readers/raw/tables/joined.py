"""Joining each device's records to the host's, into that rank's main tables.

NumPy and Arrow release the GIL, so a second thread takes about half of the work.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

import numpy as np

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import SCHEMAS, VENDOR_TABLES, in_time_order
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.counters.columns import counter_columns
from ascend_viewer.readers.raw.counters.records import tally_by_time, tally_in_order
from ascend_viewer.readers.raw.counters.tally import Tally
from ascend_viewer.readers.raw.device.executions import Executions, streams_of
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.device.task_log import TaskLog
from ascend_viewer.readers.raw.device.traffic import read_traffic
from ascend_viewer.readers.raw.format.platforms import Scheduler
from ascend_viewer.readers.raw.host.records import Host
from ascend_viewer.readers.raw.host.tensors import read_tensor_lists
from ascend_viewer.readers.raw.tables import health, missing
from ascend_viewer.readers.raw.tables.collectives import (
    collective_calls_of,
    collectives_of,
    communication_tasks,
)
from ascend_viewer.readers.raw.tables.expanded import Expanded
from ascend_viewer.readers.raw.tables.flows import flows_of
from ascend_viewer.readers.raw.tables.operators import kernels_of, operators_of
from ascend_viewer.readers.raw.tables.steps import iterations_of, step_points, steps_of
from ascend_viewer.readers.raw.tables.tasks import tasks_of
from ascend_viewer.readers.raw.tables.transfers import transfers_of

T = TypeVar("T")
Joined = tuple[dict[str, Frame], list[Notice]]

_STAGES = 5
"""The four of `_join_device`, and normalising."""


def join_capture(capture: Capture, wanted: Wanted, progress: Progress) -> tuple[Host, list[Joined]]:
    devices = [Device(capture, folder) for folder in capture.devices]
    with ThreadPoolExecutor(1) as pool:
        tensors = _started(pool, partial(read_tensor_lists, capture.host.slices))
        ahead = deque(_read_ahead(device, pool) for device in devices)
        host = Host.read(capture, tensors.result)
        shares = iter(np.linspace(0, 1, _STAGES * len(devices) + 1)[1:])
        return host, [
            _join_device(
                device, *ahead.popleft(), host, pool, wanted, lambda: progress(next(shares))
            )
            for device in devices
        ]


def _started(pool: Executor, work: Callable[[], T]) -> Future[T]:
    """For work that sorts whole columns. In a very large capture, two at once would not fit."""
    future = pool.submit(work)
    if paging.is_in_use():
        wait([future])
    return future


def _read_ahead(device: Device, pool: Executor) -> tuple[Future[TaskLog], Future[Tally]]:
    """Start reading the task log and the counters, which need no host records."""
    log = _started(pool, partial(TaskLog.read, device))
    return log, pool.submit(lambda: tally_by_time(device, log.result().executions))


def _join_device(
    device: Device,
    pending_log: Future[TaskLog],
    early_tally: Future[Tally],
    host: Host,
    pool: Executor,
    wanted: Wanted,
    end_stage: Callable[[], None],
) -> Joined:
    capture, log = device.capture, pending_log.result()
    for_export, columns = bool(wanted.tables & VENDOR_TABLES), wanted.operator_columns
    joined = Executions.join(log.executions, device, host)
    executions = joined.frame
    end_stage()
    kernels = kernels_of(executions, device, host)
    members = communication_tasks(executions, capture, host)
    collectives, collective_rows = collectives_of(members, capture, host)
    members = members.assign(collective=collective_rows, stream=streams_of(members, device, host))
    expanded = Expanded.join(executions, kernels, collectives, device, host)
    if expanded and not for_export:  # the vendor's operator list knows nothing of expansion
        kernels, collectives = expanded.marked(kernels), Frame.concat([collectives, expanded.fused])

    def task_tables() -> dict[str, Frame]:
        queued = expanded.tasks if expanded else Frame()
        tasks = tasks_of(executions, kernels, members, queued, device, host, for_export=for_export)
        if for_export:
            return {
                "tasks": tasks,
                "vendor_kernels": _in_schema("vendor_kernels", kernels),
                "vendor_steps": iterations_of(step_points(device)),
                "vendor_traffic": read_traffic(device)[0],
            }
        if wanted.tables == {"operators"}:
            return {"tasks": tasks}
        transfers = transfers_of(members, host.communication.infos, collectives)
        if expanded:
            transfers = Frame.concat([transfers, expanded.transfers(device)])
            transfers = transfers.take(stable_order(transfers["start_ns"]))
        return {
            "tasks": tasks,
            "flows": in_time_order("flows", flows_of(tasks, collectives, device, host)),
            "transfers": transfers,
            "collective_calls": collective_calls_of(collectives, capture, host),
            "steps": steps_of(device),
        }

    end_stage()
    pending = _started(pool, task_tables)
    operators = _with_log_rows(operators_of(kernels, collectives, host), executions, host)
    tally = (
        None
        if columns
        else _final_tally(early_tally.result(), device, log, executions, operators, host)
    )
    if for_export:  # the vendor takes an operator's model from its description
        is_bare = pick(host.launches["is_bare"], operators["launch"], False)
        operators = operators.assign(model=np.where(is_bare, UNKNOWN, operators["model"]))
    end_stage()
    counters = {} if tally is None else counter_columns(device, tally, operators)
    tables = pending.result()
    end_stage()
    checks = health.checks_of(joined, tables["tasks"], operators, tally, device, host)
    listed = _in_schema("operators", operators).assign(**counters)
    if for_export:
        tables["vendor_operators"] = listed
        tables["vendor_tasks"] = _in_schema("vendor_tasks", tables.pop("tasks"))
    elif columns:
        tables = {"operators": listed.select(*(name for name in listed if name in columns))}
    else:
        tables["operators"], tables["tasks"] = listed, _in_schema("tasks", tables["tasks"])
        if expanded and (phases := expanded.phases(device)):
            tables["tasks"] = Frame.concat([tables["tasks"], phases])
        tables["health"] = health.health_table(checks)
    notices = list(missing.device_notices(device))
    if missing.has_task_log(device):
        notices += [
            *health.health_notices(checks, device),
            *missing.execution_notices(device, log, joined),
        ]
        notices += missing.operator_notices(device, operators, members)
        notices += missing.expansion_notices(device, kernels, expanded)
    return tables, notices


def _with_log_rows(operators: Frame, executions: Frame, host: Host) -> Frame:
    """Add `log_row` and `is_on_core`, by which counters are matched and checked."""
    return operators.assign(
        log_row=pick(executions["log_row"], np.maximum(operators["execution"], NO_ROW), NO_ROW),
        is_on_core=pick(host.launches["is_on_core"], operators["launch"], False),
    )


def _final_tally(
    early: Tally, device: Device, log: TaskLog, executions: Frame, operators: Frame, host: Host
) -> Tally:
    """Recount the counter records where the first count, made without the host's, is wrong.

    An HWTS chip's records go to the kernels in order, and only the host says which tasks are
    kernels. A MIX kernel takes no more block records than the host gave it blocks.
    """
    if early.sides and device.chip.scheduler is Scheduler.HWTS:
        is_on_core = pick(host.launches["is_on_core"], executions["launch"], False)
        return tally_in_order(device, log.executions, executions["log_row"][is_on_core])
    limits = early.block_counts.copy()
    limited = operators.select("log_row", "mix_blocks").take(known(operators["mix_blocks"]))
    limits[limited["log_row"]] = limited["mix_blocks"]
    return (
        tally_by_time(device, log.executions, limits)
        if (early.block_counts > limits).any()
        else early
    )


def _in_schema(table: str, frame: Frame) -> Frame:
    return frame.select(*(name for name in SCHEMAS[table] if name in frame))
