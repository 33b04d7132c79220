"""Where a critical path lies on a timeline's lanes."""

import numpy as np

from ascend_viewer.analysis.critical.path import Stretch
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.timeline.lanes import Origin, Timeline, TrackKind
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import find


def path_on_lanes(timeline: Timeline, path: Frame) -> dict[int, Intervals]:
    """By lane: the operators' stretches, the copies' on their stream, the host's on its thread."""
    spans = {}
    executions = path.take(path["operator"] >= 0)
    numbers = np.flatnonzero(
        (timeline.styles["origin"] == Origin.OPERATOR)[timeline.slices["style"]]
    )
    found = find(timeline.slices["row"][numbers], executions["operator"])
    executions, lanes = (
        executions.take(found >= 0),
        timeline.lanes_of_slices(numbers[found[found >= 0]]),
    )
    for rows in group_rows(lanes).rows() if executions else ():
        spans[int(lanes[rows[0]])] = _spans(executions.take(rows))
    copies, host = (path.take(path["stretch"] == kind) for kind in (Stretch.COPY, Stretch.HOST))
    for track in timeline.tracks:
        if track.kind is TrackKind.STREAM:
            own = copies if track.is_merged else copies.take(copies["stream"] == track.number)
        elif track.kind.is_on_host:
            own = host.take(host["thread"] == track.number)
        else:
            continue
        if own:
            more = _spans(own)
            spans |= {lane: spans[lane] | more if lane in spans else more for lane in track.lanes}
    return spans


def _spans(stretches: Frame) -> Intervals:
    return Intervals.union_of(stretches["start_ns"], end_ns(stretches))
