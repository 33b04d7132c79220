"""Trace JSON: against DuckDB and `json.load`, and reopened. Also step inference at full size."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ascend_viewer.analysis.steps.repetition import find_repeats
from benchmarks.harness import empty_cache, made_once, report, run, warmed

PROCESS, QUEUE_THREAD = 3178231, 3181770
CANN, HARDWARE, OVERLAP = (PROCESS << 10 | slot for slot in (7 << 5 | 31, 13 << 5, 23 << 5))
KERNELS = [f"aclnn{name}_{name}AiCore_{name}" for name in ("Add", "Cast", "Mul", "Matmul", "Gelu")]
ORIGIN_NS = 1_779_440_805_781_809_542
LAUNCH_BYTES = 3110
"""About what one launch adds to the file."""

READ_ALL = """
import sys
from ascend_viewer.store.profiles import open_profiles
for rank in open_profiles([sys.argv[1]])[0].ranks:
    rank.read_everything()
    print(len(rank.operators), len(rank.table("calls")), len(rank.table("flows")))
"""
DUCKDB_LOAD = """
import duckdb, sys
columns = dict.fromkeys(("ph", "name", "cat", "ts", "id"), "VARCHAR")
columns |= {"pid": "BIGINT", "tid": "BIGINT", "dur": "DOUBLE", "args": "JSON"}
query = f"CREATE TABLE events AS FROM read_json(?, format='array', columns={columns})"
duckdb.execute(query, [sys.argv[1]])
"""
JSON_LOAD = "import json, sys; json.load(open(sys.argv[1]))"


def write_trace(file: Path, launches: int) -> None:
    """In torch_npu's order: the framework, the metadata, then CANN and the device, then arrows."""
    with file.open("w") as out:
        separator = "["
        for section in (_framework, _metadata, _cann_and_device, _origins):
            template = ", ".join(map(json.dumps, section())).replace("{", "{{").replace("}", "}}")
            for marker, field in (('"<<', "{"), ('>>"', "}"), ("<", "{"), (">", "}")):
                template = template.replace(marker, field)
            for launch in range(1 if section is _metadata else launches):
                us = ORIGIN_NS // 1000 + 50 * launch
                fields = {"us": us, "n": launch, "kernel": KERNELS[launch % len(KERNELS)]}
                out.write(
                    separator + template.format(**fields, dur=10 + launch * 7919 % 9973 / 997)
                )
                separator = ", "
        out.write("]")


def _slice(name: str, pid: int, tid: int, ns: int, args: dict, **more: str) -> dict:
    place = {"pid": pid, "tid": tid, "ts": f"<us>.{ns:03}"}
    return {"ph": "X", "name": name, **place, "dur": "<<dur>>", **more, "args": args}


def _flow(ph: str, cat: str, name: str, id_: str, pid: int, tid: int, ns: int) -> dict:
    place = {"pid": pid, "tid": tid, "ts": f"<us>.{ns:03}"}
    return {"ph": ph, "bp": "e", "name": name, "id": id_, **place, "cat": cat}


def _framework() -> Iterator[dict]:
    plain = {"Sequence number": "<<n>>", "Fwd thread id": 0}
    shapes = {"Input Dims": "4096,1,2048;\r\n2048", "Input type": "float;\r\nfloat"}
    yield _slice("aten::add", PROCESS, PROCESS, 10, plain | shapes, cat="cpu_op")
    yield _slice("empty_tensor", PROCESS, PROCESS, 15, plain, cat="cpu_op")
    yield _slice("aclnnAdd", PROCESS, PROCESS, 20, plain, cat="cpu_op")
    for ph, cat, tid, ns in (("s", "enqueue", PROCESS, 30), ("f", "dequeue", QUEUE_THREAD, 40)):
        yield _slice(
            f"{cat.title()}@aclnnAdd", PROCESS, tid, ns, {"correlation_id": "<<n>>"}, cat=cat
        )
        yield _flow(ph, "async_task_queue", "enqueue_to_dequeue", "<<n>>", PROCESS, tid, ns)


