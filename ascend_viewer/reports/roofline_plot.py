"""Where the points and ceilings of the roofline plots lie. The window and the report draw them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import _
from ascend_viewer.model.demangling import demangled
from ascend_viewer.reports.ticks import log_ticks
from ascend_viewer.tables.cells import DASH, duration_text, shape_text
from ascend_viewer.tables.definitions.kernels.efficiency import Roofline

Place = tuple[float, float]
"""Across and up the plot, each from 0 to 1."""

_MOST_POINTS = 400
_MOST_TICK_STEPS = 6
_LEAST_PADDING = 0.15  # decades
_PADDING_SHARE = 0.1
_TYPE_NAMES = {"FLOAT16": "FP16", "FLOAT": "FP32", "FLOAT8_E4M3FN": "FP8", "FLOAT8_E5M2": "FP8"}


@dataclass(frozen=True)
class Point:
    row: int
    """Its row of the roofline table's data."""
    place: Place
    weight: float
    """The square root of its time against the largest: a radius, so that areas show time."""
    type: str
    description: str


@dataclass(frozen=True)
class LogAxis:
    """A logarithmic axis from 10**`low` to 10**`high`."""

    title: str
    low: float
    high: float

    @classmethod
    def around(cls, title: str, values: list[float]) -> "LogAxis":
        low, high = math.log10(min(values)), math.log10(max(values))
        padding = max(_LEAST_PADDING, (high - low) * _PADDING_SHARE)
        return cls(title, min(low - padding, high - 1), high + padding)

    def place(self, value: float) -> float:
        return (math.log10(value) - self.low) / (self.high - self.low)

    def ticks_between(self, start: float, end: float) -> list[tuple[float, str]]:
        """Returns the place and the label of each tick between two places."""
        low, high = (10 ** (self.low + at * (self.high - self.low)) for at in (start, end))
        return [(self.place(tick), _short(tick)) for tick in log_ticks(low, high, _MOST_TICK_STEPS)]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return self.ticks_between(0, 1)


@dataclass(frozen=True)
class Plot:
    title: str
    x: LogAxis
    y: LogAxis
    points: list[Point]
    """The largest first, so that small ones are drawn on top."""
    ceilings: list[tuple[str, list[Place]]]
    """Each is a label, which belongs at the end of its line, and the line."""
    gaps: Sequence[tuple[Place, Place]] = ()
    """Lines from points up to their own ceilings, if those differ from point to point."""


def arithmetic_plot(table: Roofline, including: int | None = None) -> Plot | None:
    """TFLOPS against FLOP per byte. `including` is a row to draw however small its time."""
    data, chip = table.data, table.chip
    rows = _largest(table, (data["tflops"] > 0) & (data["intensity"] > 0), including)
    if not len(rows):
        return None
    peaks = _peaks(chip, data["peakFactor"][rows])
    slope = (chip.memory_gbps or 0) / 1000
    ridges = [peak / slope for peak in peaks.values() if slope]
    around_ridges = [factor * ridge for ridge in ridges for factor in (1 / 3, 3)]
    x = LogAxis.around(_("FLOP per byte"), [*data["intensity"][rows], *around_ridges])
    y = _with_room_for_a_label(
        LogAxis.around(_("TFLOPS"), [*data["tflops"][rows], *peaks.values()])
    )
    if chip.vector_tflops and y.place(chip.vector_tflops) > 0:
        peaks.setdefault(_("Vector FP16"), chip.vector_tflops)
    ceilings = [
        (f"{name} {peak:,.{0 if peak >= 20 else 1}f} TFLOPS", roof(x, y, slope, peak))
        for name, peak in peaks.items()
    ]
    if chip.l2_gbps and peaks:
        line = roof(x, y, chip.l2_gbps / 1000, max(peaks.values()))
        ceilings += [(f"L2 {chip.l2_gbps:,.0f} GB/s", line[:2])] if len(line) > 2 else []
    points = _points(table, rows, (x, "intensity"), (y, "tflops"))
    return Plot(_("Kernels that compute"), x, y, points, ceilings)


