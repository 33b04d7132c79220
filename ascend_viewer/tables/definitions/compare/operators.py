"""A statistics table of a candidate beside that of its baseline, largest change first."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.compare.counts import Iterations, are_alike, step_count, step_counts
from ascend_viewer.analysis.compare.noise import Estimate, noise_between, stands_out
from ascend_viewer.analysis.compare.spread import time_per_step
from ascend_viewer.analysis.operators.statistics import ratio_of
from ascend_viewer.analysis.scoping import operators_in, within_steps
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.colour_keys import IS_NOISE
from ascend_viewer.tables.definitions.compare.columns import FIGURES
from ascend_viewer.tables.definitions.compare.keys import Pairs, matches
from ascend_viewer.tables.definitions.operators import GROUPINGS, Statistics, statistics
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.names import steps_text
from ascend_viewer.tables.table import Table

DEFAULT_GROUPING = "operator-types"

_CHANGES = (
    N_("new"), N_("gone"), N_("unchanged"), N_("slower"), N_("faster"), N_("within noise"),
    N_("spread unknown"),
)  # fmt: skip
_PER_EXECUTION = (
    "perCallPercent", "baselinePerCall", "candidatePerCall", "baselineCalls", "candidateCalls",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Side:
    """The baseline or the candidate."""

    scope: Scope
    statistics: Statistics
    groups: np.ndarray
    """For each row of `statistics`, its row of the comparison."""
    size: int
    """The number of rows in the comparison."""
    steps: int
    in_steps: np.ndarray | None
    """A mask over the rank's operators, if some lie in no step and are counted apart."""
    listed: np.ndarray | None = None
    """A mask over the rows of the comparison, if a filter leaves some out."""

    @cached_property
    def executions(self) -> Frame:
        """A row for each execution: its operator `row`, `group`, `duration_ns` and `is_counted`.

        A reported total stands as one execution, without a row.
        """
        table = self.statistics
        if table.members is None or table.member_groups is None:
            rows, groups = np.full(len(self.groups), -1), self.groups
            durations_ns = table.data["totalTime"]
        else:
            rows, groups = table.members, self.groups[table.member_groups]
            durations_ns = self.scope.rank.operators["duration_ns"][rows]
        is_counted = np.ones(len(rows), bool) if self.in_steps is None else self.in_steps[rows]
        found = Frame(row=rows, group=groups, duration_ns=durations_ns, is_counted=is_counted)
        return found if self.listed is None else found.take(self.listed[groups])

    @cached_property
    def totals(self) -> Frame:
        """For each row of the comparison: `time_ns` and `count` in the steps."""
        if self.in_steps is not None:
            return self._totals_of(self.executions["is_counted"])
        groups, data = Groups.numbered(self.groups, self.size), self.statistics.data
        totals = Frame(time_ns=_sums(groups, data["totalTime"]), count=_sums(groups, data["count"]))
        listed = True if self.listed is None else self.listed
        return Frame({name: np.where(listed, totals[name], 0) for name in totals})

    @cached_property
    def outside(self) -> Frame:
        """Like `totals`, for the executions that lie in no step."""
        return self._totals_of(~self.executions["is_counted"])

    @property
    def total_ns(self) -> float:
        """The time of all rows, per step."""
        return float(np.nansum(self.totals["time_ns"])) / self.steps

    @property
    def calls(self) -> float:
        """The number of executions per step."""
        return float(np.nansum(self.totals["count"])) / self.steps

    @property
    def lacks_durations(self) -> bool:
        """It has operators, and none of them has a time."""
        return bool(self.executions["is_counted"].any()) and not self.total_ns > 0

    @property
    def extent(self) -> str:
        """What the times per step were averaged over."""
        if self.scope.range_ns is not None:
            return _("the time range")
        if self.scope.step is not None:
            return steps_text(self.scope.step)
        if self.steps > 1 and self.scope.rank.operators and not steps_of(self.scope.rank).is_marked:
            steps = ngettext("{count:,} inferred step", "{count:,} inferred steps", self.steps)
            return steps.format(count=self.steps)
        return ngettext("{count:,} step", "{count:,} steps", self.steps).format(count=self.steps)

    def operators_of(self, rows: np.ndarray) -> np.ndarray:
        """This side's operator rows behind these rows of the comparison."""
        return self.statistics.operators_of(np.flatnonzero(np.isin(self.groups, rows)))

    def estimate(self, outside: bool = False) -> Estimate:
        """Estimates each row's time per step or, with `outside`, its total outside the steps."""
        executions = self.executions.select("row", "group")
        executions = executions.take(
            (self.executions["is_counted"] != outside) & (executions["row"] >= 0)
        )
        steps = 1 if outside else self.steps
        by_step = not outside and steps == step_count(self.scope)
        found = time_per_step(
            self.scope.rank, executions["row"], executions["group"], self.size, steps, by_step
        )
        return found._replace(value=(self.outside if outside else self.totals)["time_ns"] / steps)

    def _totals_of(self, chosen: np.ndarray) -> Frame:
        groups = Groups.numbered(self.executions["group"][chosen], self.size)
        return Frame(
            time_ns=_sums(groups, self.executions["duration_ns"][chosen]), count=groups.counts
        )


