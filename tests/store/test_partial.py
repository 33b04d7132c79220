"""Previews, and commands that read only a part of a large raw capture."""

import shutil

import numpy as np
import pytest

from ascend_viewer.demo import write_demo
from ascend_viewer.readers.raw.format import layouts, slices
from ascend_viewer.readers.raw.format.enums import Tag
from ascend_viewer.store import cache, partial
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import table_specs
from tests.support.build import cells_by_column
from tests.support.commands import run
from tests.support.raw_capture import RawCapture, cut_into_slices, tensor

IN_PART = "only the part that the scope needs"


@pytest.fixture(scope="module")
def long_capture(tmp_path_factory):
    write_demo(folder := tmp_path_factory.mktemp("long"), 100_000)
    return folder


@pytest.fixture
def counts_as_large(empty_cache, monkeypatch):
    monkeypatch.setattr(partial, "LARGE_BYTES", 2**10)
    monkeypatch.setattr(partial, "PREVIEW_BYTES", 15 * 2**20)


@pytest.fixture
def files_read(monkeypatch):
    """The name of the file of every block that is read from now on."""
    names, read = [], slices._bytes_in
    monkeypatch.setattr(slices, "_bytes_in", lambda b: names.append(b.file.name) or read(b))
    return names


def test_a_preview_is_the_start_of_the_capture(long_capture, counts_as_large):
    (profile,) = open_profiles([long_capture])
    preview = partial.preview_of(profile)
    first, whole = preview.ranks[0], profile.ranks[0]
    assert 5000 < len(first.operators) < 50_000
    for name in ("operators", "tasks", "transfers", "flows"):
        rows = first.table(name)
        expected = whole.table(name).take(slice(len(rows)))
        assert cells_by_column(rows) == cells_by_column(expected), name
    assert first.notices == whole.notices
    assert partial.preview_of(profile) is None  # it is in the cache now


@pytest.mark.parametrize("scope", [("--range", "100:900"), ("--step", ":3"), ("--step", "195")])
def test_a_part_gives_the_rows_of_the_whole(long_capture, counts_as_large, capfd, scope):
    names = [spec.name for spec in table_specs() if spec.needs_only_its_scope]
    first = {name: run(capfd, "table", long_capture, name, *scope) for name in names}
    assert all(IN_PART in outcome.err for outcome in first.values())
    run(capfd, "table", long_capture, "steps")
    for name, outcome in first.items():
        again = run(capfd, "table", long_capture, name, *scope)
        assert IN_PART not in again.err
        assert outcome.rows and outcome.rows == again.rows, name
        assert {line for line in outcome.err.splitlines() if IN_PART not in line} <= {
            *again.err.splitlines()
        }


def test_a_missing_step_is_answered_with_all_the_steps(long_capture, counts_as_large, capfd):
    cold = run(capfd, "table", long_capture, "operator-types", "--step", "0")
    last = run(capfd, "table", long_capture, "steps").rows[-1]["step"]
    assert "There is no step 0" in cold.err and cold.err.rstrip().endswith(last)


def test_most_of_a_capture_is_read_whole_and_kept(long_capture, counts_as_large, capfd):
    outcome = run(capfd, "table", long_capture, "operator-shapes", "--range", "9:")
    assert outcome.rows and IN_PART not in outcome.err
    assert partial.preview_of(open_profiles([long_capture])[0]) is None


def test_inferred_steps_need_the_whole_capture(long_capture, counts_as_large, tmp_path, capfd):
    capture = shutil.copytree(long_capture, tmp_path / "capture")
    file = next(capture.rglob("ts_track.data.0.slice_0"))
    records = np.fromfile(file, layouts.TS_TRACK)
    records[records["tag"] != Tag.STEP_POINT].tofile(file)
    file.with_name(f"{file.name}.done").unlink()
    outcome = run(capfd, "table", capture, "operator-types", "--step", "2")
    assert outcome.rows and IN_PART not in outcome.err


@pytest.mark.parametrize("steps", ["20:22", "190:192"])
def test_an_extract_of_a_part_is_whole(long_capture, counts_as_large, tmp_path, capfd, steps):
    piece = tmp_path / "piece.ascend-extract"
    assert IN_PART in run(capfd, "extract", long_capture, "--step", steps, "-o", piece).err
    run(capfd, "table", long_capture, "steps")  # from now on it comes whole from the cache
    counters = ("operators", "--columns", "name,inputShape,aic_mac_ratio,aiv_total_cycles")
    for table in (["steps"], counters, ["communication"], ["api"]):
        whole = run(capfd, "table", long_capture, *table, "--step", steps)
        assert whole.rows and run(capfd, "table", piece, *table, "--step", steps).rows == whole.rows


def paced_capture(folder, replays_a_graph):
    """An operator each millisecond, whose shape is its number. A graph's task may follow each."""
    capture = RawCapture()

    def describe(ticks, size):
        capture.host(
            "tensor_info", layouts.TENSOR_INFO, ticks=ticks + 1, count=1, tensors=[tensor([size])]
        )

    capture.node(100, "Graph_0")
    capture.launch(102, 0, stream=5)
    describe(100, 7)
    for number in range(1, 401):
        capture.operator(ticks := number * 10**6, "Add_0", number)
        describe(ticks, number)
        if replays_a_graph:
            capture.run(ticks + 500, ticks + 600, 0, stream=5)
    return cut_into_slices(capture.write(folder), 10)


@pytest.mark.parametrize("replays_a_graph", [False, True])
def test_early_tensors_are_read_only_for_a_graph(
    tmp_path, counts_as_large, monkeypatch, files_read, capfd, replays_a_graph
):
    monkeypatch.setattr(partial, "PREVIEW_BYTES", 30_000)
    folder = paced_capture(tmp_path / "PROF_1", replays_a_graph)
    cache.clear()
    outcome = run(capfd, "table", folder, "operator-shapes", "--range", "199.5:201.5")
    expected = {"201": "1", "202": "1"} | ({"7": "2"} if replays_a_graph else {})
    assert {row["inputShape"]: row["count"] for row in outcome.rows} == expected
    assert IN_PART in outcome.err and "warning" not in outcome.err
    assert ("aging.additional.tensor_info.slice_12" in files_read) == replays_a_graph
    assert "aging.compact.task_track.slice_39" not in files_read
