"""The host's records as tables to browse, with hashes and enumerations as text."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, Values, where_known
from ascend_viewer.columns.grouping import cumulative_count
from ascend_viewer.columns.lists import joined_numbers
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import enums, layouts
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.slices import in_use
from ascend_viewer.readers.raw.host.captured_graphs import read_captured_operators
from ascend_viewer.readers.raw.host.launches import read_tracks
from ascend_viewer.readers.raw.host.tensors import operator_order, read_tensor_info
from ascend_viewer.readers.raw.tables.device_records import wall_ns
from ascend_viewer.readers.raw.tables.fusions import originals_of
from ascend_viewer.readers.raw.tables.memory import memory_application_layout

_HASHES = {
    "name",
    "op_type",
    "kernel",
    "model_name",
    "tag",
    "group",
    "algorithm",
    "attribute",
    "parent",
    "domain",
}
_LEFT_OUT = {"magic", "type", "length", "static", "tensors"}
_NONE_IF_ALL_ONES = {"remote_rank", "context", "notify"}


@dataclass(frozen=True)
class _Kind:
    layout: np.dtype
    enumerations: dict[str, enums.Names] = field(default_factory=dict)


_KINDS = {
    "context_id_info": _Kind(layouts.CONTEXT_ID_INFO),
    "fusion_op_info": _Kind(layouts.FUSION_OP_INFO),
    "graph_id_map": _Kind(layouts.GRAPH_ID_MAP),
    "hccl_info": _Kind(layouts.HCCL_INFO, enums.HCCL_FIELDS),
    "memory_application": _Kind(layouts.MEMORY_APPLICATION),
    "Multi_Thread": _Kind(layouts.MULTI_THREAD),
    "node_basic_info": _Kind(layouts.NODE_BASIC_INFO, {"task_type": enums.TASK_TYPES}),
    "node_attr_info": _Kind(layouts.NODE_ATTR_INFO),
    "hccl_op_info": _Kind(layouts.HCCL_OP_INFO, {"data_type": enums.HCCL_DATA_TYPES}),
    "task_memory_info": _Kind(layouts.TASK_MEMORY_INFO),
    "capture_stream_info": _Kind(layouts.CAPTURE_STREAM_INFO),
    "capture_op_info": _Kind(layouts.CAPTURE_OP_INFO, {"task_type": enums.TASK_TYPES}),
    "static_op_mem": _Kind(layouts.STATIC_OP_MEM),
    "capture_stream_info_v2": _Kind(layouts.CAPTURE_STREAM_INFO_V2),
    "expand_stream_spec": _Kind(layouts.EXPAND_STREAM_SPEC),
    "task_track_v2": _Kind(layouts.TASK_TRACK_V2),
    "msproftx": _Kind(layouts.MSPROFTX),
    "mc2_comm_info": _Kind(layouts.MC2_COMM_INFO),
}


def read_host_records(capture: Capture, wanted: Container[str]) -> dict[str, Frame]:
    """A table for every kind that is there. Those that are not wanted stay empty."""
    kinds = {RECORDS_PREFIX + kind: kind for kind in HOST_KINDS if kind in capture.host.slices}
    return {
        name: HOST_KINDS[kind](capture, kind) if name in wanted else Frame()
        for name, kind in kinds.items()
    }


def _plain_table(capture: Capture, kind: str) -> Frame:
    slices, spec = capture.host.slices, _KINDS[kind]
    layout = memory_application_layout(slices) if kind == "memory_application" else spec.layout
    fields = [name for name in layout.names or () if name not in _LEFT_OUT]
    records = slices.columns(kind, layout, *fields)
    header = _header(records, capture)
    payload = {
        name: decoded(records, name, spec.enumerations, capture)
        for name in fields
        if name not in header
    }
    table = header.assign(**payload)
    return (
        table.assign(unverified=np.ones(len(table), bool))
        if kind == "memory_application"
        else table
    )


def decoded(
    records: Frame, name: str, enumerations: dict[str, enums.Names], capture: Capture
) -> Values:
    """Returns a field for display, with hashes, enumerations and arrays as text."""
    values = records[name]
    if name in _HASHES:
        return capture.names.strings(values)
    if name in enumerations:
        return named(values, enumerations[name])
    if name == "originals":
        return originals_of(records, capture.names)
    if values.dtype.kind == "S":
        distinct, codes = np.unique(values, return_inverse=True)
        texts = [text.partition(b"\0")[0].decode("utf-8", "replace") for text in distinct.tolist()]
        return Text.coded(codes, texts)
    if values.ndim > 1:
        return joined_numbers(values, in_use(records["count"], values.shape[1]))
    if name in _NONE_IF_ALL_ONES:
        return np.where(values == np.iinfo(values.dtype).max, UNKNOWN, values.astype(np.int64))
    return values


def _header(records: Frame, capture: Capture) -> Frame:
    clock, ticks = capture.host_clock, records["ticks"]
    return Frame(
        time_ns=wall_ns(clock, ticks),
        ticks=ticks,
        thread=records["thread"],
        level=named(records["level"], enums.LEVELS),
        file=Text.coded(records["static"].astype(np.int8), ["aging", "unaging"]),
    )


def _tensor_table(capture: Capture, _kind: str) -> Frame:
    """A row for each tensor, numbered among its operator's inputs or outputs."""
    records, tensor_ids, distinct = read_tensor_info(capture.host.slices)
    order, is_first = operator_order(records)
    operators = np.empty(len(records), np.int64)
    operators[order] = np.cumsum(is_first)
    rows, tensors = np.repeat(np.arange(len(records)), records["count"]), distinct.take(tensor_ids)
    header = _header(records.assign(level=np.full(len(records), enums.Level.NODE)), capture)
    return (
        header.assign(name=capture.names.strings(records["name"]))
        .take(rows)
        .assign(
            direction=named(tensors["is_output"], {0: "input", 1: "output"}),
            index=cumulative_count(
                operators[rows] * 3 + np.minimum(tensors["is_output"], 2)
            ).astype(np.int32),
            format=tensors["formats"],
            data_type=tensors["types"],
            shape=tensors["shapes"],
        )
    )


