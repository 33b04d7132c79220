"""A PyPTO run on the timeline: a track for each core, with its tasks and the waits before them."""

from typing import Any

import numpy as np

from ascend_viewer.analysis.critical.path import Stretch
from ascend_viewer.analysis.pypto.cores import core_rows
from ascend_viewer.analysis.pypto.schedule import path_steps, schedule_of
from ascend_viewer.analysis.timeline.lanes import Origin, Timeline, TrackKind
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.pypto_schema import CUBE_CORE, VECTOR_CORE

BUSY_CORES = {CUBE_CORE: N_("Busy cube cores"), VECTOR_CORE: N_("Busy vector cores")}


def task_slices(rank: Rank) -> Frame:
    """Returns a slice for each task, coloured by its leaf, since a subgraph may span labels."""
    tasks = rank.table("pypto_tasks")
    names = zip(tasks["name"].tolist(), tasks["label"].tolist(), strict=True)
    titles = Text.of(f"{name} {label}" if label else name for name, label in names)
    return tasks.assign(name=titles, colour_key=tasks["leaf"])


def wait_slices(rank: Rank) -> Frame:
    """Returns the wait before each task, rounded down so that it overlaps no earlier task."""
    tasks = rank.table("pypto_tasks")
    wait_ns = np.nan_to_num(schedule_of(rank).wait_ns).astype(np.int64)
    return Frame(
        start_ns=tasks["start_ns"] - wait_ns,
        duration_ns=wait_ns,
        name=Text.repeat(N_("Wait"), len(tasks)),
    )


def core_keys(rank: Rank) -> dict[str, Any]:
    """The keys of each task's track: cores by kind, and then in the run's order."""
    cores, rows = rank.table("pypto_cores"), core_rows(rank)
    return {
        "group": take_or_unknown(cores["kind"], rows),
        "order": rows,
        "name": take_or_unknown(cores["core"], rows),
    }


def busy_cores(rank: Rank) -> Frame:
    """Rows of `samples`: how many tasks run on each kind of core."""
    tasks, kinds, curves = rank.table("pypto_tasks"), core_keys(rank)["group"], []
    for kind, name in BUSY_CORES.items():
        own = tasks.take(kinds.isin(kind))
        time_ns = np.concatenate([own["start_ns"], own["start_ns"] + own["duration_ns"]])
        moments = group_rows(time_ns)
        counts = np.cumsum(moments.sum(np.repeat([1, -1], len(own))), dtype=np.float64)
        texts = {"kind": "cores", "series": name, "unit": None}
        curve = Frame({key: Text.repeat(text, moments.size) for key, text in texts.items()})
        curves.append(curve.assign(time_ns=moments.first(time_ns), value=counts))
    return Frame.concat(curves)


def busy_share(timeline: Timeline, zero_ns: int, edges_ns: np.ndarray) -> np.ndarray:
    """Between each two edges, which count from `zero_ns`: the share of the used cores at work."""
    busy_ns = np.zeros(len(edges_ns))
    for track in timeline.tracks:
        if track.kind.is_curve and track.name in BUSY_CORES.values():
            points = timeline.points.take(slice(track.points.start, track.points.stop))
            time_ns = points["time_ns"] - zero_ns
            so_far_ns = np.append(0, np.cumsum(np.diff(time_ns) * points["value"][:-1]))
            busy_ns += np.interp(edges_ns, time_ns, so_far_ns)
    cores = sum(track.kind is TrackKind.CORE for track in timeline.tracks)
    return np.diff(busy_ns) / np.diff(edges_ns) / cores


def slices_of_tasks(timeline: Timeline, rows: np.ndarray) -> np.ndarray:
    """Returns the slice numbers of those of these tasks that are drawn, in the same order."""
    is_task = (timeline.styles["origin"] == Origin.PYPTO_TASK)[timeline.slices["style"]]
    numbers = np.flatnonzero(is_task)
    found = find(timeline.slices["row"][numbers], rows)
    return numbers[found[found >= 0]]


def path_links(rank: Rank, timeline: Timeline) -> Frame:
    """`Timeline.flags` for the critical path, whose arrows are always drawn."""
    numbers = slices_of_tasks(timeline, schedule_of(rank).path)
    time_ns = timeline.slices["end_ns"][numbers[1:]]
    return Frame(set=numbers[:-1], wait=numbers[1:], time_ns=time_ns).take(stable_order(time_ns))


def path_stretches(rank: Rank) -> Frame:
    """The critical path's tasks, and the gap before each."""
    steps = path_steps(rank)
    gap_ns = steps["core_ns"] + steps["wait_ns"]
    starts_ns = np.column_stack([steps["from_ns"], steps["from_ns"] + gap_ns]).ravel()
    bounds_ns = np.rint(np.append(starts_ns, schedule_of(rank).span_ns)).astype(np.int64)
    return Frame(
        start_ns=rank.origin_ns + bounds_ns[:-1],
        duration_ns=np.diff(bounds_ns),
        stretch=np.tile([Stretch.DISPATCH, Stretch.COMPUTE], len(steps)),
        name=rank.table("pypto_tasks")["name"][np.repeat(steps["row"], 2)],
    )


def path_on_cores(rank: Rank, timeline: Timeline) -> dict[int, Intervals]:
    """By lane: the critical path's tasks, each with its wait."""
    numbers = slices_of_tasks(timeline, schedule_of(rank).path)
    slices, lanes = timeline.slices.take(numbers), timeline.lanes_of_slices(numbers)
    start_ns = wait_slices(rank)["start_ns"][slices["row"]]
    return {
        int(lanes[rows[0]]): Intervals.union_of(start_ns[rows], slices["end_ns"][rows])
        for rows in group_rows(lanes).rows()
    }
