"""One rank's collectives, with the columns that its summary needs."""

import numpy as np

from ascend_viewer.analysis.communication.fused import NAME_COUNTERS, fused_kernels
from ascend_viewer.analysis.communication.transfers import sizes_of, wait_and_transit
from ascend_viewer.analysis.operators.columns import end_ns, since_origin_ns, types_or_names
from ascend_viewer.analysis.scoping import operators_in, time_in_range_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import GROUP_COLUMNS, POINT_TO_POINT, Role
from ascend_viewer.model.scope import Scope

LEAD_UP = ("computing_before_ns", "communication_before_ns", "free_before_ns")
"""How a rank spent the time between a group's previous collective and this one."""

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
    kinds = collective_kinds(found["name"])
    if len(rows):  # a graph may name a send or a receive after its layer
        types = operators["type"][rows].compact()
        kinds = types.only(types.matches(POINT_TO_POINT) & ~kinds.matches(POINT_TO_POINT)).fill(
            kinds
        )
    return found.assign(kind=kinds)


def collective_kinds(names: Text) -> Text:
    """The names of collectives without their counters."""
    return names.compact().without(NAME_COUNTERS)


def sync_points_of(rank: Rank) -> Frame:
    """Returns everything at which the rank can wait for others, in time order.

    That is `listed_collectives` and `fused_kernels`. The column `is_fused` tells them apart.
    """
    collectives, kernels = listed_collectives(rank), fused_kernels(rank)
    collectives = collectives.assign(
        is_fused=np.zeros(len(collectives), bool), usual_ns=np.full(len(collectives), UNKNOWN)
    )
    if not kernels:
        return collectives
    found = Frame.concat([collectives, kernels.assign(is_fused=np.ones(len(kernels), bool))])
    return found.take(stable_order(found["start_ns"]))


def group_keys_of(rank: Rank, collectives: Frame) -> Text:
    """Returns each collective's key into `Facts.groups`: its group's whole hash, if listed."""
    listed, hashes = rank.facts.groups or {}, collectives["group_hash"].compact()
    return hashes.only(hashes.where(listed.__contains__)).fill(collectives["group"]).compact()


def collectives_of(scope: Scope) -> Frame:
    """Returns the rows of `sync_points_of`, with these columns added.

    step, in_scope
    role                 what its group is for
    bytes                from `sizes_of`
    occasion             equal for executions at the same place in a step, after the same kernel
    offset_ns            the start on the `startTime` scale
    inside_ns            the duration up to the end of the scope's range
    wait_ns, transit_ns  from `wait_and_transit`
    *_before_ns          `LEAD_UP`: the rank's time since the group's previous collective ended
    is_first             of its group, so that time counts from the rank's first operator
    kernel, kernel_row   the longest compute kernel that started in that time
    longest_before       how many rows back the longest collective in that time is; 0 for none
    """
    rank = scope.rank
    found = sync_points_of(rank)
    rows, count = found["row"], len(found)
    inside_ns = time_in_range_ns(scope, found["start_ns"], found["duration_ns"])
    wait_ns, transit_ns, size = np.full((3, count), UNKNOWN)
    listed, is_listed = listed_collectives(rank), ~found["is_fused"]
    wait_ns[is_listed], transit_ns[is_listed] = wait_and_transit(rank, listed)
    size[is_listed] = sizes_of(rank, listed)
    roles = group_keys_of(rank, found).map((rank.facts.group_roles or {}).get)
    found = found.assign(
        inside_ns=inside_ns,
        wait_ns=wait_ns,
        transit_ns=transit_ns,
        bytes=size,
        role=roles.fill(found["group"].only(found["is_fused"])),
    )
    if (rows < 0).all():
        return found.assign(
            **dict.fromkeys(("offset_ns", *LEAD_UP), np.full(count, UNKNOWN)),
            kernel_row=rows,
            occasion=np.arange(count),
            longest_before=np.zeros(count, np.int64),
            in_scope=np.full(count, not scope.filters),
            is_first=np.zeros(count, bool),
            kernel=Text.repeat(None, count),
        )
    found = found.assign(step=take_or_unknown(steps_of(rank).of_operators, rows))
    return found.assign(
        in_scope=operators_in(scope)[rows] & (rows >= 0),
        offset_ns=since_origin_ns(rank, found["start_ns"]),
        occasion=_occasions(rank, found),
        **_lead_ups(scope, found).columns,
    )


def _occasions(rank: Rank, found: Frame) -> np.ndarray:
    """Returns ids that are equal for executions which probably move the same amount of data.

    They stand in for unknown sizes. The previous kernel's shapes tell prefill from decode.
    """
    operators = rank.operators
    shaped = np.flatnonzero(operators["input_shapes"].known & ~operators["is_communication"])
    if not len(shaped):
        return np.arange(len(found))
    before = shaped[(np.searchsorted(shaped, found["row"]) - 1).clip(0)]
    place = cumulative_count(group_rows(found["step"], found["group"], found["kind"]).ids)
    return group_rows(place, types_or_names(rank)[before], operators["input_shapes"][before]).ids


def _lead_ups(scope: Scope, found: Frame) -> Frame:
    """Returns what the rank did between its group's previous collective and each one.

    All ranks of a group leave a collective together, so these times can be compared across ranks.
    """
    rank = scope.rank
    since_ns = np.full(len(found), rank.origin_ns)
    groups = found["group"].codes
    order = stable_order(groups)
    follows = groups[order[1:]] == groups[order[:-1]]
    since_ns[order[1:][follows]] = end_ns(found)[order[:-1][follows]]
    spans = np.minimum(since_ns, found["start_ns"]), found["start_ns"]
    overlap = overlap_in(scope.keeping())
    parts = overlap.computing, overlap.not_overlapped, overlap.free
    operators = rank.operators
    kernel_ns = np.where(operators["is_communication"], -1, operators["duration_ns"].clip(0))
    kernel_ns[fused_kernels(rank)["row"]] = -1
    kernel_row, longest = np.empty((2, len(found)), np.int64)
    in_order = spans[0][order], spans[1][order]
    kernel_row[order] = _longest(operators["start_ns"], kernel_ns, *in_order)
    longest[order] = _longest(found["start_ns"], found["duration_ns"].clip(0), *in_order)
    return Frame(
        {name: part.covered_ns(*spans) for name, part in zip(LEAD_UP, parts, strict=True)},
        is_first=since_ns == rank.origin_ns,
        kernel_row=kernel_row,
        longest_before=np.where(longest < 0, 0, np.arange(len(found)) - longest),
        kernel=take_or_unknown(rank.operators["name"], kernel_row),
    )


def _longest(
    start_ns: np.ndarray, duration_ns: np.ndarray, since_ns: np.ndarray, until_ns: np.ndarray
) -> np.ndarray:
    """The longest row that starts in each span, or -1. A negative duration leaves a row out."""
    row_bits = len(start_ns).bit_length()
    packed = np.minimum(duration_ns, 2 ** (62 - row_bits)) << row_bits | np.arange(len(start_ns))
    edges = np.searchsorted(start_ns, np.column_stack([since_ns, until_ns]))
    longest = np.maximum.reduceat(packed, edges.ravel())[::2]
    is_found = (edges[:, 1] > edges[:, 0]) & (longest >= 0)
    return np.where(is_found, longest & ((1 << row_bits) - 1), -1)
