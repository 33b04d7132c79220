import json
import shutil
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.query import GroupedBy
from ascend_viewer.ui.shell import workspaces
from ascend_viewer.ui.state import Selection
from tests.support.commands import KERNELS, write_kernels
from tests.support.exports import kernels_csv, write
from tests.support.window import cells, drop, settle

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "v1.ascend-workspace"


@pytest.fixture
def workspace(tmp_path):
    write_kernels(tmp_path / "before")
    write_kernels(tmp_path / "after")
    return Path(shutil.copy(VERSION_1, tmp_path))


def holds(new, old):
    """Whether JSON `new` is `old` with nothing but fields added."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_version_1_opens_whole_and_saves_the_same(window, workspace, monkeypatch):
    drop(window, workspace)
    # 99.5 µs, and the 20 µs of the second MatMul that lie in the saved range.
    assert cells(window.pages.current.table, "totalTime") == ["119.500"]
    saved = workspace.with_name("again.ascend-workspace")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(saved), ""))
    window.commands.save_workspace.trigger()
    settle(window)
    assert holds(json.loads(saved.read_bytes()), json.loads(VERSION_1.read_bytes()))


def test_a_tables_grouping_is_saved(window, workspace, monkeypatch):
    drop(window, workspace)
    table = window.pages.current.table
    table.group_by("accCore")
    table.change_grouping(figure="count", sort="accCore")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(workspace), ""))
    window.commands.save_workspace.trigger()
    table.group_by(None)
    settle(window)
    drop(window, workspace)
    assert table.query.grouped_by == GroupedBy("accCore", "count", "accCore")
    assert cells(table, "sum(count)") == ["2"]


def test_version_1_with_identities_finds_its_renamed_run(window, tmp_path):
    write(tmp_path / "runs/a/kernel_details.csv", kernels_csv())
    write(tmp_path / "runs/renamed/kernel_details.csv", KERNELS)
    drop(window, shutil.copy(VERSION_1.with_stem("v1-identities"), tmp_path))
    assert [profile.name for profile in window.state.profiles] == ["renamed", "a"]
    assert (window.state.scope.step, window.banner.isHidden()) == (2, True)


@pytest.mark.parametrize("name", ["n" * 300, "a\0b", "kernel_details.csv/below"])
def test_an_impossible_path_is_asked_for_like_a_missing_one(window, workspace, monkeypatch, name):
    workspace.write_text(workspace.read_text().replace('"before"', json.dumps(f"after/{name}")))
    asked = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: asked.append(box.text()))
    drop(window, workspace)
    assert len(asked) == 1 and "after" in asked[0]
    assert [profile.name for profile in window.state.profiles] == ["after"]


@pytest.mark.parametrize(("answer", "opened"), [("moved", ["moved", "after"]), (None, ["after"])])
def test_a_moved_profile_is_asked_for(window, workspace, monkeypatch, answer, opened):
    moved = (workspace.parent / "before").rename(workspace.parent / "moved")
    monkeypatch.setattr(workspaces, "ask_where", lambda *_: answer and str(moved))
    drop(window, workspace)
    assert [profile.name for profile in window.state.profiles] == opened
    assert (window.state.scope.baseline is not None) == bool(answer)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"version": 99}', "newer"), ("{", "could not be read")]
)
def test_a_file_that_cannot_be_used_says_why(window, workspace, text, cause):
    workspace.write_text(text)
    drop(window, workspace)
    assert cause in window.banner.text.text()


def test_a_profile_dropped_during_a_reload_stays(window, workspace, monkeypatch):
    drop(window, workspace.parent / "before")
    with monkeypatch.context() as patch:
        held = []
        patch.setattr(window.loader, "load", lambda *request: held.append(request))
        window.commands.reload.trigger()
        window.commands.reload.trigger()
    drop(window, workspace.parent / "after")
    for request in held:
        window.loader.load(*request)
    settle(window)
    assert sorted(profile.name for profile in window.state.profiles) == ["after", "before"]


def test_back_and_reload_return_to_a_profile_without_ranks(window, workspace, demo):
    drop(window, workspace.parent / "before")
    drop(window, open_profiles([demo])[0].graph_files[0])
    state, graphs = window.state, window.state.profile
    state.reveal("operators", Selection(state.profiles[0].ranks[0], operator=0))
    state.go_back()
    assert state.profile is graphs
    window.commands.reload.trigger()
    settle(window)
    assert (state.profile.name, state.scope) == (graphs.name, None)


@pytest.mark.parametrize("typed", ["mine", "mine.v2"])
def test_a_name_that_gets_its_suffix_replaces_a_workspace_only_if_allowed(
    window, tmp_path, monkeypatch, typed
):
    drop(window, write_kernels(tmp_path / "run"))
    earlier = write(tmp_path / f"{typed}.ascend-workspace", "earlier")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), ""))
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        monkeypatch.setattr(QMessageBox, "exec", lambda _box, answer=answer: answer)
        window.commands.save_workspace.trigger()
        settle(window)
        assert (earlier.read_text() == "earlier") == (answer == QMessageBox.StandardButton.No)
