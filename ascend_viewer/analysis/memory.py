"""Device memory: its curves, their peaks, and the blocks alive at a moment."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.scoping import window_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

LEVELS = ("allocated", "active", "reserved")

_BLOCK = 64
_BLOCKS_PER_PIXEL = 8  # with this many, a block that straddles two pixels cannot be seen


class Peak(NamedTuple):
    time_ns: int
    bytes: int


@dataclass(frozen=True, eq=False)
class Curve:
    """A level that holds from each sample to the next."""

    component: str
    level: str
    """One of `LEVELS`."""
    time_ns: np.ndarray
    bytes: np.ndarray

    def at(self, time_ns: int) -> int | None:
        """Returns the level at a moment: the highest, if it changed several times then."""
        first, last = np.searchsorted(self.time_ns, [time_ns, time_ns + 1])
        return int(self.bytes[min(first, last - 1) : last].max()) if last else None

    def levels_at(self, time_ns: np.ndarray) -> np.ndarray:
        """Returns the level at each moment, which is 0 before the first sample."""
        rows = np.searchsorted(self.time_ns, time_ns, "right")
        return np.where(rows > 0, self.bytes[rows - 1], 0)

    def during(self, window: Intervals | None) -> np.ndarray:
        """The rows in force in these spans: those within one, and the one that it begins with."""
        if window is None:
            return np.arange(len(self.time_ns))
        firsts = np.maximum(np.searchsorted(self.time_ns, window.start_ns, "right") - 1, 0)
        return ranges_of(firsts, np.searchsorted(self.time_ns, window.end_ns) - firsts)

    def peak(self, window: Intervals | None = None) -> Peak | None:
        if window is None:
            return Peak(self.peak_ns, int(self.highest))
        if not len(rows := self.during(window)):
            return None
        row = rows[self.bytes[rows].argmax()]
        span = np.searchsorted(window.end_ns, self.time_ns[row], "right")
        return Peak(int(max(self.time_ns[row], window.start_ns[span])), int(self.bytes[row]))

    def envelope(self, edges_ns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest level between each two edges; NaN outside the samples."""
        rows = np.searchsorted(self.time_ns, edges_ns)
        entering = np.where(rows[:-1] > 0, self.bytes[rows[:-1] - 1], np.nan)
        entering[rows[:-1] == len(self.bytes)] = np.nan
        sources, places = (self.bytes, self.bytes), rows
        if rows[-1] - rows[0] > _BLOCK * _BLOCKS_PER_PIXEL * len(rows):
            sources, places = self.block_extremes, -(-rows // _BLOCK)
        filled = np.flatnonzero(places[1:] > places[:-1])
        low, high = entering, entering.copy()
        for result, pick, values in zip((low, high), (np.fmin, np.fmax), sources, strict=True):
            within = pick.reduceat(values[: places[-1]], places[filled])
            result[filled] = pick(result[filled], within)
        return low, high

    @cached_property
    def highest(self) -> float:
        return float(self.block_extremes[1].max())

    @cached_property
    def peak_ns(self) -> int:
        first = int(self.block_extremes[1].argmax()) * _BLOCK
        return int(self.time_ns[first + self.bytes[first : first + _BLOCK].argmax()])

    @cached_property
    def block_extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """The minimum and maximum of each block of samples, for drawing millions of them."""
        firsts = np.arange(0, len(self.bytes), _BLOCK)
        return np.minimum.reduceat(self.bytes, firsts), np.maximum.reduceat(self.bytes, firsts)


@per_rank
def curves_of(rank: Rank) -> list[Curve]:
    """Returns the curves that ever rise above zero.

    The main one, the highest allocated, is first.
    """
    curves = _sampled(rank.table("samples"))
    if not any(curve.level == "allocated" for curve in curves):
        curves += _from_blocks(rank.table("allocations"))
    curves = [curve for curve in curves if len(curve.bytes) and curve.highest > 0]
    return sorted(curves, key=lambda c: (LEVELS.index(c.level), -c.highest, c.component))


def peak_in(scope: Scope) -> Peak | None:
    """Returns the peak of the main curve within the scope's time."""
    curves = curves_of(scope.rank)
    return curves[0].peak(window_of(scope)) if curves else None


def alive_at(blocks: Frame, time_ns: int) -> np.ndarray:
    """Which allocations are held at a moment. An unknown start or end lies outside the capture."""
    released_ns = blocks["released_ns"]
    is_held = (released_ns > time_ns) | (released_ns == UNKNOWN)
    is_timed = known(blocks["allocated_ns"]) | known(released_ns)
    return (blocks["allocated_ns"] <= time_ns) & is_held & is_timed


def _sampled(samples: Frame) -> list[Curve]:
    usable = samples["kind"].isin("memory") & known(samples["time_ns"]) & known(samples["value"])
    series, curves = samples["series"], []
    for code, label in enumerate(series.labels):
        component, _space, level = label.rpartition(" ")
        if level in LEVELS and len(rows := np.flatnonzero(usable & (series.codes == code))):
            curves.append(Curve(component, level, samples["time_ns"][rows], samples["value"][rows]))
    return curves


def _from_blocks(blocks: Frame) -> list[Curve]:
    """Builds curves from the totals at each allocation and release, or else from their sizes."""
    events = Frame.concat(
        [
            Frame(
                component=blocks["component"],
                time_ns=blocks[moment],
                allocated=blocks[f"{prefix}total_allocated"],
                reserved=blocks[f"{prefix}total_reserved"],
                change=sign * np.where(known(blocks["bytes"]), blocks["bytes"], 0),
            )
            for moment, prefix, sign in (("released_ns", "release_", -1), ("allocated_ns", "", 1))
        ]
    )
    events = events.take(known(events["time_ns"]))
    events = events.take(stable_order(events["time_ns"]))
    curves = []
    for code in np.unique(events["component"].codes):
        own = events.take(events["component"].codes == code)
        if not known(own["allocated"]).any():
            held = np.cumsum(own["change"], dtype=np.float64)
            own = own.assign(allocated=held - min(held.min(), 0))
        for level in ("allocated", "reserved"):
            stated = own.take(known(own[level]))
            values = stated[level].astype(np.float64)
            curves.append(Curve(own["component"][0] or "", level, stated["time_ns"], values))
    return curves
