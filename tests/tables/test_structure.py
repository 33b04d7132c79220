"""The tables of a model's structure, on runs built from known parts."""

import pytest

from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.choosing import choose_scope
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.query import Query, view_of
from tests.support import models as m
from tests.support.build import scope_of
from tests.support.models import Kernel, rank_running


def rows(name, rank, **narrowing):
    table = find_table(name).build(scope_of(rank, **narrowing))
    return [table.data.row(int(row)) for row in view_of(table, Query()).rows]


def facts(rank, **narrowing):
    return {row["fact"]: row for row in rows("model-facts", rank, **narrowing)}


def values(found):
    return {name: row["value"] for name, row in found.items()}


@pytest.fixture(scope="module")
def training():
    step = m.micro_batch(6) * 2 + [Kernel("hcom_allReduce_", 500)] + m.optimizer()
    return rank_running(m.in_steps(step, step))


def test_phases_add_up_to_their_step(training):
    phases = rows("phases", training, step=1)
    (step,) = rows("steps", training, step=1)
    for key in ("computing", "notOverlapped", "free"):
        assert sum(phase[key] for phase in phases) == step[key]
    # 2 kernels of input, 6 layers of 11 and 3 of the head, each with 1 µs after it.
    assert (phases[0]["computing"], phases[0]["free"]) == ((6 + 6 * 180 + 35) * 1000, 71_000)
    assert [phase["layers"] for phase in phases] == [6, 6, 6, 6, 0]
    assert phases[3]["notOverlapped"] == 500_000


def test_blocks_count_their_runs_and_share_the_computing(training):
    blocks = {(row["phase"], row["block"]): row for row in rows("blocks", training)}
    attention = blocks["forward", "attention"]
    assert (attention["count"], attention["medianTime"], attention["kernels"]) == (24, 115_000, 144)
    assert blocks["backward", "communication"]["share"] is None
    assert sum(row["share"] or 0 for row in blocks.values()) == pytest.approx(100)


@pytest.mark.parametrize(
    ("narrowing", "count", "computing_us"),
    [
        ({"phase": "optimizer"}, 8, 120),
        ({"phase": "forward", "layer": 3}, 44, 4 * 180),
        ({"step": 2, "phase": "forward", "block": "mlp"}, 60, 12 * 65),
    ],
)
def test_a_part_of_the_model_is_a_scope(training, narrowing, count, computing_us):
    operators = rows("operators", training, **narrowing)
    assert len(operators) == count
    assert all(row[key] == value for row in operators for key, value in narrowing.items())
    steps = rows("steps", training, **narrowing)
    assert sum(step["computing"] for step in steps) == computing_us * 1000
    assert sum(step["free"] for step in steps) <= count * 1000


def test_a_part_that_the_profile_lacks_is_refused_with_those_it_has(training):
    profile = scope_of(training).profile
    assert choose_scope(profile, phase="Backward", layer=5).parts == {
        "phase": "backward",
        "layer": 5,
    }
    with pytest.raises(UsageError, match=r"no phase decode\. The phases are: forward, backward"):
        choose_scope(profile, phase="decode")
    with pytest.raises(UsageError, match="no layer 6"):
        choose_scope(profile, layer=6)


def test_the_typical_layer_survives_stray_and_lost_rows():
    layers = [m.layer() for _ in range(11)]
    for number, layer in enumerate(layers):
        layer[3] = layer[3]._replace(us=50 + number, gap_us=7)
    layers[2].insert(4, Kernel("hcom_allGather_", 900))
    del layers[5][1]
    run = m.embedding() + [kernel for layer in layers for kernel in layer] + m.head()
    typical = rows("typical-layer", rank_running(m.in_steps(run)))
    assert [row["opType"] for row in typical] == [kernel.type for kernel in m.layer()]
    assert [row["position"] for row in typical] == list(range(11))
    assert [row["count"] for row in typical] == [11, 10, 11, 11, 10, *[11] * 6]
    spread = [typical[3][key] for key in ("p10Time", "medianTime", "p90Time", "gapBefore")]
    assert spread == [51_000, 55_000, 59_000, 7_000]
    assert typical[1]["inputShape"] == "256,512;1536,512"


