"""Sets of slices that stand out: the hits of a search, or the executions of some operators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.analysis.timeline.lanes import Origin, Timeline, TrackKind
from ascend_viewer.analysis.timeline.pixels import NO_SLICE, Columns
from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.sorting import stable_order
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
        """Takes a flag for each slice.

        Unlike an array, a bytearray can be searched from the end.
        """
        self._timeline, self._flags = timeline, flags
        self._is_hit = np.frombuffer(flags, bool)
        counts = (np.count_nonzero(self._is_hit[lane.numbers]) for lane in timeline.lanes)
        self._counts = np.fromiter(counts, np.int64)
        self._gathered: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return int(self._counts.sum())

    def __contains__(self, number: int) -> bool:
        return bool(self._flags[number])

    def longest(self, most: int) -> tuple[np.ndarray, int]:
        """The numbers of the hits, or of the longest `most`, and the total duration of all."""
        slices, numbers, total_ns = self._timeline.slices, np.zeros(0, np.int64), 0
        for first in range(0, len(self._is_hit), 8 * _CHUNK):
            found = first + np.flatnonzero(self._is_hit[first : first + 8 * _CHUNK])
            numbers = np.append(numbers, found)
            duration_ns = slices["end_ns"][numbers] - slices["start_ns"][numbers]
            total_ns += int(duration_ns[len(numbers) - len(found) :].sum())
            if len(numbers) > most:
                numbers = np.sort(numbers[np.argpartition(duration_ns, -most)[-most:]])
        return numbers, total_ns

    def count_before(self, time_ns: int, number: int) -> int:
        """How many hits come before a slice of that start and number."""
        lanes = self._splits(time_ns, number)
        is_past = lanes["split"] == lanes["last"]
        begun = lanes.take(~is_past & (lanes["split"] > lanes["first"]))
        parts = map(slice, begun["first"].tolist(), begun["split"].tolist())
        in_begun = sum(np.count_nonzero(self._is_hit[part]) for part in parts)
        return int(lanes["count"][is_past].sum() + in_begun)

    def neighbour(self, time_ns: int, number: int, forward: bool) -> tuple[int, int] | None:
        """The start and number of the first hit from that place on, or of the last before it."""
        lanes = self._splits(time_ns, number)
        sides = ("split", "last") if forward else ("first", "split")
        find = partial(self._flags.find if forward else self._flags.rfind, 1)
        numbers = np.fromiter(map(find, *(lanes[side].tolist() for side in sides)), np.int64)
        if not len(numbers := numbers[numbers >= 0]):
            return None
        start_ns = self._timeline.slices["start_ns"][numbers]
        nearest = stable_order(start_ns)[0 if forward else -1]
        return int(start_ns[nearest]), int(numbers[nearest])

    def gather(self, lanes: Iterable[int]) -> None:
        """List the hits of these lanes for `sample`, unless every slice of the lane is one."""
        for number in lanes:
            lane = self._timeline.lanes[number]
            if number not in self._gathered and 0 < self._counts[number] < len(lane.end_ns):
                positions = self._is_hit[lane.numbers].nonzero()[0]
                numbers = (positions + lane.first).astype(np.int32)
                self._gathered[number] = lane.start_ns.take(positions), numbers

    def sample(self, lanes: Sequence[int], drawn: np.ndarray, columns: Columns) -> np.ndarray:
        """A hit in each pixel that has one, even where `drawn` shows a longer slice."""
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

    def _splits(self, time_ns: int, number: int) -> Frame:
        """The lanes with hits. `split` is each one's first slice that is not before that place."""
        timeline, lanes = self._timeline, np.flatnonzero(self._counts)
        same_start = (timeline.first_from(lanes, time_ns + later) for later in (0, 1))
        split = np.clip(number, *same_start)
        return timeline.frames["lanes"].take(lanes).assign(split=split, count=self._counts[lanes])


def search(timeline: Timeline, query: Query) -> Hits:
    """The slices whose name matches, and the operators whose type does."""
    styles = timeline.styles
    by_type = query.matches(styles["colour_key"]) & np.isin(
        styles["origin"], (Origin.OPERATOR, Origin.COLLECTIVE)
    )
    wanted = (query.matches(styles["name"]) | by_type) & ~np.isin(
        styles["origin"], (Origin.STEP, Origin.STRUCTURE)
    )
    style, flags = timeline.slices["style"], bytearray(len(timeline))
    for first in range(0, len(style) if wanted.any() else 0, _CHUNK):
        chunk = slice(first, first + _CHUNK)
        wanted.take(style[chunk], out=np.frombuffer(flags, bool)[chunk], mode="clip")
    return Hits(timeline, flags)


def executions_of(timeline: Timeline, operator_rows: np.ndarray) -> Hits:
    """The slices of these rows of the rank's operators."""
    flags = bytearray(len(timeline))
    tracks = [t for t in timeline.tracks if t.kind in (TrackKind.STREAM, TrackKind.COLLECTIVES)]
    if tracks:  # they follow one another
        span = slice(timeline.span_of(tracks[0]).start, timeline.span_of(tracks[-1]).stop)
        is_operator = (timeline.styles["origin"] == Origin.OPERATOR)[timeline.slices["style"][span]]
        is_wanted = np.isin(timeline.slices["row"][span], operator_rows)
        np.frombuffer(flags, bool)[span] = is_operator & is_wanted
    return Hits(timeline, flags)
