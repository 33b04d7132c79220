"""The rows or groups that a query picks from a table, worked out without any widget."""

from dataclasses import dataclass, replace

from ascend_viewer.i18n import ngettext
from ascend_viewer.tables.groups import GroupTable, groups_of
from ascend_viewer.tables.query import GroupedBy, Query, View, view_of
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.widgets.table_contents import Contents, contents_of


@dataclass(frozen=True, eq=False)
class Answer:
    query: Query
    rows: View
    groups: GroupTable | None
    contents: Contents
    """What the grid shows: the groups if there are any, and otherwise the rows."""


def fitted_to(table: Table, query: Query) -> Query:
    """The query without what refers to columns that this table lacks."""
    keys, grouped_by = {one.key for one in table.columns}, query.grouped_by
    return replace(
        query,
        sort=query.sort if query.sort in keys else None,
        descending=query.descending and query.sort in keys,
        filters=tuple(kept for kept in query.filters if kept.key in keys),
        grouped_by=grouped_by if grouped_by and grouped_by.key in keys else None,
    )


def answer_to(table: Table, query: Query, before: Answer | None) -> Answer:
    """Applies a query. The groups of `before` are reused if only their order changes."""
    has_same_rows = (
        before is not None
        and before.rows.table is table
        and choice_of_rows(before.query) == choice_of_rows(query)
    )
    if before and has_same_rows and before.groups is not None:
        rows, groups = before.rows, before.groups
    else:
        # One that is only half typed waits, and holds neither the others nor new rows back.
        usable = [one for one in query.filters if not one.complaint(table.column(one.key))]
        rows = view_of(table, replace(query, filters=usable))
        if query.grouped_by is None:
            return Answer(query, rows, None, contents_of(rows))
        groups = groups_of(rows, query.grouped_by)
    assert query.grouped_by is not None
    sort, descending = sort_of(groups, query.grouped_by)
    return Answer(query, rows, groups, contents_of(view_of(groups, Query(sort, descending))))


def choice_of_rows(query: Query) -> Query:
    """The query without what only changes the order."""
    if grouped_by := query.grouped_by:
        query = replace(query, grouped_by=GroupedBy(grouped_by.key, grouped_by.figure))
    return replace(query, sort=None, descending=False) if query.top is None else query


def sort_of(table: Table, order: Query | GroupedBy) -> tuple[str | None, bool]:
    if any(column.key == order.sort for column in table.columns):
        return order.sort, order.descending
    return table.sort, table.descending


def count_text(answer: Answer) -> str:
    count, total = len(answer.rows), len(answer.rows.table)
    text = ngettext("{total:,} row", "{total:,} rows", total)
    if count < total:
        text = ngettext("{count:,} of {total:,} row", "{count:,} of {total:,} rows", total)
    text = text.format(count=count, total=total)
    if answer.groups is None:
        return text
    groups = ngettext("{rows} in {count:,} group", "{rows} in {count:,} groups", len(answer.groups))
    return groups.format(rows=text, count=len(answer.groups))
