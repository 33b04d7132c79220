"""One rank's collectives, cut down for its summary."""

import numpy as np

from ascend_viewer.analysis.communication.transfers import wait_and_transit
from ascend_viewer.analysis.operators.columns import end_ns, since_origin_ns
from ascend_viewer.analysis.scoping import operators_in, time_in_range_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import GROUP_COLUMNS, Role
from ascend_viewer.model.scope import Scope

LEAD_UP = ("computing_before_ns", "communication_before_ns", "free_before_ns")

_COUNTERS = r"(_+\d+)+$"
_COLUMNS = ("name", *GROUP_COLUMNS, "start_ns", "duration_ns")


@per_rank
def listed_collectives(rank: Rank) -> Frame:
    """Every timed collective of the rank in time order, since matching by order needs them all.

    Besides name, kind, group, start and duration, each has its `row` in the rank's operators. That
    is -1 where only the vendor's figures on collectives are left; `step` is then theirs.
    """
    operators = rank.operators
    rows = np.flatnonzero(operators["role"].isin(Role.COLLECTIVE) & known(end_ns(operators)))
    if len(rows):
        found = operators.select(*_COLUMNS).take(rows).assign(row=rows)
    else:
        stated = rank.table("collective_times").select(*_COLUMNS, "step")
        stated = stated.take(known(end_ns(stated)))
        found = stated.take(stable_order(stated["start_ns"])).assign(row=np.full(len(stated), -1))
    return found.assign(kind=kinds_of(found["name"]))


def kinds_of(names: Text) -> Text:
    """The names of collectives without their counters."""
    return names.compact().without(_COUNTERS)


def collectives_of(scope: Scope) -> Frame:
    """`listed_collectives`, and:

    step, in_scope
    offset_ns            the start on the `startTime` scale
    inside_ns            the duration up to the end of the scope's range
    wait_ns, transit_ns  from `wait_and_transit`, and no more than `inside_ns` together
    *_before_ns          `LEAD_UP`: the rank's time since the group's previous collective ended
    is_first             of its group, so that time counts from the rank's first operator
    kernel, kernel_row   the longest compute kernel that started in that time
    """
    rank = scope.rank
    found = listed_collectives(rank)
    rows, count = found["row"], len(found)
    inside_ns = time_in_range_ns(scope, found["start_ns"], found["duration_ns"])
    wait_ns, transit_ns = wait_and_transit(rank, found)
    if scope.range_ns is not None:  # a collective waits first
        wait_ns = np.minimum(wait_ns, inside_ns)
        transit_ns = np.minimum(transit_ns, inside_ns - np.maximum(wait_ns, 0))
    found = found.assign(inside_ns=inside_ns, wait_ns=wait_ns, transit_ns=transit_ns)
    if (rows < 0).all():
        return found.assign(
            **dict.fromkeys(("offset_ns", *LEAD_UP), np.full(count, UNKNOWN)),
            kernel_row=rows,
            in_scope=np.full(count, not scope.filters),
            is_first=np.zeros(count, bool),
            kernel=Text.repeat(None, count),
        )
    return found.assign(
        step=steps_of(rank).of_operators[rows],
        in_scope=operators_in(scope)[rows],
        offset_ns=since_origin_ns(rank, found["start_ns"]),
        **_lead_ups(scope, found).columns,
    )


def _lead_ups(scope: Scope, found: Frame) -> Frame:
    """A group's members leave a collective together, so their times since then are comparable."""
    rank = scope.rank
    since_ns = np.full(len(found), rank.origin_ns)
    groups = found["group"].codes
    order = stable_order(groups)
    follows = groups[order[1:]] == groups[order[:-1]]
    since_ns[order[1:][follows]] = end_ns(found)[order[:-1][follows]]
    spans = np.minimum(since_ns, found["start_ns"]), found["start_ns"]
    overlap = overlap_in(scope.keeping())
    parts = overlap.computing, overlap.not_overlapped, overlap.free
    kernel_row = np.empty(len(found), np.int64)
    kernel_row[order] = _longest_kernels(rank, spans[0][order], spans[1][order])
    return Frame(
        {name: part.covered_ns(*spans) for name, part in zip(LEAD_UP, parts, strict=True)},
        is_first=since_ns == rank.origin_ns,
        kernel_row=kernel_row,
        kernel=take_or_unknown(rank.operators["name"], kernel_row),
    )


def _longest_kernels(rank: Rank, since_ns: np.ndarray, until_ns: np.ndarray) -> np.ndarray:
    """The row of the longest compute kernel that starts in each span, or -1."""
    operators = rank.operators
    row_bits = len(operators).bit_length()
    duration_ns = np.clip(operators["duration_ns"], 0, 2 ** (62 - row_bits))
    packed = np.where(
        operators["is_communication"], -1, duration_ns << row_bits | np.arange(len(operators))
    )
    edges = np.searchsorted(operators["start_ns"], np.column_stack([since_ns, until_ns]))
    longest = np.maximum.reduceat(packed, edges.ravel())[::2]
    is_found = (edges[:, 1] > edges[:, 0]) & (longest >= 0)
    return np.where(is_found, longest & ((1 << row_bits) - 1), -1)
