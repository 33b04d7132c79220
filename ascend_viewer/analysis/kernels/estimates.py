"""The work of each distinct kernel as far as its shapes tell it, whatever the chip."""

import numpy as np

from ascend_viewer.analysis.kernels.chip_signs import (
    element_wise_cores,
    has_unified_cores,
    sample_of,
)
from ascend_viewer.analysis.kernels.cube_cycles import cube_cycles
from ascend_viewer.analysis.kernels.sizes import sizes_of
from ascend_viewer.analysis.kernels.work import (
    TOUCHES_A_PART,
    Basis,
    Family,
    cube_type,
    family_of,
    matrix_work,
)
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.model.tensors import parse_tensors

AI_CPU_CORES = ("AI_CPU", "AICPU")

_FIGURES = (
    "flop",
    "bytes",
    "most_flop",
    "most_bytes",
    "odd_size",
    "odd_multiple",
    "row_bytes",
    "pool_bits",
)


def estimates_of(rank: Rank, distinct: Frame, ids: np.ndarray) -> Frame:
    """`family`, `basis`, `cube_type`, `output_bytes` and the figures of `Work`, NaN if unknown.

    `odd_size` and `odd_multiple` are `Work.unaligned`. The family is unknown for every kernel that
    has no estimate, and `basis` then says why.
    """
    sizes, types = sizes_of(distinct), distinct["type"]
    family = types.spread(np.array([*map(family_of, types.labels)], np.int8), Family.UNKNOWN)
    only_moves, has_cache = (
        family == Family.MEMORY,
        sizes["most_moved_bytes"] > sizes["moved_bytes"],
    )
    has_shapes = distinct["input_shapes"].matches(r"\d") | distinct["output_shapes"].matches(r"\d")
    is_level_0 = not rank.facts.level and not _has_descriptions(rank.operators)
    reasons = {
        Basis.AI_CPU: distinct["core"].isin(*AI_CPU_CORES),
        Basis.COMMUNICATES: distinct["communicates"] > 0,
        Basis.SCALARS: ~has_shapes & distinct["input_shapes"].known & distinct["input_types"].known,
        Basis.LEVEL_0 if is_level_0 else Basis.NO_SHAPES: ~has_shapes,
        Basis.PARTIAL: types.matches(f"(?i){TOUCHES_A_PART}")
        | (only_moves & types.contains("cache") & ~has_cache),
        Basis.NO_OUTPUT: ~distinct["output_shapes"].known & ~distinct["output_types"].known,
        Basis.UNREADABLE: np.isnan(sizes["all_bytes"]) | ~types.known,
        # A cube kernel of unknown arithmetic would look slow if judged by its bytes alone.
        Basis.NO_FORMULA: only_moves & _uses_cube(rank, distinct, ids),
        Basis.CACHE: only_moves & has_cache,
    }
    basis = np.select(list(reasons.values()), list(reasons), Basis.SHAPES).astype(np.int8)
    only_moves &= np.isin(basis, (Basis.SHAPES, Basis.CACHE))
    figures = np.full((len(_FIGURES), len(distinct)), np.nan)
    cube_types: list[str | None] = [None] * len(distinct)
    rows = np.flatnonzero((basis == Basis.SHAPES) & ~only_moves)
    kernels = distinct.assign(all_bytes=sizes["all_bytes"]).take(rows)
    cells = (kernels[name].tolist() for name in ("type", "all_bytes", *TENSOR_COLUMNS))
    for row, kind, all_bytes, *sides in zip(rows.tolist(), *cells, strict=True):
        inputs, outputs = parse_tensors(*sides[:3]), parse_tensors(*sides[3:])
        work = matrix_work(kind, inputs, outputs, all_bytes)
        if isinstance(work, Basis):
            basis[row] = work
            continue
        most = work.most_flop or work.flop, work.most_bytes or work.bytes
        rest = *(work.unaligned or (np.nan, np.nan)), work.row_bytes, work.pool_bits
        figures[:, row] = work.flop, work.bytes, *most, *rest
        basis[row], cube_types[row] = work.basis, cube_type(kind, inputs)
    works = Frame(dict(zip(_FIGURES, figures, strict=True)))
    np.copyto(works["bytes"], sizes["moved_bytes"], where=only_moves)
    np.copyto(works["most_bytes"], sizes["most_moved_bytes"], where=only_moves)
    family[np.isnan(works["bytes"])] = Family.UNKNOWN
    return works.assign(
        family=family,
        basis=basis,
        cube_type=_with_hf32(Text.of(cube_types), distinct["hf32"], family),
        output_bytes=sizes["output_bytes"],
    )


def _has_descriptions(operators: Frame) -> bool:
    """Whether any kernel has a type or shapes. Collectives have a type at every level."""
    described = operators["type"].known | operators["input_shapes"].matches(r"\d")
    return bool((described & ~operators["is_communication"]).any())


def _uses_cube(rank: Rank, distinct: Frame, ids: np.ndarray) -> np.ndarray:
    """Whether each kernel uses the cube unit: by its core or, on unified cores, its counters."""
    sample = sample_of(rank.operators)
    if not (has_unified_cores(sample) or element_wise_cores(sample).isin("AI_CORE").any()):
        return distinct["core"].isin("AI_CORE", "MIX_AIC")
    is_busy = cube_cycles(rank.operators, slice(None)) > 0
    return distinct["core"].isin("MIX_AIC") | (np.bincount(ids, is_busy, len(distinct)) > 0)


def _with_hf32(types: Text, hf32: Text, family: np.ndarray) -> Text:
    """Where the profile does not say, HF32 is on for convolutions only, as it is by default."""
    is_on = hf32.isin("YES") | (~hf32.known & (family == Family.CONVOLUTION))
    return types.replaced(is_on & types.isin("FLOAT"), "HF32")
