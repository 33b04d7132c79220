"""The demo's kernel as the simulator's files."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ascend_viewer.demo.kernel_program import ADDRESSES, FILE, MHZ, SOURCE, Execution, Instruction

_COST = "call_count,cycles,running_time(us)"


def write_simulation(folder: Path, core_count: int, executions: list[Execution]) -> None:
    """Writes the simulator's files, with the same executions on every core."""
    cores = [f"core{number}.veccore0" for number in range(core_count)]
    by_address: dict[Instruction, list[Execution]] = defaultdict(list)
    by_line: dict[str, list[Execution]] = defaultdict(list)
    for execution in executions:
        by_address[execution.instruction].append(execution)
        for frame in execution.instruction.frames:
            by_line[frame].append(execution)
    listed = [f"{i.name},{ADDRESSES[i]},{i.pipe},{_cost(its)}," for i, its in by_address.items()]
    lines = [f"{frame},{_cost(its)}" for frame, its in by_line.items()]
    for core in cores:
        write_lines(
            folder / core / f"{core}_instr_exe.csv", f"instr,addr,pipe,{_COST},detail", *listed
        )
        write_lines(folder / core / f"{core}_code_exe.csv", f"code,{_COST}", *lines)
    events = [event for core in cores for event in _events(core, executions)]
    trace = {"displayTimeUnit": "ns", "profilingType": "op", "traceEvents": events}
    (folder / "trace.json").write_bytes(text := msgspec.json.encode(trace))
    source = block(1, SOURCE.encode(), FILE.encode().ljust(4096, b"\0"))
    (folder / "visualize_data.bin").write_bytes(source + block(2, text))


def write_lines(file: Path, *lines: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes("".join(f"{line}\n" for line in lines).encode())


def block(kind: int, payload: bytes, path: bytes = b"") -> bytes:
    """One block of `visualize_data.bin`."""
    padding = -len(payload) % 4
    header = struct.pack("<QBBBB", len(payload) + padding, kind, padding, 0x5A, 0x5A)
    return header + path + payload + bytes(padding)


def _cost(executions: list[Execution]) -> str:
    covered = reach = 0
    for execution in sorted(executions, key=lambda execution: execution.start):
        covered += max(execution.end - max(execution.start, reach), 0)
        reach = max(reach, execution.end)
    cycles = sum(execution.end - execution.start for execution in executions)
    return f"{len(executions)},{cycles},{covered / MHZ:.2f}"


def _events(core: str, executions: list[Execution]) -> Iterator[dict[str, Any]]:
    for execution in executions:
        one, start_us, end_us = (
            execution.instruction,
            round(execution.start / MHZ, 3),
            round(execution.end / MHZ, 3),
        )
        moves_on = not one.flag and one.pipe != "VECTOR"  # its registers differ from tile to tile
        arguments = {
            "code": "\n".join(one.frames),
            "detail": f"XN:X1={execution.tile:#x}," if moves_on else "",
            "pc_addr": hex(ADDRESSES[one]),
        }
        event = {"name": one.name, "pid": core, "tid": one.pipe}
        if one.flag:
            event["id"] = f"{core}_{execution.flag}"
            yield {"args": arguments, **event, "ph": "B", "ts": start_us}
            yield {"args": {}, **event, "ph": "E", "ts": end_us}
        else:
            duration_us = round(end_us - start_us, 3)
            yield {"args": arguments, "dur": duration_us, **event, "ph": "X", "ts": start_us}
