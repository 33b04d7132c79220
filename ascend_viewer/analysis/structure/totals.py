"""The time of each phase's blocks."""

import numpy as np

from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.stretches import phase_stretches
from ascend_viewer.analysis.structure.times import operator_times
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_by, group_rows
from ascend_viewer.model.scope import Scope


def block_totals(scope: Scope) -> Frame:
    """Returns a row for each phase and block, in running order, with these columns.

    count                 once in each layer or pass, and once for each collective
    kernels               its operators
    total_ns, median_ns   their durations: in all, and in one execution of the block
    computing_ns, share   its part of the computing time, which counts each moment once
    """
    rank, labels = scope.rank, structure_of(scope.rank).operators
    rows, times = operator_times(scope)
    rows, times = rows[labels["phase"].known[rows]], times.take(labels["phase"].known[rows])
    communicates = rank.operators["is_communication"][rows]
    labels = labels.select("phase", "block", "layer_row").take(rows)
    labels = labels.assign(block=labels["block"].replaced(communicates, "communication"))
    stretch = np.where(labels["layer_row"] < 0, phase_stretches(rank)[1][rows], -1)
    executions = group_rows(*labels.columns.values(), np.where(communicates, rows, stretch))
    found = labels.take(executions.first_rows).assign(
        time_ns=executions.sum(rank.operators["duration_ns"][rows]),
        computing_ns=executions.sum(times["computing_ns"]),
        kernels=executions.counts,
        row=executions.first_rows,
    )
    blocks = group_by(found, "phase", "block").agg(
        count="count",
        kernels=("kernels", "sum"),
        total_ns=("time_ns", "sum"),
        median_ns=("time_ns", "median"),
        computing_ns=("computing_ns", "sum"),
        row=("row", "min"),
    )
    computes = ~blocks["block"].isin("communication")
    total_ns = np.where(computes, blocks["computing_ns"], np.nan)
    phases = group_rows(blocks["phase"])
    order = np.lexsort((blocks["row"], ~computes, phases.min(blocks["row"])[phases.ids]))
    return blocks.assign(share=100 * total_ns / (np.nansum(total_ns) or np.nan)).take(order)
