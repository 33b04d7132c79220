"""The curves of device memory and of the core clock."""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.device.records import Device
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.dictionaries import named
from ascend_viewer.readers.raw.format.enums import MEMORY_EVENTS, MEMORY_MODULES
from ascend_viewer.readers.raw.tables.memory import COMPONENT


def samples_of(device: Device, memory_records: Frame) -> Frame:
    curves = [_frequency(device), _device_memory(device), _module_memory(device)]
    if len(memory_records):
        pool = memory_records.take(~memory_records["unverified"])
        for total in ("allocated", "reserved"):
            series = Text.repeat(f"{COMPONENT} {total}", len(pool))
            curves.append(_memory_curve(pool["time_ns"], series, pool[f"total_{total}"]))
    return Frame.concat(curves)


def _frequency(device: Device) -> Frame:
    if device.clock is None:
        return Frame()
    changes = device.frequencies("lpmFreqConv", "lpmInfoConv")
    time_ns, start_ns = device.clock.wall_ns(changes["ticks"]), device.metadata.start_ns or 0
    # Of the changes before the capture, only the last is still in force.
    first = max(int(np.searchsorted(time_ns, start_ns, "right")) - 1, 0)
    series = Text.repeat("AI Core", len(changes) - first)
    time_ns = np.maximum(time_ns[first:], start_ns)
    return curve("frequency", "MHz", time_ns, series, changes["value"][first:])


def _device_memory(device: Device) -> Frame:
    if (clock := device.metadata.sampling_clock()) is None:
        return Frame()
    kinds = ("npu_mem", "npu_mem.app")
    records = Frame.concat([device.slices.columns(kind, layouts.NPU_MEM) for kind in kinds])
    time_ns = clock.wall_ns(records["elapsed_us"])
    series = named(records["event"], MEMORY_EVENTS).map("{} reserved".format)
    return _memory_curve(time_ns, series, records["ddr_bytes"] * 1.0 + records["hbm_bytes"])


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
    return curve("memory", "bytes", time_ns, series, size_bytes)


def curve(
    kind: str, unit: str | None, time_ns: np.ndarray, series: Text, value: np.ndarray
) -> Frame:
    return Frame(
        time_ns=time_ns,
        kind=Text.repeat(kind, len(time_ns)),
        series=series,
        unit=Text.repeat(unit, len(time_ns)),
        value=value.astype(np.float64),
    )
