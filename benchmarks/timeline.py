"""Frames, hit tests, search and memory of the Timeline page, at 1600×900 without a GPU.

    python -m benchmarks.timeline [CASE ...]    "streams", or millions of slices; streams 10 30

Each size is measured in a process of its own, which maps the lanes from the cache as the window
does when a profile is reopened. The first run builds them. The case "streams" opens an operator
list with 50,000 streams on the page, with an empty cache.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.lanes import Timeline
from ascend_viewer.analysis.timeline.search import Query, search
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Profile, Rank
from ascend_viewer.model.sources import Process, Reading, Source
from ascend_viewer.store import cache
from benchmarks.harness import INPUTS, made_once, report, run

SIZE = (1600, 900)
EPOCH_NS = 1_750_000_000 * 10**9
STREAMS, THREADS, DEPTH = 8, 8, 4
NAMES = 20_000
FRAMES_PER_ZOOM = 40
MANY_STREAMS = 50_000
KEY = cache.key_of((), "timeline")


def rank_with(tables: dict[str, Frame]) -> Rank:
    source = Source("benchmark", Path("benchmark"), (), dict.fromkeys(tables, 1))
    return Rank(Process(source.path, (source,)), None, lambda _source, _table: [Reading(tables)])


def busy_lanes(slices: int) -> dict[str, Frame]:
    """Streams of tasks and threads of nested calls, all of them busy for the whole run."""
    random = np.random.default_rng(0)
    per_lane = slices // (STREAMS + THREADS * DEPTH)
    names = [f"aclnnOperator{number}_Kernel" for number in range(NAMES)]

    def track(depth: int, **columns: int) -> Frame:
        period_ns = random.lognormal(10, 1, per_lane).astype(np.int64) + 100
        start_ns = EPOCH_NS + np.cumsum(period_ns) - period_ns
        insets_ns = np.arange(depth)[:, None] * (period_ns // 12)
        return Frame(
            {name: np.full(depth * per_lane, value, np.int32) for name, value in columns.items()},
            start_ns=(start_ns + insets_ns).T.ravel(),
            duration_ns=(period_ns * 9 // 10 - 2 * insets_ns).T.ravel(),
        )

    def named(tracks: list[Frame]) -> Frame:
        table = Frame.concat(tracks)
        return table.assign(name=Text.coded(random.integers(0, NAMES, len(table)), names))

    return {
        "tasks": named([track(1, stream=stream) for stream in range(STREAMS)]),
        "calls": named([track(DEPTH, thread=thread) for thread in range(THREADS)]),
    }


def write_lanes(slices: int) -> None:
    rank = rank_with(busy_lanes(slices))
    started = time.perf_counter()
    timeline = build_timeline(rank)
    report(f"{slices / 1e6:g}M slices: building the lanes", time.perf_counter() - started, "s")
    cache.remember(KEY, [Reading(timeline.frames)])


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1e3


def measure(folder: Path) -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QPointF

    from ascend_viewer.store.settings import Settings
    from ascend_viewer.ui.app import prepare_application
    from ascend_viewer.ui.pages.timeline.page import TimelinePage
    from ascend_viewer.ui.screenshot import wait_until_quiet
    from ascend_viewer.ui.state import AppState

    application, state = prepare_application("light"), AppState(Settings())
    page = TimelinePage(state)
    page.resize(*SIZE)
    page.show()
    application.processEvents()
    resident_bytes = psutil.Process().memory_info().rss
    rank = rank_with({})
    timeline = rank.memo(Timeline).get(False, lambda: Timeline(cache.recall(KEY)[0].tables))
    state.add_profiles([Profile("benchmark", folder, [rank])])
    wait_until_quiet(lambda: state.background.is_idle)

    millions, random = round(len(timeline) / 1e6), np.random.default_rng(1)
    time_range, canvas = page.view.time_range, page.view.canvas
    run_ns, slack = time_range.width_ns, 1 if millions <= 10 else 1.5

    def frames(what: str) -> None:
        """Pan and zoom a little between frames, at every tenfold zoom down to 100 ns."""
        medians, tails = [], []
        for width_ns in run_ns / 10.0 ** np.arange(np.log10(run_ns / 100)):
            start_ns = random.uniform(0, run_ns - width_ns)
            time_range.show(start_ns, start_ns + width_ns)

            def step() -> None:
                time_range.zoom(1.02, time_range.span[0])
                time_range.pan(time_range.width_ns * 0.03)
                application.processEvents()

            times = [milliseconds(step) for _ in range(FRAMES_PER_ZOOM)]
            medians.append(np.median(times))
            tails.append(np.percentile(times, 95))
        report(
            f"{millions}M slices: median {what}, at the worst zoom", max(medians), "ms", 16 * slack
        )
        report(f"{millions}M slices: p95 {what}, at the worst zoom", max(tails), "ms", 33 * slack)

    frames("frame")
    time_range.reset()
    points = [QPointF(*p) for p in random.uniform(0, (canvas.width(), canvas.height()), (500, 2))]
    hit_tests = [milliseconds(lambda point=point: canvas.spot_at(point)) for point in points]
    report(f"{millions}M slices: p95 hit test", np.percentile(hit_tests, 95), "ms", 1)
    for text, what in (("operator12", "some"), ("kernel", "all")):
        search_ms = milliseconds(lambda text=text: search(timeline, Query(text)))
        report(f"{millions}M slices: search that hits {what}", search_ms / 1e3, "s", 0.2)
    page.finder.box.setText("operator12")
    wait_until_quiet(lambda: not page.finder.is_busy and state.background.is_idle)
    frames("frame with hits lit")
    grown_bytes = psutil.Process().memory_info().rss - resident_bytes
    report(f"{millions}M slices: resident memory a slice", grown_bytes / len(timeline), "B", 64)
    state.close()


def write_streams(folder: Path) -> None:
    """Two kernels on each stream, and up to three of them at a time."""
    lines = ["Stream ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)"]
    lines += [
        f"{row % MANY_STREAMS},op{row % NAMES},Type{row % 40},AI_CORE,"
        f"{EPOCH_NS // 1000 + 10 * row},{5 + row % 23}"
        for row in range(2 * MANY_STREAMS)
    ]
    (folder / "op_summary.csv").write_text("\n".join(lines) + "\n")


def measure_streams(folder: Path) -> None:
    """From the path to the painted page, and then from merged streams to a lane for each."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from ascend_viewer.store.profiles import open_profiles
    from ascend_viewer.store.settings import Settings
    from ascend_viewer.ui.app import prepare_application
    from ascend_viewer.ui.pages.timeline.page import TimelinePage
    from ascend_viewer.ui.screenshot import wait_until_quiet
    from ascend_viewer.ui.state import AppState

    prepare_application("light")
    state = AppState(Settings())
    page = TimelinePage(state)
    page.resize(*SIZE)
    page.show()
    for what, action, streams in (
        ("opening, merged", lambda: state.add_profiles(open_profiles([folder])), 1),
        ("a lane for each", lambda: page.choice.set_merging(False), MANY_STREAMS),
    ):
        started, started_cpu = time.perf_counter(), time.process_time()
        action()
        wait_until_quiet(lambda: state.background.is_idle, quiet_s=0)
        page.grab()
        report(f"{MANY_STREAMS:,} streams: {what}", time.perf_counter() - started, "s", 3)
        report(f"{MANY_STREAMS:,} streams: {what}, CPU", time.process_time() - started_cpu, "s")
        assert (
            sum(track.has_kernels for track in page.view.lanes.ranks[0].timeline.tracks) == streams
        )
    state.close()


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--measure"]:
        measure(Path(arguments[1]))
        return
    cases = arguments or ["streams", "10", "30"]
    if "streams" in cases:
        with tempfile.TemporaryDirectory() as empty:
            os.environ["ASCEND_VIEWER_CACHE"] = empty
            measure_streams(made_once("timeline-streams", write_streams))
    for millions in (int(case) for case in cases if case != "streams"):
        folder = INPUTS / f"timeline-{millions}M"
        os.environ["ASCEND_VIEWER_CACHE"] = str(folder)
        if cache.recall(KEY) is None:
            write_lanes(millions * 10**6)
        print(run(sys.executable, "-m", "benchmarks.timeline", "--measure", folder).output, end="")


if __name__ == "__main__":
    main(sys.argv[1:])
