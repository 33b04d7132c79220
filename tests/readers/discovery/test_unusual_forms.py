"""Profiles in forms that the profiler does not write, or not once it has finished."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.schema import counter_names
from ascend_viewer.readers.csv.sheets import blocks
from ascend_viewer.store.profiles import open_profiles
from tests.support.exports import (
    codes_of,
    kernels_csv,
    only_profile,
    only_rank,
    op_summary_csv,
    rows_of,
    trace_json,
    write,
    write_rank,
)


def body(text):
    return text.partition("\n")[2]


def with_a_device_in_the_middle(device, later_s=0):
    many = [body(kernels_csv(device, later_s + second)) for second in range(1, 19)]
    many.insert(9, body(kernels_csv(5, later_s)))
    return kernels_csv(device, later_s) + "".join(many)


def test_a_device_that_appears_only_in_the_middle_is_a_rank(tmp_path):
    profile = only_profile(write(tmp_path / "k.csv", with_a_device_in_the_middle(0)))
    assert [(rank.device, len(rank.operators)) for rank in profile.ranks] == [(0, 57), (5, 3)]
    assert not codes_of(profile.ranks[0])


def test_among_several_files_such_a_device_is_pointed_out(tmp_path):
    file = write(tmp_path / "a.csv", with_a_device_in_the_middle(0))
    write(tmp_path / "b.csv", kernels_csv(device=1))
    first = only_profile(tmp_path).ranks[0]
    assert len(first.operators) == 57
    assert "devices-mixed" in codes_of(first)
    assert len(only_profile(file).ranks) == 2


@pytest.mark.parametrize(
    "name", ["Run 3 算子_slice_{}.csv", "op_summary_20250101010101_slice_{}.csv", "a_SLICE_{}_b"]
)
def test_slices_are_joined_under_any_name(tmp_path, name):
    for number in range(11):
        write(tmp_path / name.format(number), op_summary_csv(later_s=number))
    assert len(only_rank(tmp_path).operators) == 33


def test_each_of_two_captures_may_have_been_exported_twice(tmp_path):
    for day in range(4):
        write(tmp_path / f"op_summary_2025010{day}010101.csv", op_summary_csv(0, day // 2 * 9000))
    served = [profile.ranks[0].source_of("operators") for profile in open_profiles([tmp_path])]
    assert [source.path.stem[-7] for source in served] == ["1", "3"]


def test_moved_counter_columns_come_in_the_usual_order(tmp_path):
    usual = ["aicore_time(us)", "aic_mac_time(us)", "aic_mac_ratio", "aiv_time(us)"]
    text = f"{','.join(usual[::-1])},Name,Duration(us),Accelerator Core\n4,3,2,1,a,5,AI_CORE\n"
    operators = only_rank(write(tmp_path / "k.csv", text)).operators
    assert counter_names(operators) == usual
    assert rows_of(operators, *usual) == [(1, 2, 3, 4)]


def test_hidden_folders_are_searched_if_nothing_else_is_found(tmp_path):
    write(tmp_path / ".runs/.last/k.csv", kernels_csv(device=3))
    assert only_rank(tmp_path).device == 3
    write(tmp_path / "k.csv", kernels_csv(device=1))
    assert only_rank(tmp_path).device == 1


@pytest.mark.parametrize("header_bytes", [100_000, 3_000_000])
def test_events_after_a_long_header(tmp_path, header_bytes):
    text = f'{{"otherData": {{"log": "{"x" * header_bytes}"}}, "traceEvents": {trace_json()}}}'
    rank = only_rank(write(tmp_path / "t.json", text))
    assert rows_of(rank.operators, "name", "duration_ns") == [("kernel_0", 5000)]
    assert not codes_of(rank)


@pytest.mark.parametrize("damage, kept", [("cut", [0, 1]), ("broken", [0, 2])])
def test_a_damaged_communication_file_keeps_its_whole_entries(tmp_path, damage, kept):
    entries = {
        f"hcom_{n}@7": {"Communication Time Info": {"Elapse Time(ms)": n + 0.125}} for n in range(3)
    }
    text = json.dumps({"step4": {"p2p": {}, "collective": entries}}, indent=1)
    text = text[: text.index("2.125") + 3] if damage == "cut" else text.replace("1.125", "?")
    rank = only_rank(write(tmp_path / "communication.json", text))
    rows = rows_of(rank.table("collective_times"), "step", "name", "duration_ns")
    assert rows == [(4, f"hcom_{n}", n * 10**6 + 125_000) for n in kept]
    assert codes_of(rank) == {"communication-damaged": 2}


def test_rows_still_in_the_log_of_a_database_are_read_and_the_files_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "analysis.db", isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("CREATE TABLE StepTraceTime (step TEXT, computing REAL)")
        for step in (1, 2):
            writer.execute("INSERT INTO StepTraceTime VALUES (?, 2.5)", (step,))
            before = {file: file.read_bytes() for file in tmp_path.iterdir()}
            steps = only_rank(tmp_path).table("reported_steps")
            assert rows_of(steps, "computing_ns") == [(2500,)] * step
            assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_worksheet_with_a_cell_in_its_far_corner_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "k.xlsx", "w") as package:
        package.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/>')
    with pytest.raises(ProfileError, match="spans over 100,000,000 cells"):
        open_profiles([tmp_path / "k.xlsx"])


def test_a_header_below_too_many_lines_is_pointed_out(tmp_path):
    assert len(only_rank(write(tmp_path / "a.csv", "x\n" * 50 + kernels_csv())).operators) == 3
    with pytest.raises(ProfileError, match="more than 50 lines above its header"):
        open_profiles([write(tmp_path / "b.csv", "x\n" * 51 + kernels_csv())])


def test_the_zeros_of_an_interrupted_download_end_a_table(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_ROW_BYTES", 2**20)
    rows = "".join(body(kernels_csv(later_s=second)) for second in range(1, 201))
    text = kernels_csv() + rows + "\0" * 2 * blocks.BLOCK_BYTES
    rank = only_rank(write(tmp_path / "k.csv", text))
    assert len(rank.operators) == 603
    assert codes_of(rank) == {"row-too-long": 1}


def test_a_damaged_description_is_pointed_out(tmp_path):
    description = write_rank(tmp_path, rank=2) / "profiler_info_2.json"
    description.write_text(description.read_text()[:-9])
    profile = only_profile(tmp_path)
    assert (profile.ranks[0].rank_id, len(profile.ranks[0].operators)) == (None, 3)
    assert list(codes_of(profile)) == ["description-damaged"]
