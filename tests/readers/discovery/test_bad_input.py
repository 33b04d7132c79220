import os

import pytest

from ascend_viewer import ProfileError, open_profile
from ascend_viewer.readers.discovery import walk
from tests.support.exports import KERNELS_HEADER, codes_of, only_profile, write, write_rank

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
needs_posix = pytest.mark.skipif(os.name != "posix", reason="makes links and pipes")


@pytest.mark.parametrize("drop_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("holiday.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(100), "is a picture"),
        ("sales.csv", "Name,Region,Duration\nAda,North,3\n", "begins with “Name,Region,Duration”"),
        ("kernel_details.csv", LFS_POINTER, "Git LFS pointer"),
        ("op_summary_1.csv", "", "is empty"),
        ("list.csv", KERNELS_HEADER.replace(",Duration(us)", "") + "\n", "lacks the column"),
        ("model.bin", bytes(range(256)) * 16, "binary file"),
        ("list.xlsx", b"PK\3\4 cut", "workbook is damaged"),
        ("run.7z", b"7z\xbc\xaf\x27\x1c", "other than zip"),
        ("profiler_info.json", '{"config": {"common_config": {}}}', "none of its data"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_one_message_names_the_file_and_the_cause(tmp_path, name, content, cause, drop_folder):
    file = write(tmp_path / name, content)
    with pytest.raises(ProfileError) as raised:
        open_profile(tmp_path if drop_folder else file)
    assert name in str(raised.value)
    assert cause in str(raised.value)


def test_a_missing_path_and_an_empty_folder(tmp_path):
    with pytest.raises(ProfileError, match="gone does not exist"):
        open_profile(tmp_path / "gone")
    with pytest.raises(ProfileError, match="is empty"):
        open_profile(tmp_path)


def test_beside_good_data_a_bad_file_is_a_notice(tmp_path):
    write_rank(tmp_path, 0)
    write(tmp_path / "ASCEND_PROFILER_OUTPUT/trace_view.json", LFS_POINTER)
    write(tmp_path / "notes.txt", "nothing to report")
    profile = only_profile(tmp_path)
    assert len(profile.ranks[0].operators) == 3
    assert codes_of(profile) == {"file-lfs-pointer": None}


@needs_posix
def test_links_are_followed_but_loops_and_pipes_are_not(tmp_path):
    write_rank(tmp_path / "elsewhere", 0)
    write_rank(tmp_path / "not-asked-for", 1, 1)
    dropped = tmp_path / "dropped"
    dropped.mkdir()
    for name, target in {"a": "../elsewhere", "b": "a", "up": "..", "loop": "loop"}.items():
        (dropped / name).symlink_to(target)
    os.mkfifo(dropped / "op_summary.csv")
    assert [rank.rank_id for rank in only_profile(dropped).ranks] == [0]
    with pytest.raises(ProfileError, match="pipe"):
        open_profile(dropped / "op_summary.csv")


def test_a_search_ends_at_its_limit_having_tried_likely_folders_first(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(walk, "_effort_s", lambda: next(ticks))
    for number in range(20):
        write(tmp_path / f"documents{number}/letter.txt", "Dear all")
    with pytest.raises(ProfileError, match="too many unrelated files"):
        open_profile(tmp_path)
    write_rank(tmp_path / "worker_ascend_pt", 0)
    assert codes_of(only_profile(tmp_path)) == {"search-cut-short": None}
