"""Tables that are made a block of rows at a time, and so are never in memory twice."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ascend_viewer.columns import paging
from ascend_viewer.columns.frame import Frame, Values, unknown_like
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import NO_TEXT, Text

BLOCK_ROWS = 2**17
_SPREAD_ROWS = 2**15


class GrowingFrame:
    """Stacks frames, as `Frame.concat` does. It needs at least one, which may have no rows."""

    def __init__(self, expected_rows: int = 0) -> None:
        self._expected_rows = expected_rows
        self._only: Frame | None = None
        """The first block, until a second comes. Most tables have one, which needs no copy."""
        self._columns: dict[str, paging.Growing] = {}
        self._row_count = 0
        self._samples: dict[str, Values] = {}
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
            if name not in self._columns:
                cells = values.codes if isinstance(values, Text) else values
                self._columns[name] = paging.Growing(cells.dtype, self._expected_rows)
                self._shapes[name] = cells.shape[1:]
                self._samples[name] = values[np.zeros(0, int)]
                self._add_unknown(name, self._row_count)
            self._add_values(name, values)
        for name in self._columns.keys() - frame.columns.keys():
            self._add_unknown(name, len(frame))
        self._row_count += len(frame)

    def _add_values(self, name: str, values: Values) -> None:
        self._columns[name].append(
            self._codes(name, values) if isinstance(values, Text) else values
        )

    def _add_unknown(self, name: str, count: int) -> None:
        if count:
            self._add_values(name, unknown_like(self._samples[name], count))

    def finished(self) -> Frame:
        if self._only is not None:
            return self._only
        return Frame({name: self._finished(name) for name in self._columns})

    def merged_with(self, few: Frame, key: str) -> Frame:
        """As `finished`, with the rows of `few` merged in by `key`.

        The stacked rows must be sorted by it. They move within their columns, so the table is never
        in memory twice.
        """
        if len(few) == 0:
            return self.finished()
        few = few.take(stable_order(few[key]))
        self.append(few)
        merged = self.finished()
        count = len(merged) - len(few)
        before = np.searchsorted(merged[key][:count], few[key], "right")
        is_stacked = np.ones(len(merged), bool)
        is_stacked[before + np.arange(len(few))] = False
        for values in merged.columns.values():
            _spread(values.codes if isinstance(values, Text) else values, is_stacked, count)
        return merged

    def _codes(self, name: str, text: Text) -> np.ndarray:
        """Returns a block's codes, shifted past the labels of the blocks before it."""
        first = self._label_counts[name]
        self._labels[name].append(text.values)
        self._label_counts[name] += len(text.values)
        codes = text.codes + np.int32(first)
        codes[~text.known] = NO_TEXT
        return codes

    def _finished(self, name: str) -> Values:
        cells = self._columns[name].finished().reshape(-1, *self._shapes[name])
        if name not in self._labels:
            return cells
        labels = Text.from_arrow(pa.concat_arrays(self._labels[name]))
        for first in range(0, len(cells), BLOCK_ROWS):
            block = cells[first : first + BLOCK_ROWS]
            block[:] = Text.coded(block, labels).codes
        return Text(cells, labels.values)


def _spread(cells: np.ndarray, is_stacked: np.ndarray, count: int) -> None:
    """Move the first `count` cells to the places that the mask names, and the rest between them."""
    others = cells[count:].copy()
    for first in reversed(range(0, len(cells), _SPREAD_ROWS)):
        places = is_stacked[first : first + _SPREAD_ROWS]
        count, end = count - int(np.count_nonzero(places)), count
        cells[first : first + _SPREAD_ROWS][places] = cells[count:end].copy()
    cells[~is_stacked] = others


def in_blocks(
    convert: Callable[[Frame], Frame], rows: Frame, progress: Callable[[float], None] | None = None
) -> Frame:
    """Returns `convert(rows)`, done in blocks to save memory. `convert` must work row by row."""
    if len(rows) < 2 * BLOCK_ROWS:
        return convert(rows)
    converted = GrowingFrame(len(rows))
    for first in range(0, len(rows), BLOCK_ROWS):
        converted.append(convert(rows.take(slice(first, first + BLOCK_ROWS))))
        if progress:
            progress(first / len(rows))
    return converted.finished()
