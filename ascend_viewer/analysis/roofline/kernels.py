"""A rank's distinct kernels: operators that agree in type, core and tensors."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.operators import communicates, types_or_names
from ascend_viewer.analysis.roofline.work import Family, peak_factor, work_of
from ascend_viewer.model.frame import Frame
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.model.sorting import group_rows
from ascend_viewer.model.tensors import parse_tensors

AI_CPU_CORES = ("AI_CPU", "AICPU")

_FIGURES = ("flop", "bytes", "most_flop", "most_bytes", "peak_factor", "odd_size", "output_bytes")


@dataclass(frozen=True, eq=False)
class Kernels:
    ids: np.ndarray
    """Each operator's row of `distinct`."""
    distinct: Frame
    """`type`, `core`, the tensor columns, `family`, and the figures of `Work`, NaN if unknown."""

    def __len__(self) -> int:
        return len(self.distinct)


def kernels_of(rank: Rank) -> Kernels:
    return rank.derive("kernels", lambda: _find_kernels(rank))


def _find_kernels(rank: Rank) -> Kernels:
    keys = rank.operators.select("core", *TENSOR_COLUMNS)
    keys = keys.assign(type=types_or_names(rank), communicates=communicates(rank).view(np.uint8))
    groups = group_rows(*keys.columns.values())
    distinct = keys.take(groups.first_rows)
    work = _work_columns(distinct)
    return Kernels(groups.ids.astype(np.int32), distinct.assign(**work.columns))


def _work_columns(distinct: Frame) -> Frame:
    family = np.zeros(len(distinct), np.int8)
    figures = np.full((len(_FIGURES), len(distinct)), np.nan)
    on_ai_core = ~distinct["core"].isin(*AI_CPU_CORES) & (distinct["communicates"] == 0)
    rows = np.flatnonzero(on_ai_core & distinct["type"].known & distinct["output_shapes"].known)
    cells = (distinct[name][rows].tolist() for name in ("type", "core", *TENSOR_COLUMNS))
    for row, kind, core, *sides in zip(rows, *cells, strict=True):
        inputs, outputs = parse_tensors(*sides[:3]), parse_tensors(*sides[3:])
        work = work_of(kind, inputs, outputs)
        # A cube kernel of unknown arithmetic would look slow if judged by its bytes alone.
        if work is None or (work.family is Family.MEMORY and core == "MIX_AIC"):
            continue
        family[row] = work.family
        figures[:, row] = (
            work.flop or np.nan,
            work.bytes,
            work.most_flop or work.flop or np.nan,
            work.most_bytes or work.bytes,
            peak_factor(inputs),
            work.odd_size or np.nan,
            sum(tensor.bytes or 0 for tensor in outputs),
        )
    return Frame(dict(zip(_FIGURES, figures, strict=True)), family=family)
