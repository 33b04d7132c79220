"""A built timeline, and the ways to find a slice in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.lists import offsets_of, ranges_of
from ascend_viewer.model.notice import Notice


class TrackKind(IntEnum):
    """The kinds of track, in the order in which they are shown."""

    STEPS = 0
    STRUCTURE = 1
    STREAM = 2
    COLLECTIVES = 3
    OVERLAP = 4
    PLANE = 5
    USER = 6
    CANN = 7
    FRAMEWORK = 8
    PYTHON = 9
    EVENTS = 10
    PIPE = 11  # of a simulated core; number 1 holds its flags and barriers
    CORE = 12  # of a PyPTO run
    CURVE = 13  # frequency, memory and busy cores
    OTHER_CURVE = 14
    SPARE_CURVE = 15  # never changes, or repeats another

    @property
    def is_curve(self) -> bool:
        return self >= TrackKind.CURVE

    @property
    def is_outline(self) -> bool:
        """Whether its slices only divide the work of other tracks."""
        return self <= TrackKind.STRUCTURE

    @property
    def is_on_host(self) -> bool:
        return TrackKind.USER <= self <= TrackKind.PYTHON

    @property
    def nests(self) -> bool:
        """Whether a slice under another is part of it, rather than merely at the same time."""
        return self.is_on_host or self is TrackKind.EVENTS


class TrackRole(StrEnum):
    """What a stream, a thread or a core does."""

    KERNELS = "kernels"
    MAIN = "main"
    BACKWARD = "backward"
    QUEUE = "queue"
    RELEASE = "release"
    GARBAGE = "garbage"
    SIMULATED = "simulated"


class Origin(IntEnum):
    """What a slice stands for."""

    OPERATOR = 0
    TASK = 1
    UNATTRIBUTED = 2
    TRANSFER = 3
    CALL = 4
    FRAMEWORK_CALL = 5
    EVENT = 6
    COLLECTIVE = 7  # known only from the vendor's figures on it
    INSTRUCTION = 8
    PYPTO_TASK = 9
    STEP = 10
    OVERLAP = 11
    STRUCTURE = 12  # a phase, a layer or a block
    PYPTO_WAIT = 13  # its row is that of the task that waits


TABLES = {
    Origin.OPERATOR: "operators",
    Origin.TASK: "tasks",
    Origin.UNATTRIBUTED: "tasks",
    Origin.TRANSFER: "transfers",
    Origin.CALL: "calls",
    Origin.FRAMEWORK_CALL: "framework_calls",
    Origin.EVENT: "events",
    Origin.COLLECTIVE: "collective_times",
    Origin.INSTRUCTION: "instruction_runs",
    Origin.PYPTO_TASK: "pypto_tasks",
}
"""The model table of which a slice's `row` is a row. The others are derived."""


@dataclass(frozen=True, eq=False)
class Track:
    kind: TrackKind
    group: str | None
    """A communication group, a trace's process, a core or a curve's unit."""
    name: str | None
    number: int | None
    """A stream, thread or plane."""
    role: str | None
    """A `TrackRole`, a group's role such as `pp`, or the name of the curve that a curve repeats."""
    lanes: range
    points: range
    """For a curve, its rows of `Timeline.points`."""

    @property
    def is_merged(self) -> bool:
        """Whether it holds the slices of all streams."""
        return self.kind is TrackKind.STREAM and self.name is not None

    @property
    def has_kernels(self) -> bool:
        return self.kind is TrackKind.STREAM and self.role == TrackRole.KERNELS

    @property
    def section(self) -> tuple[TrackKind, str | None]:
        """The key of its heading. Tracks with equal keys are listed together."""
        is_grouped = self.kind in (TrackKind.EVENTS, TrackKind.PIPE, TrackKind.CORE)
        return self.kind, self.group if is_grouped else None


class Level(NamedTuple):
    """The longest slice that starts in each bucket of time, and the sum of all that start there."""

    bucket_ns: int
    start_ns: np.ndarray
    end_ns: np.ndarray
    slices: np.ndarray
    busy_ns: np.ndarray
    reach_ns: np.ndarray
    """The end of the bucket's last slice."""


class Lane(NamedTuple):
    first: int
    """The number of its first slice; the others follow."""
    start_ns: np.ndarray
    end_ns: np.ndarray
    levels: list[Level]
    """From fine to coarse."""

    @property
    def numbers(self) -> slice:
        return slice(self.first, self.first + len(self.start_ns))

    def touching(self, start_ns: int, end_ns: int) -> slice:
        """The positions of the slices that start in a span or reach into it."""
        first, last = self.start_ns.searchsorted([start_ns, end_ns]).tolist()
        return slice(first - int(first > 0 and self.end_ns[first - 1] > start_ns), last)


