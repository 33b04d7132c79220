"""Where in time a row of a query's result lies."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import cell
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank
from ascend_viewer.tables.table import Column, Table

_LONGEST_NS = 2**62


class Span(NamedTuple):
    rank: Rank
    start_ns: int
    """Its start on the wall clock."""
    duration_ns: int
    operator: int | None
    """The row of the rank's operators that has this very start and duration."""
    title: str


def has_spans(table: Table) -> bool:
    """Whether it has numbers under `startTime` (or `start`), in ms, and `duration`, in µs."""
    return bool(_named(table, "starttime", "start") and _named(table, "duration"))


def span_of(table: Table, row: int) -> Span | None:
    """Returns a row's span, or None if it lacks a time or a valid rank.

    This reads the operators.
    """
    start_ns = _time_ns(table, row, _named(table, "starttime", "start"), 10**6)
    duration_ns = _time_ns(table, row, _named(table, "duration"), 10**3)
    if start_ns is None or duration_ns is None or duration_ns < 0:
        return None
    if (rank := _rank_of(table, row)) is None:
        return None
    start_ns += rank.origin_ns
    operators = rank.operators
    rows = np.flatnonzero(operators["start_ns"] == start_ns)
    rows = rows[operators["duration_ns"][rows] == duration_ns]
    texts = (values[row] for values in table.data.columns.values() if isinstance(values, Text))
    title = next(filter(None, texts), "")
    return Span(rank, start_ns, duration_ns, int(rows[0]) if len(rows) else None, title)


def _named(table: Table, *keys: str) -> Column | None:
    return next((c for c in table.columns if c.key.lower() in keys and c.is_numeric), None)


def _time_ns(table: Table, row: int, column: Column | None, unit_ns: int) -> int | None:
    if column is None or (value := cell(table.data[column.key], row)) is None:
        return None
    time_ns = value if column.time_decimals else value * unit_ns
    return round(time_ns) if abs(time_ns) < _LONGEST_NS else None


def _rank_of(table: Table, row: int) -> Rank | None:
    assert table.scope is not None
    column, profile = _named(table, "rank"), table.scope.profile
    if column is None or (number := cell(table.data[column.key], row)) is None:
        return table.scope.rank
    return dict(zip(profile.rank_numbers, profile.ranks, strict=True)).get(number)
