"""Operators, queue items, Python frames and garbage collections, as rows of `framework_calls`."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np

from ascend_viewer.columns.frame import Frame, Values, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import AsOfIndex, find, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.pairing import closing_rows
from ascend_viewer.readers.torch import layouts
from ascend_viewer.readers.torch.envelopes import Records
from ascend_viewer.readers.torch.folder import Decode, Files

_MODULE_MARK = "######"


def _plan_operators(first: Records) -> Decode:
    layout, stack_tag = layouts.OPERATOR_WITHOUT_SCOPE, 6
    if first.tag_at(layout.itemsize) != 3:
        layout, stack_tag = layouts.OPERATOR, 8
    # In every release the name is the first text, and types and shapes take the next two tags.
    name_tag = first.tag_at(layout.itemsize) or 2
    tags = {"name": name_tag, "types": name_tag + 1, "shapes": name_tag + 2, "stack": stack_tag}

    def decode(records: Records) -> Frame:
        texts = dict(zip(tags, records.texts(layout.itemsize, *tags.values()), strict=True))
        return records.fields(layout).without("end_thread").assign(**texts)

    return decode


def _plan_named(layout: np.dtype, first: Records) -> Decode:
    """Returns the decoder for records whose only text is a name."""
    size, tag = layout.itemsize, first.tag_at(layout.itemsize)
    return lambda records: records.fields(layout).assign(name=records.texts(size, tag)[0])


def _named(files: Files, file: str, layout: np.dtype) -> Frame:
    return files.decoded(file, layout.itemsize, partial(_plan_named, layout))


def operators(files: Files) -> Frame:
    fixed = files.decoded(layouts.OPERATOR_FILE, layouts.OPERATOR.itemsize, _plan_operators)
    forward = _forward_operators(fixed)
    return _calls(
        files,
        layouts.OPERATOR_FILE,
        fixed["start"],
        fixed["end"],
        process=fixed["process"],
        thread=fixed["thread"],
        level=Text.repeat("operator", len(fixed)),
        name=fixed["name"],
        forward_ns=take_or_unknown(files.clock.wall_ns(fixed["start"]), forward),
        forward_thread=take_or_unknown(fixed["thread"], forward),
        input_types=fixed["types"],
        input_shapes=fixed["shapes"],
        stack=fixed["stack"].map(lambda frames: frames.replace(";", "\n")),
    )


def _forward_operators(fixed: Frame) -> np.ndarray:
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
    marks = _named(files, layouts.QUEUE_FILE, layouts.QUEUE_MARK)
    count, order = len(marks), stable_order(marks["time"])
    is_mark = (marks["category"] >= 0) & (marks["category"] <= layouts.DEQUEUE_END)
    marks = marks.take(order[is_mark[order]])
    names = marks["name"]
    opens = np.isin(marks["category"], (layouts.ENQUEUE_START, layouts.DEQUEUE_START))
    is_dequeue = (marks["category"] >= layouts.DEQUEUE_START).astype(np.int32)
    ends = closing_rows(opens, is_dequeue, marks["thread"], names)
    starts, ends = np.flatnonzero(opens)[ends >= 0], ends[ends >= 0]
    files.note("framework-unpaired", layouts.QUEUE_FILE, count - 2 * len(ends))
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
    returns = closing_rows(opens, events["thread"], depth)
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


def gc_pauses(files: Files) -> Frame:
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
    written = _named(files, layouts.PYTHON_NAMES_FILE, layouts.PYTHON_NAME)
    rows = find(written["key"], keys)
    files.note("framework-unnamed", layouts.PYTHON_NAMES_FILE, (rows < 0).sum())
    distinct = group_rows(keys)
    names = take_or_unknown(written["name"], distinct.first(rows)).tolist()
    modules = _numbered_modules(names[key] for key in stable_order(distinct.min(times)))
    labels = [
        modules.get(name, name) if name else f"{key:#x}"
        for name, key in zip(names, distinct.first(keys).view("u8"), strict=True)
    ]
    return Text.coded(distinct.ids, labels)


def _numbered_modules(names: Iterable[str | None]) -> dict[str, str]:
    """Names modules, which are written as a class and an address, by class and number in order."""
    instances: Counter[str] = Counter()
    numbered = {}
    for name in dict.fromkeys(filter(None, names)):
        module, is_module, _address = name.partition(_MODULE_MARK)
        if is_module:
            numbered[name] = f"nn.Module: {module}_{instances[module]}"
            instances[module] += 1
    return numbered
