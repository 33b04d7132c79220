"""The iterations that the device's step trace marks."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Point, Tag
from ascend_viewer.readers.raw.format.slices import fields_of


def step_points(device: Device) -> Frame:
    """Returns each point's `time_ns`, `point`, `iteration`, `model` and `stream`, by time."""
    records = device.track(Tag.STEP_POINT, device.step_point_layout)
    points = fields_of(records, "ticks", "point", "iteration", "model", "stream")
    if device.clock is None:
        return points.assign(time_ns=points["ticks"]).take(slice(0))
    points = points.assign(time_ns=device.clock.wall_ns(points["ticks"]))
    return points.take(np.argsort(points["time_ns"], kind="stable"))


def steps_of(device: Device) -> Frame:
    """The steps that a framework marked or, without any, the iterations of graph-mode models."""
    points = step_points(device)
    steps = _spans(points, Point.STEP_START, end_ns=[Point.STEP_END]) or iterations_of(points)
    durations_ns = steps["end_ns"] - steps["start_ns"]
    return steps.select("start_ns", "step", "model").assign(duration_ns=durations_ns)


def iterations_of(points: Frame) -> Frame:
    """Rows of `vendor_steps`: each iteration of a graph-mode model."""
    return _spans(
        points,
        Point.MODEL_START,
        end_ns=[Point.MODEL_END, Point.ITERATION_END],
        forward_start_ns=[Point.FORWARD_START],
        backward_end_ns=[Point.BACKWARD_END],
    )


def _spans(points: Frame, opening: Point, **columns: list[Point]) -> Frame:
    """A row for each opening point that has an `end_ns`.

    Each column is the time of the model's next point of the given kinds, of which the last
    kind that occurs is taken.
    """
    models, time_ns = group_rows(points["model"]).ids, points["time_ns"]
    starts = np.flatnonzero(points["point"] == opening)
    openings = AsOfIndex(models[starts], time_ns[starts])
    times = {column: np.full(len(starts), UNKNOWN) for column in columns}
    for column, kinds in columns.items():
        for kind in kinds:
            rows = np.flatnonzero(points["point"] == kind)[::-1]  # so that the first wins
            found = openings.latest(models[rows], time_ns[rows], strictly=True)
            times[column][found[found != NO_ROW]] = time_ns[rows[found != NO_ROW]]
    opened = points.take(starts)
    has_model = opened["model"] < layouts.ALL_ONES_32
    spans = Frame(
        times,
        start_ns=opened["time_ns"],
        step=opened["iteration"].astype(np.int32),
        model=np.where(has_model, opened["model"].astype(np.int64), UNKNOWN),
    )
    return spans.take(known(times["end_ns"]))
