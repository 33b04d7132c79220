import json
from math import inf

import pytest

import ascend_viewer
from tests.support.commands import run, write_kernels

KERNELS = """\
Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)
1,mm,MatMul,AI_CORE,1000,100
1,mm,MatMulV2,AI_CORE,1150,60
1,add,Add,AI_VECTOR_CORE,1212,40
"""


@pytest.fixture
def kernels(tmp_path):
    return write_kernels(tmp_path, KERNELS)


def test_an_operator_list_gives_a_range_and_its_assumptions(capfd, kernels):
    outcome = run(capfd, "what-if", kernels, "--faster", "matmul*=2", "--faster", "Add=inf")
    assert outcome.out.splitlines() == [
        "step,measured,predicted,predictedLow,saving,basis",
        "1,252.000,182.000,132.000,70.000,device only",
    ]
    assert "other ranks keep pace" in outcome.err
    assert "only a wide range" in outcome.err


def test_it_has_the_output_options_of_table(capfd, kernels):
    options = "--faster", "Add=4", "--format", "json", "--columns", "saving"
    assert json.loads(run(capfd, "what-if", kernels, *options).out) == [{"saving": 30}]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--faster", "MatMull=2"], 2, "no operator type MatMull. Did you mean MatMul"),
        (["--faster", "Softmax=2"], 2, "operator-types lists them"),
        (["--faster", "Add"], 2, "needs a name and a factor"),
        (["--faster", "Add=fast"], 2, "'fast' is not a factor"),
        (["--faster", "Add=0.5"], 2, "slowdown cannot be predicted"),
        (["--faster", "Add=nan"], 2, "not a factor"),
        (["--host", "0"], 2, "not a factor"),
        (["--host", "2"], 1, "cannot tell what a faster host would gain"),
    ],
)
def test_what_cannot_be_predicted_is_refused(capfd, kernels, options, status, words):
    outcome = run(capfd, "what-if", kernels, *options)
    assert (outcome.status, outcome.out) == (status, "")
    assert words in outcome.err


def test_python_gives_the_same(kernels):
    steps = ascend_viewer.open_profile(kernels).what_if({"MatMul*": 2, "Add": inf}, step=1)
    assert steps.values.tolist() == [[1, 252, 182, 132, 70, "device only"]]
    assert any("estimate" in note for note in steps.attrs["notices"])


def test_a_raw_capture_can_tell_what_a_faster_host_gains(capfd, demo):
    outcome = run(capfd, "what-if", demo, "--host", "inf", "--step", "3")
    (step,) = outcome.rows
    (times,) = run(capfd, "table", demo, "steps", "--step", "3").rows
    assert (step["basis"], step["measured"]) == ("host and device", times["total"])
    assert float(times["free"]) / 2 < float(step["saving"]) < float(times["total"])


def test_a_block_is_made_faster_in_every_layer(capfd, tmp_path):
    blocks = [("RmsNorm", "MatMul", core, "MatMul", "Add") for core in ("FlashAttention", "SwiGlu")]
    types = [name for block in blocks * 4 for name in block]
    rows = [f"1,{name},{name},AI_CORE,{1000 + 101 * row},100" for row, name in enumerate(types)]
    model = write_kernels(tmp_path, "\n".join([KERNELS.splitlines()[0], *rows]))
    assert run(capfd, "what-if", model, "--faster-block", "MLP=2").column("saving") == ["1000.000"]
    both = run(capfd, "what-if", model, "--faster-block", "mlp=2", "--faster", "SwiGlu=inf")
    assert both.column("saving") == ["1200.000"]
    one = run(capfd, "what-if", model, "--faster", "MatMul=2", "--block", "mlp", "--layer", "1")
    assert (one.column("measured"), one.column("saving")) == (["4039.000"], ["100.000"])
    path = run(capfd, "table", model, "critical-path", "--block", "mlp", "--layer", "1")
    assert path.column("kind") == ["dispatch", "compute"] * 5
    by_block = run(capfd, "table", model, "critical-blocks")
    assert dict(zip(by_block.column("block"), by_block.column("pathTime"), strict=True)) == {
        "attention": "2000.000",
        "mlp": "2000.000",
    }
    refused = run(capfd, "what-if", model, "--faster-block", "moe=2")
    assert refused.status == 2 and "attention" in refused.err
