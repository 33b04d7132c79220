"""A simulator capture of 500 MB: the time to its first table, to its cores, and to its timeline."""

import os
import tempfile
import time
from pathlib import Path

from ascend_viewer.demo.kernel_program import run_core
from ascend_viewer.demo.kernel_simulator import write_simulation
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.store.settings import Settings
from ascend_viewer.store.timeline import timeline_of
from ascend_viewer.ui.app import prepare_application
from ascend_viewer.ui.launch import warm_up
from ascend_viewer.ui.screenshot import wait_until_quiet
from ascend_viewer.ui.widgets.data_table import DataTable
from ascend_viewer.ui.window import MainWindow
from benchmarks.harness import empty_cache, made_once, report, run_cold

_CORES, _TILES = 48, 1050


def write(folder: Path) -> None:
    """The trace and its copy in the `.bin` are half of it each."""
    write_simulation(folder / "simulator", _CORES, run_core(_TILES, 2048, 2))


def in_the_window(folder: Path) -> tuple[float, float]:
    """From opening the folder until a table shows, and until the page is whole."""
    os.environ["ASCEND_VIEWER_CONFIG"] = tempfile.mkdtemp()
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    prepare_application("light")
    window = MainWindow(Settings(), remembers=False)
    window.show()
    warm_up(window)
    wait_until_quiet(lambda: window.is_idle, 2)
    started = time.perf_counter()
    window.open_paths([folder])
    wait_until_quiet(
        lambda: any(one.isVisible() and one.table for one in window.findChildren(DataTable)), 0.01
    )
    first_s = time.perf_counter() - started
    wait_until_quiet(lambda: not window.pages.current.is_loading, 0.01)
    whole_s = time.perf_counter() - started
    window.close()
    return first_s, whole_s


def main() -> None:
    folder = made_once("simulator-500mb", write)
    size_mb = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6
    print(f"{size_mb:,.0f} MB")
    for table, limit_s in (("instructions", 5), ("source-lines", 5), ("kernel-cores", None)):
        usage = run_cold("table", folder, table)
        report(f"table {table}, cold", usage.wall_s, "s", at_most=limit_s)
        report("  processor time", usage.cpu_s, "s")
    with empty_cache():
        first_s, whole_s = in_the_window(folder)
        report("the window, to the instructions", first_s, "s", at_most=5)
        report("the window, to the verdict", whole_s, "s")
        rank = open_profiles([folder])[0].ranks[0]
        count, started = len(rank.table("instruction_runs")), time.perf_counter()
        timeline_of(rank)
        report(f"the timeline of {count:,} instructions", time.perf_counter() - started, "s")


if __name__ == "__main__":
    main()
