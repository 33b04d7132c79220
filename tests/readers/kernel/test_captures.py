"""Layouts, chips and damage of which there is no real sample."""

import random
import shutil

import pytest

from ascend_viewer.analysis.kernels.launch import launches_of
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from tests.support.commands import run, write_kernels
from tests.support.kernel_captures import (
    BASICS,
    board_blocks,
    code_blocks,
    trace_text,
    write_launch,
)

CORE = {"vec": 10, "mte2": 20}


def lines(capfd, path, table, *options):
    outcome = run(capfd, "table", path, table, *options)
    assert outcome.status == 0, outcome.err
    return outcome.out.splitlines()[1:]


def write_bin(folder, blocks, name="visualize_data.bin"):
    (folder / name).write_bytes(b"".join(blocks))
    return folder / name


def test_launches_on_several_devices_are_one_run_in_path_order(capfd, tmp_path):
    places = ["device0/add/0", "device0/add/2", "device0/add/10", "device0/mul/0", "device1/add/0"]
    for number, place in enumerate(places):
        stamp, name = f"_2026010203040500{number}", place.split("/")[1]
        write_launch(
            tmp_path / "x" / place, [{"time": 50 + number}], 60 + number, name, stamp=stamp
        )
    kernels = run(capfd, "table", tmp_path, "kernels")
    assert kernels.column("duration") == [f"6{number}.000" for number in range(5)]
    assert not kernels.err
    assert run(capfd, "table", tmp_path, "kernel-cores", "--launch", 2).column("time") == ["52.000"]
    assert "launch 0 of 5" in run(capfd, "table", tmp_path, "kernel-cores").err
    refused = run(capfd, "table", tmp_path, "kernel-cores", "--launch", 5)
    assert refused.status == 2
    assert "3 (mul)" in refused.err
    assert run(capfd, "table", tmp_path, "operator-types").column("count") == ["4", "1"]


def test_a_capture_beside_a_model_stays_apart_from_it(tmp_path):
    write_launch(write_kernels(tmp_path), [CORE])
    assert sorted(len(p.ranks[0].operators) for p in open_profiles([tmp_path])) == [1, 6]


def test_renamed_resaved_and_archived_files(capfd, tmp_path):
    folder = write_launch(tmp_path / "a", [CORE], 100.5)
    expected = [lines(capfd, folder, table) for table in ("kernels", "kernel-cores")]
    for number, file in enumerate(sorted(folder.iterdir())):
        text = "Round 3\n\n" + file.read_text().replace(",", ";").replace(".", ",")
        (folder / f"{number}.txt").write_text(text, "utf-16")
        file.unlink()
    archive = shutil.make_archive(tmp_path / "sent", "zip", folder)
    for path in (folder, archive):
        assert [lines(capfd, path, table) for table in ("kernels", "kernel-cores")] == expected


def test_two_captures_in_one_folder_are_told_apart_by_name(capfd, tmp_path):
    write_launch(tmp_path, [{"time": 8}], 10, stamp="_v1")
    write_launch(tmp_path, [{"time": 4}], 5, stamp="_v2")
    shutil.copy(tmp_path / "OpBasicInfo_v2.csv", tmp_path / "OpBasicInfo_v2 (1).csv")
    assert run(capfd, "table", tmp_path, "kernels").column("duration") == ["10.000", "5.000"]
    assert run(capfd, "table", tmp_path, "kernel-cores", "--launch", 1).column("time") == ["4.000"]


def test_a_file_of_another_launch_is_left_out(capfd, tmp_path):
    write_launch(tmp_path, [CORE])
    header = "block_id,sub_block_id,aiv_time(us),GM_to_UB_datas(KB)"
    (tmp_path / "Memory.csv").write_text(f"{header}\n0,vector0,9,4\n")
    outcome = run(capfd, "table", tmp_path, "kernel-memory")
    assert not outcome.rows
    assert "Memory.csv was left out" in outcome.err


