"""What the collectives in scope moved: as the export states it, or else from their tasks."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.analysis.scoping import starting_in
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text

TRANSPORTS = ("sdma", "rdma")


def exposed_transit_ns(case: Case) -> int | None:
    """The part of the exposed communication in which data moved; the rest is waiting."""
    exposed = case.overlap.not_overlapped
    if moving := _moving_transfers(case):
        ends_ns = moving["start_ns"] + moving["transit_ns"]
        return (exposed & Intervals.union_of(moving["start_ns"], ends_ns)).total_ns
    # Exports that could not split the time state a transit of zero.
    if stated_ns := total_of(_stated(case)["transit_ns"]):
        return round(exposed.total_ns * min(stated_ns / case.overlap.communication.total_ns, 1))
    return None


def traffic_by_collective(case: Case) -> Frame:
    """`case.collectives`, with `sdma_bytes`, `sdma_ns`, `rdma_bytes` and `rdma_ns`."""
    parts = _stated(case)
    if not any((parts[f"{transport}_bytes"] > 0).any() for transport in TRANSPORTS):
        parts = _by_transport(_moving_transfers(case))
    names = Text.concat([case.operators["name"][case.collectives["row"]], parts["name"]])
    own, theirs = np.split(names.codes + 1, [len(case.collectives)])
    size = len(names.values) + 1
    # A replayed graph repeats its collectives' names, and moves the same bytes each time.
    repeats = np.bincount(own, minlength=size)[own]
    columns = (f"{transport}_{unit}" for transport in TRANSPORTS for unit in ("bytes", "ns"))
    return case.collectives.assign(
        **{c: np.bincount(theirs, np.maximum(parts[c], 0), size)[own] / repeats for c in columns}
    )


def _stated(case: Case) -> Frame:
    times = case.rank.table("collective_times")
    return times.take(starting_in(case.scope, times["start_ns"]))


def _moving_transfers(case: Case) -> Frame:
    transfers = case.rank.table("transfers")
    moves = (transfers["bytes"] > 0) & (transfers["transit_ns"] > 0) & ~transfers["is_total"]
    moves &= (end_ns(transfers) > 0) & starting_in(case.scope, transfers["start_ns"])
    columns = ("collective", "start_ns", "transit_ns", "bytes", "transport", "link")
    return transfers.select(*columns).take(moves)


def _by_transport(transfers: Frame) -> Frame:
    leaves_the_chip = ~transfers["link"].isin("LOCAL")
    columns = {}
    for transport in TRANSPORTS:
        counts = leaves_the_chip & transfers["transport"].isin(transport.upper())
        columns[f"{transport}_bytes"] = transfers["bytes"] * counts
        columns[f"{transport}_ns"] = transfers["transit_ns"] * counts
    return Frame(columns, name=transfers["collective"])
