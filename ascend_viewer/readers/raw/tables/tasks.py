"""The table of everything that ran on a stream."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.joins import NO_ROW, overwritten, pick
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.device.executions import with_model_ids
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT
from ascend_viewer.readers.raw.host.records import HostWindow


def tasks_of(
    executions: Frame,
    kernels: Frame,
    members: Frame,
    device: Device,
    host: HostWindow,
    *,
    for_export: bool,
) -> Frame:
    """The model's columns and `launch`; for an export, those of `vendor_tasks`.

    `members` are the tasks of collectives.
    """
    rows = np.flatnonzero(executions["is_task"])
    kernel, member = (
        _rows_by_execution(frame, len(executions))[rows] for frame in (kernels, members)
    )
    executions = executions.select(*frames.TIMES_AND_IDS, "kind", "is_work").take(rows)
    launches, launch = host.launches, executions["launch"]
    launch_type = launches["type"].map(lambda name: None if name == "FFTS_PLUS" else name)
    stated_kind = _first_known((kernels["core"], kernel), (launch_type, launch))
    kind = _filled(stated_kind, executions["kind"])
    kernel_name = device.capture.names.strings(pick(launches["kernel"], launch, 0))
    name = _first_known((kernels["name"], kernel), (members["name"], member))
    tasks = with_model_ids(executions, device, host).assign(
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
    is_known = (executions["is_work"] | (executions["context"] == NO_CONTEXT)) & ~pick(
        is_lost, launch, True
    )
    return tasks.assign(
        kernel=kernel_name.only(is_known),
        vendor_kind=_filled(stated_kind.only(is_known), executions["kind"]),
    )


def with_expanded_names(tasks: Frame, executions: Frame, expanded: Frame) -> Frame:
    """Names the tasks that the AI CPU queued, which have no launch. It overwrites `tasks`."""
    expanded = expanded.take(executions["is_task"][expanded["execution"]])
    rows = np.searchsorted(np.flatnonzero(executions["is_task"]), expanded["execution"])
    return tasks.assign(
        name=overwritten(tasks["name"], rows, expanded["name"].fill(tasks["name"][rows])),
        unattributed=overwritten(tasks["unattributed"], rows, False),
    )


def _rows_by_execution(frame: Frame, execution_count: int) -> np.ndarray:
    rows = np.full(execution_count, NO_ROW)
    rows[frame["execution"]] = np.arange(len(frame))
    return rows


def _first_known(first: tuple[Text, np.ndarray], second: tuple[Text, np.ndarray]) -> Text:
    return _filled(Text.coded(first[1], first[0]), Text.coded(second[1], second[0]))


def _filled(text: Text, other: Text) -> Text:
    """`Text.fill`, for a text with few unknown rows."""
    rows = np.flatnonzero(~text.known)
    return overwritten(Text(text.codes.copy(), text.values), rows, other[rows])
