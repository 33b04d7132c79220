"""Joining one device's records to the host's, into that rank's main tables."""

from collections.abc import Iterator

import numpy as np

from ascend_viewer.model.frame import Frame, known
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.schema import SCHEMAS
from ascend_viewer.readers.raw import gaps, health
from ascend_viewer.readers.raw.communication import (
    AICPU_KERNEL,
    CommunicationRecords,
    collectives_of,
    communication_tasks,
)
from ascend_viewer.readers.raw.counter_records import Side, Tally, sides_of, tally_counters
from ascend_viewer.readers.raw.counters import counter_columns
from ascend_viewer.readers.raw.device import Device
from ascend_viewer.readers.raw.host import Host
from ascend_viewer.readers.raw.matching import NO_ROW, pick
from ascend_viewer.readers.raw.operators import kernels_of, operators_of
from ascend_viewer.readers.raw.runs import Runs, streams_of
from ascend_viewer.readers.raw.steps import steps_of
from ascend_viewer.readers.raw.task_log import TaskLog
from ascend_viewer.readers.raw.tasks import flows_of, tasks_of
from ascend_viewer.readers.raw.transfers import transfers_of

KERNEL_TIMES = "kernel_times"
"""Every kernel's type, core, start and unrounded duration: what op_statistic is summed from."""


def join_device(
    device: Device, log: TaskLog, host: Host, communication: CommunicationRecords
) -> tuple[dict[str, Frame], list[Notice]]:
    capture = device.capture
    joined = Runs.join(log.runs, device, host)
    runs = joined.frame
    kernels = kernels_of(runs, device, host)
    members = communication_tasks(runs, capture, host, communication)
    collectives, collective_rows = collectives_of(members, capture, host)
    members = members.assign(collective=collective_rows, stream=streams_of(members, device, host))
    operators = operators_of(kernels, collectives, host)
    tasks = tasks_of(runs, kernels, members, device, host)
    sides = sides_of(device)
    tally = _tally(device, sides, runs, operators, host)
    checks = [
        *health.task_checks(joined, tasks, host, device),
        *health.operator_checks(
            operators.assign(is_on_core=_is_on_core(operators, host)), tasks, tally
        ),
        health.aging_check(device, tasks),
    ]
    tables = {
        "operators": _in_schema("operators", operators).assign(
            **counter_columns(device, sides, tally, operators)
        ),
        "tasks": _in_schema("tasks", tasks, "exact_ns", "kernel", "vendor_kind"),
        "flows": flows_of(tasks, collectives, device, host),
        "transfers": transfers_of(members, communication.infos, collectives),
        "steps": steps_of(device),
        "health": health.health_table(checks),
        KERNEL_TIMES: kernels.select("type", "core", "start_ns", "exact_ns"),
    }
    notices = list(gaps.device_notices(device, has_counter_settings=bool(sides)))
    if gaps.has_task_log(device):
        notices += [*health.health_notices(checks, device), *_run_notices(device, log, joined)]
        notices += _operator_notices(device, operators, kernels, members)
    return tables, notices


def _is_on_core(frame: Frame, host: Host) -> np.ndarray:
    """For rows with a `launch`: whether that is of a kernel on a cube or vector core."""
    launches = host.launches
    is_kernel = launches["is_operator"] & ~launches["type"].isin("KERNEL_AICPU", "STARS_COMMON")
    return pick(is_kernel, frame["launch"], False)


def _tally(device: Device, sides: list[Side], runs: Frame, operators: Frame, host: Host) -> Tally:
    if not sides:
        return Tally(sides, len(operators))
    rows = np.flatnonzero(known(operators["run"]))
    operator_of_run = np.full(len(runs), NO_ROW)
    operator_of_run[operators["run"][rows]] = rows
    runs = runs.assign(operator=operator_of_run, is_on_core=_is_on_core(runs, host))
    return tally_counters(device, sides, runs, operators)


def _in_schema(table: str, frame: Frame, *extras: str) -> Frame:
    return frame.select(*(name for name in SCHEMAS[table] if name in frame), *extras)


def _run_notices(device: Device, log: TaskLog, runs: Runs) -> Iterator[Notice]:
    folder = device.part.folder
    if log.unpaired_count:
        yield Notice.of("raw-marks-unpaired", file=folder, count=log.unpaired_count)
    if runs.implausible_count:
        yield Notice.of("raw-times-implausible", file=folder, count=runs.implausible_count)


def _operator_notices(
    device: Device, operators: Frame, kernels: Frame, members: Frame
) -> Iterator[Notice]:
    if len(operators) == 0:
        yield Notice.of("raw-no-operators", file=device.part.folder)
    elif device.capture.level == 0:
        yield Notice.of("no-operator-types")
    if recovered_count := members["recovered"].sum():
        yield Notice.of("raw-tasks-recovered", count=recovered_count)
    is_expanded = kernels["name"].contains(AICPU_KERNEL) | kernels["core"].isin("HCCL_AI_CPU")
    if is_expanded.any() or "mc2_comm_info" in device.capture.host.slices:
        yield Notice.of("raw-aicpu-communication")
