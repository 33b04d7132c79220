"""Waits, the critical path and the longest chain of a run's tasks."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.joins import find, pick
from ascend_viewer.columns.lists import offsets_of
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.pypto_schema import SEQUENCE_SHIFT


@dataclass(frozen=True, eq=False)
class Dependencies:
    """The edges between tasks. The first nodes are the rows of `pypto_tasks`.

    The others are PyPTO's fake tasks, which pass dependencies on but run on no core.
    """

    task_count: int
    node_count: int
    sources: np.ndarray
    targets: np.ndarray

    def predecessors(self, row: int) -> np.ndarray:
        return self._reached(row, self.targets, self.sources)

    def successors(self, row: int) -> np.ndarray:
        return self._reached(row, self.sources, self.targets)

    def _reached(self, row: int, near: np.ndarray, far: np.ndarray) -> np.ndarray:
        """The tasks that are one edge away, or further by way of fake tasks alone."""
        is_seen, frontier = np.zeros(self.node_count, bool), np.array([row])
        while len(frontier):
            found = far[np.isin(near, frontier)]
            frontier = found[~is_seen[found] & (found >= self.task_count)]
            is_seen[found] = True
        return np.flatnonzero(is_seen[: self.task_count])


@dataclass(frozen=True, eq=False)
class Schedule:
    """Arrays go by the row of `pypto_tasks`. Times are float ns after the first start, or NaN."""

    end_ns: np.ndarray
    wait_ns: np.ndarray
    """From when its predecessors had ended and its core was free, until its start."""
    path: np.ndarray
    """The rows of the critical path, in order."""
    chain_ns: float
    """The greatest sum of durations along any path."""
    notices: list[Notice]

    @property
    def span_ns(self) -> float:
        return float(self.end_ns.max(initial=0))

    @property
    def places(self) -> np.ndarray:
        """Each task's place on the critical path, from 1, or unknown."""
        places = np.full(len(self.end_ns), UNKNOWN)
        places[self.path] = np.arange(len(self.path)) + 1
        return places


def is_simulated(rank: Rank) -> bool:
    return bool(rank.table("pypto_run")["is_simulated"].any())


@per_rank
def dependencies_of(rank: Rank) -> Dependencies:
    keys, edges = rank.table("pypto_tasks")["key"], rank.table("pypto_edges")
    ends = edges["source"], edges["target"]
    nodes = np.append(keys, np.setdiff1d(np.concatenate(ends), keys))
    return Dependencies(len(keys), len(nodes), *(find(nodes, end) for end in ends))


@per_rank
def schedule_of(rank: Rank) -> Schedule:
    tasks = rank.table("pypto_tasks")
    start_ns = tasks["exact_start_ns"]
    end_ns, no_path = start_ns + tasks["exact_ns"], np.zeros(0, np.int64)
    if not rank.table("pypto_run")["has_edges"].any():
        return Schedule(end_ns, np.full(len(tasks), np.nan), no_path, np.nan, [])
    last, chains_ns = _walk(dependencies_of(rank), end_ns, tasks["exact_ns"])
    ready_ns = np.maximum(pick(end_ns, last, 0), pick(end_ns, previous_on_core(tasks), 0))
    is_blocked = np.isnan(chains_ns)
    wait_ns = np.where(is_blocked, np.nan, np.maximum(start_ns - ready_ns, 0))
    if is_blocked.any():
        notice = Notice.of("pypto-cycle", count=is_blocked.sum())
        return Schedule(end_ns, wait_ns, no_path, np.nan, [notice])
    return Schedule(end_ns, wait_ns, _path(tasks, end_ns, last), float(chains_ns.max()), [])


def previous_on_core(tasks: Frame) -> np.ndarray:
    """The row of the task that started before each on its core, or -1."""
    order, previous = stable_order(tasks["core"].codes), np.full(len(tasks), -1)
    follows = ~changes(tasks["core"].codes[order]) & tasks["core"].known[order]
    previous[order[follows]] = np.roll(order, 1)[follows]
    return previous


def path_steps(rank: Rank) -> Frame:
    """The critical path. Over all rows, `core_ns`, `wait_ns` and `run_ns` add up to the span.

    The gap before a task is first `core_ns`, in which its core ran others, and then `wait_ns`.
    `run_ns` is its duration, less any overlap with the task before.
    """
    tasks, schedule = rank.table("pypto_tasks"), schedule_of(rank)
    rows = schedule.path
    reached_ns = np.maximum.accumulate(np.append(0, schedule.end_ns[rows]))
    gap_ns = np.maximum(tasks["exact_start_ns"][rows] - reached_ns[:-1], 0)
    wait_ns = np.minimum(schedule.wait_ns[rows], gap_ns)
    return Frame(
        row=rows,
        from_ns=reached_ns[:-1],
        core_ns=gap_ns - wait_ns,
        wait_ns=wait_ns,
        run_ns=np.diff(reached_ns) - gap_ns,
    )


def _walk(
    graph: Dependencies, end_ns: np.ndarray, duration_ns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each task, its last predecessor and the longest chain that ends with it.

    The chain is NaN on or after a cycle. Each node needs its predecessors' results, and a run can
    be one long chain, so this goes edge by edge.
    """
    count, size = graph.task_count, graph.node_count
    targets = graph.targets[stable_order(graph.sources)].tolist()
    bounds = offsets_of(np.bincount(graph.sources, minlength=size)).tolist()
    pending = np.bincount(graph.targets, minlength=size).tolist()
    ends, durations = [*end_ns.tolist(), -1.0], duration_ns.tolist()
    last, chains = [-1] * size, [0.0] * size
    order = [node for node in range(size) if not pending[node]]
    for node in order:
        is_real = node < count
        chains[node] += durations[node] if is_real else 0
        chain, latest = chains[node], node if is_real else last[node]
        for target in targets[bounds[node] : bounds[node + 1]]:
            if ends[latest] > ends[last[target]]:
                last[target] = latest
            if chain > chains[target]:
                chains[target] = chain
            pending[target] -= 1
            if not pending[target]:
                order.append(target)
    is_blocked = np.array(pending[:count]) > 0
    return np.where(is_blocked, -1, last[:count]), np.where(is_blocked, np.nan, chains[:count])


def _path(tasks: Frame, end_ns: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Returns the critical path's rows, found backwards from the task that ends last.

    No edge joins two sequences, so from a sequence's start it goes on at the end of the one before.
    """
    sequences = group_rows(tasks["key"] >> SEQUENCE_SHIFT)
    closing = np.append(-1, sequences.argmax(end_ns))[sequences.ids]
    closing[pick(end_ns, closing, 0) > tasks["exact_start_ns"]] = -1
    before = np.where(last >= 0, last, closing).tolist()
    rows = {(row := int(end_ns.argmax())): None}
    while (row := before[row]) >= 0 and row not in rows:
        rows[row] = None
    return np.array([*rows][::-1], np.int64)
