"""A device's records as tables to browse, in the order of its files."""

from collections.abc import Callable, Container
from enum import IntEnum

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.readers.raw.device import traffic
from ascend_viewer.readers.raw.device.records import NARROW_STREAM_MASK, Device
from ascend_viewer.readers.raw.device.soc_samples import read_qos
from ascend_viewer.readers.raw.device.task_log import FUNCTION_MASK, entries_in, kind_names
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.dictionaries import named, texts_of
from ascend_viewer.readers.raw.format.enums import (
    MEMORY_EVENTS,
    MEMORY_MODULES,
    Function,
    Point,
    Tag,
)
from ascend_viewer.readers.raw.format.ids import NO_CONTEXT
from ascend_viewer.readers.raw.format.slices import fields_of, in_use


def read_device_records(device: Device, wanted: Container[str]) -> dict[str, Frame]:
    """Returns a table for each kind that is there. Those that are not wanted stay empty."""
    present = (k for k in DEVICE_KINDS if k in device.slices and k not in device.chip.undecoded)
    return {
        name: DEVICE_KINDS[kind](device, kind) if name in wanted else Frame()
        for name, kind in ((RECORDS_PREFIX + kind, kind) for kind in present)
    }


def wall_ns(clock: Clock | None, ticks: np.ndarray) -> np.ndarray:
    return clock.wall_ns(ticks) if clock else np.full(len(ticks), UNKNOWN)


def timed(clock: Clock | None, ticks: np.ndarray) -> Frame:
    return Frame(time_ns=wall_ns(clock, ticks), ticks=ticks)


def _named(numbers: np.ndarray, names: type[IntEnum]) -> Text:
    return named(numbers, {one.value: one.name.lower() for one in names})


def _task_log(device: Device, kind: str) -> Frame:
    entries = entries_in(device, kind)
    table = timed(device.clock, entries["ticks"]).assign(
        event=Text.coded(entries["is_end"].astype(np.int8), ["start", "end"]),
        task_type=kind_names(entries["kind"], device),
        stream=entries["stream"],
        task=entries["task"],
        context=where_known(entries["context"], entries["context"] != NO_CONTEXT),
    )
    return table.without("stream") if device.capture.has_long_task_ids else table


def _counters(records: np.ndarray) -> dict[str, np.ndarray]:
    counts = {f"counter_{n}": values.copy() for n, values in enumerate(records["counters"].T)}
    return {"cycles": records["cycles"].copy(), **counts}


def _stars_counters(device: Device, kind: str) -> Frame:
    is_950 = device.capture.has_long_task_ids

    def decode(records: np.ndarray) -> Frame:
        span = fields_of(records, "start", "end")
        table = timed(device.clock, span["start"])
        duration_ns = wall_ns(device.clock, span["end"]) - table["time_ns"]
        ids = fields_of(records, "task", "core") if is_950 else device.ids_in(records)
        return table.assign(
            duration_ns=where_known(duration_ns, table["time_ns"] != UNKNOWN),
            event=records["header"] & FUNCTION_MASK,
            **ids.columns,
            **fields_of(records, *(() if is_950 else ("context",)), "block", "sub_block").columns,
            **_counters(records),
        )

    table = device.slices.decode(kind, layouts.FFTS_PMU_950 if is_950 else layouts.FFTS_PMU, decode)
    return table.without("static").assign(event=_named(table["event"], Function))


def _hwts_counters(device: Device, kind: str) -> Frame:
    records = device.slices.whole(kind, layouts.AICORE_PMU)
    return Frame(
        time_ns=np.full(len(records), UNKNOWN),
        stream=records["stream"] & NARROW_STREAM_MASK,
        task=records["task"].copy(),
    ).assign(**_counters(records))


