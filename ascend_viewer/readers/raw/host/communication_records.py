"""What the host says about collectives and their tasks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import find, latest_per_owner, pick
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT
from ascend_viewer.readers.raw.format.slices import Slices
from ascend_viewer.readers.raw.host.calls import CallTree

_CALL_FIELDS = ("thread", "ticks", "group", "count", "data_type", "algorithm")
_INFO_FIELDS = (
    *("thread", "ticks", "context", "name", "group", "plane"),
    *("local_rank", "remote_rank", "bytes", "link", "transport", "rdma"),
)


@dataclass(frozen=True)
class CommunicationRecords:
    infos: Frame
    """The hccl_info records, each with its communication `call`."""
    node_groups: np.ndarray
    """For each node, the hash of the group in its hccl_op_info, or 0."""
    calls: Frame
    """The hccl_op_info records."""
    node_calls: np.ndarray
    """For each node, its row of `calls`."""

    @classmethod
    def read(cls, slices: Slices, tree: CallTree) -> CommunicationRecords:
        infos = slices.columns("hccl_info", layouts.HCCL_INFO, *_INFO_FIELDS)
        ops = slices.columns("hccl_op_info", layouts.HCCL_OP_INFO, *_CALL_FIELDS)
        latest = latest_per_owner(tree.nodes.around(ops), ops["ticks"], len(tree.nodes))
        infos = infos.assign(call=tree.communications.around(infos))
        return cls(infos, pick(ops["group"], latest, 0), ops, latest)

    def info_of(self, call: np.ndarray, context: np.ndarray) -> np.ndarray:
        """Each task's row of `infos`: that of its call and, for a context, of its id."""
        by_context = find(
            (self.infos["call"] << 32) | self.infos["context"], (call << 32) | context
        )
        return np.where(context == NO_CONTEXT, find(self.infos["call"], call), by_context)
