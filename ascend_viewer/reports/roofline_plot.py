"""Where the points and ceilings of the roofline plots lie. The window and the report draw them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.i18n import _
from ascend_viewer.reports.ticks import linear_ticks, log_ticks
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.efficiency import Roofline

Place = tuple[float, float]
"""Across and up the plot, each from 0 to 1."""

_MOST_POINTS = 400
_MOST_TICK_STEPS = 6
_LEAST_PADDING = 0.15  # decades
_PADDING_SHARE = 0.1


@dataclass(frozen=True)
class Point:
    row: int
    """In the roofline table's data."""
    place: Place
    weight: float
    """The square root of its time against the largest: a radius, so that areas show time."""
    type: str
    description: str


@dataclass(frozen=True)
class Axis:
    title: str

    def place(self, value: float) -> float:
        raise NotImplementedError

    def round_values(self, start: float, end: float) -> list[float]:
        """Between two places."""
        raise NotImplementedError

    def ticks_between(self, start: float, end: float) -> list[tuple[float, str]]:
        """The place and the label of each."""
        return [(self.place(value), _short(value)) for value in self.round_values(start, end)]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return self.ticks_between(0, 1)


@dataclass(frozen=True)
class LogAxis(Axis):
    """Between two powers of ten that need not be whole."""

    low: float
    high: float

    @classmethod
    def around(cls, title: str, values: list[float]) -> "LogAxis":
        low, high = math.log10(min(values)), math.log10(max(values))
        padding = max(_LEAST_PADDING, (high - low) * _PADDING_SHARE)
        return cls(title, min(low - padding, high - 1), high + padding)

    def place(self, value: float) -> float:
        return (math.log10(value) - self.low) / (self.high - self.low)

    def round_values(self, start: float, end: float) -> list[float]:
        low, high = (10 ** (self.low + at * (self.high - self.low)) for at in (start, end))
        return log_ticks(low, high, _MOST_TICK_STEPS)


@dataclass(frozen=True)
class LinearAxis(Axis):
    """From zero."""

    high: float

    def place(self, value: float) -> float:
        return value / self.high

    def round_values(self, start: float, end: float) -> list[float]:
        return linear_ticks(start * self.high, end * self.high, _MOST_TICK_STEPS)


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    points: list[Point]
    """The largest first, so that small ones are drawn on top."""
    ceilings: list[tuple[str, list[Place]]]
    """Each is a label and a line."""


def arithmetic_plot(table: Roofline) -> Plot | None:
    """TFLOPS against FLOP per byte, for the kernels that use the cube unit."""
    data, chip = table.data, table.chip
    rows = _largest(table, data["tflops"] > 0)
    if not len(rows):
        return None
    factors = sorted({1, *data["peakFactor"][rows][data["peakFactor"][rows] > 0]})
    peaks = [factor * chip.peak_tflops for factor in factors] if chip.peak_tflops else []
    slope = (chip.memory_gbps or 0) / 1000
    ridges = [peak / slope for peak in peaks if slope]
    around_ridges = [factor * ridge for ridge in ridges for factor in (1 / 3, 3)]
    x = LogAxis.around(_("FLOP per byte"), [*data["intensity"][rows], *around_ridges])
    y = LogAxis.around(_("TFLOPS"), [*data["tflops"][rows], *peaks])
    y = replace(y, high=y.high + _PADDING_SHARE * (y.high - y.low))  # for the ceilings' label
    ceilings = []
    # One label serves both ceilings, which lie too close for two.
    named = " · ".join(f"{name} {p:,.0f}" for name, p in zip(("FP16", "INT8"), peaks, strict=False))
    for peak in peaks:
        line = [(0.0, y.place(peak)), (1.0, y.place(peak))]
        if slope:
            foot = max(10**x.low, 10**y.low / slope)
            line[:1] = [(x.place(at), y.place(at * slope)) for at in (foot, peak / slope)]
        ceilings.append((f"{named} TFLOPS" if peak == peaks[-1] else "", line))
    points = _points(table, rows, (x, "intensity"), (y, "tflops"))
    return Plot(_("MatMul, attention and convolution"), x, y, points, ceilings)


def bandwidth_plot(table: Roofline) -> Plot | None:
    """GB/s against bytes, for the kernels that only move data and so have no intensity."""
    data, gbps = table.data, table.chip.memory_gbps
    rows = _largest(table, np.isnan(data["tflops"]) & (data["gbps"] > 0))
    if not len(rows):
        return None
    x = LogAxis.around(_("Bytes per execution"), [*data["bytes"][rows]])
    y = LinearAxis(_("GB/s"), (1 + 2 * _PADDING_SHARE) * max(*data["gbps"][rows], gbps or 0))
    ceilings = [(f"{gbps:,.0f} GB/s", [(0.0, y.place(gbps)), (1.0, y.place(gbps))])] if gbps else []
    points = _points(table, rows, (x, "bytes"), (y, "gbps"))
    return Plot(_("Memory-bound kernels"), x, y, points, ceilings)


def _largest(table: Roofline, chosen: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(chosen)
    return rows[np.argsort(-table.data["totalTime"][rows], kind="stable")[:_MOST_POINTS]]


def _points(table: Roofline, rows: np.ndarray, *axes: tuple[Axis, str]) -> list[Point]:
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
    return "\n".join((kernel["opType"], kernel["inputShape"] or DASH, rate, time))


def _short(value: float) -> str:
    for suffix, scale in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= scale:
            return f"{value / scale:g}{suffix}"
    return f"{value:g}"
