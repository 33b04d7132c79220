"""What the canvas draws over the lanes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.exchanges import direction_of
from ascend_viewer.analysis.timeline.arrows import Arrow, flag_arrows
from ascend_viewer.analysis.timeline.lanes import Track
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot

_MOST_FLAGS = 120
_NARROWEST_WAIT_PX = 8


class ArrowEnds(NamedTuple):
    source: Spot
    source_ns: int
    target: Spot
    target_ns: int


@dataclass
class Marks:
    """The selection, range and markers that the canvas draws. Times are on the axis."""

    selected: Spot | None = None
    arrows: Sequence[Arrow] = ()
    """The arrows of the selected slice."""
    peers: Sequence[Spot] = ()
    """The selected collective on every shown rank that takes part in it."""
    range: Span | None = None
    range_rows: frozenset[str] | None = None
    """The keys of the rows that the range was dragged over, if any."""
    counted: frozenset[Track] = frozenset()
    """The tracks that the range's statistics count."""
    pointed_at: Span | None = None
    """A stretch that another page asked to see, such as a gap."""
    named: Spot | None = None
    """The host call behind that stretch."""
    markers: Sequence[tuple[str, float]] = ()

    def waits(self) -> list[tuple[Spot, tuple[int, int]]]:
        """The span in which each peer waits: they end together, so its excess over the shortest."""
        shortest_ns = min((spot.slice.duration_ns for spot in self.peers), default=0)
        waiting = (spot for spot in self.peers if spot.slice.duration_ns > shortest_ns)
        return [(spot, (spot.span_ns[0], spot.span_ns[1] - shortest_ns)) for spot in waiting]

    def arrow_ends(self) -> Iterator[ArrowEnds]:
        """The selected slice's own arrows, and then those between ranks."""
        if self.selected is None:
            return
        shown = self.selected.shown
        for arrow in self.arrows:
            yield _ends_of(shown, arrow)
        if not self.peers:
            return
        # From a send to the end of its receive, or from the last to arrive to where the waits end.
        last = min(self.peers, key=lambda spot: spot.slice.duration_ns)
        sender = next((spot for spot in self.peers if direction_of(spot.slice.name) > 0), None)
        source, before_end_ns = (sender, 0) if sender else (last, last.slice.duration_ns)
        for target in self.peers:
            if target != source:
                yield ArrowEnds(
                    source, source.span_ns[0], target, target.span_ns[1] - before_end_ns
                )


def flag_ends(
    shown: ShownRank, lanes: Sequence[int], span: Span, pixel_ns: float
) -> list[ArrowEnds]:
    """The arrows to the visible waits that end in these lanes and this span, if they are few."""
    timeline, flags = shown.timeline, shown.timeline.flags
    first, last = flags["time_ns"].searchsorted([int(ns) + shown.zero_ns for ns in span])
    if last - first > _MOST_FLAGS * len(timeline.tracks):
        return []
    flags = flags.take(slice(first, last))
    wait_ns = flags["time_ns"] - timeline.slices["start_ns"][flags["wait"]]
    is_in_lanes = np.isin(timeline.lanes_of_slices(flags["wait"]), lanes)
    flags = flags.take(is_in_lanes & (wait_ns >= _NARROWEST_WAIT_PX * pixel_ns))
    arrows = flag_arrows(timeline, flags) if len(flags) <= _MOST_FLAGS else []
    return [_ends_of(shown, arrow) for arrow in arrows]


def _ends_of(shown: ShownRank, arrow: Arrow) -> ArrowEnds:
    source_ns, target_ns = shown.on_axis(arrow.source_ns, arrow.target_ns)
    return ArrowEnds(Spot(shown, arrow.source), source_ns, Spot(shown, arrow.target), target_ns)
