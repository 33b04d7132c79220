"""The chip that a rank ran on, and which of its figures are only assumed."""

from dataclasses import replace
from typing import Any

from ascend_viewer.analysis.kernels.catalog import (
    Chip,
    chip_named,
    chip_names,
    listed_chip,
    listed_chips,
    with_peak,
)
from ascend_viewer.analysis.kernels.chip_signs import (
    FEW_CORES,
    block_fits,
    fitting_counters,
    possible_families,
    sample_of,
)
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

__all__ = [
    "DEFAULT_FAMILY",
    "FIGURES",
    "Chip",
    "chip_named",
    "chip_names",
    "chip_of",
    "likeliest_chip",
]

DEFAULT_FAMILY = "910B"
FIGURES = ("cube_cores", "vector_cores", "core_mhz", "peak_tflops", "memory_gbps", "ub_bytes")
"""The keys of `Scope.chip_overrides` and the members of `Chip.assumed`."""

_CORE_FIGURES = ("cube_cores", "vector_cores", "core_mhz")
_SAME_PLATFORM = {"910B": ("910B", "910_93"), "950": ("950", "350")}
"""The families behind the one name that their captures state."""
_CLOCK_SPREAD = 0.1
"""How far a board's clock may lie from its chip's rated one."""
_FEWEST_FITS = 3
"""Block counts overrule the usual family only if so many times as many kernels fit another."""


def chip_of(scope: Scope) -> Chip:
    """Returns the chip that the user chose, else the stated one, else the one implied."""
    chip = _identify(scope.rank, scope.chip)
    typed = {name: value for name in FIGURES if (value := scope.chip_overrides.get(name))}
    if not typed:
        return chip
    chip = replace(chip, **typed, assumed=chip.assumed.difference(typed))
    recount_peak = "peak_tflops" not in typed and typed.keys() & {"cube_cores", "core_mhz"}
    return with_peak(chip) if recount_peak else chip


def likeliest_chip(scope: Scope) -> Chip:
    """Returns `chip_of`, narrowed from a family to the variant that block counts suggest.

    If several fit, it is the slowest, against which no kernel looks worse than it is.
    """
    chip = chip_of(scope)
    if chip.cube_cores:
        return chip
    sample = sample_of(scope.rank.operators)
    sample = sample.take(sample["core"].known)
    variants = [one for one in _members(chip.family) if (one.cube_cores or 0) > FEW_CORES]
    variants = [one for one in variants if one.core_mhz == chip.core_mhz] or variants
    fits = dict(zip(variants, block_fits(variants, sample), strict=True))
    is_wide = (sample["core"].isin("AI_VECTOR_CORE") & (sample["blocks"] > FEW_CORES)).any()
    if not variants or not (any(fits.values()) or is_wide):
        return chip
    best = max(variants, key=lambda one: (fits[one], -(one.peak_tflops or 0)))
    figures = {name: getattr(chip, name) or getattr(best, name) for name in FIGURES}
    return replace(best, **figures, is_assumed=True, assumed=chip.assumed)


@per_rank
def _identify(rank: Rank, chosen: str | None) -> Chip:
    if chosen and (chip := chip_named(chosen)).name != chip.family:
        return replace(chip, assumed=frozenset({"memory_gbps"}))
    facts = rank.facts
    stated = {figure: value for figure in _CORE_FIGURES if (value := getattr(facts, figure))}
    name = chosen or facts.chip
    if not name:
        chip = _best_fit(possible_families(sample_of(rank.operators)), stated, rank)
    else:
        chip = listed_chip(name) or Chip(name, name)
        captured = listed_chip(facts.chip or name)
        if captured and captured.architecture != chip.architecture:
            stated = {}
        if chip.name == chip.family and listed_chip(name):
            families = (chip.name,) if chosen else _SAME_PLATFORM.get(chip.name, (chip.name,))
            chip = _best_fit(families, stated, rank)
    certain = {*stated, *(("ub_bytes",) if name else ())}
    chip = replace(chip, **stated, is_assumed=not name, assumed=frozenset(FIGURES) - certain)
    return with_peak(chip)


