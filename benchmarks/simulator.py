"""A simulator capture of 500 MB: the time to its first table, to its cores, and to its timeline."""

import time
from pathlib import Path

from ascend_viewer.demo.kernel_program import run_core
from ascend_viewer.demo.kernel_simulator import write_simulation
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.timeline import timeline_of
from benchmarks.harness import empty_cache, made_once, report, run_cold

_CORES, _TILES = 48, 1060


def write(folder: Path) -> None:
    """The trace and its copy in the `.bin` are half of it each."""
    write_simulation(folder / "simulator", _CORES, run_core(_TILES, 2048, 2))


def main() -> None:
    folder = made_once("simulator-500mb", write)
    size_mb = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    print(f"{size_mb:,.0f} MB")
    for table in ("instructions", "source-lines", "kernel-cores"):
        usage = run_cold("table", folder, table)
        report(f"table {table}, cold", usage.wall_s, "s", at_most=5)
        report("  processor time", usage.cpu_s, "s")
    with empty_cache():
        rank = open_profiles([folder])[0].ranks[0]
        count, started = len(rank.table("instruction_runs")), time.perf_counter()
        timeline_of(rank)
        report(f"the timeline of {count:,} instructions", time.perf_counter() - started, "s")


if __name__ == "__main__":
    main()
