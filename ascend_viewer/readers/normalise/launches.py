"""The launches of a kernel capture as operators, with counters under the usual headers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import empty_table
from ascend_viewer.model.sources import Facts, Reading

_BUILD_SUFFIX = r"(_[0-9a-f]{32}(_\w*)?|_mix_ai[cv])$"
"""What the compiler adds to a kernel's name. Tuning changes it, so a type leaves it out."""
_CORES = {"vector": "AI_VECTOR_CORE", "cube": "AI_CORE", "mix": "MIX_AIC"}
_PIPES = {
    "aic": {
        "mac": "cube",
        **{pipe: pipe for pipe in ("scalar", "mte1", "mte2", "mte3", "fixpipe")},
    },
    "aiv": {"vec": "vector", **{pipe: pipe for pipe in ("scalar", "mte2", "mte3")}},
}
_CONFLICTS = {"vec_bankgroup_cflt": "bank_group", "vec_bank_cflt": "bank", "vec_resc_cflt": "unit"}
_LONGEST_NS, _MOST = 10**14, 10**15


def with_launches_as_operators(reading: Reading, file: Path) -> Reading:
    """Adds an operator for each launch of a kernel capture. It has no start time.

    Its ratios come from sums over its cores, and are never means of ratios.
    """
    if not (launches := reading.tables.get("kernel_launches")):
        return reading
    cores = reading.tables.get("kernel_cores", empty_table("kernel_cores"))
    (launches, count), (cores, more) = _plausible(launches), _plausible(cores)
    notices = [Notice.of("kernel-values-absurd", file=file, count=n) for n in [count + more] if n]
    cores = cores.take(cores["time_ns"] > 0)
    cores = cores.take(_core_order(cores)) if cores else cores
    launches = launches.assign(
        chip=launches["chip"].without("^Ascend"),
        type=launches["type"].map(lambda kind: kind.lower() if kind.lower() in _CORES else kind),
    )
    tables = reading.tables | {"kernel_launches": launches, "kernel_cores": cores}
    if operators := _operators(launches, cores).take(~launches["has_failed"]):
        tables["operators"] = operators
    return replace(
        reading,
        tables=tables,
        facts=reading.facts.filled_from(_facts(launches, cores)),
        notices=reading.notices + notices,
    )


def _plausible(rows: Frame) -> tuple[Frame, int]:
    """Negative and huge figures become unknown. Also returns how many did."""
    count = 0
    for key in rows:
        if isinstance(values := rows[key], np.ndarray) and values.dtype != bool:
            is_absurd = known(values) & (
                (values < 0) | (values > (_LONGEST_NS if "_ns" in key else _MOST))
            )
            count += int(is_absurd.sum())
            rows = rows.assign(**{key: where_known(values, ~is_absurd)})
    return rows, count


def _core_order(cores: Frame) -> np.ndarray:
    names = cores["core"]
    places = names.spread(np.argsort(np.argsort(np.array(names.labels, str))), -1)
    return stable_order(cores["launch"], cores["block"], places)


def _operators(launches: Frame, cores: Frame) -> Frame:
    is_vector = cores["core"].contains("vector")
    is_mean = cores["core"].isin("mean", "core")  # such a core has all the pipes
    sides = {"aic": cores.take(~is_vector), "aiv": cores.take(is_vector)}
    has_cube, has_vector = (np.isin(launches["launch"], side["launch"]) for side in sides.values())
    by_cores = Text.coded(has_vector + 2 * has_cube - 1, ["AI_VECTOR_CORE", "AI_CORE", "MIX_AIC"])
    kinds = launches["type"].map(lambda kind: _CORES.get(kind, "AI_CORE")).fill(by_cores)
    names = launches["name"].fill(Text.repeat("kernel", len(launches)))
    operators = launches.select("duration_ns", "blocks", "mix_blocks").assign(
        name=names,
        type=names.without(_BUILD_SUFFIX),
        core=kinds.replaced(names.matches("_mix_aiv$"), "MIX_AIV"),
    )
    counters: dict[str, np.ndarray] = {}
    for side, rows in sides.items():
        pipes = _PIPES[side] | (_PIPES["aiv"] if is_mean.any() else {})
        counters |= _counters(rows, len(launches), side, pipes)
    return operators.assign(
        **{key: values for key, values in counters.items() if known(values).any()}
    )


def _counters(cores: Frame, count: int, side: str, pipes: dict[str, str]) -> dict[str, np.ndarray]:
    """Returns one side's counters. Times are means over the cores, as in an operator list."""
    launches = Groups.numbered(cores["launch"].astype(np.intp), count)
    time_us = launches.mean(cores["time_ns"]) / 1000
    cycles = launches.sum(cores["cycles"])
    counters = {
        "aicore_time(us)" if side == "aic" else "aiv_time(us)": time_us.round(3),
        f"{side}_total_cycles": np.where(cycles > 0, cycles, np.nan),
    }
    for theirs, pipe in pipes.items():
        busy_us = launches.mean(cores[f"{pipe}_ns"]) / 1000
        counters[f"{side}_{theirs}_time(us)"] = busy_us.round(3)
        counters[f"{side}_{theirs}_ratio"] = (busy_us / time_us).round(6)
    counters[f"{side}_icache_miss_rate"] = launches.mean(cores["icache_miss_ratio"]).round(6)
    for theirs, conflict in _CONFLICTS.items():
        blocked_us = launches.mean(cores[f"{conflict}_conflict_ns"]) / 1000
        counters[f"{side}_{theirs}_ratio"] = (blocked_us / time_us).round(6)
    return counters


def _facts(launches: Frame, cores: Frame) -> Facts:
    def sole(key: str) -> Any:
        values = {launches.row(row)[key] for row in group_rows(launches[key]).first_rows} - {None}
        return values.pop() if len(values) == 1 else None

    family = "310P" if cores["core"].isin("mean").any() else None
    return Facts(
        device=sole("device"), chip=sole("chip") or family, core_mhz=sole("rated_mhz") or None
    )
