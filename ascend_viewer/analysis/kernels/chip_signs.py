"""What an operator list reveals about its chip, by headers, data types, cycles and blocks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.kernels.catalog import Chip
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import counter_names

FEW_CORES = 8
"""The small inference chips have no more, so such block counts fit any chip."""

_SAMPLED_ROWS = 5000
_TOLERANCE = 0.01
_SHORTEST_TELLING_US = 2.0
_LEAST_AGREEMENT = 0.5
_ARCHITECTURE_OF_950 = 3510
_CUBE_KINDS, _VECTOR_KINDS = ("AI_CORE", "MIX_AIC"), ("AI_VECTOR_CORE",)
_ELEMENT_WISE = ("Add", "Mul", "Cast", "Sub", "RealDiv", "Relu", "TransData")
_TELLING_EXECUTIONS = 3
_TYPES_OF_950 = "FLOAT8|FLOAT4"


def sample_of(operators: Frame) -> Frame:
    """Enough rows to tell a chip by, without those whose counters are impossible."""
    sample = operators.take(slice(None, None, len(operators) // _SAMPLED_ROWS + 1))
    return sample.take(~sample["has_bad_counters"] & ~sample["is_communication"])


def has_unified_cores(operators: Frame) -> bool:
    """Whether one core has both the cube and the vector unit, so `AI_CORE` runs vector work too."""
    if "total_cycles" in operators or "aic_total_cycles" in operators:
        return "aic_total_cycles" not in operators
    cores = element_wise_cores(operators)
    return bool(
        cores.isin("AI_CORE").sum() >= cores.isin(*_VECTOR_KINDS).sum() + _TELLING_EXECUTIONS
    )


def element_wise_cores(operators: Frame) -> Text:
    """The cores of the commonest kernels that never use the cube unit."""
    return operators["core"][operators["type"].isin(*_ELEMENT_WISE)]


def possible_families(sample: Frame) -> tuple[str, ...]:
    """The families that could have written these rows, the commonest first."""
    headers = counter_names(sample)
    if any("_exe_" in name and not name.startswith(("aic_", "aiv_")) for name in headers):
        return ("310B",)
    if has_unified_cores(sample):
        most_blocks = sample["blocks"].max(initial=0)
        if most_blocks == 1:
            return ("310B", "310P", "910A")
        is_wide = most_blocks < 1 or np.median(sample["blocks"]) > 2 * FEW_CORES
        return ("910A", "310P") if is_wide else ("310P", "910A")
    multiplies = sample["core"].isin(*_CUBE_KINDS) & sample["type"].matches("(?i)matmul")
    if (multiplies & sample["input_types"].matches(_TYPES_OF_950)).any():
        return ("950", "350")
    return ("910B", "910_93", "950", "350")


def fitting_counters(chips: Sequence[Chip], sample: Frame) -> list[Chip]:
    """Returns the chips whose cores and clock explain the cycle counters best, if any do.

    Chips with unified cores run at the clock that their board sets, so they get the measured one.
    """
    scores: dict[tuple, tuple[float, float | None]] = {}
    scored = []
    for chip in chips:
        key = chip.cube_cores, chip.vector_cores, chip.core_mhz, chip.architecture
        if key not in scores:
            scores[key] = _agreement(chip, sample)
        share, mhz = scores[key]
        scored.append((share, replace(chip, core_mhz=mhz)))
    least = max([_LEAST_AGREEMENT, *(share for share, _chip in scored)])
    return [chip for share, chip in scored if share >= least]


def block_fits(chips: Sequence[Chip], sample: Frame) -> list[int]:
    """For each chip, how many differently named kernels have one block for each of its cores."""
    names, blocks, core = sample["name"].codes, sample["blocks"], sample["core"]
    on_cube, on_vector = (
        (core.isin(*kinds) | ~core.known) & (blocks > 1) for kinds in (_CUBE_KINDS, _VECTOR_KINDS)
    )
    fits = {
        (cube, vector): len(np.unique(names[on_cube & (blocks == cube)]))
        + len(np.unique(names[on_vector & (blocks == vector)]))
        for cube, vector in {(chip.cube_cores, chip.vector_cores) for chip in chips}
    }
    return [fits[chip.cube_cores, chip.vector_cores] for chip in chips]


def _agreement(chip: Chip, sample: Frame) -> tuple[float, float | None]:
    """The share of the counters that this chip explains, and the clock at which it does."""
    clocks = _implied_mhz(chip, sample)
    if not len(clocks):
        return 0.0, chip.core_mhz
    mhz = chip.core_mhz if chip.is_split else round(float(np.median(clocks)), -1)
    return float((np.abs(clocks - (mhz or 0)) < _TOLERANCE * clocks).mean()), mhz


def _implied_mhz(chip: Chip, sample: Frame) -> np.ndarray:
    """The clock that each counter implies, given this chip's cores.

    The profiler derives a kernel's core time as cycles / MHz / blocks x waves of blocks, and its
    cube utilization as cycles / (MHz x cube cores x duration). A 950 measures the core time.
    """
    cube_cycles = "aic_total_cycles" if chip.is_split else "total_cycles"
    sides = [
        (cube_cycles, "aicore_time(us)", chip.cube_cores, _CUBE_KINDS),
        ("aiv_total_cycles", "aiv_time(us)", chip.vector_cores, _VECTOR_KINDS),
    ]
    if not chip.is_split:
        sides = [(cube_cycles, "aicore_time(us)", chip.cube_cores, _CUBE_KINDS + _VECTOR_KINDS)]
    clocks = [np.zeros(0)]
    for cycles, time_us, cores, kinds in sides * (chip.architecture != _ARCHITECTURE_OF_950):
        if cores and cycles in sample and time_us in sample:
            telling = sample["core"].isin(*kinds) & (sample[time_us] > _SHORTEST_TELLING_US)
            executions = sample.select(cycles, time_us, "blocks").take(
                telling & (sample["blocks"] > 0)
            )
            waves = np.ceil(executions["blocks"] / cores)
            clocks.append(executions[cycles] / executions["blocks"] * waves / executions[time_us])
    if chip.cube_cores and "cube_utilization(%)" in sample and cube_cycles in sample:
        executions = sample.select(cube_cycles, "cube_utilization(%)", "duration_ns")
        executions = executions.take(
            (executions["cube_utilization(%)"] > 1) & (executions["duration_ns"] > 0)
        )
        busy_us = executions["duration_ns"] / 1000 * executions["cube_utilization(%)"] / 100
        clocks.append(executions[cube_cycles] / chip.cube_cores / busy_us)
    implied = np.concatenate(clocks)
    return implied[implied > 0]
