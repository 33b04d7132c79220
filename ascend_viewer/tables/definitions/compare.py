"""A statistics table of a candidate beside that of its baseline, largest change first."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.operators.columns import lacks_types
from ascend_viewer.analysis.operators.compare import (
    are_alike,
    breakdown_per_step_ns,
    noise_ns,
    step_count,
    step_counts,
    variance_per_step,
)
from ascend_viewer.analysis.operators.statistics import ratio_of
from ascend_viewer.analysis.scoping import within_steps
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.operators import GROUPINGS, Grouping, Statistics, statistics
from ascend_viewer.tables.names import steps_text
from ascend_viewer.tables.table import Column, Kind, Table

DEFAULT_GROUPING = "operator-types"

_CHANGES = (
    N_("new"),
    N_("gone"),
    N_("unchanged"),
    N_("within noise"),
    N_("slower"),
    N_("faster"),
)
_ONE_SIDED_NOTICES = {"inputShape": "compared-without-shapes", "accCore": "compared-without-cores"}
_PER_STEP = N_("The group's total time, divided by the number of steps.")
_FIGURES = (
    Column("baselineTime", N_("Baseline"), Kind.MICROSECONDS, help=_PER_STEP, adds_up=True),
    Column("candidateTime", N_("Candidate"), Kind.MICROSECONDS, help=_PER_STEP, adds_up=True),
    Column(
        "difference",
        N_("Difference"),
        Kind.MICROSECONDS,
        help=N_("The candidate's time minus the baseline's, per step."),
        lower_is_better=True,
        adds_up=True,
    ),
    Column(
        "percent",
        N_("Relative Difference"),
        Kind.NUMBER,
        unit="%",
        help=N_("The difference divided by the baseline's time."),
        lower_is_better=True,
    ),
    Column(
        "change",
        N_("Change"),
        help=N_("A row counts as slower or faster only if its difference exceeds the noise."),
        is_coded=True,
    ),
    Column(
        "noise",
        N_("Noise"),
        Kind.MICROSECONDS,
        help=N_(
            "The largest difference that the spread between steps or executions would explain."
        ),
    ),
    Column(
        "perCallDifference",
        N_("Difference per Execution"),
        Kind.MICROSECONDS,
        help=N_("The change in the mean duration of one execution."),
        lower_is_better=True,
    ),
    Column(
        "perCallPercent",
        N_("Relative per Execution"),
        Kind.NUMBER,
        unit="%",
        help=N_("The difference per execution, divided by the baseline's time per execution."),
        hidden=True,
        lower_is_better=True,
    ),
    Column(
        "baselinePerCall",
        N_("Baseline per Execution"),
        Kind.MICROSECONDS,
        help=N_("The mean duration of one execution."),
        hidden=True,
    ),
    Column(
        "candidatePerCall",
        N_("Candidate per Execution"),
        Kind.MICROSECONDS,
        help=N_("The mean duration of one execution."),
        hidden=True,
    ),
    Column(
        "baselineCalls",
        N_("Baseline Count"),
        Kind.NUMBER,
        decimals=None,
        help=N_("Executions per step in the baseline."),
        adds_up=True,
    ),
    Column(
        "candidateCalls",
        N_("Candidate Count"),
        Kind.NUMBER,
        decimals=None,
        help=N_("Executions per step in the candidate."),
        adds_up=True,
    ),
)


@dataclass(frozen=True, eq=False)
class Side:
    """The baseline or the candidate."""

    scope: Scope
    statistics: Statistics
    groups: np.ndarray
    """For each row of `statistics`, its row of the comparison."""
    steps: int

    @property
    def total_ns(self) -> float:
        """Per step."""
        totals_ns = self.statistics.data["totalTime"]
        return totals_ns.sum(where=known(totals_ns)) / self.steps

    @cached_property
    def breakdown_ns(self) -> tuple[float, float, float] | None:
        """Computing, exposed communication and idle time per step, if the operators tell."""
        return breakdown_per_step_ns(self.statistics.scope or self.scope, self.steps)

    @property
    def lacks_durations(self) -> bool:
        """It has operators, and none of them has a time."""
        return bool(self.statistics) and not self.total_ns > 0

    @property
    def calls(self) -> float:
        """Per step."""
        counts = self.statistics.data["count"]
        return counts.sum(where=known(counts)) / self.steps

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


@dataclass(frozen=True, eq=False)
class Comparison(Table):
    baseline: Side = field(kw_only=True)
    candidate: Side = field(kw_only=True)

    @property
    def percent(self) -> float:
        """The change in total time per step; infinite if the baseline took none."""
        before_ns, after_ns = self.baseline.total_ns, self.candidate.total_ns
        if before_ns == 0:
            return np.inf if after_ns else 0.0
        return 100 * (after_ns - before_ns) / before_ns

    @property
    def headline(self) -> str:
        if self.baseline.lacks_durations or self.candidate.lacks_durations:
            return _(
                "The change in total time is unknown, because the baseline or the candidate has "
                "no durations."
            )
        return _(
            "Total time per step: {before} in the baseline ({before_extent}), "
            "{after} in the candidate ({after_extent}), {percent:+.2f} %."
        ).format(
            before=duration_text(self.baseline.total_ns),
            before_extent=self.baseline.extent,
            after=duration_text(self.candidate.total_ns),
            after_extent=self.candidate.extent,
            percent=self.percent,
        )


def grouping_named(name: str) -> str:
    """One of `GROUPINGS`, whatever the letter case. Raises `UsageError`."""
    if name.lower() not in GROUPINGS:
        message = _("{name} is not a statistics table. The statistics tables are: {names}")
        raise UsageError(message.format(name=name, names=", ".join(GROUPINGS)))
    return name.lower()


def comparison(baseline: Scope, candidate: Scope, by: str = DEFAULT_GROUPING) -> Comparison:
    grouping, scopes = GROUPINGS[by], (baseline, candidate)
    counts = step_counts(*scopes)
    # Where one side borrows the other's number of steps, nothing tells its set-up apart.
    has_own_steps = counts == tuple(map(step_count, scopes))
    counted = [within_steps(s) if has_own_steps and s.range_ns is None else s for s in scopes]
    tables = [statistics(scope, grouping) for scope in counted]
    keys = [table.data.select(*(key.key for key in grouping.keys)) for table in tables]
    both, one_sided, notices = _comparable_keys(keys, scopes, grouping)
    groups = group_rows(*(both[key] for key in both if key not in one_sided))
    own_groups = np.split(groups.ids, [len(tables[0])])
    before, after = map(Side, scopes, tables, own_groups, counts)
    is_by_type = "opType" in both and not grouping.of_communication
    colours = both["opType"] if is_by_type else _stacked(tables, "colourKey")
    data = both.assign(colourKey=colours).take(groups.first_rows)
    data = data.assign(**{key: groups.sole(both[key]) for key in one_sided})
    data = data.assign(**_differences(_figures(before, groups.size), _figures(after, groups.size)))
    if not any(notice.code == "compared-through-names" for notice in notices):
        notices += [notice for table in tables for notice in table.notices]
    if any(narrowed is not scope for narrowed, scope in zip(counted, scopes, strict=True)):
        notices.append(Notice.of("compared-within-steps"))
    return Comparison(
        (*grouping.keys, *_FIGURES),
        data,
        np.lexsort((-data["candidateTime"], -np.abs(data["difference"]))),
        notices=list(dict.fromkeys([*notices, *_work_notices(before, after)])),
        why_empty=tables[1].why_empty,
        baseline=before,
        candidate=after,
    )


def _stacked(tables: list[Statistics], key: str) -> Text:
    return Text.concat([table.data[key] for table in tables])


def _comparable_keys(
    keys: list[Frame], scopes: tuple[Scope, Scope], grouping: Grouping
) -> tuple[Frame, list[str], list[Notice]]:
    """Both sides' keys, stacked, and those that only one side's profiling level recorded."""
    notices = []
    is_typeless = [lacks_types(scope.rank) for scope in scopes]
    if "opType" in keys[0] and not grouping.of_communication and is_typeless[0] != is_typeless[1]:
        poor, rich = is_typeless.index(True), is_typeless.index(False)
        keys[poor] = keys[poor].assign(opType=_types_in(scopes[rich], keys[poor]["opType"]))
        notices.append(Notice.of("compared-through-names"))
    one_sided = [
        key
        for key in keys[0]
        if key in _ONE_SIDED_NOTICES
        and all(keys)
        and keys[0][key].known.any() != keys[1][key].known.any()
    ]
    notices += [Notice.of(_ONE_SIDED_NOTICES[key]) for key in one_sided]
    if "accCore" in keys[0] and all(scope.rank.provides("kernel_launches") for scope in scopes):
        one_sided.append("accCore")  # a kernel stays the same when tuning moves it to other cores
    return Frame.concat(keys), one_sided, notices


def _types_in(scope: Scope, names: Text) -> Text:
    """The type that the scope's rank gives to operators of each name, or else the name."""
    operators = scope.rank.operators
    examples = operators.select("name", "type").take(group_rows(operators["name"]).first_rows)
    codes = Text.concat([examples["name"], names]).codes
    same = find(codes[: len(examples)], codes[len(examples) :])
    return take_or_unknown(examples["type"], same).fill(names)


