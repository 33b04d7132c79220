"""Exported profiles: an operator CSV against pandas, reopening, memory records, many ranks."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from ascend_viewer.store.profiles import open_profiles
from benchmarks.harness import VIEWER, empty_cache, made_once, report, run, run_cold
from benchmarks.traces import ORIGIN_NS, trace_of

OPERATORS = 1_000_000
MEMORY_RECORDS = 10_000_000
RANKS = 1024

_PIPES = ["aic_mac", "aic_scalar", "aic_mte1", "aic_mte2", "aic_fixpipe"]
_PIPES += ["aiv_vec", "aiv_scalar", "aiv_mte2", "aiv_mte3"]
HEADER = (
    "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID,"
    "aicore_time(us),aic_total_cycles,aiv_time(us),aiv_total_cycles,"
    + "".join(f"{pipe}_time(us),{pipe}_ratio," for pipe in _PIPES)
    + "aic_icache_miss_rate,aiv_icache_miss_rate,cube_utilization(%)\n"
)


def microseconds(time_ns: int) -> str:
    return f"{time_ns // 1000}.{time_ns % 1000:03}"


def write_operators(file: Path, count: int, device: int = 0) -> None:
    """46 columns, 2,000 kernels, and zeros for the kind of core that a kernel does not use."""
    random = np.random.default_rng(0)
    counters = []
    for kernel in range(min(count, 20_000)):
        times, ratios = random.uniform(0, 300, 9).round(3), random.random(9).round(3)
        unused = slice(0, 5) if kernel % 3 else slice(5, 9)
        times[unused] = ratios[unused] = 0
        pipes = ",".join(f"{time},{ratio}" for time, ratio in zip(times, ratios, strict=True))
        cycles = random.integers(10**7)
        counters.append(f"0.0,0,{times.max()},{cycles},{pipes},0.0,0.012,{ratios[0] * 100:.3f}")
    start_ns = ORIGIN_NS
    with file.open("w") as stream:
        stream.write(HEADER)
        for row, duration_ns in enumerate(random.integers(1000, 400_000, count).tolist()):
            kind, size = f"Kernel{row % 50}", 64 * (1 + row % 2000)
            stream.write(
                f"{device},4294967295,{row % 65536},2,aclnn{kind}_{kind}AiCore_{row % 2000},{kind},"
                f"dynamic,AI_VECTOR_CORE,{microseconds(start_ns)}\t,{microseconds(duration_ns)},"
                f'1.250,40,0,NO,"""4096,1,{size};{size},1024""",DT_BF16;DT_BF16,ND;ND,'
                f'"""4096,1,1024""",DT_BF16,ND,N/A,{counters[row % len(counters)]}\n'
            )
            start_ns += duration_ns + 1250


def write_memory(folder: Path) -> None:
    with (folder / "memory_record.csv").open("w") as stream:
        stream.write(
            "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),"
            "Stream Ptr,Device Type\n"
        )
        levels = [f"{mb},32768.0,{mb},1431569360,NPU:0" for mb in np.arange(9973) * 3.0009765625]
        stream.writelines(
            f"PTA,{ORIGIN_NS // 1000 + row * 7}.640\t,{levels[row % len(levels)]}\n"
            for row in range(MEMORY_RECORDS)
        )


def write_ranks(folder: Path) -> None:
    for rank in range(RANKS):
        output = folder / f"worker_{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
        output.mkdir(parents=True)
        write_operators(output / "kernel_details.csv", 250, device=rank % 8)
        (output / "step_trace_time.csv").write_text(
            "Step,Computing,Communication(Not Overlapped),Communication,Free\n1,5.0,1.0,1.0,2.0\n"
        )
        description = {"config": {"experimental_config": {}}, "rank_id": rank}
        (output.parent / f"profiler_info_{rank}.json").write_text(json.dumps(description))


def write_ranks_with_traces(folder: Path) -> None:
    write_ranks(folder)
    for output in folder.glob("*/ASCEND_PROFILER_OUTPUT"):
        (output / "trace_view.json").hardlink_to(trace_of(20))


def against_pandas() -> None:
    """Since pandas 3.1, `read_csv` parses a large file on every core, as we do."""
    folder = made_once(
        f"op-summary-{OPERATORS}", lambda f: write_operators(f / "op_summary.csv", OPERATORS)
    )
    file = folder / "op_summary.csv"
    script = "import sys, pandas; pandas.read_csv(sys.argv[1])"
    ours = min(run_cold("table", file, "operator-types") for _attempt in range(3))
    theirs = min(run(sys.executable, "-c", script, file) for _attempt in range(2))
    report("1 million operators, CSV to statistics, cold", ours.wall_s, "s")
    report("  peak memory", ours.peak_mb, "MB")
    report("  pandas.read_csv of every column", theirs.wall_s, "s")
    report("  peak memory", theirs.peak_mb, "MB")
    with empty_cache():
        whole = run(*VIEWER, "table", file, "operator-shapes")
        report("  every column, to operator-shapes", whole.wall_s, "s")
        report("  peak memory", whole.peak_mb, "MB", at_most=theirs.peak_mb)
        started = time.perf_counter()
        assert len(open_profiles([file])[0].ranks[0].operators) == OPERATORS
        report("  reopened from the cache", time.perf_counter() - started, "s", at_most=0.3)


def memory_records() -> None:
    folder = made_once(f"memory-record-{MEMORY_RECORDS}", write_memory)
    script = (
        "import sys; from ascend_viewer.store.profiles import open_profiles; "
        "print(len(open_profiles(sys.argv[1:])[0].ranks[0].table('samples')))"
    )
    with empty_cache():
        usage = run(sys.executable, "-c", script, folder)
    assert int(usage.output) == 3 * MEMORY_RECORDS
    report("10 million memory records, cold", usage.wall_s, "s")
    report("  peak memory", usage.peak_mb, "MB")


def many_ranks() -> None:
    for what, folder in (
        ("1,024 rank folders found and listed", made_once(f"rank-folders-{RANKS}", write_ranks)),
        ("  each with a 20 MB trace", made_once(f"rank-traces-{RANKS}", write_ranks_with_traces)),
    ):
        with empty_cache():
            started = time.perf_counter()
            (profile,) = open_profiles([folder])
            elapsed_s = time.perf_counter() - started
        assert len(profile.ranks) == RANKS
        report(what, elapsed_s, "s", at_most=5)


if __name__ == "__main__":
    against_pandas()
    memory_records()
    many_ranks()
