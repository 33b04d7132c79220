"""From summed counter records to the vendor's columns. What cannot be known is NaN."""

from functools import reduce

import numpy as np

from ascend_viewer.model.frame import Frame, known
from ascend_viewer.readers.raw.counter_records import CUBE, NO_SIDE, Side, Tally
from ascend_viewer.readers.raw.device import Device
from ascend_viewer.readers.raw.metrics import Formula, Metric, metrics_of

Columns = dict[str, np.ndarray]

_TIME_HEADERS = {"": "aicore_time(us)", "aic_": "aicore_time(us)", "aiv_": "aiv_time(us)"}
_BITS_PER_GB = 2**33


def counter_columns(device: Device, tally: Tally, operators: Frame) -> Columns:
    """`operators` has `logged`, each one's row of the task log. Uses up `tally.sums`."""
    runs = operators["logged"]
    main_side, is_mix = tally.main_side[runs], tally.is_mix[runs]
    has_record = main_side != NO_SIDE
    if not has_record.any():
        return {}
    mhz = _core_mhz(device, tally.end_ticks[runs])
    columns: Columns = {}
    for index, side in enumerate(tally.sides):
        cycles, *counts = tally.sums.pop(0).take(runs, axis=1)
        is_second = is_mix & (main_side != index)
        blocks = np.where(is_second, operators["mix_blocks"], operators["blocks"])
        # NaN cycles make every column of the row unknown.
        cycles = np.where(has_record & ~(is_second & ~known(blocks)), cycles, np.nan)
        if device.capture.has_long_task_ids:
            time_us = tally.busy_ticks[index, runs] / (device.metadata.device_counter_mhz or np.nan)
            time_us[~has_record] = np.nan
        else:
            time_us = _time_us(cycles, mhz, blocks, side.cores)
        if not device.chip.is_native:
            time_us = time_us.round(2)
        columns |= {_TIME_HEADERS[side.prefix]: time_us, f"{side.prefix}total_cycles": cycles}
        evaluate = _Formulas(dict(zip(side.events, counts, strict=True)), cycles, time_us, device)
        for metric in metrics_of(device.chip, side.group, side.events, side.prefix):
            columns[side.prefix + metric.header] = evaluate(metric)
    return columns | _derived(columns, tally.sides[CUBE], device, operators)


def _core_mhz(device: Device, ticks: np.ndarray) -> np.ndarray | float:
    nominal = device.metadata.core_mhz or np.nan
    # The vendor's native engine does not look at lpmInfoConv, and its numbers are the reference.
    kinds = ("lpmFreqConv",) if device.chip.is_native else ("lpmFreqConv", "lpmInfoConv")
    changes = device.frequencies(*kinds)
    if len(changes) == 0:
        return nominal
    return np.append(nominal, changes["value"])[np.searchsorted(changes["ticks"], ticks, "right")]


def _time_us(
    cycles: np.ndarray, mhz: np.ndarray | float, blocks: np.ndarray, cores: int | None
) -> np.ndarray:
    """Cycles are summed over blocks, which run in waves of as many as there are cores."""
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
        load, *work = (columns.get(f"{pipe}{infix}_ratio") for pipe in ("mte2", "mac", "vec"))
        if load is not None and (ratios := [ratio.round(3) for ratio in work if ratio is not None]):
            derived["memory_bound"] = _quotient(load.round(3), np.maximum.reduce(ratios))
    if (mac_ratio := columns.get(f"{cube.prefix}mac_ratio")) is not None:
        cycles_per_ns = (device.metadata.core_mhz or np.nan) * (cube.cores or np.nan) / 1000
        cycles = columns[f"{cube.prefix}total_cycles"]
        share = _quotient(cycles, cycles_per_ns * operators["duration_ns"])
        if not device.chip.has_two_sides:  # its cycles count vector work too
            share[mac_ratio.round(3) == 0] = 0
        derived["cube_utilization(%)"] = 100 * share
    return derived


def _quotient(dividend: np.ndarray, divisor: np.ndarray) -> np.ndarray:
    """A division by zero gives 0, as in the vendor's tables; unknown stays unknown."""
    return np.divide(dividend, divisor, out=dividend * 0.0, where=divisor != 0)
