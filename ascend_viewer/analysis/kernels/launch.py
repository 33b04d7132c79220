"""One launch of a kernel capture: its cores, their balance and what limits them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from ascend_viewer.analysis.kernels.bounds import bounds_of
from ascend_viewer.analysis.kernels.pipes import shares_of_both_sides
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.kernel_schema import PIPES
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

UNITS = tuple(pipe for pipe in PIPES if pipe != "scalar")
"""The pipes that do the kernel's work. The scalar unit issues it, and may be busy waiting."""

_GM_PATHS = ("GM_to_L1", "L0C_to_GM", "GM_to_UB", "UB_to_GM")
"""The paths to and from global memory, without L1_to_GM, which the profiler only estimates."""
_IDLE_TIME = 0.1
_IDLE_WORK = 0.02
_SOME_WORK = 0.1


class Cores:
    """Some cores of a launch. A figure is None unless one of them has the counter."""

    def __init__(self, rows: Frame) -> None:
        self.rows = rows

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Cores:
        return Cores(self.rows.take(chosen))

    def total(self, *keys: str) -> float | None:
        values = np.concatenate([self.rows[key] for key in keys])
        return float(values[counted].sum(dtype=float)) if (counted := known(values)).any() else None

    def mean(self, key: str) -> float | None:
        return ratio(self.total(key), int(known(self.rows[key]).sum()))

    def share(self, *keys: str) -> float | None:
        """Returns these times as a share of the cores' time. Both are sums over the cores."""
        return ratio(self.total(*keys), self.take(known(self.rows[keys[0]])).total("time_ns"))

    @property
    def slowest_ns(self) -> int | None:
        return int(self.rows["time_ns"].max()) if self.rows else None

    @property
    def imbalance(self) -> float | None:
        """The slowest core's time over the mean."""
        return ratio(self.slowest_ns, self.mean("time_ns")) if len(self) > 1 else None

    def l2_hit_share(self, *ways: str) -> float | None:
        """Returns the L2 hit rate of `read` or `write` requests, or by default of both."""
        hits, misses = (
            [f"l2_{w}_{n}" for w in ways or ("read", "write")] for n in ("hits", "misses")
        )
        counted = ratio(self.total(*hits), self.total(*hits, *misses))
        return ratio(self.mean("l2_hit_percent"), 100) if counted is None and not ways else counted


class Launch:
    def __init__(self, rank: Rank, number: int) -> None:
        launches = rank.table("kernel_launches")
        self.rank, self.number = rank, number
        self.facts: dict[str, Any] = launches.row(number)
        """Its row of `kernel_launches`."""
        self.duration_ns: int | None = self.facts["duration_ns"]
        self.cores = Cores(rows_of_launch(rank, "kernel_cores", number))
        self.operator = None
        """Its row of the operators, unless the capture failed."""
        if not self.facts["has_failed"]:
            self.operator = int(np.sum(~launches["has_failed"][:number]))

    @property
    def title(self) -> str | None:
        """Its name without what the compiler adds."""
        return None if self.operator is None else self.rank.operators["type"][self.operator]

    @property
    def is_sound(self) -> bool:
        """Whether it has counters from which a verdict may be drawn."""
        is_flagged = self.operator is None or self.rank.operators["has_bad_counters"][self.operator]
        return bool(self.cores) and not is_flagged

    @cached_property
    def sides(self) -> dict[str, Cores]:
        """Its `cube` and `vector` cores, or just `core` on chips that do not split them."""
        names = self.cores.rows["core"]
        masks = {kind: names.contains(kind) for kind in ("cube", "vector")}
        masks["core"] = ~masks["cube"] & ~masks["vector"]
        return {kind: self.cores.take(mask) for kind, mask in masks.items() if mask.any()}

    @cached_property
    def blocks(self) -> Frame:
        """`block`, the `time_ns` of its slowest core, and `is_idle`.

        An idle block ends almost at once, or runs none of its units while it waits for the others.
        """
        rows = self.cores.rows
        groups = group_rows(rows["block"])
        time_ns = groups.max(rows["time_ns"])
        work_ns = groups.sum(np.maximum([rows[f"{unit}_ns"] for unit in UNITS], 0).sum(axis=0))
        longest_ns, most_ns = time_ns.max(initial=0), work_ns.max(initial=0)
        is_counted = groups.sum(known(rows["mte2_ns"])) > 0
        is_idle = time_ns < _IDLE_TIME * longest_ns
        is_idle |= (
            is_counted & (work_ns < _IDLE_WORK * most_ns) & (most_ns > _SOME_WORK * longest_ns)
        )
        return Frame(block=groups.first(rows["block"]), time_ns=time_ns, is_idle=is_idle)

    @property
    def idle_blocks(self) -> list[int]:
        return self.blocks["block"][self.blocks["is_idle"]].tolist()

    @cached_property
    def working(self) -> dict[str, Cores]:
        """`sides` without the idle blocks."""
        kept = {
            k: c.take(~np.isin(c.rows["block"], self.idle_blocks)) for k, c in self.sides.items()
        }
        return {kind: cores for kind, cores in kept.items() if cores}

    @cached_property
    def bound(self) -> dict[str, Any]:
        """A row of `bounds_of` with the share of each pipe, for the working cores."""
        figures: dict[str, float | None] = {"core_share": self.cores.slowest_ns}
        for side, kind in (("aic_", "cube"), ("aiv_", "vector"), ("", "core")):
            cores = self.working.get(kind) if self.is_sound else None
            figures.setdefault(f"{side}core_share", cores.mean("time_ns") if cores else None)
            figures |= {side + pipe: cores.share(f"{pipe}_ns") for pipe in PIPES if cores}
        columns = {key: np.array([value], float) for key, value in figures.items()}
        columns["core_share"] = np.fmax(columns["aic_core_share"], columns["aiv_core_share"])
        shares = shares_of_both_sides(columns)
        return bounds_of(shares).assign(**shares).row(0)

    def bytes_on(self, path: str) -> float | None:
        return self.cores.total(f"{path}_bytes")

    @property
    def gm_bytes(self) -> float | None:
        """All that the cores load from and store to global memory, whether or not L2 holds it."""
        return self.cores.total(*(f"{path}_bytes" for path in _GM_PATHS))

    def gbps_on(self, path: str) -> float | None:
        """All cores' bytes over the launch's duration, in 10^9 bytes a second."""
        return ratio(self.bytes_on(path), 1000 * (self.facts["exact_us"] or 0))


def ratio(part: float | None, whole: float | None) -> float | None:
    return None if part is None or not whole else part / whole


def rows_of_launch(rank: Rank, table: str, number: int | None) -> Frame:
    rows = rank.table(table)
    first, last = rows["launch"].searchsorted(np.array([0, 1], np.int32) + (number or 0)).tolist()
    return rows.take(slice(first, last))


def is_kernel_capture(rank: Rank) -> bool:
    return rank.provides("kernel_launches")


@per_rank
def launches_of(rank: Rank) -> list[Launch]:
    return [Launch(rank, number) for number in range(len(rank.table("kernel_launches")))]


def launch_in(scope: Scope) -> Launch | None:
    """Returns the launch that the scope names, or else the first."""
    return next(iter(launches_of(scope.rank)[scope.launch or 0 :]), None)


def launches_in(scope: Scope) -> list[Launch]:
    """Returns the launch that the scope names, or else all."""
    launches = launches_of(scope.rank)
    return launches if scope.launch is None else launches[scope.launch : scope.launch + 1]
