"""The report's timeline and memory curve. Places are shares of the width, from 0 to 1."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.analysis.memory import curves_of, peak_in
from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.analysis.scoping import window_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.ticks import linear_ticks
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.definitions.memory import curve_title

_COLUMNS = 480
_SHADES = 8
_MOST_STEPS = 40


class Note(NamedTuple):
    text: str
    time_ns: int | None = None
    """The wall-clock time of its marker, if it has one."""


class Block(NamedTuple):
    place: float
    width: float
    busy: float
    type: str | None
    """The given type that ran longest in it, unless all other types together ran longer."""


def timeline_picture(scope: Scope, types: Sequence[str], notes: Sequence[Note]) -> dict | None:
    """Lanes of blocks whose shade is how busy they are. None without start times."""
    overlap = overlap_in(scope)
    if not overlap.window:
        return None
    span_ns = int(overlap.window.start_ns[0]), int(overlap.window.end_ns[-1])
    edges_ns = _edges_ns(span_ns)
    busiest = _busiest_types(scope, types, edges_ns, overlap.computing)
    lanes = [
        (_("Computing"), "computing", _blocks(overlap.computing, edges_ns, busiest)),
        (_("Communication"), "notOverlapped", _blocks(overlap.communication, edges_ns)),
        (_("Idle"), "free", _blocks(overlap.free, edges_ns)),
    ]
    steps = steps_of(scope.rank)
    shown = (steps.start_ns >= span_ns[0]) & (steps.start_ns < span_ns[1])
    shown &= 1 < shown.sum() <= _MOST_STEPS
    starts = zip(steps.start_ns[shown].tolist(), steps.numbers[shown].tolist(), strict=True)
    return _axis(scope, span_ns, notes) | {
        "lanes": [lane for lane in lanes if lane[2]],
        "steps": [(_place(time_ns, span_ns), number) for time_ns, number in starts],
        "types": [name for name in types if name in busiest],
    }


def memory_picture(scope: Scope, notes: Sequence[Note]) -> dict | None:
    """Returns the main curve and its reserved memory, at each column's highest, or None."""
    curves, peak = curves_of(scope.rank), peak_in(scope)
    if peak is None:
        return None
    main = curves[0]
    span_ns = window_ns(scope) or (int(main.time_ns[0]), int(main.time_ns[-1]) + 1)
    edges_ns = _edges_ns(span_ns)
    own = [c for c in curves if c.component == main.component and c.level != "active"]
    highs = [np.fmax(c.envelope(edges_ns)[1], c.levels_at(edges_ns[:-1])) for c in own]
    top = 1.1 * max(peak.bytes, 1, *(levels.max() for levels in highs))
    places = np.linspace(0, 1, len(edges_ns) - 1)
    ticks = linear_ticks(0, top, 5, 1024 ** int(np.log2(top) // 10))
    return _axis(scope, span_ns, notes) | {
        "curves": [
            (curve_title(curve), [*zip(places.tolist(), (levels / top).tolist(), strict=True)])
            for curve, levels in zip(own, highs, strict=True)
        ],
        "sizes": [(size / top, bytes_text(size)) for size in ticks],
        "peak": (_place(peak.time_ns, span_ns), peak.bytes / top),
        "peak_text": _("peak {size}").format(size=bytes_text(peak.bytes)),
    }


def _edges_ns(span_ns: tuple[int, int]) -> np.ndarray:
    offsets_ns = np.linspace(0, span_ns[1] - span_ns[0], _COLUMNS + 1).astype(np.int64)
    return span_ns[0] + np.unique(offsets_ns)


def _place(time_ns: int, span_ns: tuple[int, int]) -> float:
    return (time_ns - span_ns[0]) / (span_ns[1] - span_ns[0])


def _axis(scope: Scope, span_ns: tuple[int, int], notes: Sequence[Note]) -> dict[str, Any]:
    """Ticks on the `startTime` scale, and the markers in view by their number among the notes."""
    low, high = ((time_ns - scope.rank.origin_ns) / 1e6 for time_ns in span_ns)
    high = max(high, low + 1e-6)
    return {
        "ticks": [
            ((ms - low) / (high - low), f"{ms:,.10g} ms") for ms in linear_ticks(low, high, 10)
        ],
        "markers": [
            (_place(note.time_ns, span_ns), number)
            for number, note in enumerate(notes, 1)
            if note.time_ns is not None and span_ns[0] <= note.time_ns <= span_ns[1]
        ],
    }


def _busiest_types(
    scope: Scope, types: Sequence[str], edges_ns: np.ndarray, computing: Intervals
) -> list[str | None]:
    operators, columns = scope.rank.operators, (edges_ns[:-1], edges_ns[1:])
    ends_ns, times_ns = end_ns(operators), []
    for name in types:
        rows = np.flatnonzero(types_or_names(scope.rank).isin(name) & known(ends_ns))
        own = Intervals.union_of(operators["start_ns"][rows], ends_ns[rows])
        times_ns.append(own.covered_ns(*columns))
    others_ns = computing.covered_ns(*columns) - sum(times_ns)
    return [[None, *types][index] for index in np.argmax([others_ns, *times_ns], axis=0)]


def _blocks(
    busy: Intervals, edges_ns: np.ndarray, types: Sequence[str | None] | None = None
) -> list[Block]:
    """Returns a lane's blocks. Neighbouring columns that look alike are merged."""
    shares = busy.covered_ns(edges_ns[:-1], edges_ns[1:]) / np.diff(edges_ns)
    count, blocks, first = len(shares), [], 0
    shades = (np.ceil(shares * _SHADES) / _SHADES).tolist()
    for (shade, name), run in groupby(zip(shades, types or [None] * count, strict=True)):
        width = len(list(run))
        if shade:
            blocks.append(Block(first / count, width / count, shade, name))
        first += width
    return blocks
