"""Predictions against `tests.support.simulator`, whose truth comes from running it again."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest

from ascend_viewer.analysis.critical import extent, what_if
from ascend_viewer.analysis.critical.choosing import speedup_of
from ascend_viewer.analysis.critical.what_if import Basis, CannotTell, saving_if_faster
from ascend_viewer.demo.schedule import LATE_RANK, simulate
from ascend_viewer.demo.training import training_step
from ascend_viewer.tables.definitions.critical import types_table, what_if_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.simulator import (
    MAIN,
    SIDE,
    STEP,
    Run,
    collective,
    kernel,
    random_program,
    record,
    sync,
    trials,
    wait,
    work,
)
from tests.support.traces import ranks_in


def predict(rank, faster=None, host=1, **narrowing):
    scope = scope_of(rank, **narrowing)
    return what_if_table(scope, speedup_of(scope, faster or {}, host)).data


def savings_us(rank, faster=None, host=1):
    """The least and the most, over all steps."""
    steps = predict(rank, faster, host)
    return steps["saving"].sum() / 1000, (steps["measured"] - steps["predictedLow"]).sum() / 1000


def true_saving_us(program, faster=None, host=1):
    return Run(program).total_us - Run(program, faster, host).total_us


HIDDEN = [*kernel("Long", 1000), *kernel("Hidden", 300, SIDE), *record("e", SIDE)]
HIDDEN += [*wait("e", MAIN), *kernel("Last", 10)]
HOST_BOUND = [*(kernel("Short", 20) + work(100)) * 30, *kernel("Last", 10)]
DEVICE_BOUND = (kernel("Long", 200) + work(5)) * 30
EXPOSED = [*kernel("First", 100), *record("a", MAIN), *wait("a", SIDE), *collective(700)]
EXPOSED += [*record("b", SIDE), *kernel("Long", 1000), *wait("b", MAIN), *kernel("Last", 400)]
SYNCED_STEP = [*kernel("Long", 3000) * 2, *kernel("Short", 20), *sync(), *work(400), *STEP]


@pytest.mark.parametrize(
    ("program", "faster", "host", "about_us"),
    [
        (HIDDEN, {"Hidden": inf}, 1, 0),
        (HIDDEN, {"Long": inf}, 1, 700),
        (HOST_BOUND, {"Short": 2}, 1, 0),
        (HOST_BOUND, {}, 2, 30 * 103 / 2),
        (HOST_BOUND, {}, inf, 30 * (103 - 21)),
        (DEVICE_BOUND, {"Long": 2}, 1, 30 * 100),
        (DEVICE_BOUND, {}, inf, 0),
        (EXPOSED, {"Long": 2}, 1, 300),
        (EXPOSED, {"hcom_allReduce_": inf}, 1, 0),
        (EXPOSED, {"Long": 2, "hcom_allReduce_": 2}, 1, 500),
        (SYNCED_STEP * 3, {"Long": 3}, 2, 3 * 4000 + 2 * 200),
    ],
)
def test_plain_cases(program, faster, host, about_us):
    truth_us = true_saving_us(program, faster, host)
    assert truth_us == pytest.approx(about_us, abs=15)
    low_us, high_us = savings_us(Run(program).rank(), faster, host)
    assert low_us == pytest.approx(truth_us, abs=8)
    assert high_us >= truth_us - 8


def test_a_wait_that_did_not_block_gives_a_range():
    """Nothing shows that the main stream waited for the collective, until it has to."""
    assert savings_us(Run(EXPOSED).rank(), {"Long": 2}) == pytest.approx((300, 500), abs=5)


@pytest.mark.parametrize(
    ("recorded", "held", "width"),
    [({}, 1.0, 0.005), ({"calls": False}, 0.9, 0.05), ({"host": False}, 0.85, 0.15)],
)
def test_random_programs(recorded, held, width):
    found = trials(range(25), **recorded)
    assert np.mean([one.is_held for one in found]) >= held
    assert np.median([one.width for one in found]) <= width
    assert np.mean([one.true_saving for one in found]) > 0.03


@pytest.mark.parametrize("recorded", [{}, {"calls": False}, {"host": False}])
def test_no_change_predicts_what_was_measured(recorded):
    run = Run(random_program(3), jitter=0.3)
    steps = predict(run.rank(**recorded))
    assert steps["measured"][0] == pytest.approx(run.total_us * 1000, abs=2)
    assert steps["predicted"][0] == steps["predictedLow"][0] == steps["measured"][0]


def test_each_step_has_its_own_saving_whatever_the_scope():
    rank = Run(SYNCED_STEP + kernel("Long", 1000) + SYNCED_STEP * 2).rank()
    assert predict(rank, {"Long": 2})["saving"].tolist() == [3_000_000, 3_500_000, 3_000_000]
    assert predict(rank, {"Long": 2}, step=2)["saving"].tolist() == [3_500_000]


def test_a_gain_that_a_later_wait_for_the_host_undoes_is_no_saving():
    program = [*kernel("Long", 500), *STEP, *kernel("Long", 500), *work(5000), *kernel("Last", 9)]
    assert true_saving_us(program, {"Long": 2}) == 0
    assert predict(Run(program).rank(), {"Long": 2})["saving"].tolist() == [0, 0]


def test_a_stream_that_runs_ahead_does_not_empty_the_first_steps():
    step = [*kernel("Mask", 5, SIDE), *(work(200) + kernel("Main", 100)) * 5, *work(200), *STEP]
    steps = predict(Run(step * 4).rank(), host=inf)
    assert steps["predictedLow"] / 1000 == pytest.approx([505] * 4, abs=10)


def test_a_synchronization_that_is_not_recorded_is_inferred():
    rank = Run(SYNCED_STEP * 3).rank(calls=False)
    assert savings_us(rank, {"Long": 2}) == pytest.approx((9000, 9000), abs=1)


def test_a_host_that_may_be_waiting_for_room_in_the_stream_widens_the_range():
    """It is 1,100 tasks ahead, and then launches at the device's pace."""
    program = kernel("A", 100) * 1200 + (work(98) + kernel("A", 100)) * 2000
    low_us, high_us = savings_us(Run(program).rank(), {"A": 4})
    assert low_us == pytest.approx(true_saving_us(program, {"A": 4}), rel=0.01)
    assert high_us == pytest.approx(3200 * 75, rel=0.01)


