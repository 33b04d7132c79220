"""Which device task is which operator, so that a kernel known to both tables is drawn once."""

import numpy as np

from ascend_viewer.analysis.operators.columns import SAME_START_NS
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.growing import in_blocks
from ascend_viewer.columns.joins import NO_ROW, AsOfIndex, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import Role

_NEIGHBOURS = range(-3, 4)


def tasks_of_operators(operators: Frame, tasks: Frame) -> np.ndarray:
    """For each operator, its row of `tasks`, or -1. Collectives have none."""
    found = np.full(len(operators), -1)
    kernels = np.flatnonzero(
        known(operators["start_ns"]) & ~operators["role"].isin(Role.COLLECTIVE)
    )
    timed = np.flatnonzero(known(tasks["start_ns"]))
    if len(kernels) == 0 or len(timed) == 0:
        return found
    names = Text.concat([operators["name"], tasks["name"]]).codes
    operators = _comparable(operators, names[: len(operators)])
    tasks = _comparable(tasks, names[len(operators) :])
    rows = kernels[np.isin(operators["stream"][kernels], tasks["stream"][timed])]
    ordered = timed[stable_order(tasks["stream"][timed])]
    found[rows] = _closest(operators.take(rows), tasks, ordered, by_stream=True)
    # Level 0 lists no streams, and sources do not always number them alike.
    rest, free = kernels[found[kernels] < 0], np.setdiff1d(timed, found, assume_unique=True)
    if len(rest) and len(free):
        found[rest] = _closest(operators.take(rest), tasks, free, by_stream=False)
    return found


def _comparable(work: Frame, name_codes: np.ndarray) -> Frame:
    duration_ns = np.maximum(work["duration_ns"], 0)
    return work.select("start_ns", "stream").assign(duration_ns=duration_ns, name=name_codes)


def _closest(kernels: Frame, tasks: Frame, candidates: np.ndarray, by_stream: bool) -> np.ndarray:
    """Returns each kernel's best row among the `candidates` of `tasks`, or -1.

    The candidates are in order of start or, with `by_stream`, of stream and then start.
    """
    tasks = tasks.take(candidates)
    index = AsOfIndex(tasks["stream"], tasks["start_ns"]) if by_stream else None
    best = in_blocks(lambda some: Frame(row=_best_rows(some, tasks, index)), kernels)["row"]
    return pick(candidates, best, NO_ROW)


def _best_rows(kernels: Frame, tasks: Frame, index: AsOfIndex | None) -> np.ndarray:
    if index is not None:
        first = tasks["stream"].searchsorted(kernels["stream"])
        after = tasks["stream"].searchsorted(kernels["stream"], "right")
        nearest = index.latest(kernels["stream"], kernels["start_ns"], strictly=True) + 1
    else:
        first, after = (np.broadcast_to(end, len(kernels)) for end in (0, len(tasks)))
        nearest = tasks["start_ns"].searchsorted(kernels["start_ns"])
    nearest = nearest.clip(first, after - 1)
    best = np.where(_misfit_ns(kernels, tasks.take(nearest)) == 0, nearest, -1)
    unsure = np.flatnonzero(best < 0)
    kernels, least_ns = kernels.take(unsure), np.full(len(unsure), np.inf)
    for offset in _NEIGHBOURS:
        rows = np.clip(nearest[unsure] + offset, first[unsure], after[unsure] - 1)
        misfit_ns = _misfit_ns(kernels, tasks.take(rows))
        better = misfit_ns < least_ns
        best[unsure[better]], least_ns[better] = rows[better], misfit_ns[better]
    return best


def _misfit_ns(kernels: Frame, tasks: Frame) -> np.ndarray:
    """How far each pair is from being the same work; infinite if it cannot be."""
    start_ns = np.abs(kernels["start_ns"] - tasks["start_ns"])
    duration_ns = np.abs(kernels["duration_ns"] - tasks["duration_ns"])
    may_share_stream = (kernels["stream"] == tasks["stream"]) | ~(
        known(kernels["stream"]) & known(tasks["stream"])
    )
    same_name = (kernels["name"] == tasks["name"]) & (kernels["name"] >= 0)
    alike = same_name | (may_share_stream & (duration_ns <= 2 * SAME_START_NS))
    return np.where(alike & (start_ns <= SAME_START_NS), start_ns + duration_ns, np.inf)
