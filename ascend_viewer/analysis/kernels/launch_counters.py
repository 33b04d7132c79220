"""A launch's counters, summed over its cores and named so that two launches can be compared."""

from collections.abc import Iterator
from typing import NamedTuple

from ascend_viewer.analysis.kernels.launch import Cores, Launch, ratio
from ascend_viewer.i18n import N_
from ascend_viewer.model.kernel_schema import INNER_PATHS, PATHS, PIPES, TRANSFER_PIPES

WAIT_TITLES = {
    "cube_wait": N_("Cube waiting"),
    "vector_wait": N_("Vector waiting"),
    "mte1_wait": N_("MTE1 waiting"),
    "mte2_wait": N_("MTE2 waiting"),
    "mte3_wait": N_("MTE3 waiting"),
    "scalar_wait": N_("Scalar waiting"),
    "core_wait": N_("Waiting for another core"),
}
STALL_TITLES = {
    "fetch_stall": N_("Scalar waiting for its code"),
    "cube_stall": N_("Scalar stalled by cube"),
    "vector_stall": N_("Scalar stalled by vector"),
    "mte1_stall": N_("Scalar stalled by MTE1"),
    "mte2_stall": N_("Scalar stalled by MTE2"),
    "mte3_stall": N_("Scalar stalled by MTE3"),
    "ub_stall": N_("Scalar stalled by UB"),
}
CONFLICT_TITLES = {
    "bank_conflict": N_("UB bank conflicts"),
    "bank_group_conflict": N_("UB bank group conflicts"),
    "unit_conflict": N_("Execution unit conflicts"),
    "mte_conflict": N_("Conflicts with MTE"),
}
_BUSY_TITLES = (
    N_("Cube busy"), N_("Vector busy"), N_("Scalar busy"), N_("MTE1 busy"), N_("MTE2 busy"),
    N_("MTE3 busy"), N_("Fixpipe busy"),
)  # fmt: skip
_TIME_TITLES = (
    dict(zip(PIPES, _BUSY_TITLES, strict=True)) | WAIT_TITLES | STALL_TITLES | CONFLICT_TITLES
)
_INSTRUCTION_TITLES = (N_("MTE1 instructions"), N_("MTE2 instructions"), N_("MTE3 instructions"))
_LOADS, _STORES = ("GM_to_UB_bytes", "GM_to_L1_bytes"), ("UB_to_GM_bytes",)
TRANSFER_BYTES = {"mte2": _LOADS, "mte3": _STORES}
"""What each pipe moves between the cores and global memory."""


class Counter(NamedTuple):
    cores: str | None
    """The kind of core, or None for the whole launch."""
    name: str
    """Marked with `N_`, or the name of a memory path."""
    unit: str
    """`ns`, `B`, `%`, `MHz`, or nothing for a count or a factor."""
    value: float | None


def counters_of(launch: Launch) -> list[Counter]:
    """Returns the counters that the capture has. Times are means over the working cores."""
    counters = [*_of_launch(launch)]
    for kind, cores in launch.working.items():
        counters += _of_cores(kind, cores)
    return [counter for counter in counters if counter.value is not None]


def transfer_bytes(cores: Cores, pipe: str) -> float | None:
    """The mean size of a pipe's transfers. It errs low, since flags count as instructions."""
    return ratio(cores.total(*TRANSFER_BYTES[pipe]), cores.total(f"{pipe}_instructions")) or None


def percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _of_launch(launch: Launch) -> Iterator[Counter]:
    cores = launch.cores
    yield Counter(None, N_("Duration"), "ns", launch.duration_ns)
    yield Counter(None, N_("Slowest core"), "ns", cores.slowest_ns)
    yield Counter(None, N_("Block Num"), "", launch.facts["blocks"])
    yield Counter(None, N_("Idle blocks"), "", len(launch.idle_blocks) if len(cores) > 1 else None)
    yield Counter(None, N_("Clock"), "MHz", launch.facts["mhz"])
    for name, ways in (
        (N_("L2 hit rate"), ()),
        (N_("L2 read hit rate"), ("read",)),
        (N_("L2 write hit rate"), ("write",)),
    ):
        yield Counter(None, name, "%", percent(cores.l2_hit_share(*ways)))
    yield Counter(None, N_("L2 misses"), "", cores.total("l2_read_misses", "l2_write_misses"))
    yield from (Counter(None, path, "B", launch.bytes_on(path)) for path in (*PATHS, *INNER_PATHS))


def _of_cores(kind: str, cores: Cores) -> Iterator[Counter]:
    yield Counter(kind, N_("Core time"), "ns", cores.mean("time_ns"))
    for key, title in _TIME_TITLES.items():
        yield Counter(kind, title, "ns", cores.mean(f"{key}_ns"))
    for pipe, title in zip(TRANSFER_PIPES, _INSTRUCTION_TITLES, strict=True):
        yield Counter(kind, title, "", cores.total(f"{pipe}_instructions"))
    for pipe, title in (("mte2", N_("Bytes per load")), ("mte3", N_("Bytes per store"))):
        yield Counter(kind, title, "B", transfer_bytes(cores, pipe))
    yield Counter(kind, N_("Vector operations"), "", cores.total("vector_operations"))
    yield Counter(
        kind, N_("Instruction cache misses"), "%", percent(cores.mean("icache_miss_ratio"))
    )
