"""What each host thread is for, as far as its calls show it."""

import numpy as np

from ascend_viewer.analysis.timeline.lanes import TrackRole
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows

_BACKWARD = "^autograd::engine::evaluate_function"
_RELEASING = "^acl.*Destroy"
_NEARLY_ALL = 0.9


def thread_roles(framework: Frame, calls: Frame) -> dict[int, str]:
    """A `TrackRole` for the threads that have one. Later tests overrule earlier ones."""
    roles: dict[int, str] = {}
    for role, table, is_sign, least_share in (
        (TrackRole.RELEASE, calls, calls["name"].matches(_RELEASING), _NEARLY_ALL),
        (TrackRole.GARBAGE, framework, framework["level"].isin("gc"), 1),
        (TrackRole.QUEUE, framework, framework["level"].isin("dequeue"), 0),
        (TrackRole.BACKWARD, framework, framework["name"].matches(_BACKWARD), 0),
        (TrackRole.MAIN, calls, _is_first_thread(calls), 0),
        (TrackRole.MAIN, framework, _is_first_thread(framework) | framework["is_step"], 0),
    ):
        if is_sign.any():
            threads = group_rows(table["thread"])
            shares = np.bincount(threads.ids, is_sign) / threads.counts
            numbers = threads.first(table["thread"])[(shares > 0) & (shares >= least_share)]
            roles |= dict.fromkeys(numbers.tolist(), role)
    return roles


def _is_first_thread(calls: Frame) -> np.ndarray:
    """Which calls are on a process's first thread, to which Linux gives the process's number."""
    return known(calls["thread"]) & (calls["thread"] == calls["process"])
