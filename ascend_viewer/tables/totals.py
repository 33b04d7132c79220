"""The sums of the columns that add up."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import known
from ascend_viewer.model.stopping import stop_if_superseded
from ascend_viewer.tables.query import View


class Total(NamedTuple):
    value: float | None
    """The sum, in the unit that the column holds. None if no cell is known."""
    unknown_count: int
    """The cells that the sum leaves out."""


class Totals(NamedTuple):
    row_count: int
    by_key: dict[str, Total]


def totals_of(view: View) -> Totals:
    keys = [column.key for column in view.columns if column.adds_up]
    return Totals(len(view), {key: _total(view, key) for key in keys})


def _total(view: View, key: str) -> Total:
    total, known_count = 0, 0
    for chunk in view.chunks():
        stop_if_superseded()
        values = view.table.data[key][chunk.rows]
        has_value = known(values)
        wide = np.float64 if values.dtype.kind == "f" else np.int64
        total += values.sum(dtype=wide, where=has_value).item()
        known_count += int(np.count_nonzero(has_value))
    return Total(total if known_count else None, len(view) - known_count)
