"""Device memory: the peak of each curve, and the blocks behind them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ascend_viewer.analysis.host.launches import has_origins
from ascend_viewer.analysis.memory import LEVELS, Curve, Peak, alive_at, curves_of, peak_in
from ascend_viewer.analysis.memory_holders import held_bytes, holdings_at
from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.scoping import starting_in, window_ns, window_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.modules import modules_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import START
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.names import rank_numbers_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_MEMORY, NO_MODULES

LEVEL_NAMES = {"allocated": N_("allocated"), "active": N_("active"), "reserved": N_("reserved")}
SPLITS = {
    "operator": N_("Allocated By"),
    "module": N_("Module"),
    "class": N_("Module Class"),
    "phase": N_("Phase"),
    "lifetime": N_("Lifetime"),
}
MOST_RANKS = 64
"""Each rank's memory records stay loaded, so peaks are compared over no more than this."""

_NAME = Column("name", N_("Allocated By"))
_SIZE = Column("size", N_("Size"), Kind.BYTES, adds_up=True)
_COMPONENT = Column(
    "component",
    N_("Component"),
    help=N_("PTA is PyTorch's allocator, GE the graph engine's and APP the whole process."),
)
_SHARE = Column(
    "share",
    N_("Share"),
    Kind.PERCENT,
    help=N_(
        "The share of all memory that is allocated at this moment, including memory from before "
        "the capture."
    ),
    adds_up=True,
)
_CURVE_COLUMNS = (
    _COMPONENT,
    Column("level", N_("Kind"), is_coded=True),
    Column("peak", N_("Peak"), Kind.BYTES),
    Column("peakTime", N_("Peak Time"), Kind.MILLISECONDS),
    Column("lowest", N_("Lowest"), Kind.BYTES),
    Column("first", N_("First Value"), Kind.BYTES),
    Column("last", N_("Last Value"), Kind.BYTES),
    Column("samples", N_("Samples"), Kind.COUNT),
)
_BLOCK_COUNT = Column("count", N_("Blocks"), Kind.COUNT, adds_up=True)
_RESERVED = Column(
    "reserved",
    N_("Reserved"),
    Kind.BYTES,
    help=N_("The memory taken from the device, whether or not it is in use."),
)
_LEVEL_COLUMNS = (
    _COMPONENT,
    Column("allocated", N_("Allocated"), Kind.BYTES, help=N_("The memory that live blocks hold.")),
    Column(
        "active",
        N_("Active"),
        Kind.BYTES,
        help=N_("The memory that is allocated, or released but still in use by a stream."),
    ),
    _RESERVED,
)
_RANK_COLUMNS = (
    Column("rank", N_("Rank"), Kind.ID, is_name=True),
    Column("device", N_("Device"), Kind.ID),
    Column(
        "peak",
        N_("Peak"),
        Kind.BYTES,
        help=N_("This comes from the component whose allocated memory has the highest peak."),
    ),
    Column(
        "share",
        N_("Share"),
        Kind.PERCENT,
        help=N_("This rank's peak, as a share of the highest peak of any rank."),
    ),
    Column("peakTime", N_("Peak Time"), Kind.MILLISECONDS, help=START.help),
    _RESERVED,
)
_LIFETIME_COLUMNS = (
    Column(
        "allocated",
        N_("Allocated At"),
        Kind.MILLISECONDS,
        help=N_("This is unknown for a block that was allocated before the capture began."),
    ),
    Column(
        "released",
        N_("Released At"),
        Kind.MILLISECONDS,
        help=N_("This is unknown for a block that was still allocated when the capture ended."),
    ),
    Column(
        "held",
        N_("Held For"),
        Kind.MICROSECONDS,
        help=N_("The time from the block's allocation to its release."),
    ),
    _COMPONENT,
    Column("totalAllocated", N_("Total Allocated at Allocation"), Kind.BYTES, hidden=True),
    Column("totalReserved", N_("Total Reserved at Allocation"), Kind.BYTES, hidden=True),
)


@dataclass(frozen=True, eq=False)
class Usage:
    """What the Memory page plots. Times are on the wall clock."""

    scope: Scope
    curves: list[Curve]
    """The memory curves, the main one first."""
    origin_ns: int
    span_ns: tuple[int, int] | None
    peak: Peak | None
    has_blocks: bool


def usage_in(scope: Scope) -> Usage:
    rank = scope.rank
    return Usage(
        scope,
        curves_of(rank),
        rank.origin_ns,
        window_ns(scope),
        peak_in(scope),
        bool(rank.table("allocations")),
    )


def curve_title(curve: Curve) -> str:
    return f"{curve.component} {_(LEVEL_NAMES[curve.level])}".strip()


