"""The device's side of a database: operators with their counters, tasks and transfers."""

import json

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.readers.conventions import ids, texts
from ascend_viewer.readers.database.connection import Database, find_known, integer, real, rows_for
from ascend_viewer.readers.database.counters import counters_of
from ascend_viewer.readers.database.spans import KERNEL_TABLES, Spans, executions

_SPAN = ("start_ns", "duration_ns", "device")
_TASK_IDS = ("stream", "task", "context", "model")
_DETAILS = {
    "name": "name",
    "type": "opType",
    "core": "taskType",
    "state": "opState",
    "hf32": "hf32Eligible",
}
_TENSORS = {
    f"{side}_{aspect}": side + column
    for side in ("input", "output")
    for aspect, column in (("shapes", "Shapes"), ("types", "DataTypes"), ("formats", "Formats"))
}


def operators_in(spans: Spans) -> Frame:
    return Frame.concat([_kernels(spans), _collectives(spans)])


def _kernels(spans: Spans) -> Frame:
    database = spans.database
    columns = {
        "id": integer("globalTaskId"),
        # Where a table has both, `blockDim` is a string id: the shape of a SIMT thread block.
        "blocks": integer("blockNum", "blockDim"),
        "mix_blocks": integer("mixBlockNum", "mixBlockDim"),
        **{key: integer(column) for key, column in (_DETAILS | _TENSORS).items()},
    }
    computing, scheduling = (database.read(table, **columns) for table in KERNEL_TABLES)
    details = Frame.concat([computing, scheduling]) if scheduling else computing
    rows = find_known(details["id"], spans.tasks["id"])
    tasks, rows = spans.tasks.take(rows >= 0), rows[rows >= 0]
    words = {key: texts(database.strings(details[key][rows])) for key in _DETAILS | _TENSORS}
    return tasks.select(*_SPAN, *_TASK_IDS).assign(
        **words | {key: words[key].map(lambda text: text.replace('"', "")) for key in _TENSORS},
        is_communication=words["core"].isin("HCCL", COMMUNICATION_CORE) | (rows >= len(computing)),
        **details.select("blocks", "mix_blocks").take(rows).columns,
        **counters_of(spans, tasks),
    )


def _collectives(spans: Spans) -> Frame:
    rows = spans.collectives
    return rows.select(*_SPAN, "name", "group").assign(
        type=texts(rows["type"]), core=Text.repeat(COMMUNICATION_CORE, len(rows))
    )


def collective_calls_in(spans: Spans) -> Frame:
    rows, database = spans.collectives, spans.database
    return rows.select("start_ns", "device", "name", "elements").assign(
        data_type=database.names("ENUM_HCCL_DATA_TYPE", rows["data_type"]),
        algorithm=texts(database.strings(rows["algorithm"])),
    )


def tasks_in(spans: Spans) -> Frame:
    database, tasks = spans.database, spans.inner_tasks
    name_ids = rows_for(spans.kernel_names, "id", tasks["id"])["name"]
    ranges = rows_for(
        spans.user_ranges.select("connection", "name"), "connection", tasks["connection"]
    )
    name_ids = np.where(known(name_ids), name_ids, ranges["name"])
    kinds = texts(database.strings(tasks["kind"]))
    return tasks.select(*_SPAN, *_TASK_IDS).assign(
        name=texts(database.strings(name_ids)).fill(kinds),
        kind=kinds,
        unattributed=kinds.where(lambda kind: kind.startswith("KERNEL_")) & ~known(name_ids),
        arguments=_copy_arguments(database, tasks["id"]),
    )


def _copy_arguments(database: Database, task_ids: np.ndarray) -> Text:
    """The size and direction of each asynchronous copy, under the keys that a trace uses."""
    copies = database.read(
        "MEMCPY_INFO",
        id=integer("globalTaskId"),
        size=integer("size"),
        operation=integer("memcpyOperation"),
    )
    groups = group_rows(copies["size"], copies["operation"])
    directions = database.names("ENUM_MEMCPY_OPERATION", groups.first(copies["operation"]))
    labels = [
        json.dumps({"size(B)": size if size >= 0 else None, "operation": direction})
        for size, direction in zip(
            groups.first(copies["size"]).tolist(), directions.tolist(), strict=True
        )
    ]
    return take_or_unknown(Text.coded(groups.ids, labels), find_known(copies["id"], task_ids))


def transfers_in(spans: Spans) -> Frame:
    database = spans.database
    stated = database.read(
        "COMMUNICATION_TASK_INFO",
        id=integer("globalTaskId"),
        collective=integer("name"),
        collective_id=integer("opId"),
        kind=integer("taskType"),
        group=integer("groupName"),
        plane=integer("planeId"),
        source=integer("srcRank"),
        target=integer("dstRank"),
        link=integer("linkType"),
        transport=integer("transportType"),
        bytes=integer("size"),
        bandwidth=real("bandwidth"),
    )
    # A replayed task has a row for each execution, and each names that execution's collective.
    collectives = spans.collectives.select("id", "start_ns")
    start_ns = rows_for(collectives, "id", stated["collective_id"])["start_ns"]
    keys = Frame(id=stated["id"], execution=executions(stated["id"], start_ns))
    keys = Frame.concat([keys, spans.tasks.select("id", "execution")])
    rows = find_known(*np.split(group_rows(keys["id"], keys["execution"]).ids, [len(stated)]))
    tasks, stated = spans.tasks.take(rows >= 0), stated.take(rows[rows >= 0])
    return tasks.select(*_SPAN, "stream").assign(
        name=database.strings(stated["kind"]),
        collective=database.strings(stated["collective"]),
        group=database.strings(stated["group"]),
        plane=ids(stated["plane"]),
        source_rank=stated["source"],
        target_rank=stated["target"],
        link=database.names("ENUM_HCCL_LINK_TYPE", stated["link"]),
        transport=database.names("ENUM_HCCL_TRANSPORT_TYPE", stated["transport"]),
        bytes=where_known(stated["bytes"], stated["bytes"] >= 0),  # level 0 writes -1
        gb_per_s=stated["bandwidth"] / 1e9,
    )
