"""The streams of each group whose collectives the AI CPU expands, from `mc2_comm_info`.

Despite that name, ordinary collectives have such records too. They name no device.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import find, pick
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Slices, in_use
from ascend_viewer.readers.raw.host.launches import read_stream_captures

KIND = "mc2_comm_info"


@dataclass(frozen=True)
class AicpuStreams:
    """The streams that serve groups. Both frames have `stream` and the hash of its `group`."""

    of_kernels: Frame
    """The streams on which the expanding kernels run."""
    of_tasks: Frame
    """The streams to which those kernels give tasks."""

    @classmethod
    def read(cls, slices: Slices) -> AicpuStreams:
        records = slices.columns(KIND, layouts.MC2_COMM_INFO)
        kernels = Frame(stream=records["aicpu_stream"], group=records["group"])
        kernels = kernels.take(kernels["stream"] != 0)  # 0 stands for a stream that is not stated
        if kernels:
            captures = read_stream_captures(slices)
            groups = groups_on(captures["original_stream"], kernels)
            captured = Frame(stream=captures["stream"], group=groups).take(groups != 0)
            kernels = Frame.concat([captured, kernels])
        used = in_use(records["count"], records["streams"].shape[1])
        tasks = Frame(stream=records["streams"][used], group=records["group"][np.nonzero(used)[0]])
        return cls(kernels, tasks)


def groups_on(streams: np.ndarray, listed: Frame) -> np.ndarray:
    """The group that `listed` gives each stream, or 0."""
    return pick(listed["group"], find(listed["stream"], streams), 0)
