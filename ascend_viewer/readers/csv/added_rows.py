"""Rows that someone added to a table: blank ones, and totals or averages under any label.

The profiler's rows say what they describe: a name, a core, a device, a moment. An added row leaves
most of that out, or its figures are the sum or the mean of other rows.
"""

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text

_LABELS = ("name", "type", "component", "kind", "core", "level", "originals", "device_label")
"""The columns that say what a row describes, the most specific first."""
_MOMENTS = ("start_ns", "end_ns", "time_ns", "allocated_ns", "released_ns")
_IDENTITY = (*_LABELS, "device", "step", "start_ns", "end_ns", "time_ns")
_FIGURES = (
    *("count", "duration_ns", "total_ns", "host_ns", "device_ns", "computing_ns"),
    *("bytes", "reserved", "total_bytes"),
)
_EMPTY = r"^[\s\-–—/]*$"
_TOTAL = r"(?i)((^|\s)(sub)?totals?|合计|总计|汇总|小计)[:：]?\s*$"
"""The labels that mark a row as a total even if its figures are out of date."""
_MOST_IN_A_ROW = 3
"""How many added rows may follow each other, as a subtotal, a total and an average do."""


def added_rows(rows: Frame) -> tuple[np.ndarray, int]:
    """Returns a mask of the added rows, and the number of them that are not blank.

    `N/A` must still be text in `rows`.
    """
    filled = {key: _is_filled(rows[key]) for key in {*_IDENTITY, *_MOMENTS} if key in rows}

    def count_filled(keys: tuple[str, ...]) -> np.ndarray:
        return sum((filled[key] for key in keys if key in filled), np.zeros(len(rows), np.int8))

    is_timed = count_filled(_MOMENTS) > 0
    if is_timed.all() and all(cells.all() or not cells.any() for cells in filled.values()):
        return np.zeros(len(rows), bool), 0
    figures = [rows[key] for key in _FIGURES if key in rows]
    is_used = np.any([*filled.values(), *map(known, figures)], axis=0)
    usual = tuple(k for k in _IDENTITY if k in rows and 2 * filled[k].sum() >= is_used.sum())
    gaps = len(usual) - count_filled(usual)
    label = next((rows[key] for key in _LABELS if key in rows), Text.repeat("", len(rows)))
    is_bare = (count_filled(_LABELS) <= 1) & (gaps >= np.clip(len(usual), 1, 2))
    is_added = ~is_used | (~is_timed & (is_bare | label.matches(_TOTAL)))
    has_gaps = gaps > is_timed  # a timed row may well lack one thing, such as its step
    # A label that complete rows bear is an operator's name.
    uses = np.bincount(label.codes[~has_gaps], minlength=len(label.values))[label.codes]
    is_suspect = np.where(has_gaps, (uses == 0) | label.matches(_EMPTY), ~is_timed & (uses == 1))
    for _round in range(_MOST_IN_A_ROW if figures and len(rows) > 2 and is_suspect.any() else 0):
        left = np.flatnonzero(~is_added)
        values = np.column_stack([np.maximum(cells[left], 0.0) for cells in figures])
        if not len(found := _summing_rows(values, is_suspect[left], has_gaps[left])):
            break
        is_added[left[found]] = True
    return is_added, int(np.sum(is_added & is_used))


def _is_filled(values: np.ndarray | Text) -> np.ndarray:
    return ~values.matches(_EMPTY) if isinstance(values, Text) else known(values)


def _summing_rows(values: np.ndarray, is_suspect: np.ndarray, has_gaps: np.ndarray) -> np.ndarray:
    """Returns the suspects that are the sum or mean of other rows.

    Those may be all the others, all above or below the suspect, or its own group.
    """
    rows, end = np.flatnonzero(is_suspect), len(values)
    own, has_gaps = values[rows], has_gaps[rows]
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    breaks = np.r_[-1, rows[has_gaps], end]
    group_start = breaks[np.searchsorted(breaks, rows) - 1] + 1
    group_end = breaks[np.searchsorted(breaks, rows, "right")]
    is_first, is_last = rows < _MOST_IN_A_ROW, rows >= end - _MOST_IN_A_ROW
    fewest = np.where(has_gaps, 2, 3)
    # Among rows that are all alike, each is the mean of the others.
    may_be_mean = (has_gaps | is_first | is_last) & (values[rows - 1] != own).any(axis=1)
    is_found = np.zeros(len(rows), bool)
    for total, count, applies in (
        (sums[end] - own, np.full(len(rows), end - 1), True),
        (sums[rows], rows, is_last | has_gaps),
        (sums[end] - sums[rows + 1], end - rows - 1, is_first | has_gaps),
        (sums[rows] - sums[group_start], rows - group_start, has_gaps),
        (sums[group_end] - sums[rows + 1], group_end - rows - 1, has_gaps),
    ):
        is_mean = may_be_mean & (count >= 3) & _agree(own, total / np.maximum(count, 1)[:, None], 0)
        is_found |= applies & (count >= fewest) & (is_mean | _agree(own, total, count[:, None]))
    return rows[is_found]


def _agree(figures: np.ndarray, total: np.ndarray, terms: np.ndarray | int) -> np.ndarray:
    """For each row, whether all its figures agree with `total` to the digits that they show."""
    rounding = np.select([figures % step == 0 for step in (1000, 100, 10)], [500, 50, 5], 0.5)
    rounding = np.clip(figures / 1000, 0.5, rounding) + np.minimum(terms / 2, figures / 1e4)
    agrees = (figures == 0) | (np.abs(figures - total) <= rounding)
    return agrees.all(axis=1) & figures.any(axis=1)
