"""Collecting the counter records of each run."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, find, pick
from ascend_viewer.readers.raw.counters.tally import CUBE, VECTOR, Tally
from ascend_viewer.readers.raw.device.records import NARROW_STREAM_MASK, Device
from ascend_viewer.readers.raw.device.task_log import FUNCTION_MASK
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Function
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.format.platforms import Scheduler
from ascend_viewer.readers.raw.format.slices import select

_OVERFLOW = 0b100
_FFTS_TYPE_SHIFT = 13
_FFTS_CUBE, _FFTS_PLUS = 0, 4
_SUB_TASK_AIC, _SUB_TASK_MIX_AIC, _SUB_TASK_MIX_AIV = 0, 6, 7


def tally_by_time(device: Device, runs: Frame, block_limits: np.ndarray | None = None) -> Tally:
    """For STARS chips, whose records have times. This needs nothing from the host's records.

    With `block_limits`, at most that many block records count for each run.
    """
    tally = Tally(device, len(runs))
    if not tally.sides or device.chip.scheduler is Scheduler.HWTS:
        return tally
    finder = _RunFinder(runs, device)
    if device.chip.scheduler is Scheduler.STARS_950:
        for records in device.slices.blocks("ffts_profile", layouts.FFTS_PMU_950):
            _put_950(tally, records, finder)
        return tally
    for records in device.slices.blocks("ffts_profile", layouts.FFTS_PMU):
        function = records["header"] & FUNCTION_MASK
        if not device.chip.is_native:
            function[(records["flags"] & _OVERFLOW) != 0] = 0
        _put_tasks(tally, select(records, function == Function.TASK_COUNTERS), finder)
        if device.chip.has_two_sides:
            _add_blocks(tally, records, function == Function.BLOCK_COUNTERS, finder, block_limits)
    return tally


class _RunFinder:
    """A record belongs to the run with its ids whose span holds the record's end."""

    def __init__(self, runs: Frame, device: Device) -> None:
        self._unused_context = int(runs["context"].max(initial=NO_CONTEXT)) + 1
        self._history = AsOfIndex(self._keys(runs, runs["context"]), runs["ticks"])
        self._ends = np.append(runs["end"], UNKNOWN)
        self._device = device

    def by_packed_ids(self, records: np.ndarray, context: np.ndarray) -> np.ndarray:
        return self._by_key(self._keys(self._device.ids_in(records), context), records)

    def by_long_id(self, records: np.ndarray) -> np.ndarray:
        ids = Frame(stream=np.zeros(len(records), np.uint16), task=records["task"])
        return self._by_key(self._keys(ids, np.full(len(records), NO_CONTEXT)), records)

    def _by_key(self, keys: np.ndarray, records: np.ndarray) -> np.ndarray:
        ticks = records["end"].astype(np.int64)
        found = self._history.latest(keys, ticks)
        found[self._ends[found] < ticks] = NO_ROW
        return found

    def _keys(self, ids: Frame, context: np.ndarray) -> np.ndarray:
        """As narrow as can be, which spares `History` the ranking of times and keys."""
        keys = task_key(ids["stream"], ids["task"]) * (self._unused_context + 1 - NO_CONTEXT)
        return keys + np.minimum(context, self._unused_context, dtype=np.int64)


def _put_tasks(tally: Tally, records: np.ndarray, finder: _RunFinder) -> None:
    """A task's record fills one side."""
    ffts_type, sub_type = records["ffts"] >> _FFTS_TYPE_SHIFT, records["sub_type"].copy()
    is_context = ffts_type == _FFTS_PLUS
    context = np.where(is_context, records["context"].astype(np.int32), NO_CONTEXT)
    runs = finder.by_packed_ids(records, context)
    is_cube = (ffts_type == _FFTS_CUBE) | (len(tally.sides) == 1)
    is_cube |= is_context & ((sub_type == _SUB_TASK_AIC) | (sub_type == _SUB_TASK_MIX_AIC))
    tally.put(records, runs, np.where(is_cube, CUBE, VECTOR))
    tally.is_mix[runs] = is_context & _is_mix(sub_type)
    tally.end_ticks[runs] = records["end"]


def _add_blocks(
    tally: Tally,
    records: np.ndarray,
    is_block: np.ndarray,
    finder: _RunFinder,
    limits: np.ndarray | None,
) -> None:
    """A MIX kernel's other side is the sum of its blocks on that kind of core."""
    sub_type, side = records["sub_type"].copy(), records["ffts"] & 1
    counts = is_block & _is_mix(sub_type) & (side == (sub_type == _SUB_TASK_MIX_AIC))
    records, side = select(records, counts), side[counts]
    runs = finder.by_packed_ids(records, records["context"])
    if limits is not None:
        runs[tally.block_counts[runs] + cumulative_count(runs) >= limits[runs]] = NO_ROW
    tally.add(records, runs, side)


def _is_mix(sub_type: np.ndarray) -> np.ndarray:
    return (sub_type == _SUB_TASK_MIX_AIC) | (sub_type == _SUB_TASK_MIX_AIV)


def _put_950(tally: Tally, records: np.ndarray, finder: _RunFinder) -> None:
    is_task = (records["header"] & FUNCTION_MASK) == Function.TASK_COUNTERS_950
    records = select(records, is_task & ((records["flags"] & _OVERFLOW) == 0))
    runs, side = finder.by_long_id(records), records["core_kind"] & 1
    tally.put(records, runs, side)
    tally.busy_ticks[side, runs] = records["end"] - records["start"]


def tally_by_turn(device: Device, runs: Frame, on_core: np.ndarray) -> Tally:
    """For HWTS chips, whose records have no time.

    The k-th record with a task's ids belongs to the k-th of the runs `on_core` with those ids.
    """
    tally = Tally(device, len(runs))
    records = device.slices.whole("aicore", layouts.AICORE_PMU)
    record_keys = task_key(records["stream"] & NARROW_STREAM_MASK, records["task"])
    keys = group_rows(np.append(task_key(runs["stream"], runs["task"])[on_core], record_keys))
    run_keys, record_keys = np.split(keys.ids, [len(on_core)])
    found = find(
        (run_keys << 32) | cumulative_count(run_keys),
        (record_keys << 32) | cumulative_count(record_keys),
    )
    # If either side lost one, every later turn of that key would get another run's counters.
    counts = [np.bincount(ids, minlength=keys.size) for ids in (run_keys, record_keys)]
    found[(counts[0] != counts[1])[record_keys]] = NO_ROW
    tally.put(records, pick(on_core, found, NO_ROW), np.full(len(found), CUBE))
    tally.end_ticks[:-1] = runs["end"]
    return tally
