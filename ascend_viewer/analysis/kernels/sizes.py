"""The bytes of operators' tensors, column by column, since dynamic shapes make many of them."""

import re

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.model.tensors import element_bits, parse_tensors

_MOST_ELEMENTS = 2**56
_PICKS_FROM_FIRST_INPUT = re.compile(
    r"^(?!.*grad)(.*gather|(index|indexselect|embedding|asstrided|nllloss)$|.*slice(v\d|d)?$)", re.I
)
_ONLY_WRITES = re.compile(r"^(zeroslike|oneslike|fill|fills|filld|memset)$", re.I)


def sizes_of(kernels: Frame) -> Frame:
    """`output_bytes`, `all_bytes`, and the `moved_bytes` of a kernel that does no matrix work.

    All are NaN if a tensor's size is unknown, or if nothing is written.
    """
    read, first_input = _side_bytes(kernels["input_shapes"], kernels["input_types"])
    written = _side_bytes(kernels["output_shapes"], kernels["output_types"])[0]
    written = np.where((written > 0) & ~np.isnan(read), written, np.nan)
    moved = np.select(
        [kernels["type"].where(rule.search) for rule in (_ONLY_WRITES, _PICKS_FROM_FIRST_INPUT)],
        [written, read - first_input + 2 * written],
        read + written,
    )
    return Frame(output_bytes=written, all_bytes=read + written, moved_bytes=moved)


def _side_bytes(shapes: Text, types: Text) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's tensors together, and of its first one."""
    (shape, counts), (data_type, type_counts) = _slots(shapes), _slots(types)
    row = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    type_slot = (np.cumsum(type_counts) - type_counts)[row] + position
    data_type = take_or_unknown(data_type, np.where(position < type_counts[row], type_slot, -1))
    bits = data_type.spread(np.array([*map(element_bits, data_type.labels)], float), np.nan)
    elements = shape.spread(np.array([*map(_elements, shape.labels)], float), np.nan)
    size = np.where(elements == 0, 0, np.ceil(elements * bits / 8))
    return np.bincount(row, size, len(counts)), np.bincount(
        row, size * (position == 0), len(counts)
    )


def _slots(cells: Text) -> tuple[Text, np.ndarray]:
    """The tensors' entries of all cells in one column, and how many each cell has."""
    lists = pc.split_pattern(cells.to_arrow().dictionary_decode(), ";")
    counts = arrow.to_numpy(pc.list_value_length(lists), null=0)
    return Text.from_arrow(pc.list_flatten(lists)), counts


def _elements(shape: str) -> int | None:
    """Scalars and absent optional tensors weigh nothing."""
    (tensor,) = parse_tensors(shape, None, None)
    elements = 0 if tensor.shape == () else tensor.elements
    return elements if elements is not None and elements < _MOST_ELEMENTS else None