@dataclass(frozen=True, eq=False)
class Comparison(Table):
    baseline: Side = field(kw_only=True)
    candidate: Side = field(kw_only=True)

    @property
    def percent(self) -> float:
        """The change in the rows' summed time per step; infinite if the baseline took none."""
        before_ns, after_ns = self.baseline.total_ns, self.candidate.total_ns
        if before_ns == 0:
            return np.inf if after_ns else 0.0
        return 100 * (after_ns - before_ns) / before_ns

    def per_execution(self) -> "Comparison":
        """The same rows, showing their mean executions: for sides that did unequal work."""
        columns = [replace(c, hidden=c.key not in _PER_EXECUTION) for c in FIGURES]
        data = self.data
        is_clear = stands_out(data["baselinePerCall"], data["candidatePerCall"], np.nan)
        return replace(
            self,
            columns=[*self.columns[: -len(FIGURES)], *columns],
            data=data.assign(**{IS_NOISE: ~is_clear}),
        )

    def filtered(self, filters: Sequence[Filter]) -> "Comparison":
        """Keeps the rows that pass, in the totals too. A pair passes under either of its names."""
        if not filters:
            return self
        listed, name = np.ones(len(self.data), bool), self.columns[0].key
        for one in filters:
            column = self.column(one.key)
            passes = one.matches(column, self.data[column.key])
            if column.key == name:
                former = one.matches(column, self.data["pairedWith"].fill(self.data[name]))
                passes = passes & former if one.is_negated else passes | former
            listed &= passes
        assert self.rows is not None
        return replace(
            self,
            rows=self.rows[listed[self.rows]],
            why_empty=_("No row passes the filters.") if self else self.why_empty,
            baseline=replace(self.baseline, listed=listed),
            candidate=replace(self.candidate, listed=listed),
        )


