"""Rules that the real captures do not exercise."""

import json
import shutil

import numpy as np
import pytest

from ascend_viewer.columns import joins
from ascend_viewer.model.schema import counter_names
from ascend_viewer.model.tensors import parse_tensors
from ascend_viewer.readers.raw.counters import columns as counters
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from tests.support.corpus import corpus
from tests.support.raw_capture import (
    MASTER,
    RawCapture,
    add_task,
    export,
    notices_of,
    rank_in,
    rows,
    rows_in,
    tensor,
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


def test_level_0_uses_the_shapes_that_were_recorded(tmp_path):
    capture = RawCapture(level=0)
    capture.operator(100, "Eye_1", task=1)
    shaped = {"ticks": 101, "count": 1, "tensors": [tensor([3, 4], data_type=42)]}
    capture.host("tensor_info", layouts.TENSOR_INFO, **shaped)
    capture.call(Level.NODE, 5, 500, 509, capture.hash("Undescribed"))
    capture.launch(502, task=2)
    capture.run(550, 650, task=2)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "name", "type", "input_shapes", "input_types") == [
        ("Eye_1", "Eye", "3,4", "DT_HIFLOAT4"),
        ("Undescribed", None, None, None),
    ]
    assert "no-operator-types" not in notices_of(rank)
    assert parse_tensors("3,4", "DT_HIFLOAT4", "ND")[0].bytes == 6


def test_a_real_capture_keeps_its_shapes_at_level_0():
    operators = rank_in(corpus("mismatches/raw-level0-with-shapes")).operators
    assert ("Eye", "3,4,4,7,6,180,100") in rows(operators, "type", "input_shapes")


@pytest.mark.parametrize(
    ("platform", "chip", "code"),
    [
        *(
            (n, chip, "raw-chip-not-decoded")
            for n, chip in ((0, "310"), (9, "Nano"), (17, "MDC V2"))
        ),
        (99, None, "raw-chip-unknown"),
    ],
)
def test_a_chip_without_known_layouts_has_tasks_and_no_counters(tmp_path, platform, chip, code):
    capture = RawCapture(chip=platform)
    capture.operator(100, "Add", task=1)
    capture.device("ffts_profile", layouts.FFTS_PMU, **TASK_COUNTERS, word_t=1, end=200, cycles=9)
    rank = capture.open(tmp_path)
    assert (rank.facts.chip, len(rank.operators), counter_names(rank.operators)) == (chip, 1, [])
    assert code in notices_of(rank)
    assert "raw-counters-missing" not in notices_of(rank)  # no capture option would help


@pytest.mark.parametrize(
    ("driver", "batches"), [(None, [0, 1]), (467473, [0, 1]), (467472, [0, 0])]
)
def test_a_capture_that_holds_flips_uses_them_unless_its_driver_is_old(tmp_path, driver, batches):
    capture = RawCapture()
    capture.info["drvVersion"] = driver
    capture.run(100, 200, task=1)
    capture.device("ts_track", layouts.FLIP, tag=14, ticks=500, stream=2, flips=1)
    capture.run(1000, 1100, task=1)
    assert capture.open(tmp_path).table("tasks")["batch"].tolist() == batches


@pytest.mark.parametrize("driver", [None, 467472])
def test_an_old_driver_logs_no_flips_and_may_state_no_version(tmp_path, driver):
    capture = RawCapture()
    capture.info["drvVersion"] = driver
    capture.operator(100, "First", task=1)
    capture.launch(500, 0, "FLIP_TASK", flips=1)
    capture.operator(1000, "Second", task=1)
    tasks = capture.open(tmp_path).table("tasks")
    assert rows(tasks, "name", "batch") == [("First", 0), ("Second", 1)]


@pytest.mark.parametrize(
    ("name", "count"), [("graph-mode", 272), ("wrap-and-slices", 1212), ("acl-graph", 162)]
)
def test_an_old_driver_changes_no_exported_operator(tmp_path, name, count):
    (original,) = corpus(f"constructed/{name}").glob("PROF*")
    folder = shutil.copytree(original, tmp_path / "in", copy_function=shutil.copyfile)
    for file in (file for file in folder.glob("*/info.json*") if file.suffix != ".done"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"drvVersion": 467472}))
    assert (export(folder, tmp_path / "old"), export(original, tmp_path / "new")) == (0, 0)
    operators = rows_in(tmp_path / "old", "op_summary")
    assert len(operators) == count
    assert operators == rows_in(tmp_path / "new", "op_summary")


