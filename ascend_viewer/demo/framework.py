"""What torch_npu adds to a rank's capture: operators, the task queue, Python frames, memory."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.demo import machine
from ascend_viewer.demo.machine import Worker, host_ticks, write_json
from ascend_viewer.demo.operators import RANKS, Operator
from ascend_viewer.demo.records import merged, records
from ascend_viewer.demo.schedule import DEQUEUE_NS, Stretch, paused_at
from ascend_viewer.demo.training import GROUPS
from ascend_viewer.readers.torch import layouts

_TORCH_TYPES = {
    "DT_BF16": "c10::BFloat16",
    "FLOAT": "float",
    "INT32": "int",
    "INT64": "long int",
    "BOOL": "bool",
}
_RESIDENT_BYTES = 3 * 2**30  # weights and optimizer state, allocated before the capture began
_SEGMENT_BYTES = 512 * 2**20


def write_framework(
    folder: Path, worker: Worker, operators: list[Operator], stretch: Stretch
) -> None:
    """Writes a rank's `FRAMEWORK` folder. `stretch` must hold whole steps."""
    threads = np.array([worker.thread_of(operator) for operator in operators])
    executions = stretch.executions.assign(thread=threads[stretch.executions["operator"]])
    frames = list(dict.fromkeys(frame for operator in operators for frame in operator.stack))
    names = records(layouts.PYTHON_NAME, len(frames), key=np.arange(len(frames)))
    files = {
        layouts.OPERATOR_FILE: _operator_ranges(worker, operators, executions, stretch.steps),
        layouts.QUEUE_FILE: _queue_marks(worker, operators, executions),
        layouts.PYTHON_FILE: _python_events(worker, operators, executions, frames).tobytes(),
        layouts.PYTHON_NAMES_FILE: _enveloped(4, names, [_texts({1: name}) for name in frames]),
        layouts.MEMORY_FILE: _enveloped(3, _memory(worker, operators, executions)),
        layouts.GC_FILE: _collections(worker, operators, executions).tobytes(),
    }
    (folder / "FRAMEWORK").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / "FRAMEWORK" / name).write_bytes(content)
    _write_info(folder, worker, stretch.end_ns)


def _envelope(tag: int, value: bytes) -> bytes:
    return tag.to_bytes(2, "little") + len(value).to_bytes(4, "little") + value


def _texts(by_tag: dict[int, str]) -> bytes:
    return b"".join(_envelope(tag, text.encode()) for tag, text in by_tag.items() if text)


def _enveloped(tag: int, fixed: np.ndarray, texts: Iterable[bytes] | None = None) -> bytes:
    parts = fixed.view(f"V{fixed.itemsize}").tolist()
    pairs = zip(parts, texts or [b""] * len(parts), strict=True)
    return b"".join(_envelope(tag, part + text) for part, text in pairs)


def _range_texts(name: str, operator: Operator, *, with_inputs: bool = False) -> bytes:
    inputs = operator.inputs if with_inputs else ()
    frames = (frame for frame in reversed(operator.stack) if "######" not in frame)
    return _texts(
        {
            2: name,
            3: ";".join(_TORCH_TYPES[tensor.type] for tensor in inputs),
            4: ";".join(",".join(map(str, tensor.shape)) for tensor in inputs),
            8: ";".join(frames),
        }
    )


