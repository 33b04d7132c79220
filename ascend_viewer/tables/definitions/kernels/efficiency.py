"""Kernels against the chip's ceilings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ascend_viewer.analysis.kernels.bottlenecks import BOTTLENECK_NAMES, pipe_bottlenecks
from ascend_viewer.analysis.kernels.ceilings import (
    CEILING_NOTES,
    ceiling_notes,
    floors,
    floors_of_executions,
    rates,
)
from ascend_viewer.analysis.kernels.chips import Chip, chip_of
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.work import BASIS_NAMES, Family
from ascend_viewer.analysis.operators.statistics import percent_of, ratio_of, total_of
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.typed_work import TypedWorks
from ascend_viewer.tables.definitions import operator_columns
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

FAMILY_NAMES = {
    Family.UNKNOWN: None,
    Family.MATMUL: N_("MatMul"),
    Family.ATTENTION: N_("attention"),
    Family.CONVOLUTION: N_("convolution"),
    Family.MEMORY: N_("memory-bound"),
}

_FLOPS = Column(
    "flops",
    N_("FLOPs"),
    Kind.COUNT,
    help=N_(
        "The floating-point operations of one execution, estimated from the tensors' shapes and "
        "held to what the cube unit's busy time allows."
    ),
)
_BYTES = Column(
    "bytes",
    N_("Bytes Moved"),
    Kind.BYTES,
    help=N_("The least that one execution must read and write."),
)
_TFLOPS = Column(
    "tflops", N_("TFLOPS"), Kind.NUMBER, decimals=2, help=N_("The FLOPs divided by the duration.")
)
_GBPS = Column(
    "gbps", N_("GB/s"), Kind.NUMBER, decimals=1, help=N_("The bytes moved divided by the duration.")
)
_CEILING_SHARE = Column(
    "ceilingShare",
    N_("% of Roofline"),
    Kind.PERCENT,
    decimals=2,
    help=N_(
        "The shortest time that the chip's peak FLOPS and memory bandwidth allow, divided by the "
        "measured time. It can exceed 100% when the data fits in the L2 cache."
    ),
)
_EXECUTION_COLUMNS = [
    replace(column, hidden=True) for column in (_FLOPS, _BYTES, _TFLOPS, _GBPS, _CEILING_SHARE)
]
_ROOFLINE_COLUMNS = (
    operator_columns.OP_TYPE,
    operator_columns.SHAPE,
    *operator_columns.STATISTICS[:2],
    _CEILING_SHARE,
    _TFLOPS,
    _GBPS,
    Column(
        "limit",
        N_("Bottleneck"),
        help=N_(
            "What limits the kernel, judged by its pipe ratios. “Pipes take turns” means that "
            "loading, arithmetic and storing do not overlap; “latency-bound” means that no pipe "
            "is fully used."
        ),
        is_coded=True,
    ),
    Column(
        "avgTime", N_("Avg Time"), Kind.MICROSECONDS, help=N_("The mean duration of one execution.")
    ),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("The share of the total time of all computing operators."),
        adds_up=True,
    ),
    replace(_FLOPS, hidden=True),
    replace(_BYTES, hidden=True),
    Column(
        "intensity",
        N_("Intensity"),
        Kind.NUMBER,
        decimals=1,
        unit="FLOP/B",
        help=N_("The FLOPs divided by the bytes moved."),
        hidden=True,
    ),
    Column(
        "mfu",
        N_("% of Peak FLOPS"),
        Kind.PERCENT,
        decimals=2,
        help=N_("The TFLOPS divided by the chip's peak for this data type."),
        hidden=True,
    ),
    Column(
        "ceilingShareAtMost",
        N_("% of Roofline, at Most"),
        Kind.PERCENT,
        decimals=2,
        help=N_(
            "An upper bound, given where the shapes do not reveal the attention mask, the "
            "sequences' lengths, or how much of the experts or of a cache was read."
        ),
        hidden=True,
    ),
    Column("family", N_("Kind"), hidden=True, is_coded=True),
    replace(operator_columns.CORE, hidden=True),
    Column("inputType", N_("Input Data Types"), hidden=True),
    Column("outputShape", N_("Output Shapes"), hidden=True, is_shape=True),
    Column("chip", N_("Chip"), hidden=True),
    Column(
        "estimate",
        N_("Estimate"),
        help=N_("What the FLOPs and bytes rest on, or why there are none."),
        is_coded=True,
    ),
    Column(
        "ceilingNote",
        N_("Roofline Note"),
        help=N_("Why a kernel with an estimate has no share of the roofline, or one above 100%."),
        is_coded=True,
    ),
    Column(
        "cubeType",
        N_("Cube Data Type"),
        help=N_("The data type that the cube unit multiplies in, which decides its peak."),
        hidden=True,
    ),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Roofline(Table):
    chip: Chip
    members: np.ndarray
    """The operator rows behind the table."""
    member_rows: np.ndarray
    """Each member's row of `data`."""

    def operators_of(self, row: int) -> np.ndarray:
        return self.members[self.member_rows == row]


