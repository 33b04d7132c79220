"""The serving run, timed and written as torch_npu exports it: kernels, a trace and memory."""

import csv
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.demo.machine import WALL_START_NS, write_json
from ascend_viewer.demo.operators import Operator, Tensor
from ascend_viewer.demo.serving import BATCHES, serving_step

_SEED = 310
_PID, _CANN_PID, _DEVICE_PID = 52_000, 53_248_032, 53_248_064
_EAGER_STREAM, _GRAPH_STREAM, _GRAPH_MODEL, _NO_MODEL = 2, 40, 48, 2**32 - 1
_ISSUE_NS, _REPLAY_NS, _LATENCY_NS, _STREAM_GAP_NS = 75_000, 180_000, 20_000, 1_200
_SCHEDULING_NS, _PREPARING_NS = 350_000, 420_000
_RESIDENT_MB, _RESERVED_MB = 31_400.0, 32_768.0


class _Execution(NamedTuple):
    operator: Operator
    task: int
    start_ns: int
    end_ns: int

    @property
    def stream(self) -> int:
        return _GRAPH_STREAM if self.operator.in_model else _EAGER_STREAM

    @property
    def model(self) -> int:
        return _GRAPH_MODEL if self.operator.in_model else _NO_MODEL


def write_serving_demo(folder: Path) -> None:
    """Writes the profile of one rank of a vLLM-like engine."""
    output = folder / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True, exist_ok=True)
    executions, host_events = _simulate()
    _write_rows(output / "kernel_details.csv", [_kernel_row(execution) for execution in executions])
    _write_rows(output / "memory_record.csv", [_memory_row(execution) for execution in executions])
    events = [*_names(), *host_events, *map(_device_event, executions)]
    (output / "trace_view.json").write_text(json.dumps(events), encoding="utf-8")
    config = {
        "common_config": {"record_shapes": True, "profile_memory": True, "with_stack": False},
        "experimental_config": {"_profiler_level": "Level1"},
    }
    write_json(folder / "profiler_info.json", {"config": config, "synthetic": True})


def _simulate() -> tuple[list[_Execution], list[dict[str, Any]]]:
    """The host issues each eager kernel, and a graph at once. Then it waits for the tokens."""
    random, eager_tasks = np.random.default_rng(_SEED), count(1)
    executions: list[_Execution] = []
    events: list[dict[str, Any]] = []
    host_ns = free_ns = WALL_START_NS
    for batch in BATCHES:
        begin_ns = host_ns + _SCHEDULING_NS
        host_ns, graph_tasks = begin_ns + _PREPARING_NS, count()
        for operator in serving_step(batch):
            if operator.pause:
                host_ns = max(host_ns, free_ns)
                pause_ns = round(operator.pause.duration_us * 1000)
                events.append(_slice("GC", _PID, host_ns, host_ns + pause_ns, cat="GC"))
                host_ns += pause_ns
            task, issue_ns = next(graph_tasks if operator.in_model else eager_tasks), host_ns
            if not operator.in_model:
                host_ns += round(_ISSUE_NS * random.uniform(0.8, 1.2))
            elif task == 0:
                host_ns += _REPLAY_NS
                events += _replay(next(eager_tasks), issue_ns, host_ns)
            start_ns = max(host_ns + _LATENCY_NS, free_ns + _STREAM_GAP_NS)
            free_ns = start_ns + round(operator.duration_us * 1000 * random.lognormal(0, 0.02))
            executions.append(_Execution(operator, task, start_ns, free_ns))
            if not operator.in_model:
                events += _launch(executions[-1], issue_ns, host_ns)
        done_ns = max(host_ns, free_ns) + _LATENCY_NS
        events.append(_call("AscendCL@aclrtSynchronizeStream", host_ns, done_ns))
        events.append(_slice(batch.annotation, _PID, begin_ns, done_ns + 1_000, cat="cpu_op"))
        host_ns = done_ns
    return executions, events


def _microseconds(time_ns: int) -> str:
    return f"{time_ns // 1000}.{time_ns % 1000:03}"


def _slice(name: str, pid: int, start_ns: int, end_ns: int, **fields: Any) -> dict[str, Any]:
    span = {"ts": _microseconds(start_ns), "dur": (end_ns - start_ns) / 1000}
    return {"ph": "X", "name": name, "pid": pid, "tid": _PID} | span | fields


def _call(name: str, start_ns: int, end_ns: int) -> dict[str, Any]:
    level = "node" if name.startswith("Node") else "acl"
    return _slice(name, _CANN_PID, start_ns, end_ns, args={"level": level, "Thread Id": _PID})