@pytest.mark.parametrize(
    ("position", "change", "cause", "measure"),
    [
        (3, {"us": 120}, "FlashAttentionScore", "computing"),
        (9, {"us": 900}, "MoeDistributeDispatchV2", "communication"),
        (7, {"gap_us": 400}, "idle", "idle"),
        (3, {"us": 60}, None, None),
    ],
)
def test_an_outlier_names_its_cause(position, change, cause, measure):
    layer = m.attention() + m.moe()
    odd = [*layer[:position], layer[position]._replace(**change), *layer[position + 1 :]]
    run = m.in_steps(m.embedding() + layer * 4 + odd + layer * 4 + m.head())
    found = [
        (r["layer"], r["cause"], r["outlierIn"])
        for r in rows("layers", rank_running(run))
        if r["outlier"]
    ]
    assert found == ([(4, cause, measure)] if cause else [])


def test_a_longer_prefill_is_no_outlier():
    long = [kernel._replace(us=3 * kernel.us) for kernel in m.serving_pass(2048, 2, layers=6)]
    run = m.in_steps(*[m.serving_pass(2048, 2, layers=6)] * 4, long)
    assert not any(row["outlier"] for row in rows("layers", rank_running(run)))


def test_the_facts_of_a_training_step():
    run = m.in_steps(m.micro_batch(6) * 2 + m.optimizer())
    found = values(
        facts(rank_running(run, facts=Facts(chip="910B2")), chip_overrides={"peak_tflops": 500})
    )
    sizes = {"layers": 6, "repeats": 6, "hiddenSize": 512, "tokensPerPass": 256, "heads": 4}
    sizes |= {"headSize": 128, "kvHeads": 4, "sequenceLength": 256, "ffnSize": 1024}
    sizes |= {"vocabulary": 32000, "microBatches": 2, "tokensPerStep": 512}
    assert found.items() >= sizes.items()
    step_us = sum(kernel.us + kernel.gap_us for kernel in run) - 1
    assert found["tokensPerSecond"] == pytest.approx(512e6 / step_us)
    weights = 6 * (4 * 512 * 512 + 3 * 512 * 1024) + 512 * 32000
    flop = 2 * (6 * weights * 256 + 6 * 3 * 4 * 256 * 256 * 512)
    assert found["modelFlop"] == flop
    assert found["mfu"] == pytest.approx(100 * flop / 500e6 / step_us, abs=1e-3)


def test_recomputation_is_not_the_models_arithmetic():
    start = m.embedding() + m.layer() * 4 + m.loss()
    plain, again = (
        values(facts(rank_running(m.in_steps(start + layer * 4 + m.optimizer()))))
        for layer in (m.layer_backward(), m.layer() + m.layer_backward())
    )
    assert (again["modelFlop"], again["tokensPerStep"]) == (plain["modelFlop"], 256)


def test_a_decode_reads_its_weights_and_some_experts():
    step = m.serving_pass(8, 8, feed_forward=m.moe)
    found = facts(rank_running(m.in_steps(step, step, step)))
    sizes = {"heads": 4, "kvHeads": 2, "experts": 8, "expertsPerToken": 2, "tokensPerStep": 8}
    assert values(found).items() >= sizes.items()
    shared, experts = 2 * (4 * (4 * 512 * 512 + 16 * 512) + 32000 * 512), 2 * 4 * 8 * 512 * 384
    assert (found["weightBytes"]["value"], found["weightBytes"]["high"]) == (
        shared,
        shared + experts,
    )
    step_ns = 1000 * sum(kernel.us + kernel.gap_us for kernel in step)
    assert found["bandwidth"]["value"] == pytest.approx(shared / step_ns, abs=1e-3)
    assert "mfu" not in found


def test_without_shapes_only_the_counts_are_facts():
    found = facts(rank_running(m.in_steps(m.micro_batch() + m.optimizer()), shapes=False))
    assert values(found) == {"layers": 4, "repeats": 4, "microBatches": 1}


def test_a_cut_pass_gives_no_throughput():
    found = facts(rank_running(m.serving_pass(8, 8, layers=8)[:53]))
    assert found["layers"]["basis"].startswith("at least")
    assert not found.keys() & {"tokensPerSecond", "bandwidth"}


@pytest.mark.parametrize("name", ["phases", "layers", "blocks", "typical-layer", "model-facts"])
def test_a_benchmark_says_that_it_has_no_layers(name):
    table = find_table(name).build(scope_of(rank_running(m.kernels("MatMul", "Add") * 20)))
    assert not table
    assert "No layers were found" in table.why_empty
