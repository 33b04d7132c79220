import json
import shutil
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui.shell import workspaces
from ascend_viewer.ui.state import Selection
from tests.support.commands import write_kernels
from tests.support.window import cells, drop, settle

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "v1.ascend-workspace"


@pytest.fixture
def workspace(tmp_path):
    write_kernels(tmp_path / "before")
    write_kernels(tmp_path / "after")
    return Path(shutil.copy(VERSION_1, tmp_path))


def test_version_1_opens_whole_and_saves_the_same(window, workspace, monkeypatch):
    drop(window, workspace)
    assert cells(window.pages.current.table, "totalTime") == ["139.500"]
    saved = workspace.with_name("again.ascend-workspace")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(saved), ""))
    window.commands.save_workspace.trigger()
    settle(window)
    assert json.loads(saved.read_bytes()) == json.loads(VERSION_1.read_bytes())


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