def comparison(
    baseline: Scope,
    candidate: Scope,
    by: str = DEFAULT_GROUPING,
    pairs: Pairs | None = None,
    iterations: Iterations = (None, None),
) -> Comparison:
    grouping, scopes = GROUPINGS[by], (baseline, candidate)
    counts = step_counts(*scopes, iterations)
    # Where one side borrows the other's number of steps, nothing tells its set-up apart.
    has_own_steps = any(iterations) or counts == tuple(map(step_count, scopes))
    masks = [_in_steps(scope) if has_own_steps else None for scope in scopes]
    tables = [statistics(scope, grouping) for scope in scopes]
    keys, groups, notices = matches(tables, [scope.rank for scope in scopes], grouping, pairs or {})
    before, after = map(Side, scopes, tables, groups, [len(keys)] * 2, counts, masks)
    data = keys.assign(**_differences(before, after))
    if not any(notice.code == "compared-through-names" for notice in notices):
        notices += [notice for table in tables for notice in table.notices]
    if any(mask is not None for mask in masks):
        notices.append(Notice.of("compared-within-steps"))
    shared = (data["baselineCalls"] > 0) & (data["candidateCalls"] > 0)
    if not are_alike(data["baselineCalls"][shared].sum(), data["candidateCalls"][shared].sum()):
        calls = {"baseline": before.calls, "candidate": after.calls}
        notices.append(Notice.of("compared-unlike-work", **calls))
    return Comparison(
        hiding_unknown((*grouping.keys, *FIGURES), data),
        data,
        np.lexsort((-data["candidateTime"], -np.abs(data["difference"]))),
        notices=list(dict.fromkeys(notices)),
        why_empty=tables[1].why_empty,
        baseline=before,
        candidate=after,
    )


def _in_steps(scope: Scope) -> np.ndarray | None:
    if scope.range_ns is not None or (inside := within_steps(scope)) is scope:
        return None
    return operators_in(inside)


def _sums(groups: Groups, values: np.ndarray) -> np.ndarray:
    sums = groups.sum(values)
    return np.where(known(sums), sums, np.nan)


def _differences(before: Side, after: Side) -> dict[str, np.ndarray | Text]:
    """Returns the `FIGURES`. A group that ran in no step is judged by what ran outside them."""
    sides = before, after
    is_apart = (before.totals["count"] == 0) & (after.totals["count"] == 0)
    old, new = before.estimate(), after.estimate()
    difference_ns, noise_ns = new.value - old.value, noise_between(old, new)
    if is_apart.any():
        noise_ns = np.where(is_apart, noise_between(*(s.estimate(True) for s in sides)), noise_ns)
    judged_ns, calls, per_call_ns = [], [], []
    for side, estimate in zip(sides, (old, new), strict=True):
        outside, totals = side.outside, side.totals
        judged_ns.append(np.where(is_apart, outside["time_ns"], estimate.value))
        calls.append(np.where(is_apart, outside["count"], totals["count"]))
        total_ns = np.where(is_apart, outside["time_ns"], totals["time_ns"])
        per_call_ns.append(ratio_of(total_ns, calls[-1]))
    is_new, is_gone, growth_ns = calls[0] == 0, calls[1] == 0, judged_ns[1] - judged_ns[0]
    noise_ns = np.where(is_new | is_gone, np.nan, noise_ns)
    is_clear = stands_out(judged_ns[0], judged_ns[1], noise_ns)
    tests = [is_new, is_gone, np.abs(growth_ns) < 0.5, is_clear & (growth_ns > 0), is_clear]
    tests += [known(growth_ns) & known(noise_ns), known(growth_ns)]
    return {
        "baselineTime": old.value,
        "candidateTime": new.value,
        "difference": difference_ns,
        "percent": _percent(difference_ns, old.value),
        "change": Text.coded(np.select(tests, range(len(tests)), -1), _CHANGES),
        "noise": noise_ns,
        "baselineCalls": (before.totals["count"] / before.steps).round(2),
        "candidateCalls": (after.totals["count"] / after.steps).round(2),
        "baselinePerCall": per_call_ns[0],
        "candidatePerCall": per_call_ns[1],
        "perCallDifference": per_call_ns[1] - per_call_ns[0],
        "perCallPercent": _percent(per_call_ns[1] - per_call_ns[0], per_call_ns[0]),
        "speedup": np.where(is_new, np.nan, ratio_of(old.value, new.value)),
        "baselineOutside": np.where(before.outside["count"], before.outside["time_ns"], np.nan),
        "candidateOutside": np.where(after.outside["count"], after.outside["time_ns"], np.nan),
        IS_NOISE: ~(is_clear | is_new | is_gone),
    }


def _percent(change: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.where(change == 0, 0, 100 * ratio_of(change, before))
