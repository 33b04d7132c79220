"""Collectives, and the tasks that they are made of.

A launch inside both a node call and a communication call is a task of that node's collective.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.joins import NO_ROW, find, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import HCCL_DATA_TYPES, Level
from ascend_viewer.readers.raw.host.records import Host

AICPU_KERNEL = "AicpuKernel"
"""In the names of the kernels that expand a collective on the AI CPU."""


def communication_tasks(executions: Frame, capture: Capture, host: Host) -> Frame:
    """`frames.COMMUNICATION_TASKS`: the captured executions that belong to a collective."""
    launches, records = host.launches, host.communication
    nodes = np.where(launches["node"] == NO_ROW, launches["parent_node"], launches["node"])
    is_member = (launches["communication"] != NO_ROW) & (nodes != NO_ROW)
    rows = np.flatnonzero(pick(is_member, executions["launch"], False) & executions["is_work"])
    tasks = executions.take(rows)
    launch = tasks["launch"]
    call, calls = launches["communication"][launch], host.tree.communications.frame
    info = records.info_of(call, tasks["context"])
    node_group = pick(records.node_groups, launches["outer_node"][launch], 0)
    info_group, info_name = (pick(records.infos[name], info, 0) for name in ("group", "name"))
    recovered = launches["node"][launch] == NO_ROW
    is_master = capture.names.types(Level.COMMUNICATION, calls["type"][call]).isin("master")
    tasks = tasks.assign(
        execution=rows,
        node=nodes[launch],
        occurrence=cumulative_count(group_rows(launch, tasks["context"]).ids) + 1,
        info=info,
        name=capture.names.strings(np.where(info_name != 0, info_name, calls["item"][call])),
        group=np.where(info_group != 0, info_group, node_group),
        is_master=is_master & ~recovered & (tasks["start_ns"] >= capture.start_ns),
        recovered=recovered,
    )
    return tasks.select(*frames.COMMUNICATION_TASKS).take(tasks["is_captured"])


def collectives_of(tasks: Frame, capture: Capture, host: Host) -> tuple[Frame, np.ndarray]:
    """`frames.COLLECTIVES`, with a row for each time that one ran, and each task's row of them.

    A collective lasts from the first start to the last end of the tasks on its master stream
    that started during the capture.
    """
    occurrences = group_rows(tasks["node"], tasks["occurrence"])
    masters = tasks.assign(collective=occurrences.ids).take(tasks["is_master"])
    groups = group_rows(masters["collective"])
    first = masters.take(groups.first_rows)  # tasks are in time order
    end_ns = first["start_ns"].copy()
    np.maximum.at(end_ns, groups.ids, masters["start_ns"] + masters["duration_ns"])
    names = capture.names
    node_names = names.strings(host.tree.nodes.frame["item"][first["node"]])
    sequences = group_rows(first["group"], node_names.contains(AICPU_KERNEL)).ids
    index = indices_in_groups(first["node"], host.launches["ticks"][first["launch"]], sequences)
    collectives = Frame(
        start_ns=first["start_ns"],
        duration_ns=end_ns - first["start_ns"],
        name=collective_names(node_names, first["group"], index, first["occurrence"]),
        type=names.strings(host.node_types[first["node"]]),
        core=Text.repeat("COMMUNICATION", len(first)),
        model=host.launches["model"][first["launch"]],
        group=names.strings(first["group"]),
        launch=first["launch"],
    )
    return collectives.select(*frames.COLLECTIVES), find(first["collective"], occurrences.ids)


def collective_calls_of(collectives: Frame, capture: Capture, host: Host) -> Frame:
    records = host.communication
    rows = pick(records.node_calls, host.launches["outer_node"][collectives["launch"]], NO_ROW)
    calls = records.calls.take(rows[rows != NO_ROW])
    return (
        collectives.select("start_ns", "name")
        .take(rows != NO_ROW)
        .assign(
            elements=calls["count"].astype(np.int64),
            data_type=named(calls["data_type"], HCCL_DATA_TYPES),
            algorithm=capture.names.strings(calls["algorithm"]),
        )
    )


def collective_names(
    bases: Text, groups: np.ndarray, indices: np.ndarray, occurrences: np.ndarray
) -> Text:
    """Such as `hcom_allReduce__672_0_1`, where 672 ends the group's hash."""
    digits = texts_of(groups, lambda group: str(group)[-3:] if group else None)
    parts = [text.fill(Text.repeat("N/A", len(text))).to_arrow() for text in (bases, digits)]
    parts += map(arrow.to_arrow, (indices, occurrences))
    words = [part.cast(pa.large_string()) for part in parts]
    return Text.from_arrow(pc.binary_join_element_wise(*words, arrow.string_scalar("_")))


def indices_in_groups(calls: np.ndarray, launched: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Calls are counted from 0 in each group, in order of launch. Replays share their call's."""
    distinct = group_rows(calls)
    order = stable_order(distinct.first(launched))
    indices = np.empty(distinct.size, np.int64)
    indices[order] = cumulative_count(distinct.first(groups)[order])
    return indices[distinct.ids]
