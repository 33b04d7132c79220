"""How busy a run kept its cores."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.pypto.schedule import schedule_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.pypto_schema import CUBE_CORE, VECTOR_CORE


class CoreUse(NamedTuple):
    used: int
    listed: int
    percent: float
    """Task time over the span times the listed cores. NaN without any."""


@per_rank
def core_rows(rank: Rank) -> np.ndarray:
    """Each task's row of `pypto_cores`, or -1."""
    listed = rank.table("pypto_cores")["core"]
    codes = Text.concat([listed, rank.table("pypto_tasks")["core"]]).codes
    return find(codes[: len(listed)], codes[len(listed) :])


@per_rank
def core_times(rank: Rank) -> Frame:
    """Returns how each AI core that the run lists, and any other that it used, spent the span.

    `busy_ns`, `wait_ns`, `starved_ns` and `done_ns` add up to the span, unless tasks overlap.
    """
    cores, schedule, rows = rank.table("pypto_cores"), schedule_of(rank), core_rows(rank)
    by_core = Groups.numbered(rows[rows >= 0], len(cores))
    busy_ns, wait_ns = (
        by_core.sum(ns[rows >= 0])
        for ns in (rank.table("pypto_tasks")["exact_ns"], schedule.wait_ns)
    )
    last_ns = np.nan_to_num(by_core.max(schedule.end_ns[rows >= 0]))
    times = cores.assign(
        count=by_core.counts,
        busy_ns=busy_ns,
        wait_ns=wait_ns,
        starved_ns=np.maximum(last_ns - busy_ns - wait_ns, 0),
        done_ns=schedule.span_ns - last_ns,
    )
    return times.take(cores["kind"].isin(CUBE_CORE, VECTOR_CORE) | (by_core.counts > 0))


def core_use(rank: Rank, *kinds: str) -> CoreUse:
    """Returns how busy the cores of these kinds were; by default the cube and vector cores."""
    cores = core_times(rank)
    cores = cores.take(cores["kind"].isin(*(kinds or (CUBE_CORE, VECTOR_CORE))))
    available_ns = schedule_of(rank).span_ns * len(cores)
    percent = 100 * float(cores["busy_ns"].sum()) / available_ns if available_ns else np.nan
    return CoreUse(int(np.count_nonzero(cores["count"])), len(cores), percent)
