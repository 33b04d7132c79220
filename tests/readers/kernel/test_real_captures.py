"""Real captures, against values that separate scripts worked out from their files."""

import shutil

import numpy as np
import pytest

from ascend_viewer.analysis.kernels.launch import launches_of
from ascend_viewer.store.profiles import open_profiles
from tests.support.commands import run
from tests.support.corpus import corpus

ROUND = "board-attention-bwd/round_00"
TOPK_BIN = "board-topk/OPPROF_20250905032618_ILVDDVUMQYKTREXU/visualize_data.bin"


def lines(capfd, name, table, *options):
    outcome = run(capfd, "table", corpus(f"kernels/{name}"), table, *options)
    assert outcome.status == 0
    return outcome.out.splitlines()[1:]


def rank_of(name):
    return open_profiles([corpus(f"kernels/{name}")])[0].ranks[0]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("board-topk", "vector,152.300,1,,2,910B3"),
        ("board-failed", "vector,,,,,"),
        ("board-add", "vector,1.800,8,,0,"),
        (f"{ROUND}5", "vector,146328.734,24,,5,"),
        (f"{ROUND}6", "mix,1722.909,24,48,5,"),
        (f"{ROUND}9", "mix,1117.425,24,48,7,"),
        ("bin-matmul-mix", "mix,300.066,2,4,0,910B4"),
        ("bin-flash-attention", "mix,301.040,24,48,0,910B4"),
        ("bin-sin-2024", "vector,13.700,32,,,910B4"),
    ],
)
def test_launches(capfd, name, row):
    assert [line.partition(",")[2] for line in lines(capfd, name, "kernels")] == [row]


@pytest.mark.parametrize(
    ("name", "count", "row"),
    [
        ("board-topk", 1, "0,vector0,149.146,,50.730,39.296,,81.882,0.001,"),
        (TOPK_BIN, 1, "0,vector0,149.146,,50.730,39.296,,81.882,0.001,"),
        ("board-add", 8, "0,vector0,0.910,,0.065,0.210,,0.409,0.151,"),
        (f"{ROUND}9", 48, "0,cube0,1104.763,53.589,,1085.464,36.753,101.909,0.216,136.298"),
        ("bin-matmul-mix", 6, "0,cube0,250.378,27.909,,241.226,25.905,63.592,7.957,131.765"),
        ("sim-matmul-vector", 2, "0,vector1,270.778,,0.708,3.875,,3.025,2.554,"),
    ],
)
def test_cores(capfd, name, count, row):
    found = lines(capfd, name, "kernel-cores")
    assert (len(found), found[0]) == (count, row)


@pytest.mark.parametrize(
    ("name", "loads", "others"),
    [
        ("board-topk", "525312,3.449", ["0", None, None]),
        (TOPK_BIN, "525312,3.449", ["0", None, None]),
        ("board-add", "131072,72.816", ["65536", None, None]),
        (f"{ROUND}9", "247463936,221.459", ["102924288", "105250816", "125829120"]),
        ("bin-matmul-mix", "5244416,17.478", ["5263872", "6647808", "5242880"]),
        ("bin-flash-attention", "68640768,228.012", ["33552384", "64536576", "57507840"]),
    ],
)
def test_memory_paths(capfd, name, loads, others):
    found = lines(capfd, name, "kernel-memory")
    sizes = dict(line.split(",")[:2] for line in found)
    assert f"GM_to_UB,{loads}" in found
    assert [sizes.get(path) for path in ("UB_to_GM", "GM_to_L1", "L0C_to_GM")] == others


def test_the_csvs_bandwidths_give_the_bytes_that_the_bin_counts(tmp_path):
    for file in corpus(f"kernels/{TOPK_BIN}").parent.glob("*.csv"):
        shutil.copy(file, tmp_path)
    (launch,) = launches_of(open_profiles([tmp_path])[0].ranks[0])
    assert launch.bytes_on("UB_to_vector") == 4142 * 256
    assert launch.bytes_on("vector_to_UB") == 4174 * 256