def efficiency_columns(scope: Scope) -> tuple[Sequence[Column], Frame]:
    """The rate columns, with a value for every operator; none if the capture has no shapes."""
    rank = scope.rank
    if not (rank.operators["output_shapes"].known.any() or scope.typed_work):
        return (), Frame()
    return _EXECUTION_COLUMNS, _of_each_execution(rank, chip_of(scope), scope.typed_work)


def roofline_table(scope: Scope, rows: np.ndarray | None = None) -> Roofline:
    """One row per distinct kernel, in scope or among `rows` of the operators."""
    rank, chip = scope.rank, chip_of(scope)
    duration_ns, ids = rank.operators["duration_ns"], kernels_of(rank).ids
    if rows is None:
        rows = np.flatnonzero(operators_in(scope) & ~rank.operators["is_communication"])
    rows = rows[duration_ns[rows] > 0]
    whole_ns, work = total_of(duration_ns[rows]), floors(rank, chip, rows, scope.typed_work)
    count = np.bincount(ids[rows], minlength=len(work))
    total_ns = np.bincount(ids[rows], duration_ns[rows], len(work))
    work = work.assign(count=count, total_ns=total_ns, limit=pipe_bottlenecks(rank, rows)["limit"])
    data = _roofline_data(work.take(count > 0), chip, whole_ns)
    return Roofline(
        _ROOFLINE_COLUMNS,
        data.assign(chip=Text.repeat(_chip_template(chip).format(chip=chip.name), len(data))),
        scope=scope,
        sort="totalTime",
        descending=True,
        why_empty=_("No computing operator in scope has a duration."),
        members=rows,
        chip=chip,
        member_rows=(np.cumsum(count > 0) - 1)[ids[rows]],
    )


def chip_label(chip: Chip) -> str:
    """Its name, and whether the ceilings rest on an assumption."""
    return _(_chip_template(chip)).format(chip=chip.name)


def _chip_template(chip: Chip) -> str:
    if chip.is_assumed:
        return N_("{chip} (assumed)")
    if chip.memory_gbps and "memory_gbps" in chip.assumed:
        return N_("{chip} (bandwidth assumed)")
    return "{chip}"


@partial(per_rank, keep=1)
def _of_each_execution(rank: Rank, chip: Chip, typed: TypedWorks) -> Frame:
    work, ids = floors_of_executions(rank, chip, typed)
    duration_ns = rank.operators["duration_ns"]
    per_ns = ratio_of(1, duration_ns)
    # Every rate is work over time. Single precision halves what millions of rows take.
    in_one_ns = rates(work, np.ones(len(work)))
    names = {"tflops": "tflops", "gbps": "gbps", "ceilingShare": "ceiling_share"}
    return Frame(
        {key: (in_one_ns[name][ids] * per_ns).astype(np.float32) for key, name in names.items()},
        flops=work["flop"][ids],
        bytes=work["bytes"][ids],
    )


def _roofline_data(work: Frame, chip: Chip, whole_ns: int) -> Frame:
    mean_ns = work["total_ns"] / work["count"]
    achieved = rates(work, mean_ns)
    has_range = ~(achieved["most_ceiling_share"] <= achieved["ceiling_share"])
    return Frame(
        opType=work["type"],
        colourKey=work["type"],
        accCore=work["core"],
        inputShape=work["input_shapes"],
        inputType=work["input_types"],
        outputShape=work["output_shapes"],
        family=Text.coded(work["family"], list(FAMILY_NAMES.values())),
        limit=Text.coded(work["limit"], BOTTLENECK_NAMES),
        count=work["count"],
        totalTime=work["total_ns"],
        avgTime=mean_ns,
        share=percent_of(work["total_ns"], whole_ns),
        flops=work["flop"],
        bytes=work["bytes"],
        intensity=work["flop"] / work["bytes"],
        tflops=achieved["tflops"],
        gbps=achieved["gbps"],
        mfu=achieved["peak_share"],
        ceilingShare=achieved["ceiling_share"],
        ceilingShareAtMost=np.where(has_range, achieved["most_ceiling_share"], np.nan),
        estimate=Text.coded(work["basis"], list(BASIS_NAMES.values())),
        ceilingNote=Text.coded(ceiling_notes(work, chip, mean_ns), CEILING_NOTES),
        cubeType=work["cube_type"],
        peakFactor=work["peak_factor"],
    )


TABLES = (TableSpec("roofline", N_("Roofline"), roofline_table),)
