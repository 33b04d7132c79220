"""Idle time calls for other advice in each kind of work."""

import pytest

from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.findings import ask, finding, lines, said, verdict

HEADER = "name type start_us duration_us step stream model"


def model(pitch_us=lambda place: 50, graph=lambda place: False, kind="Kind"):
    """Two steps of 20 kinds of kernel, each of 5 µs. The pitch leads up to a kernel."""
    rows, start_us = [], 0
    for index in range(40):
        step, place = divmod(index, 20)
        start_us += pitch_us(place)
        where = "9 3" if graph(place) else "4 -"
        rows.append(f"k {kind}{place} {start_us} 5 {step} {where}")
    return lines(HEADER, rows)


def test_eager_launches_get_the_switches_of_torch_npu():
    words = said(ask("H1", model()))
    assert "TASK_QUEUE_ENABLE=2" in words and "CPU_AFFINITY_CONF" in words and "stack" not in words
    assert "TASK_QUEUE" not in said(ask("H1", model(), Facts(framework="MindSpore 2.5")))
    assert "--micro-batch-size" in said(ask("H1", model(), Facts(parallel_sizes={"pp": 2})))


def test_a_graph_with_an_eager_part_is_told_of_that_part():
    words = said(ask("H1", model(lambda place: 50 if place < 5 else 5, lambda place: place >= 5)))
    assert "405.0 µs of the idle time lies before the 10 eager kernels" in words
    # That value of the variable cannot be used with graph capture.
    assert "stream 4" in words and "TASK_QUEUE_ENABLE" not in words


def test_a_graph_is_not_told_to_become_one():
    operators = model(graph=lambda place: True)
    assert "already run in a graph" in said(ask("H1", operators))
    assert ask("H3", operators).state == "clean"


def test_pauses_between_steps_are_named():
    operators = model(lambda place: 5 if place else 805)
    assert "800.0 µs of the idle time lies between one step" in said(ask("H1", operators))
    assert ask("H3", operators).state == "clean"


def test_the_start_of_hccl_is_set_up():
    operators = """name type core start_us duration_us
        hcomAicpuInit hcomAicpuInit AI_CPU  0    3000
        mm            MatMul        AI_CORE 3000 9000"""
    assert "paid only once" in said(ask("H1", operators)) and ask("K1", operators).state == "clean"


def test_the_profilers_overhead_names_what_was_on_and_saves_the_job_nothing():
    found = ask("H11", model(), Facts(level=2, host_options="record_shapes"))
    assert verdict(found) == ("found", 0) and found.parent == "H1"
    assert "record_shapes, Level2" in said(found) and "stack" not in said(found)
    assert ask("H11", model(), Facts(level=1, host_options="")).state == "clean"
    assert ask("H11", model()).state == "not checked"


def test_step_totals_are_enough_for_idle_time_and_exposed_communication():
    steps = "step computing_us not_overlapped_us free_us\n 1 500 200 300"
    for rule, saving_us in (("H1", 300), ("C1", 200)):
        assert verdict(ask(rule, "name\n k", reported_steps=steps)) == ("found", saving_us)


@pytest.mark.parametrize(
    ("name", "rank", "rule", "words"),
    [
        ("llm-infer-longcat", 0, "H1", "14.76 ms of the idle time lies before the 245 eager"),
        ("llm-train-4rank", 0, "H1", "without record_shapes, profile_memory, Level2, which"),
        ("llm-train-4rank", 2, "F1", "takes 99.83 ms, 25% of the computing time"),
        ("llm-train-4rank", 2, "F7", "Cos → Mul → Cast → Sin"),
        ("cnn-2rank-l2", 0, "H6", "in 19 such calls"),
        ("310p-llm-prefill-totals", 0, "K3", "934.3 ms, 11.8%"),
        ("kernels-edited", 0, "H1", "Rows were left out"),
        ("trace-only-2024", 0, "F6", "Addcmul → Sqrt"),
    ],
)
def test_real_profiles(name, rank, rule, words):
    (profile,) = open_profiles([corpus(f"exported/{name}")])
    found = finding(rule, Scope(profile, profile.ranks[rank]))
    assert words in said(found)
