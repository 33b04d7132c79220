"""How the job is spread over its ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.model.schema import POINT_TO_POINT

_HEAD_START = 4


@dataclass(frozen=True, eq=False)
class Layout:
    sizes: Mapping[str, int]
    """The degree of each kind of parallelism that is known, in the order pp, dp, tp, cp, ep."""
    world_size: int | None
    stages: np.ndarray
    """Each open rank's pipeline stage, from 0. Unknown in a job without a pipeline."""
    is_inferred: bool = False
    """The stages and their number come from the order of sends and receives."""

    @property
    def has_stages(self) -> bool:
        """Whether ranks of several stages are open."""
        return len(np.unique(self.stages[known(self.stages)])) > 1


def layout_of(summaries: Sequence[Summary], executions: Frame, pairs: np.ndarray) -> Layout:
    """Returns the stated layout. Unstated stages are inferred from the `match_exchanges` pairs."""
    placements = [summary.placement for summary in summaries]
    sizes = max((placement.sizes for placement in placements), key=len, default={})
    world_size = next((one.world_size for one in placements if one.world_size), None)
    stages = integers_of(placement.stage for placement in placements)
    if (
        "pp" not in sizes
        and (inferred := _stages_by_order(executions, pairs, len(stages))) is not None
    ):
        return Layout({"pp": int(inferred.max()) + 1, **sizes}, world_size, inferred, True)
    return Layout(sizes, world_size, stages)


def _stages_by_order(executions: Frame, pairs: np.ndarray, count: int) -> np.ndarray | None:
    """Infers each rank's pipeline stage from the first micro-batch, or returns None.

    Each stage begins by waiting for the one before, so a rank's first exchange is with the previous
    stage. Stages 0 and 1 share their first exchange, and stage 0 reaches it far later. Ranks that
    only swap data, as in ring attention, reach it together.
    """
    if not pairs.size:
        return None
    rows = np.flatnonzero(executions["kind"].matches(POINT_TO_POINT))
    firsts = Groups.numbered(executions["rank"][rows], count).first_rows
    partners = np.full(len(executions), -1)
    partners[pairs] = pairs[::-1]
    if (firsts < 0).any() or (partners[rows[firsts]] < 0).any():
        return None
    own, other = rows[firsts], partners[rows[firsts]]
    previous, durations_ns = executions["rank"][other], executions["duration_ns"]
    is_first = (own[previous] == other) & (_HEAD_START * durations_ns[own] < durations_ns[other])
    computed_ns = executions["computing_before_ns"]
    if known(computed_ns[own]).all():
        is_first &= computed_ns[own] > _HEAD_START * computed_ns[other]
    stages = np.where(is_first, 0, UNKNOWN)
    while (reached := ~known(stages) & known(stages[previous])).any():
        stages[reached] = stages[previous[reached]] + 1
    return stages if known(stages).all() and not np.ptp(np.bincount(stages)) else None
