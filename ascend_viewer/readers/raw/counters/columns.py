"""From summed counter records to the vendor's columns. What cannot be known is NaN."""

from collections import defaultdict
from functools import reduce

import numpy as np

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.joins import CHUNK_ROWS
from ascend_viewer.readers.raw.counters.metrics import Formula, Group, Metric, metrics_of
from ascend_viewer.readers.raw.counters.tally import CUBE, NO_SIDE, Side, Tally
from ascend_viewer.readers.raw.device.records import Device

Columns = dict[str, np.ndarray]

_TIME_HEADERS = {"": "aicore_time(us)", "aic_": "aicore_time(us)", "aiv_": "aiv_time(us)"}
_BITS_PER_GB = 2**33


def counter_columns(device: Device, tally: Tally, operators: Frame) -> Columns:
    executions = operators["execution"]
    if (tally.main_side[executions] == NO_SIDE).all():
        return {}
    groups = [metrics_of(device.chip, side.group, side.events, side.prefix) for side in tally.sides]
    operators = operators.select("execution", "blocks", "mix_blocks", "duration_ns").assign(
        mhz=_core_mhz(device, tally.end_ticks[executions])
    )
    columns: Columns = defaultdict(lambda: paging.zeros(len(operators)))
    for first in range(0, len(operators), CHUNK_ROWS):
        rows = slice(first, first + CHUNK_ROWS)
        chunk = operators.take(rows)
        measured: Columns = {}
        for index, group in enumerate(groups):
            measured |= _columns_of_side(index, group, chunk, tally, device)
        derived = _derived(measured, tally.sides[CUBE], device, chunk)
        for header, values in (measured | derived).items():
            columns[header][rows] = values
    for header, values in columns.items():
        if header.startswith(device.chip.unmeasured):
            values[:] = np.nan
    return dict(columns)


def _columns_of_side(
    index: int, group: Group, operators: Frame, tally: Tally, device: Device
) -> Columns:
    side, rows = tally.sides[index], operators["execution"]
    main_side = tally.main_side[rows]
    is_second = tally.is_mix[rows] & (main_side != index)
    blocks = np.where(is_second, operators["mix_blocks"], operators["blocks"])
    cycles, *counts = tally.values_of(index, rows)
    # NaN cycles make every column of the row unknown.
    cycles[(main_side == NO_SIDE) | (is_second & ~known(blocks))] = np.nan
    if device.capture.has_long_task_ids:
        time_us = tally.busy_ticks[index, rows] / (device.metadata.device_counter_mhz or np.nan)
        time_us[main_side == NO_SIDE] = np.nan
    else:
        time_us = _time_us(cycles, operators["mhz"], blocks, side.cores)
    if not device.chip.is_native or side.is_custom:
        time_us = time_us.round(2)
    evaluate = _Formulas(dict(zip(side.events, counts, strict=True)), cycles, time_us, device)
    return {
        _TIME_HEADERS[side.prefix]: time_us,
        f"{side.prefix}total_cycles": cycles,
        **{side.prefix + metric.header: evaluate(metric) for metric in group},
    }


def _core_mhz(device: Device, ticks: np.ndarray) -> np.ndarray:
    nominal = device.metadata.core_mhz or np.nan
    changes = device.counter_frequencies
    return np.append(nominal, changes["value"])[np.searchsorted(changes["ticks"], ticks, "right")]


def _time_us(
    cycles: np.ndarray, mhz: np.ndarray, blocks: np.ndarray, cores: int | None
) -> np.ndarray:
    """Returns core time from cycles.

    These are summed over blocks, which run in waves of `cores`.
    """
    count = np.where(known(blocks), blocks, np.nan)
    return cycles / mhz * _quotient(np.ceil(count / (cores or np.nan)), count)


class _Formulas:
    def __init__(
        self, counts: dict[int, np.ndarray], cycles: np.ndarray, time_us: np.ndarray, device: Device
    ) -> None:
        self._counts = counts
        one_if_known = cycles * 0 + 1
        per_cycle = _quotient(one_if_known, cycles)
        core_hz = (device.metadata.core_mhz or np.nan) * 1e6
        self._factors = {
            Formula.COUNT: one_if_known,
            Formula.RATIO: per_cycle,
            Formula.TIME: per_cycle * time_us,
            Formula.BANDWIDTH: per_cycle * (core_hz / _BITS_PER_GB),
        }

    def __call__(self, metric: Metric) -> np.ndarray:
        terms = (
            self._counts[e] if w == 1 else self._counts[e] * w for e, w in metric.weights.items()
        )
        total = reduce(np.add, terms)
        if metric.per is not None:
            return _quotient(total * self._factors[Formula.COUNT], self._counts[metric.per])
        return total * self._factors[metric.formula]


def _derived(columns: Columns, cube: Side, device: Device, operators: Frame) -> Columns:
    derived = {}
    for infix in ("", "_exe"):
        headers = [f"{pipe}{infix}_ratio" for pipe in ("mte2", "mac", "vec")]
        if all(header in columns for header in headers):
            load, *work = (columns[header].round(3) for header in headers)
            derived["memory_bound"] = _quotient(load, np.maximum(*work))
    if (mac_ratio := columns.get(f"{cube.prefix}mac_ratio")) is not None:
        cycles_per_ns = (device.metadata.core_mhz or np.nan) * (cube.cores or np.nan) / 1000
        cycles = columns[f"{cube.prefix}total_cycles"]
        share = _quotient(cycles, cycles_per_ns * operators["duration_ns"])
        if not device.chip.has_two_sides:  # its cycles count vector work too
            share[mac_ratio.round(3) == 0] = 0
        derived["cube_utilization(%)"] = 100 * share
    return derived


def _quotient(dividend: np.ndarray, divisor: np.ndarray) -> np.ndarray:
    """Divides, giving 0 for a division by zero as the vendor's tables do. NaN stays NaN."""
    return dividend / np.where(divisor == 0, np.inf, divisor)
