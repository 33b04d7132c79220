"""Real rows in another order, so that the right answer follows from the rearrangement."""

import numpy as np
import pytest

from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import Frame, unknown_like
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of
from tests.support.corpus import SAMPLE_S, corpus

_KEPT = ("name", "type", "core", "duration_ns", "stream", *TENSOR_COLUMNS)
FOUR_PASSES = [("forward", 14)] * 2 + [("backward", 14)] * 2


def operators(path):
    return open_profiles([corpus(path)])[0].ranks[0].operators.select(*_KEPT)


@pytest.fixture(scope="module")
def training():
    return operators(SAMPLE_S)


def rows(table, first, last):
    return table.take(slice(first, last + 1))


def structure(*parts):
    run = Frame.concat(parts)
    durations = run["duration_ns"] + 1000
    run = run.assign(start_ns=np.cumsum(durations) - durations, step=np.ones(len(run), np.int32))
    return structure_of(rank_of(operators=run))


def passes(found):
    return list(zip(found.passes["phase"].tolist(), found.passes["layer_count"], strict=True))


def test_without_shapes(training):
    bare = {name: unknown_like(training[name], len(training)) for name in TENSOR_COLUMNS}
    assert passes(structure(training.assign(**bare))) == FOUR_PASSES


def test_unknown_kernel_names(training):
    names = training["type"].map(lambda name: f"k{sum(map(ord, name))}x{len(name)}")
    found = structure(
        training.assign(type=names.only(training["stream"] >= 0).fill(training["type"]), name=names)
    )
    assert found.method == "repetition"
    assert list(found.passes["layer_count"]) == [14] * 4


@pytest.mark.parametrize("seed", range(6))
def test_one_row_in_a_hundred_lost(training, seed):
    kept = np.random.default_rng(seed).random(len(training)) > 0.01
    counts = structure(training.take(kept)).passes["layer_count"]
    assert len(counts) == 4
    assert (counts >= 13).all() and (counts <= 14).all() and counts.sum() >= 55


def test_recomputation(training):
    again = [rows(training, 38, 68), rows(training, 921, 956)] * 14
    found = structure(rows(training, 0, 441), *again, rows(training, 1902, 2462))
    assert passes(found) == [("forward", 14), ("backward", 14)]
    recomputed = found.layers.take(found.layers["phase"].isin("recompute"))
    assert list(recomputed["layer"]) == list(reversed(range(14)))
    assert set(recomputed["end"] - recomputed["start"]) == {31}


def test_a_start_in_mid_pass(training):
    found = structure(rows(training, 200, 2462))
    assert list(found.layers["layer"][:9]) == [*range(6, 14), 0]


def test_dense_layers_then_experts_and_a_draft_layer():
    experts, dense = (
        operators("exported/vllm-moe-decode-graph"),
        operators("exported/llm-infer-longcat"),
    )
    start, layer, head = rows(experts, 27, 28), rows(experts, 44, 58), rows(dense, 720, 725)
    found = structure(start, *[rows(dense, 279, 290)] * 3, *[layer] * 58, head, start, layer, head)
    assert passes(found) == [("decode", 61), ("decode", 1)]
    assert found.layers["kind"].tolist() == ["attention+mlp"] * 3 + ["attention+moe"] * 59


@pytest.mark.parametrize("streams", [(2, 3), (2, 2)])
def test_two_micro_batches_row_by_row(training, streams):
    one = rows(training, 1, 440)
    both = one.take(np.repeat(np.arange(len(one)), 2))
    found = structure(both.assign(stream=np.tile(np.int32(streams), len(one))))
    assert set(found.passes["layer_count"]) == {14}
