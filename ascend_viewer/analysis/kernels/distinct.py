"""A rank's distinct kernels: operators that agree in type, core and tensors."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.fused import is_fused
from ascend_viewer.analysis.kernels.authorship import is_own_kernel
from ascend_viewer.analysis.kernels.estimates import AI_CPU_CORES, estimates_of
from ascend_viewer.analysis.operators.columns import cores_of, types_or_names
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import TENSOR_COLUMNS

__all__ = ["AI_CPU_CORES", "VECTOR_CORES", "Kernels", "kernels_of"]

VECTOR_CORES = ("AI_VECTOR_CORE", "MIX_AIV")


@dataclass(frozen=True, eq=False)
class Kernels:
    ids: np.ndarray
    """Each operator's row of `distinct`."""
    distinct: Frame
    """`type`, `core`, `is_own`, the tensor columns, and those of `estimates_of`."""

    def __len__(self) -> int:
        return len(self.distinct)


@per_rank
def kernels_of(rank: Rank) -> Kernels:
    keys = rank.operators.select("hf32", *TENSOR_COLUMNS).assign(core=cores_of(rank))
    communicates = rank.operators["is_communication"] | is_fused(rank)
    keys = keys.assign(type=types_or_names(rank), communicates=communicates.view(np.uint8))
    is_own = is_own_kernel(rank)
    # A library picks the block count from the shapes. An author tries several.
    blocks = np.where(is_own | ~keys["input_shapes"].known, rank.operators["blocks"], 0)
    groups = group_rows(*keys.columns.values(), np.maximum(blocks, 0))
    distinct = keys.take(groups.first_rows).assign(is_own=is_own[groups.first_rows])
    ids = groups.ids.astype(np.int32)
    return Kernels(ids, distinct.assign(**estimates_of(rank, distinct, ids).columns))
