"""What a grid must know of a view to lay it out, gathered off the UI thread from a sample."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import known
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.cells import display_parts, for_screen, shown_text
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column, Kind

_TOP_ROWS = 40
_SAMPLED_ROWS = 500


@dataclass(frozen=True, eq=False)
class ScreenColumn:
    column: Column
    """The column, with as many decimals as the screen shows."""
    widest: list[str]
    """Cells that should fit, without their units."""
    texts: list[str]
    """Sorted cells of a text column, from which a cell that is cut must still differ."""
    full_bar: float | None = None
    """The value at which a bar fills the cell. None where there are no bars."""


@dataclass(frozen=True, eq=False)
class Contents:
    view: View
    columns: list[ScreenColumn]


def contents_of(view: View) -> Contents:
    spread = view.rows[:: len(view) // _SAMPLED_ROWS + 1]
    rows = np.concatenate([view.rows[:_TOP_ROWS], spread, view.rows[-1:]])
    columns = []
    for column in view.columns:
        values = view.table.data[column.key][rows]
        if isinstance(values, Text):
            columns.append(_of_text(column, values))
        else:
            columns.append(_of_numbers(for_screen(column, view.table.data), values, view))
    return Contents(view, columns)


def _of_text(column: Column, sample: Text) -> ScreenColumn:
    """Picks the cells that should fit, leaving out the few very long ones further down."""
    sample = shown_text(column, sample.compact())
    by_length = sorted(sample.labels, key=len)
    at_top = sorted(sample[:_TOP_ROWS].compact().labels, key=len)
    widest = [*at_top[-3:], *by_length[len(by_length) * 9 // 10 :][:1]]
    return ScreenColumn(column, widest, sorted(sample.labels))


def _of_numbers(column: Column, sample: np.ndarray, view: View) -> ScreenColumn:
    sample = sample[np.isfinite(sample) & known(sample)]
    extremes = [sample.min().item(), sample.max().item()] if len(sample) else []
    if column.adds_up and extremes:  # room for the footer
        extremes.append(2 * float(sample.mean(dtype=float)) * len(view))
    widest = [display_parts(column, value)[0] for value in extremes]
    if column.kind in (Kind.MICROSECONDS, Kind.BYTES):
        widest.append("888.8" if column.lower_is_better is None else "+888.8")
    return ScreenColumn(column, widest, [], _full_bar(column, view))


def _full_bar(column: Column, view: View) -> float | None:
    """The value of a full bar: 100, or the largest where the shares are parts of one whole."""
    if column.kind is not Kind.PERCENT or column.lower_is_better is not None:
        return None
    if not column.adds_up:
        return 100
    shares = view.table.data[column.key]
    return float(shares.max(where=np.isfinite(shares), initial=0)) or 100
