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
_TAKES_LISTS = re.compile("foreach|list|multi|fusedadam", re.I)
_CACHE_FACTOR = 8
_FEWEST_INPUTS_WITH_CACHE = 3
"""A kernel with a cache takes at least the data, the cache and the indices into it."""


def sizes_of(kernels: Frame) -> Frame:
    """`output_bytes`, `all_bytes`, and what a kernel that does no matrix work must move.

    That is `moved_bytes`, and `most_moved_bytes` if every token has an entry of its own in a
    cache. All are NaN if a tensor's size is unknown, or if nothing is written.
    """
    count, types = len(kernels), kernels["type"]
    inputs = tensors_of(kernels["input_shapes"], kernels["input_types"])
    outputs = tensors_of(kernels["output_shapes"], kernels["output_types"])

    def total(tensors: Frame, values: np.ndarray) -> np.ndarray:
        return np.bincount(tensors["row"], values, count).astype(float)

    def first(tensors: Frame, name: str) -> np.ndarray:
        return total(tensors, np.where(tensors["position"] == 0, tensors[name], 0))

    read, written = total(inputs, inputs["bytes"]), total(outputs, outputs["bytes"])
    is_reduction = (read > 0) & kernels["output_types"].known  # to a scalar
    written = np.where(((written > 0) | is_reduction) & ~np.isnan(read), written, np.nan)
    first_input, tokens = first(inputs, "bytes"), first(inputs, "length")
    call_bytes = np.maximum(first_input, first(outputs, "bytes"))
    has_few_inputs = total(inputs, inputs["bytes"] > 0) < _FEWEST_INPUTS_WITH_CACHE
    call_bytes[types.where(_TAKES_LISTS.search) | has_few_inputs | (first_input == 0)] = np.inf
    cached, touched = np.zeros(count), np.zeros(count)
    for side in (inputs, outputs):
        # A cache dwarfs both the first input and the result, and has more entries than they do.
        row = side["row"]
        is_cache = side["is_matrix"] & (side["bytes"] > _CACHE_FACTOR * call_bytes[row])
        is_cache &= side["length"] > tokens[row]
        if side is outputs:
            is_cache &= cached[row] > 0
        size = np.where(is_cache, side["bytes"], 0)
        touched += total(side, size * tokens[row] / np.maximum(side["length"], 1))
        cached += total(side, size)
    special = [types.where(rule.search) for rule in (_ONLY_WRITES, _PICKS_FROM_FIRST_INPUT)]
    moved = np.select(special, [written, read - first_input + 2 * written], read + written - cached)
    return Frame(
        output_bytes=written,
        all_bytes=read + written,
        moved_bytes=moved,
        most_moved_bytes=moved + np.where(np.any(special, axis=0), 0, touched),
    )


def tensors_of(shapes: Text, types: Text) -> Frame:
    """Each tensor's `row`, `position`, `elements`, `bytes`, first `length` and `is_matrix`."""
    (shape, counts), (data_type, type_counts) = _slots(shapes), _slots(types)
    row = np.repeat(np.arange(len(counts)), counts)
    position = np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
    type_slot = (np.cumsum(type_counts) - type_counts)[row] + position
    data_type = take_or_unknown(data_type, np.where(position < type_counts[row], type_slot, -1))
    bits = data_type.spread(np.array([*map(element_bits, data_type.labels)], float), np.nan)
    measures = np.array([*map(_measures, shape.labels)], float).reshape(-1, 3)
    elements, length, dimensions = (shape.spread(values, np.nan) for values in measures.T)
    size = np.where(elements == 0, 0, np.ceil(elements * bits / 8))
    return Frame(
        row=row,
        position=position,
        elements=elements,
        bytes=size,
        length=length,
        is_matrix=dimensions > 1,
    )


def _slots(cells: Text) -> tuple[Text, np.ndarray]:
    """The tensors' entries of all cells in one column, and how many each cell has."""
    lists = pc.split_pattern(cells.to_arrow().dictionary_decode(), ";")
    counts = arrow.to_numpy(pc.list_value_length(lists), null=0)
    return Text.from_arrow(pc.list_flatten(lists)), counts


def _measures(shape: str) -> tuple[int | None, int, int]:
    """Returns a shape's elements, first dimension and number of dimensions. A scalar has none."""
    (tensor,) = parse_tensors(shape, None, None)
    if tensor.shape == ():
        return 0, 0, 0
    if not tensor.shape or tensor.elements is None or tensor.elements >= _MOST_ELEMENTS:
        return None, 0, 0
    return tensor.elements, min(tensor.shape[0], tensor.elements), len(tensor.shape)