def test_ratios_of_a_mix_kernel_are_of_its_duration_in_whole_us(tmp_path):
    (write_launch(tmp_path, [CORE], 200.9, kind="mix") / "PipeUtilization.csv").unlink()
    header = "block_id,sub_block_id,aic_time(us),aic_mte2_ratio,aic_l0a_write_bw(GB/s)"
    gib_per_s = 2**20 / 2**30 / 200.9e-6
    (tmp_path / "Memory.csv").write_text(f"{header}\n0,cube0,100,0.25,{gib_per_s:.6f}\n")
    (launch,) = launches_of(open_profiles([tmp_path])[0].ranks[0])
    assert (launch.cores.total("mte2_ns"), launch.bytes_on("L1_to_L0A")) == (50_000, 2**20)


def test_a_310p_has_one_row_of_means(capfd, tmp_path):
    write_launch(tmp_path, [CORE], kind="AiCore", blocks=8)
    times = "aic_time(us),aic_total_cycles"
    pipes = "aic_vec_time(us),aic_cube_time(us),aic_mte2_time(us)"
    (tmp_path / "PipeUtilization.csv").write_text(f"{times},{pipes},\n90,97200,81,0,9,\n")
    (tmp_path / "L2Cache.csv").write_text(f"{times},aic_l2_cache_hit_rate(%),\n90,97200,25,\n")
    assert lines(capfd, tmp_path, "kernel-cores") == [",mean,90.000,0.000,81.000,,,9.000,,"]
    assert run(capfd, "table", tmp_path, "kernel-bounds").column("bound") == ["vector"]
    rank = open_profiles([tmp_path])[0].ranks[0]
    assert (rank.facts.chip, launches_of(rank)[0].cores.l2_hit_share()) == ("310P", 0.25)


def test_the_victims_of_a_950_are_misses(tmp_path):
    counts = {"close_hit": 50, "far_hit": 10, "close_miss": 20, "far_victim": 20}
    write_launch(tmp_path, [{f"aiv_read_{key}": count for key, count in counts.items()}])
    assert launches_of(open_profiles([tmp_path])[0].ranks[0])[0].cores.l2_hit_share() == 0.6


def test_a_failed_capture_says_so(capfd, tmp_path):
    header = BASICS.partition("\n")[0]
    (tmp_path / "OpBasicInfo.csv").write_text(f"{header}\nNA,vector,NA,NA,NA,NA,NA,NA,NA,\n")
    outcome = run(capfd, "table", tmp_path, "kernels")
    assert outcome.out.splitlines()[1:] == [",vector,,,,,"]
    assert "failed" in outcome.err
    assert lines(capfd, tmp_path, "operators") == []


def test_a_bin_alone_under_any_name(capfd, tmp_path):
    file = write_bin(tmp_path, board_blocks(), "before.dat")
    assert lines(capfd, file, "kernels") == ["mm,cube,50.000,1,,3,910B3"]
    assert lines(capfd, file, "kernel-cores") == ["0,cube0,40.000,30.000,,0.900,,12.000,,"]
    assert lines(capfd, file, "kernel-memory") == ["GM_to_L1,25600,0.512", "L0C_to_GM,1024,0.020"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:40],
        lambda data: (2**63).to_bytes(8, "little") + data[8:],
        lambda data: (len(data) - 20).to_bytes(8, "little") + data[8:],
        lambda data: data.replace(b":", b";"),
    ],
)
@pytest.mark.parametrize("place", [1, 4])
def test_a_damaged_bin_gives_its_whole_blocks(capfd, tmp_path, spoil, place):
    blocks = board_blocks()
    blocks[place] = spoil(blocks[place])
    outcome = run(capfd, "table", write_bin(tmp_path, blocks), "kernel-cores")
    assert outcome.column("time") == ["40.000"]
    assert outcome.column("cube") == ["" if place == 1 else "30.000"]
    assert f"damaged or cut short at byte {sum(map(len, blocks[:place])):,}" in outcome.err


