"""Consecutive kernels that belong to one part of the model, for drawing along a time axis."""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.analysis.structure.stretches import phase_stretches
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups, changes
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank


def segments_of(rank: Rank, names: Text, *apart: np.ndarray) -> Frame:
    """Merges neighbours on the spine that agree in phase, pass, `names` and `apart`.

    `names` and `apart` have a value for each operator. A segment has a `name` and a `phase`, and
    lasts from its first kernel's `start_ns` to its last one's `end_ns`. Those without a name are
    left out.
    """
    operators, rows = rank.operators, spine_of(rank).rows
    ends_ns = end_ns(operators)
    rows = rows[known(ends_ns[rows]) & ~operators["is_communication"][rows]]
    is_first = changes(*(key[rows] for key in (phase_stretches(rank)[1], names.codes, *apart)))
    groups = Groups(np.cumsum(is_first) - 1, np.flatnonzero(is_first))
    firsts = rows[is_first]
    start_ns, until_ns = operators["start_ns"][firsts], groups.max(ends_ns[rows])
    next_ns = np.append(start_ns[1:], until_ns[-1:])
    segments = Frame(
        name=names[firsts],
        phase=structure_of(rank).operators["phase"][firsts],
        start_ns=start_ns,
        end_ns=np.where(next_ns >= start_ns, np.minimum(until_ns, next_ns), until_ns),
    )
    return segments.take(segments["name"].known)
