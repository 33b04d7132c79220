"""Count, sum and spread of durations, group by group."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.grouping import Groups, sorted_within_groups


def duration_statistics(groups: Groups, duration_ns: np.ndarray) -> Frame:
    """One row per group. A row of unknown duration is counted, and takes part in nothing else."""
    count = groups.counts
    ids, timed_count = groups.ids, count
    if not (timed := duration_ns != UNKNOWN).all():
        ids, duration_ns = ids[timed], duration_ns[timed]
        timed_count = np.bincount(ids, minlength=groups.size)
    has_times = timed_count > 0
    figures = _figures(sorted_within_groups(ids, duration_ns), timed_count[has_times])
    rows = np.where(has_times, np.cumsum(has_times) - 1, -1)
    return Frame({name: take_or_unknown(figures[name], rows) for name in figures}, count=count)


def with_reported_mean(figures: Frame) -> Frame:
    """The other columns of `duration_statistics`, for the vendor's counts and totals."""
    total_ns = np.where(figures["total_ns"] >= 0, figures["total_ns"], np.nan)
    unknown = dict.fromkeys(("p50_ns", "p95_ns", "deviation_ns"), np.full(len(figures), np.nan))
    return figures.assign(mean_ns=ratio_of(total_ns, figures["count"]), **unknown)


def percent_of(part: np.ndarray, whole: float) -> np.ndarray:
    shares = part * (100 / whole) if whole else np.full(len(part), np.nan)
    return np.where(part == UNKNOWN, np.nan, shares)


def ratio_of(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    """Divides `above` by `below`. The ratio is unknown where `below` is not positive."""
    return np.divide(above, below, out=np.full(len(below), np.nan), where=below > 0)


def total_of(duration_ns: np.ndarray) -> int:
    return int(duration_ns.sum(where=duration_ns != UNKNOWN))


def _figures(sorted_ns: np.ndarray, count: np.ndarray) -> Frame:
    first = np.cumsum(count) - count
    total_ns = np.add.reduceat(sorted_ns, first)
    mean_ns = total_ns / count
    # One pass. Cancellation costs under a ten-millionth of the mean, far below any real spread.
    variance = np.add.reduceat(np.square(sorted_ns, dtype=np.float64), first) / count - mean_ns**2
    min_ns, max_ns = sorted_ns[first], sorted_ns[first + count - 1]

    def quantile(share: float) -> np.ndarray:
        position = (count - 1) * share
        below = sorted_ns[first + np.floor(position).astype(np.int64)]
        above = sorted_ns[first + np.ceil(position).astype(np.int64)]
        return below + (above - below) * (position % 1)

    return Frame(
        total_ns=total_ns,
        mean_ns=mean_ns,
        min_ns=min_ns,
        max_ns=max_ns,
        p50_ns=quantile(0.5),
        p95_ns=quantile(0.95),
        deviation_ns=np.minimum(np.sqrt(np.maximum(variance, 0)), (max_ns - min_ns) / 2),
    )
