"""The time that each phase and each execution of a layer takes.

A stretch lasts from its first operator's start to the next stretch's, so stretches add up to
their step, and an operator that runs across an edge is split there.
"""

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import Groups, changes
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.profile import Rank, per_rank


@per_rank
def _next_starts_ns(rank: Rank) -> np.ndarray:
    """Returns the start of the next operator in each one's lane, or else the lane's end."""
    operators, lane = rank.operators, structure_of(rank).operators["lane"]
    start_ns, ends_ns = operators["start_ns"], end_ns(operators)
    next_start_ns = np.full(len(operators), UNKNOWN)
    for number in range(lane.max(initial=0) + 1):
        if len(rows := np.flatnonzero((lane == number) & known(start_ns))):
            last_ns = max(ends_ns[rows].max(), start_ns[rows[-1]])
            next_start_ns[rows] = np.append(start_ns[rows[1:]], last_ns)
    return next_start_ns


def time_held_by(rank: Rank, chosen: np.ndarray) -> Intervals:
    """Returns the time from each chosen operator's start to the next operator's.

    If only collectives are chosen, it is their own durations instead.
    """
    operators = rank.operators
    rows = np.flatnonzero(chosen & known(operators["start_ns"]))
    until_ns = _next_starts_ns(rank)[rows]
    if operators["is_communication"][rows].all():
        until_ns = end_ns(operators.select("start_ns", "duration_ns").take(rows))
    return Intervals.union_of(operators["start_ns"][rows], until_ns)


@per_rank
def phase_stretches(rank: Rank) -> tuple[Frame, np.ndarray]:
    """The stretches of one phase and pass in time order, and each operator's row of them or -1.

    They have `step`, `phase`, `pass`, `basis`, `start_ns`, `end_ns` and a count of `layers`.
    """
    structure = structure_of(rank)
    labels = structure.operators.assign(step=steps_of(rank).of_operators)
    order = stable_order(labels["lane"])
    keys = (labels["lane"], labels["step"], labels["phase"].codes, labels["pass"])
    is_first = np.zeros(len(labels), bool)
    is_first[order] = changes(*(key[order] for key in keys))
    has_phase = labels["phase"].known
    firsts = np.flatnonzero(is_first & has_phase)
    own_first = np.empty_like(order)
    own_first[order] = order[is_first[order]][np.cumsum(is_first[order]) - 1]
    ids = np.where(has_phase, (np.cumsum(is_first & has_phase) - 1)[own_first], -1)
    layer_firsts = layer_executions(rank)["first_row"]
    stretches = labels.select("step", "phase", "pass", "basis").take(firsts)
    layers = np.bincount(ids[layer_firsts] + 1, minlength=len(firsts) + 1)[1:]
    layers = where_known(layers, np.full(len(firsts), structure.method is not None))
    return stretches.assign(layers=layers, **_spans(rank, ids, len(firsts)).columns), ids


@per_rank
def layer_executions(rank: Rank) -> Frame:
    """`Structure.layers`, with each one's `first_row` of the operators, `start_ns` and `end_ns`."""
    structure = structure_of(rank)
    layers, ids = structure.layers, structure.operators["layer_row"]
    spans = _spans(rank, ids, len(layers))
    # What follows the last layer of a pass may be a long wait for the next.
    rows = np.flatnonzero((ids >= 0) & np.isin(ids, structure.passes["last_layer"]))
    work_end_ns = Groups.numbered(ids[rows], len(layers)).max(end_ns(rank.operators)[rows])
    is_last = known(work_end_ns) & np.isin(np.arange(len(layers)), ids[rows])
    until_ns = np.where(is_last, np.minimum(spans["end_ns"], work_end_ns), spans["end_ns"])
    return layers.assign(**spans.assign(end_ns=until_ns).columns)


def _spans(rank: Rank, ids: np.ndarray, count: int) -> Frame:
    rows = np.flatnonzero(ids >= 0)
    groups = Groups.numbered(ids[rows], count)
    first_rows = np.append(rows, -1)[groups.first_rows]
    return Frame(
        first_row=first_rows,
        start_ns=take_or_unknown(rank.operators["start_ns"], first_rows),
        end_ns=groups.max(_next_starts_ns(rank)[rows]),
    )
