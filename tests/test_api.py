import subprocess
import sys

import pytest

import ascend_viewer
from tests.support.commands import write_kernels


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
