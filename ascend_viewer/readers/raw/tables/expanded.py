"""The rows that expansion on the AI CPU adds to a rank: collectives, transfers and tasks.

An *ordinary* collective has a row from the host's tasks already. A *fused* one (MC2) runs beside a
matmul, and is known only by the tasks of its kernel.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN_32, Frame
from ascend_viewer.columns.grouping import Groups, cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, find, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device import aicpu
from ascend_viewer.readers.raw.device.aicpu import AicpuRecords
from ascend_viewer.readers.raw.device.executions import is_near_capture
from ascend_viewer.readers.raw.device.expansion import Expansion
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.host import aicpu_streams
from ascend_viewer.readers.raw.host.aicpu_streams import AicpuStreams, groups_on
from ascend_viewer.readers.raw.host.records import Host, HostWindow
from ascend_viewer.readers.raw.tables.collectives import (
    AICPU_KERNEL,
    collective_names,
    indices_in_groups,
)
from ascend_viewer.readers.raw.tables.transfers import decoded_transfers

_GROUP_SET_UP = "hcomAicpuInit"


def aicpu_streams_of(device: Device) -> AicpuStreams | None:
    """Returns the streams that serve groups, or None if the capture records no expansion."""
    slices = device.capture.host.slices
    has_records = aicpu.KIND in device.slices or aicpu_streams.KIND in slices
    is_readable = has_records and aicpu.KIND not in device.chip.undecoded
    return AicpuStreams.read(slices) if is_readable else None


def serves_a_group(kernels: Frame, streams: AicpuStreams, host: HostWindow) -> np.ndarray:
    """Which kernels run on a stream that serves a group, and so do not compute."""
    # A stream's id may mean something else on another device of the process.
    is_on_ai_cpu = host.launches["type"].isin("KERNEL_AICPU")[kernels["launch"]]
    return is_on_ai_cpu & (groups_on(kernels["stream"], streams.of_kernels) != 0)


def marked_as_communication(kernels: Frame, serves: np.ndarray) -> Frame:
    """The kernels, with those that serve a group marked whatever their names."""
    core = kernels["core"].replaced(serves & ~kernels["core"].known, "AI_CPU")
    return kernels.assign(is_communication=serves, core=core)


def expanding_kernels(kernels: Frame, serves: np.ndarray, host: HostWindow) -> Frame:
    expands = serves | kernels["name"].matches(f"{AICPU_KERNEL}$")
    rows = np.flatnonzero(expands & ~kernels["name"].isin(_GROUP_SET_UP))
    expanding = kernels.select("execution", "start_ns", "name", "model").take(rows)
    return expanding.assign(outer_node=host.outer_node_ids(kernels["launch"][rows]))


@dataclass(frozen=True)
class Expanded:
    records: AicpuRecords
    fused: Frame
    """`frames.COLLECTIVES`."""
    tasks: Frame
    """`frames.EXPANDED_TASKS` of the capture, with `name`, `collective` and `is_fused`."""

    @classmethod
    def join(
        cls,
        executions: Frame,
        described: Frame,
        ordinary: Frame,
        streams: AicpuStreams,
        device: Device,
        host: Host,
    ) -> Expanded:
        """Joins a whole device. `described` has the `expanding_kernels` of every window."""
        records = AicpuRecords.read(device)
        expansion = Expansion.join(
            executions, described["execution"], records, streams, device.flips
        )
        kernels = expansion.kernels.assign(**described.columns)
        tasks = expansion.tasks.take(expansion.tasks["is_captured"])
        outer = _ordinary_around(kernels, ordinary)
        is_fused = (outer == NO_ROW) & ~kernels["is_ordinary"]
        fused, fused_rows = _fused_collectives(kernels, is_fused, tasks, device, host)
        names = Text.coded(outer, ordinary["name"]).fill(Text.coded(fused_rows, fused["name"]))
        tasks = tasks.assign(
            name=device.capture.names.strings(pick(records.tasks["name"], tasks["entry"], 0)),
            collective=Text.coded(tasks["kernel"], names),
            is_fused=pick(is_fused, tasks["kernel"], False),
        )
        return cls(records, fused, tasks)

    def transfers(self, device: Device) -> Frame:
        """The tasks that the AI CPU described. At level 0 it describes none."""
        tasks = self.tasks.take(self.tasks["entry"] != NO_ROW)
        entries = self.records.tasks.take(tasks["entry"]).assign(plane=_planes(tasks))
        return tasks.select("start_ns", "duration_ns", "name", "collective").assign(
            stream=tasks["stream"].astype(np.int32),
            group=device.capture.names.strings(tasks["group"]),
            **decoded_transfers(entries).columns,
        )

    def phases(self, device: Device) -> Frame:
        """Rows of `tasks` for the phases of MC2 turns. As in the vendor's trace, with no kind."""
        phases, clock = self.records.phases, device.clock
        if clock is None:
            return Frame()
        start_ns = clock.wall_ns(phases["ticks"])
        duration_ns = clock.wall_ns(phases["end"]) - start_ns
        alike = group_rows(phases["phase"], phases["turn"])
        words = (alike.first(phases[name]).tolist() for name in ("phase", "turn"))
        return Frame(
            start_ns=start_ns,
            duration_ns=duration_ns,
            name=Text.coded(alike.ids, list(map("{} {}".format, *words))),
            stream=phases["stream"].astype(np.int32),
            task=phases["task"].astype(np.int64),
        ).take(
            is_near_capture(start_ns, duration_ns, device)
            & (start_ns + duration_ns >= device.capture.start_ns)
        )


