"""A raw capture with a million records of AI CPU tasks and a million of HBM traffic, cold.

python -m benchmarks.expansion
"""

import csv
from pathlib import Path

import numpy as np

from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import AicpuRecord, Level, Tag
from benchmarks.harness import made_once, report, run_cold
from tests.support.raw_capture import TASK_TYPES, RawCapture

RECORDS = 1_000_000
TASKS = 2 * RECORDS
"""Each record describes two."""
TASKS_PER_KERNEL, STREAMS, TASK_NS, BYTES = 100, 4, 1000, 50_000
KERNELS = TASKS // TASKS_PER_KERNEL
KERNEL_NS = (TASKS_PER_KERNEL + 10) * TASK_NS
KERNEL_STREAM, MAIN_STREAM = 11, 12
COPY, TILE_WAIT, HCCS = 11, 20, 1


def filled(layout: np.dtype, count: int, /, **fields: object) -> np.ndarray:
    records = np.zeros(count, layout)
    if "magic" in layout.names:
        records["magic"] = layouts.HOST_MAGIC if "thread" in layout.names else layouts.DEVICE_MAGIC
    for name, values in fields.items():
        records[name] = values
    return records


def logged(start: np.ndarray, duration: int, kind: object, **ids: object) -> bytes:
    ends = (
        filled(layouts.STARS_LOG, len(start), header=kind << 10 | is_end, ticks=ticks, **ids)
        for is_end, ticks in enumerate((start, start + duration))
    )
    return np.column_stack([records.view("V64") for records in ends]).tobytes()


def write_capture(folder: Path) -> None:
    """MC2 kernels, each of which queues a wait for its tile and then copies on four streams."""
    capture = RawCapture()
    name, group = capture.hash("MatmulAllReduceMc2AicpuKernel"), capture.hash("group")
    kernel, task = np.arange(KERNELS), np.arange(TASKS)
    launched = 1000 + kernel * KERNEL_NS
    call = {"level": Level.NODE, "begin": launched, "end": launched + 9, "item": name}
    said = {"ticks": launched + 1, "name": name, "op_type": name, "task_type": 1}
    track = {"ticks": launched + 2, "task": kernel, "task_type": TASK_TYPES["KERNEL_AICPU"]}
    for kind, records in {
        "api_event.data": filled(layouts.API_EVENT, KERNELS, **call),
        "compact.node_basic_info": filled(layouts.NODE_BASIC_INFO, KERNELS, **said),
        "compact.task_track": filled(layouts.TASK_TRACK, KERNELS, stream=KERNEL_STREAM, **track),
    }.items():
        capture.files[f"host/data/aging.{kind}.slice_0"] = records.tobytes()

    owner, place = np.divmod(task, TASKS_PER_KERNEL)
    queued, start = launched[owner] + 100 + place, launched[owner] + (place + 1) * TASK_NS
    batch, task_id = np.divmod(task // STREAMS, 2**16)
    ids = {"word_s": MAIN_STREAM + task % STREAMS, "word_t": task_id}
    said = {"name": capture.hash("Memcpy"), "group": group, "bytes": BYTES, "link": HCCS}
    entries = filled(layouts.AICPU_TASK, TASKS, ticks=queued, remote_rank=1, **said, **ids)
    tasks = filled(
        layouts.AICPU_TASKS, RECORDS, type=AicpuRecord.TASKS, entries=entries.reshape(-1, 2)
    )
    wraps = np.flatnonzero((task_id == 0) & (batch > 0))
    stream, count = ids["word_s"][wraps], batch[wraps]
    flip = {"type": AicpuRecord.FLIP, "ticks": queued[wraps], "word_s": stream, "flips": count}
    device_flip = {"tag": Tag.FLIP, "ticks": start[wraps], "stream": stream, "flips": count}
    sample, unit = np.divmod(np.arange(RECORDS), 8)
    counts = {"elapsed_us": 1 + 20 * sample, "count": 1000 + sample % 97, "unit": unit // 2}
    for kind, content in {
        "aicpu": tasks.tobytes() + filled(layouts.AICPU_FLIP, len(wraps), **flip).tobytes(),
        "ts_track": filled(layouts.FLIP, len(wraps), **device_flip).tobytes(),
        "stars_soc": logged(launched + 50, KERNEL_NS - 100, 1, word_s=KERNEL_STREAM, word_t=kernel)
        + logged(start, TASK_NS, np.where(place == 0, TILE_WAIT, COPY), **ids),
        "hbm": filled(layouts.TRAFFIC, RECORDS, event=unit % 2, **counts).tobytes(),
    }.items():
        capture.files[f"device_0/data/{kind}.data.0.slice_0"] = content
    capture.write(folder)


def main() -> None:
    capture = made_once(f"expansion-{RECORDS}", write_capture)
    links = run_cold("table", capture, "links")
    (link,) = csv.DictReader(links.output.splitlines())
    if int(link["bytes"]) != TASKS * BYTES:
        raise SystemExit(f"the link carried {link['bytes']} bytes instead of {TASKS * BYTES}")
    for what, usage in (
        ("1 million AI CPU records (2 million tasks) to links", links),
        ("  and 1 million HBM records too, to info", run_cold("info", capture)),
    ):
        report(what, usage.wall_s, "s", at_most=10)
        report("  CPU time", usage.cpu_s, "s")
        report("  peak memory", usage.peak_mb, "MB")


if __name__ == "__main__":
    main()
