"""Operators' tensors. Each distinct list of them is turned into text once."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import changes
from ascend_viewer.columns.lists import (
    distinct_lists,
    distinct_rows,
    joined_numbers,
    joined_strings,
    offsets_of,
    taken_lists,
)
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import NO_TEXT, Text
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import DATA_TYPES, format_name
from ascend_viewer.readers.raw.format.slices import Slices, fields_of, in_use

_WORDS = layouts.TENSOR.itemsize // 4
_FIRST_DIMENSION = 3
_CONTENT = np.dtype([("count", "<u4"), ("tensors", layouts.TENSOR, 5)])
"""A tensor_info record without its header and its operator's name."""


class TensorPool:
    """Numbers tensors as they are read, so that only the distinct ones are kept."""

    def __init__(self) -> None:
        self._distinct = [np.zeros((0, _WORDS), np.uint32)]
        self._ids = [np.zeros(0, np.int32)]
        self._count = 0

    def add(self, tensors: np.ndarray) -> None:
        """Adds a contiguous array of `layouts.TENSOR`, which it may overwrite."""
        words = tensors.view("<u4").reshape(-1, _WORDS)
        is_dimension = words[:, _FIRST_DIMENSION] != 0
        for column in words.T[_FIRST_DIMENSION + 1 :]:  # after a zero comes garbage
            column *= is_dimension
            is_dimension = column != 0
        ids, distinct = distinct_rows(words)
        self._ids.append(ids + self._count)
        self._distinct.append(distinct)
        self._count += len(distinct)

    def add_from(self, records: np.ndarray) -> np.ndarray:
        """Add the tensors that these records count, and say how many each has."""
        slots = records["tensors"].view(f"V{layouts.TENSOR.itemsize}")
        self.add(slots[in_use(records["count"], slots.shape[1])])
        return np.minimum(records["count"], slots.shape[1]).astype(np.int32)

    def finish(self) -> tuple[np.ndarray, Frame]:
        """For each tensor that was added, its row in a table of the distinct ones."""
        ids, words = distinct_rows(np.concatenate(self._distinct))
        tensors = words.reshape(-1).view(layouts.TENSOR)
        return ids[np.concatenate(self._ids)], Frame(
            is_output=tensors["is_output"].copy(),
            shapes=joined_numbers(tensors["shape"], tensors["shape"] != 0),
            types=named(tensors["data_type"], DATA_TYPES),
            formats=texts_of(tensors["format"], format_name),
        )


@dataclass(frozen=True)
class TensorLists:
    owners: Frame
    """A row for each operator: its thread and ticks, and `tensor_list`, a row of `lists`."""
    lists: Frame
    """The six tensor columns."""


def read_tensor_info(slices: Slices) -> tuple[Frame, np.ndarray, Frame]:
    """The records, each tensor's row among the distinct tensors, and those tensors."""
    pool = TensorPool()

    def decode(records: np.ndarray) -> Frame:
        return fields_of(records, "thread", "ticks", "name").assign(count=pool.add_from(records))

    return slices.decode("tensor_info", layouts.TENSOR_INFO, decode), *pool.finish()


def operator_order(records: Frame) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings each operator's records together, and which of them is its first."""
    thread, ticks, name = records["thread"], records["ticks"], records["name"]
    order = stable_order(thread, ticks)
    is_first = changes(thread[order], ticks[order])
    if (changes(name[order]) & ~is_first).any():  # sorting hashes is slow, and rarely needed
        order = stable_order(thread, ticks, name)
        is_first = changes(thread[order], ticks[order], name[order])
    return order, is_first


def read_tensor_lists(slices: Slices) -> TensorLists:
    """Reads each operator's tensors. One with over five has several records, not always adjacent.

    Records repeat, so each block's distinct contents are numbered, and only those are looked into.
    """
    pool, counts, content_count = TensorPool(), [], 0

    def decode(records: np.ndarray) -> Frame:
        nonlocal content_count
        words = records.view("<u4").reshape(-1, layouts.TENSOR_INFO.itemsize // 4)
        ids, contents = distinct_rows(np.ascontiguousarray(words[:, -_CONTENT.itemsize // 4 :]))
        counts.append(pool.add_from(contents.reshape(-1).view(_CONTENT)))
        content_count += len(contents)
        first_id = content_count - len(contents)
        return fields_of(records, "thread", "ticks", "name").assign(content=ids + first_id)

    records = slices.decode("tensor_info", layouts.TENSOR_INFO, decode)
    order, is_first = operator_order(records)
    offsets = np.flatnonzero(np.append(is_first, True))
    content_list_ids, contents, lengths = distinct_lists(records["content"][order], offsets)
    tensor_ids, tensors = pool.finish()
    tensor_ids, offsets = taken_lists(tensor_ids, np.concatenate(counts), contents)
    list_ids, lists = _tensor_columns(tensor_ids, offsets[offsets_of(lengths)], tensors)
    owners = records.select("thread", "ticks").take(order[is_first])
    return TensorLists(owners.assign(tensor_list=list_ids[content_list_ids]), lists)


def lists_of(pool: TensorPool, counts: np.ndarray) -> tuple[np.ndarray, Frame]:
    """For records that each hold a whole list: each one's row in a table of distinct lists."""
    tensor_ids, tensors = pool.finish()
    return _tensor_columns(tensor_ids, offsets_of(counts), tensors)


def _tensor_columns(
    ids: np.ndarray, offsets: np.ndarray, tensors: Frame
) -> tuple[np.ndarray, Frame]:
    list_ids, members, lengths = distinct_lists(ids, offsets)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    columns = []
    for side in (0, 1):
        on_side = tensors["is_output"][members] == side
        counts = np.bincount(owners[on_side], minlength=len(lengths))
        for name in ("shapes", "types", "formats"):
            parts = tensors[name][members[on_side]].to_arrow().dictionary_decode()
            text = joined_strings(parts, counts, ";")
            columns.append(Text(np.where(counts > 0, text.codes, NO_TEXT), text.values))
    return list_ids, Frame(dict(zip(TENSOR_COLUMNS, columns, strict=True)))
