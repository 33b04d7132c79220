"""Rules that the real captures do not exercise."""

import numpy as np
import pytest

from ascend_viewer.columns import joins
from ascend_viewer.readers.raw.counters import columns as counters
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from tests.support.raw_capture import (
    MASTER,
    RawCapture,
    add_task,
    export,
    notices_of,
    rows,
    rows_in,
)

TASK_COUNTERS = {"header": 40, "word_s": 2, "ffts": 5 << 13}


@pytest.mark.parametrize(
    ("kind", "blocks", "expected"),
    [("KERNEL_AIVEC", 8, 8), ("KERNEL_AIVEC", 0, 0), ("KERNEL_SIMT", 8, 4)],
)
def test_a_tracks_block_count_wins_unless_it_is_a_grid(tmp_path, kind, blocks, expected):
    capture = RawCapture()
    capture.node(100, "Add", blocks=4)
    ids = {"stream": 2, "task": 1, "task_type": 200}
    capture.host("task_track", layouts.TASK_TRACK, ticks=102, length=40, blocks=blocks, **ids)
    capture.run(150, 160, task=1)
    capture.files["host/data/unaging.additional.type_info_dic.slice_0"] = (
        f"5000_200:{kind}".encode()
    )
    assert rows(capture.open(tmp_path).operators, "blocks") == [(expected,)]


@pytest.mark.parametrize(("dynamic", "starts"), [("off", [200, 400, 950]), ("on", [400, 950])])
def test_attaching_leaves_out_the_first_run_of_a_graph(tmp_path, dynamic, starts):
    capture = RawCapture(dynamic=dynamic)
    capture.node(100, "Add")
    capture.launch(102, task=1)
    capture.run(200, 300, task=1)
    capture.run(400, 500, task=1)
    capture.operator(900, "Mul", task=2)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "start_ns") == [(start,) for start in starts]
    assert ("raw-first-runs-dropped" in notices_of(rank)) == (dynamic == "on")


def test_level_0_lists_the_kernels_of_a_collective_and_keeps_its_type(tmp_path):
    capture = RawCapture(level=0)
    capture.node(100, "allReduce_", core=9)
    add_task(capture, 101, "Memcpy", (200, 300, 1, 4))
    capture.call(Level.COMMUNICATION, MASTER, 104, 106, capture.hash("Reduce"))
    capture.launch(105, 2, "KERNEL_AICORE", stream=4)
    capture.run(300, 350, task=2, stream=4)
    assert rows(capture.open(tmp_path / "in").operators, "name", "type", "core") == [
        ("allReduce__612_0_1", "allReduce", "COMMUNICATION"),
        ("Reduce", None, None),
    ]
    assert export(tmp_path / "in", tmp_path / "out") == 0
    assert not list((tmp_path / "out").glob("communication_statistic*"))


def test_a_communication_call_may_list_several_ranges_of_contexts(tmp_path):
    capture = RawCapture()
    capture.node(100, "allReduce_", core=9)
    capture.call(Level.COMMUNICATION, MASTER, 101, 108, capture.hash("Memcpy"))
    for ticks, contexts in ((102, [0, 1]), (103, [3, 3])):
        said = {"level": Level.COMMUNICATION, "ticks": ticks, "count": 2, "contexts": contexts}
        capture.host("context_id_info", layouts.CONTEXT_ID_INFO, **said)
    capture.launch(104, 1, "FFTS_PLUS")
    for context in range(5):
        capture.run(200 + 100 * context, 250 + 100 * context, task=1, context=context)
    assert rows(capture.open(tmp_path).table("transfers"), "start_ns") == [(200,), (300,), (500,)]


def test_a_collective_counts_from_its_first_task_inside_the_capture(tmp_path):
    capture = RawCapture()
    capture.node(100, "allReduce_", core=9)
    add_task(capture, 101, "Memcpy", (900, 1100, 1, 4))
    add_task(capture, 103, "Memcpy", (1200, 1500, 2, 4))
    capture.files["device_0/dev_start.log.0"] = b"cntvct: 1000\n"
    assert rows(capture.open(tmp_path).operators, "start_ns", "duration_ns") == [(200, 300)]


def test_an_rdma_payload_without_its_handshake_keeps_its_duration(tmp_path):
    capture = RawCapture()
    capture.node(100, "allReduce_", core=9)
    add_task(capture, 101, "RDMASend", (200, 210, 1, 4), bytes=8000, link=3, transport=1, rdma=1)
    add_task(capture, 105, "Notify_Wait", (220, 1200, 3, 4))
    assert capture.open(tmp_path).table("transfers")["transit_ns"][0] == 10


def test_the_310b_has_no_vector_ratio(tmp_path):
    capture = RawCapture(chip=7)
    capture.operator(100, "Add", task=1)
    counted = {"word_t": 1, "end": 200, "cycles": 100, "counters": [30, 20]}
    capture.device("ffts_profile", layouts.FFTS_PMU, **TASK_COUNTERS, **counted)
    assert rows(capture.open(tmp_path / "in").operators, "vec_ratio", "mac_ratio") == [(None, 0.2)]
    assert export(tmp_path / "in", tmp_path / "out") == 0
    assert rows_in(tmp_path / "out", "op_summary")[0]["vec_time(us)"] == "N/A"


def test_without_device_flips_a_task_has_its_launchs_batch(tmp_path):
    capture = RawCapture(chip=11)
    capture.operator(100, "First", task=1)
    capture.launch(500, 0, "FLIP_TASK", flips=1)
    capture.operator(1000, "Second", task=1)
    tasks = capture.open(tmp_path).table("tasks")
    assert rows(tasks, "name", "batch") == [("First", 0), ("Second", 1)]


def test_results_do_not_depend_on_the_size_of_chunks(tmp_path, monkeypatch):
    for module in (counters, joins):
        monkeypatch.setattr(module, "CHUNK_ROWS", 2)
    capture = RawCapture()
    for task in range(5):
        capture.operator(1000 * (task + 1), "Add", task)
        counted = {"word_t": task, "end": 1000 * (task + 1) + 100, "cycles": 10 + task}
        capture.device("ffts_profile", layouts.FFTS_PMU, **TASK_COUNTERS, **counted)
    assert np.array_equal(capture.open(tmp_path).operators["aiv_total_cycles"], range(10, 15))
