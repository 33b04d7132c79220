"""The counters of each execution, for each kind of core, before any formula is applied."""

import re
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns import paging
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.joins import NO_ROW
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Slices, select

CUBE, VECTOR, NO_SIDE = 0, 1, -1
COUNTER_KINDS = ("ffts_profile", "aicore")
_ALL_ZERO = 0
"""The slot of every side that has no record."""


@dataclass(frozen=True)
class Side:
    """The cube or the vector cores, or the only kind that a chip has."""

    prefix: str
    group: str
    events: list[int]
    cores: int | None

    @property
    def is_custom(self) -> bool:
        """Whether the user chose the events. The vendor then uses its Python engine on any chip."""
        return self.group.startswith("Custom")


def sides_of(device: Device) -> list[Side]:
    """The kinds of core that count. Empty if the capture does not say which events they count."""
    metadata = device.metadata

    def side(prefix: str, option: str, cores: int | None) -> Side:
        listed = metadata.setting(f"{option}_profiling_events")
        events = [int(event, 16) for event in re.findall(r"0[xX]([0-9a-fA-F]{1,8})", listed)]
        capacity = 10 if device.capture.has_long_task_ids else 8
        return Side(prefix, metadata.setting(f"{option}_metrics"), events[:capacity], cores)

    sides = [side("aic_" if device.chip.has_two_sides else "", "ai_core", metadata.cube_cores)]
    if device.chip.has_two_sides:
        sides.append(side("aiv_", "aiv", metadata.vector_cores))
    is_usable = device.chip.is_decoded and not metadata.is_sample_based
    return sides if is_usable and any(side.events for side in sides) else []


class Tally:
    """The summed counters. Arrays are indexed by execution, plus a cell for `NO_ROW`.

    Most executions use one side only, so a side gets a slot of `_values` when it first has values.
    """

    def __init__(self, device: Device, slices: Slices, execution_count: int) -> None:
        size = execution_count + 1
        self.sides = sides_of(device)
        self.main_side = np.full(size, NO_SIDE, np.int8)
        self.is_mix = np.zeros(size, bool)
        self.block_counts = paging.zeros(size, np.int64)
        self.end_ticks = paging.zeros(size, np.int64)
        self.busy_ticks = paging.zeros((len(self.sides), size * device.capture.has_long_task_ids))
        """Filled only on the 950, whose counter records state a start and an end."""
        self.matched_count = 0
        self.record_count = 0
        """The records that ended in this window's time, whether they were matched or not."""

        stored_bytes = sum(slices.size_of(s) for kind in COUNTER_KINDS for s in slices.of(kind))
        width = max((1 + len(side.events) for side in self.sides), default=0)
        self._values = paging.zeros((width, 1 + stored_bytes // layouts.FFTS_PMU.itemsize))
        self._slots = paging.zeros((len(self.sides), size), np.int64)
        self._slot_count = 1

    def values_of(self, side: int, rows: np.ndarray) -> list[np.ndarray]:
        """The cycles, and then each event's count."""
        slots = self._slots[side, rows]
        return [row.take(slots) for row in self._values[: 1 + len(self.sides[side].events)]]

    def put(self, records: np.ndarray, rows: np.ndarray, side: np.ndarray) -> None:
        """Store the records of whole tasks or contexts."""
        is_matched = rows != NO_ROW
        self.matched_count += int(np.count_nonzero(is_matched))
        rows, side = rows[is_matched], side[is_matched]
        self.main_side[rows] = side
        slots = self._take_slots(rows, side)
        for row, values in zip(slots, _values_in(select(records, is_matched)), strict=False):
            row[:] = values

    def add(self, records: np.ndarray, rows: np.ndarray, side: np.ndarray) -> None:
        """Add up the records of single blocks."""
        is_matched = rows != NO_ROW
        records, rows, side = select(records, is_matched), rows[is_matched], side[is_matched]
        firsts = np.flatnonzero(changes(rows, side))  # a kernel's blocks are mostly adjacent
        np.add.at(self.block_counts, rows[firsts], np.diff(firsts, append=len(rows)))
        rows, side = rows[firsts], side[firsts]
        is_new = self._slots[side, rows] == _ALL_ZERO
        self._take_slots(rows[is_new], side[is_new])[:] = 0
        slots = self._slots[side, rows]
        for row, values in zip(self._values, _values_in(records), strict=False):
            np.add.at(row, slots, np.add.reduceat(values, firsts).astype(np.float64))

    def _take_slots(self, rows: np.ndarray, side: np.ndarray) -> np.ndarray:
        first, self._slot_count = self._slot_count, self._slot_count + len(rows)
        self._slots[side, rows] = np.arange(first, self._slot_count)
        return self._values[:, first : self._slot_count]


def _values_in(records: np.ndarray) -> list[np.ndarray]:
    return [records["cycles"], *records["counters"].T]
