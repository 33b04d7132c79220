"""The figures that the Overview and the report lead with."""

import pytest

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.headline import headline
from ascend_viewer.tables.definitions.overview import time_split
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.serving import marked_steps


@pytest.mark.parametrize(
    ("narrowing", "value", "note"),
    [
        ({}, "100.0 µs", "median of 4 steady steps · warm-up: steps 1 to 2, 800.0 µs"),
        ({"step": (1, 3)}, "300.0 µs", "median of 3 steps"),
        ({"step": 1}, "500.0 µs", "step 1"),
        ({"range_ns": (0, 50_000)}, "50.00 µs", "in the chosen scope"),
    ],
)
def test_the_step_time_follows_the_scope(narrowing, value, note):
    scope = scope_of(marked_steps([500, 300, 100, 100, 100, 100]), **narrowing)
    figure = headline(scope).figures["time"]
    assert (figure.value, figure.note) == (value, note)


def test_reported_steps_have_a_step_time():
    reported = "step computing_us not_overlapped_us free_us preparing_us\n 4 60 30 10 25"
    assert headline(scope_of(rank_of(reported_steps=reported))).figures["time"].value == "125.0 µs"


def real(folder, **narrowing):
    return scope_of(open_profiles([corpus(folder)])[0].ranks[0], **narrowing)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("exported/llm-infer-longcat", {"time": "11.46 ms", "tokens": "349"}),
        ("exported/llm-train-4rank/rank_0_ascend_pt", {"time": "810.2 ms", "use": "7.6%"}),
        ("exported/cnn-2rank-l2/rank0_ascend_pt", {"time": "147.3 ms"}),  # 129.86 + 17.48
        ("field/prefill-among-decode", {"time": "2.25 ms"}),
    ],
)
def test_real_profiles(folder, expected):
    figures = headline(real(folder)).figures
    assert {key: figures[key].value for key in expected} == expected


def test_a_part_of_a_step_has_no_rates():
    figures = headline(real("exported/vllm-moe-decode-graph")).figures
    assert list(figures) == ["time"] and figures["time"].note == "only a part of one step"


def test_a_real_benchmarks_set_up_lies_outside_its_steps():
    split = time_split(real("exported/triton-matmul-msprof"))
    assert round(split.outside_ns / 1e6, 1) == 170.9 and split.total_ns < 5 * 217_500


@pytest.mark.parametrize(
    ("folder", "start_ms", "end_ms"),
    [("cnn-2rank-l2/rank0_ascend_pt", 0, 27.2), ("llm-train-4rank/rank_0_ascend_pt", 200, 300)],
)
def test_a_range_adds_up_to_its_length(folder, start_ms, end_ms):
    range_ns = round(start_ms * 1e6), round(end_ms * 1e6)
    split = time_split(real(f"exported/{folder}", range_ns=range_ns))
    assert split.total_ns == split.steps["total"].sum() == range_ns[1] - range_ns[0]
