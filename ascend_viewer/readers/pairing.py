"""Matching the records that open something with those that close it."""

import numpy as np

from ascend_viewer.columns.frame import Values
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order


def closing_rows(opens: np.ndarray, *keys: Values) -> np.ndarray:
    """For each opening row, the next row with the same keys if that one closes; otherwise -1.

    The rows must be in time order, and those that do not open, close.
    """
    group = group_rows(*keys).ids
    order = stable_order(group)
    first, second = order[:-1], order[1:]
    is_pair = opens[first] & ~opens[second] & (group[first] == group[second])
    found = np.full(len(opens), -1)
    found[first[is_pair]] = second[is_pair]
    return found[opens]
