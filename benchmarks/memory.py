"""A memory_record.csv of 10 million rows: its import, and the curve of each frame."""

import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ascend_viewer.analysis.memory import curves_of
from ascend_viewer.store.profiles import open_profiles
from benchmarks.harness import VIEWER, empty_cache, made_once, report, run

ROWS = 10_000_000
WIDTH_PX = 1600

_SPIKE_ROW, _SPIKE_MB = 7_654_321, 30_000
_CHUNK_ROWS = 500_000
_HEADER = b"Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n"


def write_records(folder: Path) -> None:
    options = csv.WriteOptions(include_header=False, quoting_style="none")
    with (folder / "memory_record.csv").open("wb") as stream:
        stream.write(_HEADER)
        for first in range(0, ROWS, _CHUNK_ROWS):
            rows = np.arange(first, first + _CHUNK_ROWS)
            columns = {
                "component": pa.repeat("PTA", len(rows)),
                "time": 1_760_000_000_123_457 + 10 * rows,
                "allocated": np.where(rows == _SPIKE_ROW, _SPIKE_MB, 4000 + rows % 99_991 / 8),
                "reserved": pa.repeat(32_000, len(rows)),
                "device": pa.repeat("NPU:0", len(rows)),
            }
            csv.write_csv(pa.table(columns), stream, options)


def main() -> None:
    folder = made_once(f"memory-{ROWS}", write_records)
    with empty_cache():
        usage = run(*VIEWER, "table", folder, "memory")
        curve = curves_of(open_profiles([folder])[0].ranks[0])[0]
    report(f"{ROWS:,} memory records: table memory, cold", usage.wall_s, "s")
    report(f"{ROWS:,} memory records: peak memory", usage.peak_mb, "MB")
    spike_ns, frames_ms = int(curve.time_ns[_SPIKE_ROW]), []
    for halvings in range(20):
        reach_ns = int(curve.time_ns[-1] - curve.time_ns[0]) >> halvings
        edges_ns = spike_ns + np.linspace(-reach_ns, reach_ns, WIDTH_PX + 1).astype(np.int64)
        started = time.perf_counter()
        _low, high = curve.envelope(edges_ns)
        frames_ms.append(1000 * (time.perf_counter() - started))
        if np.nanmax(high) != _SPIKE_MB * 2**20:
            raise SystemExit("the spike was lost")
    report(f"one curve at {WIDTH_PX:,} px, slowest of 20 zooms", max(frames_ms), "ms")


if __name__ == "__main__":
    main()