def test_instructions_and_lines_of_a_bin(capfd, tmp_path):
    file = write_bin(tmp_path, code_blocks())
    assert lines(capfd, file, "instructions") == [
        "core0.veccore0,0x104,VADD,VECTOR,2,90,",
        "core0.veccore0,0x100,ADD,SCALAR,2,2,",
        "core0.cubecore0,0x100,ADD,SCALAR,1,1,",
    ]
    assert lines(capfd, file, "source-lines")[:2] == [
        "core0.veccore0,/src/add.cpp,1,4,92,",
        "core0.veccore0,/src/add.cpp,2,2,90,",
    ]
    assert "加法" in open_profiles([file])[0].ranks[0].table("source_files")["text"][0]


def test_a_trace_alone_counts_overlap_once_and_waits_not_as_work(capfd, tmp_path):
    (tmp_path / "trace.json").write_text(trace_text())
    assert lines(capfd, tmp_path, "kernel-cores") == ["2,vector1,7.000,,2.000,0.000,,4.000,0.000,"]
    first = "core2.veccore1,0x4,MOV_OUT_TO_UB,MTE2,2,,4.000"
    assert lines(capfd, tmp_path, "instructions")[0] == first
    assert lines(capfd, tmp_path, "source-lines")[0] == "core2.veccore1,/asc/impl/a.h,7,6,,"


def test_a_large_capture_lists_instructions_without_reading_its_trace(capfd, tmp_path, monkeypatch):
    monkeypatch.setattr("ascend_viewer.readers.kernel.reading.LARGE_SOURCE_BYTES", 0)
    (tmp_path / "trace.json").write_text(trace_text()[:-30])
    write_bin(tmp_path, code_blocks())
    listing = run(capfd, "table", tmp_path, "instructions")
    assert (len(listing.rows), listing.err) == (3, "")
    assert "trace.json" in run(capfd, "table", tmp_path, "kernel-cores").err


def mutated(data, rng):
    data = bytearray(data)
    for _change in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        digits = [place for place, byte in enumerate(data) if chr(byte) in "0123456789"] or [0]
        match rng.randrange(5):
            case 0:
                del data[at + 1 :]
            case 1:
                del data[at + 1 : at + rng.randint(2, 40)]
            case 2:
                data[at] = rng.randrange(256)
            case _:
                at = rng.choice(digits)
                data[at : at + 1] = rng.choice([b"0", b"-", b"9" * 25, b"1e308", b"", b"nan"])
    return bytes(data)


def survives(folder):
    """Every table is built, and no reader fails in a way that it did not foresee."""
    try:
        profiles = open_profiles([folder])
    except ProfileError:
        return
    for profile in profiles:
        scope = Scope(profile, profile.ranks[0])
        for name in (
            "kernel-memory",
            "kernel-counters",
            "instructions",
            "source-lines",
            "findings",
        ):
            find_table(name).build(scope)
        causes = [n.details.get("cause", "") for n in (*profile.notices, *scope.rank.notices)]
        assert not [cause for cause in causes if "Error" in cause]


@pytest.mark.parametrize(
    "name",
    ["board.bin", "code.bin", "trace.json", "OpBasicInfo.csv", "Pipe.csv", "x_instr_exe.csv"],
)
def test_seeded_mutations(tmp_path, name):
    write_launch(tmp_path / "whole", [CORE | {"GM_to_UB_datas(KB)": 4}] * 3)
    original = {
        "board.bin": b"".join(board_blocks()),
        "code.bin": b"".join(code_blocks()),
        "trace.json": trace_text().encode(),
        "OpBasicInfo.csv": (tmp_path / "whole/OpBasicInfo.csv").read_bytes(),
        "Pipe.csv": (tmp_path / "whole/PipeUtilization.csv").read_bytes(),
        "x_instr_exe.csv": b"instr,addr,pipe,call_count,cycles,running_time(us),detail\n"
        b'VADD,256,VECTOR,2,9,0.5,"a,b"\n',
    }[name]
    for seed in range(10):
        (folder := tmp_path / str(seed)).mkdir()
        (folder / name).write_bytes(mutated(original, random.Random(seed)))
        survives(folder)
