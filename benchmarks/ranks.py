"""A job of 1,024 ranks, each an export of 2,500 operators: `table ranks`, cold."""

import csv
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import VIEWER, empty_cache, made_once, report

RANKS = 1024
OPERATORS = 2500
LATE_RANK = 777

_KERNELS_PER_COLLECTIVE = 24
_GROUP_SIZE = 8
_EPOCH_US = 1_760_000_000_123_457
_PIPES = ("aic_mac", "aic_scalar", "aic_mte1", "aic_mte2", "aic_fixpipe")
_PIPES += ("aiv_vec", "aiv_scalar", "aiv_mte2", "aiv_mte3")
_COUNTERS = [f"{pipe}_{figure}" for pipe in _PIPES for figure in ("time(us)", "ratio")]
_COUNTERS += ["aicore_time(us)", "aic_total_cycles", "aiv_time(us)", "aiv_total_cycles"]
_HEADER = (
    "Step Id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),"
    "Duration(us),Wait Time(us),Block Dim,Input Shapes,Input Data Types,Input Formats,"
    "Output Shapes,Output Data Types,Output Formats," + ",".join(_COUNTERS)
)
_TENSORS = '"""4096,{0};{0},1024""",DT_BF16;DT_BF16,ND;ND,"""4096,1024""",DT_BF16,ND'


def write_job(folder: Path) -> None:
    """Every fifth collective spans the job, and the rest groups of eight. One rank runs slow."""
    for rank in range(RANKS):
        home = folder / f"host_{rank}_ascend_pt"
        (home / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
        info = {"rank_id": rank, "config": {"common_config": {}}}
        (home / f"profiler_info_{rank}.json").write_text(json.dumps(info))
        text = "\n".join([_HEADER, *_rows(rank), ""])
        (home / "ASCEND_PROFILER_OUTPUT" / "kernel_details.csv").write_text(text)


def _rows(rank: int) -> list[str]:
    random = np.random.default_rng(rank)
    durations_us = random.uniform(90, 100, OPERATORS) * (1.1 if rank == LATE_RANK else 1)
    counters = [",".join(f"{x:.3f}" for x in random.random(len(_COUNTERS))) for _ in range(50)]
    rows, now_us = [], 0.0
    for index, duration_us in enumerate(durations_us.tolist()):
        layer, place = divmod(index, _KERNELS_PER_COLLECTIVE + 1)
        if place < _KERNELS_PER_COLLECTIVE:
            kernel = f"aclnnOp{place}_Op{place},Op{place},dynamic,AI_CORE"
            details = f"20,{_TENSORS.format(64 * place + 64)},{counters[index % 50]}"
        else:
            group = 1 + rank // _GROUP_SIZE if layer % 5 else 0
            kernel = f"hcom_allReduce__{group:03}_{layer}_1,hcom_allReduce_,N/A,COMMUNICATION"
            details = "0" + ",N/A" * (6 + len(_COUNTERS))
            duration_us = 3000 * (layer + 1) - now_us
        start = f"{_EPOCH_US + int(now_us)}.{int(now_us % 1 * 1000):03}"
        rows.append(f"1,4294967295,{index},2,{kernel},{start}\t,{duration_us:.3f},0,{details}")
        now_us += duration_us
    return rows


def _run_watching_memory(*arguments: object) -> tuple[float, float, str]:
    """Wall time, the peak of the resident memory of all its processes together, and output."""
    started, peak_bytes = time.perf_counter(), 0
    command = [*VIEWER, *map(str, arguments)]
    with empty_cache(), psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                family = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(one.memory_info().rss for one in family))
                output = process.communicate(timeout=0.1)[0]
            except (subprocess.TimeoutExpired, psutil.NoSuchProcess):
                continue
            return time.perf_counter() - started, peak_bytes / 2**20, output


def main() -> None:
    job = made_once(f"ranks-{RANKS}", write_job)
    wall_s, peak_mb, output = _run_watching_memory("table", job, "ranks")
    rows = list(csv.DictReader(output.splitlines()))
    limiting = [row["rank"] for row in rows if row["limiting"] == "true"]
    if (len(rows), limiting) != (RANKS, [str(LATE_RANK)]):
        raise SystemExit(f"wrong result: {len(rows)} rows, ranks {limiting} limiting")
    what = f"{RANKS:,} ranks of {OPERATORS:,} operators"
    report(f"{what}: table ranks, cold", wall_s, "s", at_most=30)
    report(f"{what}: peak memory, all processes", peak_mb, "MB", at_most=1000)


if __name__ == "__main__":
    main()
