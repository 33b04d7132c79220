"""The collectives inside MC2 kernels, for which the vendor's operator lists have no row."""

from collections.abc import Iterable

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.schema import Role, in_time_order

_KERNEL = r"(?i)(mc2|matmul).*AicpuKernel$"
_COLLECTIVE = "AicpuKernel_"


def with_fused_collectives(listed: Frame, others: Iterable[Frame]) -> Frame:
    """The listed operators, and those collectives from the first other source that has them.

    `others` is not touched unless the list has an MC2 kernel and none of the collectives.
    """
    if not len(_rows(listed, Role.COMMUNICATION_KERNEL, _KERNEL)):
        return listed
    if len(_rows(listed, Role.COLLECTIVE, _COLLECTIVE)):
        return listed
    for other in others:
        fused = other.take(_rows(other, Role.COLLECTIVE, _COLLECTIVE))
        before = np.searchsorted(listed["start_ns"], fused["start_ns"], "right") - 1
        # The list may be an excerpt, and the other source may number its steps otherwise.
        is_beside = fused["start_ns"] <= (listed["start_ns"] + listed["duration_ns"]).max()
        fused = fused.assign(step=listed["step"][before]).take(is_beside & (before >= 0))
        if fused:
            fused = fused.select(*(name for name in listed if name in fused))
            return in_time_order("operators", Frame.concat([listed, fused]))
    return listed


def _rows(operators: Frame, role: Role, pattern: str) -> np.ndarray:
    rows = np.flatnonzero(operators["is_communication"])
    rows = rows[operators["role"][rows].isin(role)]
    return rows[operators["name"][rows].compact().matches(pattern)]
