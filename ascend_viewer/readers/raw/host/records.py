"""What the host's records say about tasks: their ids for the whole capture, the rest by window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.windows import SliceWindow, Surveys
from ascend_viewer.readers.raw.host.calls import CallIndex, CallTree
from ascend_viewer.readers.raw.host.captured_graphs import read_captured_operators
from ascend_viewer.readers.raw.host.communication_records import CommunicationRecords
from ascend_viewer.readers.raw.host.contexts import Contexts
from ascend_viewer.readers.raw.host.descriptions import BASICS, NOT_STATED, describe
from ascend_viewer.readers.raw.host.launches import read_stream_captures, with_calls

WINDOWED_KINDS = {
    BASICS: layouts.NODE_BASIC_INFO,
    "tensor_info": layouts.TENSOR_INFO,
    "context_id_info": layouts.CONTEXT_ID_INFO,
    "hccl_info": layouts.HCCL_INFO,
    "hccl_op_info": layouts.HCCL_OP_INFO,
}


class Host:
    """The records that a task may refer to from any distance in time."""

    def __init__(self, capture: Capture, launches: Frame, calls: CallIndex) -> None:
        slices = capture.host.slices
        self.launches = launches
        """`frames.LAUNCHES`."""
        self.calls = calls
        self.stream_captures = read_stream_captures(slices)
        self.captured = read_captured_operators(slices)
        self.teams = slices.columns("Multi_Thread", layouts.MULTI_THREAD)
        graphs = slices.columns("graph_id_map", layouts.GRAPH_ID_MAP)
        names = capture.names.strings(graphs["model_name"])
        self.models = dict(zip(graphs["model"].tolist(), names.tolist(), strict=True))
        """The name of each graph-mode model, by its id."""


@dataclass(frozen=True)
class HostWindow:
    """Some launches, and all that the records around them say."""

    tree: CallTree
    launches: Frame
    """`frames.LAUNCHES` and `ENCLOSING_CALLS`, with `frames.DESCRIPTIONS` laid over them."""
    tensor_lists: Frame
    node_types: np.ndarray
    contexts: Contexts
    communication: CommunicationRecords

    @classmethod
    def read(cls, capture: Capture, host: Host, surveys: Surveys, rows: np.ndarray) -> HostWindow:
        launches = host.launches.take(rows)
        tree = host.calls.around(launches["ticks"])
        slices = SliceWindow(capture.host.slices, surveys, tree.spans)
        launches = with_calls(launches, tree, host.stream_captures, host.teams)
        described = describe(launches, capture, slices, tree, host.captured)
        launches = launches.assign(**described.launches.columns)
        contexts = Contexts(launches, capture, slices, tree)
        context_names = contexts.names
        is_named_by_context = (context_names != 0) & (launches["core"] == NOT_STATED)
        names = np.where(is_named_by_context, context_names, launches["name"])
        return cls(
            tree,
            launches.assign(name=names),
            described.tensor_lists,
            described.node_types,
            contexts,
            CommunicationRecords.read(slices, tree),
        )

    def outer_node_ids(self, launch: np.ndarray) -> np.ndarray:
        """The outermost node around each of these launches, as `CallTree.node_ids` numbers it."""
        return pick(self.tree.node_ids, self.launches["outer_node"][launch], NO_ROW)

    @property
    def flags(self) -> Frame:
        """`frames.LAUNCH_FLAGS`."""
        launches = self.launches
        return launches.assign(
            in_communication=launches["communication"] != NO_ROW,
            has_type=pick(self.node_types, launches["node"], 0) != 0,
        ).select(*frames.LAUNCH_FLAGS)
