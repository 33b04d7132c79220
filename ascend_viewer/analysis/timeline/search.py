"""Sets of slices that stand out: the hits of a search, or the runs of a group of operators."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.analysis.timeline.lanes import Lane, Origin, Timeline, TrackKind
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns
from ascend_viewer.columns import arrow
from ascend_viewer.columns.text import Text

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

    def __init__(self, timeline: Timeline, flags: bytearray) -> None:
        """`flags` is 1 for each hit. Unlike an array, it can be searched from either end."""
        self._timeline, self._flags = timeline, flags
        self._is_hit = np.frombuffer(flags, bool)
        counts = (np.count_nonzero(self._is_hit[lane.numbers]) for lane in timeline.lanes)
        self._counts = {lane: int(count) for lane, count in enumerate(counts) if count}
        self._gathered: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __contains__(self, number: int) -> bool:
        return bool(self._flags[number])

    def count_before(self, time_ns: int, number: int) -> int:
        """How many hits come before a slice of that start and number."""
        splits = self._splits(time_ns, number)
        return sum(int(np.count_nonzero(self._is_hit[lane.first : at])) for lane, at in splits)

    def neighbour(self, time_ns: int, number: int, forward: bool) -> tuple[int, int] | None:
        """The start and number of the first hit from that place on, or of the last before it."""
        flags, start_ns = self._flags, self._timeline.slices["start_ns"]
        numbers = (
            flags.find(1, at, lane.numbers.stop) if forward else flags.rfind(1, lane.first, at)
            for lane, at in self._splits(time_ns, number)
        )
        found = [(int(start_ns[hit]), hit) for hit in numbers if hit >= 0]
        return (min if forward else max)(found, default=None)

    def gather(self, lanes: Iterable[int]) -> None:
        """Do now what `sample` needs once for each lane. A lane that is all hits needs nothing."""
        for number in lanes:
            lane = self._timeline.lanes[number]
            if number not in self._gathered and 0 < self._counts.get(number, 0) < len(lane.end_ns):
                positions = self._is_hit[lane.numbers].nonzero()[0]
                numbers = (positions + lane.first).astype(np.int32)
                self._gathered[number] = lane.start_ns.take(positions), numbers

    def sample(self, lanes: Sequence[int], drawn: np.ndarray, columns: Columns) -> np.ndarray:
        """For each pixel of each lane a hit that lies in it, even if `drawn` has a longer slice."""
        self.gather(lanes)
        lit = np.full_like(drawn, NO_SLICE)
        for row, lane in zip(lit, lanes, strict=True):
            if lane in self._gathered:
                start_ns, numbers = self._gathered[lane]
                part = slice(*start_ns.searchsorted(columns.span_ns))
                if part.start == part.stop:
                    continue
                bounds = start_ns[part].searchsorted(columns.edges_ns)
                pixels = (bounds[1:] > bounds[:-1]).nonzero()[0]
                row[pixels] = numbers[part][bounds[pixels]]
        return np.where(self._is_hit.take(drawn, mode="clip") & (drawn != NO_SLICE), drawn, lit)

    def _splits(self, time_ns: int, number: int) -> Iterator[tuple[Lane, int]]:
        """Each lane with hits, and the number of its first slice that is not before that place."""
        for lane in (self._timeline.lanes[index] for index in self._counts):
            same_start = lane.start_ns.searchsorted([time_ns, time_ns + 1]) + lane.first
            yield lane, int(min(max(number, same_start[0]), same_start[1]))


def search(timeline: Timeline, query: Query) -> Hits:
    """The slices whose name matches, and the operators whose type does."""
    styles = timeline.styles
    by_type = query.matches(styles["colour_key"]) & (styles["origin"] == Origin.OPERATOR)
    wanted = (query.matches(styles["name"]) | by_type) & (styles["origin"] != Origin.STEP)
    style, flags = timeline.slices["style"], bytearray(len(timeline))
    for first in range(0, len(style) if wanted.any() else 0, _CHUNK):
        chunk = slice(first, first + _CHUNK)
        wanted.take(style[chunk], out=np.frombuffer(flags, bool)[chunk], mode="clip")
    return Hits(timeline, flags)


def executions_of(timeline: Timeline, operator_rows: np.ndarray) -> Hits:
    """The slices of these rows of the rank's operators."""
    flags = bytearray(len(timeline))
    for track in timeline.tracks:
        if track.kind in (TrackKind.STREAM, TrackKind.COLLECTIVES):
            span = timeline.span_of(track)
            is_operator = (
                timeline.styles["origin"][timeline.slices["style"][span]] == Origin.OPERATOR
            )
            is_wanted = np.isin(timeline.slices["row"][span], operator_rows)
            np.frombuffer(flags, bool)[span] = is_operator & is_wanted
    return Hits(timeline, flags)
