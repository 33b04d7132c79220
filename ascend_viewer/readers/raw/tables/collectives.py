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
from ascend_viewer.readers.raw.device.executions import streams_of
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import HCCL_DATA_TYPES, Level
from ascend_viewer.readers.raw.host.records import Host, HostWindow

AICPU_KERNEL = "AicpuKernel"
"""A part of the name of each kernel that expands a collective on the AI CPU."""


def communication_tasks(executions: Frame, device: Device, host: HostWindow) -> Frame:
    """`frames.COMMUNICATION_TASKS`: the executions that belong to a collective."""
    launches, records, capture = host.launches, host.communication, device.capture
    nodes = np.where(launches["node"] == NO_ROW, launches["parent_node"], launches["node"])
    is_member = (launches["communication"] != NO_ROW) & (nodes != NO_ROW)
    rows = np.flatnonzero(pick(is_member, executions["launch"], False) & executions["is_work"])
    tasks = executions.select(*frames.TIMES_AND_IDS, "is_captured").take(rows)
    launch = tasks["launch"]
    call, calls = launches["communication"][launch], host.tree.communications.frame
    node, info = nodes[launch], records.info_of(call, tasks["context"])
    node_group = pick(records.node_groups, launches["outer_node"][launch], 0)
    info_group, info_name = (pick(records.infos[name], info, 0) for name in ("group", "name"))
    recovered = launches["node"][launch] == NO_ROW
    is_master = capture.names.types(Level.COMMUNICATION, calls["type"][call]).isin("master")
    return tasks.assign(
        stream=streams_of(tasks, device, host),
        execution=rows,
        name=capture.names.strings(np.where(info_name != 0, info_name, calls["item"][call])),
        model=launches["model"][launch],
        node=host.tree.node_ids[node],
        outer_node=host.outer_node_ids(launch),
        node_name=host.tree.nodes.frame["item"][node],
        node_type=host.node_types[node],
        group=np.where(info_group != 0, info_group, node_group),
        info=info,
        is_master=is_master & ~recovered & (tasks["start_ns"] >= capture.start_ns),
        recovered=recovered,
    ).select(*frames.COMMUNICATION_TASKS)


def node_calls_of(host: HostWindow) -> Frame:
    """The hccl_op_info records of the nodes around a window's launches, each with its `node`."""
    records = host.communication
    is_used = np.zeros(len(records.node_calls) + 1, bool)
    is_used[host.launches["outer_node"]] = True
    nodes = np.flatnonzero(is_used[:-1] & (records.node_calls != NO_ROW))
    calls = records.calls.select("count", "data_type", "algorithm").take(records.node_calls[nodes])
    return calls.assign(node=host.tree.node_ids[nodes])


def collectives_of(tasks: Frame, capture: Capture, host: Host) -> tuple[Frame, np.ndarray]:
    """`frames.COLLECTIVES`, with a row for each time that one ran, and each task's row of them.

    `tasks` are those of the whole capture. The k-th executions of a node's launches are its k-th
    collective. It lasts from the first start to the last end of the tasks on its master stream
    that started during the capture.
    """
    occurrence = cumulative_count(group_rows(tasks["launch"], tasks["context"]).ids) + 1
    occurrences = group_rows(tasks["node"], occurrence)
    masters = np.flatnonzero(tasks["is_master"])
    groups = group_rows(occurrences.ids[masters])
    first_rows = groups.first(masters)  # tasks are in time order
    first = tasks.take(first_rows)
    end_ns = groups.max(tasks["start_ns"][masters] + tasks["duration_ns"][masters])
    names = capture.names
    node_names = names.strings(first["node_name"])
    sequences = group_rows(first["group"], node_names.contains(AICPU_KERNEL)).ids
    index = indices_in_groups(first["node"], host.launches["ticks"][first["launch"]], sequences)
    collectives = first.assign(
        duration_ns=end_ns - first["start_ns"],
        name=collective_names(node_names, first["group"], index, occurrence[first_rows]),
        type=names.strings(first["node_type"]),
        core=Text.repeat("COMMUNICATION", len(first)),
        group=names.strings(first["group"]),
    )
    rows = find(occurrences.ids[first_rows], occurrences.ids)
    return collectives.select(*frames.COLLECTIVES), rows


def collective_calls_of(collectives: Frame, node_calls: Frame, capture: Capture) -> Frame:
    rows = find(node_calls["node"], collectives["outer_node"])
    calls = node_calls.take(rows[rows != NO_ROW])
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
    """Builds names such as `hcom_allReduce__672_0_1`, where 672 ends the group's hash."""
    digits = texts_of(groups, lambda group: str(group)[-3:] if group else None)
    parts = [text.fill(Text.repeat("N/A", len(text))).to_arrow() for text in (bases, digits)]
    parts += map(arrow.to_arrow, (indices, occurrences))
    words = [part.cast(pa.large_string()) for part in parts]
    return Text.from_arrow(pc.binary_join_element_wise(*words, arrow.string_scalar("_")))


def indices_in_groups(calls: np.ndarray, launched: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Numbers each group's calls from 0, in order of launch. A replay has its call's number."""
    distinct = group_rows(calls)
    order = stable_order(distinct.first(launched))
    indices = np.empty(distinct.size, np.int64)
    indices[order] = cumulative_count(distinct.first(groups)[order])
    return indices[distinct.ids]
