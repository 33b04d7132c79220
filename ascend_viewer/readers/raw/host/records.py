"""Everything that the host's records say about tasks, ready to be joined to any device."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.host.calls import CallTree
from ascend_viewer.readers.raw.host.communication_records import CommunicationRecords
from ascend_viewer.readers.raw.host.contexts import Contexts
from ascend_viewer.readers.raw.host.descriptions import NOT_STATED, describe
from ascend_viewer.readers.raw.host.launches import read_launches
from ascend_viewer.readers.raw.host.tensors import TensorLists


@dataclass(frozen=True)
class Host:
    tree: CallTree
    launches: Frame
    """`frames.LAUNCHES`, with `frames.DESCRIPTIONS` laid over them."""
    tensor_lists: Frame
    node_types: np.ndarray
    contexts: Contexts
    communication: CommunicationRecords
    models: dict[int, str | None]
    """The name of each graph-mode model, by its id."""

    @property
    def devices(self) -> set[int]:
        """The devices that the host launched operators on."""
        counts = np.bincount(self.launches["device"][self.launches["is_operator"]])
        return set(np.flatnonzero(counts).tolist())

    @classmethod
    def read(cls, capture: Capture, tensors: Callable[[], TensorLists]) -> Host:
        """`tensors` waits for another thread to read them, so it is called as late as possible."""
        tree = CallTree.read(capture.host.slices)
        launches = read_launches(capture, tree)
        described = describe(launches, capture, tree, tensors())
        launches = launches.assign(**described.launches.columns)
        contexts = Contexts(launches, launches["in_node"], capture, tree)
        context_names = contexts.names
        is_named_by_context = (context_names != 0) & (launches["core"] == NOT_STATED)
        names = np.where(is_named_by_context, context_names, launches["name"])
        graphs = capture.host.slices.columns("graph_id_map", layouts.GRAPH_ID_MAP)
        model_names = capture.names.strings(graphs["model_name"])
        models = dict(zip(graphs["model"].tolist(), model_names.tolist(), strict=True))
        return cls(
            tree,
            launches.assign(name=names),
            described.tensor_lists,
            described.node_types,
            contexts,
            CommunicationRecords.read(capture.host.slices, tree),
            models,
        )
