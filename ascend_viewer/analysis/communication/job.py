"""The open ranks of a job, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.communication.clocks import offsets_from
from ascend_viewer.analysis.communication.exchanges import match_exchanges
from ascend_viewer.analysis.communication.late import LateRanks, late_ranks
from ascend_viewer.analysis.communication.layout import Layout, layout_of
from ascend_viewer.analysis.communication.limits import Limit, limits_of
from ascend_viewer.analysis.communication.matching import groups_in, match_collectives
from ascend_viewer.analysis.communication.split import Split, split_of
from ascend_viewer.analysis.communication.summary import Summary, known_sum
from ascend_viewer.analysis.communication.waits import with_waits
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text


class Job:
    """Compares the summaries of a job's open ranks. It also works, with less to say, for one.

    Its methods identify a rank by its position in `summaries`.
    """

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.summaries = summaries
        self._executions, self._groups = match_collectives(summaries)
        self.clock_offsets_ns = offsets_from(self._executions, self._groups, len(summaries))
        self._pairs = match_exchanges(self._executions, summaries, self.clock_offsets_ns)
        self._matched = [*(group.rows for group in self._groups), self._pairs]
        self._splits: dict[int, Split] = {}

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.summaries, self._executions, self._pairs)

    @cached_property
    def limits(self) -> list[Limit]:
        """The stage and the single ranks that the others wait for, and why; often neither."""
        return limits_of(self._times, self.layout)

    @property
    def largest_group(self) -> int:
        """How many ranks the largest group is known to have, open or not."""
        return int(self._executions["group_size"].max(initial=0)) if self._executions else 0

    @property
    def has_peers(self) -> bool:
        """Whether any two ranks with known times work together, so that they can be compared."""
        return len(np.unique(self._times["cohort"])) < len(self._times)

    @property
    def is_limiting(self) -> np.ndarray:
        """A mask of the ranks that the others wait for."""
        mask = np.zeros(len(self.summaries), bool)
        for limit in self.limits:
            mask[limit.ranks] = True
        return mask

    def peer_of(self, rank: int) -> int:
        """The rank to compare this one with. The job must have two or more.

        For a limiting rank, that is the peer of its limit. For another, or if that peer has no
        operators, it is the rank that computes most alike, if possible in the same stage.
        """
        model = next((limit.peer for limit in self.limits if rank in limit.ranks), rank)
        computing_ns = integers_of(one.times.computing_ns for one in self.summaries)
        is_reported = np.array([one.is_reported for one in self.summaries])
        lacks_operators = is_reported | ~known(computing_ns)
        computing_ns = computing_ns.clip(0) - self.waits_in_kernels_ns.clip(0)
        unlikeness = np.abs(computing_ns - computing_ns[model])
        unlikeness[model] = -1
        stages = self.layout.stages
        order = np.lexsort((unlikeness, stages != stages[model], lacks_operators))
        return int(order[order != rank][0])

    @cached_property
    def executions(self) -> Frame:
        """Every rank's `Summary.collectives`, in scope or not.

        They have the columns of `with_waits`, and also these.

        rank, end_ns
        collective       equal for the executions that belong together
        crosses_stages   ranks of several pipeline stages take part
        """
        if not (executions := self._executions):
            return executions
        collective = np.arange(len(executions))
        for matched in self._matched:
            present = matched >= 0
            collective[matched[present]] = (present * matched.max(axis=0))[present]
        same, stages = group_rows(collective), self.layout.stages[executions["rank"]]
        crosses_stages = (same.min(stages) != same.max(stages))[same.ids]
        executions = executions.assign(collective=collective, crosses_stages=crosses_stages)
        return with_waits(executions, self.layout)

    def executions_of(self, rank: int) -> Frame:
        if not self.executions:
            return self.executions
        return self.executions.take(
            slice(*np.searchsorted(self.executions["rank"], [rank, rank + 1]))
        )

    def late(self, seen_from: int | None = None) -> LateRanks:
        """Returns the rank that each collective in scope waited for.

        The scope is judged on the rank `seen_from` or, without one, on any rank.
        """
        alone = sum(
            self._executions["in_scope"][member.rows].sum()
            for group in self._groups
            for member in group.members
        ) - sum(self._executions["in_scope"][g.rows[g.rows >= 0]].sum() for g in self._groups)
        return late_ranks(self.executions, self._matched, seen_from, int(alone))

    def split(self, rank: int) -> Split:
        """The rank's exposed communication in scope, by what the time went on."""
        if rank not in self._splits:
            self._splits[rank] = split_of(self.summaries[rank], self.executions_of(rank))
        return self._splits[rank]

    def kernel_waits(self, rank: int) -> Frame:
        """The rank's fused kernels in scope, each with an estimated `wait_ns`.

        They have their operator `row`, `kind`, `start_ns` and `duration_ns`. With `from_peers`, the
        kernel was found on other ranks too. Without peers or similar ones, no wait is known.
        """
        if not (executions := self.executions_of(rank)):
            none = np.zeros(0, np.int64)
            times = dict.fromkeys(("row", "start_ns", "duration_ns", "wait_ns"), none)
            return Frame(times, kind=Text.of([]), from_peers=none > 0)
        waits = executions.select("row", "kind", "start_ns", "duration_ns").assign(
            wait_ns=np.minimum(executions["kernel_wait_ns"], executions["inside_ns"]),
            from_peers=executions["ranks"] > 1,
        )
        return waits.take(executions["is_fused"] & executions["in_scope"])

    @cached_property
    def waits_in_kernels_ns(self) -> np.ndarray:
        """For each rank, the sum of its `kernel_waits`; unknown without operators."""
        return integers_of(map(self._wait_in_kernels_ns, range(len(self.summaries))))

    def _wait_in_kernels_ns(self, rank: int) -> int | None:
        summary = self.summaries[rank]
        if summary.is_reported or summary.times.computing_ns is None:
            return None
        if not (waits := self.kernel_waits(rank)):
            return 0
        wait_ns = known_sum(waits["wait_ns"])
        return wait_ns and min(wait_ns, summary.times.computing_ns)

    @cached_property
    def _times(self) -> Frame:
        times = [summary.times for summary in self.summaries]
        in_kernels_ns = self.waits_in_kernels_ns.clip(0)
        exposed_ns = integers_of(one.not_overlapped_ns for one in times).clip(0)
        rows = Frame(
            rank=np.arange(len(times)),
            computing_ns=integers_of(one.computing_ns for one in times).clip(0) - in_kernels_ns,
            idle_ns=integers_of(one.free_ns for one in times),
            waiting_ns=exposed_ns + in_kernels_ns - self._waits_for_others_ns(),
            total_ns=integers_of(one.total_ns or None for one in times),
            cohort=self._cohorts(),
        )
        return rows.take(known(rows["total_ns"]))

    def _waits_for_others_ns(self) -> np.ndarray:
        """Each rank's exposed time in collectives that ranks which are not open may hold up."""
        waits_ns = np.zeros(len(self.summaries), np.int64)
        if self.executions:
            for rank in np.unique(self.executions["rank"][self.executions["is_held"]]).tolist():
                if executions := self.split(rank).executions:
                    waits_ns[rank] = executions["unexplained_ns"][executions["is_held"]].sum()
        return waits_ns

    def _cohorts(self) -> np.ndarray:
        """Returns ids that are equal for ranks which keep in step, through a chain of groups.

        Ranks that have only totals are all taken to keep in step.
        """
        cohorts = np.arange(len(self.summaries))
        teams = [[member.rank for member in group.members] for group in self._groups]
        if self._executions:
            others = self._executions.select("rank", "group", "group_hash").take(
                ~self._executions["is_fused"]
            )
            teams += [[one.rank for one in group] for group in groups_in(others, self.summaries)]
        for team in teams:
            cohorts[np.isin(cohorts, cohorts[team])] = cohorts[team[0]]
        is_bare = [one.is_reported and not one.collectives for one in self.summaries]
        return np.where(is_bare, UNKNOWN, cohorts)