def _track_table(capture: Capture, _kind: str) -> Frame:
    tracks = read_tracks(capture)
    header = _header(tracks.assign(level=np.full(len(tracks), enums.Level.RUNTIME)), capture)
    return header.assign(
        **tracks.select("device", "stream", "task", "flips", "type").columns,
        kernel=capture.names.strings(tracks["kernel"]),
    )


def _call_table(capture: Capture, kind: str) -> Frame:
    """Lists calls and events. An event has no duration; its `request` pairs it with another."""
    records, clock = capture.host.slices.columns(kind, layouts.API_EVENT), capture.host_clock
    header, level = _header(records.assign(ticks=records["begin"]), capture), records["level"]
    has_begun = records["begin"] > 0  # or else it began before profiling did
    is_call = has_begun & (records["end"] >= records["begin"]) & (clock is not None)
    has_name = (level == enums.Level.NODE) | (level == enums.Level.COMMUNICATION)
    numbers = texts_of(records["item"] * ~has_name, lambda item: str(item) if item else None)
    return header.assign(
        time_ns=where_known(header["time_ns"], has_begun),
        name=capture.names.types(level, records["type"]),
        duration_ns=where_known(wall_ns(clock, records["end"]) - header["time_ns"], is_call),
        item=capture.names.strings(records["item"] * has_name).fill(numbers),
        request=where_known(records["request"].astype(np.int64), records["end"] < 0),
    )


def _captured_table(capture: Capture, _kind: str) -> Frame:
    """Lists the operators of captured graphs, from records of both fixed and varying size."""
    operators, tensors = read_captured_operators(capture.host.slices)
    spec, fields = _KINDS["capture_op_info"], operators.without("static", "count", "tensor_list")
    return Frame(
        {name: decoded(operators, name, spec.enumerations, capture) for name in fields},
        input_shapes=Text.coded(operators["tensor_list"], tensors["input_shapes"]),
    )


def _dictionary_table(capture: Capture, kind: str) -> Frame:
    return capture.names.listing(kind)


HOST_KINDS: dict[str, Callable[[Capture, str], Frame]] = {
    "api_event": _call_table,
    "task_track": _track_table,
    "tensor_info": _tensor_table,
    **dict.fromkeys(_KINDS, _plain_table),
    "variable.capture_op_info": _captured_table,
    **dict.fromkeys(("hash_dic", "type_info_dic"), _dictionary_table),
}