def _track(device: Device, kind: str) -> Frame:
    """Lists the ts_track records. Each has only the fields of its tag."""
    records = device.slices.whole(kind, layouts.TS_TRACK)
    fields: dict[str, np.ndarray] = {}
    for tag, layout in (
        (Tag.STEP_POINT, device.step_point_layout),
        (Tag.TASK_STATE, layouts.TASK_STATE),
        (Tag.FLIP, layouts.FLIP),
        (Tag.BLOCK_COUNT, layouts.BLOCK_COUNT),
    ):
        if not (rows := records["tag"] == tag).any():
            continue
        tagged = device.track(tag, layout)
        names = (n for n in layout.names or () if n not in (layouts.TS_TRACK.names or ()))
        own = fields_of(tagged, *names)
        if "word_s" in own:
            own = own.without("word_s", "word_t").assign(**device.ids_in(tagged).columns)
        for name in own:
            fields.setdefault(name, np.full(len(records), UNKNOWN))[rows] = own[name]
    table = timed(device.clock, records["ticks"].astype(np.int64))
    table = table.assign(tag=_named(records["tag"], Tag), **fields)
    return table.assign(point=_named(table["point"], Point)) if "point" in table else table


def _power(device: Device, kind: str) -> Frame:
    """A row for each entry of a record. Quantity 0 is the core clock in MHz."""
    records = device.slices.whole(kind, layouts.LPM)
    used = in_use(records["count"], records["entries"].shape[1])
    entries = fields_of(records["entries"][used], "ticks", "value")
    table = timed(device.clock, entries["ticks"]).assign(value=entries["value"])
    if kind == "lpmInfoConv":
        table = table.assign(quantity=np.repeat(records["quantity"], used.sum(axis=1)))
    return table


def _memory(device: Device, kind: str) -> Frame:
    records = device.slices.columns(kind, layouts.NPU_MEM)
    return Frame(
        time_ns=wall_ns(device.metadata.sampling_clock(), records["elapsed_us"]),
        event=named(records["event"], MEMORY_EVENTS),
        ddr_bytes=records["ddr_bytes"],
        hbm_bytes=records["hbm_bytes"],
    )


def _module_memory(device: Device, kind: str) -> Frame:
    records = device.slices.columns(kind, layouts.NPU_MODULE_MEM)
    clock = device.metadata.host_clock() or device.capture.host_clock
    return timed(clock, records["host_ticks"]).assign(
        module=named(records["module"], MEMORY_MODULES), bytes=records["bytes"]
    )


def _traffic(device: Device, kind: str) -> Frame:
    counts = traffic.read_counts(device, kind)
    if kind == "llc":
        return counts.assign(event=texts_of(counts["event"], "0x{:02x}".format))
    if "master" in counts:
        master = counts["master"].astype(np.int64)
        counts = counts.assign(master=where_known(master, master != layouts.ALL_ONES_32))
    return counts.assign(event=named(np.minimum(counts["event"], 1), {0: "read", 1: "write"}))


def _qos(device: Device, _kind: str) -> Frame:
    """A row for each value of a record. Where no class is named, their places stand in."""
    ticks, values, classes = read_qos(device)
    classes = classes or [str(place) for place in range(values.shape[1])]
    rows, places = np.divmod(np.arange(len(ticks) * len(classes)), len(classes))
    return timed(device.clock, ticks[rows]).assign(
        name=Text.coded(places, classes), value=values[rows, places]
    )


DEVICE_KINDS: dict[str, Callable[[Device, str], Frame]] = {
    **dict.fromkeys(("stars_soc", "hwts", "hwts.aiv_data"), _task_log),
    "ffts_profile": _stars_counters,
    "aicore": _hwts_counters,
    "ts_track": _track,
    **dict.fromkeys(("lpmFreqConv", "lpmInfoConv"), _power),
    **dict.fromkeys(("npu_mem", "npu_mem.app"), _memory),
    "npu_module_mem": _module_memory,
    **dict.fromkeys(traffic.KINDS, _traffic),
    "qos": _qos,
}
