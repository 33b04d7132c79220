"""The table of everything that ran on a stream."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, overwritten, pick
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.executions import RUN_COLUMNS, identified
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.host.records import Host


def tasks_of(
    runs: Frame, kernels: Frame, members: Frame, device: Device, host: Host, *, for_export: bool
) -> Frame:
    """The model's columns and `launch`; for an export, those of `vendor_tasks`."""
    rows = np.flatnonzero(runs["is_shown"] & ~_is_wrapper(runs))
    kernel, member = (_rows_by_run(frame, len(runs))[rows] for frame in (kernels, members))
    runs = runs.select(*RUN_COLUMNS, "kind", "is_work").take(rows)
    launches, launch = host.launches, runs["launch"]
    launch_type = launches["type"].map(lambda name: None if name == "FFTS_PLUS" else name)
    said_kind = _first_known((kernels["core"], kernel), (launch_type, launch))
    kind = _filled(said_kind, runs["kind"])
    kernel_name = device.capture.names.strings(pick(launches["kernel"], launch, 0))
    name = _first_known((kernels["name"], kernel), (members["name"], member))
    tasks = identified(runs, device, host).assign(
        name=_filled(_filled(name, kernel_name), kind),
        kind=kind,
        model=pick(launches["model"], launch, UNKNOWN),
        unattributed=launch == NO_ROW,
    )
    if not (device.chip.logs_flips or device.capture.has_long_task_ids):
        tasks = tasks.assign(batch=pick(launches["batch"], launch, 0))
    if not for_export:
        return tasks
    # The vendor knows nothing of a context that the host did not list, nor of a worker's task.
    is_lost = (launches["communication"] != NO_ROW) & (launches["node"] == NO_ROW)
    is_known = (runs["is_work"] | (runs["context"] == NO_CONTEXT)) & ~pick(is_lost, launch, True)
    return tasks.assign(
        kernel=kernel_name.only(is_known),
        vendor_kind=_filled(said_kind.only(is_known), runs["kind"]),
    )


def _is_wrapper(runs: Frame) -> np.ndarray:
    """A whole task that is also logged as its contexts would count their time twice."""
    firsts = np.flatnonzero(runs["context"] == 0)
    is_wrapper = np.zeros(len(runs) + 1, bool)
    if len(firsts):
        keys = task_key(runs["stream"], runs["task"])
        may_wrap = np.isin(runs["task"], runs["task"][firsts], kind="table")
        wholes = np.flatnonzero(may_wrap & (runs["context"] == NO_CONTEXT))
        history = AsOfIndex(keys[wholes], runs["ticks"][wholes])
        whole = pick(wholes, history.latest(keys[firsts], runs["ticks"][firsts]), NO_ROW)
        is_wrapper[whole[runs["end"][whole] >= runs["ticks"][firsts]]] = True
    return is_wrapper[:-1]


def _rows_by_run(frame: Frame, run_count: int) -> np.ndarray:
    rows = np.full(run_count, NO_ROW)
    rows[frame["run"]] = np.arange(len(frame))
    return rows


def _first_known(first: tuple[Text, np.ndarray], second: tuple[Text, np.ndarray]) -> Text:
    return _filled(Text.coded(first[1], first[0]), Text.coded(second[1], second[0]))


def _filled(text: Text, other: Text) -> Text:
    """`Text.fill`, for a text with few unknown rows."""
    rows = np.flatnonzero(~text.known)
    return overwritten(Text(text.codes.copy(), text.values), rows, other[rows])
