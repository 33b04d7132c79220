"""Figures that cannot be true, because they are absurd or contradict others in their file.

The limits are far beyond what any chip does, so that a real profile never meets one by chance.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import SCHEMAS, STEP_PARTS, conform, counter_names
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.conventions import LARGEST

_DAY_NS = 24 * 3600 * 10**9
_START = (-int(LARGEST), int(LARGEST))
_DEVICE_TIME, _LONG_TIME = (0, _DAY_NS), (0, 365 * _DAY_NS)
_COUNT, _BLOCKS, _BYTES, _COUNTER = (0, 10**12), (0, 2**24), (0, 2**50), (0, 1e18)
_DEVICE_SPAN = {"start_ns": _START, "duration_ns": _DEVICE_TIME}
_WAITS = {"wait_ns": _DEVICE_TIME, "transit_ns": _DEVICE_TIME}
_RANGES: dict[str, Mapping[str, tuple[float, float]]] = {
    "operators": {**_DEVICE_SPAN, "wait_ns": _LONG_TIME, "blocks": _BLOCKS, "mix_blocks": _BLOCKS},
    "tasks": _DEVICE_SPAN,
    "transfers": {**_DEVICE_SPAN, **_WAITS, "bytes": _BYTES},
    "collective_times": {
        **_DEVICE_SPAN,
        **_WAITS,
        **dict.fromkeys(("sdma_ns", "rdma_ns"), _DEVICE_TIME),
        **dict.fromkeys(("sdma_bytes", "rdma_bytes"), _BYTES),
    },
    **{
        name: {"start_ns": _START, "duration_ns": _LONG_TIME}
        for name in ("calls", "framework_calls", "events", "steps")
    },
    **{
        name: {"count": _COUNT} | {key: _LONG_TIME for key in columns if key.endswith("_ns")}
        for name, columns in SCHEMAS.items()
        if name.startswith("reported_")
    },
}
_ABSURD_DIMENSION = r"\d{14}"

_TWICE = 2.1
"""The most that a core or pipe time may be over the duration. Sound exports reach just over 2."""
_MOST_RATIO = 1.1
_MOST_PERCENT = 210
"""The highest cube utilization. It is worked out from a nominal clock, which chips may exceed."""
_ROUNDING_NS = 1000
_LINK_GBPS, _ON_CHIP_GBPS = 2500, 10_000
_SAMPLED_ROWS = 5000
_FEWEST_OVERLAPS = 4
_MOST_STREAMS = 20


def without_absurd_values(reading: Reading, file: Path) -> Reading:
    """Values outside their range become unknown, before anything is worked out from them."""
    tables, count, columns = dict(reading.tables), 0, []
    for name in filter(tables.get, _RANGES):
        rows = tables[name]
        for key, is_absurd in _absurd_cells(name, rows):
            values = rows[key]
            kept = values.only(~is_absurd) if "shapes" in key else where_known(values, ~is_absurd)
            tables[name] = tables[name].assign(**{key: kept})
            if name == "operators" and key not in SCHEMAS[name]:
                tables[name] = _flagged(tables[name], is_absurd)[0]
            count += int(is_absurd.sum())
            columns.append(key.removesuffix("_ns").replace("_shapes", " shapes"))
    names = ", ".join(dict.fromkeys(columns))
    notices = [Notice.of("values-absurd", file=file, count=count, columns=names)] if count else []
    return Reading(tables, reading.facts, [*reading.notices, *notices])


def without_contradictions(reading: Reading, file: Path) -> Reading:
    """Checks normalised tables for figures that contradict each other, and flags or blanks them."""
    tables, notices = dict(reading.tables), list(reading.notices)
    for name, code, check in (
        ("operators", "core-times-impossible", _flag_core_times),
        ("operators", "ratios-impossible", _flag_ratios),
        ("operators", "kernels-overlap", _without_overlapping_starts),
        ("transfers", "bandwidth-impossible", _without_fast_totals),
        ("collective_times", "bandwidth-impossible", _without_fast_collectives),
        ("reported_steps", "step-parts-impossible", _without_oversized_parts),
    ):
        if tables.get(name):
            tables[name], count = check(tables[name])
            notices += [Notice.of(code, file=file, count=count)] if count else []
    return Reading(tables, reading.facts, notices)


def _absurd_cells(name: str, rows: Frame) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each column that has absurd cells, with a mask of them."""
    ranges = dict(_RANGES[name])
    if name == "operators":
        ranges = ranges | dict.fromkeys(counter_names(rows), _COUNTER)
        for key in filter(rows.__contains__, ("input_shapes", "output_shapes")):
            if (is_absurd := rows[key].matches(_ABSURD_DIMENSION)).any():
                yield key, is_absurd
    for key in filter(rows.__contains__, ranges):
        values, (low, high) = rows[key], ranges[key]
        is_in_range = low <= np.fmin.reduce(values) and np.fmax.reduce(values) <= high
        if not is_in_range and (mask := ((values < low) | (values > high)) & known(values)).any():
            yield key, mask


