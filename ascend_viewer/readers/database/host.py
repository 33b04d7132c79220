"""The host's side of a database: calls, step marks and the flows that leave them."""

import sqlite3

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.lists import joined_strings
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import USER_LEVEL
from ascend_viewer.readers.conventions import call_level, tensor_list, texts
from ascend_viewer.readers.database.connection import Database, find_known, integer, rows_for
from ascend_viewer.readers.database.spans import Spans

_CALL = ("start_ns", "duration_ns", "process", "thread")
_CANN_LEVELS = {5000: "runtime", 5500: "hccl", 10000: "node", 15000: "model", 20000: "acl"}
_QUEUE, _PYTHON = 50002, 50003


def steps_in(spans: Spans) -> Frame:
    marks = spans.read("STEP_TIME", step=integer("id"))
    return marks.assign(on_host=np.ones(len(marks), bool))


def calls_in(spans: Spans) -> Frame:
    database, calls, ranges = spans.database, spans.calls, spans.user_ranges
    usual = Text.coded(
        find_known(np.array(list(_CANN_LEVELS)), calls["type"]), list(_CANN_LEVELS.values())
    )
    levels = database.names("ENUM_API_TYPE", calls["type"]).fill(usual).map(call_level)
    system_calls = spans.on_threads("OSRT_API", name=integer("name"))
    parts = (
        calls.assign(level=levels, item=_launched_names(spans).only(levels.isin("node"))),
        ranges.assign(level=Text.repeat(USER_LEVEL, len(ranges))),
        system_calls.assign(level=Text.repeat("osrt", len(system_calls))),
    )
    every_call = Frame.concat(parts).without("type", "connection")
    return every_call.assign(name=database.strings(every_call["name"]))


def framework_calls_in(spans: Spans) -> Frame:
    database, calls = spans.database, spans.framework_calls
    shapes, types = (database.strings(calls[key]).map(tensor_list) for key in ("shapes", "types"))
    if _has_letters(shapes) and not _has_letters(types):
        shapes, types = types, shapes  # as early releases of torch_npu store them
    connections = rows_for(spans.links, "link", calls["link"])["connection"]
    stated = calls.select(*_CALL).assign(
        level=_levels(spans),
        name=database.strings(calls["name"]),
        correlation=np.where(calls["type"] == _QUEUE, connections, UNKNOWN),
        input_shapes=shapes,
        input_types=types,
        stack=_stacks(database, calls["chain"]),
    )
    pauses = spans.on_threads("GC_RECORD")
    count = len(pauses)
    pauses = pauses.assign(level=Text.repeat("gc", count), name=Text.repeat("GC", count))
    return Frame.concat([stated, pauses])


def flows_in(spans: Spans) -> Frame:
    """Returns the arrows, each of which joins calls or tasks that share a connection id."""
    work = _launched_work(spans)
    linked = _linked_calls(spans)
    operators = linked.take(linked["level"].isin("operator"))
    enqueues, dequeues = (linked.take(linked["level"].isin(end)) for end in ("enqueue", "dequeue"))
    autograd = operators.take(~np.isin(operators["connection"], spans.calls["connection"]))
    autograd = autograd.take(~np.isin(autograd["connection"], work["connection"]))
    is_forward = np.zeros(len(autograd), bool)
    is_forward[group_rows(autograd["connection"]).first_rows] = True
    return Frame.concat(
        [
            _flows("launch", spans.calls, work),
            _flows("origin", operators, work),
            _flows("queue", enqueues, dequeues),
            _flows("backward", autograd.take(is_forward), autograd.take(~is_forward)),
        ]
    )


def _launched_names(spans: Spans) -> Text:
    """For each CANN call, the kernel or the type of the collective that it launched."""
    connections = spans.calls["connection"]
    try:
        tasks, names, collectives = spans.tasks, spans.kernel_names, spans.collectives
    except sqlite3.Error:  # reported with the device's tables; the calls are still whole
        return Text.repeat(None, len(connections))
    kernels = rows_for(names, "id", tasks["id"]).assign(connection=tasks["connection"])
    kernels = rows_for(kernels.take(known(kernels["name"])), "connection", connections)
    collectives = rows_for(collectives.select("connection", "type"), "connection", connections)
    return texts(collectives["type"]).fill(spans.database.strings(kernels["name"]))


def _levels(spans: Spans) -> Text:
    calls = spans.framework_calls
    names = spans.database.strings(calls["name"])
    is_queue = calls["type"] == _QUEUE
    is_enqueue = is_queue & names.where(lambda name: name.startswith("Enqueue"))
    codes = np.select([is_enqueue, is_queue, calls["type"] == _PYTHON], [1, 2, 3], 0)
    return Text.coded(codes, ("operator", "enqueue", "dequeue", "python"))


def _has_letters(values: Text) -> bool:
    return any(label != label.swapcase() for label in values.labels)


def _stacks(database: Database, chains: np.ndarray) -> Text:
    frames = database.read(
        "PYTORCH_CALLCHAINS", id=integer("id"), text=integer("stack"), depth=integer("stackDepth")
    )
    frames = frames.take(stable_order(frames["id"], frames["depth"]))
    by_chain = group_rows(frames["id"])
    lines = database.strings(frames["text"]).to_arrow().dictionary_decode()
    stacks = joined_strings(lines, by_chain.counts, "\n")
    return take_or_unknown(stacks, find_known(by_chain.first(frames["id"]), chains))


def _launched_work(spans: Spans) -> Frame:
    """Returns what an arrow may end on: collectives, and the tasks that are not inside one."""
    columns = ("start_ns", "connection", "device")
    tasks, collectives = spans.inner_tasks, spans.collectives
    planes = spans.database.read("COMMUNICATION_TASK_INFO", id=integer("globalTaskId"))
    tasks = tasks.select(*columns, "stream").take(~np.isin(tasks["id"], planes["id"]))
    return Frame.concat([tasks, collectives.select(*columns)])


def _linked_calls(spans: Spans) -> Frame:
    """A row for each connection of a framework call, in time order."""
    calls = spans.framework_calls.select("start_ns", "thread", "link").assign(level=_levels(spans))
    linked = rows_for(calls, "link", spans.links["link"]).assign(
        connection=spans.links["connection"]
    )
    linked = linked.take(known(linked["start_ns"]))
    return linked.take(stable_order(linked["start_ns"]))


def _flows(kind: str, starts: Frame, ends: Frame) -> Frame:
    rows = find_known(starts["connection"], ends["connection"])
    starts, ends = starts.take(rows[rows >= 0]), ends.take(rows >= 0)
    places = {"to_thread": "thread", "to_stream": "stream", "device": "device"}
    return Frame(
        {column: ends[name] for column, name in places.items() if name in ends},
        to_ns=ends["start_ns"],
        from_ns=starts["start_ns"],
        from_thread=starts["thread"],
        kind=Text.repeat(kind, len(ends)),
    )