def _operator_ranges(
    worker: Worker, operators: list[Operator], executions: Frame, steps: Frame
) -> bytes:
    def ranges(start_ns: Any, end_ns: Any, thread: Any, texts: list[bytes], **links: Any) -> bytes:
        span = {"start": host_ticks(start_ns), "end": host_ticks(end_ns)}
        who = {"process": worker.pid, "thread": thread, "end_thread": thread}
        fields = {"sequence": -1} | span | who | links
        return _enveloped(1, records(layouts.OPERATOR, len(texts), **fields), texts)

    outer = [_range_texts(o.framework_name, o, with_inputs=True) for o in operators] * len(steps)
    inner = [_range_texts(operator.api, operator) for operator in operators] * len(steps)
    marks = [_texts({2: f"ProfilerStep#{step}"}) for step in steps["step"]]
    forward = _forward_positions(operators)
    first_numbers = executions["step"] * len(operators)
    numbers = np.where(
        np.isin(executions["operator"], forward), first_numbers + executions["operator"], -1
    )
    mirrored = forward[executions["operator"]]
    backward = executions.assign(sequence=first_numbers + mirrored).take(mirrored >= 0)
    functions = [_texts({2: _function_name(operators[p])}) for p in forward if p >= 0] * len(steps)
    parts = [
        ranges(
            *(backward["issue_ns"] - 500, backward["issued_ns"] + 500, backward["thread"]),
            functions,
            sequence=backward["sequence"],
            forward_thread=1,
        ),
        ranges(
            executions["issued_ns"] - 20_000,
            executions["issued_ns"] - 2_000,
            executions["thread"],
            inner,
        ),
        ranges(
            executions["issue_ns"],
            executions["issued_ns"],
            executions["thread"],
            outer,
            sequence=numbers,
        ),
        ranges(steps["start_ns"], steps["end_ns"], worker.pid, marks),
    ]
    for position, operator in enumerate(operators):
        if operator.pause and operator.pause.name:
            held = executions.take(paused_at(position, executions))
            texts = [_range_texts(operator.pause.name, operator)] * len(held)
            parts.append(ranges(held["pause_ns"], held["issue_ns"] - 1_000, held["thread"], texts))
    return b"".join(parts)


def _forward_positions(operators: list[Operator]) -> np.ndarray:
    """Returns, for each backward operator, the last forward operator of its module, or else -1."""
    owners = ([frame for frame in o.stack if "######" in frame][-1:] for o in operators)
    last = {owner[0]: position for position, owner in enumerate(owners) if owner}
    return np.array([last[operator.mirrors] if operator.mirrors else -1 for operator in operators])


def _function_name(forward: Operator) -> str:
    name = forward.framework_name.rpartition("::")[2].title().replace("_", "")
    return f"autograd::engine::evaluate_function: {name}Backward0"


def _queue_marks(worker: Worker, operators: list[Operator], executions: Frame) -> bytes:
    ids = 1 + np.arange(len(executions))
    names = [_texts({1: operator.api}) for operator in operators] * (
        len(executions) // len(operators)
    )
    marks = (
        (layouts.ENQUEUE_START, -14_000, executions["thread"], 0),
        (layouts.ENQUEUE_END, -8_000, executions["thread"], ids),
        (layouts.DEQUEUE_START, 500, worker.queue_thread, ids),
        (layouts.DEQUEUE_END, DEQUEUE_NS, worker.queue_thread, ids),
    )
    parts = []
    for category, after_ns, thread, correlation in marks:
        fields = {"category": category, "correlation": correlation, "thread": thread}
        time = host_ticks(executions["issued_ns"] + after_ns)
        made = records(layouts.QUEUE_MARK, len(executions), time=time, process=worker.pid, **fields)
        parts.append(_enveloped(2, made, names))
    return b"".join(parts)


def _python_events(
    worker: Worker, operators: list[Operator], executions: Frame, frames: list[str]
) -> np.ndarray:
    """Returns Python's calls and returns, which lead from each operator's stack to the next."""
    by_position = {name: executions[name].reshape(-1, len(operators)).T for name in executions}
    stacks = [(), *(operator.stack for operator in operators), ()]
    events = []
    for position, (before, after) in enumerate(pairwise(stacks)):
        shared = max(n for n in range(len(before) + 1) if before[:n] == after[:n])
        for depth in range(shared, len(before)):
            time_ns = by_position["issued_ns"][position - 1] + 2_500 - 200 * depth
            events.append((time_ns, layouts.RETURN, frames.index(before[depth])))
        for depth in range(shared, len(after)):
            time_ns = by_position["pause_ns"][position] - 2_500 + 200 * depth
            events.append((time_ns, layouts.CALL, frames.index(after[depth])))
    who = {"thread": worker.pid, "process": worker.pid}
    parts = (
        records(layouts.PYTHON_EVENT, len(ns), time=host_ticks(ns), event=event, key=key, **who)
        for ns, event, key in events
    )
    return merged(parts, "time")


