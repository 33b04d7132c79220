"""The time that the host spent in each CANN call."""

import numpy as np

from ascend_viewer.analysis.operators.statistics import duration_statistics, with_reported_mean
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_rows


def call_statistics(calls: Frame, counted_ns: np.ndarray | None = None) -> Frame:
    """`duration_statistics` for each level and name, and the span of its longest call.

    The totals may count less of each call.
    """
    groups = group_rows(calls["level"], calls["name"])
    figures = duration_statistics(groups, calls["duration_ns"])
    if counted_ns is not None:
        figures = figures.assign(total_ns=groups.sum(counted_ns))
    if "start_ns" in calls:
        start_ns = take_or_unknown(calls["start_ns"], groups.argmax(calls["duration_ns"]))
        figures = figures.assign(start_ns=start_ns, duration_ns=figures["max_ns"])
    return figures.assign(**calls.select("level", "name").take(groups.first_rows).columns)


def reported_call_statistics(reported: Frame) -> Frame:
    """As `call_statistics`, from the vendor's own figures, which have no percentiles."""
    deviation_ns = np.sqrt(np.abs(reported["variance_us2"])) * 1000
    return with_reported_mean(reported).assign(deviation_ns=deviation_ns)
