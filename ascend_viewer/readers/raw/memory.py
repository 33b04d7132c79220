"""Blocks of device memory, and the curves of memory and of the core clock."""

import numpy as np

from ascend_viewer.model.frame import UNKNOWN, Frame
from ascend_viewer.model.sorting import group_rows, stable_order
from ascend_viewer.model.text import Text
from ascend_viewer.readers.raw import layouts
from ascend_viewer.readers.raw.capture import Capture
from ascend_viewer.readers.raw.device import Device
from ascend_viewer.readers.raw.dictionaries import named
from ascend_viewer.readers.raw.enums import MEMORY_EVENTS, MEMORY_MODULES
from ascend_viewer.readers.raw.matching import NO_ROW, pick
from ascend_viewer.readers.raw.slices import Slices, repeats_magic

_FIELDS = ("ticks", "device", "name", "address", "bytes")
_COMPONENT = "GE"


def memory_application_layout(slices: Slices) -> np.dtype:
    packed = layouts.MEMORY_APPLICATION_PACKED
    head = slices.head("memory_application", 16 * packed.itemsize)
    return packed if repeats_magic(head, packed) else layouts.MEMORY_APPLICATION


def read_memory_records(capture: Capture) -> Frame:
    """Allocations and releases of all devices, in the order in which they were written."""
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
    return records.assign(time_ns=clock.wall_ns(records["ticks"]), **signed)


def allocations_of(records: Frame, capture: Capture) -> Frame:
    """A release closes the last allocation under the same name and address."""
    records = records.take(records["bytes"] != 0)
    blocks = group_rows(records["unverified"].view(np.uint8), records["name"], records["address"])
    order = stable_order(blocks.ids)
    following = np.full(len(records), NO_ROW)
    is_same_block = blocks.ids[order[1:]] == blocks.ids[order[:-1]]
    following[order[:-1][is_same_block]] = order[1:][is_same_block]
    is_allocation = records["bytes"] > 0
    # A block that is allocated again was released at a time that nothing tells.
    rows = np.flatnonzero(is_allocation & ~pick(is_allocation, following, False))
    opened, release = records.take(rows), following[rows]
    return opened.select("bytes", "total_allocated", "total_reserved", "unverified").assign(
        allocated_ns=opened["time_ns"],
        released_ns=pick(records["time_ns"], release, UNKNOWN),
        name=capture.names.strings(opened["name"]),
        component=Text.repeat(_COMPONENT, len(rows)),
        release_total_allocated=pick(records["total_allocated"], release, UNKNOWN),
        release_total_reserved=pick(records["total_reserved"], release, UNKNOWN),
    )


def samples_of(device: Device, memory_records: Frame) -> Frame:
    curves = [_frequency(device), _device_memory(device), _module_memory(device)]
    if len(memory_records):
        pool = memory_records.take(~memory_records["unverified"])
        for total in ("allocated", "reserved"):
            series = Text.repeat(f"{_COMPONENT} {total}", len(pool))
            curves.append(_memory_curve(pool["time_ns"], series, pool[f"total_{total}"]))
    return Frame.concat(curves)


def _frequency(device: Device) -> Frame:
    if device.clock is None:
        return Frame()
    changes = device.frequencies("lpmFreqConv", "lpmInfoConv")
    time_ns, start_ns = device.clock.wall_ns(changes["ticks"]), device.metadata.start_ns or 0
    # Of the changes before the capture, only the last says anything about it.
    first = max(int(np.searchsorted(time_ns, start_ns, "right")) - 1, 0)
    series = Text.repeat("AI Core", len(changes) - first)
    time_ns = np.maximum(time_ns[first:], start_ns)
    return _curve("frequency", "MHz", time_ns, series, changes["value"][first:])


def _device_memory(device: Device) -> Frame:
    if device.metadata.anchor_ns is None:
        return Frame()
    kinds = ("npu_mem", "npu_mem.app")
    records = Frame.concat([device.slices.columns(kind, layouts.NPU_MEM) for kind in kinds])
    time_ns = records["elapsed_us"].astype(np.int64) * 1000 + device.metadata.anchor_ns
    series = named(records["event"], MEMORY_EVENTS).map("{} reserved".format)
    return _memory_curve(time_ns, series, records["ddr_bytes"] + records["hbm_bytes"])


def _module_memory(device: Device) -> Frame:
    clock = device.metadata.host_clock() or device.capture.host_clock
    if clock is None:
        return Frame()
    records = device.slices.columns("npu_module_mem", layouts.NPU_MODULE_MEM)
    # Every module is sampled, and most never hold anything.
    records = records.take(np.isin(records["module"], records["module"][records["bytes"] > 0]))
    series = named(records["module"], MEMORY_MODULES).map("{} module reserved".format)
    return _memory_curve(clock.wall_ns(records["host_ticks"]), series, records["bytes"])


def _memory_curve(time_ns: np.ndarray, series: Text, size_bytes: np.ndarray) -> Frame:
    return _curve("memory", "bytes", time_ns, series, size_bytes)


def _curve(kind: str, unit: str, time_ns: np.ndarray, series: Text, value: np.ndarray) -> Frame:
    return Frame(
        time_ns=time_ns,
        kind=Text.repeat(kind, len(time_ns)),
        series=series,
        unit=Text.repeat(unit, len(time_ns)),
        value=value.astype(np.float64),
    )
