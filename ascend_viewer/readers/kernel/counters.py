"""The metric CSVs of an on-board launch, as one row for each core."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.model.kernel_schema import PATHS, TRANSFER_PIPES
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.kernel.layouts import rows_of

_TIMES = {
    "cube": "cube",
    "vector": "vec",
    **{pipe: pipe for pipe in ("scalar", "mte1", "mte2", "mte3", "fixpipe")},
    **{f"{pipe}_wait": f"{pipe}_wait" for pipe in ("cube", "scalar", *TRANSFER_PIPES)},
    "vector_wait": "vec_wait",
    **{f"{unit}_stall": f"scalar_{unit}_stall" for unit in ("cube", "vector", *TRANSFER_PIPES)},
    "fetch_stall": "scalar_wait_ib",
    "ub_stall": "scalar_stall_by_ub",
    "bank_conflict": "vec_bank_cflt",
    "bank_group_conflict": "vec_bankgroup_cflt",
    "unit_conflict": "vec_resc_cflt",
    "mte_conflict": "vec_mte_cflt",
    "int8": "cube_int8",
}
"""The vendor's name for each of our times. The files give a `_time`, a `_ratio` or both."""
_BANDWIDTHS = {
    "L1_to_L0A": "l0a_write_bw",
    "L1_to_L0B": "l0b_write_bw",
    "L0A_to_cube": "l0a_read_bw",
    "L0B_to_cube": "l0b_read_bw",
    "cube_to_L0C": "l0c_write_bw_cube",
    "L0C_to_cube": "l0c_read_bw_cube",
    "UB_to_vector": "ub_read_bw_vector",
    "vector_to_UB": "ub_write_bw_vector",
}
_L2_COUNTS = {
    f"l2_{way}_{name}": rf"(r\d_)?{way}_(cache|close|far)_({outcome})"
    for way in ("read", "write")
    for name, outcome in (("hits", "hit"), ("misses", "miss|miss_allocate|victim"))
}
_BYTES_PER_GBPS_US = 2**30 / 1e6
_REQUEST_BYTES = 128
_PIPE_SIGNS = {"aic_scalar_time", "aiv_scalar_time"}
_SAME_TIME = 0.25
"""How far files of one launch may differ in their cores' times. Each comes from a replay."""


def cores_of_counters(
    paths: Sequence[Path], duration_us: float, is_mix: bool, notices: list[Notice]
) -> Frame:
    rows = _joined(paths, notices)
    if not rows:
        return Frame()
    counters = _Counters(rows)
    is_mix = is_mix or all(rows["core"].contains(kind).any() for kind in ("cube", "vector"))
    ratio_us, bandwidth_us = _bases_us(counters, duration_us if is_mix else None)
    times_us = {
        name: _filled(counters[f"{theirs}_time"], counters[f"{theirs}_ratio"] * ratio_us)
        for name, theirs in _TIMES.items()
    } | {"time": counters["time"], "core_wait": counters.total(r"scalar_wait_id\d+_time")}
    times_us["mte1_wait"][rows["core"].contains("vector")] = np.nan  # listed, but has no such pipe
    counts = {
        "cycles": counters["total_cycles"],
        "vector_operations": counters["vec_fops"],
        **{f"{pipe}_instructions": counters[f"{pipe}_instructions"] for pipe in TRANSFER_PIPES},
        **{name: counters.total(pattern) for name, pattern in _L2_COUNTS.items()},
        **{f"{path}_bytes": counters[f"{path.lower()}_datas"] * 1024 for path in PATHS},
    }
    if known(rows["block"]).any():  # a mean over an unknown number of cores gives no total
        for path, theirs in _BANDWIDTHS.items():
            size = counters[theirs] * bandwidth_us * _BYTES_PER_GBPS_US
            counts[f"{path}_bytes"] = np.rint(size / _REQUEST_BYTES) * _REQUEST_BYTES
    return rows.select("block", "core").assign(
        **{f"{name}_ns": whole_numbers(values, 1000) for name, values in times_us.items()},
        **{name: whole_numbers(values, 1) for name, values in counts.items()},
        l2_hit_percent=counters["l2_cache_hit_rate"],
        icache_miss_ratio=counters["icache_miss_rate"],
    )


