"""Each run is built from known parts, so its right structure follows from how it was built."""

import itertools

import numpy as np
import pytest

from ascend_viewer.analysis.structure.inference import structure_of
from tests.support import models as m
from tests.support.models import Kernel, kernels, rank_running

SEND = [Kernel("hcom_send_")]


def structure(run, **options):
    return structure_of(rank_running(run, **options))


def passes(found):
    return list(zip(found.passes["phase"].tolist(), found.passes["layer_count"], strict=True))


def stretches(found, *names):
    """Each run of equal labels, with its length."""
    rows = (found.operators.row(i) for i in range(len(found.operators)))
    labels = (tuple(row[name] for name in names) for row in rows)
    return [(*label, len(list(same))) for label, same in itertools.groupby(labels)]


@pytest.mark.parametrize("shapes", [True, False])
def test_a_training_step_is_cut_into_its_parts(shapes):
    found = structure(m.in_steps(m.micro_batch(2) + m.optimizer()), shapes=shapes)
    # Without shapes nothing tells the gradients' norm from the embedding's backward.
    clipping = 2 * (not shapes)
    assert stretches(found, "phase", "layer", "block") == [
        ("forward", None, "input", 2),
        *(("forward", 0, "attention", 6), ("forward", 0, "mlp", 5)),
        *(("forward", 1, "attention", 6), ("forward", 1, "mlp", 5)),
        *(("forward", None, "head", 3), ("backward", None, "head", 5)),
        *(("backward", 1, "mlp", 7), ("backward", 1, "attention", 8)),
        *(("backward", 0, "mlp", 7), ("backward", 0, "attention", 8)),
        ("backward", None, "input", 1 + clipping),
        ("optimizer", None, None, 4 - clipping),
    ]


def test_micro_batches_are_numbered_within_each_step():
    step = m.micro_batch() * 2 + m.optimizer()
    found = structure(m.in_steps(step, step))
    one_step = [
        ("forward", 0),
        ("backward", 0),
        ("forward", 1),
        ("backward", 1),
        ("optimizer", None),
    ]
    assert [label[:2] for label in stretches(found, "phase", "pass")] == one_step * 2


def test_a_middle_stage_has_passes_but_no_head():
    forward, backward = m.layer() * 3 + SEND, m.layer_backward() * 3 + SEND
    found = structure(m.in_steps(SEND + forward * 2 + backward * 2 + m.optimizer()))
    assert passes(found) == [("forward", 3)] * 2 + [("backward", 3)] * 2
    assert not found.operators["block"].isin("head").any()
    assert (found.operators["layer_row"] >= 0).sum() == 2 * 3 * (11 + 15)


@pytest.mark.parametrize("dense", [1, 3])
def test_dense_layers_then_experts(dense):
    forward = m.layer() * dense + (m.attention() + m.moe()) * 6
    backward = (m.moe_backward() + m.attention_backward()) * 6 + m.layer_backward() * dense
    found = structure(m.in_steps(m.embedding() + forward + m.loss() + backward))
    kinds = ["attention+mlp"] * dense + ["attention+moe"] * 6
    assert found.layers["kind"].tolist() == kinds + kinds[::-1]
    assert passes(found) == [("forward", dense + 6), ("backward", dense + 6)]


def test_a_shared_expert_among_the_routed_ones_is_part_of_their_block():
    routed = m.moe()
    block = routed[:4] + m.mlp()[1:4] + routed[4:]
    assert set(structure((m.attention() + block) * 4).layers["kind"].tolist()) == {"attention+moe"}


def test_alternating_attention_is_told_apart_by_its_kernel():
    gated = [
        m.norm(8),
        m.linear(8, 512, 512),
        *kernels("CausalConv1d", "Swish", "RecurrentGatedDeltaRule"),
    ]
    gated += [*kernels("RmsNorm", "Swish"), m.linear(8, 512, 512), Kernel("Add")]
    full = m.attention(8, "PagedAttention", 8)
    full[2:2] = kernels("GatherV2", "Slice", "Neg", "ConcatD", "Tile", "Cos", "Sin")
    group = (gated + m.mlp(8)) * 3 + full + m.mlp(8)
    found = structure(m.embedding(8) + group * 3 + m.head(8))
    kinds = ["attention+mlp (CausalConv1d)"] * 3 + ["attention+mlp (PagedAttention)"]
    assert found.layers["kind"].tolist() == kinds * 3
    assert passes(found) == [("decode", 12)]