def test_kinds_that_are_not_read_are_named(tmp_path):
    capture = RawCapture(ai_core_profiling_mode="sample-based")
    capture.operator(100, "Add", task=1)
    expected = {
        "device_0/data/hccs.data.0.slice_0": ("hccs", "HCCS link bandwidth"),
        "device_0/data/nts_pmu.data.0.slice_0": ("nts_pmu", "NTS tasks and counters"),
        "device_0/data/aicore.data.0.slice_0": ("aicore", "AI Core counters sampled over time"),
        "device_0/data/novel.data.0.slice_0": ("novel", "an unknown kind of record"),
        "host/data/host_cpu.data.slice_0": ("host_cpu", "CPU usage"),
        "host/data/aging.compact.memset_info.slice_0": ("memset_info", "memory fills"),
    }
    capture.files |= dict.fromkeys(expected, b"x")
    rank = capture.open(tmp_path)
    inventory = rank.table("inventory")
    unread = rows(inventory.take(~inventory["used"]), "kind", "contents")
    assert sorted(unread) == sorted(expected.values())
    message = notices_of(rank)["raw-kinds-unread"].message
    assert all(f"{kind} ({contents})" in message for kind, contents in unread)


@pytest.mark.parametrize(("early_ns", "name"), [(900_000, "Second"), (1_100_000, None)])
def test_a_task_may_seem_to_start_up_to_a_millisecond_before_its_launch(tmp_path, early_ns, name):
    capture = RawCapture()
    capture.launch(50, 0, "FLIP_TASK", flips=1)  # the device's is lost, so time decides
    capture.node(10_000_000, "Second")
    capture.launch(10_000_002, task=1)
    capture.run(10_000_000 - early_ns, 10_000_000, task=1)
    operators = capture.open(tmp_path).operators
    assert operators["name"].tolist() == ([name] if name else [])


def test_a_collectives_rdma_payload_lasts_until_the_last_of_its_handshake(tmp_path):
    capture = RawCapture()
    capture.node(100, "hcom_allReduce_", core=9)
    rdma = {"link": 3, "transport": 1}
    tasks = [
        ("RDMASend", 200, 210, {"bytes": 8000, "rdma": 1, **rdma}),
        ("RDMASend", 210, 220, {"bytes": 4, **rdma}),
        ("Notify_Wait", 220, 600, {}),
        ("RDMASend", 600, 610, {"bytes": 4, **rdma}),
        ("Notify_Wait", 610, 1200, {}),
        ("Memcpy", 1200, 1500, {}),
    ]
    for task, (name, start, end, info) in enumerate(tasks):
        add_task(capture, 101 + task, name, (start, end, task, 4), **info)
    assert capture.open(tmp_path).table("transfers")["transit_ns"][0] == 1200 - 200


def one_counted_kernel(chip, counters, cycles=1000, **settings):
    capture = RawCapture(chip=chip, **settings)
    capture.operator(100, "Add", task=1, blocks=1)
    counted = {"word_t": 1, "end": 200, "cycles": cycles, "counters": counters}
    capture.device("ffts_profile", layouts.FFTS_PMU, **TASK_COUNTERS, **counted)
    return capture


@pytest.mark.parametrize(
    ("chip", "events", "expected"),
    [
        (7, "0x8,0xa,0x9,0xb,0xc", 1.5),
        (7, "0x12c,0x49,0x4a,0x9,0xc", 1.2),
        (7, "0x8,0xa,0x9,0xb,0xd", None),
        (5, "0x8,0xa,0x9,0xb,0xc", None),
    ],
)
def test_memory_bound_needs_load_cube_and_vector_ratios_of_one_core(
    tmp_path, chip, events, expected
):
    settings = {"ai_core_profiling_events": events, "aiv_profiling_events": events}
    operators = (
        one_counted_kernel(chip, [100, 200, 50, 0, 300], **settings).open(tmp_path).operators
    )
    assert operators.row(0).get("memory_bound") == (expected and pytest.approx(expected))


@pytest.mark.parametrize(("metrics", "time_us"), [("Custom:0x8", 1.23), ("PipeUtilization", 1.234)])
def test_custom_counters_round_the_core_time_as_the_vendor_does(tmp_path, metrics, time_us):
    operators = one_counted_kernel(5, [7], 1234, aiv_metrics=metrics).open(tmp_path).operators
    assert operators["aiv_time(us)"][0] == pytest.approx(time_us)
    assert operators.row(0).get("aiv_r8") == (7 if metrics.startswith("Custom") else None)


def test_the_export_gives_a_directly_launched_kernel_no_model(tmp_path):
    capture = RawCapture()
    capture.call(Level.MODEL, 1, 50, 900, item=7)
    capture.operator(100, "Add", task=1)
    capture.launch(300, task=2, kernel=capture.hash("bare"))
    capture.run(350, 400, task=2)
    assert capture.open(tmp_path / "in").operators["model"].tolist() == [7, 7]
    assert export(tmp_path / "in", tmp_path / "out") == 0
    assert [row["Model ID"] for row in rows_in(tmp_path / "out", "op_summary")] == [
        "7",
        "4294967295",
    ]