def _collections(worker: Worker, operators: list[Operator], executions: Frame) -> np.ndarray:
    position = next(i for i, o in enumerate(operators) if o.pause and not o.pause.name)
    held = executions.take(paused_at(position, executions))
    span = {"start": host_ticks(held["pause_ns"]), "end": host_ticks(held["issue_ns"] - 1_000)}
    return records(layouts.GC, len(held), process=worker.pid, **span)


def _memory(worker: Worker, operators: list[Operator], executions: Frame) -> np.ndarray:
    sizes = np.array([_fresh_bytes(operator) for operator in operators])[executions["operator"]]
    owners = np.flatnonzero(sizes)
    releasers = owners + _lifetimes(operators)[executions["operator"][owners]]
    changes = Frame(
        time=host_ticks(
            np.append(executions["issue_ns"][owners] + 4_000, executions["issued_ns"][releasers])
        ),
        thread=executions["thread"][np.append(owners, releasers)],
        address=np.tile(0x12C1_0000_0000 + (executions["operator"][owners] << 30), 2),
        bytes=np.append(sizes[owners], -sizes[owners]),
        action=np.repeat([layouts.ALLOCATE, layouts.RELEASE], len(owners)),
    )
    changes = changes.take(np.argsort(changes["time"], kind="stable"))
    allocated = _RESIDENT_BYTES + np.cumsum(changes["bytes"])
    return records(
        layouts.MEMORY,
        len(changes),
        **changes.columns,
        allocated=allocated,
        active=allocated,
        reserved=(np.maximum.accumulate(allocated) // _SEGMENT_BYTES + 2) * _SEGMENT_BYTES,
        device_type=layouts.NPU,
        device=worker.rank,
        process=worker.pid,
    )


def _fresh_bytes(operator: Operator) -> int:
    in_place = operator.framework_name.endswith("_") or operator.type == "ApplyAdamW"
    return 0 if in_place else -(-sum(tensor.bytes for tensor in operator.outputs) // 512) * 512


def _lifetimes(operators: list[Operator]) -> np.ndarray:
    """Returns how many operators each result is kept for. Activations last until backward."""
    position = np.arange(len(operators))
    phases = [operator.phase for operator in operators]
    forward, backward = phases.count("forward"), phases.count("backward")
    mirrored = forward + (forward - position) * backward // forward
    released = np.where(position < forward, mirrored, position + 2)
    return np.minimum(released, len(operators) - 1) - position


def _write_info(folder: Path, worker: Worker, length_ns: int) -> None:
    info = {
        "config": {
            "common_config": {"record_shapes": True, "profile_memory": True, "with_stack": True},
            "experimental_config": {
                "_profiler_level": "Level1",
                "_aic_metrics": "ACL_AICORE_PIPE_UTILIZATION",
            },
        },
        "start_info": {
            "syscnt_enable": True,
            "freq": machine.HOST_MHZ,
            "start_cnt": host_ticks(0),
            "start_monotonic": machine.MONOTONIC_START_NS,
        },
        "end_info": {
            "collectionTimeEnd": machine.WALL_START_NS + length_ns,
            "MonotonicTimeEnd": machine.MONOTONIC_START_NS + length_ns,
        },
        "rank_id": worker.rank,
    }
    members = {"group_rank": worker.rank, "global_ranks": list(range(RANKS))}
    metadata = {
        "distributed_args": {"rank": worker.rank, "world_size": RANKS, "data_parallel_size": RANKS},
        "parallel_group_info": {group: {"group_name": group, **members} for group in GROUPS},
    }
    write_json(folder / f"profiler_info_{worker.rank}.json", info)
    write_json(folder / "profiler_metadata.json", metadata)
