"""The chip that a rank ran on, and which of its figures are only assumed."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from operator import attrgetter
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

DEFAULT_FAMILY = "910B"
FIGURES = ("cube_cores", "vector_cores", "core_mhz", "peak_tflops", "memory_gbps", "ub_bytes")
"""The keys of `Scope.chip_overrides` and the members of `Chip.assumed`."""

_CORE_FIGURES = ("cube_cores", "vector_cores", "core_mhz")
_FLOP_PER_CUBE_CYCLE = 8192
_SAMPLED_ROWS = 5000
_TOLERANCE = 0.01
_FEW_CORES = 8
"""The small inference chips have no more, so such block counts fit any chip."""
_SHORTEST_TELLING_US = 2.0
_SIDES = (
    ("aic_total_cycles", "aicore_time(us)", "cube_cores", ("AI_CORE", "MIX_AIC")),
    ("aiv_total_cycles", "aiv_time(us)", "vector_cores", ("AI_VECTOR_CORE",)),
)


@dataclass(frozen=True)
class Chip:
    """None is unknown."""

    name: str
    family: str
    """910B, 910_93, 950, 910A, 310P, 310B or 310; otherwise the capture's own word."""
    architecture: int | None = None
    ub_bytes: int | None = None
    l2_bytes: int | None = None
    cube_cores: int | None = None
    vector_cores: int | None = None
    core_mhz: float | None = None
    peak_tflops: float | None = None
    """For 16-bit floats."""
    memory_gbps: float | None = None
    is_assumed: bool = False
    """Neither the capture nor the user named the chip."""
    assumed: frozenset[str] = frozenset()
    """The `FIGURES` that neither the capture nor the user gave."""


def chip_names() -> list[str]:
    """Each family, followed by its variants."""
    return list(dict.fromkeys(chip.name for chip in _catalog().values()))


def chip_named(name: str) -> Chip:
    """A variant or a family, however its case, spaces and `Ascend` prefix are typed."""
    if chip := _catalog().get(_key(name)):
        return chip
    message = _("There is no chip {name}. The chips are: {names}")
    raise UsageError(message.format(name=name, names=", ".join(chip_names())))


def chip_of(scope: Scope) -> Chip:
    """What the user chose, else what the capture states, else what its counters imply."""
    rank, chosen = scope.rank, scope.chip
    chip = _identify(rank, chosen)
    typed = {name: value for name in FIGURES if (value := scope.chip_overrides.get(name))}
    if not typed:
        return chip
    chip = replace(chip, **typed, assumed=chip.assumed.difference(typed))
    recount_peak = "peak_tflops" not in typed and typed.keys() & {"cube_cores", "core_mhz"}
    return _with_peak(chip) if recount_peak else chip


def likeliest_chip(scope: Scope) -> Chip:
    """`chip_of`, but if only the family is known, the variant that the block counts suggest.

    Of several it is the slowest, against which no kernel looks worse than it is.
    """
    chip, operators = chip_of(scope), scope.rank.operators
    if chip.cube_cores:
        return chip
    on_cube, on_vector = (
        operators["blocks"][operators["core"].isin(*kinds)] for *_counters, kinds in _SIDES
    )

    def exact_fits(one: Chip) -> int:
        return (on_cube == one.cube_cores).sum() + (on_vector == one.vector_cores).sum()

    best = max(
        (one for one in _catalog().values() if (one.cube_cores or 0) > _FEW_CORES),
        key=lambda one: (exact_fits(one), one.family == chip.family, -(one.peak_tflops or 0)),
    )
    if best.family != chip.family or not (exact_fits(best) or (on_vector > _FEW_CORES).any()):
        return chip
    figures = {name: getattr(chip, name) or getattr(best, name) for name in FIGURES}
    return replace(best, **figures, is_assumed=True, assumed=chip.assumed)


@per_rank
def _identify(rank: Rank, chosen: str | None) -> Chip:
    if chosen and (chip := chip_named(chosen)).name != chip.family:
        return replace(chip, assumed=frozenset({"memory_gbps"}))
    facts = rank.facts
    name = chosen or facts.chip or DEFAULT_FAMILY
    chip = _catalog().get(_key(name)) or Chip(name, name)
    stated = {figure: value for figure in _CORE_FIGURES if (value := getattr(facts, figure))}
    if chosen and facts.chip and _catalog().get(_key(facts.chip), chip).family != chip.family:
        stated = {}
    if chip.name == chip.family:
        chip = _variant(chip, stated, rank.operators)
    is_assumed = not (chosen or facts.chip)
    certain = {*stated, *(() if is_assumed else ("ub_bytes",))}
    chip = replace(chip, **stated, is_assumed=is_assumed, assumed=frozenset(FIGURES) - certain)
    return _with_peak(chip)