def _figures(side: Side, size: int) -> Frame:
    table = side.statistics

    def summed(key: str) -> np.ndarray:
        values = table.data[key]
        sums = np.bincount(side.groups, np.where(values == UNKNOWN, 0, values), size)
        is_listed = np.bincount(side.groups, minlength=size) > 0
        is_stated = np.bincount(side.groups, known(values), size) > 0
        return np.where(is_listed & ~is_stated, np.nan, sums)

    total_ns, count = summed("totalTime"), summed("count")
    variance = np.full(size, np.nan)
    if table.members is not None and table.member_groups is not None:
        groups = side.groups[table.member_groups]
        variance = variance_per_step(side.scope.rank, table.members, groups, size, side.steps)
    return Frame(
        time_ns=total_ns / side.steps,
        calls=count / side.steps,
        per_call_ns=ratio_of(total_ns, count),
        variance=variance,
    )


def _differences(before: Frame, after: Frame) -> dict[str, np.ndarray | Text]:
    difference_ns = after["time_ns"] - before["time_ns"]
    per_call_ns = after["per_call_ns"] - before["per_call_ns"]
    is_new, is_gone = before["calls"] == 0, after["calls"] == 0
    noise = np.where(is_new | is_gone, np.nan, noise_ns(before["variance"], after["variance"]))
    size_ns = np.abs(difference_ns)
    tests = is_new, is_gone, size_ns < 0.5, size_ns <= noise, difference_ns > 0, difference_ns < 0
    return {
        "baselineTime": before["time_ns"],
        "candidateTime": after["time_ns"],
        "difference": difference_ns,
        "percent": _percent(difference_ns, before["time_ns"]),
        "change": Text.coded(np.select(tests, range(len(tests)), -1), _CHANGES),
        "noise": noise,
        "baselineCalls": before["calls"].round(2),
        "candidateCalls": after["calls"].round(2),
        "baselinePerCall": before["per_call_ns"],
        "candidatePerCall": after["per_call_ns"],
        "perCallDifference": per_call_ns,
        "perCallPercent": _percent(per_call_ns, before["per_call_ns"]),
    }


def _percent(change: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.where(change == 0, 0, 100 * ratio_of(change, before))


def _work_notices(before: Side, after: Side) -> list[Notice]:
    if not (before.calls and after.calls) or are_alike(before.calls, after.calls):
        return []
    return [Notice.of("compared-unlike-work", baseline=before.calls, candidate=after.calls)]
