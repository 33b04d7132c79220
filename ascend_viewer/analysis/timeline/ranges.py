"""What a range of time holds, name by name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.timeline.lanes import Lane, Slice, Timeline, Track, lanes_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.lists import offsets_of, ranges_of
from ascend_viewer.columns.sorting import stable_order

Span = tuple[int, int]

PIECE_SLICES = 250_000
"""How many slices are counted at a time, which bounds the memory."""
_SAMPLES_PER_PIECE = 250


class Chosen(NamedTuple):
    """Tracks of one rank, and what is added to its times to put them on the common clock."""

    timeline: Timeline
    tracks: Sequence[Track]
    shift_ns: int = 0


class RangeStatistics(NamedTuple):
    by_name: Frame
    """origin, name, count, total_ns, self_ns, union_ns, mean_ns, min_ns and max_ns."""
    slice_count: int
    sum_ns: int
    union_ns: int
    """The time that any slice covers. Unlike in the sum, shared time counts once."""


class _Counted(NamedTuple):
    """The chosen lanes of one timeline."""

    timeline: Timeline
    lanes: np.ndarray
    has_children: np.ndarray
    """For each lane, whether the next one holds the calls inside its slices."""
    shift_ns: int
    name_of_style: np.ndarray

    def touching(self, span: Span) -> tuple[np.ndarray, ...]:
        return self.timeline.touching(self.lanes, span[0] - self.shift_ns, span[1] - self.shift_ns)


def range_statistics(chosen: Sequence[Chosen], start_ns: int, end_ns: int) -> RangeStatistics:
    """Sums up every slice that touches the range. Only time inside the range counts."""
    span = start_ns, end_ns
    styles = Frame.concat([each.timeline.styles.select("origin", "name") for each in chosen])
    if not styles:
        return RangeStatistics(Frame(), 0, 0, 0)
    names = group_rows(styles["origin"], styles["name"])
    counted = list(_counted_lanes(chosen, names.ids))
    sums = ("count", "total_ns", "self_ns", "union_ns", "max_ns")
    figures = Frame(
        {name: np.zeros(names.size, np.int64) for name in sums},
        min_ns=np.full(names.size, np.iinfo(np.int64).max),
    )
    union_ns = 0
    for piece in _pieces(counted, span):
        if slices := Frame.concat([_cut(one, piece, span) for one in counted]):
            _add_durations(figures, slices.take(slices["is_new"]))
            union_ns += _add_unions(figures, slices, piece)
    by_name = styles.take(names.first_rows).assign(**figures.columns).take(figures["count"] > 0)
    count, total_ns = by_name["count"], by_name["total_ns"]
    by_name = by_name.assign(mean_ns=total_ns / count)
    return RangeStatistics(by_name, int(count.sum()), int(total_ns.sum()), union_ns)


def self_time_ns(timeline: Timeline, found: Slice) -> int:
    """The slice's duration without that of the slices directly inside it."""
    spans = np.array([found.start_ns]), np.array([found.end_ns])
    below = timeline.lanes[found.lane + 1] if _has_children(found.track, found.lane) else None
    return int(_self_ns(below, *spans, found.span_ns)[0])


def _counted_lanes(chosen: Sequence[Chosen], name_of_style: np.ndarray) -> Iterator[_Counted]:
    """Yields each timeline's lanes. `name_of_style` covers all their styles, one after another."""
    for timeline, tracks, shift_ns in chosen:
        own, name_of_style = np.split(name_of_style, [len(timeline.styles)])
        nesting = [_has_children(track, lane) for track in tracks for lane in track.lanes]
        yield _Counted(timeline, lanes_of(tracks), np.array(nesting, bool), shift_ns, own)


def _pieces(counted: Sequence[_Counted], span: Span) -> Iterable[Span]:
    """Cuts a span into pieces of about `PIECE_SLICES` slices, by a sample of their starts."""
    stride = max(PIECE_SLICES // _SAMPLES_PER_PIECE, 1)
    samples = [np.array([span[0]])]
    for one in counted:
        firsts, counts = one.touching(span)
        low, high = -(-firsts // stride), -(-(firsts + counts) // stride)
        numbers = ranges_of(low, high - low) * stride
        samples.append(one.timeline.slices["start_ns"][numbers] + one.shift_ns)
    cuts_ns = np.sort(np.concatenate(samples))[:: PIECE_SLICES // stride]
    return pairwise(np.unique(np.append(cuts_ns, span).clip(*span)).tolist())


def _cut(one: _Counted, piece: Span, span: Span) -> Frame:
    """The slices that touch a piece, cut to the whole span. Each `is_new` in just one piece."""
    firsts, counts = one.touching(piece)
    slices = one.timeline.slices.without("row").take(ranges_of(firsts, counts))
    own_span = span[0] - one.shift_ns, span[1] - one.shift_ns
    start_ns, end_ns = (
        slices[side].clip(*own_span) + one.shift_ns for side in ("start_ns", "end_ns")
    )
    is_new, self_ns, offsets = start_ns >= piece[0], end_ns - start_ns, offsets_of(counts)
    for index in np.flatnonzero(one.has_children & (counts > 0)):
        # A lane's slices do not overlap, so only the first can have begun in an earlier piece.
        new = slice(offsets[index] + (not is_new[offsets[index]]), offsets[index + 1])
        below = one.timeline.lanes[one.lanes[index] + 1]
        self_ns[new] = _self_ns(below, slices["start_ns"][new], slices["end_ns"][new], own_span)
    name = one.name_of_style[slices["style"]]
    return Frame(name=name, start_ns=start_ns, end_ns=end_ns, self_ns=self_ns, is_new=is_new)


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


def _has_children(track: Track, lane: int) -> bool:
    return lane + 1 in track.lanes and track.kind.nests


def _self_ns(
    below: Lane | None, starts_ns: np.ndarray, ends_ns: np.ndarray, span: Span
) -> np.ndarray:
    """Each slice's time within `span`, less that of the children that lie wholly inside it."""
    inside_ns = ends_ns.clip(*span) - starts_ns.clip(*span)
    if below is None or not len(starts_ns):
        return inside_ns
    positions = below.touching(max(span[0], starts_ns[0]), min(span[1], ends_ns[-1]))
    child_starts_ns, child_ends_ns = below.start_ns[positions], below.end_ns[positions]
    totals_ns = np.append(0, np.cumsum(child_ends_ns.clip(*span) - child_starts_ns.clip(*span)))
    first = child_starts_ns.searchsorted(starts_ns)
    last = np.maximum(child_ends_ns.searchsorted(ends_ns, "right"), first)
    return inside_ns - (totals_ns[last] - totals_ns[first])