def _variant(family: Chip, stated: dict[str, Any], operators: Frame) -> Chip:
    """The variant with the stated cores and clock, or else with those that the counters imply."""
    variants = [
        chip
        for chip in dict.fromkeys(_catalog().values())
        if chip.name != chip.family and all(getattr(chip, name) == stated[name] for name in stated)
    ]
    own = [chip for chip in variants if chip.family == family.family]
    if stated and len({(chip.cube_cores, chip.core_mhz) for chip in own}) <= 1:
        return own[0] if own else family
    sample = operators.take(slice(None, None, len(operators) // _SAMPLED_ROWS + 1))
    sample = sample.take(~sample["has_bad_counters"])
    cores_of = attrgetter(*_CORE_FIGURES)
    unlike = {cores_of(chip): chip for chip in variants}
    agreements = {cores: _agreement(chip, sample) for cores, chip in unlike.items()}
    best = max(variants, key=lambda chip: (agreements[cores_of(chip)], chip in own))
    if agreements[cores_of(best)] < 0.5:
        return family
    if best in own:
        return best
    return replace(family, **{figure: getattr(best, figure) for figure in _CORE_FIGURES})


def _agreement(chip: Chip, operators: Frame) -> float:
    """The share of the counters that this chip's cores and clock explain.

    The profiler derives a kernel's core time as cycles / MHz / blocks x waves of blocks, and
    its cube utilization as cycles / (MHz x cube cores x duration).
    """
    if not (chip.core_mhz and chip.cube_cores and chip.vector_cores):
        return 0.0
    ratios = [np.zeros(0)]
    for cycles, time_us, cores, kinds in _SIDES:
        if cycles in operators and time_us in operators:
            telling = operators["core"].isin(*kinds) & (operators[time_us] > _SHORTEST_TELLING_US)
            runs = operators.select(cycles, time_us, "blocks")
            runs = runs.take(telling & (operators["blocks"] > 0))
            waves = np.ceil(runs["blocks"] / getattr(chip, cores))
            ratios.append(runs[cycles] / chip.core_mhz / runs["blocks"] * waves / runs[time_us])
    if "cube_utilization(%)" in operators and "aic_total_cycles" in operators:
        runs = operators.select("aic_total_cycles", "cube_utilization(%)", "duration_ns")
        runs = runs.take((runs["cube_utilization(%)"] > 1) & (runs["duration_ns"] > 0))
        available = chip.core_mhz * chip.cube_cores * runs["duration_ns"] / 1000
        ratios.append(100 * runs["aic_total_cycles"] / available / runs["cube_utilization(%)"])
    agrees = np.abs(np.concatenate(ratios) - 1) < _TOLERANCE
    return float(agrees.mean()) if len(agrees) else 0.0


def _with_peak(chip: Chip) -> Chip:
    """The peak follows from the cube cores and their clock, and is as certain as they are."""
    if not (chip.cube_cores and chip.core_mhz):
        return chip
    is_certain = not chip.assumed & {"cube_cores", "core_mhz"}
    return replace(
        chip,
        peak_tflops=chip.cube_cores * chip.core_mhz * _FLOP_PER_CUBE_CYCLE / 1e6,
        assumed=chip.assumed - {"peak_tflops"} if is_certain else chip.assumed | {"peak_tflops"},
    )


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).upper().removeprefix("ASCEND")


@cache
def _catalog() -> dict[str, Chip]:
    """Every chip under the `_key` of each of its names."""
    text = (resources.files("ascend_viewer.resources") / "chips.toml").read_text("utf-8")
    chips = {}
    for family, shared in tomllib.loads(text).items():
        for name in (family, *shared.get("aliases", ())):
            chips[_key(name)] = _listed_chip(family, family, shared)
        for name, own in shared.get("variants", {}).items():
            chips[_key(name)] = _listed_chip(name, family, shared | own)
    return chips


def _listed_chip(name: str, family: str, listed: dict[str, Any]) -> Chip:
    chip = Chip(
        name,
        family,
        ub_bytes=listed["ub_kib"] * 2**10,
        l2_bytes=listed["l2_mib"] * 2**20 if "l2_mib" in listed else None,
        architecture=listed.get("architecture"),
        cube_cores=listed.get("cube_cores"),
        vector_cores=listed.get("vector_cores"),
        core_mhz=listed.get("core_mhz"),
        memory_gbps=listed.get("memory_gbps"),
    )
    return _with_peak(chip)
