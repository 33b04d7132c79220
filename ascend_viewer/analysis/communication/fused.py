"""Kernels that communicate while they compute: MoE dispatch and combine, and MC2.

They cannot finish before their peers have arrived, so their durations hold waits. The profiler
counts all of that as computing.
"""

import re

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import group_rows, sorted_within_groups
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank

FUSED_GROUPS = ("ep", "tp")
"""No record names such a kernel's group, so the group's role stands in for its name."""

NAME_COUNTERS = r"(_+\d+)+$"
"""The numbers that end the name of a collective or of such a kernel, and differ between ranks."""

_START = "(?i)(^|[_/])"
_ROUTES_TOKENS = _START + (
    "(MoeDistribute(Dispatch|Combine)|(Cam)?Moe(Dispatch|Combine)Normal|NotifyDispatch"
    "|DistributeBarrier)"
)
_OF_EXPERTS = _START + (
    "(Dispatch(FFN|Gmm)Combine|FusedDeepMoe|AlltoAllv(Quant)?GroupedMatMul"
    "|(Quant)?GroupedMatMulAlltoAllv|AlltoAllAllGatherBatchMatMul|BatchMatMulReduceScatterAlltoAll)"
)
_OF_TENSORS = _START + (
    "(Inplace|Weight)?(Quant|Grouped)?(Matmul(AllReduce|ReduceScatter|AlltoAll)"
    "|(AllGather|AlltoAll)Matmul)"
)
_FAR_LONGER = 2


@per_rank
def fused_kernels(rank: Rank) -> Frame:
    """The rank's timed executions of such kernels, in time order.

    row, name, start_ns, duration_ns   of the operator
    kind, group                        its type, and one of `FUSED_GROUPS`
    usual_ns   what it takes without a wait: the lower quartile of those with its type and shapes
               or, unless it took over twice that, its own duration. Unknown if none is similar
    """
    operators, types = rank.operators, types_or_names(rank)
    of_experts = types.matches(f"{_ROUTES_TOKENS}|{_OF_EXPERTS}")
    rows = np.flatnonzero(is_fused(rank))
    executions = operators.select("name", "start_ns", "duration_ns", "input_shapes").take(rows)
    executions = executions.assign(
        row=rows, kind=types[rows], group=Text.coded(1 - of_experts[rows], FUSED_GROUPS)
    )
    executions = executions.take(known(end_ns(executions)))
    executions = executions.assign(kind=executions["kind"].compact().without(NAME_COUNTERS))
    return executions.without("input_shapes").assign(usual_ns=_usual_ns(executions))


@per_rank
def is_fused(rank: Rank) -> np.ndarray:
    """Returns a mask of the operators that are such kernels."""
    names_one = types_or_names(rank).matches(f"{_ROUTES_TOKENS}|{_OF_EXPERTS}|{_OF_TENSORS}")
    return names_one & ~rank.operators["is_communication"]


def names_fused_kernel(name: str) -> bool:
    return any(re.search(pattern, name) for pattern in (_ROUTES_TOKENS, _OF_EXPERTS, _OF_TENSORS))


def _usual_ns(executions: Frame) -> np.ndarray:
    duration_ns = executions["duration_ns"]
    alike = group_rows(executions["kind"], executions["input_shapes"])
    counts = alike.counts
    quartiles = np.cumsum(counts) - counts + (counts - 1) // 4
    low_ns = sorted_within_groups(alike.ids, duration_ns)[quartiles][alike.ids]
    # Without shapes, a longer matrix product may just be a larger one.
    is_comparable = executions["input_shapes"].known | executions["kind"].matches(_ROUTES_TOKENS)
    usual_ns = np.where(duration_ns > _FAR_LONGER * low_ns, low_ns, duration_ns)
    return where_known(usual_ns, is_comparable & (counts[alike.ids] > 1))
