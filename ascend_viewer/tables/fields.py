"""Showing a table of the model as it is, column for column."""

from typing import Any

from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table

Fields = dict[str, Column]
"""Columns, by the model's name for their values."""


def table_of(scope: Scope, fields: Fields, frame: Frame, why_empty: str, **details: Any) -> Table:
    """Wall-clock times are shown as times after the rank's first operator."""
    data = {
        column.key: since_origin_ns(scope.rank, frame[name])
        if column.kind is Kind.MILLISECONDS and len(frame)
        else frame[name]
        for name, column in fields.items()
    }
    return Table(tuple(fields.values()), Frame(data), why_empty=why_empty, **details)
