"""The rules for a kernel capture, and its tuning rounds."""

import pytest

from tests.support.commands import run, write_kernels
from tests.support.kernel_captures import write_launch

BUSY = {"vec": 85, "mte2": 30}
LOADS = {"mte2": 81, "aiv_mte2_instructions": 100}


def found(capfd, folder, *options):
    rows = run(capfd, "table", folder, "findings", "--chip", "910B3", *options).rows
    return {row["rule"]: row for row in rows if row["state"] == "found"}


@pytest.mark.parametrize(
    ("cores", "rule", "saving", "words"),
    [
        ([BUSY] * 10, "K2", 67.5, "only 10 of the 40 cores"),
        ([{"vec": 18, "mte2": 9}] * 40, "K4", 67.5, "vector, works for 20%"),
        ([{"scalar": 89, "mte2": 9}] * 40, "K10", 81, "98.9%"),
        ([BUSY] * 30 + [{"time": 2}] * 10, "K11", 22.5, "10 of the 40 blocks do almost nothing"),
        ([BUSY] * 39 + [{"scalar": 89}], "K11", 2.25, "block 39."),
        ([{"time": 50, "vec": 45}] * 39 + [BUSY], "K11", 39, "1.76 times the mean"),
        ([{"vec": 36, "mte2": 45}] * 40, "K12", 36, "add up to 90%"),
        ([LOADS | {"GM_to_UB_datas(KB)": 200}] * 40, "K13", 70.875, "only 2,048 bytes"),
        ([BUSY | {"aiv_vec_bank_cflt_ratio": 0.1}] * 40, "K14", 9, "10.0%"),
    ],
)
def test_each_fault_gets_its_rule_alone(capfd, tmp_path, cores, rule, saving, words):
    findings = found(capfd, write_launch(tmp_path, cores))
    assert list(findings) == [rule]
    assert float(findings[rule]["saving"]) == pytest.approx(saving, abs=0.01)
    assert words in findings[rule]["observed"]


@pytest.mark.parametrize(
    "cores",
    [
        [BUSY | {"aiv_vec_bank_cflt_ratio": 0.03}] * 40,
        [LOADS | {"GM_to_UB_datas(KB)": 3200}] * 40,
        [{"time": 2, "vec": 0.8, "mte2": 1}] * 4,  # too short to tune
        [{"time": 900, "scalar": 890}] * 40,  # longer than its launch
    ],
)
def test_no_finding_without_cause(capfd, tmp_path, cores):
    assert found(capfd, write_launch(tmp_path, cores)) == {}


def test_the_worst_launch_is_named_and_one_can_be_chosen(capfd, tmp_path):
    for number, mhz in enumerate((1800, 1500, 900)):
        write_launch(tmp_path / "OPPROF_1" / "add" / str(number), [BUSY] * 40, mhz=mhz)
    finding = found(capfd, tmp_path)["K9"]
    assert (finding["saving"], finding["share"]) == ("60.000", "20.000")
    assert "The worst is launch 2" in finding["observed"]
    assert found(capfd, tmp_path, "--launch", 0) == {}


def test_rounds_form_a_history_and_compare_counter_by_counter(capfd, tmp_path):
    write_launch(tmp_path / "round_9", [{"vec": 40, "mte2": 40}], 100, "add")
    write_launch(
        tmp_path / "round_10", [{"time": 45, "vec": 40, "mte2": 10}], 50, "add_v2_mix_aic", "mix"
    )
    write_launch(tmp_path / "unrelated", [BUSY], name="mul")
    history = run(capfd, "table", tmp_path, "kernel-history")
    assert history.column("round") == ["round_9", "round_10"]
    assert (history.column("speedup"), history.column("change")) == (
        ["1.00", "2.00"],
        ["", "-50.00"],
    )
    rounds = tmp_path / "round_9", tmp_path / "round_10"
    compared = run(capfd, "compare", *rounds, "--by", "kernel-counters")
    assert "MTE2 busy,vector,µs,10.000,40.000,-75.00" in compared.out.splitlines()
    assert run(capfd, "table", tmp_path, "kernel-counters", "--run", 0).out == compared.out
    assert run(capfd, "compare", *rounds[::-1], "--fail-above", 5).status == 3
    model = write_kernels(tmp_path / "model")
    assert run(capfd, "compare", model, rounds[0], "--by", "kernel-counters").status == 2


def test_a_kernel_that_moved_to_other_cores_is_one_row_of_a_comparison(capfd, tmp_path):
    before = write_launch(tmp_path / "a", [BUSY], 100)
    after = write_launch(tmp_path / "b", [BUSY], 95, "add_mix_aic", "mix")
    assert run(capfd, "compare", before, after).column("difference") == ["-5.000"]


def test_a_roofline_is_estimated_from_counters(capfd, tmp_path):
    counters = {"aiv_total_cycles": 162000, "aiv_vec_fops": 2**20, "GM_to_UB_datas(KB)": 1024}
    write_launch(tmp_path, [BUSY | counters | {"aiv_r0_read_cache_miss_allocate": 2048}])
    roofline = run(capfd, "table", tmp_path, "kernel-roofline", "--chip", "910B3")
    assert roofline.column("intensity") == ["1.000", "4.000"]
    assert roofline.column("achieved") == ["0.010"] * 2
    assert not run(capfd, "table", tmp_path, "kernel-roofline", "--chip", "310P").rows


def test_the_demos_second_round_mends_the_faults_of_the_first(capfd, tmp_path):
    assert run(capfd, "demo", "--kernel", "-o", tmp_path).status == 0
    assert found(capfd, tmp_path / "round_1").keys() == {"K11", "K12", "K13", "K14"}
    assert found(capfd, tmp_path / "round_2") == {}
    assert "synthetic" in run(capfd, "table", tmp_path / "round_2", "kernels").err
