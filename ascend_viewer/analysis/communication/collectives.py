"""One rank's collectives, cut down for its summary."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.communication.traffic import split_by_tasks
from ascend_viewer.analysis.operators.columns import end_ns, since_origin_ns
from ascend_viewer.analysis.scoping import is_narrowed, operators_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import Role
from ascend_viewer.model.scope import Scope

LEAD_UP = ("computing_before_ns", "communication_before_ns", "free_before_ns")

_COUNTERS = r"(_+\d+)+$"
_COLUMNS = ("name", "group", "start_ns", "duration_ns")


def collectives_of(scope: Scope) -> Frame:
    """Every collective of the rank in time order, since matching by order needs them all.

    name, kind, group, step, start_ns, duration_ns
    offset_ns            the start on the `startTime` scale
    row                  in the rank's operators; -1 where only the vendor's figures are left
    in_scope
    wait_ns, transit_ns  as the profile states them, or else from the collective's tasks
    *_before_ns          `LEAD_UP`: the rank's time since the group's previous collective ended
    is_first             of its group, so that time counts from the rank's first operator
    kernel, kernel_row   the longest compute kernel that started in that time
    """
    rank = scope.rank
    operators = rank.operators
    rows = np.flatnonzero(operators["role"].isin(Role.COLLECTIVE) & (end_ns(operators) != UNKNOWN))
    stated = rank.table("collective_times")
    if len(rows):
        found = operators.select(*_COLUMNS).take(rows)
        split = _stated_split(found, stated) if stated else split_by_tasks(rank, found)
        found = found.assign(
            row=rows,
            step=steps_of(rank).of_operators[rows],
            in_scope=operators_in(scope)[rows],
            offset_ns=since_origin_ns(rank, found["start_ns"]),
            **split.columns,
        )
        found = found.assign(**_lead_ups(scope, found).columns)
    else:
        found = _stated_only(scope, stated)
    return found.assign(kind=found["name"].without(_COUNTERS))


def _stated_split(found: Frame, stated: Frame) -> Frame:
    """Each collective's wait and transit time. A name can recur in later steps."""
    names = Text.concat([found["name"], stated["name"]]).codes.astype(np.int64)
    mine, theirs = names[: len(found)], names[len(found) :]
    same = find(_numbered(theirs, stated["start_ns"]), _numbered(mine, found["start_ns"]))
    return Frame({part: take_or_unknown(stated[part], same) for part in ("wait_ns", "transit_ns")})


def _numbered(codes: np.ndarray, start_ns: np.ndarray) -> np.ndarray:
    """A key from each code and the number of times that it came before."""
    order = stable_order(codes, start_ns)
    ordered = codes[order]
    keys = np.empty_like(codes)
    keys[order] = (ordered << 32) + np.arange(len(codes)) - np.searchsorted(ordered, ordered)
    return keys


def _stated_only(scope: Scope, stated: Frame) -> Frame:
    stated = stated.take(end_ns(stated) != UNKNOWN)
    stated = stated.take(stable_order(stated["start_ns"]))
    count = len(stated)
    return stated.select(*_COLUMNS, "step", "wait_ns", "transit_ns").assign(
        **dict.fromkeys(("offset_ns", *LEAD_UP), np.full(count, UNKNOWN)),
        **dict.fromkeys(("row", "kernel_row"), np.full(count, -1)),
        in_scope=np.full(count, not is_narrowed(scope)),
        is_first=np.zeros(count, bool),
        kernel=Text.repeat(None, count),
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
    overlap = overlap_in(replace(scope, model=None, range_ns=None))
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
