"""Profiles that arrive unexported, damaged, mixed up or read-only."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from ascend_viewer import open_profile
from ascend_viewer.store import cache
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.exports import (
    codes_of,
    only_profile,
    only_rank,
    op_summary_csv,
    trace_json,
    write,
    write_rank,
)


def copy_of_rank(demo, rank, folder):
    return shutil.copytree(next(demo.glob(f"*rank{rank}*")), folder / f"w{rank}_ascend_pt")


def test_a_capture_that_was_never_exported(demo, tmp_path):
    folder = copy_of_rank(demo, 0, tmp_path)
    for description in folder.glob("*.json"):
        description.unlink()
    rank = only_rank(folder)
    assert rank.source_of("operators").kind == "raw"
    assert rank.source_of("framework_calls").kind == "framework"


def test_two_raw_ranks_one_with_a_cut_slice(demo, tmp_path):
    copy_of_rank(demo, 0, tmp_path)
    cut = next(copy_of_rank(demo, 1, tmp_path).glob("PROF_*/device_*/data/stars_soc*slice_0"))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2 + 7])
    whole, damaged = only_profile(tmp_path).ranks
    assert 0 < len(damaged.operators) < len(whole.operators)
    assert any(cut.name in notice.message for notice in damaged.notices)


def test_a_capture_without_device_data_says_so_first_and_shows_the_host(demo, tmp_path):
    folder = copy_of_rank(demo, 0, tmp_path)
    for file in folder.glob("PROF_*/device_0/data/*"):
        file.unlink()
    profile = open_profile(folder)
    assert "device_0" in profile.notices[0].message
    assert len(profile.table("api")) > 0


@pytest.mark.parametrize("tables", [None, "CREATE TABLE guests (name)"])
def test_a_text_export_beside_an_empty_or_unrelated_database(tmp_path, tables):
    write(tmp_path / "mindstudio_profiler_output/op_summary_20260101000000.csv", op_summary_csv())
    database = write(tmp_path / "msprof_20260101000000.db", b"")
    if tables:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute(tables)
    profile = only_profile(tmp_path)
    assert profile.ranks[0].source_of("operators").kind == "op_summary"
    assert database.name in profile.notices[0].message


def test_a_text_export_beside_the_database_of_another_capture(tmp_path):
    root = corpus("exported/mul-three-ways-l0")
    export = next(root.glob("pypto_b64/*/mindstudio_profiler_output"))
    shutil.copytree(export, tmp_path / export.name)
    shutil.copy(next(root.glob("ascendc_b64/*/*.db")), tmp_path)
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 300
    assert not any(source.path.suffix == ".db" for source in profile.ranks[0].sources)
    assert codes_of(profile) == {"source-of-another-capture": None}


def test_two_traces_in_one_folder_are_cached_apart_even_after_a_killed_import(
    tmp_path, empty_cache, monkeypatch
):
    for later_s in (0, 1):
        write(tmp_path / f"traces/{later_s}.json", trace_json(later_s))

    def task_names():
        profiles = open_profiles([tmp_path / "traces"])
        return [profile.ranks[0].table("tasks")["name"].tolist() for profile in profiles]

    def die(frames, progress):
        next(iter(frames)).write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cache, "_write_frames", die)
        task_names()
    assert task_names() == task_names() == [["kernel_0"], ["kernel_1"]]


def test_a_read_only_rank_beside_cluster_summaries_opens_and_is_not_changed(tmp_path):
    write_rank(tmp_path / "drop/w0", 0)
    write(
        tmp_path / "drop/cluster_analysis_output/cluster_step_trace_time.csv",
        "Step,Type,Index,Computing,Communication(Not Overlapped),Free\n2,rank,1,7.5,1,6\n",
    )

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = snapshot()
    for path in before:
        path.chmod(0o555)
    try:
        profile = open_profile(tmp_path / "drop")
        assert ([rank.operators for rank in profile.ranks], profile.notices) == ([3], [])
        assert snapshot() == before
    finally:
        for path in before:
            path.chmod(0o755)


def test_kernel_rows_are_trusted_over_a_memory_file_that_names_another_device(tmp_path):
    write_rank(tmp_path, 1, device=1)
    write(
        tmp_path / "ASCEND_PROFILER_OUTPUT/operator_memory.csv",
        "Name,Size(KB),Allocation Time(us),Release Time(us),Device Type\naten::empty,1,5,,NPU:0\n",
    )
    profile = only_profile(tmp_path)
    (rank,) = profile.ranks
    assert (rank.device, len(rank.table("allocations"))) == (1, 1)
    assert codes_of(profile) == {"device-conflict": None}


def test_level_0_names_the_option_that_would_give_shapes(tmp_path):
    text = "Name,Type,Accelerator Core,Start Time(us),Duration(us)\na,N/A,N/A,1,2\n"
    profile = open_profile(write(tmp_path / "kernel_details.csv", text))
    assert any("--task-time=l1" in notice.message for notice in profile.notices)
