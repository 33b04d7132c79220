"""Inferred steps are held to the model's passes."""

import numpy as np
import pytest

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.demo.serving import BATCHES
from ascend_viewer.demo.serving_export import write_serving_demo
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.findings import lines
from tests.support.serving import DECODE

START, HEAD = ["Cast", "GatherV2"], ["RmsNorm", "MatMul", "ArgMaxV2", "Cast"]


def layer(attention="PagedAttention", extra=()):
    attend = ["RmsNorm", "MatMul", "Rope", *extra, attention, "MatMul", "Add"]
    return [*attend, "RmsNorm", "MatMul", "SwiGlu", "MatMul", "Add"]


def model(layers, **kwargs):
    return [*START, *layer(**kwargs) * layers, *HEAD]


def backward(layers):
    feed = ["MatMul", "SwiGluGrad", "MatMul", "RmsNormGrad"]
    return [*feed, "MatMul", "FlashAttentionScoreGrad", "MatMul", "RmsNormGrad"] * layers


def rank_from(*stretches, **tables):
    """Kernels of 5 µs every 6 µs, and a pause between two stretches."""
    rows, now = [], 0
    for stretch in stretches:
        rows += [f"{kind} {kind} {now + 6 * i} 5" for i, kind in enumerate(stretch)]
        now += 6 * len(stretch) + 100
    return rank_of(operators=lines("name type start_us duration_us", rows), **tables)


def sizes(*stretches):
    return steps_of(rank_from(*stretches)).operator_counts.tolist()


@pytest.mark.parametrize("attention", ["PagedAttention", "MysteryKernel"])
@pytest.mark.parametrize("layers", [3, 5, 9])
def test_the_layers_of_a_cut_pass_are_one_step(attention, layers):
    kernels = [*START, *layer(attention) * layers, *layer(attention)[:5]]
    assert sizes(kernels) == [len(kernels)]


def test_each_sampled_pass_is_a_step_in_any_order_of_kinds():
    prefill, decode = model(4, attention="FlashAttention", extra=["Slice"] * 5), model(4)
    for passes in ([prefill, decode, decode] * 2, [decode, prefill, prefill, decode, prefill]):
        assert sizes(*passes) == [len(one) for one in passes]


def test_a_draft_model_stays_in_its_step():
    step = model(8) + model(1) * 2
    assert sizes(step, step, step) == [len(step)] * 3


def test_the_rest_of_a_pass_that_began_before_the_capture_is_no_step():
    whole = model(8)
    rest = whole[2 + 5 * len(layer()) :]
    steps = steps_of(rank_from(rest, whole, whole, whole))
    assert steps.operator_counts.tolist() == [len(whole)] * 3


def test_steps_that_the_capture_cut_into_are_not_steady():
    whole = model(8)
    rank = rank_from(whole, whole[: 2 + 3 * len(layer())])
    assert (len(steps_of(rank)), steady_of(rank).numbers.tolist()) == (2, [1])
    step = [*START, *layer("FlashAttentionScore") * 4, "OnesLike", *backward(4), "ApplyAdamW"]
    assert steady_of(rank_from(step[30:], step, step, step[:-20])).numbers.tolist() == [2, 3]


def test_micro_batches_end_with_their_optimizer_however_small():
    batch = [*START, *layer("FlashAttentionScore") * 3, "MatMul", "OnesLike", *backward(3)]
    step = [*batch * 4, "ApplyAdamW"]
    assert sizes(step) == [len(step)] and sizes(step, step) == [len(step)] * 2
    assert kinds_of(rank_from(step, step))["kind"].tolist() == ["train"] * 2


def test_annotations_divide_a_stated_step_that_holds_many_batches():
    kernels = model(3) * 3
    rows = (f"{kind} {kind} 5 {6 * i + 1} 5" for i, kind in enumerate(kernels))
    ranges = (f"{DECODE} {6 * i * len(model(3))} 50" for i in range(3))
    rank = rank_of(
        operators=lines("name type step start_us duration_us", rows),
        framework_calls=lines("name start_us duration_us", ranges),
    )
    assert kinds_of(rank)["tokens"].tolist() == [4, 4, 4]


def test_the_serving_demo_has_the_same_steps_with_and_without_its_annotations(tmp_path):
    write_serving_demo(tmp_path)
    whole = open_profiles([tmp_path])[0].ranks[0]
    kinds = ["prefill", *["decode"] * 8, "mixed", *["decode"] * 13, "prefill"]
    assert kinds_of(whole)["kind"].tolist() == kinds and whole.facts.synthetic
    assert not [notice for notice in whole.notices if notice.severity != "info"]
    assert set(whole.operators["stream"][operators_in(scope_of(whole, step=2))]) == {2, 40}
    bare = open_profiles([tmp_path / "ASCEND_PROFILER_OUTPUT/kernel_details.csv"])[0].ranks[0]
    assert steps_of(bare).is_inferred
    assert np.array_equal(steps_of(bare).of_operators, steps_of(whole).of_operators)
    assert kinds_of(bare)["tokens"].tolist() == [batch.tokens for batch in BATCHES]


@pytest.mark.parametrize(("tasks", "count"), [((0, 1, 2), 3), ((7, 9, 0), 2)])
def test_a_kernel_inside_a_graphs_tasks_belongs_to_its_model(tmp_path, tasks, count):
    models = 47, 4294967295, 47
    rows = (f"k,{m},72,{t},{10 * i},5" for i, (m, t) in enumerate(zip(models, tasks, strict=True)))
    header = "Name,Model ID,Stream ID,Task ID,Start Time(us),Duration(us)"
    (tmp_path / "kernel_details.csv").write_text(lines(header, rows) + "\n")
    rank = open_profiles([tmp_path])[0].ranks[0]
    assert operators_in(scope_of(rank, model=47)).sum() == count


def test_the_real_graphs_triton_kernels_belong_to_its_model():
    rank = open_profiles([corpus("exported/vllm-moe-decode-graph")])[0].ranks[0]
    assert operators_in(scope_of(rank, model=47)).sum() == 72