def _metadata() -> Iterator[dict]:
    names = {
        PROCESS: "Python",
        CANN: "CANN",
        HARDWARE: "Ascend Hardware",
        OVERLAP: "Overlap Analysis",
    }
    for pid, name in names.items():
        label = "CPU" if pid in (PROCESS, CANN) else "NPU 0"
        yield {"name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}, "ph": "M"}
        yield {"name": "process_labels", "pid": pid, "tid": 0, "args": {"labels": label}, "ph": "M"}


def _cann_and_device() -> Iterator[dict]:
    for name, level, item in (
        ("AscendCL@aclnnAdd", "acl", "0"),
        ("Node@launch", "node", "<kernel>"),
    ):
        args = {"Thread Id": QUEUE_THREAD, "Mode": "ACL_NN", "level": level, "id": "aclnnAdd"}
        yield _slice(
            name, CANN, QUEUE_THREAD, 50, args | {"item_id": item, "connection_id": "<<n>>"}
        )
    task = {
        "Model Id": 2**32 - 1,
        "Task Type": "AI_CORE",
        "Physic Stream Id": 2,
        "Task Id": "<<n>>",
    }
    task |= {"Batch Id": 0, "Subtask Id": 2**32 - 1, "connection_id": "<<n>>"}
    yield _slice("<kernel>", HARDWARE, 2, 542, task)
    for ph, pid, tid, ns in (("s", CANN, QUEUE_THREAD, 50), ("f", HARDWARE, 2, 542)):
        yield _flow(ph, "HostToDevice", "HostToDevice<us>11111", "<us>11111", pid, tid, ns)
    for tid, name in enumerate(("Computing", "Free")):
        yield _slice(name, OVERLAP, tid, 542, {})


def _origins() -> Iterator[dict]:
    for ph, pid, tid, ns in (("s", PROCESS, PROCESS, 20), ("f", HARDWARE, 2, 542)):
        yield _flow(ph, "async_npu", "torch_to_npu", "<us>542", pid, tid, ns)


def trace_of(megabytes: int) -> Path:
    def write(folder: Path) -> None:
        write_trace(folder / "trace_view.json", megabytes * 10**6 // LAUNCH_BYTES)

    return made_once(f"trace-{megabytes}", write) / "trace_view.json"


def against_others() -> None:
    """In turns, since the machine's speed drifts. Each figure is the median of five."""
    trace, runs = warmed(trace_of(500)), []
    for _turn in range(5):
        with empty_cache():
            ours = run(sys.executable, "-c", READ_ALL, trace)
        runs.append((ours.wall_s, run(sys.executable, "-c", DUCKDB_LOAD, trace).wall_s))
    ours_s, duckdb_s = np.median(runs, axis=0)
    size = f"{trace.stat().st_size / 1e6:,.0f} MB trace"
    report(f"{size}, every table, into the cache", ours_s, "s")
    report("  DuckDB's read_json, only loading the events", duckdb_s, "s")
    report("  time against DuckDB", ours_s / duckdb_s, "x", at_most=1.25)
    theirs = run(sys.executable, "-c", JSON_LOAD, trace)
    report("  speed against json.load", theirs.wall_s / ours_s, "x", at_least=2)
    with empty_cache():
        run(sys.executable, "-c", READ_ALL, trace)
        again = run(sys.executable, "-c", _timed(READ_ALL), trace)
    report("  reopened from the cache", float(again.output.split()[-1]), "s", at_most=0.3)


def _timed(script: str) -> str:
    """The script, printing how long it took once its imports are done."""
    imports, _, work = script.partition("for rank")
    timer = "import time; started = time.perf_counter()\n"
    return f"{imports}{timer}for rank{work}print(time.perf_counter() - started)"


def step_inference() -> None:
    step = np.concatenate([[0, 1], np.tile(np.arange(2, 37), 28), np.arange(37, 55)])
    codes = np.tile(step, 10_000_000 // len(step))
    started = time.perf_counter()
    count = len(find_repeats(codes, np.arange(len(codes))))
    report(
        f"{count:,} steps inferred from {len(codes):,} operators",
        time.perf_counter() - started,
        "s",
    )


if __name__ == "__main__":
    against_others()
    step_inference()
