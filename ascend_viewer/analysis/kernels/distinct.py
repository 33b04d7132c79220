"""A rank's distinct kernels: operators that agree in type, core and tensors."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.kernels.authorship import is_own_kernel
from ascend_viewer.analysis.kernels.sizes import sizes_of
from ascend_viewer.analysis.kernels.work import Family, family_of, matrix_work, peak_factor
from ascend_viewer.analysis.operators.columns import cores_of, types_or_names
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.model.tensors import parse_tensors

AI_CPU_CORES = ("AI_CPU", "AICPU")
VECTOR_CORES = ("AI_VECTOR_CORE", "MIX_AIV")

_FIGURES = ("flop", "bytes", "most_flop", "most_bytes", "peak_factor", "odd_size")


@dataclass(frozen=True, eq=False)
class Kernels:
    ids: np.ndarray
    """Each operator's row of `distinct`."""
    distinct: Frame
    """`type`, `core`, `is_own`, the tensor columns, `family`, and `Work`, NaN if unknown."""

    def __len__(self) -> int:
        return len(self.distinct)


@per_rank
def kernels_of(rank: Rank) -> Kernels:
    keys = rank.operators.select(*TENSOR_COLUMNS).assign(core=cores_of(rank))
    keys = keys.assign(
        type=types_or_names(rank), communicates=rank.operators["is_communication"].view(np.uint8)
    )
    is_own = is_own_kernel(rank)
    # A library picks the block count from the shapes. An author tries several.
    blocks = np.where(is_own | ~keys["input_shapes"].known, rank.operators["blocks"], 0)
    groups = group_rows(*keys.columns.values(), np.maximum(blocks, 0))
    distinct = keys.take(groups.first_rows).assign(is_own=is_own[groups.first_rows])
    work = _work_columns(distinct)
    return Kernels(groups.ids.astype(np.int32), distinct.assign(**work.columns))


def _work_columns(distinct: Frame) -> Frame:
    sizes, types = sizes_of(distinct), distinct["type"]
    family = types.spread(np.array([*map(family_of, types.labels)], np.int8), Family.UNKNOWN)
    is_untold = np.isnan(sizes["all_bytes"]) | (distinct["communicates"] > 0)
    # A cube kernel of unknown arithmetic would look slow if judged by its bytes alone.
    is_untold |= (family == Family.MEMORY) & distinct["core"].isin("MIX_AIC")
    family[is_untold | distinct["core"].isin(*AI_CPU_CORES)] = Family.UNKNOWN
    on_cube = ~np.isin(family, (Family.UNKNOWN, Family.MEMORY))
    figures = np.full((len(distinct), len(_FIGURES)), np.nan)
    figures[on_cube] = _matrix_figures(distinct.assign(**sizes.columns).take(on_cube))
    work = Frame(dict(zip(_FIGURES, figures.T.copy(), strict=True)))
    for name in ("bytes", "most_bytes"):
        np.copyto(work[name], sizes["moved_bytes"], where=family == Family.MEMORY)
    family[np.isnan(work["bytes"])] = Family.UNKNOWN
    return work.assign(family=family, output_bytes=sizes["output_bytes"])


def _matrix_figures(kernels: Frame) -> np.ndarray:
    """A row of `_FIGURES` for each."""
    figures = np.full((len(kernels), len(_FIGURES)), np.nan)
    cells = (kernels[name].tolist() for name in ("type", "all_bytes", *TENSOR_COLUMNS))
    for row, (kind, all_bytes, *sides) in enumerate(zip(*cells, strict=True)):
        inputs, outputs = parse_tensors(*sides[:3]), parse_tensors(*sides[3:])
        if work := matrix_work(kind, inputs, outputs, all_bytes):
            most = work.most_flop or work.flop, work.most_bytes or work.bytes
            odd_size = work.odd_size or np.nan
            figures[row] = work.flop, work.bytes, *most, peak_factor(inputs), odd_size
    return figures
