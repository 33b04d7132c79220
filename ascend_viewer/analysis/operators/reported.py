"""Whether the vendor's totals agree with the operator list beside them."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import Role

_COUNT_FACTOR = 1.1
_TIME_FACTOR = 2
_MOST_KERNELS_AT_ONCE = 10


@per_rank
def disagreements(rank: Rank) -> list[Notice]:
    """A notice for the statistics by type, or else for the step times, if they are far off."""
    if not rank.operators:
        return []
    return _with_statistics(rank) or _with_step_times(rank)


def _with_statistics(rank: Rank) -> list[Notice]:
    """Compares the kernels with the statistics. Those of collectives are in a file of their own."""
    if not (source := rank.source_of("reported_operators")):
        return []
    operators, reported = rank.operators, rank.table("reported_operators")
    computes, is_kernel_total = ~operators["is_communication"], ~reported["is_communication"]
    counted, counted_ns = (_sum(reported, key, is_kernel_total) for key in ("count", "total_ns"))
    if not counted:
        return []
    typed = computes & operators["type"].known  # the vendor counts no others
    least_ns, most_ns = (_sum(operators, "duration_ns", rows) for rows in (typed, computes))
    if counted > _COUNT_FACTOR * computes.sum():
        code = "list-shorter-than-statistics"
    elif typed.sum() > _COUNT_FACTOR * counted:
        code = "list-longer-than-statistics"
    elif counted_ns and not least_ns / _TIME_FACTOR <= counted_ns <= most_ns * _TIME_FACTOR:
        code = "list-times-differ"
    else:
        return []
    listed = computes | reported["is_communication"].any()
    notice = Notice.of(
        code,
        file=source.path,
        count=listed.sum(),
        counted=int(_sum(reported, "count")),
        listed_ms=_milliseconds(_sum(operators, "duration_ns", listed)),
        counted_ms=_milliseconds(_sum(reported, "total_ns")),
    )
    return [notice]


def _with_step_times(rank: Rank) -> list[Notice]:
    """Compares the kernels with the vendor's computing time, a union over the marked steps."""
    operators, reported = rank.operators, rank.table("reported_steps")
    counted_ns = _sum(reported, "computing_ns")
    if not counted_ns or not (source := rank.source_of("reported_steps")):
        return []
    computes = ~operators["is_communication"]
    in_steps = computes & np.isin(operators["step"], reported["step"][known(reported["step"])])
    least_ns = _sum(operators, "duration_ns", in_steps) / _MOST_KERNELS_AT_ONCE
    most_ns = _sum(operators, "duration_ns", ~operators["role"].isin(Role.COLLECTIVE))
    if least_ns <= counted_ns <= most_ns * _TIME_FACTOR:
        return []
    notice = Notice.of(
        "step-times-differ",
        file=source.path,
        listed_ms=_milliseconds(_sum(operators, "duration_ns", computes)),
        counted_ms=_milliseconds(counted_ns),
    )
    return [notice]


def _sum(frame: Frame, key: str, rows: np.ndarray | bool = True) -> float:
    return float(frame[key].sum(where=known(frame[key]) & rows, dtype=float))


def _milliseconds(time_ns: float) -> str:
    return f"{time_ns / 1e6:,.0f}" if time_ns >= 1e8 else f"{time_ns / 1e6:.3g}"
