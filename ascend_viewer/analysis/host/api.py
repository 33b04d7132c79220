"""The time that the host spent in each CANN call."""

import numpy as np

from ascend_viewer.analysis.operators.statistics import duration_statistics
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows


def call_statistics(calls: Frame) -> Frame:
    """`duration_statistics` for each level and name."""
    groups = group_rows(calls["level"], calls["name"])
    keys = calls.select("level", "name").take(groups.first_rows)
    return keys.assign(**duration_statistics(groups, calls["duration_ns"]).columns)


def reported_call_statistics(reported: Frame) -> Frame:
    """The same columns from the vendor's own figures, which have no percentiles."""
    unknown = np.full(len(reported), np.nan)
    has_mean = (reported["count"] > 0) & (reported["total_ns"] >= 0)
    return reported.assign(
        mean_ns=np.divide(
            reported["total_ns"], reported["count"], out=unknown.copy(), where=has_mean
        ),
        deviation_ns=np.sqrt(np.abs(reported["variance_us2"])) * 1000,
        p50_ns=unknown,
        p95_ns=unknown,
    )
