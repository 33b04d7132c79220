"""The groupings of the Operators page, and the way from a group to its executions."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ascend_viewer.analysis.operators.columns import (
    cores_of,
    since_origin_ns,
    type_notices,
    types_or_names,
)
from ascend_viewer.analysis.operators.exposure import exposed_alone_ns, exposed_by_group_ns
from ascend_viewer.analysis.operators.statistics import (
    duration_statistics,
    percent_of,
    total_of,
    with_reported_mean,
)
from ascend_viewer.analysis.scoping import of_model, operators_in, range_ns, time_in_range_ns
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.modules import module_paths
from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_by, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import SUMMARY_COLUMNS, counter_names
from ascend_viewer.model.scope import PART_FILTERS, ROW_FILTERS, Scope
from ascend_viewer.tables.colour_keys import COMMUNICATION
from ascend_viewer.tables.definitions import operator_columns as columns
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.table import Column, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_OPERATORS

_SEARCHED = ("name", "type", "accCore", "inputShape", "outputShape")
_SHOWN_AFTER = {
    "exposedTime": ("totalTime", "duration"),
    "share": ("totalTime",),
    "role": ("name",),
    "unreported": ("transit",),
}
_STATISTIC_NAMES = {
    "count": "count",
    "totalTime": "total_ns",
    "avgTime": "mean_ns",
    "maxTime": "max_ns",
    "minTime": "min_ns",
    "p50": "p50_ns",
    "p95": "p95_ns",
    "deviation": "deviation_ns",
}


@dataclass(frozen=True)
class Grouping:
    keys: tuple[Column, ...]
    of_communication: bool = False
    details: tuple[Column, ...] = ()
    """Columns after the statistics, with a value for each group whose executions agree in it."""


GROUPINGS = {
    "operator-types": Grouping((columns.OP_TYPE, columns.CORE)),
    "operator-shapes": Grouping(
        (columns.OP_NAME, columns.SHAPE, columns.CORE), details=(columns.OP_TYPE,)
    ),
    "communication-types": Grouping((columns.OP_TYPE,), of_communication=True),
    "operator-type-shapes": Grouping((columns.OP_TYPE, columns.SHAPE, columns.CORE)),
}


@dataclass(frozen=True, eq=False)
class Statistics(Table):
    """A table of groups that remembers their members."""

    members: np.ndarray | None = None
    """Rows of the rank's operators; None for figures that were only reported."""
    member_groups: np.ndarray | None = None

    def operators_of(self, groups: Sequence[int] | np.ndarray) -> np.ndarray:
        """The operator rows behind these rows of `data`."""
        if self.members is None or self.member_groups is None:
            return np.zeros(0, np.int64)
        wanted = np.zeros(len(self.data), bool)
        wanted[np.asarray(groups, np.int64)] = True
        return self.members[wanted[self.member_groups]]

    def group_of(self, operator_rows: np.ndarray) -> int | None:
        """The row of `data` that holds exactly these operators, if one does."""
        if self.members is None or self.member_groups is None or not len(operator_rows):
            return None
        groups = self.member_groups[self.members == operator_rows[0]]
        is_whole = len(groups) and np.array_equal(self.operators_of(groups), operator_rows)
        return int(groups[0]) if is_whole else None


def statistics(
    scope: Scope, grouping: Grouping, rows: np.ndarray | None = None, search: str = ""
) -> Statistics:
    """Group the operators in scope, or just the ascending `rows`, or those that a search finds.

    Shares are always of the whole.
    """
    rank = scope.rank
    if not rank.operators and columns.SHAPE not in grouping.keys:
        return _reported_statistics(scope, grouping)
    whole = rows_in(scope, grouping.of_communication)
    members = whole if rows is None else rows
    if search:
        members = members[_found(rank, search)[members]]
    keys = Frame({key.key: _key_values(rank, key.key)[members] for key in grouping.keys})
    groups = group_rows(*keys.columns.values())
    span_ns, duration_ns = range_ns(scope), rank.operators["duration_ns"]
    with ThreadPoolExecutor(1) as beside:
        pending = beside.submit(lambda: duration_statistics(groups, duration_ns[members]))
        keys = keys.take(groups.first_rows).assign(
            colourKey=colour_keys(rank)[members[groups.first_rows]],
            exposedTime=exposed_by_group_ns(rank, members, groups, span_ns[1] if span_ns else None),
            **{c.key: groups.sole(_key_values(rank, c.key)[members]) for c in grouping.details},
        )
    figures = pending.result()
    notices = type_notices(rank)
    if scope.range_ns is not None:
        total_ns = groups.sum(_time_in_scope_ns(scope, members))
        if (total_ns != figures["total_ns"]).any():
            notices.append(Notice.of("totals-clipped"))
        figures = figures.assign(total_ns=total_ns)
    whole_ns = total_of(
        figures["total_ns"] if members is whole else _time_in_scope_ns(scope, whole)
    )
    table = _statistics_table(scope, grouping, keys, figures, whole_ns)
    if search and len(whole):
        table = replace(
            table, why_empty=_("No operator has this text in its name, type or shapes.")
        )
    return replace(
        table, members=members, member_groups=groups.ids, notices=notices, is_searched=True
    )


