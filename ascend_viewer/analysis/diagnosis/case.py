"""A scope as the rules see it. What several rules need is worked out once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ascend_viewer.analysis.communication import Job, summary_of
from ascend_viewer.analysis.communication.fused import is_fused
from ascend_viewer.analysis.communication.summary import Breakdown
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.patterns import patterns_of
from ascend_viewer.analysis.host.gaps import gaps_between, idle_in, with_causes
from ascend_viewer.analysis.kernels.ceilings import floors
from ascend_viewer.analysis.kernels.chips import Chip, likeliest_chip
from ascend_viewer.analysis.kernels.distinct import kernels_of
from ascend_viewer.analysis.kernels.judging import judged_kernels
from ascend_viewer.analysis.kernels.launch import launches_in
from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.analysis.operators.exposure import Exposure
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import COMMUNICATION_CORE, empty_table
from ascend_viewer.model.scope import Scope

WholeJob = Callable[[], Job]
"""Returns the job of all the profile's ranks, or raises `MissingData` if they are not read yet."""

NEEDS_LEVEL_1 = N_(
    "Needs operator types, cores and shapes. Capture with msprof --task-time=l1, or in torch_npu "
    "with profiler_level=ProfilerLevel.Level1."
)
NEEDS_CHIP = N_(
    "Needs the chip's figures. Name the chip with --chip, or enter them on the Kernels page."
)
NEEDS_HOST_CALLS = N_(
    "Needs the host's calls. Capture with msprof --ascendcl=on --runtime-api=on, or in torch_npu "
    "with ProfilerActivity.CPU, and open the folder with its trace, database or raw data."
)


