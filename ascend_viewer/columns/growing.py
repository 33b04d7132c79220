"""Tables that are made a block of rows at a time, and so are never in memory twice."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import Frame, Values
from ascend_viewer.columns.text import NO_TEXT, Text

BLOCK_ROWS = 2**20


class GrowingFrame:
    """Stacks frames that have the same columns. It needs at least one, which may have no rows."""

    def __init__(self) -> None:
        self._only: Frame | None = None
        """Most tables have one block, which needs no copy."""
        self._columns: dict[str, paging.Growing] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._labels: dict[str, list[pa.Array]] = defaultdict(list)
        self._label_counts: dict[str, int] = defaultdict(int)

    def append(self, frame: Frame) -> None:
        if self._only is None and not self._columns:
            self._only = frame
            return
        if self._only is not None:
            self._add(self._only)
            self._only = None
        self._add(frame)

    def _add(self, frame: Frame) -> None:
        for name, values in frame.columns.items():
            cells = self._codes(name, values) if isinstance(values, Text) else values
            if name not in self._columns:
                self._columns[name] = paging.Growing(cells.dtype)
                self._shapes[name] = cells.shape[1:]
            self._columns[name].append(cells)
        paging.release_pages()

    def finished(self) -> Frame:
        if self._only is not None:
            return self._only
        return Frame({name: self._finished(name) for name in self._columns})

    def _codes(self, name: str, text: Text) -> np.ndarray:
        """A block's codes count on from the labels of the blocks before it."""
        first = self._label_counts[name]
        self._labels[name].append(text.values)
        self._label_counts[name] += len(text.values)
        return np.where(text.known, text.codes + first, NO_TEXT)

    def _finished(self, name: str) -> Values:
        cells = self._columns[name].finished().reshape(-1, *self._shapes[name])
        if name not in self._labels:
            return cells
        labels = Text.from_arrow(pa.concat_arrays(self._labels[name]))
        for first in range(0, len(cells), BLOCK_ROWS):
            block = cells[first : first + BLOCK_ROWS]
            block[:] = Text.coded(block, labels).codes
        return Text(cells, labels.values)


def in_blocks(convert: Callable[[Frame], Frame], rows: Frame) -> Frame:
    """`convert(rows)`, for a conversion of each row by itself. Its temporary arrays stay small."""
    if len(rows) < 2 * BLOCK_ROWS:
        return convert(rows)
    converted = GrowingFrame()
    for first in range(0, len(rows), BLOCK_ROWS):
        converted.append(convert(rows.take(slice(first, first + BLOCK_ROWS))))
    return converted.finished()