def executions(scope: Scope, rows: np.ndarray | None = None) -> Table:
    """Lists each execution of a kernel. The rows of `data` are those of the rank's operators."""
    from ascend_viewer.tables.definitions.kernels.efficiency import efficiency_columns

    rank = scope.rank
    counters = map(columns.counter_column, counter_names(rank.operators))
    efficiency, figures = efficiency_columns(scope)
    parts = structure_of(rank).operators.select(*PART_FILTERS)
    shown = (
        *(*columns.EXECUTION, *columns.KERNEL, *counters, *efficiency, *columns.KERNEL_IDS),
        columns.STEP,
        *(replace(part, hidden=True) for part in (columns.PHASE, columns.LAYER, columns.BLOCK)),
        *(columns.MODULE, columns.EXPOSED),
    )
    return Table(
        shown,
        _details(rank).assign(module=module_paths(rank), **parts.columns, **figures.columns),
        rows_in(scope, False) if rows is None else rows,
        sort="startTime",
        why_empty=_why_empty(scope, False),
        scope=scope,
    )


def collectives(scope: Scope, rows: np.ndarray | None = None) -> Table:
    """Lists each execution of a communication operator. `operator` in `data` is its row."""
    from ascend_viewer.analysis.communication.details import details_of

    rows = rows_in(scope, True) if rows is None else rows
    leading = [
        replace(c, hidden=c.key in ("type", "accCore", "waitTime")) for c in columns.EXECUTION
    ]
    shown = (
        *(*leading, columns.GROUP, *columns.COLLECTIVE.values()),
        *(replace(columns.STEP, hidden=True), columns.EXPOSED),
    )
    details = details_of(scope.rank, rows)
    data = _details(scope.rank)
    data = data.select("colourKey", *(c.key for c in shown if c.key in data)).take(rows)
    data = data.assign(operator=rows, **{c.key: details[n] for n, c in columns.COLLECTIVE.items()})
    return Table(
        hiding_unknown(shown, data),
        data,
        sort="startTime",
        why_empty=_why_empty(scope, True),
        scope=scope,
    )


def in_window_order(table: Table) -> Table:
    """Puts related columns side by side for the window. Files keep the released order."""
    ordered = list(table.columns)
    for key, neighbours in _SHOWN_AFTER.items():
        moved = [column for column in ordered if column.key == key]
        others = [column for column in ordered if column.key != key]
        if places := [i for i, column in enumerate(others) if column.key in neighbours]:
            ordered = [*others[: places[0] + 1], *moved, *others[places[0] + 1 :]]
    return replace(table, columns=ordered)


@per_rank
def colour_keys(rank: Rank) -> Text:
    """Each operator's type, unless its role is communication."""
    return types_or_names(rank).replaced(rank.operators["is_communication"], COMMUNICATION)


def rows_in(scope: Scope, of_communication: bool) -> np.ndarray:
    is_communication = scope.rank.operators["is_communication"]
    return np.flatnonzero(operators_in(scope) & (is_communication == of_communication))


def _time_in_scope_ns(scope: Scope, rows: np.ndarray) -> np.ndarray:
    spans = scope.rank.operators.select("start_ns", "duration_ns").take(rows)
    return time_in_range_ns(scope, spans["start_ns"], spans["duration_ns"])


def _found(rank: Rank, search: str) -> np.ndarray:
    searched = (c for c in (*columns.EXECUTION, *columns.KERNEL) if c.key in _SEARCHED)
    return np.logical_or.reduce(
        [
            Filter(c.key, search).matches(c, rank.operators[columns.MODEL_NAMES[c.key]])
            for c in searched
        ]
    )


