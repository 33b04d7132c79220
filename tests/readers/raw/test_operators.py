"""From records to operators: descriptions, graphs, ids and counters."""

import numpy as np
import pytest

from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import Level
from tests.support.raw_capture import RawCapture, notices_of, record, rows, tensor

MS = 1_000_000


def test_an_operator_has_its_description_times_and_arrow(tmp_path):
    capture = RawCapture()
    capture.operator(100, "Add_1", task=7)
    capture.operator(400, "Mul_1", task=8, duration=30, core=0, blocks=2)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "name", "type", "core", "start_ns", "duration_ns", "wait_ns") == [
        ("Add_1", "Add", "AI_VECTOR_CORE", 150, 100, 0),
        ("Mul_1", "Mul", "AI_CORE", 450, 30, 200),
    ]
    assert rows(rank.table("flows"), "from_ns", "to_ns", "to_stream") == [
        (102, 150, 2),
        (402, 450, 2),
    ]
    assert rows(rank.table("calls"), "name", "item") == [("launch", "Add_1"), ("launch", "Mul_1")]


def test_tensors_span_records_that_are_not_adjacent(tmp_path):
    capture = RawCapture()
    capture.operator(100, "Concat", task=1)
    inputs = [tensor([size, 8]) for size in range(1, 5)] + [tensor([0, 99], data_type=9)]
    output = [tensor([10, 8], is_output=True, format=4 | 32 << 8), tensor([77])]
    for thread, count, tensors in ((1, 5, inputs), (9, 1, inputs), (1, 1, output)):
        said = {"ticks": 101, "name": capture.hash("Concat"), "count": count, "tensors": tensors}
        capture.host("tensor_info", layouts.TENSOR_INFO, thread, **said)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "input_shapes", "output_shapes", "output_formats") == [
        ("1,8;2,8;3,8;4,8;", "10,8", "FRACTAL_Z:32")
    ]
    assert rank.operators["input_types"][0].endswith("FLOAT16;INT64")
    assert rows(rank.table("records:tensor_info"), "direction", "index", "shape")[-3:] == [
        ("input", 4, ""),
        ("input", 0, "1,8"),
        ("output", 0, "10,8"),
    ]


def test_level_0_leaves_types_blocks_and_counter_times_unknown(tmp_path):
    capture = RawCapture(level=0)
    capture.operator(100, "Add_1", task=1)
    pmu = {"header": 40, "word_s": 2, "word_t": 1, "ffts": 1 << 13, "end": 200}
    capture.device("ffts_profile", layouts.FFTS_PMU, **pmu, cycles=400, counters=[100])
    rank = capture.open(tmp_path)
    columns = ("name", "type", "blocks", "aiv_time(us)", "aiv_vec_ratio")
    assert rows(rank.operators, *columns) == [("Add_1", None, None, None, 0.25)]
    assert "--task-time=l1" in notices_of(rank)["no-operator-types"].message


def test_a_static_graph_runs_many_times_under_its_models_name(tmp_path):
    capture = RawCapture()
    static = {"aging": "unaging"}
    for ticks in (10, 90):  # two events make the call
        capture.call(Level.MODEL, 2, ticks, layouts.ALL_ONES_64, 3, **static)
    capture.host("graph_id_map", layouts.GRAPH_ID_MAP, model=3, model_name=capture.hash("net"))
    originals = [capture.hash("Conv"), capture.hash("Relu"), 12345]
    fused = {"ticks": 20, "name": capture.hash("Conv_f"), "count": 2, "originals": originals}
    capture.host("fusion_op_info", layouts.FUSION_OP_INFO, **fused)
    capture.node(30, "Conv_f", **static)
    capture.launch(32, task=1, stream=5, **static)
    for iteration, ticks in enumerate((1000, 2000), 1):
        capture.call(Level.MODEL, 1, ticks, ticks + 9, 3)
        capture.launch(ticks + 1, iteration, "MODEL_EXECUTE")
        capture.run(ticks + 10, ticks + 11, iteration)
        capture.run(ticks + 20, ticks + 70, task=1, stream=5)
        for point in (0, 1):
            mark = {"ticks": ticks + 80 * point, "point": point, "iteration": iteration}
            capture.device("ts_track", layouts.STEP_POINT, tag=10, model=3, **mark)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "start_ns", "state", "model", "model_name") == [
        (1020, "static", 3, "net"),
        (2020, "static", 3, "net"),
    ]
    assert rows(rank.table("fusions"), "originals", "model_name") == [("Conv;Relu", "net")]
    assert rows(rank.table("steps"), "step", "start_ns", "duration_ns") == [
        (1, 1000, 80),
        (2, 2000, 80),
    ]
    assert (2001, 2020) in rows(rank.table("flows"), "from_ns", "to_ns")


def test_a_captured_graph_is_described_by_records_of_any_length(tmp_path):
    capture = RawCapture()
    capture.host("capture_stream_info", layouts.CAPTURE_STREAM_INFO, ticks=5, stream=2, model=48)
    capture.launch(10, task=1)
    said = {"model": 48, "stream": 2, "task": 1, "name": capture.hash("Cat"), "count": 2**31}
    content = record(layouts.CAPTURE_OP_HEAD, length=64 + 4 * 44, **said)
    content += np.array([tensor([size]) for size in (1, 2, 3, 4)], layouts.TENSOR).tobytes()
    capture.files["host/data/unaging.variable.capture_op_info.slice_0"] = content + content[:99]
    capture.run(100, 110, task=1)
    capture.run(200, 210, task=1)
    operators = capture.open(tmp_path).operators
    assert rows(operators, "name", "model", "input_shapes") == [("Cat", 48, "1;2;3;4")] * 2


