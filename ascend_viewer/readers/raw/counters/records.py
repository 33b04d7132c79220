"""Collecting the counter records of each execution."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, find_in_order, pick
from ascend_viewer.readers.raw.counters.tally import CUBE, VECTOR, Tally, sides_of
from ascend_viewer.readers.raw.device.records import NARROW_STREAM_MASK, Device
from ascend_viewer.readers.raw.device.task_log import FUNCTION_MASK
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Function
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT, task_key
from ascend_viewer.readers.raw.format.platforms import Scheduler
from ascend_viewer.readers.raw.format.slices import Slices, select

TIMED_KIND = "ffts_profile"
_OVERFLOW = 0b100
_FFTS_TYPE_SHIFT = 13
_FFTS_CUBE, _FFTS_PLUS = 0, 4
_SUB_TASK_AIC, _SUB_TASK_MIX_AIC, _SUB_TASK_MIX_AIV = 0, 6, 7


def counter_layout(device: Device) -> np.dtype | None:
    """Returns the layout of the counter records that have times, or None if there are none."""
    if not sides_of(device) or device.chip.scheduler is Scheduler.HWTS:
        return None
    is_950 = device.chip.scheduler is Scheduler.STARS_950
    return layouts.FFTS_PMU_950 if is_950 else layouts.FFTS_PMU


def tally_by_time(
    device: Device,
    slices: Slices,
    executions: Frame,
    own_ticks: Intervals,
    block_limits: np.ndarray | None = None,
) -> Tally:
    """Match the counter records of a STARS chip by ids and time.

    A record counts as this window's if it ends in `own_ticks`. With `block_limits`, at most that
    many block records count for each execution.
    """
    tally = Tally(device, slices, len(executions))
    if (layout := counter_layout(device)) is None:
        return tally
    finder = _ExecutionFinder(executions, device)
    for records in slices.blocks(TIMED_KIND, layout):
        function = records["header"] & FUNCTION_MASK
        if not device.chip.is_native or layout == layouts.FFTS_PMU_950:
            function[(records["flags"] & _OVERFLOW) != 0] = 0
        if layout == layouts.FFTS_PMU_950:
            tasks = select(records, function == Function.TASK_COUNTERS_950)
            _put_950(tally, tasks, finder)
        else:
            tasks = select(records, function == Function.TASK_COUNTERS)
            _put_tasks(tally, tasks, finder)
            if device.chip.has_two_sides:
                is_block = function == Function.BLOCK_COUNTERS
                _add_blocks(tally, records, is_block, finder, block_limits)
        tally.record_count += int(own_ticks.holds(tasks["end"].astype(np.int64)).sum())
    return tally


class _ExecutionFinder:
    """Finds each record's execution: the one with its ids that was running at the record's end."""

    def __init__(self, executions: Frame, device: Device) -> None:
        self._unused_context = int(executions["context"].max(initial=NO_CONTEXT)) + 1
        self._starts = AsOfIndex(self._keys(executions, executions["context"]), executions["ticks"])
        self._ends = np.append(executions["end"], UNKNOWN)
        self._device = device

    def by_packed_ids(self, records: np.ndarray, context: np.ndarray) -> np.ndarray:
        return self._by_key(self._keys(self._device.ids_in(records), context), records)

    def by_long_id(self, records: np.ndarray) -> np.ndarray:
        ids = Frame(stream=np.zeros(len(records), np.uint16), task=records["task"])
        return self._by_key(self._keys(ids, np.full(len(records), NO_CONTEXT)), records)

    def _by_key(self, keys: np.ndarray, records: np.ndarray) -> np.ndarray:
        ticks = records["end"].astype(np.int64)
        found = self._starts.latest(keys, ticks)
        found[self._ends[found] < ticks] = NO_ROW
        return found

    def _keys(self, ids: Frame, context: np.ndarray) -> np.ndarray:
        """Keys with few bits, so that `AsOfIndex` can pack a key and a time into one integer."""
        keys = task_key(ids["stream"], ids["task"]) * (self._unused_context + 1 - NO_CONTEXT)
        return keys + np.minimum(context, self._unused_context, dtype=np.int64)


def _put_tasks(tally: Tally, records: np.ndarray, finder: _ExecutionFinder) -> None:
    """Store the records of whole tasks and contexts. Each is of the cube or the vector side."""
    ffts_type, sub_type = records["ffts"] >> _FFTS_TYPE_SHIFT, records["sub_type"].copy()
    is_context = ffts_type == _FFTS_PLUS
    context = np.where(is_context, records["context"].astype(np.int32), NO_CONTEXT)
    rows = finder.by_packed_ids(records, context)
    is_cube = (ffts_type == _FFTS_CUBE) | (len(tally.sides) == 1)
    is_cube |= is_context & ((sub_type == _SUB_TASK_AIC) | (sub_type == _SUB_TASK_MIX_AIC))
    tally.put(records, rows, np.where(is_cube, CUBE, VECTOR))
    tally.is_mix[rows] = is_context & _is_mix(sub_type)
    tally.end_ticks[rows] = records["end"]


def _add_blocks(
    tally: Tally,
    records: np.ndarray,
    is_block: np.ndarray,
    finder: _ExecutionFinder,
    limits: np.ndarray | None,
) -> None:
    """Sum the block records that give a MIX kernel's counters on its second side."""
    sub_type, side = records["sub_type"].copy(), records["ffts"] & 1
    counts = is_block & _is_mix(sub_type) & (side == (sub_type == _SUB_TASK_MIX_AIC))
    records, side = select(records, counts), side[counts]
    rows = finder.by_packed_ids(records, records["context"])
    if limits is not None:
        rows[tally.block_counts[rows] + cumulative_count(rows) >= limits[rows]] = NO_ROW
    tally.add(records, rows, side)


def _is_mix(sub_type: np.ndarray) -> np.ndarray:
    return (sub_type == _SUB_TASK_MIX_AIC) | (sub_type == _SUB_TASK_MIX_AIV)


def _put_950(tally: Tally, records: np.ndarray, finder: _ExecutionFinder) -> None:
    rows, side = finder.by_long_id(records), records["core_kind"] & 1
    tally.put(records, rows, side)
    tally.busy_ticks[side, rows] = records["end"] - records["start"]


def tally_in_order(device: Device, executions: Frame, on_core: np.ndarray) -> Tally:
    """Match the counter records of an HWTS chip, which have no times.

    The k-th record with a task's ids belongs to the k-th of the rows `on_core` with those ids.
    """
    tally = Tally(device, device.slices, len(executions))
    records = device.slices.whole("aicore", layouts.AICORE_PMU)
    tally.record_count = len(records)
    record_keys = task_key(records["stream"] & NARROW_STREAM_MASK, records["task"])
    keys = group_rows(
        np.append(task_key(executions["stream"], executions["task"])[on_core], record_keys)
    )
    execution_keys, record_keys = np.split(keys.ids, [len(on_core)])
    found = find_in_order(execution_keys, record_keys)
    # If either side lost one, every later execution of that key would get the wrong counters.
    counts = [np.bincount(ids, minlength=keys.size) for ids in (execution_keys, record_keys)]
    found[(counts[0] != counts[1])[record_keys]] = NO_ROW
    tally.put(records, pick(on_core, found, NO_ROW), np.full(len(found), CUBE))
    tally.end_ticks[:-1] = executions["end"]
    return tally