class Slice(NamedTuple):
    number: int
    lane: int
    track: Track
    origin: Origin
    row: int
    name: str
    start_ns: int
    end_ns: int

    @property
    def duration_ns(self) -> int:
        return self.end_ns - self.start_ns

    @property
    def span_ns(self) -> tuple[int, int]:
        return self.start_ns, self.end_ns


class Timeline:
    """A view of plain frames, so that the cache can hold them and map them back.

    slices     start_ns, end_ns, style, row; lane after lane
    styles     origin, name, colour_key, is_communication; what many slices have in common
    lanes      first, last: rows of `slices`
    tracks     the fields of `Track`
    levels     lane, bucket_ns, first, last: rows of `summaries`
    summaries  the columns of `Level`
    points     time_ns, value; curve after curve
    flags      set, wait, time_ns: two slices that a faint arrow joins, and when the second ends
    extent     start_ns, end_ns of the run without stray timestamps; no row if nothing has a time
    """

    def __init__(self, frames: dict[str, Frame], notices: Sequence[Notice] = ()) -> None:
        self.frames = frames
        self.notices = list(notices)
        self.slices, self.styles, self.points = frames["slices"], frames["styles"], frames["points"]
        self.flags = frames.get("flags", Frame())
        self.tracks = _tracks(frames["tracks"])
        self.lanes = _lanes(frames)
        self.track_of_lane = [track for track in self.tracks for _lane in track.lanes]

    def __len__(self) -> int:
        return len(self.slices)

    @cached_property
    def extent_ns(self) -> tuple[int, int] | None:
        extent = self.frames["extent"]
        return (int(extent["start_ns"][0]), int(extent["end_ns"][0])) if extent else None

    def span_of(self, track: Track) -> slice:
        """The numbers of the slices of a track that has lanes."""
        return slice(self.lanes[track.lanes[0]].first, self.lanes[track.lanes[-1]].numbers.stop)

    def lanes_of_slices(self, numbers: np.ndarray) -> np.ndarray:
        return self.frames["lanes"]["last"].searchsorted(numbers, "right")

    def numbered(self, number: int) -> Slice:
        lane = int(self.frames["lanes"]["last"].searchsorted(number, "right"))
        style = int(self.slices["style"][number])
        return Slice(
            int(number),
            lane,
            self.track_of_lane[lane],
            Origin(self.styles["origin"][style]),
            int(self.slices["row"][number]),
            self.styles["name"][style] or "",
            int(self.slices["start_ns"][number]),
            int(self.slices["end_ns"][number]),
        )

    def slice_near(self, lane: int, time_ns: int, within_ns: int = 0) -> Slice | None:
        """The slice of a lane at a moment or, failing that, the closest one within reach."""
        first, start_ns, end_ns, _levels = self.lanes[lane]
        after = int(start_ns.searchsorted(time_ns, "right"))
        distance_ns, position = min(
            (max(int(start_ns[near]) - time_ns, time_ns - int(end_ns[near]), 0), near)
            for near in (after - 1, after)
            if 0 <= near < len(start_ns)
        )
        return self.numbered(first + position) if distance_ns <= within_ns else None

    def slice_under(self, lane: int, start_ns: int, end_ns: int, within_ns: int) -> Slice | None:
        """The hit test: the longest slice in a pixel's span, as drawn, or else a close one."""
        slices = self.lanes[lane]
        positions = slices.touching(start_ns, end_ns)
        if len(duration_ns := slices.end_ns[positions] - slices.start_ns[positions]):
            return self.numbered(slices.first + positions.start + duration_ns.argmax())
        return self.slice_near(lane, start_ns, within_ns)

    def stack_at(self, track: Track, time_ns: int) -> list[Slice]:
        """The slices of a track around a moment, outermost first."""
        return [found for lane in track.lanes if (found := self.slice_near(lane, time_ns))]

    def first_from(self, lanes: np.ndarray, time_ns: int) -> np.ndarray:
        """The number of each lane's first slice that starts then or later, or of its last plus 1.

        This is one binary search through all the lanes at once.
        """
        low, high = self.frames["lanes"]["first"][lanes], self.frames["lanes"]["last"][lanes]
        for _round in range(int((high - low).max(initial=0)).bit_length()):
            middle = (low + high) >> 1
            is_before = (self.slices["start_ns"].take(middle, mode="clip") < time_ns) & (low < high)
            low, high = np.where(is_before, middle + 1, low), np.where(is_before, high, middle)
        return low

    def touching(self, lanes: np.ndarray, start_ns: int, end_ns: int) -> tuple[np.ndarray, ...]:
        """`Lane.touching` for many lanes: the number of each one's first slice, and the count."""
        firsts = self.first_from(lanes, start_ns)
        has_earlier = firsts > self.frames["lanes"]["first"][lanes]
        firsts -= has_earlier & (self.slices["end_ns"][firsts - 1] > start_ns)
        return firsts, self.first_from(lanes, end_ns) - firsts

    def starting_near(self, tracks: Iterable[Track], time_ns: int, within_ns: int) -> list[Slice]:
        """The slices of these tracks that start about then, closest first."""
        numbers = self._starting(lanes_of(tracks), time_ns - within_ns, time_ns + within_ns + 1)
        return sorted(map(self.numbered, numbers), key=lambda near: abs(near.start_ns - time_ns))

    def slice_of_row(self, table: str, row: int, start_ns: int) -> Slice | None:
        """The slice that shows a row of a model table, which starts at `start_ns`."""
        return next((s for s in self._with(row, start_ns) if TABLES.get(s.origin) == table), None)

    def counterpart(self, other: Slice) -> Slice | None:
        """The same slice as `other`, which comes from another timeline of the same rank."""
        candidates = self._with(other.row, other.start_ns)
        return next(
            (s for s in candidates if (s.origin, s.name) == (other.origin, other.name)), None
        )

    def collective_at(self, start_ns: int, name: str | None) -> Slice | None:
        """Finds a collective on its group's track or, if it is a kernel, on its stream."""
        for kind in (TrackKind.COLLECTIVES, TrackKind.STREAM):
            tracks = (track for track in self.tracks if track.kind is kind)
            for found in self.starting_near(tracks, start_ns, 0):
                if found.name == name:
                    return found
        return None

    def depths_in(self, tracks: Sequence[Track], start_ns: int, end_ns: int) -> list[int]:
        """For each track, how many of its lanes it takes to show all that touches a span."""
        sizes = np.array([len(track.lanes) for track in tracks], np.int64)
        _firsts, counts = self.touching(lanes_of(tracks), start_ns, end_ns)
        depths = ranges_of(np.ones_like(sizes), sizes) * (counts > 0)
        return np.maximum.reduceat(depths, offsets_of(sizes)[:-1]).tolist() if tracks else []

    def _with(self, row: int, start_ns: int) -> Iterator[Slice]:
        numbers = self._starting(np.arange(len(self.lanes)), start_ns, start_ns + 1)
        return map(self.numbered, numbers[self.slices["row"][numbers] == row])

    def _starting(self, lanes: np.ndarray, start_ns: int, end_ns: int) -> np.ndarray:
        firsts = self.first_from(lanes, start_ns)
        return ranges_of(firsts, self.first_from(lanes, end_ns) - firsts)


