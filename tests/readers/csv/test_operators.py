import pytest

from ascend_viewer.model.schema import counter_names
from ascend_viewer.readers.csv.sheets import blocks
from tests.support.exports import (
    START_US,
    codes_of,
    kernels_csv,
    only_profile,
    only_rank,
    op_summary_csv,
    rows_of,
    write,
)

START_NS = START_US * 1000
SHORT_HEADER = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim"


def opened(tmp_path, text, name="list.csv"):
    rank = only_rank(write(tmp_path / name, text))
    return rank, rank.operators


@pytest.mark.parametrize("text", [kernels_csv(4), op_summary_csv(4)])
def test_both_spellings_give_exact_rows(tmp_path, text):
    rank, operators = opened(tmp_path, text)
    assert rows_of(operators, "start_ns", "duration_ns", "wait_ns") == [
        (START_NS + 641, 1_892_920, 0),
        (START_NS + 2_000_003, 4_500, 106_442),
        (START_NS + 3_000_999, 250_001, 996_496),
    ]
    assert rows_of(operators, "stream", "model", "input_shapes", "is_communication", "group") == [
        (2, None, "4096,1024;1024,64", False, None),
        (2, None, "64;", False, None),
        (None, None, None, True, "612"),
    ]
    assert rows_of(operators, "aic_mac_ratio") == [(0.415,), (0.0,), (None,)]
    assert counter_names(operators) == [
        "aicore_time(us)",
        "aic_mac_ratio",
        "aic_GM_to_L1_datas(KB)",
    ]
    assert (rank.device, rank.facts.level, rank.notices) == (4, 1, [])


def test_fractions_below_a_nanosecond_are_rounded(tmp_path):
    text = f"{SHORT_HEADER}\na,A,AI_CORE,{START_US}.6416666,496.8508,0,1\n"
    assert rows_of(opened(tmp_path, text)[1], "start_ns", "duration_ns") == [
        (START_NS + 642, 496_851)
    ]


def test_level_0_zeros_are_unknown(tmp_path):
    header = f"{SHORT_HEADER},aiv_time(us),aiv_total_cycles"
    rank, operators = opened(tmp_path, f"{header}\na,N/A,N/A,5.5,2,0,0,0.0,900\n")
    assert rows_of(operators, "type", "blocks", "aiv_time(us)", "aiv_total_cycles") == [
        (None, None, None, 900)
    ]
    assert rank.facts.level == 0


def test_a_collective_listed_twice_counts_once_and_keeps_its_wait(tmp_path):
    rank, operators = opened(
        tmp_path,
        f"{SHORT_HEADER}\n"
        "AivKernel,HcomAllReduce,COMMUNICATION,10.5,26.1,0.98,4\n"
        "HcomAllReduce_909_0_1,HcomAllReduce,COMMUNICATION,10.5,26.1,0,0\n"
        "AivKernel,HcomAllReduce,COMMUNICATION,50,3,13.4,4\n",
    )
    assert rows_of(operators, "name", "wait_ns") == [
        ("HcomAllReduce_909_0_1", 980),
        ("AivKernel", 13_400),
    ]
    assert codes_of(rank) == {"collectives-repeated": 1}


def test_placeholders_are_not_operators(tmp_path):
    rank, operators = opened(tmp_path, f"{SHORT_HEADER}\nN/A,N/A,PLACE_HOLDER_SQE,1.5,0.02,0,0\n")
    assert len(operators) == 0
    assert codes_of(rank) == {"placeholders-dropped": 1, "operator-list-empty": None}


def test_rows_without_a_time_stay_and_are_counted(tmp_path):
    text = f"{SHORT_HEADER}\na,A,AI_CORE,1,#VALUE!,0,1\nb,B,AI_CORE,,2,0,1\nc,C,AI_CORE,9,-4,0,1\n"
    rank, operators = opened(tmp_path, text)
    assert rows_of(operators, "name", "start_ns", "duration_ns") == [
        ("b", None, 2000),
        ("a", 1000, None),
        ("c", 9000, None),
    ]
    assert codes_of(rank) == {
        "cells-unreadable": 1,
        "starts-unknown": 1,
        "durations-unknown": 1,
        "values-absurd": 1,
    }


