"""What a range of time holds, name by name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Lane, Slice, Timeline, Track
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.sorting import stable_order

Span = tuple[int, int]

PIECE_SLICES = 250_000
"""A range is counted in pieces of time that hold about this many, which bounds the memory."""
_SAMPLES_PER_PIECE = 250


class Chosen(NamedTuple):
    """Tracks of one rank, and what is added to its times to put them on the common clock."""

    timeline: Timeline
    tracks: Iterable[Track]
    shift_ns: int = 0


class RangeStatistics(NamedTuple):
    by_name: Frame
    """origin, name, count, total_ns, self_ns, union_ns, mean_ns, min_ns and max_ns."""
    slice_count: int
    sum_ns: int
    union_ns: int
    """Unlike the sum, this counts once the time that several slices share."""


class _Counted(NamedTuple):
    """A lane that takes part."""

    lane: Lane
    below: Lane | None
    shift_ns: int
    styles: np.ndarray
    """Each of its slices' style."""
    name_of_style: np.ndarray

    def touching(self, span: Span) -> slice:
        return self.lane.touching(span[0] - self.shift_ns, span[1] - self.shift_ns)


def range_statistics(chosen: Sequence[Chosen], start_ns: int, end_ns: int) -> RangeStatistics:
    """Over every slice that touches the range. Only time inside the range counts."""
    span = start_ns, end_ns
    styles = Frame.concat([each.timeline.styles.select("origin", "name") for each in chosen])
    if not styles:
        return RangeStatistics(Frame(), 0, 0, 0)
    names = group_rows(styles["origin"], styles["name"])
    lanes = list(_counted_lanes(chosen, names.ids))
    sums = ("count", "total_ns", "self_ns", "union_ns", "max_ns")
    figures = Frame(
        {name: np.zeros(names.size, np.int64) for name in sums},
        min_ns=np.full(names.size, np.iinfo(np.int64).max),
    )
    union_ns = 0
    for piece in _pieces(lanes, span):
        if slices := Frame.concat(list(_cut(lanes, piece, span))):
            _add_durations(figures, slices.take(slices["is_new"]))
            union_ns += _add_unions(figures, slices, piece)
    by_name = styles.take(names.first_rows).assign(**figures.columns).take(figures["count"] > 0)
    count, total_ns = by_name["count"], by_name["total_ns"]
    by_name = by_name.assign(mean_ns=total_ns / count)
    return RangeStatistics(by_name, int(count.sum()), int(total_ns.sum()), union_ns)


def self_time_ns(timeline: Timeline, found: Slice) -> int:
    """The slice's duration without that of the slices directly inside it."""
    spans = np.array([found.start_ns]), np.array([found.end_ns])
    below = _lane_below(timeline, found.track, found.lane)
    return int(_self_ns(below, *spans, found.span_ns)[0])


def _counted_lanes(chosen: Sequence[Chosen], name_of_style: np.ndarray) -> Iterator[_Counted]:
    """`name_of_style` covers the styles of all the timelines, one after another."""
    for timeline, tracks, shift_ns in chosen:
        own, name_of_style = np.split(name_of_style, [len(timeline.styles)])
        for track in tracks:
            for number in track.lanes:
                lane, below = timeline.lanes[number], _lane_below(timeline, track, number)
                yield _Counted(lane, below, shift_ns, timeline.slices["style"][lane.numbers], own)


def _pieces(lanes: Sequence[_Counted], span: Span) -> Iterable[Span]:
    stride = max(PIECE_SLICES // _SAMPLES_PER_PIECE, 1)
    samples = [one.lane.start_ns[one.touching(span)][::stride] + one.shift_ns for one in lanes]
    cuts_ns = np.sort(np.concatenate([[span[0]], *samples]))[:: PIECE_SLICES // stride]
    return pairwise(np.unique(np.append(cuts_ns, span).clip(*span)).tolist())


def _cut(lanes: Sequence[_Counted], piece: Span, span: Span) -> Iterator[Frame]:
    """The slices that touch a piece, cut to the whole span. Each is new in just one piece."""
    for one in lanes:
        positions, shift_ns = one.touching(piece), one.shift_ns
        starts_ns, ends_ns = one.lane.start_ns[positions], one.lane.end_ns[positions]
        if not len(starts_ns):
            continue
        own_span = span[0] - shift_ns, span[1] - shift_ns
        cut_starts_ns = starts_ns.clip(*own_span) + shift_ns
        old = int(cut_starts_ns[0] < piece[0])  # a lane's slices do not overlap: one at most
        self_ns = np.zeros(len(starts_ns), np.int64)
        self_ns[old:] = _self_ns(one.below, starts_ns[old:], ends_ns[old:], own_span)
        yield Frame(
            name=one.name_of_style[one.styles[positions]],
            start_ns=cut_starts_ns,
            end_ns=ends_ns.clip(*own_span) + shift_ns,
            self_ns=self_ns,
            is_new=cut_starts_ns >= piece[0],
        )


def _add_durations(figures: Frame, slices: Frame) -> None:
    names, duration_ns = slices["name"], slices["end_ns"] - slices["start_ns"]
    np.add.at(figures["count"], names, 1)
    np.add.at(figures["total_ns"], names, duration_ns)
    np.add.at(figures["self_ns"], names, slices["self_ns"])
    np.minimum.at(figures["min_ns"], names, duration_ns)
    np.maximum.at(figures["max_ns"], names, duration_ns)


def _add_unions(figures: Frame, slices: Frame, piece: Span) -> int:
    """Add what each name covers of the piece, and return what they cover together."""
    start_ns, end_ns = slices["start_ns"].clip(*piece), slices["end_ns"].clip(*piece)
    together_ns = Intervals.union_of(start_ns, end_ns).total_ns
    # Pairing the n-th start of a name with its n-th end covers the same time as the real slices.
    by_start = stable_order(slices["name"], start_ns)
    names, start_ns = slices["name"][by_start], start_ns[by_start]
    end_ns = end_ns[stable_order(slices["name"], end_ns)]
    start_ns[1:] = np.where(
        names[1:] == names[:-1], np.maximum(start_ns[1:], end_ns[:-1]), start_ns[1:]
    )
    np.add.at(figures["union_ns"], names, end_ns - start_ns)
    return together_ns


def _lane_below(timeline: Timeline, track: Track, lane: int) -> Lane | None:
    return timeline.lanes[lane + 1] if track.kind.nests and lane + 1 in track.lanes else None


def _self_ns(
    below: Lane | None, starts_ns: np.ndarray, ends_ns: np.ndarray, span: Span
) -> np.ndarray:
    """What the children that lie wholly in each slice leave of its time within `span`."""
    inside_ns = ends_ns.clip(*span) - starts_ns.clip(*span)
    if below is None or not len(starts_ns):
        return inside_ns
    positions = below.touching(max(span[0], starts_ns[0]), min(span[1], ends_ns[-1]))
    child_starts_ns, child_ends_ns = below.start_ns[positions], below.end_ns[positions]
    totals_ns = np.append(0, np.cumsum(child_ends_ns.clip(*span) - child_starts_ns.clip(*span)))
    first = child_starts_ns.searchsorted(starts_ns)
    last = np.maximum(child_ends_ns.searchsorted(ends_ns, "right"), first)
    return inside_ns - (totals_ns[last] - totals_ns[first])