def lanes_of(tracks: Iterable[Track]) -> np.ndarray:
    return np.array([lane for track in tracks for lane in track.lanes], np.int64)


def _tracks(frame: Frame) -> list[Track]:
    columns = frame.select("kind", "group", "name", "number", "role", "first", "last").to_arrow()
    kinds, tracks = list(TrackKind), []
    for code, group, name, number, role, first, last in zip(
        *columns.to_pydict().values(), strict=True
    ):
        kind, rows = kinds[code], range(first, last)
        lanes, points = (range(0), rows) if kind.is_curve else (rows, range(0))
        tracks.append(Track(kind, group, name, number, role, lanes, points))
    return tracks


def _lanes(frames: dict[str, Frame]) -> list[Lane]:
    start_ns, end_ns = frames["slices"]["start_ns"], frames["slices"]["end_ns"]
    bounds = zip(frames["lanes"]["first"].tolist(), frames["lanes"]["last"].tolist(), strict=True)
    lanes = [Lane(first, start_ns[first:last], end_ns[first:last], []) for first, last in bounds]
    for level in map(frames["levels"].row, range(len(frames["levels"]))):
        columns = frames["summaries"].take(slice(level["first"], level["last"]))
        arrays = (columns[name] for name in Level._fields[1:])
        lanes[level["lane"]].levels.append(Level(level["bucket_ns"], *arrays))
    return lanes
