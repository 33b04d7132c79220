"""The device's side of a database: operators with their counters, tasks and transfers."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import COMMUNICATION_CORE
from ascend_viewer.readers.conventions import ids, texts
from ascend_viewer.readers.database.connection import integer, join, joined, real
from ascend_viewer.readers.database.counters import counters_of
from ascend_viewer.readers.database.spans import Spans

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


def kernels_in(spans: Spans) -> Frame:
    database = spans.database
    details = database.read(
        "COMPUTE_TASK_INFO",
        id=integer("globalTaskId"),
        blocks=integer("blockDim", "blockNum"),
        mix_blocks=integer("mixBlockDim", "mixBlockNum"),
        **{key: integer(column) for key, column in (_DETAILS | _TENSORS).items()},
    )
    rows = join(details["id"], spans.tasks["id"])
    runs, details = spans.tasks.take(rows >= 0), details.take(rows[rows >= 0])
    words = {key: texts(database.strings(details[key])) for key in _DETAILS | _TENSORS}
    kernels = runs.select(*_SPAN, *_TASK_IDS).assign(
        **words | {key: words[key].map(lambda text: text.replace('"', "")) for key in _TENSORS},
        is_communication=words["core"].isin("HCCL", COMMUNICATION_CORE),
    )
    counters = counters_of(spans, runs["id"])
    return kernels.assign(**details.select("blocks", "mix_blocks").columns, **counters)


def collectives_in(spans: Spans) -> Frame:
    rows = spans.collectives
    return rows.select(*_SPAN, "name", "group").assign(
        type=texts(rows["type"]), core=Text.repeat(COMMUNICATION_CORE, len(rows))
    )


def tasks_in(spans: Spans) -> Frame:
    database, tasks = spans.database, spans.inner_tasks
    kernels = database.read("COMPUTE_TASK_INFO", id=integer("globalTaskId"), name=integer("name"))
    name_ids = joined(kernels, "id", tasks["id"])["name"]
    ranges = joined(
        spans.user_ranges.select("connection", "name"), "connection", tasks["connection"]
    )
    name_ids = np.where(known(name_ids), name_ids, ranges["name"])
    kinds = texts(database.strings(tasks["kind"]))
    return tasks.select(*_SPAN, *_TASK_IDS).assign(
        name=texts(database.strings(name_ids)).fill(kinds),
        kind=kinds,
        unattributed=kinds.where(lambda kind: kind.startswith("KERNEL_")) & ~known(name_ids),
    )


def transfers_in(spans: Spans) -> Frame:
    database = spans.database
    stated = database.read(
        "COMMUNICATION_TASK_INFO",
        id=integer("globalTaskId"),
        collective=integer("name"),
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
    rows = join(stated["id"], spans.tasks["id"])
    runs, stated = spans.tasks.take(rows >= 0), stated.take(rows[rows >= 0])
    collectives = database.strings(stated["collective"])
    return runs.select(*_SPAN, "stream").assign(
        name=database.strings(stated["kind"]),
        collective=collectives,
        group=database.strings(stated["group"]),
        plane=ids(stated["plane"]),
        source_rank=stated["source"],
        target_rank=stated["target"],
        link=database.names("ENUM_HCCL_LINK_TYPE", stated["link"]),
        transport=database.names("ENUM_HCCL_TRANSPORT_TYPE", stated["transport"]),
        bytes=stated["bytes"],
        gb_per_s=stated["bandwidth"] / 1e9,
    )