@pytest.mark.parametrize("between", [m.loss(), SEND, []], ids=["head", "receive", "no seam"])
def test_recomputed_layers_take_the_numbers_of_their_backward(between):
    again = (m.layer() + m.layer_backward()) * 6
    found = structure(m.in_steps(m.embedding() + m.layer() * 6 + between + again + m.optimizer()))
    expected = [("forward", n, 11) for n in range(6)]
    for n in reversed(range(6)):
        expected += [("recompute", n, 11), ("backward", n, 15)]
    assert [s for s in stretches(found, "phase", "layer") if s[1] is not None] == expected
    assert passes(found) == [("forward", 6), ("backward", 6)]


def test_a_recomputed_activation_stays_in_its_backward_layer():
    backward = m.layer_backward()
    backward.insert(1, Kernel("SwiGlu"))
    found = structure(m.in_steps(m.embedding() + m.layer() * 5 + m.loss() + backward * 5))
    assert passes(found) == [("forward", 5), ("backward", 5)]
    assert found.operators["phase"].isin("recompute").sum() >= 4


def test_a_draft_model_follows_the_main_one():
    step = m.serving_pass(16, 8, layers=6) + m.serving_pass(8, 8, layers=1) * 3
    found = structure(m.in_steps(step, step))
    assert passes(found) == ([("decode", 6)] + [("decode", 1)] * 3) * 2
    assert list(found.passes["is_draft"][:4]) == [False, True, True, True]
    assert list(found.layers["layer"][:9]) == [0, 1, 2, 3, 4, 5, 6, 6, 6]


def test_a_draft_layer_in_training_is_not_a_recomputation():
    draft = m.head() + m.embedding() + m.layer() + m.loss() + m.layer_backward()
    between = kernels("EmbeddingDenseGrad", "LogSoftmaxGrad", "RmsNormGrad")
    run = m.embedding() + m.layer() * 6 + draft + between + m.layer_backward() * 6
    found = structure(m.in_steps(run))
    assert passes(found) == [("forward", 6), ("forward", 1), ("backward", 1), ("backward", 6)]
    assert list(found.layers["layer"]) == [*range(7), *reversed(range(7))]


@pytest.mark.parametrize("lag", [0, 5, 17])
def test_micro_batches_on_two_streams_are_followed_apart(lag):
    first = m.embedding() + m.layer() * 6 + m.head()
    second = [None] * lag + [kernel._replace(stream=2) for kernel in first]
    run = [kernel for pair in itertools.zip_longest(first, second) for kernel in pair if kernel]
    found = structure(m.in_steps(run))
    assert passes(found) == [("forward", 6)] * 2
    assert list(np.bincount(found.operators["pass"])) == [len(first)] * 2


@pytest.mark.parametrize(
    ("tokens", "sequences", "phase"),
    [(8, 8, "decode"), (24, 8, "decode"), (64, 8, "forward"), (2048, 2, "prefill")],
)
def test_shapes_tell_a_prefill_from_a_decode(tokens, sequences, phase):
    found = structure(m.serving_pass(tokens, sequences))
    assert passes(found) == [(phase, 4)]
    assert (found.passes["tokens"][0], found.passes["sequences"][0]) == (tokens, sequences)


def test_logits_for_every_token_without_a_cache_are_no_decode():
    assert passes(structure(m.embedding() + m.layer() * 4 + m.head())) == [("forward", 4)]


@pytest.mark.parametrize("layers", [2, 3, 8])
def test_passes_of_any_length_end_at_the_sampled_token(layers):
    assert passes(structure(m.serving_pass(8, 8, layers) * 7)) == [("decode", layers)] * 7


def test_a_capture_that_starts_in_mid_pass_keeps_the_layers_numbers():
    whole = m.serving_pass(8, 8, layers=8)
    found = structure(whole[2 + 4 * 11 + 7 :] + whole * 3)
    assert list(found.layers["layer"][:11]) == [5, 6, 7, *range(8)]
    assert list(found.passes["is_cut"]) == [True, False, False, False]
    assert found.operators["block"][0] is None


def test_a_layer_that_the_capture_cuts_is_marked():
    found = structure(m.serving_pass(8, 8, layers=8)[: 2 + 4 * 11 + 9])
    assert list(found.layers["is_cut"]) == [False] * 4 + [True]


@pytest.mark.parametrize("lost", ["FlashAttentionScore", "SwiGlu"])
def test_a_layer_whose_anchor_was_lost_still_counts(lost):
    damaged = [kernel for kernel in m.layer() if kernel.type != lost]
    found = structure(m.embedding() + m.layer() * 5 + damaged + m.layer() * 5 + m.head())
    assert passes(found) == [("forward", 11)]
    assert [(notice.code, notice.count) for notice in found.notices] == [("layers-incomplete", 1)]


