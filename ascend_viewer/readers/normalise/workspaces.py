"""The block that torch_npu records twice when an operator's workspace has to grow."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.schema import conform


def without_workspace_reservations(allocations: Frame) -> Frame:
    """Drops the reservation of each grown workspace, which is recorded again when it is used.

    Only the use is released. Exports do not say which blocks are workspaces. There a reservation
    shows in its total of allocated bytes, which does not include it yet.
    """
    blocks = conform("allocations", allocations)
    sizes, totals = blocks["bytes"], blocks["total_allocated"]
    # Exports round the totals, so "does not include it" takes a wide margin.
    is_uncounted = known(totals) & (totals < sizes // 2) & (blocks["total_reserved"] >= sizes // 2)
    is_candidate = ~known(blocks["released_ns"]) & (
        is_uncounted | blocks["component"].isin("WORKSPACE")
    )
    if not is_candidate.any():
        return allocations
    alike = group_rows(sizes, blocks["total_reserved"]).ids
    order = stable_order(alike, blocks["allocated_ns"])
    first, second = order[:-1], order[1:]
    is_used_next = (alike[first] == alike[second]) & (totals[second] > totals[first])
    is_kept = np.ones(len(blocks), bool)
    is_kept[first[is_candidate[first] & is_used_next]] = False
    return allocations.take(is_kept)
