"""Copies, extracts and our own output beside a profile change nothing, and are named."""

import shutil

from ascend_viewer.store.profiles import open_profiles
from tests.support.exports import only_rank


def test_a_copied_device_folder_does_not_split_the_capture(demo, tmp_path):
    capture = next(demo.glob("*rank0*/PROF_*"))
    shutil.copytree(capture, tmp_path / "P")
    shutil.copytree(capture / "device_0", tmp_path / "P/device_0 - Copy")
    rank = open_profiles([tmp_path / "P"])[0].ranks[0]
    assert len(rank.operators) == len(only_rank(capture).operators) > 0
