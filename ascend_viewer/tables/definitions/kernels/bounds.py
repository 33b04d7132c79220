"""Every distinct kernel and what limits it, from counters alone."""

from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.kernels.bounds import BOUND_NAMES, PIPES
from ascend_viewer.analysis.kernels.chips import Chip, likeliest_chip
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.judging import REMARK_NAMES, judged_kernels
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import Frame, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions import operator_columns
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_OPERATORS

_COUNT, _TOTAL_TIME, _AVG_TIME = operator_columns.STATISTICS[:3]
_PIPE_HELP = N_("The share of the cores' time in which this pipe was busy.")
_COLUMNS = (
    operator_columns.OP_TYPE,
    operator_columns.SHAPE,
    _COUNT,
    _TOTAL_TIME,
    Column(
        "bound",
        N_("Bound"),
        help=N_(
            "The pipe that limits the kernel: one that is busy for 80% of the cores' time, or 70% "
            "without the cube unit. “latency” means that none is."
        ),
        is_coded=True,
    ),
    Column(
        "busy",
        N_("Busy"),
        Kind.PERCENT,
        help=N_("The busy share of the limiting pipe or, if none limits, of the busiest."),
    ),
    operator_columns.KERNEL[0],
    Column("cores", N_("Cores"), Kind.COUNT, help=N_("How many cores of its kind the chip has.")),
    Column(
        "remark",
        N_("Remark"),
        help=N_("What matters more than the bound, or why there is none."),
        is_coded=True,
    ),
    replace(_AVG_TIME, hidden=True),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("The share of the total time of all computing operators."),
        hidden=True,
        adds_up=True,
    ),
    replace(operator_columns.CORE, hidden=True),
    Column("inputType", N_("Input Data Types"), hidden=True),
    Column("outputShape", N_("Output Shapes"), hidden=True, is_shape=True),
    Column(
        "own",
        N_("Your Own"),
        Kind.FLAG,
        help=N_("Whether its name suggests that you can edit its source."),
        hidden=True,
    ),
    *(Column(pipe, pipe, Kind.PERCENT, help=_PIPE_HELP, hidden=True) for pipe in PIPES),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelBounds(Table):
    chip: Chip
    judged: Frame
    """For each row of `data`, its row of `judged_kernels`."""
    members: np.ndarray
    """The operator rows behind the table."""
    member_rows: np.ndarray
    """Each member's row of `data`."""

    def operators_of(self, row: int) -> np.ndarray:
        return self.members[self.member_rows == row]

    def row_of(self, operator_rows: np.ndarray) -> int | None:
        """The kernel that these operators are executions of, if there is just one."""
        rows = np.unique(self.member_rows[np.isin(self.members, operator_rows)])
        return int(rows[0]) if len(rows) == 1 else None


def kernel_bounds_table(scope: Scope) -> KernelBounds:
    rank, chip = scope.rank, likeliest_chip(scope)
    operators = rank.operators
    is_timed_kernel = ~operators["is_communication"] & (operators["duration_ns"] > 0)
    members = np.flatnonzero(operators_in(scope) & is_timed_kernel)
    judged = judged_kernels(rank, members, chip)
    has_run = judged["count"] > 0
    judged = judged.take(has_run)
    data = _data(judged)
    return KernelBounds(
        hiding_unknown(_with_what_tells_rows_apart(data), data),
        data,
        scope=scope,
        sort="totalTime",
        descending=True,
        why_empty=_("No kernel with a duration ran in this scope.")
        if operators
        else _(NO_OPERATORS),
        chip=chip,
        judged=judged,
        members=members,
        member_rows=(np.cumsum(has_run) - 1)[kernels_of(rank).ids[members]],
    )


def _data(judged: Frame) -> Frame:
    has_cores = ~np.isnan(judged["cores"])
    return Frame(
        {pipe: 100 * judged[pipe] for pipe in PIPES},
        opType=judged["type"],
        colourKey=judged["type"],
        inputShape=judged["input_shapes"],
        count=judged["count"],
        totalTime=judged["total_ns"],
        bound=Text.coded(judged["bound"], BOUND_NAMES),
        busy=100 * judged["busy"],
        blockNum=judged["blocks"],
        cores=where_known(np.nan_to_num(judged["cores"]).astype(np.int64), has_cores),
        remark=Text.coded(judged["remark"], REMARK_NAMES),
        avgTime=judged["mean_ns"],
        share=percent_of(judged["total_ns"], int(judged["total_ns"].sum())),
        accCore=judged["core"],
        inputType=judged["input_types"],
        outputShape=judged["output_shapes"],
        own=judged["is_own"],
    )


def _with_what_tells_rows_apart(data: Frame) -> list[Column]:
    """Show the output shapes if they are all that a kernel has to differ in."""
    has_only_outputs = data["outputShape"].matches(r"\d") & ~data["inputShape"].matches(r"\d")
    types = data["opType"].codes[has_only_outputs]
    is_needed = len(np.unique(types)) < len(types)
    return [replace(c, hidden=not is_needed) if c.key == "outputShape" else c for c in _COLUMNS]


TABLES = (TableSpec("kernel-bounds", N_("Kernel bounds"), kernel_bounds_table),)
