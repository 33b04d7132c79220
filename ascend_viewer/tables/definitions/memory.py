"""Device memory: the peak of each curve, and the blocks behind them."""

from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.memory import Curve, Peak, alive_at, curves_of, peak_in
from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.scoping import starting_in, window_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_MEMORY

LEVEL_NAMES = {"allocated": N_("allocated"), "active": N_("active"), "reserved": N_("reserved")}

_NAME = Column("name", N_("Allocated By"))
_SIZE = Column("size", N_("Size"), Kind.BYTES)
_COMPONENT = Column("component", N_("Component"))
_SHARE = Column("share", N_("Share"), Kind.PERCENT, help=N_("Of the size of all rows."))
_CURVE_COLUMNS = (
    _COMPONENT,
    Column("level", N_("Level"), is_coded=True),
    Column("peak", N_("Peak"), Kind.BYTES),
    Column("peakTime", N_("Peak Time"), Kind.MILLISECONDS),
    Column("lowest", N_("Lowest"), Kind.BYTES),
    Column("first", N_("First"), Kind.BYTES),
    Column("last", N_("Last"), Kind.BYTES),
    Column("samples", N_("Samples"), Kind.COUNT),
)
_BLOCK_COLUMNS = (
    _NAME,
    _SIZE,
    _SHARE,
    Column(
        "allocated",
        N_("Allocated"),
        Kind.MILLISECONDS,
        help=N_("Unknown for a block that is older than the capture."),
    ),
    Column(
        "released",
        N_("Released"),
        Kind.MILLISECONDS,
        help=N_("Unknown for a block that outlived the capture."),
    ),
    Column("held", N_("Held"), Kind.MICROSECONDS),
    _COMPONENT,
    Column("totalAllocated", N_("Total Allocated Then"), Kind.BYTES, hidden=True),
    Column("totalReserved", N_("Total Reserved Then"), Kind.BYTES, hidden=True),
)


@dataclass(frozen=True, eq=False)
class Usage:
    """What the Memory page plots. Times are on the wall clock."""

    scope: Scope
    curves: list[Curve]
    """The main one first."""
    origin_ns: int
    span_ns: tuple[int, int] | None
    peak: Peak | None


def usage_in(scope: Scope) -> Usage:
    rank = scope.rank
    return Usage(scope, curves_of(rank), rank.origin_ns, window_ns(scope), peak_in(scope))


def listed_bytes(blocks: Table) -> int:
    return int(_total_bytes(blocks.data["size"][blocks.rows]))


def curve_title(curve: Curve) -> str:
    return f"{curve.component} {_(LEVEL_NAMES[curve.level])}".strip()


def peaks_table(scope: Scope) -> Table:
    span_ns, all_curves = window_ns(scope), curves_of(scope.rank)
    found = [(curve, peak) for curve in all_curves if (peak := curve.peak(span_ns))]
    levels = [curve.bytes[curve.during(span_ns)] for curve, _peak in found]
    peak_ns = np.array([peak.time_ns for _curve, peak in found], np.int64)
    data = Frame(
        component=Text.of(curve.component or None for curve, _peak in found),
        level=Text.of(curve.level for curve, _peak in found),
        peak=np.array([peak.bytes for _curve, peak in found], np.int64),
        peakTime=since_origin_ns(scope.rank, peak_ns),
        lowest=np.array([values.min() for values in levels], np.int64),
        first=np.array([values[0] for values in levels], np.int64),
        last=np.array([values[-1] for values in levels], np.int64),
        samples=np.array([len(values) for values in levels], np.int64),
    )
    outside = _("The memory records begin after the chosen step or time range.")
    return Table(_CURVE_COLUMNS, data, why_empty=outside if all_curves else _(NO_MEMORY))


def blocks_table(scope: Scope) -> Table:
    """The blocks allocated in scope. Rows of `data` are rows of the rank's allocations."""
    rows = starting_in(scope, scope.rank.table("allocations")["allocated_ns"])
    why_empty = _("No block was allocated in the chosen step or time range.")
    return _blocks(scope.rank, np.flatnonzero(rows), why_empty)


def alive_table(scope: Scope, time_ns: int | None = None) -> Table:
    """The blocks alive at a wall-clock moment; by default at the scope's peak."""
    if time_ns is None and (peak := peak_in(scope)):
        time_ns = peak.time_ns
    rows = np.zeros(0, np.int64)
    if time_ns is not None:
        rows = np.flatnonzero(alive_at(scope.rank.table("allocations"), time_ns))
    return _blocks(scope.rank, rows, _("No recorded block is alive at this moment."))


def by_owner(blocks: Table) -> Table:
    """A table of blocks, added up by the operator that allocated them."""
    rows = blocks.data.select("name", "size")
    rows = rows if blocks.rows is None else rows.take(blocks.rows)
    # Floats, here and below, because millions of large blocks could overflow an integer.
    sizes = np.where(known(rows["size"]), rows["size"].clip(0), np.nan)
    data = group_by(rows.assign(size=sizes), "name").agg(size=("size", "sum"), count="count")
    size = np.where(data["size"] < 2**62, data["size"], UNKNOWN).astype(np.int64)
    data = data.assign(size=size, share=percent_of(size, np.nansum(sizes)))
    columns = (_NAME, _SIZE, _SHARE, Column("count", N_("Blocks"), Kind.COUNT))
    return replace(blocks, columns=columns, data=data, rows=None)


def _blocks(rank: Rank, rows: np.ndarray, why_empty: str) -> Table:
    data = _block_details(rank)
    if not data:
        why_empty = _(NO_MEMORY)
        if curves_of(rank):
            why_empty = _("Only totals were recorded. Single blocks come from operator_memory.csv.")
    data = data.assign(share=percent_of(data["size"], _total_bytes(data["size"][rows])))
    return Table(_BLOCK_COLUMNS, data, rows, "size", descending=True, why_empty=why_empty)


def _total_bytes(sizes: np.ndarray) -> float:
    return sizes.sum(dtype=float, where=known(sizes))


@per_rank
def _block_details(rank: Rank) -> Frame:
    blocks = rank.table("allocations")
    allocated_ns, released_ns = blocks["allocated_ns"], blocks["released_ns"]
    return blocks.select("name", "component").assign(
        size=blocks["bytes"],
        allocated=since_origin_ns(rank, allocated_ns),
        released=since_origin_ns(rank, released_ns),
        held=np.where(
            known(allocated_ns) & known(released_ns), released_ns - allocated_ns, UNKNOWN
        ),
        totalAllocated=blocks["total_allocated"],
        totalReserved=blocks["total_reserved"],
    )


TABLES = (
    TableSpec("memory", N_("Memory Peaks"), peaks_table),
    TableSpec("memory-at-peak", N_("Blocks Alive at the Peak"), alive_table),
    TableSpec("memory-blocks", N_("Memory Blocks"), blocks_table),
)
