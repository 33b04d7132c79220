"""The expected values are model-labelled: derived from the rows, not confirmed by their authors."""

import pytest

from ascend_viewer import open_profile
from tests.support.corpus import corpus

TRAINING = "llm-train-4rank"


def table(path, name, **scope):
    return open_profile(corpus(f"exported/{path}")).table(name, **scope)


def facts(path, **scope):
    return table(path, "model-facts", **scope).set_index("fact")["value"].to_dict()


@pytest.mark.parametrize(
    ("rank", "order", "sums", "optimizer_ms", "medians", "tflop", "mfu"),
    [
        (0, "ffbbo", [60_510, 147_344, 23_436], 643.603, [2_085, 4_895], 16.60, 7.6),
        (2, "fbfbo", [148_518, 228_707, 23_224], 551.831, [2_087, 4_924], 24.24, 11.1),
    ],
)
def test_pipeline_stages(rank, order, sums, optimizer_ms, medians, tflop, mfu):
    phases, layers = (table(TRAINING, name, rank=rank) for name in ("phases", "layers"))
    assert "".join(phase[0] for phase in phases["phase"]) == order
    computing = phases.groupby("phase")["computing"].sum()
    assert list(computing[["forward", "backward", "optimizer"]]) == pytest.approx(sums, abs=1)
    assert phases["startTime"].iloc[-1] == pytest.approx(optimizer_ms, abs=1e-3)
    usual = layers.groupby("phase")["computing"].median()
    assert list(usual[["forward", "backward"]]) == pytest.approx(medians, abs=1)
    assert not (layers["outlierIn"] == "computing").any()
    sizes = table(TRAINING, "typical-layer", rank=rank).groupby(["phase", "block"]).size()
    assert list(sizes) == [25, 11, 26, 5]
    found = facts(TRAINING, rank=rank)
    expected = {"layers": 14, "microBatches": 2, "hiddenSize": 1024, "heads": 16, "headSize": 128}
    expected |= {"kvHeads": 8, "ffnSize": 3072, "sequenceLength": 4096, "tokensPerStep": 8192}
    assert found.items() >= expected.items()
    assert (round(found["modelFlop"] / 1e12, 2), round(found["mfu"], 1)) == (tflop, mfu)
    assert found["tokensPerSecond"] == pytest.approx(10_113, rel=2e-3)


def test_the_head_and_the_loss_of_the_last_stage():
    head = table(TRAINING, "blocks", rank=2).query("block == 'head'")
    assert (round(head["totalTime"].sum()), round(head["share"].sum())) == (178_777, 45)
    assert facts(TRAINING, rank=2)["vocabulary"] == 151_936


def test_a_decode_with_alternating_layers():
    path = "llm-infer-longcat"
    found = facts(path)
    expected = {"layers": 28, "repeats": 14, "hiddenSize": 3072, "heads": 8, "ffnSize": 6144}
    expected |= {"experts": 32, "expertsPerToken": 12, "vocabulary": 16_384, "tokensPerStep": 4}
    assert found.items() >= expected.items()
    assert found["tokensPerSecond"] == pytest.approx(349, rel=0.02)
    weights = table(path, "model-facts").set_index("fact").loc["weightBytes"]
    assert [round(weights[end] / 1e9, 2) for end in ("value", "high")] == [2.50, 6.73]
    layers = table(path, "layers")
    assert list(layers["kind"]) == ["attention+moe+mlp", "attention+mlp"] * 70
    # Attention's twin on the AI CPU runs ahead and is hidden, so it slows no layer.
    assert not (layers["cause"] == "FusedInferAttentionScore").any()
    kernels = table(path, "typical-layer").query("block != 'communication'").groupby("kind")
    assert list(kernels.size()) == [11, 20]
    assert list(kernels["medianTime"].sum()) == pytest.approx([159, 318], rel=0.02)


def test_a_part_of_one_decode_step():
    path = "vllm-moe-decode-graph"
    layers = table(path, "layers")
    assert list(layers["count"]) == [15, 15, 15, 15, 10]
    assert list(layers["cut"]) == [False] * 4 + [True]
    assert (round(layers["computing"][0]), layers["cause"][0]) == (
        76_825,
        "MoeDistributeDispatchV2",
    )
    expected = {"hiddenSize": 2048, "heads": 32, "headSize": 128, "kvHeads": 4, "experts": 16}
    expected |= {"expertsPerToken": 8, "tokensPerPass": 12, "layersInStatistics": 48}
    assert facts(path).items() >= expected.items()


def test_a_list_without_a_whole_layer():
    assert facts("310p-llm-prefill-head") == {"hiddenSize": 2048, "tokensPerPass": 3072}


def test_unfused_attention_without_backward():
    path = "kernels-2023-arith"
    assert list(table(path, "phases")["phase"]) == ["forward", "optimizer"]
    assert list(table(path, "layers")["count"]) == [35, 35]
    expected = {"hiddenSize": 12_288, "heads": 3, "headSize": 512, "tokensPerPass": 4096}
    assert facts(path).items() >= expected.items()


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("cnn-2rank-l2", [68, 119, 4]),
        ("cnn-2rank-l0", [68, 119, 4]),
        ("cnn-2rank-db-l2", [68, 119, 4]),
        ("trace-only-2024", [76, 106, 80]),
    ],
)
def test_host_events_give_phases_without_layers(path, counts):
    assert table(path, "layers").empty
    found = [
        sum(len(table(path, name, phase=phase)) for name in ("operators", "communication"))
        for phase in ("forward", "backward", "optimizer")
    ]
    assert found == counts


@pytest.mark.parametrize(
    "path",
    ["triton-matmul-48col", "mul-three-ways-l0", "gan-2021-before-after", "old-timeline-2rank"],
)
def test_no_layers_are_invented(path):
    assert table(path, "layers").empty
