"""Which files make one rank, and which ranks one run."""

import shutil

import pytest

from ascend_viewer.readers.discovery import jobs
from ascend_viewer.store.profiles import open_profiles
from tests.support.corpus import corpus
from tests.support.exports import (
    codes_of,
    kernels_csv,
    only_profile,
    only_rank,
    op_summary_csv,
    trace_json,
    write,
    write_rank,
)

STATISTICS = "OP Type,Core Type,Count,Total Time(us)\n{},AI_CORE,1,2\n"


def runs_in(*paths):
    """Each run as its ranks' ids and devices."""
    return [[(r.rank_id, r.device) for r in profile.ranks] for profile in open_profiles(paths)]


def test_the_demo_is_one_run_with_its_graphs(demo):
    profile = only_profile(demo)
    assert [rank.rank_id for rank in profile.ranks] == [0, 1, 2, 3]
    assert profile.graph_files


def test_ranks_on_several_hosts_with_clocks_apart_are_one_run(tmp_path):
    for rank in range(4):
        folder = tmp_path / f"node{rank // 2}/deep/w{rank}"
        write_rank(folder, rank, device=rank % 2, later_s=60 * (rank // 2))
    assert runs_in(tmp_path) == [[(0, 0), (1, 1), (2, 0), (3, 1)]]


def test_ranks_without_ids_are_one_run_if_they_ran_together(tmp_path):
    write_rank(tmp_path / "a", device=0)
    write_rank(tmp_path / "b", device=1)
    write_rank(tmp_path / "c", device=2, later_s=100)
    assert runs_in(tmp_path) == [[(None, 0), (None, 1)], [(None, 2)]]


def test_repeated_captures_of_a_job_are_separate_runs(tmp_path):
    for later_s in (0, 5):
        for rank in (0, 1):
            write_rank(tmp_path / f"w{rank}_{later_s}_ascend_pt", rank, rank, later_s)
    profiles = open_profiles([tmp_path])
    assert [[rank.process.path.name[:4] for rank in p.ranks] for p in profiles] == [
        ["w0_0", "w1_0"],
        ["w0_5", "w1_5"],
    ]
    assert profiles[0].name != profiles[1].name


def test_copies_of_a_job_are_separate_runs(tmp_path):
    for name in ("before", "after"):
        for rank in (0, 1):
            write_rank(tmp_path / name / f"w{rank}", rank, rank)
    profiles = open_profiles([tmp_path])
    assert [(p.name, len(p.ranks)) for p in profiles] == [("after", 2), ("before", 2)]


def test_several_dropped_paths_are_like_their_parent(tmp_path):
    folders = [write_rank(tmp_path / f"w{rank}", rank, rank) for rank in range(3)]
    assert runs_in(folders[2], folders[0], folders[0]) == [[(0, 0), (2, 2)]]


def test_loose_files_pair_up_by_time_and_name(tmp_path):
    for name, later_s in (("before", 0), ("after", 300)):
        write(tmp_path / f"{name}_kernels.csv", kernels_csv(later_s=later_s))
        write(tmp_path / f"{name}_statistics.csv", STATISTICS.format(name))
        write(tmp_path / f"{later_s}.json", trace_json(later_s))
    found = [
        (p.name, rank.table("reported_operators")["type"][0], rank.table("tasks")["name"][0])
        for p in open_profiles([tmp_path])
        for rank in p.ranks
    ]
    assert found == [
        ("after_kernels.csv", "after", "kernel_300"),
        ("before_kernels.csv", "before", "kernel_0"),
    ]


def test_a_repeated_export_counts_once_and_the_newer_serves(tmp_path):
    folder = tmp_path / "PROF_000001_2026_A/mindstudio_profiler_output"
    for stamp in ("20260101000000", "20260102000000"):
        write(folder / f"op_summary_{stamp}.csv", op_summary_csv())
    rank = only_rank(tmp_path)
    assert len(rank.operators) == 3
    assert rank.source_of("operators").path.name == "op_summary_20260102000000.csv"


def test_one_capture_in_every_form_is_one_rank(tmp_path):
    write_rank(tmp_path / "renamed", 0)
    inner = tmp_path / "renamed/PROF_000001_2026_A/mindstudio_profiler_output"
    write(inner / "op_summary_20260101000000.csv", op_summary_csv())
    write(inner / "msprof_20260101000000.json", trace_json())
    rank = only_rank(tmp_path)
    assert [rank.source_of(table).kind for table in ("operators", "tasks")] == [
        "kernel_details",
        "trace",
    ]


def test_an_export_beside_its_raw_capture_is_the_same_rank(demo, tmp_path):
    capture = next(demo.glob("*rank0*/PROF_*"))
    shutil.copytree(capture, tmp_path / capture.name)
    start_ns = int(only_rank(capture).operators["start_ns"][0])
    text = f"Op Name,Task Start Time(us),Task Duration(us)\na,{start_ns // 1000},1\n"
    write(tmp_path / "exported/op_summary.csv", text)
    rank = only_rank(tmp_path)
    assert [rank.source_of(table).kind for table in ("operators", "tasks")] == ["op_summary", "raw"]


def test_a_file_of_another_capture_is_left_out(tmp_path):
    write_rank(tmp_path, 0)
    write(tmp_path / "ASCEND_PROFILER_OUTPUT/trace_view.json", trace_json(later_s=86_400))
    profile = only_profile(tmp_path)
    assert not profile.ranks[0].provides("tasks")
    assert codes_of(profile) == {"source-of-another-capture": None}


@pytest.mark.parametrize("inner", ["", "/kernel_details.csv"])
def test_an_inner_drop_finds_the_description_of_its_rank(tmp_path, inner):
    write_rank(tmp_path, 6)
    facts = only_rank(tmp_path / f"ASCEND_PROFILER_OUTPUT{inner}").facts
    assert (facts.rank, facts.level, facts.metrics) == (6, 2, "PipeUtilization")


@pytest.mark.parametrize("inner", ["host", "device_0/data", "host/data/*api_event*_0"])
def test_a_part_of_a_raw_capture_opens_the_capture(demo, inner):
    capture = next(demo.glob("*rank0*/PROF_*"))
    rank = only_rank(next(capture.glob(inner)))
    assert len(rank.operators) == len(only_rank(capture).operators) > 0


def test_graphs_join_the_run_beside_them(demo, tmp_path):
    write_rank(tmp_path / "a/w", 0)
    write_rank(tmp_path / "b/w", 0)
    shutil.copytree(demo / "graphs", tmp_path / "b/dumps")
    assert [bool(p.graph_files) for p in open_profiles([tmp_path])] == [False, True]
    assert only_profile(tmp_path / "b/dumps").ranks == []


def test_a_raw_capture_finds_the_description_in_its_rank_folder(demo):
    facts = only_rank(next(demo.glob("*rank2*/PROF_*"))).facts
    assert (facts.rank, facts.world_size) == (2, 4)


@pytest.mark.parametrize("size", [1, 2])
def test_two_servers_on_one_host_are_two_runs(tmp_path, size):
    for first_device, server in ((0, "prefill"), (2, "decode")):
        for rank in range(size):
            write_rank(tmp_path / server / f"w{rank}", rank, first_device + rank)
    assert runs_in(tmp_path) == [[(0, 2), (1, 3)][:size], [(0, 0), (1, 1)][:size]]


def test_the_prefill_and_decode_servers_of_the_corpus():
    profiles = open_profiles([corpus("field/prefill-decode-servers")])
    assert [(p.name, [rank.device for rank in p.ranks]) for p in profiles] == [
        ("decode", [2, 3]),
        ("prefill", [0, 1]),
    ]


def test_grouping_many_runs_takes_linear_work(tmp_path, monkeypatch):
    tries = []
    monkeypatch.setattr(jobs, "_MAX_CANDIDATES", 3)
    monkeypatch.setattr(jobs._Job, "takes", lambda job, member: tries.append(member))
    for hour in range(40):
        write_rank(tmp_path / f"r{hour}_ascend_pt", later_s=3600 * hour)
    assert len(runs_in(tmp_path)) == 40
    assert len(tries) <= 2 * 3 * 40
