"""A capture that is joined in many windows of time gives what one window gives."""

import random
import shutil

import numpy as np
import pytest

from ascend_viewer.jobs import parts
from ascend_viewer.model.schema import VENDOR_TABLES
from ascend_viewer.model.sources import Wanted
from ascend_viewer.readers.raw.format import layouts, slices
from ascend_viewer.readers.raw.format.enums import Level
from ascend_viewer.readers.raw.host import calls
from ascend_viewer.readers.raw.reading import widen
from ascend_viewer.readers.raw.tables import joined, window
from ascend_viewer.store.importing import read_source
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import cells_by_column
from tests.support.corpus import corpus
from tests.support.raw_capture import RawCapture, add_task, rows, tensor


def everything_joined(source):
    requests = widen(source, Wanted(frozenset(["tasks"]))), Wanted(frozenset(VENDOR_TABLES))
    return [
        ({name: cells_by_column(frame) for name, frame in reading.tables.items()}, reading.notices)
        for wanted in requests
        for reading in read_source(source, wanted)
    ]


@pytest.fixture
def in_windows(monkeypatch):
    """Call it to lower the limits. It returns a list, which gains every window that is joined."""

    def lower(window_rows, cores=2):
        seen, join = [], window.WindowJoin.__call__
        monkeypatch.setattr(joined, "WINDOW_ROWS", window_rows)
        monkeypatch.setattr(calls, "ZONE_ROWS", max(window_rows // 10, 1))
        monkeypatch.setattr(parts, "core_count", lambda: cores)
        monkeypatch.setattr(
            window.WindowJoin, "__call__", lambda self, one: seen.append(one) or join(self, one)
        )
        return seen

    return lower


def assert_same_in_windows(path, in_windows, monkeypatch, cores=2):
    source = open_profiles([path])[0].ranks[0].process.raw_source
    launch_count = sum(f.stat().st_size for f in source.files if "task_track" in f.name) // 64
    monkeypatch.setattr(slices, "BLOCK_BYTES", max(4 * launch_count, 300) + 8)
    whole = everything_joined(source)
    seen = in_windows(max(launch_count // 5, 1), cores)
    assert everything_joined(source) == whole
    assert len(seen) >= 8


@pytest.mark.parametrize("cores", [1, 4])
def test_the_demo(demo, in_windows, monkeypatch, cores):
    assert_same_in_windows(min(demo.glob("*/PROF_*")), in_windows, monkeypatch, cores)


@pytest.mark.parametrize("name", ["acl-graph", "aged", "a3-mc2", "wrap-and-slices"])
def test_captures_that_the_vendor_has_read(name, in_windows, monkeypatch):
    assert_same_in_windows(corpus(f"constructed/{name}"), in_windows, monkeypatch)


@pytest.mark.parametrize("seed", range(6))
def test_damaged_slices(demo, tmp_path, in_windows, monkeypatch, seed):
    generator = random.Random(seed)
    folder = shutil.copytree(min(demo.glob("*/PROF_*")), tmp_path / "PROF_1")
    for file in sorted(folder.rglob("*.slice_0")):
        content = bytearray(file.read_bytes())
        for _damage in range(3 if len(content) > 20_000 else 0):
            place, size = generator.randrange(len(content)), generator.choice([8, 200, 3000])
            content[place : place + size] = generator.choice(
                [bytes(size), generator.randbytes(size), b""]
            )
        file.write_bytes(content)
    assert_same_in_windows(folder, in_windows, monkeypatch)


def forty_operators():
    capture = RawCapture()
    for number in range(40):
        capture.operator(1000 * (number + 1), f"Add_{number}", number)
    return capture


def test_records_that_were_written_out_of_order(tmp_path, in_windows, monkeypatch):
    capture = forty_operators()
    for number in np.random.default_rng(1).permutation(40).tolist():
        described = {"count": 1, "tensors": [tensor([number + 1])]}
        capture.host("tensor_info", layouts.TENSOR_INFO, ticks=1000 * number + 1001, **described)
    monkeypatch.setattr(slices, "BLOCK_BYTES", 600)
    seen = in_windows(4)
    shapes = capture.open(tmp_path).operators["input_shapes"].tolist()
    assert (shapes, len(seen)) == ([str(size) for size in range(1, 41)], 10)


def test_a_collective_that_crosses_windows_and_is_replayed(tmp_path, in_windows):
    capture = forty_operators()
    capture.call(Level.NODE, 5, 100, 200, capture.hash("hcom_allReduce_"))
    add_task(capture, 110, "Memcpy", (1500, 1600, 1, 7))
    add_task(capture, 120, "Memcpy", (15_500, 15_700, 2, 7))
    capture.run(20_500, 20_600, 1, 7)
    capture.run(38_500, 38_900, 2, 7)
    in_windows(4)
    operators = capture.open(tmp_path).operators
    assert rows(
        operators.take(operators["is_communication"]), "name", "start_ns", "duration_ns"
    ) == [
        ("hcom_allReduce__612_0_1", 1500, 14_200),
        ("hcom_allReduce__612_0_2", 20_500, 18_400),
    ]
    assert np.flatnonzero(operators["is_communication"]).tolist() == [1, 21]


def test_a_call_with_a_damaged_end_is_not_read_again_for_every_window(
    tmp_path, in_windows, monkeypatch
):
    capture = forty_operators()
    capture.call(Level.NODE, 5, 10, 2**60, capture.hash("Stuck"), thread=9)
    monkeypatch.setattr(calls, "_WIDEST_REACH_ROWS", 20)
    seen = in_windows(4)
    assert (len(capture.open(tmp_path).operators), len(seen)) == (40, 1)
