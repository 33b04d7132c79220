"""Collecting the counter records of each operator."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ascend_viewer.model.frame import Frame
from ascend_viewer.model.sorting import find, group_rows
from ascend_viewer.readers.raw import layouts
from ascend_viewer.readers.raw.chips import Scheduler
from ascend_viewer.readers.raw.device import NARROW_STREAM_MASK, Device
from ascend_viewer.readers.raw.enums import Function
from ascend_viewer.readers.raw.framing import select
from ascend_viewer.readers.raw.matching import (
    NO_CONTEXT,
    NO_ROW,
    History,
    changes,
    pick,
    task_key,
    turns,
)
from ascend_viewer.readers.raw.task_log import FUNCTION_MASK

CUBE, VECTOR, NO_SIDE = 0, 1, -1
_OVERFLOW = 0b100
_FFTS_TYPE_SHIFT = 13
_FFTS_CUBE, _FFTS_PLUS = 0, 4
_SUB_TASK_AIC, _SUB_TASK_MIX_AIC, _SUB_TASK_MIX_AIV = 0, 6, 7


@dataclass(frozen=True)
class Side:
    """The cube or the vector cores, or the only kind that a chip has."""

    prefix: str
    group: str
    events: list[int]
    cores: int | None


def sides_of(device: Device) -> list[Side]:
    """None at all where the capture does not say enough to name a counter."""
    metadata = device.metadata

    def side(prefix: str, option: str, cores: int | None) -> Side:
        listed = metadata.setting(f"{option}_profiling_events")
        events = [int(event, 16) for event in re.findall(r"0[xX]([0-9a-fA-F]{1,8})", listed)]
        capacity = 10 if device.capture.has_long_task_ids else 8
        return Side(prefix, metadata.setting(f"{option}_metrics"), events[:capacity], cores)

    sides = [side("aic_" if device.chip.has_two_sides else "", "ai_core", metadata.cube_cores)]
    if device.chip.has_two_sides:
        sides.append(side("aiv_", "aiv", metadata.vector_cores))
    is_sampled = metadata.setting("ai_core_profiling_mode") == "sample-based"
    is_usable = device.chip.family and not is_sampled and any(side.events for side in sides)
    return sides if is_usable else []


class Tally:
    """Each side's sums for every operator: row 0 is the cycles, and the events follow."""

    def __init__(self, sides: list[Side], operator_count: int) -> None:
        self.sums = [np.zeros((1 + len(side.events), operator_count)) for side in sides]
        self.main_side = np.full(operator_count, NO_SIDE, np.int8)
        self.is_mix = np.zeros(operator_count, bool)
        self.end_ticks = np.zeros(operator_count, np.int64)
        self.busy_ticks = np.zeros((len(sides), operator_count), np.int64)
        """Only a chip whose records time themselves fills this."""
        self.record_count = self.unmatched_count = 0

    def put(self, records: np.ndarray, rows: np.ndarray, side: np.ndarray) -> None:
        for index, sums in enumerate(self.sums):
            chosen = (rows != NO_ROW) & (side == index)
            sums[:, rows[chosen]] = _values(select(records, chosen), len(sums)).T
            self.main_side[rows[chosen]] = index

    def add(self, records: np.ndarray, rows: np.ndarray, side: np.ndarray) -> None:
        for index, sums in enumerate(self.sums):
            chosen = (rows != NO_ROW) & (side == index)
            if chosen.any():
                # A task's blocks mostly follow each other, and summing runs is the fast way.
                firsts = np.flatnonzero(changes(rows[chosen]))
                totals = np.add.reduceat(_values(select(records, chosen), len(sums)), firsts)
                np.add.at(sums.T, rows[chosen][firsts], totals)


def _values(records: np.ndarray, count: int) -> np.ndarray:
    values = np.empty((len(records), count))
    values[:, 0] = records["cycles"]
    values[:, 1:] = records["counters"][:, : count - 1]
    return values


def tally_counters(device: Device, sides: list[Side], runs: Frame, operators: Frame) -> Tally:
    """`runs` has `is_on_core`, and `operator`: each run's row of `operators`."""
    tally = Tally(sides, len(operators))
    if device.chip.scheduler is Scheduler.HWTS:
        _tally_by_turn(tally, device, runs)
    elif device.chip.scheduler is Scheduler.STARS_950:
        finder = _RunFinder(runs, tally)
        for records in device.slices.blocks("ffts_profile", layouts.FFTS_PMU_950):
            _tally_950(tally, records, finder)
    else:
        _StarsCounters(tally, device, _RunFinder(runs, tally), operators).read()
    return tally


class _RunFinder:
    """A record belongs to the run with its ids whose span holds the record's end."""

    def __init__(self, runs: Frame, tally: Tally) -> None:
        self._history = History(
            task_key(runs["stream"], runs["task"], runs["context"]), runs["ticks"]
        )
        self._ends = np.append(runs["end"], np.iinfo(np.int64).min)
        self._operators = np.append(runs["operator"], NO_ROW)
        self._tally = tally

    def operators_of(self, keys: np.ndarray, records: np.ndarray, *, count: bool) -> np.ndarray:
        ticks = records["end"].astype(np.int64)
        found = self._history.latest(keys, ticks)
        found[self._ends[found] < ticks] = NO_ROW
        if count:
            self._tally.record_count += len(found)
            self._tally.unmatched_count += int((found == NO_ROW).sum())
        return self._operators[found]