@pytest.mark.parametrize(
    ("starts", "first_ns"),
    [
        (("4127122705680650", "4127122705684120"), 4127122705680650),
        (("41271227056806500", "41271227056809970"), 41271227056806500),
        (("4127122705680.65", "4127122705684.12"), 4127122705680650),
    ],
)
def test_the_unit_of_a_bare_start_time_follows_from_the_durations(tmp_path, starts, first_ns):
    header = "Op Name,OP Type,Task Type,Task Start Time,Task Duration(us),Task Wait Time(us)"
    text = (
        f'{header},Input Shapes\na,A,AI CORE,{starts[0]},3.36,0,"""48"";""48"""\n'
        f'b,B,AI CORE,{starts[1]},1.35,0.11,"""1"""\n'
    )
    assert rows_of(opened(tmp_path, text)[1], "start_ns", "core", "input_shapes") == [
        (first_ns, "AI_CORE", "48;48"),
        (first_ns + 3470, "AI_CORE", "1"),
    ]


@pytest.mark.parametrize("start", ["1.69512E+15", "1695120000000000"])
def test_destroyed_starts_leave_the_durations(tmp_path, start):
    rank, operators = opened(tmp_path, SHORT_HEADER + f"\na,A,AI_CORE,{start},2.5,0,1" * 2)
    assert rows_of(operators, "start_ns", "duration_ns") == [(None, 2500)] * 2
    assert codes_of(rank) == {"times-destroyed": 2}


def test_a_round_start_is_not_taken_for_a_destroyed_one(tmp_path):
    text = f"{SHORT_HEADER}\na,A,AI_CORE,1700000000000000,2,0,1\na,A,AI_CORE,1700000000000005,2,0,1"
    rank, operators = opened(tmp_path, text)
    assert operators["start_ns"].tolist() == [17 * 10**17, 17 * 10**17 + 5000]
    assert rank.notices == []


def test_starts_cut_to_fifteen_digits_are_flagged(tmp_path):
    rows = "".join(f"\na,A,AI_CORE,17642468770735{tens}0,2.51,0,1" for tens in range(10))
    assert codes_of(opened(tmp_path, SHORT_HEADER + rows)[0]) == {"times-rounded": None}


def test_a_list_with_destroyed_starts_does_not_beat_a_whole_one(tmp_path):
    destroyed = kernels_csv().replace(f"{START_US}.641\t", "1.76425E+15")
    write(tmp_path / "kernel_details.csv", destroyed)
    write(tmp_path / "op_summary_20260101000000.csv", op_summary_csv())
    assert only_rank(tmp_path).source_of("operators").kind == "op_summary"


def test_each_device_of_a_file_is_a_rank(tmp_path):
    write(tmp_path / "both.csv", op_summary_csv(0) + op_summary_csv(5).split("\n", 1)[1])
    ranks = only_profile(tmp_path).ranks
    assert [(rank.device, len(rank.operators)) for rank in ranks] == [(0, 3), (5, 3)]


def test_slices_are_joined_and_a_missing_one_is_named(tmp_path):
    for number in (0, 2, 10):
        name = f"op_summary_slice_{number}_202601010000{number:02}.csv"
        write(tmp_path / name, op_summary_csv(later_s=number))
    rank = only_rank(tmp_path)
    assert len(rank.operators) == 9
    assert "1, 3, 4" in rank.notices[0].message


def test_iterations_are_joined_for_each_device(tmp_path):
    for device in (0, 1):
        for iteration in (1, 2, 10):
            text = f"{SHORT_HEADER}\nrun{iteration},A,AI_CORE,{iteration}.5,0.1,0,1\n"
            name = f"device_{device}/summary/op_summary_{device}_1_{iteration}.csv"
            write(tmp_path / "PROF_000001_2023_A" / name, text)
    ranks = only_profile(tmp_path).ranks
    assert [(rank.device, rank.operators["name"].tolist()) for rank in ranks] == [
        (device, ["run1", "run2", "run10"]) for device in (0, 1)
    ]


@pytest.mark.parametrize("extra_columns", [0, 20])
def test_rows_survive_any_block_boundary(tmp_path, monkeypatch, extra_columns):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 4099)
    names = [f"first line\nsecond, line {row % 7}" for row in range(6000)]
    padding = "," * extra_columns
    rows = (f'"{name}",A,AI_CORE,{row}.001,0.5,0,1{padding}\n' for row, name in enumerate(names))
    rank, operators = opened(tmp_path, f"{SHORT_HEADER}{padding}\n{''.join(rows)}")
    assert operators["name"].tolist() == names
    assert operators["start_ns"].tolist() == list(range(1, 6_000_000, 1000))
    assert rank.notices == []