class _Counters:
    """Looks counters up without their prefix: `aic_` in a cube row, `aiv_` in a vector row."""

    def __init__(self, rows: Frame) -> None:
        self._rows = rows
        self._is_vector = rows["core"].contains("vector")
        self._unknown = np.full(len(rows), np.nan)

    def __getitem__(self, name: str) -> np.ndarray:
        keys = (f"aic_{name}", f"aiv_{name}", name)
        columns: dict[str, Any] = self._rows.columns
        aic, aiv, plain = (columns.get(key, self._unknown) for key in keys)
        return _filled(np.where(self._is_vector, aiv, aic), plain)

    def total(self, pattern: str) -> np.ndarray:
        """Returns the sum of the counters whose names match the pattern."""
        names = {key[4:] for key in self._rows if re.fullmatch(f"ai[cv]_(?:{pattern})", key)}
        values = np.array([self._unknown, *map(self.__getitem__, names)])
        return np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))


def _bases_us(counters: _Counters, mix_duration_us: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The times by which the profiler divided to get its ratios, and its bandwidths.

    Both are the core's own time, except in a mix kernel. There they are the launch's duration,
    which for ratios is cut to whole µs. Where a pipe has both a time and a ratio, they settle it.
    """
    own_us = counters["time"]
    if mix_duration_us is None:
        return own_us, own_us
    ratio = np.where(counters["scalar_ratio"] > 1e-3, counters["scalar_ratio"], np.nan)
    implied_us = counters["scalar_time"] / ratio
    is_own = np.isclose(implied_us, own_us, rtol=1e-3)[~np.isnan(implied_us)]
    if len(is_own) and is_own.all():
        return own_us, own_us
    duration_us = np.full(len(own_us), mix_duration_us)
    return _filled(np.floor(duration_us), implied_us), _filled(duration_us, implied_us)


def _filled(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), others, values)


def _joined(paths: Sequence[Path], notices: list[Notice]) -> Frame:
    """All files' counters side by side, for every core that any of them lists."""
    parts = {path: rows for path in paths if (rows := _core_rows(path, notices))}
    if not parts:
        return Frame()
    stacked = Frame.concat([rows.select("block", "core") for rows in parts.values()])
    cores = group_rows(stacked["block"], stacked["core"])
    joined = stacked.take(cores.first_rows)
    ids = np.split(cores.ids, np.cumsum([len(rows) for rows in parts.values()])[:-1])
    # The pipes matter most, so their file is the one that the others must agree with.
    order = sorted(zip(parts, ids, strict=True), key=lambda p: _PIPE_SIGNS.isdisjoint(parts[p[0]]))
    for path, its_ids in order:
        places = np.full(cores.size, -1)
        places[its_ids] = np.arange(len(its_ids))
        part = parts[path].without("block", "core")
        aligned = joined.select("block", "core").assign(
            **{key: take_or_unknown(part[key], places) for key in part}
        )
        if _is_of_another_launch(aligned, joined):
            notices.append(Notice.of("kernel-file-of-another-launch", file=path))
            continue
        for key in part:
            values = _filled(joined[key], aligned[key]) if key in joined else aligned[key]
            joined = joined.assign(**{key: values})
    return joined.take(known(_Counters(joined)["time"]))


def _is_of_another_launch(part: Frame, joined: Frame) -> bool:
    mine, theirs = (np.fmax.reduce(_Counters(rows)["time"]) for rows in (part, joined))
    return bool(abs(mine - theirs) > _SAME_TIME * max(mine, theirs) + 1)


def _core_rows(path: Path, notices: list[Notice]) -> Frame:
    rows = rows_of(path, notices)
    if not rows:
        return rows
    if "block" not in rows:
        return rows.take(slice(1)).assign(block=np.array([UNKNOWN]), core=Text.of(["mean"]))
    is_core = (rows["block"] >= 0) & (rows["block"] < 2**24) & rows["core"].known
    return rows.assign(core=rows["core"].map(str.lower)).take(is_core)  # not a row of totals
