"""Large captures: memory at one and at ten times the size, a second core, and opening again.

    python -m benchmarks.large [verdict | cores | progress | part | imports | raw | trace]...

All of it takes a quarter of an hour, 30 GB of disk for the inputs and 20 GB for the cache.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import numpy as np

from ascend_viewer.store.profiles import open_profiles
from benchmarks.harness import (
    Stage,
    demo_capture,
    empty_cache,
    in_all,
    report,
    run_cold,
    run_in_stages,
    warmed,
)
from benchmarks.inputs import database_of, framework_records_of
from benchmarks.traces import READ_ALL, trace_of

_WINDOW = (sys.executable, "-m", "benchmarks.pages")


def imported(path: Path) -> Stage:
    """Every table, cold."""
    with empty_cache():
        return in_all(run_in_stages(sys.executable, "-c", READ_ALL, warmed(path)))


def verdict() -> None:
    capture, runs = warmed(demo_capture(1_000_000)), []
    for _run in range(3):
        with empty_cache():
            first, again = (run_in_stages(*_WINDOW, capture, "verdict")[1:3] for _open in range(2))
        runs.append([*accumulate(stage.wall_s for stage in first), in_all(again).wall_s])
    figures_s, verdict_s, again_s = map(statistics.median, zip(*runs, strict=True))
    report("1 million raw operators, from the drop to the first figures", figures_s, "s", at_most=2)
    report("  to the verdict", verdict_s, "s", at_most=4)
    report("  to the verdict, opened again", again_s, "s", at_most=1)


def one_of_each_format() -> list[tuple[str, Path]]:
    return [
        ("Trace of 500 MB", trace_of(500)),
        ("1 million raw operators", demo_capture(1_000_000)),
        ("Database of 2 million tasks", database_of(2_000_000)),
        ("1 million PyTorch calls", framework_records_of(1_000_000)),
    ]


def cores() -> None:
    allowed = sorted(os.sched_getaffinity(0))
    for what, path in one_of_each_format():
        times_s = []
        for count in (1, 2, 1, 2):
            os.sched_setaffinity(0, allowed[:count])
            times_s.append(imported(path).wall_s)
        os.sched_setaffinity(0, allowed)
        report(f"{what}: speed-up from a second core", min(times_s[::2]) / min(times_s[1::2]), "x")


def progress_of_imports(path: Path) -> list[np.ndarray]:
    """For each import, the times since its start and the shares that its bar was given."""
    imports = []

    def run(_label: str, job: Callable, *arguments: object) -> object:
        started, marks = time.perf_counter(), [(0.0, 0.0)]
        result = job(*arguments, lambda share: marks.append((time.perf_counter() - started, share)))
        imports.append(np.array([*marks, (time.perf_counter() - started, 1)]).T)
        return result

    with empty_cache():
        open_profiles([warmed(path)], run)[0].ranks[0].read_everything()
    return imports


def progress() -> None:
    for what, path in one_of_each_format():
        times_s, shares = max(progress_of_imports(path), key=lambda marks: marks[0, -1])
        # The bar stands at one share from the time that it is given until the next is.
        errors = [shares[:-1] - edge / times_s[-1] for edge in (times_s[:-1], times_s[1:])]
        report(f"{what}: the bar's lead on the time, at most", 100 * errors[0].max(), "%")
        report("  its lag, at most", -100 * errors[1].min(), "%")


def part() -> None:
    capture = warmed(demo_capture(1_000_000))
    with tempfile.TemporaryDirectory() as folder:
        for steps in ("20:22", "1000:1002", "1900:1902"):
            usage = run_cold("extract", capture, "--step", steps, "-o", Path(folder, "piece"))
            report(f"extract of steps {steps} of 2,000, 1 million operators", usage.wall_s, "s")
            report("  peak memory", usage.peak_mb, "MB")
        database = warmed(database_of(5_000_000))
        for first_ms in (1000, 100_000):
            span = f"{first_ms}:{first_ms + 100}"
            usage = run_cold("extract", database, "--range", span, "-o", Path(folder, "piece"))
            report(f"extract of {span} ms of 250 s, database of 5 million tasks", usage.wall_s, "s")
            report("  peak memory", usage.peak_mb, "MB")
    with empty_cache():
        figures, whole = run_in_stages(*_WINDOW, database, "verdict")[1:3]
    report("That database, from the drop to the first figures", figures.wall_s, "s")
    report("  to the verdict", figures.wall_s + whole.wall_s, "s")


def imports() -> None:
    for what, make, count in (
        ("Database of {:,} tasks", database_of, 5_000_000),
        ("Raw PyTorch records of {:,} calls", framework_records_of, 10_000_000),
    ):
        for size in (count // 10, count):
            usage = imported(make(size))
            report(f"{what.format(size)}, every table", usage.wall_s, "s", at_most=15)
            report("  peak memory", usage.resident_mb, "MB", at_most=2000)


def every_page(what: str, make: Callable[[int], Path], count: int) -> None:
    for size in (count // 10, count):
        with empty_cache():
            stages = run_in_stages(*_WINDOW, make(size))[1:-1]
        usage = in_all(stages)
        report(f"{what.format(size)}: opening, and every page", usage.wall_s, "s")
        report("  peak memory, all processes", usage.resident_mb, "MB", at_most=3000)
        report("  without mapped files", usage.private_mb, "MB", at_most=3000)
        for name, wall_s, resident_mb, private_mb in stages:
            print(f"    {name:<10}{wall_s:7.1f} s{resident_mb:7,.0f} MB{private_mb:7,.0f} MB")


def raw() -> None:
    every_page("{:,} raw operators", demo_capture, 10_000_000)


def trace() -> None:
    every_page("Trace of {:,} MB", trace_of, 10_000)


if __name__ == "__main__":
    parts = {one.__name__: one for one in (verdict, cores, progress, part, imports, raw, trace)}
    for name in sys.argv[1:] or parts:
        parts[name]()