def _members(*families: str) -> list[Chip]:
    """Returns the chips of these families whose cores and clock are known."""
    chips = [chip for chip in listed_chips() if chip.cube_cores and chip.core_mhz]
    return [chip for family in families for chip in chips if chip.family == family]


def _best_fit(families: tuple[str, ...], stated: dict[str, Any], rank: Rank) -> Chip:
    """The chip with the stated cores and clock, or else with those that the operators imply."""
    usual, cores = chip_named(families[0]), stated.keys() - {"core_mhz"}
    chips = [
        chip
        for chip in _members(*families)
        if all(getattr(chip, name) in (stated[name], None) for name in cores)
    ]
    if "core_mhz" in stated:
        chips = _rated_near(chips, stated["core_mhz"])
    if not chips:
        return usual
    if stated and len({(chip.cube_cores, chip.core_mhz) for chip in chips}) == 1:
        return _in_common(chips)
    sample = sample_of(rank.operators)
    if not (counted := fitting_counters(chips, sample)):
        return _by_blocks(usual, chips, sample)
    best = _most_filled(counted, sample)[0]
    alike = [chip for chip in chips if chip.cube_cores == best.cube_cores]
    rated = _rated_near(alike, best.core_mhz or 0)
    chip = _in_common(rated) if rated else chip_named(best.family)
    return replace(chip, **{figure: getattr(best, figure) for figure in _CORE_FIGURES})


def _rated_near(chips: list[Chip], mhz: float) -> list[Chip]:
    """Returns the chips rated at this clock, or else near it if those agree in bandwidth."""
    if exact := [chip for chip in chips if chip.core_mhz == mhz]:
        return exact
    near = [chip for chip in chips if abs((chip.core_mhz or 0) - mhz) < _CLOCK_SPREAD * mhz]
    return near if len({chip.memory_gbps for chip in near}) == 1 else []


def _most_filled(chips: list[Chip], sample: Frame) -> list[Chip]:
    fits = block_fits(chips, sample)
    return [chip for chip, count in zip(chips, fits, strict=True) if count == max(fits)]


def _by_blocks(usual: Chip, chips: list[Chip], sample: Frame) -> Chip:
    """Chooses a chip by block counts. They give its clock only if all chips that fit share it."""
    chips = [chip for chip in chips if (chip.cube_cores or 0) > FEW_CORES or not chip.is_split]
    fits = dict(zip(chips, block_fits(chips, sample), strict=True))
    if not any(fits.values()):
        return usual
    best = _most_filled(chips, sample)
    if best[0].architecture != usual.architecture:
        own = [one for one in chips if one.family == usual.family]
        is_wider = all((one.vector_cores or 0) < (best[0].vector_cores or 0) for one in own)
        is_clear = fits[best[0]] >= _FEWEST_FITS * max([1, *(fits[one] for one in own)])
        if not (is_wider and is_clear and (sample["blocks"] == best[0].vector_cores).any()):
            return usual
    best = [chip for chip in best if chip.architecture == best[0].architecture]
    is_settled = len({(chip.cube_cores, chip.core_mhz) for chip in best}) == 1
    return _in_common(best) if is_settled else chip_named(best[0].family)


def _in_common(chips: list[Chip]) -> Chip:
    """Returns one chip for several that a profile cannot tell apart, with only what they share."""
    first = chips[0]
    own = [chip for chip in chips if chip.family == first.family]
    if all(chip.name.startswith(first.name) for chip in own):
        return first
    family = chip_named(first.family)
    unsettled = {
        figure: getattr(family, figure)
        for figure in ("memory_gbps", "l2_bytes")
        if len({getattr(chip, figure) for chip in own}) > 1
    }
    return replace(first, name=first.family, **unsettled)