def _launch(execution: _Execution, start_ns: int, end_ns: int) -> Iterator[dict[str, Any]]:
    """The framework's operator, CANN's calls inside it, and the arrows from both to the kernel."""
    launch_ns = end_ns - 20_000
    yield _slice(execution.operator.framework_name, _PID, start_ns, end_ns - 2_000, cat="cpu_op")
    yield _call(f"AscendCL@{execution.operator.api}", launch_ns - 5_000, end_ns - 4_000)
    yield _call("Node@launch", launch_ns, end_ns - 6_000)
    for name, category, pid, time_ns in (
        ("torch_to_npu", "async_npu", _PID, start_ns),
        (f"HostToDevice{execution.task}", "HostToDevice", _CANN_PID, launch_ns),
    ):
        arrow = {"name": name, "cat": category, "id": f"{pid}{execution.task}", "bp": "e"}
        yield arrow | {"ph": "s", "pid": pid, "tid": _PID, "ts": _microseconds(time_ns)}
        end = {"pid": _DEVICE_PID, "tid": execution.stream, "ts": _microseconds(execution.start_ns)}
        yield arrow | {"ph": "f"} | end


def _replay(task: int, start_ns: int, end_ns: int) -> Iterator[dict[str, Any]]:
    """The one call that runs a graph, and the task with which the eager stream starts it."""
    call = _call("AscendCL@aclmdlRIExecuteAsync", start_ns, end_ns)
    call["args"]["connection_id"] = task
    yield call
    arguments = {
        "Model Id": _GRAPH_MODEL,
        "Task Type": "MODEL_EXECUTE",
        "Physic Stream Id": _EAGER_STREAM,
        "Task Id": task,
        "connection_id": task,
    }
    span_ns = end_ns + _LATENCY_NS - 3_000, end_ns + _LATENCY_NS - 1_000
    yield _slice("MODEL_EXECUTE", _DEVICE_PID, *span_ns, tid=_EAGER_STREAM, args=arguments)


def _device_event(execution: _Execution) -> dict[str, Any]:
    arguments = {
        "Model Id": execution.model,
        "Task Type": execution.operator.core,
        "Physic Stream Id": execution.stream,
        "Task Id": execution.task,
    }
    name = execution.operator.name
    return _slice(
        name,
        _DEVICE_PID,
        execution.start_ns,
        execution.end_ns,
        tid=execution.stream,
        args=arguments,
    )


def _names() -> Iterator[dict[str, Any]]:
    for pid, name in ((_PID, "Python"), (_CANN_PID, "CANN"), (_DEVICE_PID, "Ascend Hardware")):
        yield {"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}}
    yield {"ph": "M", "name": "process_labels", "pid": _DEVICE_PID, "args": {"labels": "NPU 0"}}


def _kernel_row(execution: _Execution) -> dict[str, Any]:
    operator = execution.operator
    row = {
        "Device_id": 0,
        "Model ID": execution.model,
        "Task ID": execution.task,
        "Stream ID": execution.stream,
        "Name": operator.name,
        "Type": operator.type,
        "Accelerator Core": operator.core,
        "Start Time(us)": _microseconds(execution.start_ns),
        "Duration(us)": _microseconds(execution.end_ns - execution.start_ns),
        "Block Num": operator.blocks,
    }
    return row | _tensor_cells("Input", operator.inputs) | _tensor_cells("Output", operator.outputs)


def _tensor_cells(side: str, tensors: tuple[Tensor, ...]) -> dict[str, str]:
    shapes = ";".join(",".join(map(str, tensor.shape)) for tensor in tensors)
    return {
        f"{side} Shapes": f'"{shapes}"' if tensors else "N/A",
        f"{side} Data Types": ";".join(tensor.type for tensor in tensors) or "N/A",
        f"{side} Formats": ";".join("ND" for _tensor in tensors) or "N/A",
    }


def _memory_row(execution: _Execution) -> dict[str, Any]:
    """The weights and the attention cache stay, and each kernel's results come on top."""
    allocated_mb = _RESIDENT_MB + sum(tensor.bytes for tensor in execution.operator.outputs) / 2**20
    return {
        "Component": "PTA",
        "Timestamp(us)": _microseconds(execution.start_ns),
        "Total Allocated(MB)": allocated_mb,
        "Total Reserved(MB)": _RESERVED_MB,
        "Device Type": "NPU:0",
    }


def _write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