class Case:
    """The input of every rule: a scope, with its operators and its idle time.

    `kernels` are the timed compute operators in scope, and most masks here are over them. Kernels
    that wait for other ranks are left out, so that no rule blames their code. `collectives` are the
    collectives in scope. Both have `row`, `start_ns`, `duration_ns` and `end_ns`. `total_ns` is the
    time of which findings state their share.
    """

    def __init__(self, scope: Scope, whole_job: WholeJob, set_up: Intervals | None = None) -> None:
        """`set_up` is idle time that no rule is to judge."""
        self.scope = scope
        self.rank = scope.rank
        self.operators = scope.rank.operators
        self.whole_job = whole_job
        self.overlap, self._set_up = overlap_in(scope), set_up
        if set_up:
            self.overlap = replace(self.overlap, window=self.overlap.window - set_up)
        self.total_ns = self.overlap.window.total_ns or sum(
            launch.duration_ns or launch.cores.slowest_ns or 0 for launch in launches_in(scope)
        )
        if not self.total_ns:
            self.total_ns = Breakdown.sum_of(step_times(scope).rows).total_ns or 0
        if not self.total_ns:
            self.total_ns = int(self.type_totals["total_ns"].sum())
        timed = known(self.operators["start_ns"]) & (self.operators["duration_ns"] > 0)
        inside = operators_in(scope) & timed
        self._from_outside = self._overlapping_scope(timed & ~inside)
        fused = is_fused(self.rank)
        self._fused = self._executions(inside & fused)
        self.kernels = self._executions(inside & ~self.operators["is_communication"] & ~fused)
        if not scope.picks_rows:
            inside[self._from_outside["row"]] = True  # a span of time counts all that runs in it
        self.collectives = self._executions(
            inside & self.operators["core"].isin(COMMUNICATION_CORE)
        )

    def column(self, name: str) -> Any:
        """Returns a column of the operators, with one value for each of `kernels`."""
        return self.operators[name][self.kernels["row"]]

    def has(self, table: str) -> bool:
        """Whether a table of the model has rows; for the operators, timed ones in scope."""
        return bool(self.overlap.window if table == "operators" else self.rank.table(table))

    def require(self, *names: str) -> None:
        """Raise `MissingData` unless the capture fills these columns for compute operators."""
        computes = ~self.operators["is_communication"]
        if not all((known(self.operators[name]) & computes).any() for name in names):
            raise MissingData(NEEDS_LEVEL_1)

    def share(self, time_ns: float) -> float:
        """Returns this time as a fraction of the scope's total."""
        return time_ns / max(self.total_ns, 1)

    @cached_property
    def job(self) -> Job:
        """All ranks of the profile or, until they have been read, this rank alone."""
        try:
            return self.whole_job()
        except MissingData:
            return Job([summary_of(self.scope, empty_table("transfers"))])

    @property
    def job_position(self) -> int:
        """This rank's position among the ranks of `job`."""
        return self.scope.profile.ranks.index(self.rank) if len(self.job.summaries) > 1 else 0

    @cached_property
    def chip(self) -> Chip:
        return likeliest_chip(self.scope)

    @cached_property
    def kernel_ids(self) -> np.ndarray:
        """For each of `kernels`, the row of its distinct kernel in `floors` and `pipes`."""
        return kernels_of(self.rank).ids[self.kernels["row"]].astype(np.intp)

    @cached_property
    def type_totals(self) -> Frame:
        """The export's own statistics of kernels by type. Empty if the scope has a filter."""
        totals = self.rank.table("reported_operators")
        is_whole = not self.scope.filters
        return totals.take(~totals["is_communication"] & (totals["total_ns"] > 0) & is_whole)

    @cached_property
    def pattern(self) -> np.ndarray:
        """Each kernel's `Pattern`, or -1. Rules with vaguer advice leave such kernels out."""
        members, patterns = patterns_of(self.rank), np.full(len(self.operators), -1, np.int8)
        patterns[members["row"]] = members["pattern"]
        return patterns[self.kernels["row"]]

    @cached_property
    def floors(self) -> Frame:
        """For each distinct kernel, the least time that the chip's roofline allows."""
        return floors(self.rank, self.chip, self.kernels["row"], self.scope.typed_work)

    @cached_property
    def pipes(self) -> Frame:
        """For each distinct kernel, its pipe ratios and its bound. See `judged_kernels`."""
        return judged_kernels(self.rank, self.kernels["row"], self.chip)

    @cached_property
    def idle(self) -> Intervals:
        return idle_in(self.scope) - self._set_up if self._set_up else idle_in(self.scope)

    @cached_property
    def gaps(self) -> Frame:
        """The idle intervals as rows, each with the operators around it and its cause."""
        return with_causes(self.rank, gaps_between(self.rank, self.idle))

    @property
    def chip_caveat(self) -> list[Sentence]:
        """A sentence that says that the chip was assumed, or none if it is known."""
        template = N_("The capture names no chip, so this assumes a {chip}.")
        return [Sentence(template, chip=self.chip.name)] if self.chip.is_assumed else []

    def types_of(self, rows: np.ndarray) -> Text:
        return take_or_unknown(types_or_names(self.rank), rows)

    def exposed_ns(self, chosen: np.ndarray) -> np.ndarray:
        """Returns each chosen kernel's time with no other work beside it, each moment once."""
        return self._exposure.in_sets_ns(chosen)[chosen]

    def kernel_evidence(
        self, chosen: np.ndarray, wasted: np.ndarray | None = None, **texts: Text
    ) -> Frame:
        """Returns evidence for the kernels in the mask `chosen`.

        Each saves its exposed time, but no more than the `wasted` fraction of its duration.
        """
        executions, saving_ns = self.kernels.take(chosen), self.exposed_ns(chosen)
        if wasted is not None:
            saving_ns = np.minimum(saving_ns, wasted * executions["duration_ns"])
        return self.execution_evidence(executions, saving_ns, **texts)

    def execution_evidence(self, executions: Frame, saving_ns: np.ndarray, **texts: Text) -> Frame:
        """Returns evidence for executions that have an operator `row`, with the given savings."""
        names = self.operators["name"][executions["row"]]
        return evidence_of(executions, saving_ns, names, operator=executions["row"], **texts)

    def _executions(self, chosen: np.ndarray) -> Frame:
        """The chosen operators' times and rows. `end_ns` is cut off at the end of the scope."""
        rows = np.flatnonzero(chosen)
        executions = self.operators.select("start_ns", "duration_ns").take(rows)
        limit_ns = np.maximum(executions["start_ns"], self.overlap.window.end_ns.max(initial=0))
        return executions.assign(row=rows, end_ns=np.minimum(end_ns(executions), limit_ns))

    def _overlapping_scope(self, outside: np.ndarray) -> Frame:
        """Returns the operators in this mask that run at some moment of the scope."""
        executions = self._executions(outside)
        return executions.take(
            self.overlap.window.covered_ns(executions["start_ns"], executions["end_ns"]) > 0
        )

    @cached_property
    def _other_work(self) -> Intervals:
        """Communication, fused kernels, and operators of other steps, models or times."""
        others = Frame.concat([self._from_outside, self._fused])
        busy = Intervals.union_of(others["start_ns"], others["end_ns"])
        return self.overlap.communication | busy

    @cached_property
    def _exposure(self) -> Exposure:
        return Exposure(self.kernels["start_ns"], self.kernels["end_ns"], self._other_work)
