"""The ranks on the screen, each placed on the common clock."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.clocks import clock_shifts_ns
from ascend_viewer.analysis.timeline.building import build_operator_timeline
from ascend_viewer.analysis.timeline.lanes import Origin, Slice, Timeline, Track
from ascend_viewer.analysis.timeline.search import Hits
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.ui.charts.time_range import Span
from ascend_viewer.ui.pages.tasks.selection import SelectedTask
from ascend_viewer.ui.pages.timeline.colours import style_colours
from ascend_viewer.ui.pages.timeline.wording import slice_title
from ascend_viewer.ui.state import Selection

MOST_TALL_LANES = 10
_MOST_PREVIEWED_OPERATORS = 2_000_000
_LEFT_OUT_NOTICES = ("stray-operators", "stray-times", "untimed-records", "pypto-tasks-skipped")


@dataclass(eq=False)
class ShownRank:
    rank: Rank
    key: str
    """From `rank_keys`."""
    timeline: Timeline
    zero_ns: int
    """The moment of the rank's own clock that lies at 0 on the axis."""
    shift_ns: int | None = 0
    """How far alignment moved it; None if nothing ties it to the others."""
    hits: Hits | None = None
    """Unless this is None, every slice that is no hit is dimmed."""
    depths: dict[Track, int] = field(default_factory=dict)
    """For each of `deep_tracks`, how many of its lanes the time in view needs."""
    caption: str = ""
    """A heading to show in place of the rank's label."""
    step_span: Span | None = None
    """Only the baseline has one: the stretch of the axis that holds both sides' steps."""
    sections: list[list[Track]] = field(init=False)
    deep_tracks: list[Track] = field(init=False)
    """The tracks that may be taller than a line."""
    kernel_lanes: int = field(init=False)
    left_out: list[Notice] = field(init=False)
    colours: np.ndarray = field(init=False)
    curve_ranges: dict[Track, tuple[float, float]] = field(init=False)

    def __post_init__(self) -> None:
        sections = groupby(self.timeline.tracks, lambda track: track.section)
        self.sections = [list(tracks) for _section, tracks in sections]
        with_kernels = (track for track in self.timeline.tracks if track.has_kernels)
        self.kernel_lanes = sum(len(t.lanes) if t.is_merged else 1 for t in with_kernels)
        are_tall = self.kernel_lanes <= MOST_TALL_LANES
        self.deep_tracks = [
            t for t in self.timeline.tracks if len(t.lanes) > 1 or (are_tall and t.has_kernels)
        ]
        self.left_out = [one for one in self.rank.notices if one.code in _LEFT_OUT_NOTICES]
        self.colours = style_colours(self.timeline)
        curves = (track for track in self.timeline.tracks if track.kind.is_curve)
        self.curve_ranges = {track: _value_range(self.curve(track)[1]) for track in curves}

    @property
    def title(self) -> str:
        return self.caption or self.rank.label

    @property
    def is_baseline(self) -> bool:
        return self.step_span is not None

    @property
    def notices(self) -> list[Notice]:
        unaligned = [Notice.of("timeline-unaligned")]
        return self.left_out + self.timeline.notices + (unaligned if self.shift_ns is None else [])

    def fit_depths(self, span: Span) -> bool:
        """Set `depths` for a span of the axis, and return whether they changed."""
        start_ns, end_ns = math.floor(span[0]) + self.zero_ns, math.ceil(span[1]) + self.zero_ns
        depths = self.timeline.depths_in(self.deep_tracks, start_ns, end_ns)
        before, self.depths = self.depths, dict(zip(self.deep_tracks, depths, strict=True))
        return self.depths != before

    def on_axis(self, start_ns: int, end_ns: int) -> tuple[int, int]:
        return start_ns - self.zero_ns, end_ns - self.zero_ns

    def curve(self, track: Track) -> tuple[np.ndarray, np.ndarray]:
        rows = slice(track.points.start, track.points.stop)
        return self.timeline.points["time_ns"][rows], self.timeline.points["value"][rows]


class Spot(NamedTuple):
    """A slice on the screen."""

    shown: ShownRank
    slice: Slice

    @property
    def span_ns(self) -> tuple[int, int]:
        """On the axis."""
        return self.shown.on_axis(*self.slice.span_ns)


def rank_keys(ranks: Sequence[Rank]) -> dict[Rank, str]:
    """Names for a profile's ranks that hold in any language, and when ranks come and go."""
    keys, seen = {}, Counter[str]()
    for rank in ranks:
        seen[key := f"rank {rank.rank_id} device {rank.device}"] += 1
        keys[rank] = key if seen[key] == 1 else f"{key} #{seen[key]}"
    return keys


def selection_of(rank: Rank, found: Slice) -> Selection:
    return Selection(
        rank,
        operator=found.row if found.origin is Origin.OPERATOR else None,
        title=slice_title(found),
        span_ns=found.span_ns,
        subject=found,
    )


def locate(rank: Rank, timeline: Timeline, selection: Selection) -> Slice | None:
    if selection.operator is not None:
        start_ns = int(rank.operators["start_ns"][selection.operator])
        return timeline.slice_of_row("operators", selection.operator, start_ns)
    if isinstance(selection.subject, SelectedTask) and selection.span_ns:
        return timeline.slice_of_row("pypto_tasks", selection.subject.row, selection.span_ns[0])
    if isinstance(selection.subject, Slice):
        return timeline.counterpart(selection.subject)
    return (
        timeline.collective_at(selection.span_ns[0], selection.title) if selection.span_ns else None
    )


def load_preview(rank: Rank, key: str, merged: bool | None) -> ShownRank | None:
    """The operators' lanes alone. None if building them would take as long as the whole."""
    if not 0 < len(rank.operators) <= _MOST_PREVIEWED_OPERATORS:
        return None
    (shown,) = load_ranks(
        {rank: key}, rank, partial(build_operator_timeline, merged=merged), aligned=False
    )
    return shown if shown.timeline.extent_ns else None


def load_ranks(
    ranks: Mapping[Rank, str], base: Rank, timeline_of: Callable[[Rank], Timeline], aligned: bool
) -> list[ShownRank]:
    """Loads ranks on an axis that counts from the origin of `base`. This waits for imports."""
    timelines = {rank: timeline_of(rank) for rank in ranks}
    ordered = [base, *(rank for rank in ranks if rank is not base)]
    shifts = clock_shifts_ns(ordered) if aligned else [0] * len(ordered)
    shifts_ns = dict(zip(ordered, shifts, strict=True))
    extent_ns = timelines[base].extent_ns
    if extent_ns and extent_ns[0] <= base.origin_ns <= extent_ns[1]:
        zero_ns = base.origin_ns
    else:  # the origin is a stray, or the base rank has nothing to show
        zero_ns = min((t.extent_ns[0] for t in timelines.values() if t.extent_ns), default=0)
    return [
        ShownRank(rank, ranks[rank], timeline, zero_ns - (shifts_ns[rank] or 0), shifts_ns[rank])
        for rank, timeline in timelines.items()
    ]


def _value_range(values: np.ndarray) -> tuple[float, float]:
    return min(float(values.min()), 0.0), max(float(values.max()), 0.0)
