"""Which source files of a kernel are read."""

import pytest

from ascend_viewer.model.scope import Scope
from ascend_viewer.store.kernel_sources import source_texts
from ascend_viewer.store.profiles import open_profiles


def scope_naming(folder, file):
    (folder / "core0.veccore0_code_exe.csv").write_text(
        f"code,call_count,cycles,running_time(us)\n{file}:1,1,1,0.1\n"
    )
    (profile,) = open_profiles([folder])
    return Scope(profile, profile.ranks[0])


def test_a_file_inside_the_opened_folder_is_found_by_the_end_of_its_path(tmp_path):
    (tmp_path / "op").mkdir()
    (tmp_path / "op/add.cpp").write_text("Add();")
    scope = scope_naming(tmp_path, "/build/host/op/add.cpp")
    assert source_texts(scope, {}) == {"/build/host/op/add.cpp": "Add();"}


@pytest.mark.parametrize("name", ["{outside}", "../private.cpp", "link.cpp"])
def test_a_file_outside_is_read_only_if_the_user_points_at_it(tmp_path, name):
    (outside := tmp_path / "private.cpp").write_text("Private();")
    (opened := tmp_path / "opened").mkdir()
    if name == "link.cpp":
        try:
            (opened / name).symlink_to(outside)
        except OSError:
            pytest.skip("this system allows no symbolic links")
    scope = scope_naming(opened, name := name.format(outside=outside))
    assert source_texts(scope, {}) == {}
    assert source_texts(scope, {name: outside}) == {name: "Private();"}