@pytest.mark.parametrize("seed", range(5))
def test_stray_kernels_and_collectives_change_no_count(seed):
    random, run = np.random.default_rng(seed), m.micro_batch(12) * 2 + m.optimizer()
    for place in sorted(random.integers(0, len(run), 60), reverse=True):
        run.insert(place, Kernel(random.choice(["hcom_allReduce_", "TensorMove", "MemSet"])))
    assert passes(structure(m.in_steps(run))) == [("forward", 12), ("backward", 12)] * 2


def test_unfused_attention_and_norms():
    norm = kernels("Pows", "ReduceMean", "Add", "Rsqrt", "Mul")
    attend = kernels("MatMul", "BatchMatMul", "Add", "SoftmaxV2", "BatchMatMul", "MatMul", "Add")
    expand = kernels("MatMul", "Gelu", "MatMul", "Add")
    found = structure(
        m.embedding() + (norm + attend + norm + expand) * 5 + norm + kernels("MatMul")
    )
    assert passes(found) == [("forward", 5)]
    assert stretches(found, "block")[1:3] == [("attention", 12), ("mlp", 9)]


def renamed(run):
    return [
        kernel._replace(type=kernel.type.replace("FlashAttentionScore", "Mixer")) for kernel in run
    ]


@pytest.mark.parametrize("shapes", [True, False])
def test_an_unknown_attention_kernel_gives_repeats_without_blocks(shapes):
    found = structure(m.in_steps(renamed(m.micro_batch(9) * 3 + m.optimizer())), shapes=shapes)
    assert found.method == "repetition"
    assert passes(found) == [("forward", 9), ("backward", 9)] * 3
    assert not found.operators["block"].known.any()
    assert set(found.layers["end"] - found.layers["start"]) == {11, 15}


def test_a_users_pattern_turns_repeats_into_layers(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path))
    (tmp_path / "kernel_roles.toml").write_text('attention = ["mixer"]')
    assert structure(renamed(m.micro_batch())).method == "landmarks"


def test_a_convolutional_network_has_phases_but_no_layers():
    forward = kernels("Conv2D", "BNTrainingUpdate", "Relu", "Conv2D", "Add", "Relu") * 12
    backward = kernels("ReluGrad", "Conv2DBackpropInput", "Conv2DBackpropFilter") * 24
    seed = [Kernel("OnesLike", 1, "1", "1"), Kernel("MatMul")]
    found = structure(m.in_steps(forward + seed + backward + kernels("ApplyMomentum") * 5))
    assert found.method is None
    assert stretches(found, "phase") == [("forward", 72), ("backward", 74), ("optimizer", 5)]


@pytest.mark.parametrize(
    "run",
    [
        kernels("FlashAttentionScore") * 50,
        kernels("FlashAttentionScore", "FlashAttentionScoreGrad") * 50,
        kernels("MatMul", "Gelu", "MatMul") * 50,
        kernels("hcom_allReduce_", "hcom_send_") * 5,
        kernels("Add"),
    ],
)
def test_a_kernel_benchmark_has_no_structure(run):
    found = structure(run)
    assert found.method is None
    assert not found.has_phases


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_kernels_make_no_layers(seed):
    run = m.micro_batch(6) + m.serving_pass(8, 8, feed_forward=m.moe) + SEND + m.optimizer()
    order = np.random.default_rng(seed).permutation(len(run))
    assert structure([run[i] for i in order]).method is None


@pytest.mark.parametrize("seed", range(40))
def test_any_piece_of_a_damaged_run_gets_consistent_labels(seed):
    random = np.random.default_rng(seed)
    again = m.embedding() + m.layer() * 4 + m.loss() + (m.layer() + m.layer_backward()) * 4
    run = m.in_steps(m.micro_batch() * 2 + m.optimizer(), again + SEND, m.serving_pass(8, 8) * 2)
    first, last = sorted(random.choice(len(run), 2, replace=False))
    run = [k for k in run[first:last] if random.random() > 0.02 * (seed % 4)] or run[:1]
    found = structure(renamed(run) if seed % 5 == 0 else run)
    layers = found.layers
    assert (layers["start"] < layers["end"]).all()
    assert (layers["end"][:-1] <= layers["start"][1:]).all()
    assert (layers["layer"] >= 0).all()
    assert found.operators["phase"].known[found.operators["layer_row"] >= 0].all()


def test_unmarked_training_steps_are_not_layers():
    step = renamed(m.micro_batch(1) + m.optimizer())
    assert not structure(m.in_steps(step * 5)).layers
