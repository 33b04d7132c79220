"""Showing a table of the model as it is, column for column."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.columns.frame import Frame, Values, known
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table

_FIRST_ROWS = 1000

Fields = dict[str, Column]
"""Columns, by the model's name for their values."""


def table_of(scope: Scope, fields: Fields, frame: Frame, why_empty: str, **details: Any) -> Table:
    """Returns a model table under these columns, with times counted from the first operator.

    The data keeps `start_ns` and `duration_ns`, with which a row leads to the timeline.
    """
    data = {
        column.key: since_origin_ns(scope.rank, frame[name])
        if column.kind is Kind.MILLISECONDS and len(frame)
        else frame[name]
        for name, column in fields.items()
    }
    data |= {name: frame[name] for name in ("start_ns", "duration_ns") if name in frame}
    shown = Frame(data)
    return Table(hiding_unknown(fields.values(), shown), shown, why_empty=why_empty, **details)


def hiding_unknown(columns: Iterable[Column], data: Frame) -> list[Column]:
    """The same columns, of which the window hides those without a single value."""
    return [
        column
        if column.hidden or not data or _has_a_value(data[column.key])
        else replace(column, hidden=True)
        for column in columns
    ]


def _has_a_value(values: Values) -> bool:
    return bool(known(values[:_FIRST_ROWS]).any() or known(values).any())