def _flag_core_times(operators: Frame) -> tuple[Frame, int]:
    is_long = np.zeros(len(operators), bool)
    if times := [key for key in counter_names(operators) if key.endswith("_time(us)")]:
        limit_us = (operators["duration_ns"] * _TWICE + _ROUNDING_NS) / 1000
        for key in times:
            is_long |= operators[key] > limit_us
    return _flagged(operators, is_long & known(operators["duration_ns"]))


def _flag_ratios(operators: Frame) -> tuple[Frame, int]:
    is_large = np.zeros(len(operators), bool)
    for key in counter_names(operators):
        limit = _MOST_PERCENT if key.endswith("(%)") else _MOST_RATIO
        if key.endswith(("_ratio", "(%)")) and np.fmax.reduce(operators[key]) > limit:
            is_large |= operators[key] > limit
    return _flagged(operators, is_large)


def _flagged(operators: Frame, rows: np.ndarray) -> tuple[Frame, int]:
    """Sets `has_bad_counters` in these rows. Also returns how many did not have it before."""
    before = np.asarray(operators.columns.get("has_bad_counters", False))
    if count := int(np.sum(rows & ~before)):
        operators = operators.assign(has_bad_counters=rows | before)
    return operators, count


def _without_overlapping_starts(operators: Frame) -> tuple[Frame, int]:
    """Blanks all starts if most kernels overlap the next on their stream, as with a wrong unit."""
    start_ns, duration_ns = (operators[key][-_SAMPLED_ROWS:] for key in _DEVICE_SPAN)
    if np.sum(np.diff(start_ns) < duration_ns[:-1] // 2) < _FEWEST_OVERLAPS:
        return operators, 0
    kernels = conform("operators", operators.take(slice(-_SAMPLED_ROWS, None)))
    kernels = kernels.select("start_ns", "duration_ns", "stream", "task").take(
        ~kernels["is_communication"] & known(kernels["start_ns"]) & known(kernels["duration_ns"])
    )
    kernels = kernels.take(stable_order(kernels["stream"]))
    this, following = kernels.take(slice(-1)), kernels.take(slice(1, None))
    gap_ns = following["start_ns"] - this["start_ns"]
    # The parts of one task do run side by side, and rounded starts can be equal.
    is_one_task = known(this["task"]) & (this["task"] == following["task"])
    is_pair = (this["stream"] == following["stream"]) & ~is_one_task & (gap_ns > 0)
    at_once = np.where(known(this["stream"]), 2, _MOST_STREAMS)
    count = int(np.sum(is_pair & (gap_ns < this["duration_ns"] // at_once)))
    if count < max(_FEWEST_OVERLAPS, is_pair.sum() / 2):
        return operators, 0
    return _blanked(operators, np.ones(len(operators), bool), "start_ns", "wait_ns"), count


def _without_fast_totals(transfers: Frame) -> tuple[Frame, int]:
    """Blanks link totals that are faster than any link.

    Single tasks are not judged, since an RDMA task ends before its data has arrived.
    """
    if not transfers["is_total"].any():
        return transfers, 0
    limit_gbps = np.where(transfers["link"].isin("LOCAL"), _ON_CHIP_GBPS, _LINK_GBPS)
    is_fast = transfers["is_total"] & _exceeds(transfers, "bytes", "transit_ns", limit_gbps)
    transfers = transfers.assign(moves_data=transfers["moves_data"] & ~is_fast)
    return _blanked(transfers, is_fast, "bytes", "transit_ns"), int(is_fast.sum())


def _without_fast_collectives(times: Frame) -> tuple[Frame, int]:
    times, is_wrong = conform("collective_times", times), np.False_
    for keys in (("sdma_bytes", "sdma_ns"), ("rdma_bytes", "rdma_ns")):
        is_fast = _exceeds(times, *keys, _LINK_GBPS)
        times, is_wrong = _blanked(times, is_fast, *keys), is_wrong | is_fast
    return times, int(is_wrong.sum())


def _exceeds(rows: Frame, size: str, time: str, limit_gbps: np.ndarray | int) -> np.ndarray:
    return (rows[time] > 0) & (rows[size] / limit_gbps > rows[time] + _ROUNDING_NS)


def _without_oversized_parts(steps: Frame) -> tuple[Frame, int]:
    """Blanks the times of each step in which a part is longer than the whole.

    Besides the columns of `reported_steps`, a reader may state `stage_ns` and `bubble_ns`, which
    add up to the length of the step.
    """
    steps = conform("reported_steps", steps)
    pairs = [(steps["not_overlapped_ns"], steps["communication_ns"])]
    if "stage_ns" in steps and "bubble_ns" in steps:
        length_ns = np.maximum(steps["stage_ns"], 0) + np.maximum(steps["bubble_ns"], 0)
        is_stated = (steps["stage_ns"] > 0) & known(steps["bubble_ns"])
        pairs += [(steps[key], where_known(length_ns, is_stated)) for key in STEP_PARTS]
    is_wrong = np.any(
        [known(whole) & (part > 1.1 * whole + _ROUNDING_NS) for part, whole in pairs], axis=0
    )
    steps = _blanked(steps.without("stage_ns", "bubble_ns"), is_wrong, *STEP_PARTS)
    return steps, int(is_wrong.sum())


def _blanked(frame: Frame, rows: np.ndarray, *keys: str) -> Frame:
    return frame.assign(**{key: where_known(frame[key], ~rows) for key in keys})
