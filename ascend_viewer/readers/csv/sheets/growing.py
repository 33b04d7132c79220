"""Columns that take block after block, so that a table is never in memory twice."""

import numpy as np
import pyarrow as pa

from ascend_viewer.columns.frame import Values
from ascend_viewer.columns.text import Text


class GrowingColumn:
    def __init__(self, expected_rows: int) -> None:
        """Room that stays unused costs no memory, so `expected_rows` should err upwards."""
        self._expected_rows = expected_rows
        self._cells: np.ndarray = np.zeros(0)
        self._count = 0
        self._labels: list[pa.Array] = []
        self._label_count = 0

    def append(self, values: Values) -> None:
        """Every row of a `Text` must have a string, if only an empty one."""
        cells = values.codes if isinstance(values, Text) else values
        end = self._count + len(cells)
        if end > len(self._cells) or not self._count:
            larger = np.empty(max(self._expected_rows, 2 * end), cells.dtype)
            larger[: self._count] = self._cells[: self._count]
            self._cells = larger
        # A block's codes count on from the labels of the blocks before it.
        np.add(cells, self._label_count, out=self._cells[self._count : end])
        self._count = end
        if isinstance(values, Text):
            self._labels.append(values.values)
            self._label_count += len(values.values)

    def finished(self) -> Values:
        cells = self._cells[: self._count]
        if not self._labels:
            return cells
        return Text.coded(cells, Text.from_arrow(pa.concat_arrays(self._labels)))
