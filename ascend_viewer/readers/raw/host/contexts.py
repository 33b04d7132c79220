"""The contexts of tasks.

A MIX kernel or an FFTS+ task is logged as a whole and again as each of its contexts. Where the
host lists contexts they are the work, and the whole is only their wrapper.
"""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, find, latest_per_owner, pick
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT
from ascend_viewer.readers.raw.format.slices import Slices, fields_of, in_use
from ascend_viewer.readers.raw.host.calls import CallTree

_MIX_KERNELS = ("KERNEL_MIX_AIC", "KERNEL_MIX_AIV")
_SPLIT_KERNELS = (*_MIX_KERNELS, "KERNEL_AICORE", "KERNEL_AIVEC", "KERNEL_SIMT", "FFTS_PLUS")


class Contexts:
    def __init__(self, launches: Frame, capture: Capture, slices: Slices, tree: CallTree) -> None:
        records, self._listed = _read_records(capture, slices)
        in_node = launches["in_node"]
        is_list = (records["level"] == Level.NODE) & (records["count"] > 0)
        nodes = np.where(is_list, tree.nodes.around(records), NO_ROW)
        may_split = in_node & launches["type"].isin(*_SPLIT_KERNELS)
        node = np.where(may_split, launches["outer_node"], NO_ROW)
        self._names = records["name"]
        self._list = pick(latest_per_owner(nodes, records["ticks"], len(tree.nodes)), node, NO_ROW)

        ranges = records.take((records["level"] == Level.COMMUNICATION) & (records["count"] == 2))
        calls = tree.communications.around(ranges)
        ranges, calls = ranges.take(calls != NO_ROW), calls[calls != NO_ROW]
        self._ranges, self._range_ends = AsOfIndex(calls, ranges["first"]), ranges["last"]
        self._call = np.where(in_node, NO_ROW, launches["communication"])
        has_ranges = pick(np.bincount(calls, minlength=len(tree.communications)), self._call, 0) > 0

        is_mix = launches["type"].isin(*_MIX_KERNELS) & (not capture.has_long_task_ids)
        self._is_bare_mix = is_mix & ~in_node & (launches["communication"] == NO_ROW)
        self._is_split = (self._list != NO_ROW) | has_ranges | self._is_bare_mix

    @property
    def names(self) -> np.ndarray:
        """For each launch, the hash of the name that its list of contexts carries, or 0."""
        return pick(self._names, self._list, 0)

    def is_work(self, launch: np.ndarray, context: np.ndarray) -> np.ndarray:
        """Which executions are a context that the host listed, or a task without contexts."""
        is_work = (context == NO_CONTEXT) & ~pick(self._is_split, launch, True)
        rows = np.flatnonzero((context != NO_CONTEXT) & (launch != NO_ROW))
        launch, context = launch[rows], context[rows]
        ranges = self._ranges.latest(self._call[launch], context)
        is_work[rows] = (
            (find(self._listed, (self._list[launch] << 32) | context) != NO_ROW)
            | (context <= pick(self._range_ends, ranges, NO_CONTEXT))
            | (self._is_bare_mix[launch] & (context == 0))
        )
        return is_work


def _read_records(capture: Capture, slices: Slices) -> tuple[Frame, np.ndarray]:
    """The context_id_info records, and `record row << 32 | id` for every id that they list."""
    listed = []

    def decode(records: np.ndarray) -> Frame:
        if capture.has_long_task_ids:
            records = records[:0]
        ids = records["contexts"]
        used = in_use(records["count"], ids.shape[1])
        listed.append(ids[used])
        return fields_of(records, "level", "thread", "ticks", "name").assign(
            count=np.minimum(records["count"], ids.shape[1]).astype(np.int64),
            first=ids[:, 0].astype(np.int64),
            last=ids[:, 1].astype(np.int64),
        )

    records = slices.decode("context_id_info", layouts.CONTEXT_ID_INFO, decode)
    rows = np.repeat(np.arange(len(records)), records["count"])
    return records, (rows << 32) | np.concatenate(listed)
