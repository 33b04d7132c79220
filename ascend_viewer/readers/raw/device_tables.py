"""Joining one device's records to the host's, into that rank's main tables."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future

import numpy as np

from ascend_viewer.model.frame import Frame, known
from ascend_viewer.model.notices import Notice
from ascend_viewer.model.schema import SCHEMAS
from ascend_viewer.readers.raw import gaps, health
from ascend_viewer.readers.raw.chips import Scheduler
from ascend_viewer.readers.raw.communication import (
    AICPU_KERNEL,
    collectives_of,
    communication_tasks,
)
from ascend_viewer.readers.raw.counter_records import Tally, tally_by_time, tally_by_turn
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
    device: Device, log: TaskLog, early_tally: Future[Tally], host: Host, beside: Executor
) -> tuple[dict[str, Frame], list[Notice]]:
    """`early_tally` is that of `tally_by_time`; `beside` takes work that may run meanwhile."""
    capture = device.capture
    joined = Runs.join(log.runs, device, host)
    runs = joined.frame
    kernels = kernels_of(runs, device, host)
    members = communication_tasks(runs, capture, host)
    collectives, collective_rows = collectives_of(members, capture, host)
    members = members.assign(collective=collective_rows, stream=streams_of(members, device, host))
    pending = beside.submit(_timeline_tables, runs, kernels, members, collectives, device, host)

    operators = operators_of(kernels, collectives, host)
    run = np.where(known(operators["run"]), operators["run"], NO_ROW)
    operators = operators.assign(
        logged=pick(runs["logged"], run, NO_ROW), is_on_core=_is_on_core(operators, host)
    )
    tally = _final_tally(early_tally.result(), device, log, runs, operators, host)
    counters = counter_columns(device, tally, operators)

    tables = pending.result()
    checks = [
        *health.task_checks(joined, tables["tasks"], host, device),
        *health.operator_checks(operators, tables["tasks"], tally, capture.level),
        health.aging_check(device, tables["tasks"]),
    ]
    tables |= {
        "operators": _in_schema("operators", operators).assign(**counters),
        "tasks": _in_schema("tasks", tables["tasks"], "exact_ns", "kernel", "vendor_kind"),
        "health": health.health_table(checks),
        KERNEL_TIMES: kernels.select("type", "core", "model", "start_ns", "exact_ns"),
    }
    notices = list(gaps.device_notices(device))
    if gaps.has_task_log(device):
        notices += [*health.health_notices(checks, device), *_run_notices(device, log, joined)]
        notices += _operator_notices(device, operators, kernels, members)
    return tables, notices


def _timeline_tables(
    runs: Frame, kernels: Frame, members: Frame, collectives: Frame, device: Device, host: Host
) -> dict[str, Frame]:
    tasks = tasks_of(runs, kernels, members, device, host)
    return {
        "tasks": tasks,
        "flows": flows_of(tasks, collectives, device, host),
        "transfers": transfers_of(members, host.communication.infos, collectives),
        "steps": steps_of(device),
    }


def _is_on_core(frame: Frame, host: Host) -> np.ndarray:
    """For rows with a `launch`: whether that is of a kernel on a cube or vector core."""
    launches = host.launches
    is_kernel = launches["is_operator"] | launches["undescribed"]
    is_kernel &= ~launches["type"].isin("KERNEL_AICPU", "STARS_COMMON")
    return pick(is_kernel, frame["launch"], False)


def _final_tally(
    early: Tally, device: Device, log: TaskLog, runs: Frame, operators: Frame, host: Host
) -> Tally:
    """Count again where it takes the host's word to do so."""
    if early.sides and device.chip.scheduler is Scheduler.HWTS:
        return tally_by_turn(device, log.runs, runs["logged"][_is_on_core(runs, host)])
    limits = early.block_counts.copy()
    limited = operators.select("logged", "mix_blocks").take(known(operators["mix_blocks"]))
    limits[limited["logged"]] = limited["mix_blocks"]
    return tally_by_time(device, log.runs, limits) if (early.block_counts > limits).any() else early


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
