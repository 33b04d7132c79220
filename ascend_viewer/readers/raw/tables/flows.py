"""The arrows from launches on the host to what ran on the device."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.host.records import Host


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
    """Returns the launch that each arrow starts from.

    A static graph's tasks are launched once, at load, so theirs is that of their MODEL_EXECUTE.
    """
    replays = tasks.take(tasks["kind"].isin("MODEL_EXECUTE") & known(tasks["model"]))
    if len(replays) == 0:
        return ends["launch"]
    models = group_rows(np.append(replays["model"], ends["model"])).ids
    starts = AsOfIndex(models[: len(replays)], replays["start_ns"])
    latest = starts.latest(models[len(replays) :], ends["start_ns"])
    is_replay = (latest != NO_ROW) & host.launches["static"][ends["launch"]]
    return np.where(is_replay, replays["launch"][latest], ends["launch"])
