"""The rows of a view, grouped by any one column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.columns.frame import Frame, Values, known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.stopping import stop_if_superseded
from ascend_viewer.tables.colour_keys import COLOUR_KEY
from ascend_viewer.tables.filters import FLOAT_DECIMALS
from ascend_viewer.tables.query import GroupedBy, View
from ascend_viewer.tables.table import Column, Kind, Table

ROW_COUNT = Column(
    "count(*)", N_("Rows"), Kind.COUNT, help=N_("The number of rows in the group."), adds_up=True
)
_STATISTICS = {
    "sum": (N_("Sum"), N_("The sum over the group's rows, without unknown cells.")),
    "share": (N_("Share"), N_("The group's sum, divided by the sum of all groups.")),
    "mean": (N_("Mean"), N_("The mean of the group's known cells.")),
    "p50": (N_("p50"), N_("The median: half of the group's known cells are no larger.")),
    "p95": (N_("p95"), N_("The 95th percentile: 95% of the group's known cells are no larger.")),
    "max": (N_("Max"), N_("The largest of the group's known cells.")),
    "unknown": (N_("Unknown"), N_("The group's rows that have no value, and so are left out.")),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupTable(Table):
    """One row for each value of its first column."""

    figure: Column | None
    """The column that the statistics are of."""
    members: np.ndarray
    """The rows that were grouped."""
    member_groups: np.ndarray

    def rows_of(self, groups: np.ndarray) -> np.ndarray:
        return self.members[np.isin(self.member_groups, groups)]

    def group_of(self, data_row: int) -> int | None:
        groups = self.member_groups[self.members == data_row]
        return int(groups[0]) if len(groups) else None


def figure_columns(columns: Sequence[Column]) -> list[Column]:
    """Returns the columns that statistics can be taken of."""
    return [column for column in columns if column.is_numeric and column.kind is not Kind.ID]


def groups_of(view: View, grouped_by: GroupedBy) -> GroupTable:
    """Groups a view's rows by one column. Raises `UsageError` if the table lacks it."""
    table = view.table
    key = replace(table.column(grouped_by.key), is_name=True, adds_up=False, hidden=False)
    keys = _keys(key, view.values(key.key))
    groups = group_rows(keys)
    columns: dict[Column, Values] = {key: groups.first(keys), ROW_COUNT: groups.counts}
    if figure := _figure(table, grouped_by):
        stop_if_superseded()
        with np.errstate(invalid="ignore", over="ignore"):  # a query may give infinities
            columns |= _statistics(figure, table.data[figure.key][view.rows], groups)
    data = Frame({column.key: values for column, values in columns.items()})
    if COLOUR_KEY in table.data and len(view):
        colour_keys = groups.sole(table.data[COLOUR_KEY][view.rows])
        if colour_keys.known.all():
            data = data.assign(**{COLOUR_KEY: colour_keys})
    return GroupTable(
        tuple(columns),
        data,
        sort=f"sum({figure.key})" if figure and figure.adds_up else ROW_COUNT.key,
        descending=True,
        scope=table.scope,
        figure=figure,
        members=view.rows,
        member_groups=groups.ids,
    )


def _keys(column: Column, values: Values) -> Values:
    """Rounds floats, so that a group holds the rows that `Filter.of_cell` finds."""
    if isinstance(values, Text) or values.dtype.kind != "f":
        return values
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float64).round(0 if column.time_decimals else FLOAT_DECIMALS)
    return np.where(np.isinf(rounded), values, rounded)


def _figure(table: Table, grouped_by: GroupedBy) -> Column | None:
    """Chooses the column for the statistics: the one asked for, or else a time or size to add."""
    return min(
        figure_columns(table.columns),
        key=lambda column: (
            column.key != grouped_by.figure,
            column.key == grouped_by.key,
            column.hidden,
            not column.adds_up,
            column.kind is not Kind.MICROSECONDS,
            column.kind is not Kind.BYTES,
        ),
        default=None,
    )


def _statistics(
    figure: Column, values: np.ndarray, groups: Groups
) -> Iterator[tuple[Column, np.ndarray]]:
    def column(name: str, kind: Kind = figure.kind, adds_up: bool = False) -> Column:
        title, meaning = _STATISTICS[name]
        made = Column(f"{name}({figure.key})", title, kind, help=meaning, adds_up=adds_up)
        if name in ("share", "unknown"):
            return made
        decimals = None if figure.decimals is None else max(figure.decimals, 3)
        return replace(
            made, decimals=decimals, unit=figure.unit, lower_is_better=figure.lower_is_better
        )

    if figure.kind is not Kind.MILLISECONDS:  # points in time have no sum
        sums = groups.sum(values)
        yield column("sum", adds_up=figure.adds_up), sums
        parts = np.where(known(sums), sums, np.nan)
        if figure.adds_up and not (parts < 0).any() and (whole := np.nansum(parts)):
            yield column("share", Kind.PERCENT, adds_up=True), parts * (100 / whole)
    fractional = Kind.NUMBER if figure.kind is Kind.COUNT else figure.kind
    p50, p95 = groups.quantiles(values, 0.5, 0.95)
    yield column("mean", fractional), groups.mean(values)
    yield column("p50", fractional), p50
    yield column("p95", fractional), p95
    yield column("max"), groups.max(values)
    if (is_unknown := ~known(values)).any():
        yield column("unknown", Kind.COUNT, adds_up=True), groups.sum(is_unknown)
