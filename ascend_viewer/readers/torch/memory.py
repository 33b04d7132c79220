"""The caching allocator's records, as blocks of memory and as curves."""

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Nesting
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.pairing import closing_rows
from ascend_viewer.readers.torch import layouts
from ascend_viewer.readers.torch.envelopes import Records
from ascend_viewer.readers.torch.folder import Decode, Files

_COMPONENTS = ("PTA", "WORKSPACE")
_TOTALS = ("allocated", "reserved", "active")
_ALLOCATOR_CALLS = ("empty_tensor", "malloc_workspace")


def memory_changes(files: Files) -> Frame:
    """The NPU's records in time order, with the same columns whatever the release."""
    skipped: list[int] = []

    def plan(first: Records) -> Decode:
        sizes = first.ends - first.starts
        size = max(layouts.MEMORY_BY_SIZE, key=lambda size: np.count_nonzero(sizes == size))

        def decode(records: Records) -> Frame:
            fitting = records.take(records.ends - records.starts == size)
            skipped.append(len(records) - len(fitting))
            return fitting.fields(layouts.MEMORY_BY_SIZE[size]).without("stream", "process")

        return decode

    fixed = files.decoded(layouts.MEMORY_FILE, min(layouts.MEMORY_BY_SIZE), plan)
    files.note("framework-skipped", layouts.MEMORY_FILE, sum(skipped))
    by_sign = np.where(fixed["bytes"] < 0, layouts.RELEASE, layouts.ALLOCATE)
    zeros = np.zeros(len(fixed), np.int8)
    changes = Frame(action=by_sign, pool=zeros, allocator=zeros).assign(
        **fixed.columns,
        time_ns=files.clock.wall_ns(fixed["time"]),
    )
    changes = changes.take(np.isin(changes["device_type"], (layouts.NPU, layouts.OLD_NPU)))
    component = Text.coded((changes["pool"] == layouts.WORKSPACE_POOL).astype(int), _COMPONENTS)
    return changes.assign(component=component).take(stable_order(changes["time_ns"]))


def allocations(changes: Frame, operators: Frame, queue: Frame) -> Frame:
    """Pairs allocations with releases. A block from before the capture gives no row."""
    is_own = changes["allocator"] == layouts.INTERNAL_ALLOCATOR
    changes = changes.take(is_own & np.isin(changes["action"], (layouts.ALLOCATE, layouts.RELEASE)))
    opens = changes["action"] == layouts.ALLOCATE
    releases = closing_rows(opens, changes["device"], changes["address"])
    blocks = changes.take(opens)
    return Frame(
        allocated_ns=blocks["time_ns"],
        released_ns=take_or_unknown(changes["time_ns"], releases),
        name=_owners(blocks, operators, queue),
        component=blocks["component"],
        bytes=blocks["bytes"],
        total_allocated=blocks["allocated"],
        total_reserved=blocks["reserved"],
        release_total_allocated=take_or_unknown(changes["allocated"], releases),
        release_total_reserved=take_or_unknown(changes["reserved"], releases),
    )


def samples(changes: Frame) -> Frame:
    curves = [
        Frame(
            time_ns=changes["time_ns"],
            kind=Text.repeat("memory", len(changes)),
            series=Text.coded(changes["component"].codes, [f"{c} {total}" for c in _COMPONENTS]),
            unit=Text.repeat("bytes", len(changes)),
            value=changes[total].astype(np.float64),
        )
        for total in _TOTALS
        if total in changes
    ]
    return Frame.concat(curves)


def _owners(blocks: Frame, operators: Frame, queue: Frame) -> Text:
    """The operator that asked for each block, even if the queue's thread then allocated it."""
    operators = operators.select("thread", "start_ns", "duration_ns", "name")
    queue = queue.select("thread", "start_ns", "duration_ns", "level", "correlation")
    operators = operators.take(~operators["name"].isin(*_ALLOCATOR_CALLS))
    nesting = _nesting(operators)
    owner = nesting.innermost(blocks["thread"], blocks["time_ns"])
    enqueues, dequeues = (queue.take(queue["level"].isin(side)) for side in ("enqueue", "dequeue"))
    dequeue = _nesting(dequeues).innermost(blocks["thread"], blocks["time_ns"])
    enqueue = find(enqueues["correlation"], take_or_unknown(dequeues["correlation"], dequeue))
    asked_ns = take_or_unknown(enqueues["start_ns"], enqueue)
    queued = known(asked_ns)
    # What enqueues is a wrapper such as aclnnMatmul; users know the operator around it.
    public = np.flatnonzero(operators["name"].where(lambda name: name.startswith(("aten", "npu"))))
    asked = enqueues["thread"][enqueue[queued]], asked_ns[queued]
    around = np.append(public, -1)[_nesting(operators.take(public)).innermost(*asked)]
    owner[queued] = np.where(around >= 0, around, nesting.innermost(*asked))
    return take_or_unknown(operators["name"], owner)


def _nesting(calls: Frame) -> Nesting:
    return Nesting(calls["thread"], calls["start_ns"], calls["start_ns"] + calls["duration_ns"])