class _StarsCounters:
    """A task record fills one side. A MIX kernel's other side is the sum of its block records."""

    def __init__(self, tally: Tally, device: Device, finder: _RunFinder, operators: Frame) -> None:
        self._tally, self._device, self._finder = tally, device, finder
        self._blocks_left = np.append(np.maximum(operators["mix_blocks"], 0), 0)

    def read(self) -> None:
        for records in self._device.slices.blocks("ffts_profile", layouts.FFTS_PMU):
            function = records["header"] & FUNCTION_MASK
            if not self._device.chip.is_native:
                function[(records["flags"] & _OVERFLOW) != 0] = 0
            self._put_tasks(select(records, function == Function.TASK_COUNTERS))
            if self._device.chip.has_two_sides:
                self._add_blocks(select(records, function == Function.BLOCK_COUNTERS))

    def _operators_of(self, records: np.ndarray, context: np.ndarray, *, count: bool) -> np.ndarray:
        ids = self._device.ids_in(records)
        keys = task_key(ids["stream"], ids["task"], context)
        return self._finder.operators_of(keys, records, count=count)

    def _put_tasks(self, records: np.ndarray) -> None:
        ffts_type, sub_type = records["ffts"] >> _FFTS_TYPE_SHIFT, records["sub_type"].copy()
        is_context = ffts_type == _FFTS_PLUS
        context = np.where(is_context, records["context"].astype(np.int32), NO_CONTEXT)
        rows = self._operators_of(records, context, count=True)
        is_cube = (ffts_type == _FFTS_CUBE) | (not self._device.chip.has_two_sides)
        is_cube |= is_context & ((sub_type == _SUB_TASK_AIC) | (sub_type == _SUB_TASK_MIX_AIC))
        self._tally.put(records, rows, np.where(is_cube, CUBE, VECTOR))
        found = rows != NO_ROW
        self._tally.is_mix[rows[found]] = (is_context & _is_mix(sub_type))[found]
        self._tally.end_ticks[rows[found]] = records["end"][found]

    def _add_blocks(self, records: np.ndarray) -> None:
        sub_type, side = records["sub_type"].copy(), records["ffts"] & 1
        is_other_side = _is_mix(sub_type) & (side == (sub_type == _SUB_TASK_MIX_AIC))
        records, side = select(records, is_other_side), side[is_other_side]
        rows = self._operators_of(records, records["context"], count=False)
        rows[turns(rows) >= self._blocks_left[rows]] = NO_ROW
        np.subtract.at(self._blocks_left, rows[rows != NO_ROW], 1)
        self._tally.add(records, rows, side)


def _is_mix(sub_type: np.ndarray) -> np.ndarray:
    return (sub_type == _SUB_TASK_MIX_AIC) | (sub_type == _SUB_TASK_MIX_AIV)


def _tally_950(tally: Tally, records: np.ndarray, finder: _RunFinder) -> None:
    is_task = (records["header"] & FUNCTION_MASK) == Function.TASK_COUNTERS_950
    records = select(records, is_task & ((records["flags"] & _OVERFLOW) == 0))
    rows = finder.operators_of(records["task"], records, count=True)
    side, found = records["core_kind"] & 1, rows != NO_ROW
    tally.put(records, rows, side)
    tally.busy_ticks[side[found], rows[found]] = (records["end"] - records["start"])[found]


def _tally_by_turn(tally: Tally, device: Device, runs: Frame) -> None:
    """These records have no time: the k-th of a task's ids belongs to its k-th run on a core."""
    blocks = [block.view(np.uint8) for block in device.slices.blocks("aicore", layouts.AICORE_PMU)]
    records = np.concatenate([np.zeros(0, np.uint8), *blocks]).view(layouts.AICORE_PMU)
    is_on_core = runs["is_on_core"]
    runs = runs.select("stream", "task", "end", "operator").take(is_on_core)
    record_keys = task_key(records["stream"] & NARROW_STREAM_MASK, records["task"])
    keys = group_rows(np.append(task_key(runs["stream"], runs["task"]), record_keys))
    run_keys, record_keys = np.split(keys.ids, [len(runs)])
    found = find((run_keys << 32) | turns(run_keys), (record_keys << 32) | turns(record_keys))
    # If either side lost one, every later turn of that key would get another run's counters.
    counts = [np.bincount(ids, minlength=keys.size) for ids in (run_keys, record_keys)]
    found[(counts[0] != counts[1])[record_keys]] = NO_ROW
    rows = pick(runs["operator"], found, NO_ROW)
    tally.put(records, rows, np.full(len(rows), CUBE))
    tally.end_ticks[rows[rows != NO_ROW]] = runs["end"][found[rows != NO_ROW]]
    tally.record_count, tally.unmatched_count = len(found), int((found == NO_ROW).sum())
