"""The operators of captured ACL graphs, which are described by task and not by call."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, find
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Slices, fields_of
from ascend_viewer.readers.raw.host.tensors import TensorPool, lists_of

_FIELDS = (
    *("model", "device", "stream", "task", "name"),
    *("op_type", "task_type", "blocks", "mix_ratio", "hf32"),
)
_HEADER_BYTES = 24


class CapturedOperators(NamedTuple):
    operators: Frame
    tensor_lists: Frame
    """The table of tensor columns that an operator's `tensor_list` refers to."""


def read_captured_operators(slices: Slices) -> CapturedOperators:
    pool = TensorPool()

    def decode(records: np.ndarray) -> Frame:
        return fields_of(records, *_FIELDS).assign(count=pool.add_from(records))

    frames = [slices.decode("capture_op_info", layouts.CAPTURE_OP_INFO, decode)]
    for series in slices.of("variable.capture_op_info"):
        slices.skipped_bytes[series] = series.size
        for stretch in series.stretches():
            records = _variable_records(slices.content(stretch), pool)
            slices.skipped_bytes[series] -= (
                int(records["length"].sum()) + len(records) * _HEADER_BYTES
            )
            is_static = np.full(len(records), series.aging == "unaging")
            frames.append(records.without("length").assign(static=is_static))
    operators = Frame.concat(frames)
    list_ids, lists = lists_of(pool, operators["count"])
    return CapturedOperators(operators.assign(tensor_list=list_ids), lists)


def _variable_records(content: bytes, pool: TensorPool) -> Frame:
    """Decode records of varying size one by one, since each says where the next begins."""
    head_bytes, tensor_bytes = layouts.CAPTURE_OP_HEAD.itemsize, layouts.TENSOR.itemsize
    magic = layouts.HOST_MAGIC.to_bytes(2, "little")
    heads, tensors, counts = bytearray(), bytearray(), []
    start = content.find(magic)
    while 0 <= start <= len(content) - head_bytes:
        head = np.frombuffer(content, layouts.CAPTURE_OP_HEAD, 1, start)[0]
        body, end = start + head_bytes, start + _HEADER_BYTES + int(head["length"])
        if body <= end <= len(content):
            counts.append(min(int(head["count"]), (end - body) // tensor_bytes))
            heads += content[start:body]
            tensors += content[body : body + counts[-1] * tensor_bytes]
        else:
            end = body
        start = content.find(magic, end)
    pool.add(np.frombuffer(tensors, layouts.TENSOR))
    records = fields_of(np.frombuffer(heads, layouts.CAPTURE_OP_HEAD), "length", *_FIELDS)
    return records.assign(count=np.array(counts, np.int32))


def captured_operator_of(launches: Frame, operators: Frame) -> np.ndarray:
    """Returns each launch's row of `operators`, by model too, as graphs may reuse a stream id."""
    if len(operators) == 0:
        return np.full(len(launches), NO_ROW)
    ids = ("device", "stream", "task")
    by_task = _find_by(operators, launches, *ids)
    by_model = _find_by(operators, launches, "model", *ids)
    return np.where(launches["model"] == UNKNOWN, by_task, by_model)


def _find_by(operators: Frame, launches: Frame, *names: str) -> np.ndarray:
    both = (np.concatenate([operators[name].astype(np.int64), launches[name]]) for name in names)
    keys = group_rows(*both).ids
    return find(keys[: len(operators)], keys[len(operators) :])
