"""The iterations that the device's step trace marks."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Point, Tag
from ascend_viewer.readers.raw.format.slices import fields_of


def step_points(device: Device) -> Frame:
    """Their `time_ns`, `point`, `iteration`, `model` and `stream`, in time order."""
    layout = layouts.STEP_POINT_950 if device.capture.has_long_task_ids else layouts.STEP_POINT
    records = device.track(Tag.STEP_POINT, layout)
    points = fields_of(records, "ticks", "point", "iteration", "model", "stream")
    if device.clock is None:
        return points.assign(time_ns=points["ticks"]).take(slice(0))
    points = points.assign(time_ns=device.clock.wall_ns(points["ticks"]))
    return points.take(np.argsort(points["time_ns"], kind="stable"))


def steps_of(device: Device) -> Frame:
    """The steps that a framework marked or, without any, the runs of graph-mode models."""
    points = step_points(device)
    steps = _spans(points, Point.STEP_START, Point.STEP_END)
    return (
        steps
        if len(steps)
        else _spans(points, Point.MODEL_START, Point.MODEL_END, Point.ITERATION_END)
    )


def _spans(points: Frame, opening: Point, *closings: Point) -> Frame:
    """A later kind of closing point outranks an earlier one."""
    models, time_ns = group_rows(points["model"]).ids, points["time_ns"]
    starts = np.flatnonzero(points["point"] == opening)
    history = AsOfIndex(models[starts], time_ns[starts])
    end_ns = np.full(len(starts), UNKNOWN)
    for closing in closings:
        ends = np.flatnonzero(points["point"] == closing)[::-1]  # so that the first wins
        found = history.latest(models[ends], time_ns[ends], strictly=True)
        end_ns[found[found != NO_ROW]] = time_ns[ends[found != NO_ROW]]
    opened = points.take(starts[end_ns != UNKNOWN])
    has_model = opened["model"] < layouts.ALL_ONES_32
    return Frame(
        start_ns=opened["time_ns"],
        duration_ns=end_ns[end_ns != UNKNOWN] - opened["time_ns"],
        step=opened["iteration"].astype(np.int32),
        model=np.where(has_model, opened["model"].astype(np.int64), UNKNOWN),
    )