def bandwidth_plot(table: Roofline, including: int | None = None) -> Plot | None:
    """GB/s against bytes, for the kernels that only move data and so have no intensity."""
    data, chip = table.data, table.chip
    rows = _largest(table, np.isnan(data["tflops"]) & (data["gbps"] > 0), including)
    if not len(rows):
        return None
    named = {_("Memory"): chip.memory_gbps, "L2": chip.l2_gbps}
    levels = {name: gbps for name, gbps in named.items() if gbps}
    x = LogAxis.around(_("Bytes per execution"), [*data["bytes"][rows]])
    y = _with_room_for_a_label(LogAxis.around(_("GB/s"), [*data["gbps"][rows], *levels.values()]))
    ceilings = [(f"{name} {gbps:,.0f} GB/s", roof(x, y, 0, gbps)) for name, gbps in levels.items()]
    points = _points(table, rows, (x, "bytes"), (y, "gbps"))
    return Plot(_("Memory-bound kernels"), x, y, points, ceilings)


def roof(x: LogAxis, y: LogAxis, slope: float, peak: float) -> list[Place]:
    """A line that rises by `slope` until it reaches `peak`. Without a slope it is level."""
    level = [(0.0, y.place(peak)), (1.0, y.place(peak))]
    if not slope or x.place(peak / slope) <= 0:
        return level
    foot = max(10**x.low, 10**y.low / slope)
    return [*((x.place(at), y.place(at * slope)) for at in (foot, peak / slope)), level[1]]


def _peaks(chip: Chip, factors: np.ndarray) -> dict[str, float]:
    """Returns peaks in TFLOPS by name: that of 16-bit floats, and any that these kernels use."""
    if not chip.peak_tflops:
        return {}
    named = [(_TYPE_NAMES.get(name, name), factor) for name, factor in chip.peak_factors]
    if chip.vector_tflops:
        factor = chip.vector_tflops / chip.peak_tflops
        named += [(_("Vector FP16"), factor), (_("Vector FP32"), factor / 2)]
    names = {factor: name for name, factor in reversed(named)}
    used = (factor for factor in sorted(names) if factor == 1 or np.isclose(factors, factor).any())
    return {names[factor]: factor * chip.peak_tflops for factor in used}


def _with_room_for_a_label(axis: LogAxis) -> LogAxis:
    return replace(axis, high=axis.high + _PADDING_SHARE * (axis.high - axis.low) / 2)


def _largest(table: Roofline, chosen: np.ndarray, including: int | None) -> np.ndarray:
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(-table.data["totalTime"][rows], kind="stable")[:_MOST_POINTS]]
    is_missing = including is not None and chosen[including] and including not in rows
    return np.append(rows, [including]) if is_missing else rows


def _points(table: Roofline, rows: np.ndarray, *axes: tuple[LogAxis, str]) -> list[Point]:
    points = []
    largest_ns = table.data["totalTime"][rows[0]]
    for index in rows.tolist():
        kernel = table.data.row(index)
        across, up = (axis.place(kernel[key]) for axis, key in axes)
        weight = math.sqrt(kernel["totalTime"] / largest_ns)
        points.append(Point(index, (across, up), weight, kernel["opType"], _describe(kernel)))
    return points


def _describe(kernel: dict) -> str:
    rate = f"{kernel['tflops']:,.1f} TFLOPS" if kernel["tflops"] else f"{kernel['gbps']:,.1f} GB/s"
    if kernel["ceilingShare"] is not None:
        share = _("{share:.0f}% of the roofline").format(share=kernel["ceilingShare"])
        rate = f"{rate} · {share}"
    time = f"{kernel['count']:,} × {duration_text(kernel['avgTime'])}"
    return "\n".join(
        (demangled(kernel["opType"]), shape_text(kernel["inputShape"] or DASH), rate, time)
    )


def _short(value: float) -> str:
    for suffix, scale in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= scale:
            return f"{value / scale:g}{suffix}"
    return f"{value:g}"