def peaks_table(scope: Scope) -> Table:
    window, all_curves = window_of(scope), curves_of(scope.rank)
    found = [(curve, peak) for curve in all_curves if (peak := curve.peak(window))]
    levels = [curve.bytes[curve.during(window)] for curve, _peak in found]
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
    rows, whole = np.zeros(0, np.int64), 0.0
    if time_ns is not None:
        whole = held_bytes(scope.rank, time_ns)
        rows = np.flatnonzero(alive_at(scope.rank.table("allocations"), time_ns))
    return _blocks(scope.rank, rows, _("No recorded block is alive at this moment."), whole)


def holders_table(scope: Scope, time_ns: int | None = None, *, split: str) -> Table:
    """The memory held at a moment, by default the scope's peak, by one of `SPLITS`."""
    rank, name = scope.rank, Column("name", SPLITS[split], is_coded=True)
    columns = (name, _SIZE, _SHARE, _BLOCK_COUNT)
    if time_ns is None and (peak := peak_in(scope)):
        time_ns = peak.time_ns
    is_recorded = time_ns is not None and bool(rank.table("allocations"))
    why_empty = _("No recorded block is alive at this moment.") if is_recorded else _no_blocks(rank)
    holdings = holdings_at(rank, split, time_ns or 0)
    if is_recorded and split in ("module", "class") and not modules_of(rank):
        is_recorded, why_empty = False, _(NO_MODULES)
    notices = []
    if is_recorded and split == "phase":
        if not structure_of(rank).has_phases:
            is_recorded, why_empty = False, _("No phases were found among this rank's operators.")
        elif not has_origins(rank):
            notices.append(Notice.of("phases-by-device-time"))
    size = np.where(holdings["bytes"] < 2**62, holdings["bytes"], UNKNOWN).astype(np.int64)
    data = holdings.assign(
        size=size,
        share=percent_of(size, held_bytes(rank, time_ns or 0)),
    )
    data = data if is_recorded else data.take(slice(0))
    return Table(columns, data, sort="size", descending=True, notices=notices, why_empty=why_empty)


def levels_table(scope: Scope, time_ns: int) -> Table:
    """Each component's levels at a moment."""
    levels = {(c.component, c.level): c.at(time_ns) for c in curves_of(scope.rank)}
    components = list(dict.fromkeys(component for component, _level in levels))
    sizes = {
        level: integers_of(levels.get((name, level)) for name in components) for level in LEVELS
    }
    data = Frame(sizes, component=Text.of(name or None for name in components))
    return Table(hiding_unknown(_LEVEL_COLUMNS, data), data, sort="reserved", descending=True)


def rank_peaks_table(scope: Scope) -> Table:
    """The peak of each rank's main curve. Rows are those of `scope.ranks`, up to `MOST_RANKS`."""
    ranks, peaks, reserved = scope.ranks[:MOST_RANKS], [], []
    for rank in ranks:
        own, curves = replace(scope.keeping("step"), rank=rank), curves_of(rank)
        peaks.append(peak := peak_in(own))
        pools = (c for c in curves if (c.component, c.level) == (curves[0].component, "reserved"))
        reserved.append(next((pool.at(peak.time_ns) for pool in pools if peak), None))
    sizes = integers_of(peak and peak.bytes for peak in peaks)
    data = Frame(
        rank=integers_of(rank_numbers_of(scope)[:MOST_RANKS]),
        device=integers_of(rank.device for rank in ranks),
        peak=sizes,
        share=percent_of(sizes, max(sizes.max(), 0)),
        peakTime=integers_of(
            p and p.time_ns - r.origin_ns for p, r in zip(peaks, ranks, strict=True)
        ),
        reserved=integers_of(reserved),
    )
    cut = [Notice.of("first-ranks-only", count=MOST_RANKS)] if len(ranks) < len(scope.ranks) else []
    return Table(_RANK_COLUMNS, data, sort="peak", descending=True, notices=cut, scope=scope)


def _blocks(rank: Rank, rows: np.ndarray, why_empty: str, whole: float | None = None) -> Table:
    data, share = _block_details(rank), _SHARE
    if whole is None:
        whole = _total_bytes(data["size"][rows])
        share = replace(_SHARE, help=N_("The share of the total size of all rows."))
    data = data.assign(share=percent_of(data["size"], whole))
    columns = hiding_unknown((_NAME, _SIZE, share, *_LIFETIME_COLUMNS), data)
    why_empty = why_empty if data else _no_blocks(rank)
    return Table(columns, data, rows, "size", descending=True, why_empty=why_empty)


def _no_blocks(rank: Rank) -> str:
    if curves_of(rank):
        return _("Only totals were recorded. Single blocks come from operator_memory.csv.")
    return _(NO_MEMORY)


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
    TableSpec(
        "memory-by-operator",
        N_("Peak Memory by Operator"),
        partial(holders_table, split="operator"),
    ),
    TableSpec(
        "memory-by-module", N_("Peak Memory by Module"), partial(holders_table, split="module")
    ),
    TableSpec("memory-by-phase", N_("Peak Memory by Phase"), partial(holders_table, split="phase")),
    TableSpec("memory-blocks", N_("Memory Blocks"), blocks_table),
)
