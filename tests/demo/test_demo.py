"""The demo, as the real importer reads it."""

import numpy as np
import pytest

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.cli import main
from ascend_viewer.demo import write_demo
from ascend_viewer.store.profiles import open_profiles

ADDITIONAL_KINDS = {
    "tensor_info",
    "context_id_info",
    "fusion_op_info",
    "graph_id_map",
    "hccl_info",
    "memory_application",
    "Multi_Thread",
}


@pytest.fixture(scope="module")
def profile(demo):
    (profile,) = open_profiles([demo])
    return profile


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_it_is_the_same_every_time_even_over_itself(demo, tmp_path):
    write_demo(tmp_path)
    write_demo(tmp_path)
    assert contents(tmp_path) == contents(demo)


def test_it_is_a_labelled_job_that_reads_without_complaint(profile):
    assert [rank.rank_id for rank in profile.ranks] == [0, 1, 2, 3]
    assert profile.graph_files
    for rank in profile.ranks:
        rank.read_everything()
        assert (rank.facts.synthetic, rank.facts.level, len(rank.operators)) == (True, 1, 2250)
        assert rank.table("steps")["step"].tolist() == [1, 2, 3, 4, 5]
        assert [notice.code for notice in rank.notices if notice.severity != "info"] == []
    assert set(profile.ranks[0].record_kinds) >= ADDITIONAL_KINDS


def test_every_operator_leads_back_to_the_framework(profile):
    rank = profile.ranks[0]
    owners = operator_launches(rank)["framework_call"]
    assert (owners >= 0).all()
    wrappers = rank.table("framework_calls")["name"][owners]
    assert (wrappers.isin("aclnnMatmul") == rank.operators["type"].isin("MatMulV3")).all()


def test_counters_fit_the_durations(profile):
    operators = profile.ranks[2].operators
    kernels = operators.take(operators["core"].isin("AI_CORE", "MIX_AIC", "AI_VECTOR_CORE"))
    busy_us = np.maximum(kernels["aicore_time(us)"], kernels["aiv_time(us)"])
    assert busy_us * 1000 / kernels["duration_ns"] == pytest.approx(0.96, abs=0.02)


def test_rank_2_keeps_the_others_waiting(profile):
    operators = [rank.operators for rank in profile.ranks]
    waits = [table["duration_ns"][table["is_communication"]].sum() for table in operators]
    assert np.argmin(waits) == 2


@pytest.mark.parametrize("count", [1, 2, 451, 80_000])
def test_exactly_as_many_operators_as_asked_for(tmp_path, count):
    assert main(["demo", "-o", str(tmp_path), "--operators", str(count)]) == 0
    assert [folder.name[:5] for folder in tmp_path.iterdir()] == ["PROF_"]
    assert max(file.stat().st_size for file in tmp_path.rglob("*slice_*")) <= 2 * 2**20
    (rank,) = open_profiles([tmp_path])[0].ranks
    assert len(rank.operators) == count
    assert not rank.table("tasks")["unattributed"].any()


def test_a_smaller_capture_replaces_a_larger_one(tmp_path):
    write_demo(tmp_path, 10_000)
    write_demo(tmp_path, 5)
    assert len(open_profiles([tmp_path])[0].ranks[0].operators) == 5


def test_the_command_refuses_what_it_cannot_do(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path), "--operators", "0"]) == 2
    (tmp_path / "file").touch()
    assert main(["demo", "-o", str(tmp_path / "file")]) == 1
    assert "file could not be written" in capsys.readouterr().err


def test_the_command_writes_the_serving_run(tmp_path, capsys):
    main(["demo", "--serving", "-o", str(tmp_path)])
    main(["table", str(tmp_path), "steps", "--step", "prefill", "--columns", "step,kind,tokens"])
    assert capsys.readouterr().out.split() == [
        "step,kind,tokens",
        "1,prefill,2048",
        "24,prefill,2048",
    ]
