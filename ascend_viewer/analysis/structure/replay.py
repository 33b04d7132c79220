"""Which operators ran from a graph, and which the host launched one by one."""

import numpy as np

from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank

EAGER, REPLAYED = N_("eager"), N_("graph replay")


@per_rank
def launch_modes(rank: Rank) -> Text:
    """Returns `EAGER` or `REPLAYED` for each operator; unknown unless the rank has both.

    A graph's tasks carry its model id, but the profiler misses a few. So a kernel gets the mode
    that most of its stream has. An operator off the spine and without an id gets that of the kernel
    before it.
    """
    operators, rows = rank.operators, spine_of(rank).rows
    has_model = known(operators["model"]) | operators["model_name"].known
    if has_model[rows].all() or not has_model[rows].any():
        return Text.repeat(None, len(operators))
    rows = np.sort(rows)
    streams = group_rows(operators["stream"][rows])
    by_stream = (2 * streams.sum(has_model[rows]) > streams.counts)[streams.ids]
    replayed = np.where(known(operators["stream"][rows]), by_stream, has_model[rows])
    if replayed.all() or not replayed.any():
        return Text.repeat(None, len(operators))
    before = (np.cumsum(np.bincount(rows, minlength=len(operators))) - 1).clip(0)
    is_replayed = replayed[before] | has_model
    is_replayed[rows] = replayed
    return Text.coded(is_replayed.astype(np.int32), (EAGER, REPLAYED))
