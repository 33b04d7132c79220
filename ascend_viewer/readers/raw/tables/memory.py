"""Blocks of device memory."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import NO_ROW, pick
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw import frames
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.slices import Slices

_FIELDS = ("ticks", "device", "name", "address", "bytes")
COMPONENT = "GE"


def memory_application_layout(slices: Slices) -> np.dtype:
    packed = layouts.MEMORY_APPLICATION_PACKED
    return (
        packed if slices.begins_with("memory_application", packed) else layouts.MEMORY_APPLICATION
    )


def read_memory_records(capture: Capture) -> Frame:
    """`frames.MEMORY_RECORDS` of all devices, in the order in which they were written."""
    slices, clock = capture.host.slices, capture.host_clock
    if clock is None:
        return Frame()
    totals = ("total_allocated", "total_reserved")
    known = slices.columns("task_memory_info", layouts.TASK_MEMORY_INFO, *_FIELDS, *totals)
    layout = memory_application_layout(slices)
    other = slices.columns("memory_application", layout, *_FIELDS, "used_bytes", "total_bytes")
    other = other.select(*_FIELDS).assign(
        total_allocated=other["used_bytes"],
        total_reserved=other["total_bytes"],
        unverified=np.ones(len(other), bool),
    )
    records = Frame.concat([known.select(*_FIELDS, *totals), other])
    signed = {name: records[name].astype(np.int64) for name in totals}
    records = records.assign(time_ns=clock.wall_ns(records["ticks"]), **signed)
    return records.select(*frames.MEMORY_RECORDS)


def allocations_of(records: Frame, capture: Capture) -> Frame:
    """Pairs allocations with releases. A release ends the last one of its name and address."""
    records = records.take(records["bytes"] != 0)
    blocks = group_rows(records["unverified"].view(np.uint8), records["name"], records["address"])
    order = stable_order(blocks.ids)
    following = np.full(len(records), NO_ROW)
    is_same_block = blocks.ids[order[1:]] == blocks.ids[order[:-1]]
    following[order[:-1][is_same_block]] = order[1:][is_same_block]
    is_allocation = records["bytes"] > 0
    # A block that is allocated again lost its release, so its lifetime is unknown.
    rows = np.flatnonzero(is_allocation & ~pick(is_allocation, following, False))
    opened, release = records.take(rows), following[rows]
    return opened.select("bytes", "total_allocated", "total_reserved", "unverified").assign(
        allocated_ns=opened["time_ns"],
        released_ns=pick(records["time_ns"], release, UNKNOWN),
        name=capture.names.strings(opened["name"]),
        component=Text.repeat(COMPONENT, len(rows)),
        release_total_allocated=pick(records["total_allocated"], release, UNKNOWN),
        release_total_reserved=pick(records["total_reserved"], release, UNKNOWN),
    )
