import json
import subprocess
import sys

import pytest

import ascend_viewer
from tests.support.commands import KERNELS, run, write_kernels


def test_a_table_is_a_data_frame_in_the_commands_units(tmp_path):
    profile = ascend_viewer.open_profile(write_kernels(tmp_path))
    frame = profile.table("operator-types", rank=0, step=2)
    assert frame[["opType", "count", "totalTime"]].to_numpy().tolist() == [
        ["MatMul", 2, 139.5],
        ["AddNorm", 1, 50.0],
    ]
    runs = profile.table("operators", range=(0.1, 0.25))
    assert runs["startTime"].tolist() == [0.11, 0.2]
    assert runs["stream"].isna().all()
    assert [(rank.operators, rank.steps) for rank in profile.ranks] == [(6, 2)]


def test_notices_have_words(demo):
    notice = next(n for n in ascend_viewer.open_profile(demo).notices if n.code == "synthetic")
    assert notice.severity == "info"
    assert "synthetic" in notice.message


def test_there_is_one_exception_type(tmp_path):
    with pytest.raises(ascend_viewer.ProfileError, match="absent"):
        ascend_viewer.open_profile(tmp_path / "absent")
    with pytest.raises(ascend_viewer.ProfileError, match="operator-types"):
        ascend_viewer.open_profile(write_kernels(tmp_path)).table("nonsense")


def test_a_script_needs_no_main_guard(tmp_path, demo):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, ascend_viewer\n"
        "ranks = ascend_viewer.open_profile(sys.argv[1]).table('ranks')\n"
        "print(len(ranks), 'PySide6' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, script, demo], text=True)
    assert printed.split() == ["4", "False"]


def test_sql_takes_the_scope(tmp_path):
    profile = ascend_viewer.open_profile(write_kernels(tmp_path))
    frame = profile.sql("SELECT name, duration, stream FROM operators WHERE name = 'mm'", step=2)
    assert frame["duration"].tolist() == [99.5, 40.0]
    assert frame["stream"].isna().all()
    assert profile.sql("SELECT DISTINCT rank FROM steps", all_ranks=True)["rank"].tolist() == [0]
    with pytest.raises(ascend_viewer.ProfileError, match="can only read"):
        profile.sql("SET threads = 1")


def test_a_range_may_have_open_ends(tmp_path):
    profile = ascend_viewer.open_profile(write_kernels(tmp_path))
    assert profile.table("operators", range=(None, 0.15))["name"].tolist() == ["mm", "add"]
    assert profile.table("operators", range=(0.31, None))["name"].tolist() == ["=归一化"]
    with pytest.raises(ascend_viewer.ProfileError, match="pair"):
        profile.table("operators", range=5)
    with pytest.raises(TypeError, match="steps"):
        profile.table("operators", steps=1)


def test_tables_and_runs_are_listed(tmp_path):
    write_kernels(tmp_path / "a_ascend_pt")
    write_kernels(tmp_path / "b_ascend_pt", KERNELS.replace("17000", "17100"))
    profile = ascend_viewer.open_profile(tmp_path, run=-1)
    assert ([run.name for run in profile.runs], profile.run) == (["a_ascend_pt", "b_ascend_pt"], 1)
    assert repr(profile) == "<profile 'b_ascend_pt': 1 rank, run 1 of the 2 in .runs>"
    assert {"operators", "communication", "steps"} <= set(profile.tables)
    assert "memory" not in profile.tables


def test_a_notebook_shows_a_summary_in_which_names_stay_text(tmp_path):
    folder = write_kernels(tmp_path, KERNELS.replace("MatMul", "<script>"))
    page = ascend_viewer.open_profile(folder)._repr_html_()
    assert "6 operators" in page
    assert "<td>&lt;script&gt;</td>" in page and "<script>" not in page


def test_compare_takes_paths_or_profiles(tmp_path):
    before = write_kernels(tmp_path / "before")
    after = write_kernels(tmp_path / "after", KERNELS.replace(",100.5,", ",70.5,"))
    frame = ascend_viewer.compare(before, ascend_viewer.open_profile(after))
    assert frame[["opType", "difference"]].iloc[0].tolist() == ["MatMul", -15.0]
    assert frame.attrs["percent"] == pytest.approx(-10.0)  # 30 of 300 µs
    by_shape = ascend_viewer.compare(
        before, before, by="operator-shapes", step=2, baseline_scope={"step": 1}
    )
    assert by_shape.set_index("opName").loc["add", "change"] == "gone"


def test_graph_and_gather_give_what_their_commands_print(capfd, demo):
    printed = run(capfd, "graph", demo)
    assert ascend_viewer.graph(demo)["type"].tolist() == printed.column("type")
    types = ("--table-type", "FLOAT", "--index-type", "INT64")
    printed = run(capfd, "gather", "--table", "4000", "--indices", "100,100", *types, "--json")
    estimate = ascend_viewer.gather(4000, "FLOAT", (100, 100), "INT64")
    assert estimate == json.loads(printed.out)
    assert estimate["size"] == 81_920
