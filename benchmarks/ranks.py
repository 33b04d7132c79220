"""Jobs of 1,024 and 10,000 ranks, each an export of 2,500 operators: `table ranks`, cold.

    python -m benchmarks.ranks [--skip-largest]

The larger job takes 8 GB of disk, and is also read on a Dask cluster of this machine's cores.
"""

import csv
import json
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    VIEWER,
    Stage,
    empty_cache,
    in_all,
    made_once,
    report,
    run_in_stages,
    warmed,
)

RANKS, MANY_RANKS = 1024, 10_000
OPERATORS = 2500
LATE_RANK = 777

_KERNELS_PER_COLLECTIVE = 24
_GROUP_SIZE = 8
_VARIANTS = 101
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


def write_job(folder: Path, ranks: int) -> None:
    """Every fifth collective spans the job, and the rest groups of eight. One rank runs slow."""
    for rank in range(ranks):
        home = folder / f"host_{rank}_ascend_pt"
        (home / "ASCEND_PROFILER_OUTPUT").mkdir(parents=True)
        info = {"rank_id": rank, "config": {"common_config": {}}}
        (home / f"profiler_info_{rank}.json").write_text(json.dumps(info))
        text = _text(rank % _VARIANTS, rank == LATE_RANK)
        text = text.replace("GROUP", f"{1 + rank // _GROUP_SIZE % 999:03}")
        (home / "ASCEND_PROFILER_OUTPUT" / "kernel_details.csv").write_text(text)


@cache
def _text(seed: int, is_late: bool) -> str:
    random = np.random.default_rng(seed)
    durations_us = random.uniform(90, 100, OPERATORS) * (1.1 if is_late else 1)
    counters = [",".join(f"{x:.3f}" for x in random.random(len(_COUNTERS))) for _ in range(50)]
    rows, now_us = [], 0.0
    for index, duration_us in enumerate(durations_us.tolist()):
        layer, place = divmod(index, _KERNELS_PER_COLLECTIVE + 1)
        if place < _KERNELS_PER_COLLECTIVE:
            kernel = f"aclnnOp{place}_Op{place},Op{place},dynamic,AI_CORE"
            details = f"20,{_TENSORS.format(64 * place + 64)},{counters[index % 50]}"
        else:
            group = "GROUP" if layer % 5 else "000"
            kernel = f"hcom_allReduce__{group}_{layer}_1,hcom_allReduce_,N/A,COMMUNICATION"
            details = "0" + ",N/A" * (6 + len(_COUNTERS))
            duration_us = 3000 * (layer + 1) - now_us
        start = f"{_EPOCH_US + int(now_us)}.{int(now_us % 1 * 1000):03}"
        rows.append(f"1,4294967295,{index},2,{kernel},{start}\t,{duration_us:.3f},0,{details}")
        now_us += duration_us
    return "\n".join([_HEADER, *rows, ""])


def measure(ranks: int, *options: str) -> Stage:
    job = warmed(made_once(f"ranks-{ranks}", partial(write_job, ranks=ranks)))
    with empty_cache():
        usage = in_all(run_in_stages(*VIEWER, "table", job, "ranks", *options))
    rows = list(csv.DictReader(usage.line.splitlines()))
    limiting = [row["rank"] for row in rows if row["limiting"] == "true"]
    if (len(rows), limiting) != (ranks, [str(LATE_RANK)]):
        raise SystemExit(f"wrong result: {len(rows)} rows, ranks {limiting} limiting")
    return usage


def main() -> None:
    small = measure(RANKS)
    report(f"{RANKS:,} ranks of {OPERATORS:,} operators, cold", small.wall_s, "s", at_most=8)
    report("  peak memory, all processes", small.resident_mb, "MB", at_most=1000)
    if "--skip-largest" in sys.argv:
        return
    large = measure(MANY_RANKS)
    report(f"{MANY_RANKS:,} ranks", large.wall_s, "s")
    report("  peak memory, all processes", large.resident_mb, "MB")
    per_rank = large.wall_s / MANY_RANKS / (small.wall_s / RANKS)
    report(f"  time per rank, against {RANKS:,}", per_rank, "times", at_most=1)
    from distributed import LocalCluster

    with LocalCluster(threads_per_worker=1, dashboard_address=None) as cluster:
        on_dask = [measure(n, "--cluster", cluster.scheduler_address) for n in (RANKS, MANY_RANKS)]
    report(f"{RANKS:,} ranks on Dask", on_dask[0].wall_s, "s")
    report(f"{MANY_RANKS:,} ranks on Dask", on_dask[1].wall_s, "s")
    per_rank = on_dask[1].wall_s / MANY_RANKS / (on_dask[0].wall_s / RANKS)
    report(f"  time per rank, against {RANKS:,}", per_rank, "times", at_most=1)


if __name__ == "__main__":
    main()
