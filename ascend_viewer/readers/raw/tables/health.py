"""What could not be joined, and how much of the device's time that concerns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.joins import pick
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.normalise.operators import is_communication_kernel
from ascend_viewer.readers.raw.capture import Capture, CaptureFolder
from ascend_viewer.readers.raw.counters.tally import NO_SIDE, Tally
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.series import FileSeries
from ascend_viewer.readers.raw.format.slices import Slices
from ascend_viewer.readers.raw.host.records import HostWindow
from ascend_viewer.readers.raw.tables.inventory import layout_of

CHECK_CODES = (
    *("raw-host-tasks-unmatched", "raw-device-tasks-unmatched", "raw-kernels-undescribed"),
    *("raw-shapes-missing", "raw-counters-missing", "raw-counter-records-unmatched"),
)
OPERATOR_FLAGS = ("expects_tensors", "has_tensors", "expects_counters", "has_counters")
_JOINED_KINDS = (
    *("api_event", "task_track", "task_track_v2", "node_basic_info", "tensor_info"),
    *("stars_soc", "ffts_profile", "hwts"),
)


@dataclass(frozen=True)
class Check:
    code: str
    """The code of the notice that reports it."""
    count: int
    total: int
    time_ns: int = UNKNOWN
    whole_ns: int = 0
    """What `time_ns` is a share of."""
    is_expected: bool = False
    """Every sound capture of this kind has the gap, so it gets no notice."""

    @property
    def percent(self) -> float:
        is_timed = self.time_ns != UNKNOWN and self.whole_ns > 0
        return 100 * self.time_ns / self.whole_ns if is_timed else np.nan


def checks_of(
    executions: Frame,
    tasks: Frame,
    operators: Frame,
    counter_records: Frame | None,
    device: Device,
    launches: Frame,
) -> list[Check]:
    """Runs the checks of the health table. `launches` has `frames.LAUNCH_FLAGS`.

    `counter_records` has each window's counts of all and of matched records. It is None if tensors
    and counters were not read, and then those are not checked.
    """
    checks = _task_checks(executions, tasks, launches, device)
    if counter_records is not None:
        total, matched = (int(counter_records[name].sum()) for name in ("total", "matched"))
        checks += _operator_checks(operators, tasks, device)
        checks.append(Check("raw-counter-records-unmatched", total - matched, total))
    return [*checks, _aging_check(device, tasks)]


def _task_checks(executions: Frame, tasks: Frame, launches: Frame, device: Device) -> list[Check]:
    has_executed = np.zeros(len(launches) + 1, bool)
    has_executed[executions["launch"]] = True
    # The switches that turn profiling on and off are often logged on one side only.
    is_work = launches["is_operator"] | launches["undescribed"] | launches["in_communication"]
    is_work &= launches["device"] == device.number
    unattributed = _timed_check("raw-device-tasks-unmatched", tasks["unattributed"], tasks, tasks)
    only_switches = not (tasks["unattributed"] & ~tasks["kind"].isin("PLACE_HOLDER_SQE")).any()
    unexecuted_count = int((is_work & ~has_executed[:-1]).sum())
    checks = [
        Check("raw-host-tasks-unmatched", unexecuted_count, int(is_work.sum())),
        replace(unattributed, is_expected=only_switches),
    ]
    if device.capture.level > 0:
        is_undescribed = pick(launches["undescribed"], tasks["launch"], False)
        checks.append(_timed_check("raw-kernels-undescribed", is_undescribed, tasks, tasks))
    return checks


def operator_flags(kernels: Frame, tally: Tally, host: HostWindow) -> Frame:
    """The `OPERATOR_FLAGS` of a window's listed kernels."""
    return Frame(
        expects_tensors=~is_communication_kernel(kernels["name"]),
        has_tensors=kernels["input_types"].known | kernels["output_types"].known,
        expects_counters=host.launches["is_on_core"][kernels["launch"]],
        has_counters=tally.main_side[kernels["execution"]] != NO_SIDE,
    )


def _operator_checks(operators: Frame, tasks: Frame, device: Device) -> list[Check]:
    def lacking(code: str, what: str) -> Check:
        rows = operators[f"expects_{what}"]
        durations = operators.select("duration_ns").take(rows)
        return _timed_check(code, ~operators[f"has_{what}"][rows], durations, tasks)

    shapes = lacking("raw-shapes-missing", "tensors")
    counters = lacking("raw-counters-missing", "counters")
    return [
        replace(shapes, is_expected=device.capture.level == 0),
        replace(counters, is_expected=not device.chip.is_decoded),
    ]


def _timed_check(code: str, is_affected: np.ndarray, rows: Frame, tasks: Frame) -> Check:
    time_ns = int(rows["duration_ns"][is_affected].sum())
    return Check(code, int(is_affected.sum()), len(rows), time_ns, int(tasks["duration_ns"].sum()))


def _aging_check(device: Device, tasks: Frame) -> Check:
    """The time from the start of the capture until every kind that a join needs is there."""
    capture = device.capture
    all_series = [*capture.host.slices.series, *device.slices.series]
    deleted = sum(series.aged_count for series in all_series)
    total = deleted + sum(len(series.slices) for series in all_series)
    start_ns = capture.host.metadata.start_ns
    if start_ns is None:
        return Check("raw-aged", deleted, total)
    lost_ns = max([start_ns, *_first_times_ns(device)]) - start_ns
    last_ns = int((tasks["start_ns"] + tasks["duration_ns"]).max(initial=start_ns + lost_ns))
    return Check("raw-aged", deleted, total, lost_ns, last_ns - start_ns)


def _first_times_ns(device: Device) -> Iterator[int]:
    for folder in (device.capture.host, device.folder):
        aged = (s for s in folder.slices.series if s.aged_count and s.kind in _JOINED_KINDS)
        times_ns = (first_time_ns(device.capture, folder, series) for series in aged)
        yield from (time_ns for time_ns in times_ns if time_ns is not None)


def first_time_ns(capture: Capture, folder: CaptureFolder, series: FileSeries) -> int | None:
    """Returns the wall time of a series' first whole record, or None if that is unknown."""
    clock = capture.host_clock if folder.device is None else folder.metadata.device_clock()
    if not clock or not (layout := layout_of(series, capture)):
        return None
    # A reader of its own, so that what this skips is not counted as damage.
    if (records := next(filter(len, Slices(()).blocks_of(series, layout)), None)) is None:
        return None
    field = "ticks" if "ticks" in (layout.names or ()) else "begin" if series.family else "end"
    return int(clock.wall_ns(records[field][:1])[0])


def health_table(checks: list[Check]) -> Frame:
    return Frame(
        check=Text.of(check.code for check in checks),
        count=np.array([check.count for check in checks], np.int64),
        total=np.array([check.total for check in checks], np.int64),
        time_ns=np.array([check.time_ns for check in checks], np.int64),
        percent=np.array([check.percent for check in checks], np.float64),
    )


def health_notices(checks: list[Check], device: Device) -> Iterator[Notice]:
    for check in checks:
        if check.count and not check.is_expected:
            yield Notice.of(
                check.code,
                file=device.folder.path,
                count=check.count,
                total=check.total,
                share=_share_text(check.percent),
                time="?" if check.time_ns == UNKNOWN else f"{check.time_ns / 1e6:,.3f} ms",
            )


def _share_text(percent: float) -> str:
    if np.isnan(percent):
        return "?"
    return "<0.1%" if 0 < percent < 0.1 else f"{percent:.1f}%"
