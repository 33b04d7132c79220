"""What a database sampled over time: clocks, memory levels, bandwidths and the host's load."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.database.connection import DEVICE, TIME, Database, integer, real
from ascend_viewer.readers.database.spans import Spans


class _Curves(NamedTuple):
    """Columns of one table that have the same unit."""

    table: str
    unit: str | None
    """The unit that is shown. It is also the stored one, except that GB/s is stored in B/s."""
    series: dict[str, str]
    """Each column's series. `{word}` and `{number}` stand for the two columns below."""
    word: str = ""
    """A column of string ids."""
    number: str = ""
    """A column of numbers. `{die}` shows it as a die, or is empty for a chip with only one."""
    kind: str = "other"


def _both_ways(table: str, unit: str | None, column: str, series: str, **keys: str) -> _Curves:
    """A column for receiving and one for sending, with the direction in place of `*`."""
    names = {column.replace("*", way): series.replace("*", way) for way in ("Rx", "Tx")}
    return _Curves(table, unit, names, **keys)


def _memory(table: str, **levels: str) -> _Curves:
    series = {column: f"{{word}} {level}" for level, column in levels.items()}
    return _Curves(table, "bytes", series, word="component", kind="memory")


_CURVES = (
    _Curves("AICORE_FREQ", "MHz", {"freq": "AI Core Freq{die}"}, "", "dieId", "frequency"),
    _memory(
        "MEMORY_RECORD", allocated="totalAllocated", reserved="totalReserved", active="totalActive"
    ),
    _memory("NPU_OP_MEM", allocated="totalAllocate", reserved="totalReserve"),
    _Curves("HBM", "GB/s", {"bandwidth": "HBM {number}/{word}"}, "type", "hbmId"),
    _Curves("DDR", "GB/s", {"read": "DDR/Read", "write": "DDR/Write"}),
    _Curves("LLC", "%", {"hitRate": "LLC {number} {word}/Hit Rate"}, "mode", "llcId"),
    _Curves("LLC", "GB/s", {"throughput": "LLC {number} {word}/Throughput"}, "mode", "llcId"),
    _Curves("QOS", "GB/s", {"bandwidth": "{word}{die}"}, "eventName", "dieId"),
    _Curves(
        "SOC_BANDWIDTH_LEVEL",
        None,
        {"l2BufferBwLevel": "L2 Buffer Bw Level", "mataBwLevel": "Mata Bw Level"},
    ),
    _Curves(
        "ACC_PMU",
        None,
        {
            f"{access}{column}Level": f"{access}_{name} {{number}}"
            for column, name in (("Bw", "bandwidth"), ("Ost", "ost"))
            for access in ("read", "write")
        },
        number="accId",
    ),
    _Curves("SAMPLE_PMU_TIMELINE", "%", {"usage": "{word} {number} Usage"}, "coreType", "coreId"),
    _both_ways("HCCS", "GB/s", "*Throughput", "HCCS/*"),
    *(_both_ways("PCIE", "GB/s", f"*{k}Avg", f"PCIe_{k} *") for k in ("post", "nonpost", "cpl")),
    _Curves("PCIE", "ns", {"txNonpostLatencyAvg": "PCIe_nonpost_latency Tx"}),
    *(
        _both_ways("SIO", "GB/s", f"*{channel}", f"SIO {{word}} {channel}/*", word="name")
        for channel in ("req", "rsp", "snp", "dat")
    ),
    _both_ways("UB", "MB/s", "*UdmaBind", "UB Port {number}/*", number="portId"),
    *(
        _both_ways(table, unit, column, f"{name} Port {{number}}/*{what}", number="funcId")
        for table, name in (("NIC", "NIC"), ("ROCE", "RoCE"))
        for unit, column, what in (("GB/s", "*ByteRate", ""), ("1/s", "*PacketRate", " Packets"))
    ),
    _both_ways("NETDEV_STATS", "GB/s", "mac*Bandwidth", "MAC/*"),
    _both_ways("NETDEV_STATS", None, "mac*PfcPkt", "MAC/* PFC Frames"),
    _Curves("CPU_USAGE", "%", {"usage": "CPU {number}"}, number="cpuId"),
    _Curves("HOST_MEM_USAGE", "%", {"usage": "Memory Usage"}),
    _Curves("HOST_DISK_USAGE", "%", {"usage": "Disk Usage"}),
    _Curves("HOST_DISK_USAGE", "GB/s", {"readRate": "Disk/Read", "writeRate": "Disk/Write"}),
    _Curves("HOST_NETWORK_USAGE", "%", {"usage": "Network Usage"}),
    _Curves("HOST_NETWORK_USAGE", "GB/s", {"speed": "Network Speed"}),
)
SAMPLED_TABLES = {"NPU_MEM", "NPU_MODULE_MEM", *(curves.table for curves in _CURVES)}
_AS_IN_TRACES = {"read": "Read", "write": "Write"}
_UNMEASURED = "GE active"
"""A curve to leave out: CANN has no such level, but the database stores zeros for it."""


def samples_in(spans: Spans) -> Frame:
    database = spans.database
    # torch_npu copies NPU_OP_MEM's levels into MEMORY_RECORD.
    tables = database.tables - ({"NPU_OP_MEM"} if "MEMORY_RECORD" in database.tables else set())
    parts = [part for c in _CURVES if c.table in tables for part in _read_curves(spans, c)]
    samples = Frame.concat([*parts, _process_memory(database, parts), _module_memory(database)])
    is_measured = known(samples["value"]) & ~samples["series"].isin(_UNMEASURED)
    return samples.take((samples["time_ns"] > 0) & is_measured & samples["series"].known)


def _read_curves(spans: Spans, curves: _Curves) -> Iterator[Frame]:
    rows = spans.database.read(
        curves.table,
        time_ns=TIME,
        device=DEVICE,
        word=integer(curves.word),
        number=integer(curves.number),
        **{column: real(column) for column in curves.series},
    )
    if curves.table == "QOS" and rows and not (rows["bandwidth"] >= 2**32).any():
        spans.notice_counts["database-qos-wraps"] = 1
    groups = group_rows(rows["word"], rows["number"])
    words = spans.database.strings(groups.first(rows["word"])).tolist()
    fields = [
        {
            "word": _AS_IN_TRACES.get(word, word) if word else curves.table,
            "number": number if number >= 0 else "?",
            "die": f" Die {number}" if number >= 0 else "",
        }
        for word, number in zip(words, groups.first(rows["number"]), strict=True)
    ]
    for column, template in curves.series.items():
        series = Text.coded(groups.ids, [template.format(**one) for one in fields])
        values = rows[column] / (1e9 if curves.unit == "GB/s" else 1)
        yield _samples(rows.assign(value=values), series, curves.kind, curves.unit)


def _process_memory(database: Database, others: list[Frame]) -> Frame:
    rows = database.read(
        "NPU_MEM",
        time_ns=TIME,
        device=DEVICE,
        owner=integer("type"),
        ddr=real("ddr"),
        hbm=real("hbm"),
    )
    owners = {"app": "APP reserved", "device": "Device reserved"}
    if any(part["series"].isin(owners["app"]).any() for part in others):
        del owners["app"]
    series = database.strings(rows["owner"]).map(owners.get)
    return _samples(rows.assign(value=rows["ddr"] + rows["hbm"]), series, "memory", "bytes")


def _module_memory(database: Database) -> Frame:
    rows = database.read(
        "NPU_MODULE_MEM",
        time_ns=TIME,
        device=DEVICE,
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