@pytest.mark.parametrize("lost", [None, "host flip", "device flip", "first launch and flip"])
def test_reused_task_ids_keep_their_names_whatever_is_lost(tmp_path, lost):
    capture = RawCapture()
    if lost == "first launch and flip":
        capture.run(150, 250, task=1)
    else:
        capture.operator(100, "First", task=1)
    if lost in (None, "device flip"):
        capture.launch(5 * MS, 0, "FLIP_TASK", flips=1)
    if lost != "device flip":
        capture.device("ts_track", layouts.FLIP, tag=14, ticks=5 * MS, stream=2, flips=1)
    capture.operator(10 * MS, "Second", task=1)
    expected = [("First", 150), ("Second", 10 * MS + 50)]
    found = rows(capture.open(tmp_path).operators, "name", "start_ns")
    assert found == expected[lost == "first launch and flip" :]


def test_a_mix_kernel_is_its_context_and_has_both_sides_counters(tmp_path):
    capture = RawCapture()
    capture.node(100, "Attention", core=4, blocks=1, mix_ratio=2)
    listed = {"level": Level.NODE, "ticks": 101, "count": 1, "contexts": [0]}
    capture.host("context_id_info", layouts.CONTEXT_ID_INFO, **listed)
    capture.launch(102, 1, "KERNEL_MIX_AIC")
    capture.run(150, 5000, task=1)
    capture.run(160, 4160, task=1, context=0)
    pmu = {"word_s": 2, "word_t": 1, "sub_type": 6, "end": 4000}
    capture.device(
        "ffts_profile",
        layouts.FFTS_PMU,
        header=40,
        ffts=4 << 13,
        cycles=3000,
        counters=[0, 1500],
        **pmu,
    )
    for _block in range(3):  # one more than the kernel has
        capture.device(
            "ffts_profile", layouts.FFTS_PMU, header=41, ffts=1, cycles=2000, counters=[500], **pmu
        )
    rank = capture.open(tmp_path)
    columns = (
        "duration_ns",
        "aicore_time(us)",
        "aic_mac_ratio",
        "aiv_total_cycles",
        "aiv_vec_time(us)",
        "cube_utilization(%)",
    )
    assert rows(rank.operators, *columns) == [pytest.approx((4000, 3, 0.5, 4000, 0.5, 37.5))]
    assert rows(rank.table("tasks"), "context") == [(0,)]


def test_counter_times_follow_the_clock_and_the_devices_block_count(tmp_path):
    capture = RawCapture(ai_core_metrics="Custom:0x8", ai_core_profiling_events="0x8")
    capture.operator(100, "Add", task=1, blocks=1)
    capture.device("lpmFreqConv", layouts.LPM, count=1, entries=[(50, 500)])
    capture.device("ts_track", layouts.BLOCK_COUNT, tag=15, word_s=2, word_t=1, blocks=4)
    pmu = {"header": 40, "word_s": 2, "word_t": 1, "end": 200, "cycles": 1000, "counters": [7]}
    capture.device("ffts_profile", layouts.FFTS_PMU, **pmu)
    rank = capture.open(tmp_path)
    # Four blocks on two cores are two waves of 250 cycles, at 500 MHz.
    assert rows(rank.operators, "blocks", "aicore_time(us)", "aic_r8") == [(4, 1, 7)]
    assert rows(rank.table("samples"), "kind", "value") == [("frequency", 500)]


def test_the_310p_gives_counters_to_runs_by_turn(tmp_path):
    capture = RawCapture(chip=4)
    capture.node(100, "Add")
    capture.launch(102, task=3)
    for start, cycles in ((200, 10), (400, 20)):
        for is_end in (0, 1):
            mark = {"header": is_end, "ticks": start + 50 * is_end}
            capture.device("hwts", layouts.HWTS_LOG, stream=2, task=3, **mark)
        capture.device("aicore", layouts.AICORE_PMU, stream=2, task=3, cycles=cycles)
    assert rows(capture.open(tmp_path).operators, "start_ns", "total_cycles") == [
        (200, 10),
        (400, 20),
    ]


@pytest.mark.parametrize("chip", [15, 99])
def test_the_950_has_long_task_ids_and_an_unknown_chip_no_counters(tmp_path, chip):
    capture = RawCapture(chip=chip, aiv_profiling_events="0x501")
    capture.node(100, "Add")
    capture.launch(102, task=3, flips=1, stream=9)
    for is_end in (0, 1):
        capture.device(
            "stars_soc", layouts.STARS_LOG_950, header=is_end, task=65539, ticks=200 + 3000 * is_end
        )
    pmu = {"header": 42, "task": 65539, "core_kind": 1, "start": 300, "end": 2300}
    capture.device("ffts_profile", layouts.FFTS_PMU_950, cycles=8, counters=[2], **pmu)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "name", "stream", "task") == [("Add", 9, 65539)]
    if chip == 15:
        assert rows(rank.operators, "aiv_time(us)", "aiv_vec_time(us)") == [(2, 0.5)]
    else:
        assert "aiv_time(us)" not in rank.operators
        assert "platform_version 99" in notices_of(rank)["raw-chip-unknown"].message


def test_a_track_of_unknown_version_gives_only_its_ids(tmp_path):
    capture = RawCapture()
    capture.node(100, "Add", blocks=4)
    capture.launch(102, task=1, length=36, blocks=999)
    capture.run(150, 160, task=1)
    rank = capture.open(tmp_path)
    assert rows(rank.operators, "blocks") == [(4,)]
    assert notices_of(rank)["raw-record-version-unknown"].count == 1
