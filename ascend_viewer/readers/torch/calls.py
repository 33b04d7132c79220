"""Operators, queue items, Python frames and garbage collections, as rows of `framework_calls`."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ascend_viewer.columns.frame import Frame, Values, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import AsOfIndex, find, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.pairing import closers
from ascend_viewer.readers.torch import layouts
from ascend_viewer.readers.torch.folder import Files

_MODULE_MARK = "######"


def operators(files: Files) -> Frame:
    layout, stack_tag = layouts.OPERATOR_WITHOUT_SCOPE, 6
    records = files.records(layouts.OPERATOR_FILE, layouts.OPERATOR.itemsize)
    if records.tag_at(layout.itemsize) != 3:
        layout, stack_tag = layouts.OPERATOR, 8
    # In every release the name is the first text, and types and shapes take the next two tags.
    name_tag = records.tag_at(layout.itemsize) or 2
    tags = (name_tag, name_tag + 1, name_tag + 2, stack_tag)
    name, types, shapes, stack = records.texts(layout.itemsize, *tags)
    fixed = records.fixed(layout)
    forward = _forward_operators(fixed)
    return _calls(
        files,
        layouts.OPERATOR_FILE,
        fixed["start"],
        fixed["end"],
        process=fixed["process"],
        thread=fixed["thread"],
        level=Text.repeat("operator", len(records)),
        name=name,
        forward_ns=take_or_unknown(files.clock.wall_ns(fixed["start"]), forward),
        forward_thread=take_or_unknown(fixed["thread"], forward),
        input_types=types,
        input_shapes=shapes,
        stack=stack.map(lambda frames: frames.replace(";", "\n")),
    )


def _forward_operators(fixed: np.ndarray) -> np.ndarray:
    """For each backward operator, the last forward one with its sequence number, or -1.

    Each thread counts for itself, and `forward_thread` is PyTorch's own number for a thread. So it
    stands for the thread on which most of its sequence numbers are found.
    """
    sequence, start, thread = fixed["sequence"], fixed["start"], fixed["thread"]
    is_backward, found = fixed["forward_thread"] != 0, np.full(len(fixed), -1)
    forward, backward = (np.flatnonzero((sequence >= 0) & r) for r in (~is_backward, is_backward))
    if len(forward) == 0 or len(backward) == 0:
        return found
    counters = group_rows(fixed["forward_thread"][backward])
    most = np.zeros(counters.size, np.int64)
    for places in group_rows(thread[forward]).rows():
        rows = forward[places]
        latest = AsOfIndex(sequence[rows], start[rows]).latest(sequence[backward], start[backward])
        counts = counters.sum(latest >= 0)
        is_better, most = (counts > most)[counters.ids], np.maximum(most, counts)
        found[backward[is_better]] = pick(rows, latest, -1)[is_better]
    return found


def queue_items(files: Files) -> Frame:
    size = layouts.QUEUE_MARK.itemsize
    records = files.records(layouts.QUEUE_FILE, size)
    marks = records.fixed(layouts.QUEUE_MARK)
    (names,) = records.texts(size, records.tag_at(size))
    order = stable_order(marks["time"])
    order = order[np.isin(marks["category"][order], range(layouts.DEQUEUE_END + 1))]
    marks, names = marks[order], names[order]
    opens = np.isin(marks["category"], (layouts.ENQUEUE_START, layouts.DEQUEUE_START))
    is_dequeue = (marks["category"] >= layouts.DEQUEUE_START).astype(np.int32)
    ends = closers(opens, is_dequeue, marks["thread"], names)
    starts, ends = np.flatnonzero(opens)[ends >= 0], ends[ends >= 0]
    files.note("framework-unpaired", layouts.QUEUE_FILE, len(records) - 2 * len(ends))
    titles = [f"{side}@{name}" for name in names.labels for side in ("Enqueue", "Dequeue")]
    title = np.where(names.known, 2 * names.codes + is_dequeue, -1)
    return _calls(
        files,
        layouts.QUEUE_FILE,
        marks["time"][starts],
        marks["time"][ends],
        process=marks["process"][ends],
        thread=marks["thread"][ends],
        level=Text.coded(is_dequeue[ends], ["enqueue", "dequeue"]),
        name=Text.coded(title[ends], titles),
        correlation=marks["correlation"][ends],  # an enqueue's start does not have it yet
    )


def python_frames(files: Files) -> Frame:
    events = files.bare_records(layouts.PYTHON_FILE, layouts.PYTHON_EVENT)
    events = events[stable_order(events["thread"], events["time"])]
    opens = np.isin(events["event"], (layouts.CALL, layouts.C_CALL))
    # A call and its return are neighbours among the events of their depth.
    depth = np.cumsum(np.where(opens, 1, -1)) - opens
    returns = closers(opens, events["thread"], depth)
    calls = events[opens]
    last_of_thread = np.searchsorted(events["thread"], calls["thread"], "right") - 1
    return _calls(
        files,
        layouts.PYTHON_FILE,
        calls["time"],
        events["time"][np.where(returns >= 0, returns, last_of_thread)],
        process=calls["process"],
        thread=calls["thread"],
        level=Text.repeat("python", len(calls)),
        name=_python_names(files, calls["key"], calls["time"]),
    )


def collections(files: Files) -> Frame:
    pauses = files.bare_records(layouts.GC_FILE, layouts.GC)
    return _calls(
        files,
        layouts.GC_FILE,
        pauses["start"],
        pauses["end"],
        process=pauses["process"],
        thread=pauses["process"],  # none is recorded, and a collection stops them all
        level=Text.repeat("gc", len(pauses)),
        name=Text.repeat("GC", len(pauses)),
    )


def _calls(files: Files, file: str, start: np.ndarray, end: np.ndarray, **columns: Values) -> Frame:
    start_ns, end_ns = files.clock.wall_ns(start), files.clock.wall_ns(end)
    is_sound = (start > 0) & (end_ns >= start_ns)
    files.note("framework-skipped", file, (~is_sound).sum())
    return Frame(columns, start_ns=start_ns, duration_ns=end_ns - start_ns).take(is_sound)


def _python_names(files: Files, keys: np.ndarray, times: np.ndarray) -> Text:
    size = layouts.PYTHON_NAME.itemsize
    records = files.records(layouts.PYTHON_NAMES_FILE, size)
    (written,) = records.texts(size, records.tag_at(size))
    rows = find(records.fixed(layouts.PYTHON_NAME)["key"], keys)
    files.note("framework-unnamed", layouts.PYTHON_NAMES_FILE, (rows < 0).sum())
    distinct = group_rows(keys)
    names = take_or_unknown(written, distinct.first(rows)).tolist()
    modules = _numbered_modules(names[key] for key in stable_order(distinct.min(times)))
    labels = [
        modules.get(name, name) if name else f"{key:#x}"
        for name, key in zip(names, distinct.first(keys).view("u8"), strict=True)
    ]
    return Text.coded(distinct.ids, labels)


def _numbered_modules(names: Iterable[str | None]) -> dict[str, str]:
    """A module is written as its class and address. Instances are numbered in the order given."""
    instances: Counter[str] = Counter()
    numbered = {}
    for name in dict.fromkeys(filter(None, names)):
        module, is_module, _address = name.partition(_MODULE_MARK)
        if is_module:
            numbered[name] = f"nn.Module: {module}_{instances[module]}"
            instances[module] += 1
    return numbered
