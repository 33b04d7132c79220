"""What a range of time holds, name by name."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.statistics import duration_statistics
from ascend_viewer.analysis.timeline.lanes import Lane, Slice, Timeline, Track
from ascend_viewer.model.frame import Frame
from ascend_viewer.model.intervals import Intervals
from ascend_viewer.model.sorting import Groups, group_rows, stable_order


class Chosen(NamedTuple):
    """Tracks of one rank, and what is added to its times to put them on the common clock."""

    timeline: Timeline
    tracks: Iterable[Track]
    shift_ns: int = 0


class RangeStatistics(NamedTuple):
    by_name: Frame
    """origin, name, colour_key, self_ns, union_ns and the columns of `duration_statistics`."""
    slice_count: int
    sum_ns: int
    union_ns: int
    """Unlike the sum, this counts once the time that several slices share."""


def range_statistics(chosen: Iterable[Chosen], start_ns: int, end_ns: int) -> RangeStatistics:
    """Over every slice that touches the range. Only time inside the range counts."""
    slices = Frame.concat([part for each in chosen for part in _cut(each, start_ns, end_ns)])
    if not slices:
        return RangeStatistics(Frame(), 0, 0, 0)
    groups = group_rows(slices["origin"], slices["name"])
    duration_ns = slices["end_ns"] - slices["start_ns"]
    by_name = duration_statistics(groups, duration_ns).assign(
        **slices.select("origin", "name", "colour_key").take(groups.first_rows).columns,
        self_ns=_sums(groups.ids, slices["self_ns"], groups.size),
        union_ns=_unions(groups, slices["start_ns"], slices["end_ns"]),
    )
    union = Intervals.union_of(slices["start_ns"], slices["end_ns"])
    return RangeStatistics(by_name, len(slices), int(duration_ns.sum()), union.total_ns)


def self_time_ns(timeline: Timeline, found: Slice) -> int:
    """The slice's duration without that of the slices directly inside it."""
    spans = np.array([found.start_ns]), np.array([found.end_ns])
    below = _lane_below(timeline, found.track, found.lane)
    return int(_self_ns(below, *spans, found.span_ns)[0])


def _cut(chosen: Chosen, start_ns: int, end_ns: int) -> Iterator[Frame]:
    timeline, tracks, shift_ns = chosen
    span = start_ns - shift_ns, end_ns - shift_ns
    parts = []
    for track in tracks:
        for number in track.lanes:
            lane = timeline.lanes[number]
            positions = lane.touching(*span)
            starts_ns, ends_ns = lane.start_ns[positions], lane.end_ns[positions]
            if len(starts_ns):
                below = _lane_below(timeline, track, number)
                part = Frame(
                    start_ns=starts_ns.clip(*span) + shift_ns,
                    end_ns=ends_ns.clip(*span) + shift_ns,
                    self_ns=_self_ns(below, starts_ns, ends_ns, span),
                    look=timeline.slices["look"][lane.first :][positions],
                )
                parts.append(part)
    if slices := Frame.concat(parts):
        yield slices.assign(**timeline.looks.take(slices["look"]).columns)


def _lane_below(timeline: Timeline, track: Track, lane: int) -> Lane | None:
    return timeline.lanes[lane + 1] if track.kind.nests and lane + 1 in track.lanes else None


def _self_ns(
    below: Lane | None, starts_ns: np.ndarray, ends_ns: np.ndarray, span: tuple[int, int]
) -> np.ndarray:
    """What the children that lie wholly in each slice leave of its time within `span`."""
    inside_ns = ends_ns.clip(*span) - starts_ns.clip(*span)
    if below is None:
        return inside_ns
    positions = below.touching(*span)
    child_starts_ns, child_ends_ns = below.start_ns[positions], below.end_ns[positions]
    totals_ns = np.append(0, np.cumsum(child_ends_ns.clip(*span) - child_starts_ns.clip(*span)))
    first = child_starts_ns.searchsorted(starts_ns)
    last = np.maximum(child_ends_ns.searchsorted(ends_ns, "right"), first)
    return inside_ns - (totals_ns[last] - totals_ns[first])


def _unions(groups: Groups, start_ns: np.ndarray, end_ns: np.ndarray) -> np.ndarray:
    # Pairing the n-th start of a name with its n-th end covers the same time as the real slices.
    by_start = stable_order(groups.ids, start_ns)
    ids, start_ns = groups.ids[by_start], start_ns[by_start]
    end_ns = end_ns[stable_order(groups.ids, end_ns)]
    start_ns[1:] = np.where(
        ids[1:] == ids[:-1], np.maximum(start_ns[1:], end_ns[:-1]), start_ns[1:]
    )
    return _sums(ids, end_ns - start_ns, groups.size)


def _sums(ids: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    sums = np.zeros(size, np.int64)
    np.add.at(sums, ids, values)
    return sums