@pytest.mark.parametrize(
    ("name", "core", "totals", "first"),
    [
        ("sim-add-lines", "core0", (176, 766, 18470), "0x10d11484,BAR,ALL,32,1760,0.980"),
        *(
            (name, core, (902, 2663, cycles), "0x10d166cc,WAIT_FLAG_DEV,FLOWCTRL,3,491128,265.47")
            for name in ("sim-matmul-vector", "sim-matmul-vector/simulator/visualize_data.bin")
            for core, cycles in (("core0", 623510), ("core1", 623254))
        ),
    ],
)
def test_instructions(capfd, name, core, totals, first):
    found = lines(capfd, name, "instructions", "--filter", f"core={core}.")
    counts, cycles = np.array([line.split(",")[4:6] for line in found], int).sum(axis=0)
    assert (len(found), counts, cycles) == totals
    assert found[0].partition(",")[2].startswith(first)


def test_source_lines(capfd):
    found = lines(capfd, "sim-add-lines", "source-lines")
    assert (len(found), found[0]) == (76, "core0.veccore0,kernel/kernel.cpp,54,763,18464,1.790")
    assert "core0.veccore0,kernel/kernel.cpp,37,384,6272,1.070" in found
    outcome = run(capfd, "table", corpus("kernels/sim-matmul-vector"), "source-lines")
    assert not outcome.rows
    assert "-g" in outcome.err


@pytest.mark.parametrize("file", ["trace.json", "core0.veccore1/trace.json"])
def test_both_shapes_of_trace(file):
    runs = rank_of(f"sim-matmul-vector/simulator/{file}").table("instruction_runs")
    runs = runs.take(runs["core"].isin("core0.veccore1"))
    misses = runs["activity"].isin("cache miss")
    assert (np.sum(~misses), np.sum(misses)) == (2663, 52)
    sets, waits = (set(runs["flag"][runs["activity"].isin(kind)]) for kind in ("set", "wait"))
    assert sum(flag >= 0 for flag in sets & waits) == 34
    for flag in sets & waits:
        pair = runs.take(runs["flag"] == flag)
        ends_ns = dict(
            zip(pair["activity"].tolist(), pair["start_ns"] + pair["duration_ns"], strict=True)
        )
        assert ends_ns["wait"] >= ends_ns["set"] - 1


def test_imbalance_and_hit_rates():
    first, second, last, add, topk = (
        launches_of(rank_of(name))[0]
        for name in (f"{ROUND}5", f"{ROUND}6", f"{ROUND}9", "board-add", "board-topk")
    )
    assert [one.idle_blocks for one in (first, second, last)] == [list(range(16, 24))] * 3
    sides = first.sides["vector"], last.sides["cube"], add.sides["vector"]
    assert [round(side.imbalance, 3) for side in sides] == [1.501, 1.501, 1.121]
    rates = [round(100 * one.cores.l2_hit_share(), 3) for one in (topk, last, add)]
    assert rates == [96.751, 77.267, 0.603]


def test_the_way_of_a_kernel_through_its_rounds(capfd):
    history = run(capfd, "table", corpus("kernels/board-attention-bwd"), "kernel-history")
    assert history.column("duration") == ["146328.734", "1722.909", "1117.425"]
    assert history.column("idleBlocks") == ["8"] * 3
    found = run(capfd, "table", corpus(f"kernels/{ROUND}9"), "findings").rows
    by_rule = {row["rule"]: row for row in found}
    assert "8 of the 24 blocks do almost nothing: blocks 16–23" in by_rule["K11"]["observed"]
    assert by_rule["K10"]["state"] == "clean"  # the cube cores' scalar units only wait


def test_a_launch_is_an_operator_whose_ratios_are_not_means_of_ratios(capfd):
    (row,) = run(capfd, "table", corpus(f"kernels/{ROUND}5"), "operators").rows
    assert round(float(row["aiv_vec_ratio"]), 3) == 0.607
    (row,) = run(capfd, "table", corpus("exported/msprof-op-swiglu"), "operators").rows
    assert (row["type"], row["accCore"]) == ("clamped_swiglu_kernel", "AI_VECTOR_CORE")
    assert 0.128 < float(row["aiv_vec_ratio"]) < 0.131


def test_the_profilers_roofline(capfd):
    rows = run(capfd, "table", corpus("kernels/bin-flash-attention"), "kernel-roofline").rows
    shares = {row["line"]: round(float(row["share"]), 2) for row in rows}
    assert (shares["HBM Read + Write"], max(shares.values())) == (12.12, 20.04)
    assert shares["L2 Read + Write"] == 20.04
