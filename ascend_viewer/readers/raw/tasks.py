"""The table of everything that ran on a stream, and the arrows from launches to it."""

import numpy as np

from ascend_viewer.model.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.model.sorting import group_rows
from ascend_viewer.model.text import NO_TEXT, Text
from ascend_viewer.readers.raw.device import Device
from ascend_viewer.readers.raw.host import Host
from ascend_viewer.readers.raw.matching import (
    NO_CONTEXT,
    NO_ROW,
    UNKNOWN_32,
    History,
    pick,
    task_key,
)
from ascend_viewer.readers.raw.runs import streams_of


def tasks_of(
    runs: Frame, kernels: Frame, communication: Frame, device: Device, host: Host
) -> Frame:
    """Besides the model's columns: `run`, `launch`, and the vendor's `kernel` and `vendor_kind`."""
    rows = np.flatnonzero(runs["is_captured"] & ~_is_wrapper(runs))
    kernel = _rows_by_run(kernels, len(runs))[rows]
    member = _rows_by_run(communication, len(runs))[rows]
    runs = runs.take(rows)
    launches, launch = host.launches, runs["launch"]
    # The vendor knows nothing of a context that the host did not list, nor of a worker's task.
    is_lost = (launches["communication"] != NO_ROW) & (launches["node"] == NO_ROW)
    is_known = (runs["is_work"] | (runs["context"] == NO_CONTEXT)) & ~pick(is_lost, launch, True)
    launch_type = launches["type"].map(lambda name: None if name == "FFTS_PLUS" else name)
    said_kind = _first_known((kernels["core"], kernel), (launch_type, launch))
    kind = said_kind.fill(runs["kind"])
    kernel_name = device.capture.names.strings(pick(launches["kernel"], launch, 0))
    name = _first_known((kernels["name"], kernel), (communication["name"], member))
    return runs.select("start_ns", "duration_ns", "exact_ns", "batch", "launch").assign(
        name=name.fill(kernel_name).fill(kind),
        kind=kind,
        stream=streams_of(runs, device, host),
        task=runs["task"].astype(np.int64),
        context=np.where(runs["context"] == NO_CONTEXT, UNKNOWN_32, runs["context"]),
        model=pick(launches["model"], launch, UNKNOWN),
        unattributed=launch == NO_ROW,
        run=rows,
        kernel=_only(kernel_name, is_known),
        vendor_kind=_only(said_kind, is_known).fill(runs["kind"]),
    )


def _is_wrapper(runs: Frame) -> np.ndarray:
    """A whole task that is also logged as its contexts would count their time twice."""
    firsts = np.flatnonzero(runs["context"] == 0)
    is_wrapper = np.zeros(len(runs) + 1, bool)
    if len(firsts):
        wholes = np.flatnonzero(runs["context"] == NO_CONTEXT)
        keys = task_key(runs["stream"], runs["task"])
        history = History(keys[wholes], runs["ticks"][wholes])
        whole = pick(wholes, history.latest(keys[firsts], runs["ticks"][firsts]), NO_ROW)
        is_wrapper[whole[runs["end"][whole] >= runs["ticks"][firsts]]] = True
    return is_wrapper[:-1]


def _rows_by_run(frame: Frame, run_count: int) -> np.ndarray:
    rows = np.full(run_count, NO_ROW)
    rows[frame["run"]] = np.arange(len(frame))
    return rows


def _first_known(first: tuple[Text, np.ndarray], second: tuple[Text, np.ndarray]) -> Text:
    return take_or_unknown(*first).fill(take_or_unknown(*second))


def _only(text: Text, rows: np.ndarray) -> Text:
    return Text(np.where(rows, text.codes, NO_TEXT), text.values)


def flows_of(tasks: Frame, collectives: Frame, device: Device, host: Host) -> Frame:
    """An arrow to each task and collective from the moment of its launch."""
    clock = device.capture.host_clock
    if clock is None or device.clock is None:
        return Frame()
    columns = ("start_ns", "launch", "model")
    ends = Frame.concat([tasks.select(*columns, "stream"), collectives.select(*columns)])
    ends = ends.take(ends["launch"] != NO_ROW)
    launch = _launches_of_replays(ends, tasks, host)
    return Frame(
        to_ns=ends["start_ns"],
        to_stream=ends["stream"],
        from_ns=clock.wall_ns(host.launches["ticks"][launch]),
        from_thread=host.launches["thread"][launch].astype(np.int64),
        kind=Text.repeat("launch", len(ends)),
    )


def _launches_of_replays(ends: Frame, tasks: Frame, host: Host) -> np.ndarray:
    """A static graph's tasks are launched once, at load; what makes them run is an execution."""
    executions = tasks.take(tasks["kind"].isin("MODEL_EXECUTE") & known(tasks["model"]))
    if len(executions) == 0:
        return ends["launch"]
    models = group_rows(np.append(executions["model"], ends["model"])).ids
    history = History(models[: len(executions)], executions["start_ns"])
    latest = history.latest(models[len(executions) :], ends["start_ns"])
    is_replay = (latest != NO_ROW) & host.launches["static"][ends["launch"]]
    return np.where(is_replay, executions["launch"][latest], ends["launch"])
