"""One window of a device's time: its executions, joined to the records that describe them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import NO_ROW, find, pick
from ascend_viewer.columns.zones import spans_of
from ascend_viewer.model.schema import SCHEMAS, VENDOR_TABLES
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.raw.counters.columns import counter_columns
from ascend_viewer.readers.raw.counters.records import tally_by_time, tally_in_order
from ascend_viewer.readers.raw.counters.tally import Tally, sides_of
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.platforms import Scheduler
from ascend_viewer.readers.raw.format.windows import SliceWindow, Surveys
from ascend_viewer.readers.raw.host.aicpu_streams import AicpuStreams
from ascend_viewer.readers.raw.host.records import Host, HostWindow
from ascend_viewer.readers.raw.tables import expanded, health, missing
from ascend_viewer.readers.raw.tables.collectives import communication_tasks, node_calls_of
from ascend_viewer.readers.raw.tables.operators import kernels_of, listed_kernels, with_model_names
from ascend_viewer.readers.raw.tables.tasks import tasks_of
from ascend_viewer.readers.raw.tables.transfers import stated_transfers

_ALL_TIME = np.iinfo(np.int64)


@dataclass(frozen=True)
class Window:
    rows: slice
    """Its rows of the device's executions."""
    own_ticks: Intervals
    """Its span of time. The windows' spans follow each other without a gap, and cover all time."""
    unexecuted: np.ndarray
    """Its share of the launches that never ran, which are described only to be counted."""


def windows_of(executions: Frame, unexecuted: np.ndarray, count: int) -> Iterator[Window]:
    bounds = np.linspace(0, len(executions), count + 1).astype(np.int64)
    cuts = executions["ticks"][bounds[1:-1]].tolist() if executions else [0] * (count - 1)
    ticks = [_ALL_TIME.min, *cuts, _ALL_TIME.max]
    for place, share in enumerate(np.array_split(unexecuted, count)):
        own_ticks = Intervals.between(*ticks[place : place + 2])
        yield Window(slice(*bounds[place : place + 2].tolist()), own_ticks, share)


def in_schema(table: str, frame: Frame) -> Frame:
    return frame.select(*(name for name in SCHEMAS[table] if name in frame))


@dataclass(frozen=True)
class WindowJoin:
    """What all the windows of one device share. They may be joined at the same time."""

    device: Device
    executions: Frame
    host: Host
    host_surveys: Surveys
    device_surveys: Surveys
    aicpu_streams: AicpuStreams | None
    wanted: Wanted

    @property
    def for_export(self) -> bool:
        return bool(self.wanted.tables & VENDOR_TABLES)

    def wanted_of(self, operators: Frame) -> Frame:
        """The wanted columns, and the start, by which collectives are put among the kernels."""
        columns = self.wanted.operator_columns or operators
        return operators.select(*(n for n in operators if n in columns or n == "start_ns"))

    def __call__(self, window: Window) -> dict[str, Frame]:
        """Its rows of each table. `launch` and `execution` count from the capture's start."""
        executions = self.executions.take(window.rows)
        launches = _distinct(np.append(executions["launch"], window.unexecuted))
        host = HostWindow.read(self.device.capture, self.host, self.host_surveys, launches)
        launch = find(launches, executions["launch"])
        executions = executions.assign(
            launch=launch, is_work=host.contexts.is_work(launch, executions["context"])
        )
        tables = self._tables(executions, host, window)
        for name, rows in tables.items():
            if "launch" in rows:
                rows = rows.assign(launch=pick(launches, rows["launch"], NO_ROW))
            if "execution" in rows:
                rows = rows.assign(execution=rows["execution"] + window.rows.start)
            tables[name] = rows
        return tables | {"launch_flags": host.flags.assign(launch=launches)}

    def _tables(self, executions: Frame, host: HostWindow, window: Window) -> dict[str, Frame]:
        device, kernels = self.device, kernels_of(executions, self.device, host)
        members = communication_tasks(executions, device, host)
        tables = {
            "members": members.without("execution", "info"),
            "expansion": Frame(is_shown=np.array([missing.shows_expansion(kernels)])),
        }
        if self.aicpu_streams:
            serves = expanded.serves_a_group(kernels, self.aicpu_streams, host)
            tables["expanding_kernels"] = expanded.expanding_kernels(kernels, serves, host)
            if not self.for_export:  # the vendor's operator list knows nothing of expansion
                kernels = expanded.marked_as_communication(kernels, serves)
        tasks = tasks_of(executions, kernels, members, device, host, for_export=self.for_export)
        if self.for_export:
            tables["vendor_kernels"] = in_schema("vendor_kernels", kernels)
        elif self.wanted.tables != {"operators"}:
            tables["stated_transfers"] = stated_transfers(members, host.communication.infos)
            tables["node_calls"] = node_calls_of(host)
        return tables | {"tasks": tasks} | self._operators(executions, kernels, host, window)

    def _operators(
        self, executions: Frame, kernels: Frame, host: HostWindow, window: Window
    ) -> dict[str, Frame]:
        kernels = with_model_names(listed_kernels(kernels, host), self.host)
        operators = self.wanted_of(in_schema("operators", kernels))
        if self.wanted.operator_columns:
            return {"operators": operators}
        if self.for_export:  # the vendor takes an operator's model from its description
            is_bare = host.launches["is_bare"][kernels["launch"]]
            operators = operators.assign(model=np.where(is_bare, UNKNOWN, kernels["model"]))
        tally = self._tally(executions, kernels, host, window)
        flags = health.operator_flags(kernels, tally, host)
        counters = counter_columns(self.device, tally, kernels)
        counts = np.array([[tally.record_count], [tally.matched_count]], np.int64)
        return {
            "operators": operators.assign(**flags.columns, **counters),
            "counter_records": Frame(total=counts[0], matched=counts[1]),
        }

    def _tally(self, executions: Frame, kernels: Frame, host: HostWindow, window: Window) -> Tally:
        device = self.device
        if has_untimed_counters(device):
            is_on_core = pick(host.launches["is_on_core"], executions["launch"], False)
            return tally_in_order(device, executions, np.flatnonzero(is_on_core))
        spans = window.own_ticks | spans_of(executions["ticks"], executions["end"])
        slices = SliceWindow(device.slices, self.device_surveys, spans)
        tally = tally_by_time(device, slices, executions, window.own_ticks)
        # A MIX kernel takes no more block records than the host gave it blocks. Few have more, and
        # counting within a limit is slow, so it is done only when needed.
        limits = tally.block_counts.copy()
        limited = kernels.select("execution", "mix_blocks").take(known(kernels["mix_blocks"]))
        limits[limited["execution"]] = limited["mix_blocks"]
        if (tally.block_counts > limits).any():
            return tally_by_time(device, slices, executions, window.own_ticks, limits)
        return tally


def has_untimed_counters(device: Device) -> bool:
    """Whether the counter records have no times, as on HWTS chips, so are matched in order."""
    return device.chip.scheduler is Scheduler.HWTS and bool(sides_of(device))


def _distinct(launches: np.ndarray) -> np.ndarray:
    ordered = np.sort(launches[launches != NO_ROW], kind="stable")
    return ordered[changes(ordered)]
