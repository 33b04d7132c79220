"""The simulator's instructions on the timeline: a section for each core, a track for each pipe."""

from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.file_names import natural_order
from ascend_viewer.model.kernel_schema import Activity

_PIPE_ORDER = (
    "MTE2",
    "MTE1",
    "CUBE",
    "FIXP",
    "VECTOR",
    "MTE3",
    "",
    "SCALAR",
    "FLOWCTRL",
    "CACHEMISS",
)
"""The pipes in the order that data passes them. Any other takes the place of the empty name."""


def pipe_keys(executions: Frame) -> dict[str, Text | np.ndarray]:
    """Returns the keys of each execution's track. A pipe's flags and barriers get their own."""
    cores, pipes = executions["core"], executions["pipe"]
    ordered = sorted(cores.labels, key=lambda core: natural_order(Path(core)))
    places = [_PIPE_ORDER.index(pipe if pipe in _PIPE_ORDER else "") for pipe in pipes.labels]
    is_sync = ~executions["activity"].isin(Activity.WORK, Activity.CACHE_MISS)
    if executions and executions["launch"][-1]:
        launches = group_rows(executions["launch"], cores)
        firsts = executions.select("launch", "core").take(launches.first_rows)
        names = zip(firsts["launch"].tolist(), firsts["core"].tolist(), strict=True)
        sections = Text.coded(launches.ids, [f"#{launch} {core}" for launch, core in names])
    else:
        sections = cores
    return {
        "launch": executions["launch"],
        "core_order": cores.spread(np.array(list(map(ordered.index, cores.labels)), int), -1),
        "group": sections,
        "pipe_order": pipes.spread(np.array(places, int), -1),
        "name": pipes,
        "number": is_sync.astype(np.int32),
    }


def colour_keys(executions: Frame) -> Text:
    """Returns each colour key: the pipe for work, and the activity for anything else."""
    return (
        executions["pipe"]
        .only(executions["activity"].isin(Activity.WORK))
        .fill(executions["activity"])
    )


def flag_links(executions: Frame, slice_rows: np.ndarray) -> Frame:
    """The numbers of the slices of each `set` and of the `wait` that it ends, in order of time.

    `slice_rows` has each slice's row of `executions`.
    """
    sets, waits = (
        np.flatnonzero(executions["activity"].isin(kind) & known(executions["flag"]))
        for kind in (Activity.SET, Activity.WAIT)
    )
    flags = executions.select("launch", "core", "flag").take(np.concatenate([sets, waits]))
    keys = group_rows(*flags.columns.values()).ids
    sets = take_or_unknown(sets, find(keys[: len(sets)], keys[len(sets) :]))
    links = Frame(
        set=find(slice_rows.astype(np.int64), sets),
        wait=find(slice_rows.astype(np.int64), waits),
        time_ns=executions["start_ns"][waits] + executions["duration_ns"][waits],
    )
    links = links.take((links["set"] >= 0) & (links["wait"] >= 0))
    return links.take(stable_order(links["time_ns"]))
