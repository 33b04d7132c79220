"""The roofline and the chip on the corpus's profiles."""

import numpy as np
import pytest

from ascend_viewer.analysis.kernels.chips import chip_of, likeliest_chip
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.findings import all_findings
from ascend_viewer.tables.definitions.kernels.efficiency import roofline_table
from tests.support.corpus import corpus
from tests.support.findings import said


def scopes_in(folder, **narrowing):
    profiles = open_profiles([folder])
    return [Scope(one, rank, **narrowing) for one in profiles for rank in one.ranks]


def rows_of(name, kind, **narrowing):
    data = roofline_table(scopes_in(corpus(name), **narrowing)[0]).data
    return [row for row in map(data.row, range(len(data))) if row["opType"] == kind]


@pytest.mark.parametrize("kind", ["exported", "raw", "field"])
def test_no_profile_shows_an_impossible_share_without_saying_why(kind):
    checked = 0
    for folder in sorted(filter(lambda path: path.is_dir(), corpus(kind).iterdir())):
        try:
            scopes = [scope for scope in scopes_in(folder) if scope.rank.operators]
        except ProfileError:
            continue
        for scope in scopes:
            # With the likeliest variant, a profile that names only a family has shares too.
            if not chip_of(scope).cube_cores and (chip := likeliest_chip(scope)).cube_cores:
                scope = Scope(scope.profile, scope.rank, chip=chip.name)
            table = roofline_table(scope)
            check_roofline(table, scope.rank.operators, folder.name)
            checked += len(table)
    assert checked > 100


def check_roofline(table, operators, name):
    data = table.data
    computes = ~operators["is_communication"] & (operators["duration_ns"] > 0)
    assert data["totalTime"].sum() == operators["duration_ns"][computes].sum(), name
    assert not (data["mfu"] > 100).any(), name
    is_explained = data["ceilingNote"].known
    assert (is_explained | ~(data["ceilingShare"] > 100)).all(), name
    assert (is_explained | ~(data["ceilingShareAtMost"] > 100)).all(), name
    has_reason = is_explained | data["estimate"].matches("^none|^only")
    assert (has_reason | ~np.isnan(data["ceilingShare"])).all(), name
    if "aic_mac_time(us)" in operators:
        for row in np.flatnonzero(data["mfu"] > 0):
            runs = table.operators_of(row)
            runs = runs[~operators["has_bad_counters"][runs]]
            at_peak_us = data["mfu"][row] / 100 * data["avgTime"][row] / 1000
            if len(runs):
                assert at_peak_us <= 1.01 * operators["aic_mac_time(us)"][runs].mean() + 0.01, name


def test_padded_experts_and_inference_attention():
    name = "exported/llm-infer-longcat"
    experts = max(rows_of(name, "GroupedMatmul"), key=lambda row: row["flops"])
    # Its cube units work for 2.72 µs on average, and INT8 has twice the peak.
    assert experts["flops"] == pytest.approx(2.7227 * 24 * 1800 * 8192 * 2, rel=0.002)
    (prolog,) = rows_of(name, "MlaPrologV3", chip="A3")
    assert prolog["ceilingShare"] == pytest.approx(100 * 18.8e6 / 1800 / 31_000, abs=0.5)
    attention = {row["accCore"]: row for row in rows_of(name, "FusedInferAttentionScore")}
    assert (
        attention["MIX_AIC"]["flops"] is None and attention["MIX_AIC"]["ceilingShareAtMost"] < 100
    )
    assert "AI CPU" in attention["AI_CPU"]["estimate"]


@pytest.mark.parametrize(
    ("name", "kind", "chip", "mfu"),
    [
        ("field/fp8-matmul", "QuantBatchMatmulV3", None, 79.5),
        ("field/fp8-matmul", "QuantBatchMatmulV3", "950PR_9589", 79.5),
        ("exported/310p-llm-prefill-head", "MatMulV2", None, 33.3),
        ("exported/310p-llm-prefill-head", "MatMulV2", "310P", 33.3),
    ],
)
def test_the_share_of_the_peak_on_other_chips(name, kind, chip, mfu):
    largest = max(rows_of(name, kind, chip=chip), key=lambda row: row["flops"])
    assert largest["mfu"] == pytest.approx(mfu, abs=0.05)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("310b-scatter-pair", ("310B", 1, 1250)),
        ("310p-llm-prefill-head", ("310P", 8, 1150)),
        ("triton-matmul-48col", ("950", 28, 1650)),
        ("grouped-matmul-metric-sets", ("910B3", 20, 1800)),
        ("gan-2021-before-after", ("910A", 32, 1000)),
    ],
)
def test_an_export_is_given_no_chip_that_it_contradicts(name, expected):
    chips = map(chip_of, scopes_in(corpus(f"exported/{name}")))
    assert {(chip.name, chip.cube_cores, chip.core_mhz) for chip in chips} == {expected}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("910b-eye-l1", "no output shape"),
        ("910b-div-node-info", "for this kernel"),
        ("910b-matmul-torch-l0", "level 1"),
    ],
)
def test_the_true_reason_for_no_estimate(name, reason):
    (estimate,) = roofline_table(scopes_in(corpus(f"raw/{name}"))[0]).data["estimate"].tolist()
    assert reason in estimate


def test_padding_the_vocabulary_ranks_above_the_vaguer_advice_on_kernels():
    scope = scopes_in(corpus("exported/llm-train-4rank"))[2]
    findings = {one.rule.id: one for one in all_findings(scope)}
    assert findings["K7"].saving_ns > max(findings["K4"].saving_ns, findings["K6"].saving_ns)
    assert "151936 to 152064" in said(findings["K7"]) and "weights" not in said(findings["K6"])
