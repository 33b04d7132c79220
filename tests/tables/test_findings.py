from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.kernels.chips import chip_of
from ascend_viewer.analysis.kernels.occupancy import core_counts, occupancy
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.findings import all_findings
from ascend_viewer.tables.definitions.kernels.efficiency import roofline_table
from ascend_viewer.tables.query import view_of
from tests.support.build import rank_of, scope_of
from tests.support.corpus import SAMPLE_S, corpus
from tests.support.findings import B4, finding, lines, said, verdict

RULES = "H1 H2 H3 H4 H6 H7 H8 K1 K2 K3 K4 K6 K7 K8 K9 K10 C1 C2 C4 C5 C8 C9 C10 V1"
RULES += " F1 F2 F3 F4 F5 F6 F7 H11"


def opened(path):
    profile = open_profiles([path])[0]
    return Scope(profile, profile.ranks[0])


def rows_of(scope):
    view = view_of(find_table("findings").build(scope))
    return [view.table.data.row(index) for index in view.rows]


def test_the_demos_deliberate_faults_are_found_and_sorted(demo):
    scope = opened(demo)
    rows = rows_of(scope)
    assert sorted(row["rule"] for row in rows) == sorted(RULES.split())
    savings = [row["saving"] for row in rows]
    # The late rank comes first, whatever its saving.
    assert savings[1:] == sorted(savings[1:], reverse=True)
    found = {row["rule"] for row in rows if row["state"] == "found"}
    assert found >= {"C1", "C4", "H1", "H2", "H7", "H8", "K1", "K3", "K6", "K7", "F6"}
    assert "rank 2" in said(finding("C4", scope)) and "32003" in said(finding("K7", scope))


def test_findings_follow_the_step(demo):
    scope = opened(demo)
    states = [finding("H8", replace(scope, step=step)).state for step in range(1, 6)]
    assert states == ["clean", "clean", "found", "clean", "clean"]


def test_reported_figures_alone_check_only_the_parts_of_a_step():
    rank = rank_of(reported_steps="step computing_us not_overlapped_us free_us\n 1 5 5 5")
    checked = [row for row in rows_of(scope_of(rank)) if row["state"] != "not checked"]
    assert {row["rule"]: row["saving"] for row in checked} == {"H1": 5000, "C1": 5000}


def test_level_0_checks_what_it_can_and_names_the_option_for_the_rest():
    rows = rows_of(scope_of(rank_of(operators="name start_us duration_us\n a 0 50\n b 100 50")))
    by_rule = {row["rule"]: row for row in rows}
    assert (rows[0]["rule"], rows[0]["saving"], rows[0]["priority"]) == ("H1", 50_000, "high")
    assert all("--task-time=l1" in by_rule[rule]["advice"] for rule in ("K1", "K2", "K3", "K6"))
    assert rows[-1]["state"] == "not checked"


RUNS = st.tuples(
    st.sampled_from(["Cast AI_VECTOR_CORE", "Sort AI_CPU", "Add AI_CORE", "hcom_send_ HCCL"]),
    st.integers(0, 3000),
    st.sampled_from([0, 2, 30, 900]),
)


NARROWINGS = [{}, {"step": 1}, {"step": 2}, {"range_ns": (500_000, 2_000_000)}]


@given(st.lists(RUNS, min_size=1, max_size=40), st.sampled_from(NARROWINGS))
def test_no_bound_exceeds_the_time_in_scope(runs, narrowing):
    header = "name step type core start_us duration_us blocks aiv_mte2_ratio"
    header += " input_shapes input_types output_shapes output_types"
    rows = (
        f"k {1 + place % 2} {kind} {start} {time} 3 0.1 9999 FLOAT 9999 FLOAT"
        for place, (kind, start, time) in enumerate(runs)
    )
    scope = scope_of(rank_of(B4, operators=lines(header, rows)), **narrowing)
    passed_ns = overlap_in(scope).window.total_ns
    for found in all_findings(scope):
        if found.state == "found":
            assert found.evidence["saving_ns"].min() >= 0
            assert found.saving_ns == found.evidence["saving_ns"].sum() <= passed_ns
            assert said(found)


def test_a_real_training_step():
    scope = opened(corpus(SAMPLE_S))
    first, second = all_findings(scope)[:2]
    assert first.rule.id == "C1" and "takes 420.2 ms" in said(first)
    # Sends and receives take 313,878 µs and move data for 803. Half of their wait can be saved.
    sends_ns = first.evidence["saving_ns"][first.evidence["name"].contains("batchSendRecv")].sum()
    assert abs(sends_ns / 1000 - (803 + 313_075 / 2)) < 1
    assert abs(first.saving_ns - sends_ns - (420_174_300 - 313_878_000)) < 1000
    assert (second.rule.id, verdict(second)) == ("H1", ("found", 158_558.0))
    assert "515 gaps of 0.1–1 ms add up to 106.2 ms" in said(second)
    layout = finding("K3", scope)
    # Of 13,707 µs, 628 belong to the rotary table, which is F7.
    assert 12.5e6 < layout.saving_ns <= 13_079_500 and "5.7% of the computing time" in said(layout)
    assert finding("K1", scope).state == "clean"
    assert finding("C2", scope).share < 0.5 and finding("K2", scope).share < 0.5


def test_a_real_step_against_its_chip():
    scope = opened(corpus(SAMPLE_S))
    chip, operators = chip_of(scope), scope.rank.operators
    assert (chip.name, chip.is_assumed) == ("910B4", True)
    unused = 1 - occupancy(operators["blocks"], core_counts(operators["core"], chip))
    assert (unused > 0).sum() == 630
    assert round(operators["duration_ns"][unused > 0].sum() / 1000) == 3041
    data = roofline_table(scope).data
    matmuls = data.take(data["opType"].contains("MatMul"))
    assert np.average(matmuls["mfu"], weights=matmuls["totalTime"]) == pytest.approx(69.0, abs=0.05)
    assert data["gbps"][data["inputShape"].isin("375815680")].max() == pytest.approx(794, abs=0.5)
