"""What a database sampled over time, and the blocks of memory that it saw allocated."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.database.connection import Database, integer, real
from ascend_viewer.readers.database.spans import Spans

_TIME = integer("timestampNs", "timestamp")
_DEVICE = integer("deviceId")


class _Curve(NamedTuple):
    table: str
    column: str
    series: str
    """A template. `{word}` is the string that the column `word` names, `{number}` likewise."""
    unit: str | None = None
    kind: str = "other"
    scale: float = 1
    word: str = ""
    number: str = ""


def _memory(table: str, column: str, level: str) -> _Curve:
    return _Curve(table, column, f"{{word}} {level}", "bytes", "memory", word="component")


_CURVES = (
    _Curve("AICORE_FREQ", "freq", "AI Core Freq", "MHz", "frequency"),
    _memory("MEMORY_RECORD", "totalAllocated", "allocated"),
    _memory("MEMORY_RECORD", "totalReserved", "reserved"),
    _memory("MEMORY_RECORD", "totalActive", "active"),
    _Curve("HBM", "bandwidth", "HBM {number}/{word}", "GB/s", "other", 1e9, "type", "hbmId"),
    _Curve("DDR", "read", "DDR/read", "GB/s", scale=1e9),
    _Curve("DDR", "write", "DDR/write", "GB/s", scale=1e9),
    _Curve("LLC", "hitRate", "LLC {number} {word}/Hit Rate", "%", word="mode", number="llcId"),
    _Curve(
        "LLC", "throughput", "LLC {number} {word}/Throughput", "GB/s", "other", 1e9, "mode", "llcId"
    ),
    _Curve("SOC_BANDWIDTH_LEVEL", "l2BufferBwLevel", "L2 Buffer Bw Level"),
    _Curve("SOC_BANDWIDTH_LEVEL", "mataBwLevel", "Mata Bw Level"),
    _Curve("ACC_PMU", "readBwLevel", "read_bandwidth {number}", number="accId"),
    _Curve("ACC_PMU", "writeBwLevel", "write_bandwidth {number}", number="accId"),
    _Curve("ACC_PMU", "readOstLevel", "read_ost {number}", number="accId"),
    _Curve("ACC_PMU", "writeOstLevel", "write_ost {number}", number="accId"),
)
# torch_npu copies these into MEMORY_RECORD.
_CANN_MEMORY = (
    _memory("NPU_OP_MEM", "totalAllocate", "allocated"),
    _memory("NPU_OP_MEM", "totalReserve", "reserved"),
)
SAMPLED_TABLES = {"NPU_MEM", "NPU_MODULE_MEM", *(c.table for c in (*_CURVES, *_CANN_MEMORY))}


def samples_in(spans: Spans) -> Frame:
    database = spans.database
    curves = _CURVES if "MEMORY_RECORD" in database.tables else (*_CURVES, *_CANN_MEMORY)
    parts = [_curve(database, curve) for curve in curves]
    samples = Frame.concat([*parts, *_process_memory(database, parts), _module_memory(database)])
    return samples.take(
        (samples["time_ns"] > 0) & known(samples["value"]) & samples["series"].known
    )


def allocations_in(spans: Spans) -> Frame:
    database = spans.database
    blocks = database.read(
        "OP_MEMORY",
        device=_DEVICE,
        name=integer("name"),
        bytes=integer("size"),
        allocated_ns=integer("allocationTime"),
        released_ns=integer("releaseTime"),
        total_allocated=integer("allocationTotalAllocated"),
        total_reserved=integer("allocationTotalReserved"),
        release_total_allocated=integer("releaseTotalAllocated"),
        release_total_reserved=integer("releaseTotalReserved"),
    )
    if not len(blocks):
        return _cann_allocations(database)
    names = database.strings(blocks["name"])
    is_canns = names.where(lambda name: name.startswith("cann::"))
    return blocks.assign(name=names, component=Text.coded(is_canns.astype(int), ("PTA", "GE")))


def _curve(database: Database, curve: _Curve) -> Frame:
    rows = database.read(
        curve.table,
        time_ns=_TIME,
        device=_DEVICE,
        value=real(curve.column),
        word=integer(curve.word),
        number=integer(curve.number),
    )
    series = group_rows(rows["word"], rows["number"])
    firsts = rows.take(series.first_rows)
    labels = [
        curve.series.format(word=word, number=number)
        for word, number in zip(
            database.strings(firsts["word"]).tolist(), firsts["number"], strict=True
        )
    ]
    rows = rows.assign(value=rows["value"] / curve.scale)
    return _samples(rows, Text.coded(series.ids, labels), curve.kind, curve.unit)


def _process_memory(database: Database, others: list[Frame]) -> Iterator[Frame]:
    rows = database.read(
        "NPU_MEM",
        time_ns=_TIME,
        device=_DEVICE,
        owner=integer("type"),
        ddr=real("ddr"),
        hbm=real("hbm"),
    )
    owners = {"app": "APP reserved", "device": "Device reserved"}
    if any(part["series"].isin(owners["app"]).any() for part in others):
        del owners["app"]
    series = database.strings(rows["owner"]).map(owners.get)
    yield _samples(rows.assign(value=rows["ddr"] + rows["hbm"]), series, "memory", "bytes")


def _module_memory(database: Database) -> Frame:
    rows = database.read(
        "NPU_MODULE_MEM",
        time_ns=_TIME,
        device=_DEVICE,
        module=integer("moduleId"),
        value=real("totalReserved"),
    )
    rows = rows.take(np.isin(rows["module"], rows["module"][rows["value"] > 0]))
    series = database.names("ENUM_MODULE", rows["module"]).map("{} module reserved".format)
    return _samples(rows, series, "memory", "bytes")


def _samples(rows: Frame, series: Text, kind: str, unit: str | None) -> Frame:
    return rows.select("time_ns", "device", "value").assign(
        series=series, kind=Text.repeat(kind, len(rows)), unit=Text.repeat(unit, len(rows))
    )


def _cann_allocations(database: Database) -> Frame:
    """Blocks from allocate and release events: each ends at the next event at its address."""
    events = database.read(
        "NPU_OP_MEM",
        device=_DEVICE,
        allocated_ns=_TIME,
        address=integer("addr"),
        action=integer("type"),
        name=integer("operatorName"),
        component=integer("component"),
        bytes=integer("size"),
        total_allocated=integer("totalAllocate"),
        total_reserved=integer("totalReserve"),
    )
    places = group_rows(events["device"], events["address"]).ids
    order = stable_order(places, events["allocated_ns"])
    events, places = events.take(order), places[order]
    allocates = database.strings(events["action"]).isin("allocate")
    is_released_next = np.append((places[1:] == places[:-1]) & ~allocates[1:], False)
    rows = np.flatnonzero(allocates)
    releases = np.where(is_released_next[rows], rows + 1, -1)
    blocks = events.take(rows)
    return blocks.select(
        "device", "allocated_ns", "bytes", "total_allocated", "total_reserved"
    ).assign(
        name=database.strings(blocks["name"]),
        component=database.strings(blocks["component"]),
        released_ns=take_or_unknown(events["allocated_ns"], releases),
        release_total_allocated=take_or_unknown(events["total_allocated"], releases),
        release_total_reserved=take_or_unknown(events["total_reserved"], releases),
    )
