import numpy as np
import pytest

from ascend_viewer.analysis.steps.repetition import find_repeats
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus

LAYER = "nqkvsaonugdr"
FORWARD = "EP" + LAYER * 28 + "nHX"
TRAINING = "EP" + LAYER * 8 + "nHX" + LAYER.upper()[::-1] * 2 * 8 + "zy" * 30


def firsts(sequence, intervals=(1000,)):
    """A character is an operator; `intervals` between starts repeat."""
    codes = np.array([ord(character) for character in sequence], np.int64)
    start_ns = np.cumsum(np.resize(intervals, len(codes))) - np.resize(intervals, len(codes))
    return find_repeats(codes, start_ns).tolist()


@pytest.mark.parametrize("step", ["a", "abc", "aab", "aabb", "abacab", FORWARD, TRAINING])
@pytest.mark.parametrize("count", [3, 7, 40])
def test_a_loop(step, count):
    assert firsts(step * count) == list(range(0, len(step) * count, len(step)))


@pytest.mark.parametrize("sequence", ["", "a", "abcdefg", "abcdefgab", FORWARD, TRAINING])
def test_one_step_is_not_cut_into_its_layers(sequence):
    assert firsts(sequence) == [0]


def test_micro_batches_before_an_optimizer_are_one_step():
    step = FORWARD * 4 + "zy" * 40
    assert firsts(step) == [0]
    assert firsts(step * 2) == [0, len(step)]


def test_a_warm_up_precedes_the_steps_and_a_tail_joins_the_last():
    assert firsts("xyzb" + "abc" * 6 + "tu") == [4, 7, 10, 13, 16, 19]


def test_many_short_steps_are_told_from_layers_by_the_pause_between_them():
    assert len(firsts("E" + LAYER * 28 + "H", [9000] + [1000] * 11)) == 28


def test_a_prefill_of_another_length_is_a_step():
    prefill = "EP" + (LAYER + "fg" * 2) * 28 + "nHX"
    assert firsts(prefill + FORWARD * 3) == [0, *(len(prefill) + len(FORWARD) * np.arange(3))]


def test_an_occasional_extra_operator_does_not_join_steps():
    assert len(firsts((FORWARD * 5 + "L") * 4)) == 20


def test_streams_may_interleave_in_any_order():
    sequence = np.array(list(TRAINING * 6))
    jitter = np.random.default_rng(1).random(len(sequence)) * 4
    found = firsts(sequence[np.argsort(np.arange(len(sequence)) + jitter)])
    assert found == pytest.approx(np.arange(6) * len(TRAINING), abs=4)


def test_names_with_a_running_number_do_not_hide_the_loop():
    assert firsts("".join(f"abcd{chr(1000 + i)}" for i in range(5))) == [0, 5, 10, 15, 20]


def test_three_kernels_of_one_name_are_told_by_their_bursts():
    assert firsts("a" * 30, [700, 6000, 220_000]) == list(range(0, 30, 3))


def test_a_capture_that_begins_in_mid_step_is_cut_at_the_pauses():
    assert firsts("cde" + "abcde" * 4, [1, 1, 50, 1, 1]) == [0, 3, 8, 13, 18]


@pytest.mark.parametrize("names", [3, 30, 3000])
def test_noise_has_no_steps(names):
    codes = np.random.default_rng(names).integers(names, size=4000)
    assert find_repeats(codes, np.arange(4000)).tolist() == [0]


def real_sequence(folder):
    operators = open_profiles([corpus(folder)])[0].ranks[0].operators
    kinds = operators["type"].codes + len(operators)
    codes = np.where(operators["is_communication"], kinds, operators["name"].codes)
    return codes, operators["start_ns"]


@pytest.mark.parametrize(
    ("folder", "count"),
    [
        ("exported/llm-infer-longcat", 5),
        ("exported/llm-train-4rank/rank_0_ascend_pt", 1),
        ("exported/llm-train-4rank/rank_2_ascend_pt", 1),
        ("exported/cnn-2rank-l2/rank0_ascend_pt", 1),
        ("exported/triton-matmul-10steps", 10),
        ("exported/old-timeline-2rank", 10),
        ("exported/mul-three-ways-l0/pypto_b64", 100),
        ("exported/mul-three-ways-l0/torch_b64", 700),
    ],
)
def test_real_profiles_without_their_marks(folder, count):
    codes, start_ns = real_sequence(folder)
    period = len(codes) // count
    assert find_repeats(codes, start_ns).tolist() == list(range(0, len(codes), period))
    assert find_repeats(codes[:period], start_ns[:period]).tolist() == [0] or period == 3