@pytest.mark.parametrize(
    ("recorded", "basis", "reason"),
    [
        ({"calls": False}, Basis.NO_SYNCHRONIZATION, "waits for the device"),
        ({"host": False}, Basis.DEVICE_ONLY, "when the operators were launched"),
    ],
)
def test_a_faster_host_is_refused_where_the_capture_cannot_tell(recorded, basis, reason):
    rank = Run(HOST_BOUND).rank(**recorded)
    assert predict(rank, {"Short": 2})["basis"][0] == basis
    with pytest.raises(CannotTell, match=reason):
        predict(rank, host=2)
    assert saving_if_faster(scope_of(rank), host=2) is None


def test_an_operator_list_gives_the_two_readings_of_its_gaps():
    rank = rank_of(
        operators="""
        start_us duration_us type step
        0        100         A    1
        150      100         A    1
        252      40          A    1
        """
    )
    assert savings_us(rank, {"A": 2}) == (70, 120)


def test_operators_of_unnamed_streams_may_overlap():
    rank = rank_of(
        operators="""
        start_us duration_us type   step
        0        100         Long   1
        10       60          Hidden 1
        101      10          Last   1
        """
    )
    assert savings_us(rank, {"Hidden": inf}) == (0, 0)
    assert savings_us(rank, {"Long": inf})[0] == pytest.approx(30, abs=1)