def _key_values(rank: Rank, key: str) -> Text:
    if key == "opType":
        return types_or_names(rank)
    if key == "accCore":
        return cores_of(rank)
    return rank.operators["name" if key == "opName" else columns.MODEL_NAMES[key]]


@per_rank
def _details(rank: Rank) -> Frame:
    operators = rank.operators
    return Frame(
        {key: operators[name] for key, name in columns.MODEL_NAMES.items()},
        **operators.select(*counter_names(operators)).columns,
    ).assign(
        startTime=since_origin_ns(rank, operators["start_ns"]),
        colourKey=colour_keys(rank),
        step=steps_of(rank).of_operators,
        exposedTime=exposed_alone_ns(rank),
    )


def _statistics_table(
    scope: Scope, grouping: Grouping, keys: Frame, figures: Frame, whole_ns: int
) -> Statistics:
    data = keys.assign(
        **{key: figures[name] for key, name in _STATISTIC_NAMES.items()},
        share=percent_of(figures["total_ns"], whole_ns),
        cumulativeShare=percent_of(_running_totals_ns(figures["total_ns"]), whole_ns),
    )
    return Statistics(
        (*grouping.keys, *columns.STATISTICS, *grouping.details, columns.EXPOSED),
        data,
        sort="totalTime",
        descending=True,
        why_empty=_why_empty(scope, grouping.of_communication),
        scope=scope,
    )


def _running_totals_ns(total_ns: np.ndarray) -> np.ndarray:
    """Returns each row's sum with all larger rows, in the rows' own order."""
    timed = np.flatnonzero(total_ns != UNKNOWN)
    order = timed[stable_order(-total_ns[timed])]
    running_ns = np.full(len(total_ns), UNKNOWN)
    running_ns[order] = total_ns[order].cumsum()
    return running_ns


def _reported_statistics(scope: Scope, grouping: Grouping) -> Statistics:
    reported = scope.rank.table("reported_operators")
    reported = reported.assign(model=np.full(len(reported), UNKNOWN))
    wanted = (reported["is_communication"] == grouping.of_communication) & of_model(scope, reported)
    reported = reported.take(wanted & (not scope.without(*ROW_FILTERS).filters))
    reported = reported.assign(opType=reported["type"], accCore=reported["core"])
    names = [key.key for key in grouping.keys]
    # The vendor lists each model's executions on a line of its own.
    figures = group_by(reported, *names).agg(
        count=("count", "sum"),
        total_ns=("total_ns", "sum"),
        min_ns=("min_ns", "min"),
        max_ns=("max_ns", "max"),
    )
    figures, keys = with_reported_mean(figures), figures.select(*names)
    keys = keys.assign(exposedTime=np.full(len(keys), UNKNOWN))
    table = _statistics_table(scope, grouping, keys, figures, total_of(figures["total_ns"]))
    return replace(
        table,
        data=table.data.assign(
            colourKey=Text.repeat(COMMUNICATION, len(keys))
            if grouping.of_communication
            else keys["opType"]
        ),
        notices=[Notice.of("reported-figures", table=_("Operators"))] if reported else [],
    )


def _why_empty(scope: Scope, of_communication: bool) -> str:
    operators = scope.rank.operators
    if not operators:
        return _(NO_OPERATORS)
    if (operators["is_communication"] == of_communication).any():
        return _("No such operator starts in the chosen step, model or time range.")
    if of_communication:
        return _("This rank ran no communication operators.")
    return _("This rank ran only communication operators.")


def _statistics_spec(name: str, title: str) -> TableSpec:
    grouping = GROUPINGS[name]
    build = partial(statistics, grouping=grouping)
    return TableSpec(
        name,
        title,
        build,
        operator_columns=None if columns.SHAPE in grouping.keys else SUMMARY_COLUMNS,
        needs_only_its_scope=True,
    )


TABLES = (
    _statistics_spec("operator-types", N_("Computing Operator Type")),
    _statistics_spec("operator-shapes", N_("Computing Operator Name and Input Shape")),
    _statistics_spec("operator-type-shapes", N_("Computing Operator Type and Input Shape")),
    TableSpec("operators", N_("Computing Operator"), executions),
    _statistics_spec("communication-types", N_("Communication Operator Type")),
    TableSpec("communication", N_("Communication Operator"), collectives),
)