def _ordinary_around(kernels: Frame, ordinary: Frame) -> np.ndarray:
    """Each kernel's row of the host's collectives: the next to end of the node around its launch.

    The vendor ties the two by name, which fails once the host has expanded one of a group's itself.
    """
    ends = AsOfIndex(ordinary["outer_node"], -(ordinary["start_ns"] + ordinary["duration_ns"]))
    return ends.latest(kernels["outer_node"], -kernels["start_ns"])


def _fused_collectives(
    kernels: Frame, is_fused: np.ndarray, tasks: Frame, device: Device, host: Host
) -> tuple[Frame, np.ndarray]:
    """Returns the MC2 collectives, and each kernel's row of them.

    A collective spans its kernel's tasks on the main stream.
    """
    rows = np.flatnonzero(is_fused)
    fused = kernels.take(rows)
    launched = host.launches["ticks"][fused["launch"]]
    index = indices_in_groups(fused["launch"], launched, fused["group"])
    main = tasks.select("kernel", "start_ns", "duration_ns").take(tasks["is_main"])
    owners = Groups.numbered(main["kernel"], len(kernels))
    start_ns = owners.min(main["start_ns"])[rows]
    has_tasks = owners.counts[rows] > 0
    collectives = fused.assign(
        start_ns=start_ns,
        duration_ns=owners.max(main["start_ns"] + main["duration_ns"])[rows] - start_ns,
        name=collective_names(fused["name"], fused["group"], index, fused["occurrence"]),
        type=Text.repeat(None, len(fused)),  # the kernel's own would add the two up in statistics
        core=Text.repeat(COMMUNICATION_CORE, len(fused)),
        group=device.capture.names.strings(fused["group"]),
    )
    places = find(rows[has_tasks], np.arange(len(kernels)))
    return collectives.select(*frames.COLLECTIVES).take(has_tasks), places


def _planes(tasks: Frame) -> np.ndarray:
    """Numbers the planes: a group's main stream first, then the others as their first tasks end.

    Plane 0 of an ordinary collective holds the host's own tasks.
    """
    order = stable_order(tasks["end"])
    side = order[~tasks["is_main"][order] & (tasks["kernel"][order] != NO_ROW)]
    lanes = group_rows(tasks["group"][side], tasks["stream"][side])
    by_first_end = np.argsort(lanes.first_rows)
    numbers = np.empty(lanes.size, np.int32)
    numbers[by_first_end] = cumulative_count(lanes.first(tasks["group"][side])[by_first_end]) + 1
    planes = (~tasks["is_fused"]).astype(np.int32)
    planes[side] += numbers[lanes.ids]
    return np.where(tasks["kernel"] == NO_ROW, UNKNOWN_32, planes)