def test_the_saving_of_a_long_scope_is_scaled_up_from_a_sample(monkeypatch):
    monkeypatch.setattr(what_if, "_SAMPLE_OPERATORS", 10)
    rank = Run(kernel("Once", 50) + SYNCED_STEP * 20).rank()
    scope, types = scope_of(rank), rank.operators["type"]
    saving = saving_if_faster(scope, types.isin("Long"), 2)
    assert saving == (20 * 3_000_000, 20 * 3_000_000, Basis.HOST_AND_DEVICE, True)
    truth_us = true_saving_us(SYNCED_STEP * 20, host=2)
    assert saving_if_faster(scope, host=2).low_ns / 1000 == pytest.approx(truth_us, rel=0.06)
    assert saving_if_faster(scope, types.isin("Once")) is None
    first = saving_if_faster(scope_of(rank, step=1), types.isin("Once"), 2)
    assert (first.low_ns, first.is_sampled) == (25_000, False)


def test_each_operator_may_have_its_own_factor():
    rank = Run(kernel("A", 300) * 3).rank()
    saving = saving_if_faster(scope_of(rank), np.array([1, 1, 0], bool), np.array([2, 3, 9.0]))
    assert saving.low_ns == saving.high_ns == 350_000


@pytest.mark.parametrize("part", [4, 7])
def test_a_long_scope_gives_the_same_in_parts(monkeypatch, part):
    def analysed():
        scope = scope_of(Run(SYNCED_STEP * 5).rank())
        steps, types = what_if_table(scope, speedup_of(scope, {"Long": 2})), types_table(scope)
        assert "path-in-part" not in [one.code for one in (*steps.notices, *types.notices)]
        return steps.data["saving"].tolist(), types.data["pathTime"].tolist()

    at_once = analysed()
    monkeypatch.setattr(extent, "PART_OPERATORS", part)
    assert analysed() == at_once
    assert at_once[0] == [3_000_000] * 5


@pytest.mark.parametrize(
    ("limit", "most", "steps", "saving_us"),
    [("PART_OPERATORS", 7, [1, 2], 6000), ("MOST_OPERATORS", 1, [1], 1500)],
)
def test_a_part_of_the_scope_says_so(monkeypatch, limit, most, steps, saving_us):
    monkeypatch.setattr(extent, "PART_OPERATORS", most)
    monkeypatch.setattr(extent, limit, most)
    scope = scope_of(Run(SYNCED_STEP * 5).rank())
    speedup = speedup_of(scope, {"Long": 2})
    table = what_if_table(scope, speedup, first_part=limit == "PART_OPERATORS")
    assert table.data["step"].tolist() == steps
    assert table.data["saving"].sum() == saving_us * 1000
    assert "path-in-part" in [notice.code for notice in table.notices]


@pytest.mark.parametrize("name", ["MatMulV3", "FlashAttentionScore", "hcom_reduceScatter_"])
def test_the_demo_is_predicted_on_the_rank_that_the_others_wait_for(demo, name):
    """Its own simulator runs four ranks together, and the capture records no events."""

    def total_us(step):
        (ranks,) = simulate(step, len(rank.operators))
        executions = ranks[LATE_RANK].executions
        return (executions["end_ns"].max() - executions["start_ns"].min()) / 1000

    rank, step = ranks_in(demo)[LATE_RANK], training_step()
    faster = [replace(o, duration_us=o.duration_us / 2) if o.type == name else o for o in step]
    truth_us = total_us(step) - total_us(faster)
    low_us, high_us = savings_us(rank, {name: 2})
    assert low_us >= 0.75 * truth_us
    assert high_us == pytest.approx(truth_us, rel=0.02)


def test_the_reference_values_of_a_real_profile():
    rank = ranks_in(corpus("exported/cnn-2rank-l2"))[0]
    for faster, saving_us in (("Conv2D*", 0), ("Foreach*", 1129), ("hcom_*", 49_987)):
        assert savings_us(rank, {faster: 2}) == pytest.approx((saving_us, saving_us), abs=1)
    assert savings_us(rank, host=inf) == pytest.approx((16_534, 16_534), rel=0.01)


def test_a_real_level_0_trace_refuses_a_faster_host_and_its_database_does_not():
    with pytest.raises(CannotTell):
        predict(ranks_in(corpus("exported/cnn-2rank-l0"))[0], host=2)
    assert savings_us(ranks_in(corpus("exported/cnn-2rank-db-l0"))[0], host=2)[0] > 5000
