"""Small captures of `msprof op`, written as text."""

import json
import struct

BASICS = (
    "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,"
    "Rated Freq,\n{name},{kind},{duration},{blocks},NA,{device},77,{mhz},1800,\n"
)


def write_launch(folder, cores, duration=100, name="add", kind="vector", stamp="", **facts):
    """`cores` has the counters of each block's vector core; without `time`, that is 90 µs."""
    folder.mkdir(parents=True, exist_ok=True)
    facts = {"blocks": len(cores), "device": 0, "mhz": 1800} | facts
    basics = BASICS.format(name=name, kind=kind, duration=duration, **facts)
    (folder / f"OpBasicInfo{stamp}.csv").write_text(basics)
    pipes = {"time": 90, "vec": 0, "scalar": 1, "mte2": 0, "mte3": 0}
    rows = [pipes | core for core in cores]
    headers = [
        f"aiv_{key}_time(us)".replace("time_", "") if key in pipes else key for key in rows[0]
    ]
    lines = [f"block_id,sub_block_id,{','.join(headers)},"]
    lines += [f"{n},vector0,{','.join(map(str, row.values()))}," for n, row in enumerate(rows)]
    (folder / f"PipeUtilization{stamp}.csv").write_text("\n".join(lines) + "\n")
    return folder


def block(kind, content, path=b""):
    payload = content if isinstance(content, bytes) else json.dumps(content).encode()
    padding = -len(payload) % 4
    header = struct.pack("<QBBBB", len(payload) + padding, kind, padding, 0x5A, 0x5A)
    return header + (path and path.ljust(4096, b"\0")) + payload + bytes(padding)


def board_blocks():
    """One block of a cube kernel, at 1,000 cycles a µs."""
    times = {"row": [{"value": ["0", "cube", "40.0"]}]}
    basics = {"name": "mm", "op_type": "cube", "soc": "Ascend910B3", "duration": 50.0}
    paths = [{"memory_path": 2, "request": "100"}, {"memory_path": 10, "request": "8"}]
    units = {"core_no": "0", "Cube": {"cycle": 30000, "total_cycles": 40000}, "memory_unit": paths}
    pipes = [
        {"name": "MTE2", "value": ["4", "12000", "500"]},
        {"name": "Scalar", "value": [0, 900, 0]},
    ]
    cache = [{"name": "L2 Cache Read", "value": ["30", "10", "40", "75"]}]
    tables = [
        {
            "table_name": "Pipe",
            "header_name": ["", "instructions", "cycle", "wait cycles"],
            "row": pipes,
        },
        {"table_name": "Cache", "row": cache},
    ]
    line = {"bw_name": "HBM Read + Write", "bw": 1.0, "computility": 200.0, "point": [50.0, 10.0]}
    return [
        block(5, basics | {"block_dim": "1", "device_id": "3", "block_detail": times}),
        block(8, {"core_memory_map": [units]}),
        block(33, {"of a later release": 1}),
        block(9, {"table_per_block": [{"block_id": "0", "table_detail": tables}]}),
        block(13, {"multiple_rooflines": [{"title": "HBM/L2", "rooflines": [line]}]}),
    ]


def code_blocks():
    """Two instructions on two cores, of which the second core runs only one."""
    cores = ["core0.veccore0", "core0.cubecore0"]

    def cost(counts, cycles):
        return {"Instructions Executed": counts, "Cycles": cycles}

    instructions = [
        {"Address": "0x100", "Pipe": "SCALAR", "Source": "ADD XD:X1", **cost([2, 1], [2, 1])},
        {"Address": "0x104", "Pipe": "VECTOR", "Source": "VADD", **cost([2, 0], [90, 0])},
    ]
    lines = [
        {"Line": 1, "Address Range": [["0x100", "0x104"]], **cost([4, 1], [92, 1])},
        {"Line": 2, "Address Range": [["0x104", "0x104"]], **cost([2, 0], [90, 0])},
    ]
    return [
        block(1, "Run();\nAdd(z, x, y); // 加法\n".encode(), b"/src/add.cpp"),
        block(3, {"Cores": cores, "Files": [{"Source": "/src/add.cpp", "Lines": lines}]}),
        block(4, {"Cores": cores, "Instructions": instructions}),
    ]


def trace_text():
    """MTE2 loads for 4 µs in two overlapping parts, while the vector unit waits. It then adds."""

    def event(name, pipe, start, address, **more):
        arguments = {"pc_addr": hex(address), "code": f"/asc/impl/a.h:7\n/src/k.cpp:{address}"}
        return {
            "name": name,
            "pid": "core2.veccore1",
            "tid": pipe,
            "ts": start,
            "args": arguments,
        } | more

    events = [
        event("0x40", "CACHEMISS", 0.1, 64, ph="X", dur=0.001),
        event("MOV_OUT_TO_UB", "MTE2", 1, 4, ph="X", dur=3),
        event("MOV_OUT_TO_UB", "MTE2", 2, 4, ph="X", dur=3),
        event("SET_FLAG", "MTE2", 5, 8, ph="B", id="f0"),
        event("SET_FLAG", "MTE2", 5.001, 8, ph="E", id="f0"),
        event("WAIT_FLAG", "VECTOR", 1, 12, ph="B", id="f0"),
        event("WAIT_FLAG", "VECTOR", 5.002, 12, ph="E", id="f0"),
        event("VADD", "VECTOR", 5.002, 16, ph="X", dur=2),
        event("BAR", "VECTOR", 7.002, 20, ph="X", dur=0.998),
    ]
    return json.dumps({"displayTimeUnit": "ns", "profilingType": "op", "traceEvents": events})
