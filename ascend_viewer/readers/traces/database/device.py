"""The device's side of a database: operators with their counters, tasks and transfers."""

import numpy as np

from ascend_viewer.model.frame import Frame, known
from ascend_viewer.model.sorting import group_rows
from ascend_viewer.readers.traces.conventions import collectives_of, group_keys, ids, texts
from ascend_viewer.readers.traces.database.connection import (
    Database,
    integer,
    join,
    joined,
    real,
)
from ascend_viewer.readers.traces.database.spans import Spans
from ascend_viewer.readers.traces.transfers import transfers_from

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
_TOTAL_TIMES = {"aic_total_time": "aicore_time", "aiv_total_time": "aiv_time"}
_TOTAL_TIMES["total_time"] = "aicore_time"
# Stored as zeros, though a vector core has no such pipes; the CSV leaves them out.
_ABSENT_PIPES = ("aiv_mac_", "aiv_mte1_", "aic_vec_")
_MAX_COUNTERS = 256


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
        is_communication=words["core"].isin("HCCL", "COMMUNICATION"),
    )
    counters = _counters(database, runs["id"])
    if words["type"].known.any():
        return kernels.assign(**details.select("blocks", "mix_blocks").columns, **counters)
    # Level 0 records no block counts, and so no counter times, but stores them as 0.
    unmeasured = (
        name for name, column in counters.items() if "time" in name and not (column > 0).any()
    )
    return kernels.assign(**counters | {name: np.full(len(runs), np.nan) for name in unmeasured})


def collectives_in(spans: Spans) -> Frame:
    rows = spans.collectives
    return collectives_of(rows.select(*_SPAN, "name", "group").assign(type=texts(rows["type"])))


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
    transfers = runs.select(*_SPAN, "stream").assign(
        name=database.strings(stated["kind"]),
        collective=collectives,
        group=group_keys(collectives, database.strings(stated["group"])),
        plane=ids(stated["plane"]),
        source_rank=stated["source"],
        target_rank=stated["target"],
        link=database.names("ENUM_HCCL_LINK_TYPE", stated["link"]),
        transport=database.names("ENUM_HCCL_TRANSPORT_TYPE", stated["transport"]),
        bytes=stated["bytes"],
    )
    return transfers_from(transfers, stated["bandwidth"] / 1e9)


def _counters(database: Database, task_ids: np.ndarray) -> dict[str, np.ndarray]:
    """A column per counter, under the CSV's header and in its unit."""
    distinct = group_rows(task_ids)
    by_name = _counters_by_name(database, task_ids[distinct.first_rows])
    names = database.strings(np.array(list(by_name), np.int64)).tolist()
    counters = {}
    for name, values in zip(names, by_name.values(), strict=True):
        if name and not name.startswith(_ABSENT_PIPES):
            header, scale = _header(name)
            counters[header] = (values / scale)[distinct.ids]
    # A task that ran on no AI Core has a row of zeros.
    measured = np.zeros(len(task_ids), bool)
    for values in counters.values():
        measured |= values > 0
    for values in counters.values():
        values[~measured] = np.nan
    return counters


def _counters_by_name(database: Database, task_ids: np.ndarray) -> dict[int, np.ndarray]:
    """The table has a row per task and counter, so it is spread out a batch at a time."""
    columns: dict[int, np.ndarray] = {}
    for batch in database.batches(
        "TASK_PMU_INFO", id=integer("globalTaskId"), name=integer("name"), value=real("value")
    ):
        rows = join(task_ids, batch["id"])
        for first in np.sort(group_rows(batch["name"]).first_rows)[:_MAX_COUNTERS]:
            name = int(batch["name"][first])
            if name not in columns and len(columns) < _MAX_COUNTERS:
                columns[name] = np.full(len(task_ids), np.nan)
            if name in columns:
                chosen = np.flatnonzero((batch["name"] == name) & (rows >= 0))
                columns[name][rows[chosen]] = batch["value"][chosen]
    return columns


def _header(name: str) -> tuple[str, float]:
    """The database drops the unit from a counter's name and stores ns and bytes a second."""
    if name.endswith("_time"):
        return f"{_TOTAL_TIMES.get(name, name)}(us)", 1000
    if "_bw" in name:
        return f"{name}(GB/s)", 2**30
    if name.endswith("_datas"):
        return f"{name}(KB)", 1
    return name, 1
