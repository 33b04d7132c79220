"""Gaps that a running job does not pay for: a set-up, or rows that were left out of the list."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.workload import in_graph
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals

LONG_GAP_NS = 1_000_000
"""A gap this long is more than the cost of launching a kernel."""


def are_set_up(case: Case) -> np.ndarray:
    """Returns a mask of the long gaps before a compiled model first runs or while HCCL starts."""
    gaps, operators = case.gaps, case.operators
    is_long = gaps["duration_ns"] >= LONG_GAP_NS
    is_first = np.zeros(len(operators) + 1, bool)
    if is_long.any() and in_graph(case.rank).all():
        is_first[group_rows(operators["model"], operators["model_name"]).first_rows] = True
    earlier = take_or_unknown(operators["name"], gaps["before"]).matches("(?i)^hc(om|cl).*init")
    earlier &= take_or_unknown(end_ns(operators), gaps["before"]) > gaps["start_ns"]
    return is_long & (is_first[gaps["after"]] | earlier)


def long_set_up(case: Case) -> Intervals | None:
    """Returns the set-up gaps if they take most of the scope's time, and otherwise None."""
    if 2 * case.idle.total_ns <= case.total_ns:
        return None
    gaps = case.gaps.take(are_set_up(case))
    spans = Intervals.union_of(gaps["start_ns"], end_ns(gaps))
    return spans if 2 * spans.total_ns > case.total_ns else None


def has_lost_rows(case: Case) -> bool:
    """Whether most of the idle time is due to rows that were filtered out of the operator list."""
    if not any(notice.code == "operator-list-filtered" for notice in case.rank.notices):
        return False
    # The profiler's own Wait Time still counts from the row that is missing.
    wait_ns = take_or_unknown(case.operators["wait_ns"], case.gaps["after"])
    lost_ns = (case.gaps["duration_ns"] - wait_ns.clip(0))[known(wait_ns)].clip(0)
    return bool(2 * lost_ns.sum() > case.idle.total_ns)
