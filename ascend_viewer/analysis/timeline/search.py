"""Sets of slices that stand out: the hits of a search, or the runs of a group of operators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.analysis.timeline.lanes import Origin, Timeline, TrackKind
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns
from ascend_viewer.model import arrow
from ascend_viewer.model.text import Text

_CHUNK = 1 << 17  # indices are widened to 64 bits, which is cheap only while they stay in cache


@dataclass(frozen=True)
class Query:
    text: str
    match_case: bool = False
    whole_name: bool = False

    def matches(self, names: Text) -> np.ndarray:
        if not self.whole_name:
            found = pc.match_substring(names.values, self.text, ignore_case=not self.match_case)
        else:
            literal = "".join(f"\\{c}" if c in "\\%_" else c for c in self.text)
            found = pc.match_like(names.values, literal, ignore_case=not self.match_case)
        return names.spread(arrow.to_numpy(found), False)


class Hits:
    """Some slices of a timeline. Their order is by start, and then by number."""

    def __init__(self, timeline: Timeline, is_hit: np.ndarray) -> None:
        self.timeline = timeline
        self._is_hit = is_hit
        self._by_lane: dict[int, np.ndarray] = {}
        self._starts_ns: dict[int, np.ndarray] = {}  # gathered when a lane is first drawn
        lanes = timeline.frames["lanes"]
        bounds = zip(lanes["first"].tolist(), lanes["last"].tolist(), strict=True)
        for lane, (first, last) in enumerate(bounds):
            if len(positions := is_hit[first:last].nonzero()[0]):
                self._by_lane[lane] = positions.astype(np.int32)

    def __len__(self) -> int:
        return sum(map(len, self._by_lane.values()))

    def __contains__(self, number: int) -> bool:
        return bool(self._is_hit[number])

    def count_before(self, time_ns: int, number: int) -> int:
        """How many hits come before a slice of that start and number."""
        return sum(self._before(lane, time_ns, number) for lane in self._by_lane)

    def neighbour(self, time_ns: int, number: int, forward: bool) -> tuple[int, int] | None:
        """The start and number of the first hit from that place on, or of the last before it."""
        found = []
        for lane, positions in self._by_lane.items():
            index = self._before(lane, time_ns, number) - (not forward)
            if 0 <= index < len(positions):
                slices, position = self.timeline.lanes[lane], int(positions[index])
                found.append((int(slices.start_ns[position]), slices.first + position))
        return (min if forward else max)(found, default=None)

    def sample(self, lanes: Sequence[int], drawn: np.ndarray, columns: Columns) -> np.ndarray:
        """For each pixel of each lane a hit that lies in it, even if `drawn` has a longer slice."""
        lit = np.where(self._is_hit.take(drawn, mode="clip"), drawn, np.int32(NO_SLICE))
        for row, lane in zip(lit, lanes, strict=True):
            if lane in self._by_lane:
                pixels, numbers = self._starting_in(lane, columns)
                row[pixels] = np.where(row[pixels] == NO_SLICE, numbers, row[pixels])
        return lit

    def _starting_in(self, lane: int, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
        """The pixels in which hits start, and the first hit of each."""
        slices, positions = self.timeline.lanes[lane], self._by_lane[lane]
        if lane not in self._starts_ns:
            is_whole = len(positions) == len(slices.start_ns)
            self._starts_ns[lane] = slices.start_ns if is_whole else slices.start_ns.take(positions)
        first, last = self._starts_ns[lane].searchsorted(columns.span_ns).tolist()
        bounds = self._starts_ns[lane][first:last].searchsorted(columns.edges_ns)
        pixels = (bounds[1:] > bounds[:-1]).nonzero()[0]
        return pixels, positions[bounds[pixels] + first] + slices.first

    def _before(self, lane: int, time_ns: int, number: int) -> int:
        slices = self.timeline.lanes[lane]
        earlier, not_later = slices.start_ns.searchsorted([time_ns, time_ns + 1]).tolist()
        position = min(max(number - slices.first, earlier), not_later)
        return int(self._by_lane[lane].searchsorted(np.int32(position)))


def search(timeline: Timeline, query: Query) -> Hits:
    """The slices whose name matches, and the operators whose type does."""
    looks = timeline.looks
    by_type = query.matches(looks["colour_key"]) & (looks["origin"] == Origin.OPERATOR)
    wanted = (query.matches(looks["name"]) | by_type) & (looks["origin"] != Origin.STEP)
    look, is_hit = timeline.slices["look"], np.zeros(len(timeline), bool)
    if wanted.any():
        for first in range(0, len(look), _CHUNK):
            chunk = slice(first, first + _CHUNK)
            wanted.take(look[chunk], out=is_hit[chunk], mode="clip")
    return Hits(timeline, is_hit)


def runs_of(timeline: Timeline, operator_rows: np.ndarray) -> Hits:
    """The slices of these rows of the rank's operators."""
    is_hit = np.zeros(len(timeline), bool)
    for track in timeline.tracks:
        if track.kind in (TrackKind.STREAM, TrackKind.COLLECTIVES):
            span = timeline.span_of(track)
            is_operator = timeline.looks["origin"][timeline.slices["look"][span]] == Origin.OPERATOR
            is_hit[span] = is_operator & np.isin(timeline.slices["row"][span], operator_rows)
    return Hits(timeline, is_hit)
